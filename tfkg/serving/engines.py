"""Scoring by index inside an export, once for each kind of model.

The user after the last stands for strangers, whose score for an item is its popularity.
"""

import numpy as np
import tensorflow as tf

from tfkg.data import TrainingData
from tfkg.evaluation import Scorer, VectorScorer
from tfkg.models.core.pairwise import PairScorer
from tfkg.serving.index import MaskedIndex, best_allowed, frozen, id_tensor


class VectorEngine(tf.Module):
    def __init__(self, scorer: VectorScorer, data: TrainingData, k: int) -> None:
        super().__init__()
        # One more dimension holds popularity, which only the stranger's row reads.
        users = np.pad(scorer.users, ((0, 1), (0, 1)))
        users[-1, -1] = 1
        items = np.column_stack([scorer.items, data.popularity.astype(np.float32)])
        self.users = frozen(users)
        self.index = MaskedIndex(k=k).index(tf.constant(items), id_tensor(data.catalogue.item_ids))

    def best(self, users: tf.Tensor, excluded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return self.index.best(tf.gather(self.users, users), excluded)

    def score(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        return self.index.score(tf.gather(self.users, users), items)


class PairEngine(tf.Module):
    def __init__(self, scorer: PairScorer, data: TrainingData, k: int) -> None:
        super().__init__()
        self._k, self._last_user = k, data.n_users - 1
        # Methods only: as an attribute, the whole model would be saved.
        self._grid_of, self._pairs_of = scorer.model.grid_of, scorer.model.pairs_of
        self.users = {name: frozen(values) for name, values in scorer.users.items()}
        self.items = {name: frozen(values) for name, values in scorer.items.items()}
        self.popularity = frozen(data.popularity.astype(np.float32))
        self.item_ids = frozen(id_tensor(data.catalogue.item_ids))

    def best(self, users: tf.Tensor, excluded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        grid = self._grid_of(self.users, self.items, tf.minimum(users, self._last_user))
        scores = tf.where(users[:, None] > self._last_user, self.popularity, tf.transpose(grid))
        return best_allowed(scores, excluded, self.item_ids, self._k)

    def score(self, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        scores = self._pairs_of(self.users, self.items, tf.minimum(users, self._last_user), items)
        return tf.where(users > self._last_user, tf.gather(self.popularity, items), scores)


def engine_for(scorer: Scorer, data: TrainingData, k: int) -> VectorEngine | PairEngine:
    if isinstance(scorer, VectorScorer):
        return VectorEngine(scorer, data, k)
    assert isinstance(scorer, PairScorer)
    return PairEngine(scorer, data, k)
