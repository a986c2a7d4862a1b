"""Items that start from their attributes' vectors as well as their own."""

import tensorflow as tf

from tfkg.data import TrainingData
from tfkg.layers import Edges, EmbeddingTable


class AttributeLinks:
    """Links each item to the entities that it shares with another.

    Args:
        rooted: divide an item's sum by the root of its number of links, and not by that number.
    """

    def __init__(self, data: TrainingData, rooted: bool = False) -> None:
        items, columns, self.n_attributes = data.graph.shared_attributes(data.n_items)
        links = Edges(items, columns, (data.n_items, self.n_attributes))
        shares = links.row_normalised(links.ones())
        self._links, self._shares = links.coalesced(tf.sqrt(shares) if rooted else shares)

    def add_to(
        self, own: tf.Tensor, attributes: EmbeddingTable | None, items: tf.Tensor | None = None
    ) -> tf.Tensor:
        """`own` has the vectors of `items`, or else of all items."""
        if not attributes:
            return own
        return own + self._links.matrix(self._shares, items) @ attributes.vectors
