"""SASRec."""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
import tensorflow as tf

from tfkg.data import TrainingData
from tfkg.layers import EmbeddingTable, LayerNorm, Noise, TransformerBlock, dot
from tfkg.layers.base import eager_property
from tfkg.layers.vectors import take
from tfkg.models.core.objective import objective
from tfkg.models.core.plan import TrainingPlan
from tfkg.models.core.settings import (
    AdamEpsilon,
    Epochs,
    InitStddev,
    LearningRate,
    Temperature,
    TwoTowerSettings,
    setting,
)
from tfkg.models.core.step import Step
from tfkg.models.core.two_tower import Towers, TwoTower, scaled
from tfkg.models.parts.attributes import AttributeLinks
from tfkg.sampling.batches import grouped_batches
from tfkg.sampling.sequences import Windows
from tfkg.scoring.query import UNKNOWN, Histories
from tfkg.scoring.scorers import HistoryEncoder, Side, VectorScorer

LENGTH_LIMITS, MAX_BATCH_SIZE = (15, 50), 4096


class SASRecSettings(TwoTowerSettings):
    length: Annotated[
        Annotated[int, setting("", ge=1, le=512)] | Literal["auto"],
        setting("The latest items that are read; auto covers nine histories in ten."),
    ] = "auto"
    blocks: Annotated[int, setting("Transformer blocks.", ge=1, le=8)] = 1
    heads: Annotated[int, setting("Heads of attention.", ge=1, le=16)] = 2
    input_dropout: Annotated[float, setting("Share of each input dropped.", ge=0, lt=1)] = 0.5
    dropout: Annotated[float, setting("Share dropped inside a block.", ge=0, lt=1)] = 0.3
    entities: Annotated[bool, setting("Add an item's entities to its own vector.")] = True
    temperature: Temperature = None
    init_stddev: InitStddev = 0.02
    learning_rate: LearningRate = 0.005
    adam_epsilon: AdamEpsilon = 1e-6
    epochs: Epochs = 100


