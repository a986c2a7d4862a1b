"""The base of every neural model."""

import random
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar, Self

import numpy as np
import psutil
import tensorflow as tf

from tfkg.backend import load_tensorflow
from tfkg.data import TrainingData
from tfkg.errors import TfkgError
from tfkg.interrupts import interrupts_after_tracing
from tfkg.layers import Edges, EmbeddingTable, l2_loss
from tfkg.layers.base import eager_property
from tfkg.layers.vectors import add_up
from tfkg.models.core.auxiliary import AuxiliaryRunner, AuxiliaryTask, gradient_step
from tfkg.models.core.keras_model import KerasModel
from tfkg.models.core.plan import TrainingPlan
from tfkg.models.core.recommender import Recommender
from tfkg.models.core.samples import Sample
from tfkg.models.core.settings import GradientSettings, HistorySettings, ResampleSettings
from tfkg.models.core.state import named_variables
from tfkg.models.core.step import Step
from tfkg.sampling.batches import interaction_batches
from tfkg.sampling.epochs import Batch
from tfkg.sampling.shards import sharded
from tfkg.scoring.scorers import HistoryEncoder

# A weight, its gradient, two Adam moments, its average, its best value, and two working copies.
BYTES_PER_WEIGHT = 8 * 4
MAX_FLOATS_PER_STEP = 1 << 28
# On less data than this, the prior would flatten every weight to zero.
MIN_ROWS_FOR_PRIOR = 20_000

Dials = dict[str, tuple[tf.Variable, Sequence[float]]]


@contextmanager
def _seeded_initializers(seed: object) -> Iterator[None]:
    """Keras draws the seed of an initializer that was given none from Python's generator."""
    before = random.getstate()
    random.seed(str(seed))
    try:
        yield
    finally:
        random.setstate(before)


