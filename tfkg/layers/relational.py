"""Triples laid out for sparse products."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import tensorflow as tf

from tfkg.layers.sparse import Edges
from tfkg.layers.vectors import take


@dataclass(frozen=True)
class Ends:
    """The distinct (entity, relation) pairs at one end of the edges, and each edge's pair."""

    entities: tf.Tensor
    relations: tf.Tensor
    of_edge: tf.Tensor

    @classmethod
    def of(cls, entities: np.ndarray, relations: np.ndarray) -> "Ends":
        pairs, places = np.unique(
            (entities.astype(np.int64) << 32) | relations, return_inverse=True
        )
        return cls(
            *(tf.constant(ids, tf.int32) for ids in (pairs >> 32, pairs & 0xFFFFFFFF, places))
        )

    def __len__(self) -> int:
        return int(self.entities.shape[0])

    def products(self, entities: tf.Tensor, relations: tf.Tensor) -> tf.Tensor:
        """r * e for each pair."""
        return take(relations, self.relations) * take(entities, self.entities)


class RelationalEdges:
    """Triples sorted by head and relation, as several matrices that share one order of edges.

    Whatever depends on (relation, tail) alone, such as a message r * e_t, is the same for every
    head that gets it, so it is formed once. The same goes for (head, relation).
    """

    def __init__(self, triples: np.ndarray, n_heads: int, n_tails: int) -> None:
        self._heads, self._relations, self._tails = triples.T
        self._n_heads, self._n_tails = n_heads, n_tails

    @cached_property
    def head_ends(self) -> Ends:
        with tf.init_scope():
            return Ends.of(self._heads, self._relations)

    @cached_property
    def tail_ends(self) -> Ends:
        with tf.init_scope():
            return Ends.of(self._tails, self._relations)

    @cached_property
    def to_tails(self) -> Edges:
        """heads x tails."""
        with tf.init_scope():
            return Edges(self._heads, self._tails, (self._n_heads, self._n_tails))

    @cached_property
    def to_messages(self) -> Edges:
        """heads x `tail_ends`."""
        with tf.init_scope():
            return Edges(
                self._heads, self.tail_ends.of_edge.numpy(), (self._n_heads, len(self.tail_ends))
            )

    @cached_property
    def by_relation(self) -> Edges:
        """`head_ends` x tails."""
        with tf.init_scope():
            return Edges(
                self.head_ends.of_edge.numpy(), self._tails, (len(self.head_ends), self._n_tails)
            )