class SASRec(TwoTower):
    """A causal transformer over the history, in which an item is its id plus its entities."""

    citation = "Kang and McAuley, Self-Attentive Sequential Recommendation, ICDM 2018"
    departures = (
        "Order enters as a bias for each distance, and not as a vector for each place. Items have "
        "a bias and, by default, their entities. Items of one moment, or with no time, stand in a "
        "fixed random order."
    )
    graph_use = "optional"
    defaults = SASRecSettings
    click = {"loss": "softmax", "prior": 0.0}
    paper = {
        **{"dim": 50, "length": 50, "blocks": 2, "heads": 1, "entities": False, "loss": "bce"},
        **{"dropout": 0.5, "learning_rate": 0.001, "negative_rows": "fresh"},
    }
    search_space = {"blocks": (1, 2), "input_dropout": (0.2, 0.5), "dropout": (0.1, 0.3, 0.5)}
    _users_per_pass = 4096

    @classmethod
    def sizes_for(cls, data: TrainingData) -> dict[str, Any]:
        usual = np.quantile(np.bincount(data.positives.users), 0.9)
        return {"length": int(np.clip(usual, *LENGTH_LIMITS))}

    def wire(self) -> None:
        settings, n_items = self.settings, self.data.n_items
        # A window starts with a vector of its own, which an empty history is too.
        self._size = int(settings.length) + 1
        self.items, self.start = self.table(n_items), self.table(1)
        self.biases = EmbeddingTable(n_items, 1, stddev=0.0)
        self._links = AttributeLinks(self.data, rooted=True)
        count = self._links.n_attributes
        self.attributes = self.table(count) if count and settings.entities else None
        self.blocks = [
            TransformerBlock(
                settings.dim, settings.heads, self._size, settings.dropout, self.next_seed()
            )
            for _ in range(settings.blocks)
        ]
        self.norm = LayerNorm(settings.dim)

    @eager_property
    def _windows(self) -> Windows:
        return Windows(self.data, self._size)

    @property
    def plan(self) -> TrainingPlan:
        return replace(super().plan, max_batch_size=MAX_BATCH_SIZE)

    def batches(self, first_epoch: int = 0) -> tf.data.Dataset:
        plan = self.plan
        if plan.learns_given_rows:
            return super().batches(first_epoch)
        groups = self._windows.edges[:-1]
        return grouped_batches(
            self.data, groups, plan.batch_size, plan.negatives(), self.seed, first_epoch
        )

    def _item_vectors(self) -> tf.Tensor:
        return self._links.add_to(self.items.vectors, self.attributes)

    def _items_of(self, edges: tf.Tensor) -> tf.Tensor:
        items = tf.gather(self.interactions.columns, tf.maximum(edges, 0))
        return tf.where(edges == UNKNOWN, UNKNOWN, items)

    def _states(
        self, table: tf.Tensor, items: tf.Tensor, cells: tf.Tensor, noise: Noise
    ) -> tf.Tensor:
        """The vector after the first n items of row r, for each cell r * size + n."""
        table = tf.concat([self.start.vectors, table], axis=0)
        states = take(table, tf.pad(items[:, : self._size - 1] + 1, [[0, 0], [1, 0]]))
        states = noise.dropout(states * self.settings.dim**0.5, self.settings.input_dropout)
        for block in self.blocks:
            states = block.transform(states, noise)
        states = self.norm(take(tf.reshape(states, [-1, self.settings.dim]), cells))
        return tf.pad(states, [[0, 0], [0, 1]], constant_values=1)

    def _last_states(self, table: tf.Tensor, items: tf.Tensor, noise: Noise) -> tf.Tensor:
        """After each row of items, oldest first, in which any place may be `UNKNOWN`."""
        known = tf.cast(items != UNKNOWN, tf.int32)
        known *= tf.cast(tf.cumsum(known, axis=1, reverse=True) < self._size, tf.int32)
        items = tf.gather(items, tf.argsort(-known, stable=True), batch_dims=1)
        cells = tf.range(tf.shape(items)[0]) * self._size + tf.reduce_sum(known, axis=1)
        return self._states(table, items, cells, noise)

    def _with_biases(self, table: tf.Tensor, items: tf.Tensor) -> tf.Tensor:
        return tf.concat([take(table, items), self.biases(items)], axis=1)

    def encode(self, step: Step) -> Towers:
        table, windows = self._item_vectors(), self._windows
        edges = tf.gather(windows.edges, tf.gather(windows.latest, step.users))
        if step.hidden is not None:
            hidden = tf.scatter_nd(
                step.hidden[:, None] + 1, tf.ones_like(step.hidden), [len(self.interactions) + 1]
            )
            edges = tf.where(tf.gather(hidden, edges + 1) > 0, UNKNOWN, edges)
        users = self._last_states(table, self._items_of(edges), step.noise)
        return Towers(users, self._with_biases(table, step.items))

    def loss_terms(self, step: Step) -> dict[str, tf.Tensor]:
        """Each positive is predicted from those before it. A given 0 has no place among them."""
        if self.plan.learns_given_rows:
            return super().loss_terms(step)
        assert step.examples
        table, windows, edges = self._item_vectors(), self._windows, step.examples.edges
        chosen, rows = tf.unique(tf.gather(windows.window_of, edges))
        cells = rows * self._size + tf.gather(windows.place_of, edges)
        items = self._items_of(tf.gather(windows.edges, chosen))
        towers = Towers(
            self._states(table, items, cells, step.noise), self._with_biases(table, step.items)
        )
        states, items, _ = scaled(towers, self.settings)
        loss = objective(
            self,
            step,
            lambda left, right: dot(take(states, left), take(items, right)),
            lambda negatives: tf.matmul(states, take(items, negatives), transpose_b=True),
            by_example=True,
        )
        return {self.settings.loss: loss}

    def history_encoder(self, scorer: VectorScorer) -> HistoryEncoder:
        def encode(tables: Side, histories: Histories) -> Side:
            xp, places = histories.xp, self._size - 1 - histories.steps_back()
            (kept,) = xp.nonzero(places >= 0)
            items = xp.cast(xp.zeros(histories.size, self._size), "int64") + UNKNOWN
            entries = (xp.take(each, kept) for each in (histories.items, histories.owners, places))
            items = tf.cast(xp.write(items, *entries), tf.int32)
            states = self._last_states(tables["items"], items, Noise())
            return {"vector": scaled(Towers(states, states), self.settings).users}

        return HistoryEncoder({"items": self._item_vectors().numpy()}, encode)
