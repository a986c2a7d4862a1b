"""LightGCN."""

import tensorflow as tf

from tfkg.layers import SparseMatrix, light_propagation
from tfkg.layers.vectors import add_up, take
from tfkg.models.core.settings import HistorySettings, Layers, TwoTowerSettings
from tfkg.models.core.step import Step
from tfkg.models.core.two_tower import Towers, TwoTower


class LightGCNSettings(HistorySettings, TwoTowerSettings):
    layers: Layers = 3


class LightGCN(TwoTower):
    """User and item vectors averaged over hops of the interaction graph."""

    citation = (
        "He et al., LightGCN: Simplifying and Powering Graph Convolution Network for "
        "Recommendation, SIGIR 2020"
    )
    departures = "An epoch walks through all interactions; the authors' sampler draws users evenly."
    defaults = LightGCNSettings
    paper = {
        "batch_size": 2048,
        "learning_rate": 1e-3,
        "l2": 1e-4,
        "init_stddev": 0.1,
    }
    search_space = {"layers": (1, 2, 3, 4)}

    def wire(self) -> None:
        self.users = self.table(self.data.n_users)
        self.items = self.table(self.data.n_items)

    def adjacency(self, step: Step) -> SparseMatrix:
        return self.interactions.matrix(self.interactions.symmetric_normalised(self.visible(step)))

    def averaged(self, users: list[tf.Tensor], items: list[tf.Tensor], step: Step) -> Towers:
        """The mean of each side's layers, with L2 on layer 0."""
        return Towers(
            take(add_up(users), step.users) / len(users),
            take(add_up(items), step.items) / len(items),
            self.l2(self.users(step.users), self.items(step.items), step),
        )

    def first_items(self) -> tf.Tensor:
        return self.items.vectors

    def encode(self, step: Step) -> Towers:
        users, items = self.users.vectors, self.first_items()
        return self.averaged(
            *light_propagation(self.adjacency(step), users, items, self.settings.layers), step
        )
