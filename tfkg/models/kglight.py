"""KGLight."""

import math
from dataclasses import replace
from typing import Any

import tensorflow as tf

from tfkg.data import TrainingData
from tfkg.layers import EmbeddingTable
from tfkg.models.core.plan import TrainingPlan
from tfkg.models.core.settings import (
    Layers,
    SizedDim,
    SizedNegativeCount,
    SizedPatience,
    SizedPrior,
    SizedTemperature,
)
from tfkg.models.core.step import Step
from tfkg.models.core.two_tower import Towers
from tfkg.models.lightgcn import LightGCN, LightGCNSettings
from tfkg.models.parts.attributes import AttributeLinks
from tfkg.models.parts.sizes import temperature_for, width_for

# An epoch of large data takes minutes, and a smaller gain in one part would not show in a blend.
MIN_GAIN_WHEN_SAMPLED = 5e-3
# Past this many positives, and again past twice as many, it takes the next of each setting.
# A quarter of the negatives halves an epoch, and costs about 2% in NDCG.
LARGE_DATA, NEGATIVES, PATIENCE = 4_000_000, (4096, 2048, 1024), (3, 2, 1)


class KGLightSettings(LightGCNSettings):
    dim: SizedDim = "auto"  # type: ignore[assignment]
    layers: Layers = 2
    negatives: SizedNegativeCount = "auto"  # type: ignore[assignment]
    patience: SizedPatience = "auto"  # type: ignore[assignment]
    prior: SizedPrior = 0.0  # type: ignore[assignment]
    temperature: SizedTemperature = "auto"  # type: ignore[assignment]


class KGLight(LightGCN):
    """LightGCN in which an item starts from its attributes too, and has a bias."""

    citation = "Ours, on LightGCN (He et al., SIGIR 2020)"
    departures = "It has no paper, so its paper preset is LightGCN's."
    graph_use = "optional"
    defaults = KGLightSettings
    click = {"prior": "auto"}
    paper = {**LightGCN.paper, "dim": 64}
    # Sampling costs it about 2% in NDCG, most of which a blend's other parts make up.
    _max_whole_graph = 1_000_000

    @classmethod
    def sizes_for(cls, data: TrainingData) -> dict[str, Any]:
        n_rows, n_vectors = len(data.positives), data.n_users + data.n_items
        tier = (n_rows > LARGE_DATA) + (n_rows > 2 * LARGE_DATA)
        return super().sizes_for(data) | {
            "negatives": NEGATIVES[tier],
            "patience": PATIENCE[tier],
            "dim": width_for(data, n_vectors),
            "temperature": round(temperature_for(data), 3),
            "prior": round(0.55 * math.sqrt(n_vectors / n_rows), 3),
        }

    @property
    def plan(self) -> TrainingPlan:
        plan = super().plan
        return replace(plan, min_gain=MIN_GAIN_WHEN_SAMPLED) if plan.sampled else plan

    def wire(self) -> None:
        super().wire()
        self._links = AttributeLinks(self.data)
        count = self._links.n_attributes
        self.attributes = self.table(count) if count else None
        self.biases = EmbeddingTable(self.data.n_items, 1, stddev=0.0)

    def first_items(self) -> tf.Tensor:
        return self._links.add_to(self.items.vectors, self.attributes)

    def _first_rows(self, items: tf.Tensor) -> tf.Tensor:
        return self._links.add_to(super()._first_rows(items), self.attributes, items)

    def towers(self, step: Step) -> Towers:
        users, items, losses = super().towers(step)
        users = tf.concat([users, tf.ones_like(users[:, :1])], axis=1)
        return Towers(users, tf.concat([items, self.biases(step.items)], axis=1), losses)
