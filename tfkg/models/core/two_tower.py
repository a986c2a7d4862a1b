"""Models whose score is the dot product of a user vector and an item vector."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple

import tensorflow as tf

from tfkg.evaluation import VectorScorer
from tfkg.layers import bce_loss, bpr_loss, dot, sampled_softmax_loss, unit
from tfkg.layers.losses import batch_mean
from tfkg.layers.vectors import take
from tfkg.models.core.recommender import Recommender
from tfkg.models.core.settings import Settings, TwoTowerSettings
from tfkg.models.core.step import Examples, Step

MASKED_SCORE = -1e9


class Towers(NamedTuple):
    """A vector for each of a step's users and items, and any loss terms that came with them."""

    users: tf.Tensor
    items: tf.Tensor
    losses: Mapping[str, tf.Tensor] = {}


class TwoTower(Recommender):
    """A subclass supplies `wire` and `encode`, and gets every loss, evaluation and export."""

    kind = "two-tower"
    defaults: ClassVar[type[Settings]] = TwoTowerSettings

    def encode(self, step: Step) -> Towers:
        """The vectors of `step.users` and `step.items`."""
        raise NotImplementedError

    def towers(self, step: Step) -> Towers:
        """The vectors whose dot products are the scores."""
        return self.scaled(self.penalised(self.encode(step), step))

    def penalised(self, towers: Towers, step: Step) -> Towers:
        """Adds L2 on the batch's vectors, unless `encode` gave an "l2" term of its own."""
        if not step.examples or "l2" in towers.losses:
            return towers
        return towers._replace(
            losses={**towers.losses, **self.l2(towers.users, towers.items, step)}
        )

    def scaled(self, towers: Towers) -> Towers:
        temperature = getattr(self.settings, "temperature", None)
        if temperature is None:
            return towers
        return Towers(unit(towers.users) / temperature, unit(towers.items), towers.losses)

    def l2(self, users: tf.Tensor, items: tf.Tensor, step: Step) -> dict[str, tf.Tensor]:
        """The batch mean of half the squared lengths of a user, a positive and a negative."""
        if not (examples := step.examples) or not self.settings.l2:
            return {}
        of_users, of_items = dot(users, users), dot(items, items)
        total = batch_mean(take(of_users, examples.users) + take(of_items, examples.items))
        total += batch_mean(take(of_items, examples.negatives), examples.negative_weights)
        return {"l2": self.settings.l2 * total / 2}

    def loss_terms(self, step: Step) -> dict[str, tf.Tensor]:
        assert step.examples
        towers = self.towers(step)
        return {self.settings.loss: self._objective(towers, step, step.examples), **towers.losses}

    def _objective(self, towers: Towers, step: Step, examples: Examples) -> tf.Tensor:
        users = take(towers.users, examples.users)
        positive = dot(users, take(towers.items, examples.items))
        negatives = take(towers.items, examples.negatives)
        if self.settings.loss == "softmax":
            grid = tf.matmul(towers.users, negatives, transpose_b=True)
            grid = tf.nn.bias_add(grid, -tf.math.log(examples.chances))
            grid = self._mask_own_items(grid, step.users, tf.gather(step.items, examples.negatives))
            return sampled_softmax_loss(positive, grid, examples.users)
        negative = dot(users, negatives)
        if self.settings.loss == "bpr":
            return bpr_loss(positive, negative)
        labels = tf.concat([tf.ones_like(positive), tf.zeros_like(negative)], axis=0)
        return bce_loss(tf.concat([positive, negative], axis=0), labels)

    def _mask_own_items(self, grid: tf.Tensor, users: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        """Takes a user's own positives out of their row of shared negatives."""
        column_of = (
            tf.scatter_nd(items[:, None], tf.range(tf.size(items)) + 1, [self.data.n_items]) - 1
        )
        rows, edges = self.interactions.in_rows(users)
        columns = tf.gather(column_of, tf.gather(self.interactions.columns, edges))
        cells = tf.boolean_mask(tf.stack([tf.cast(rows, tf.int32), columns], axis=1), columns >= 0)
        return tf.tensor_scatter_nd_add(grid, cells, tf.fill(tf.shape(cells)[:1], MASKED_SCORE))

    def call(self, inputs: Mapping[str, tf.Tensor]) -> tf.Tensor:
        """The score of each pair in `{"user": [B], "item": [B]}`, given as indices."""
        users, items = (tf.cast(inputs[name], tf.int32) for name in ("user", "item"))
        towers = self.towers(Step(users, items))
        return dot(towers.users, towers.items)

    @cached_property
    def _all_vectors(self) -> Callable[[], tuple[tf.Tensor, tf.Tensor]]:
        def all_vectors() -> tuple[tf.Tensor, tf.Tensor]:
            return self.towers(Step(tf.range(self.data.n_users), tf.range(self.data.n_items)))[:2]

        return tf.function(all_vectors, autograph=False)

    def scorer(self) -> VectorScorer:
        users, items = self._all_vectors()
        return VectorScorer(users.numpy(), items.numpy())
