"""The lookups and the top k inside an export. All of their tables are variables."""

import numpy as np
import pandas as pd
import tensorflow as tf

from tfkg.data import Pairs
from tfkg.layers.vectors import row_of_each

# Finite, because JSON has no infinity.
NO_SCORE = float(np.finfo(np.float32).min)


def frozen(values: np.ndarray | tf.Tensor) -> tf.Variable:
    return tf.Variable(values, trainable=False)


def id_tensor(ids: pd.Index) -> tf.Tensor:
    return tf.constant(ids.to_numpy(object), tf.string)


class IdLookup(tf.Module):
    """Gives each id its index, and any other string the number of ids.

    A mutable table is saved with the variables; `StringLookup` would write the ids into the graph.
    """

    def __init__(self, ids: pd.Index) -> None:
        super().__init__()
        self.table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, len(ids))
        self.table.insert(id_tensor(ids), tf.range(len(ids)))

    def __call__(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.ensure_shape(self.table.lookup(ids), ids.shape)


class SeenItems(tf.Module):
    """Each user's known items. One more user, who stands for strangers, has none."""

    def __init__(self, seen: Pairs, n_users: int) -> None:
        super().__init__()
        self.offsets = frozen(seen.offsets(n_users + 1))
        self.items = frozen(seen.items.astype(np.int64))

    def __call__(self, users: tf.Tensor) -> tf.Tensor:
        """The (position in `users`, item) cells to leave out."""
        starts, ends = tf.gather(self.offsets, users), tf.gather(self.offsets, users + 1)
        spans = tf.ragged.range(starts, ends)
        return tf.stack([row_of_each(spans), tf.gather(self.items, spans.flat_values)], axis=1)


def best_allowed(
    scores: tf.Tensor, excluded: tf.Tensor, item_ids: tf.Tensor, k: int
) -> tuple[tf.Tensor, tf.Tensor]:
    """The k best scores and ids outside the `excluded` cells, padded with `NO_SCORE` and "".

    TFRS's `query_with_exclusions` fails when k and the exclusions outnumber the catalogue.
    """
    scores = tf.tensor_scatter_nd_update(
        scores, excluded, tf.fill(tf.shape(excluded)[:1], NO_SCORE)
    )
    n_items = item_ids.shape[0]
    values, items = tf.math.top_k(scores, min(k, n_items))
    ids = tf.where(values > NO_SCORE, tf.gather(item_ids, items), "")
    if k > n_items:
        padding = [[0, 0], [0, k - n_items]]
        values = tf.pad(values, padding, constant_values=NO_SCORE)
        ids = tf.pad(ids, padding, constant_values="")
    return values, ids
