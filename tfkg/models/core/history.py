"""Users who were not trained on, known by their items alone."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfkg.data import TrainingData
from tfkg.models.core.step import Side

# An item's audience counts as if it also had this many average users.
AUDIENCE_PRIOR = 5
RIDGE = 1e-3


class Histories(NamedTuple):
    """Distinct (owner, item) pairs of `size` owners, in order of owner. All are 64-bit."""

    owners: tf.Tensor
    items: tf.Tensor
    size: tf.Tensor

    @classmethod
    def of(cls, items: tf.Tensor) -> "Histories":
        """From a row of items for each owner. Repeats and negative numbers are skipped."""
        items = tf.cast(items, tf.int64)
        cells = tf.where(items >= 0)
        # Sorted, so that the order of a history cannot change how its sums round.
        keys = tf.unique(tf.sort(cells[:, 0] * 2**32 + tf.gather_nd(items, cells))).y
        return cls(keys // 2**32, keys % 2**32, tf.shape(items, tf.int64)[0])

    @property
    def lengths(self) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(tf.ones_like(self.owners), self.owners, self.size)

    def sum(self, table: tf.Tensor, weights: tf.Tensor | None = None) -> tf.Tensor:
        """Each owner's sum of their items' rows, with a weight for each pair."""
        if weights is None:
            return tf.sparse.segment_sum(table, self.items, self.owners, num_segments=self.size)
        rows = tf.gather(table, self.items) * weights[:, None]
        return tf.math.unsorted_segment_sum(rows, self.owners, self.size)

    def mean(self, table: tf.Tensor) -> tf.Tensor:
        return tf.sparse.segment_mean(table, self.items, self.owners, num_segments=self.size)

    def counts_alike(self, groups: tf.Tensor) -> tf.Tensor:
        """For each pair, how many of its owner's items are in its item's group."""
        _, places, counts = tf.unique_with_counts(
            self.owners * 2**32 + tf.gather(groups, self.items)
        )
        return tf.cast(tf.gather(counts, places), tf.float32)


class HistoryEncoder(NamedTuple):
    """`encode(tables, histories)` gives users in the form that the model's scorer holds them.

    The tables are apart from the function, so that an export can keep them in variables.
    """

    tables: Side
    encode: Callable[[Side, Histories], Side]


def fold_in(data: TrainingData, users: Mapping[str, np.ndarray]) -> HistoryEncoder:
    """Places a new user among the trained ones, for any model whose users are rows of numbers.

    Each item stands for the mean of its audience, and a history for the mean of its items. A
    ridge regression from that to the trained users undoes the shrinkage of the two means.
    """
    liked = data.positives.matrix(data.n_users, data.n_items)
    lengths = np.diff(liked.indptr)
    active, tables = lengths > 0, {}
    for name, values in users.items():
        values = np.reshape(values, (data.n_users, -1))
        centre = values[active].mean(axis=0)
        audiences = liked.T @ (values - centre) / (data.popularity[:, None] + AUDIENCE_PRIOR)
        features = (liked @ audiences)[active] / lengths[active, None]
        offset = features.mean(axis=0)
        features -= offset
        gram = features.T @ features
        gram += (RIDGE * gram.diagonal().mean() + 1e-12) * np.eye(len(gram))
        weights = np.linalg.solve(gram, features.T @ (values[active] - centre))
        table = ((audiences - offset) @ weights + centre).astype(np.float32)
        tables[name] = tf.constant(table.reshape(-1, *users[name].shape[1:]))
    return HistoryEncoder(
        tables, lambda tables, histories: {name: histories.mean(tables[name]) for name in users}
    )
