"""KGIN."""

from typing import Annotated

import tensorflow as tf

from tfkg.layers import Intents, RelationalPropagation, unit
from tfkg.layers.vectors import add_up, take
from tfkg.models.core.settings import (
    EdgeDropout,
    HistorySettings,
    Layers,
    MessageDropout,
    TwoTowerSettings,
    setting,
)
from tfkg.models.core.step import Step
from tfkg.models.core.two_tower import Towers, TwoTower


class KGINSettings(HistorySettings, TwoTowerSettings):
    layers: Layers = 3
    intents: Annotated[int, setting("Number of user intents.", ge=1, le=64)] = 4
    independence: Annotated[float, setting("Weight of the intents' independence loss.", ge=0)] = (
        1e-4
    )
    user_vectors: Annotated[bool, setting("Give each user a free vector too.")] = False
    edge_dropout: EdgeDropout = 0.0
    message_dropout: MessageDropout = 0.0


class KGIN(TwoTower):
    """Items gather relational paths from the graph; users gather their items through intents."""

    citation = (
        "Wang et al., Learning Intents behind Interactions with Knowledge Graph for "
        "Recommendation, WWW 2021"
    )
    departures = (
        "It follows the authors' code where that differs from their paper. The default preset has "
        "no free user vectors, and hides each batch's interactions in place of dropout."
    )
    needs_graph = True
    defaults = KGINSettings
    paper = {
        "batch_size": 1024,
        "learning_rate": 1e-4,
        "l2": 1e-5,
        "user_vectors": True,
        "history_dropout": 0.5,
        "edge_dropout": 0.5,
        "message_dropout": 0.1,
    }
    search_space = {"layers": (1, 2, 3), "intents": (2, 4, 8), "edge_dropout": (0.0, 0.25, 0.5)}

    def wire(self) -> None:
        settings, graph = self.settings, self.data.graph
        self.entities = self.table(graph.n_entities)
        self.relations = self.glorot_table(2 * graph.n_relations)
        self.users = self.table(self.data.n_users) if settings.user_vectors else None
        self.intents = self.make_intents()
        self.propagation = RelationalPropagation(
            graph.with_inverses,
            graph.n_entities,
            self.data.n_items,
            settings.layers,
            settings.edge_dropout,
            settings.message_dropout,
        )

    def make_intents(self) -> Intents:
        n_relations = 2 * self.data.graph.n_relations
        return Intents(
            self.settings.intents,
            n_relations,
            self.settings.dim,
            free_keys=True,
            seed=self.next_seed(),
        )

    def item_hops(self, step: Step) -> list[tf.Tensor]:
        """Every item's vector at hop 0, and after each hop over the graph."""
        entities = self.entities.vectors
        hops = self.propagation(entities, self.relations.vectors, noise=step.noise)
        return [entities[: self.data.n_items], *hops]

    def through_intents(self, pooled: tf.Tensor, users: tf.Tensor, step: Step) -> tf.Tensor:
        """One hop for users: their pooled items, gated by the intents that `users` attend to."""
        gated = pooled * self.intents(users, self.relations.vectors)
        return unit(step.noise.thin(gated, self.settings.message_dropout))

    def independence(self) -> dict[str, tf.Tensor]:
        loss = self.intents.independence_loss(self.relations.vectors)
        return {"independence": self.settings.independence * loss}

    def encode(self, step: Step) -> Towers:
        return self.intent_path(self.item_hops(step), step)

    def intent_path(self, hops: list[tf.Tensor], step: Step) -> Towers:
        history = self.interactions.matrix(self.visible(step), rows=step.users)
        pooled = [history @ items for items in hops[:-1]]
        users = self.users(step.users) if self.users else unit(pooled[0])
        layers = [users] if self.users else []
        for hop in pooled:
            users = self.through_intents(hop, users, step)
            layers.append(users)
        return Towers(add_up(layers), take(add_up(hops), step.items), self.independence())
