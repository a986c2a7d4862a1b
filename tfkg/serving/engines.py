"""Scores for the items that a model was trained on, by index, once for each kind of model."""

import numpy as np
import tensorflow as tf
import tensorflow_recommenders as tfrs

from tfkg.evaluation import Scorer, VectorScorer
from tfkg.layers import dot, unit
from tfkg.models import Recommender
from tfkg.models.core.history import Histories
from tfkg.models.core.pairwise import PairScorer, rows_of
from tfkg.models.core.step import Side
from tfkg.serving.index import frozen


def _in_variables(tables: Side) -> Side:
    return {name: frozen(values) for name, values in tables.items()}


class Engine(tf.Module):
    """It keeps a model's methods only: as an attribute, the whole model would be saved."""

    def __init__(self, model: Recommender, scorer: Scorer, users: Side) -> None:
        super().__init__()
        self.users = _in_variables(users)
        encoder = model.history_encoder(scorer)
        self.reads_histories = encoder is not None
        self.finds_similar = model.personal and self.reads_histories
        if encoder:
            self.tables, self._encode = _in_variables(encoder.tables), encoder.encode

    def grid(self, users: Side, items: tf.Tensor | None = None) -> tf.Tensor:
        """[users, items], for all items unless some are given."""
        raise NotImplementedError

    def pairs(self, users: Side, items: tf.Tensor) -> tf.Tensor:
        raise NotImplementedError

    def known(self, users: tf.Tensor) -> Side:
        return {name: tf.gather(values, users) for name, values in self.users.items()}

    def for_histories(self, histories: tf.Tensor, items: tf.Tensor | None = None) -> tf.Tensor:
        """`grid` for a row of items each, padded with negative numbers."""
        return self.grid(self._encode(self.tables, Histories.of(histories)), items)

    def alike(self, items: tf.Tensor) -> tf.Tensor:
        """[items, all items]: the scores of a user who has had that item alone."""
        return self.for_histories(items[:, None])


class _Index(tfrs.layers.factorized_top_k.BruteForce):
    """TFRS's exact index, opened up so that exclusions can come before the top k."""

    @property
    def vectors(self) -> tf.Variable:
        return self._candidates

    def scores(self, queries: tf.Tensor, items: tf.Tensor | None = None) -> tf.Tensor:
        vectors = self.vectors if items is None else tf.gather(self.vectors, items)
        return self._compute_score(queries, vectors)


class VectorEngine(Engine):
    def __init__(self, model: Recommender, scorer: VectorScorer) -> None:
        super().__init__(model, scorer, {"vector": scorer.users})
        self.index = _Index().index(tf.constant(scorer.items))
        # Centred, so that what all items share, such as a constant for a bias, is no likeness.
        self.directions = frozen(unit(scorer.items - np.mean(scorer.items, axis=0)))

    def grid(self, users: Side, items: tf.Tensor | None = None) -> tf.Tensor:
        return self.index.scores(users["vector"], items)

    def pairs(self, users: Side, items: tf.Tensor) -> tf.Tensor:
        return dot(users["vector"], tf.gather(self.index.vectors, items))

    def alike(self, items: tf.Tensor) -> tf.Tensor:
        """Cosines."""
        return tf.matmul(tf.gather(self.directions, items), self.directions, transpose_b=True)


class PairEngine(Engine):
    def __init__(self, scorer: PairScorer) -> None:
        model = scorer.model
        super().__init__(model, scorer, scorer.users)
        self._expand, self._grid, self._pairs = (
            model.expand_users,
            model.score_grid,
            model.score_pairs,
        )
        self.items = _in_variables(scorer.items)

    def grid(self, users: Side, items: tf.Tensor | None = None) -> tf.Tensor:
        chosen = self.items if items is None else rows_of(self.items, items)
        return tf.transpose(self._grid(self._expand(users), chosen))

    def pairs(self, users: Side, items: tf.Tensor) -> tf.Tensor:
        return self._pairs(self._expand(users), rows_of(self.items, items))


def engine_for(model: Recommender, scorer: Scorer) -> Engine:
    if isinstance(scorer, VectorScorer):
        return VectorEngine(model, scorer)
    assert isinstance(scorer, PairScorer)
    return PairEngine(scorer)