class NeuralModel(Recommender, KerasModel):
    """A model that is trained by gradient descent. Subclass `TwoTower` or `Pairwise`, not this."""

    defaults: ClassVar[type[GradientSettings]]
    # The name that an attribute's weights are saved under, where that is not the attribute's own.
    saved_as: ClassVar[Mapping[str, str]] = {}

    def __init__(self, data: TrainingData, **arguments: Any) -> None:
        load_tensorflow()
        with _seeded_initializers(arguments.get("seed", 0)):
            super().__init__(data, **arguments)
            self._build_keras_layers()
        self._term_means: dict[str, tf.keras.metrics.Mean] = {}
        self.prepared = self.add_weight("prepared", (), tf.bool, "zeros", trainable=False)
        if (n_floats := self._largest_tensor()) > MAX_FLOATS_PER_STEP:
            raise TfkgError(
                f"A step of {self.key()} would form a tensor of {n_floats:,} numbers, which will "
                "not fit in memory. Lower depth, neighbours, set_size, negatives, dim or "
                "batch_size."
            )
        self.built = True

    def _build_keras_layers(self) -> None:
        """A plain Keras layer makes its weights when first called, and a run needs them all now."""
        if not all(layer.built for layer in self._flatten_layers(include_self=False)):
            step = Step.of(next(iter(self.batches())))
            self.loss_terms(step), self.side_losses(step)

    # What a model supplies.

    def loss_terms(self, step: Step) -> dict[str, tf.Tensor]:
        """The weighted terms of the loss, by name."""
        raise NotImplementedError

    def side_losses(self, step: Step) -> dict[str, tf.Tensor]:
        """The terms of other tasks that are trained in the same step, on batches of their own."""
        return {}

    def make_phases(self) -> list[AuxiliaryTask]:
        """Passes that follow each epoch's main one."""
        return []

    def prepare(self) -> None:
        self._resample(0)

    def refresh(self, epoch: int) -> None:
        """Updates variables before each epoch."""
        if epoch and isinstance(self.settings, ResampleSettings) and self.settings.resample:
            self._resample(epoch)

    def _largest_tensor(self) -> int:
        """Of a step, in floats, where settings could make it too large for memory."""
        return 0

    def _resample(self, epoch: int) -> None:
        rng = np.random.default_rng([self.seed, epoch])
        for layer in self.layers:
            if isinstance(layer, Sample):
                layer.resample(rng)

    def _score_step(self, step: Step) -> tf.Tensor:
        """The score of each of the step's users for the item in the same row."""
        raise NotImplementedError

    def history_encoder(self, scorer: Any) -> HistoryEncoder | None:
        """How a new user is placed among the scorer's, if they can be."""
        raise NotImplementedError

    def dials(self) -> Dials:
        """Inference settings that need no retraining, each with the values to try on validation."""
        return {}

    # What a model may use.

    def next_seed(self) -> int:
        return int(self._rng.integers(1, 2**31 - 1))

    def table(self, size: int) -> EmbeddingTable:
        needed = size * self.settings.dim * BYTES_PER_WEIGHT
        if needed > psutil.virtual_memory().total:
            raise TfkgError(
                f"Training {size:,} vectors of {self.settings.dim} numbers takes about "
                f"{needed / 1e9:,.0f} GB, "
                "which will not fit in memory. Lower dim, or use --k-core."
            )
        return EmbeddingTable(size, self.settings.dim, self.settings.init_stddev, self.next_seed())

    def frozen(self, name: str, *shape: int) -> tf.Variable:
        """A variable for `prepare` or `refresh` to fill, which gets no gradient."""
        return self.add_weight(name, shape, tf.float32, "zeros", trainable=False)

    @eager_property
    def interactions(self) -> Edges:
        """The training positives, as a users x items matrix."""
        pairs = self.data.positives
        return Edges(pairs.users, pairs.items, (self.data.n_users, self.data.n_items))

    @eager_property
    def _pair_weights(self) -> list[tf.Tensor]:
        """Of the positives, by recency and strength: in the loss, and in histories."""
        data = self.data
        return (
            []
            if data.weights is None
            else [tf.constant(data.weights), tf.constant(data.history_weights)]
        )

    def _history_weights(self) -> tf.Tensor:
        return self._pair_weights[1] if self._pair_weights else self.interactions.ones()

    def _loss_weights(self, edges: tf.Tensor) -> tf.Tensor | None:
        return tf.gather(self._pair_weights[0], edges) if self._pair_weights else None

    def visible(self, step: Step) -> tf.Tensor:
        """The weight of each edge of `interactions`, or 0 if this step may not read it."""
        settings = self.settings.part(HistorySettings)
        weights = step.noise.drop(self._history_weights(), settings.history_dropout)
        if step.hidden is not None and settings.hide_targets:
            # Otherwise a user's vector holds the very item that it is asked to predict.
            weights = tf.tensor_scatter_nd_update(
                weights, step.hidden[:, None], tf.zeros_like(step.hidden, tf.float32)
            )
        return weights

    # Training, under Keras.

    @property
    def plan(self) -> TrainingPlan:
        return TrainingPlan(self.data, self.settings, self.seed)

    def batches(self, first_epoch: int = 0) -> tf.data.Dataset:
        """The training pipeline. Each pass over it is a new epoch."""
        plan = self.plan
        return interaction_batches(
            self.data, plan.batch_size, plan.negatives(), self.seed, first_epoch, plan.sampled
        )

    def compile(self, optimizer: Any = None, **options: Any) -> None:
        """As in Keras. The default optimizer is Adam at the model's own learning rate."""
        super().compile(optimizer or self.plan.adam(self.settings.learning_rate), **options)

    def ensure_prepared(self) -> None:
        if not self.prepared.numpy():
            self.prepare()
            self.prepared.assign(True)

    @eager_property
    def auxiliary_tasks(self) -> list[AuxiliaryTask]:
        return self.make_phases()

    @interrupts_after_tracing()
    def fit(self, x: Any = None, *args: Any, callbacks: Any = None, **options: Any) -> Any:
        """As in Keras, with `prepare`, `refresh` and auxiliary tasks, on `batches()` by default."""
        self.ensure_prepared()
        if not self.optimizer:
            self.compile()
        schedule = [
            tf.keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, _: self.refresh(epoch)),
            *(AuxiliaryRunner(task, self.seed) for task in self.auxiliary_tasks),
            *self._validation(options.pop("validation_data", None)),
        ]
        strategy = self.distribute_strategy
        if x is None or strategy.num_replicas_in_sync > 1:
            # One iterator for the whole fit, because setting one up can take longer than an epoch.
            x = self.batches(options.get("initial_epoch", 0)) if x is None else x
            x, options["steps_per_epoch"] = x.repeat(), options.get("steps_per_epoch") or len(x)
        if strategy.num_replicas_in_sync > 1:
            if self.plan.batch_size < 2 * strategy.num_replicas_in_sync:
                raise TfkgError("batch_size must be at least twice the number of replicas.")
            x = sharded(x, strategy)
        return super().fit(x, *args, callbacks=[*schedule, *(callbacks or [])], **options)

    @property
    def _main_variables(self) -> list[tf.Variable]:
        owned = {id(variable) for task in self.auxiliary_tasks for variable in task.owns}
        return [variable for variable in self.trainable_variables if id(variable) not in owned]

    @property
    def metrics(self) -> list[tf.keras.metrics.Metric]:
        """The epoch's mean of the loss, and of each of its terms."""
        return list(self._term_means.values())

    def compute_loss(self, batch: Batch, training: bool = False) -> tf.Tensor:
        """Of a replica's shard, its share of the whole batch's loss: gradients are summed."""
        step, share = Step.of(batch, training), batch.get("share")
        terms = self.loss_terms(step) | self.side_losses(step)
        n_rows = max(len(self.data.positives), MIN_ROWS_FOR_PRIOR)
        if decay := self.settings.weight_decay + self.settings.prior / n_rows:
            terms["decay"] = decay * l2_loss(*self._main_variables)
        if regularisers := self.losses:
            terms["regularisers"] = add_up(regularisers)
        total = add_up(list(terms.values()))
        for name, value in (terms | {"loss": total}).items():
            if name not in self._term_means:
                with tf.init_scope():
                    self._term_means[name] = tf.keras.metrics.Mean(name)
            self._term_means[name].update_state(value, share)
        return total if share is None else total * share

    def train_step(self, batch: Batch) -> dict[str, tf.Tensor]:
        gradient_step(
            self.optimizer, lambda: self.compute_loss(batch, training=True), self._main_variables
        )
        return {metric.name: metric.result() for metric in self.metrics}

    def call(self, inputs: Mapping[str, tf.Tensor]) -> tf.Tensor:
        """The score of each pair in `{"user": [B], "item": [B]}`, given as indices."""
        users, items = (tf.cast(inputs[name], tf.int32) for name in ("user", "item"))
        return self._score_step(Step(users, items))

    @property
    def network(self) -> Self:
        return self

    def state(self) -> dict[str, tf.Variable]:
        return named_variables(self)
