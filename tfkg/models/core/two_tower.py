"""Models whose score is the dot product of a user vector and an item vector."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import ClassVar, NamedTuple

import tensorflow as tf

from tfkg.evaluation import VectorScorer
from tfkg.layers import dot, unit
from tfkg.layers.losses import batch_mean
from tfkg.layers.vectors import take
from tfkg.models.core.objective import objective
from tfkg.models.core.recommender import Recommender
from tfkg.models.core.settings import Settings, TwoTowerSettings
from tfkg.models.core.step import Step


class Towers(NamedTuple):
    """A vector for each of a step's users and items, and any loss terms that came with them."""

    users: tf.Tensor
    items: tf.Tensor
    losses: Mapping[str, tf.Tensor] = {}


def with_biases(
    users: tf.Tensor, items: tf.Tensor, user_bias: tf.Tensor, item_bias: tf.Tensor
) -> Towers:
    """Towers whose dot products add a bias [rows, 1] from each side."""
    return Towers(
        tf.concat([users, user_bias, tf.ones_like(user_bias)], axis=1),
        tf.concat([items, tf.ones_like(item_bias), item_bias], axis=1),
    )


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
        if not (examples := step.examples) or not getattr(self.settings, "l2", 0):
            return {}
        of_users, of_items = dot(users, users), dot(items, items)
        total = batch_mean(take(of_users, examples.users) + take(of_items, examples.items))
        total += batch_mean(take(of_items, examples.negatives), examples.negative_weights)
        return {"l2": self.settings.l2 * total / 2}

    def loss_terms(self, step: Step) -> dict[str, tf.Tensor]:
        users, items, losses = self.towers(step)
        loss = objective(
            self.settings.loss,
            step,
            self.interactions,
            lambda left, right: dot(take(users, left), take(items, right)),
            lambda negatives: tf.matmul(users, take(items, negatives), transpose_b=True),
        )
        return {self.settings.loss: loss, **losses}

    def score_step(self, step: Step) -> tf.Tensor:
        return dot(*self.towers(step)[:2])

    @cached_property
    def _all_vectors(self) -> Callable[[], tuple[tf.Tensor, tf.Tensor]]:
        def all_vectors() -> tuple[tf.Tensor, tf.Tensor]:
            return self.towers(Step(tf.range(self.data.n_users), tf.range(self.data.n_items)))[:2]

        return tf.function(all_vectors, autograph=False)

    def scorer(self) -> VectorScorer:
        users, items = self._all_vectors()
        return VectorScorer(users.numpy(), items.numpy())
