"""The base of every model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import tensorflow as tf
import tensorflow_recommenders as tfrs

from tfkg.data import TrainingData
from tfkg.errors import TfkgError, unknown
from tfkg.evaluation import VectorScorer
from tfkg.layers import Edges, EmbeddingTable
from tfkg.models.core.settings import GradientSettings, Settings
from tfkg.models.core.state import named_variables
from tfkg.models.core.step import Step
from tfkg.pipelines import interaction_batches
from tfkg.pipelines.epochs import Batch

# Propagation costs the same whatever the batch, so few large steps win.
STEPS_PER_EPOCH = 10
MAX_BATCH_SIZE = 32_768
STEPS_PER_FIT = 1400
EPOCH_LIMITS = (20, 100)


class Recommender(tfrs.Model):
    """A model over one training set. Subclass `TwoTower`, and not this.

    Args:
        preset: "default", or "paper" for the source's own loss and settings.
        seed: decides starting weights, batches, negatives and dropout.
        **settings: values for the fields of the class's `defaults`.
    """

    defaults: ClassVar[type[Settings]] = Settings
    paper: ClassVar[Mapping[str, Any]] = {}
    citation: ClassVar[str] = ""
    departures: ClassVar[str] = ""
    kind: ClassVar[str]
    needs_graph: ClassVar[bool] = False
    settings: Any

    def __init__(
        self, data: TrainingData, *, preset: str = "default", seed: int = 0, **settings: Any
    ) -> None:
        super().__init__(name=self.key())
        self.settings = self.settings_for(preset, settings)
        if not 0 <= seed < 2**31:
            raise TfkgError(f"The seed must be from 0 to {2**31 - 1}, not {seed}.")
        if self.needs_graph and not len(data.graph):
            raise TfkgError(self._no_graph_message())
        self.data, self.seed = data, seed
        self._rng = np.random.default_rng(seed)
        self._term_means: dict[str, tf.keras.metrics.Mean] = {}
        self.prepared = self.add_weight("prepared", (), tf.bool, "zeros", trainable=False)
        self.wire()
        self.built = True

    # What a model supplies.

    def wire(self) -> None:
        """Creates the layers."""

    def prepare(self) -> None:
        """Fits whatever comes before gradient descent, into variables. It runs once."""

    def refresh(self, epoch: int) -> None:
        """Updates variables before each epoch."""

    def loss_terms(self, step: Step) -> dict[str, tf.Tensor]:
        """The weighted terms of the loss, by name."""
        raise NotImplementedError

    def scorer(self) -> VectorScorer:
        """Scores from the weights as they are now."""
        raise NotImplementedError

    def dials(self) -> dict[str, tuple[tf.Variable, Sequence[float]]]:
        """Inference settings that need no retraining, each with the values to try on validation."""
        return {}

    # What a model may use.

    def next_seed(self) -> int:
        return int(self._rng.integers(1, 2**31 - 1))

    def table(self, size: int) -> EmbeddingTable:
        return EmbeddingTable(size, self.settings.dim, self.settings.init_stddev, self.next_seed())

    @cached_property
    def interactions(self) -> Edges:
        """The training positives, as a users x items matrix."""
        pairs = self.data.positives
        with tf.init_scope():
            return Edges(pairs.users, pairs.items, (self.data.n_users, self.data.n_items))

    def visible(self, step: Step) -> tf.Tensor:
        """1 for each edge of `interactions` that this step may read, and 0 for the others."""
        weights = step.noise.thin(self.interactions.ones(), self.settings.history_dropout)
        if step.examples and self.settings.hide_targets:
            # Otherwise a user's vector holds the very item that it is asked to predict.
            edges = step.examples.edges
            weights = tf.tensor_scatter_nd_update(
                weights, edges[:, None], tf.zeros_like(edges, tf.float32)
            )
        return weights

    # Configuration.

    @classmethod
    def key(cls) -> str:
        return cls.__name__.lower()

    @classmethod
    def settings_for(cls, preset: str, overrides: Mapping[str, Any]) -> Settings:
        presets = {"default": {}, "paper": cls.paper}
        if preset not in presets:
            raise unknown("preset", preset, presets)
        return cls.defaults.parse({**presets[preset], **overrides})

    @classmethod
    def describe(cls) -> dict[str, Any]:
        """What `tfkg models` shows."""
        default, paper = (
            cls.settings_for(preset, {}).model_dump() for preset in ("default", "paper")
        )
        return {
            "name": cls.key(),
            "kind": cls.kind,
            "needs_graph": cls.needs_graph,
            "summary": (cls.__doc__ or "").partition("\n")[0],
            "citation": cls.citation,
            "departures": cls.departures,
            "settings": {
                name: {"default": default[name], "paper": paper[name], "meaning": field.description}
                for name, field in cls.defaults.model_fields.items()
            },
        }

    @property
    def iterative(self) -> bool:
        return isinstance(self.settings, GradientSettings)

    def get_config(self) -> dict[str, Any]:
        return {"data": self.data, "seed": self.seed, **self.settings.model_dump()}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: object = None) -> Self:
        return cls(**config)

    def state(self) -> dict[str, tf.Variable]:
        """Every variable that scores depend on, by its attribute path."""
        return named_variables(self)

    def _no_graph_message(self) -> str:
        from tfkg.models import MODELS

        others = ", ".join(name for name, model in MODELS.items() if not model.needs_graph)
        return (
            f"{self.key()} needs a knowledge graph, and the data has none. Add a triples file "
            f"(head, relation, tail), or use a model that needs no graph: {others}."
        )

    # Training with Keras.

    @property
    def batch_size(self) -> int:
        n_rows = len(self.data.positives)
        size = self.settings.batch_size or min(-(-n_rows // STEPS_PER_EPOCH), MAX_BATCH_SIZE)
        if getattr(self.settings, "hide_targets", False):
            # A batch of everything would hide everything, and leave nothing to learn from.
            size = min(size, -(-n_rows // 4))
        return size

    @property
    def max_epochs(self) -> int:
        steps_per_epoch = -(-len(self.data.positives) // self.batch_size)
        return self.settings.epochs or int(np.clip(STEPS_PER_FIT // steps_per_epoch, *EPOCH_LIMITS))

    def batches(self, first_epoch: int = 0) -> tf.data.Dataset:
        """The training pipeline. Each pass over it is a new epoch."""
        shared = self.settings.negatives if self.settings.loss == "softmax" else None
        return interaction_batches(
            self.data,
            self.batch_size,
            shared_negatives=shared,
            seed=self.seed,
            first_epoch=first_epoch,
        )

    def compile(self, optimizer: Any = None, **options: Any) -> None:
        """As in Keras. The default optimizer is Adam at the model's own learning rate."""
        if optimizer is None and self.iterative:
            # The legacy class updates a variable in one fused kernel, not a dozen passes.
            optimizer = tf.keras.optimizers.legacy.Adam(
                self.settings.learning_rate, epsilon=self.settings.adam_epsilon
            )
        super().compile(optimizer or "sgd", **options)

    def ensure_prepared(self) -> None:
        if not self.prepared.numpy():
            self.prepare()
            self.prepared.assign(True)

    def fit(self, x: Any = None, *args: Any, callbacks: Any = None, **options: Any) -> Any:
        """As in Keras, and runs `prepare` and `refresh`. `x` is `batches()` by default."""
        self.ensure_prepared()
        if not self.iterative:
            return tf.keras.callbacks.History()
        refresh = tf.keras.callbacks.LambdaCallback(
            on_epoch_begin=lambda epoch, _: self.refresh(epoch)
        )
        if x is None:
            # One iterator for the whole fit, because setting one up can take longer than an epoch.
            one_epoch = self.batches(options.get("initial_epoch", 0))
            x, options = one_epoch.repeat(), {"steps_per_epoch": len(one_epoch), **options}
        return super().fit(x, *args, callbacks=[refresh, *(callbacks or [])], **options)

    @property
    def metrics(self) -> list[tf.keras.metrics.Metric]:
        """Each loss term's mean over the epoch."""
        return list(self._term_means.values())

    def compute_loss(self, batch: Batch, training: bool = False) -> tf.Tensor:
        terms = self.loss_terms(Step.of(batch, training))
        for name, value in terms.items():
            if name not in self._term_means:
                with tf.init_scope():
                    self._term_means[name] = tf.keras.metrics.Mean(name)
            self._term_means[name].update_state(value)
        return tf.add_n(list(terms.values()))
