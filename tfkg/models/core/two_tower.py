"""Models whose score is the dot product of a user vector and an item vector."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
import tensorflow as tf

from tfkg.layers import dot, unit
from tfkg.layers.losses import batch_mean
from tfkg.layers.vectors import take
from tfkg.models.core.fold_in import fold_in_towers
from tfkg.models.core.neural import NeuralModel
from tfkg.models.core.objective import objective
from tfkg.models.core.settings import GradientSettings, Settings, TwoTowerSettings
from tfkg.models.core.step import ID_SPEC, Step
from tfkg.scoring.scorers import HistoryEncoder, VectorScorer


class Towers(NamedTuple):
    """A vector for each of a step's users and items, and any loss terms that came with them."""

    users: tf.Tensor
    items: tf.Tensor
    losses: Mapping[str, tf.Tensor] = {}

    def plus(self, **losses: tf.Tensor) -> "Towers":
        return self._replace(losses={**self.losses, **losses})


def with_biases(
    users: tf.Tensor, items: tf.Tensor, user_bias: tf.Tensor, item_bias: tf.Tensor
) -> Towers:
    """Towers whose dot products add a bias [rows, 1] from each side."""
    return Towers(
        tf.concat([users, user_bias, tf.ones_like(user_bias)], axis=1),
        tf.concat([items, tf.ones_like(item_bias), item_bias], axis=1),
    )


def by_pair(encode: Callable[[Step], Towers], step: Step) -> Towers:
    """Encodes a step whose users repeat, and reads each history once."""
    users, rows = tf.unique(step.users)
    towers = encode(replace(step, users=users))
    return towers._replace(users=tf.gather(towers.users, rows))


def scaled(towers: Towers, settings: Settings) -> Towers:
    """Makes dot products into cosines over the temperature, if there is one."""
    if not isinstance(settings, TwoTowerSettings) or settings.temperature is None:
        return towers
    return Towers(unit(towers.users) / settings.temperature, unit(towers.items), towers.losses)


def penalised(towers: Towers, step: Step, settings: Settings) -> Towers:
    """Adds the batch mean of half the squared lengths of a user, a positive and a negative,
    unless `encode` gave an "l2" term of its own.
    """
    examples, weight = step.examples, isinstance(settings, TwoTowerSettings) and settings.l2
    if not examples or not weight or "l2" in towers.losses:
        return towers
    of_users, of_items = dot(towers.users, towers.users), dot(towers.items, towers.items)
    total = batch_mean(take(of_users, examples.users) + take(of_items, examples.items))
    total += batch_mean(take(of_items, examples.negatives), examples.negative_weights)
    return towers.plus(l2=weight * total / 2)


class TwoTower(NeuralModel):
    """A subclass supplies `wire` and `encode`, and gets every loss, evaluation and export."""

    kind = "two-tower"
    defaults: ClassVar[type[GradientSettings]] = TwoTowerSettings
    # Set where a user takes much memory to encode, and a pass has little fixed cost.
    _users_per_pass: ClassVar[int | None] = None

    def encode(self, step: Step) -> Towers:
        """The vectors of `step.users` and `step.items`."""
        raise NotImplementedError

    def towers(self, step: Step) -> Towers:
        """The vectors whose dot products are the scores."""
        return scaled(penalised(self.encode(step), step, self.settings), self.settings)

    def example_weights(self, step: Step) -> tf.Tensor | None:
        """Each positive's weight in the main loss, if they differ."""
        return None

    def _main_loss(self, towers: Towers, step: Step, weights: tf.Tensor | None) -> tf.Tensor:
        users, items, _ = towers
        return objective(
            self,
            step,
            lambda left, right: dot(take(users, left), take(items, right)),
            lambda negatives: tf.matmul(users, take(items, negatives), transpose_b=True),
            weights,
        )

    def loss_terms(self, step: Step) -> dict[str, tf.Tensor]:
        towers = self.towers(step)
        return {
            self.settings.loss: self._main_loss(towers, step, self.example_weights(step)),
            **towers.losses,
        }

    def _score_step(self, step: Step) -> tf.Tensor:
        return dot(*by_pair(self.towers, step)[:2])

    @cached_property
    def _vectors(self) -> Callable[[np.ndarray, np.ndarray], tuple[tf.Tensor, tf.Tensor]]:
        def vectors(users: tf.Tensor, items: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return self.towers(Step(users, items))[:2]

        return tf.function(vectors, [ID_SPEC, ID_SPEC], autograph=False)

    def scorer(self) -> VectorScorer:
        users, items = (np.arange(n, dtype=np.int32) for n in self.interactions.shape)
        first, *others = np.array_split(
            users, -(-len(users) // (self._users_per_pass or len(users)))
        )
        first_vectors, item_vectors = self._vectors(first, items)
        other_vectors = [self._vectors(block, items[:1])[0] for block in others]
        return VectorScorer(
            np.concatenate([first_vectors, *other_vectors]),
            item_vectors.numpy(),
            self.history_encoder,
        )

    def history_encoder(self, scorer: VectorScorer) -> HistoryEncoder:
        return fold_in_towers(self.data, scorer)

    @property
    def folds_in(self) -> bool:
        """Whether its final vectors are enough to place a new user, without the model."""
        return type(self).history_encoder is TwoTower.history_encoder
