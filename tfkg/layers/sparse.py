"""Sparse products that never form an edges x dimensions tensor."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import tensorflow as tf


def _product(csr: tf.Tensor, dense: tf.Tensor, n_rows: int | None) -> tf.Tensor:
    product = tf.raw_ops.SparseMatrixMatMul(a=csr, b=dense)
    product.set_shape([n_rows, dense.shape[1]])
    return product


class SparseMatrix:
    """A CSR matrix for one step: `matrix @ dense` and `matrix.T @ dense`.

    Make it inside the traced function that uses it, since TensorFlow cannot infer shapes from a
    CSR value made eagerly. Rows must be in order. Gradients reach the dense side only.
    """

    def __init__(
        self, indices: tf.Tensor, weights: tf.Tensor, shape: tuple[int | tf.Tensor, int]
    ) -> None:
        self._static_shape = [size if isinstance(size, int) else None for size in shape]
        self._csr = tf.raw_ops.SparseTensorToCSRSparseMatrix(
            indices=indices,
            values=tf.stop_gradient(weights),
            dense_shape=[tf.cast(size, tf.int64) for size in shape],
        )
        # The kernel's own transposed product sums in an order that differs from run to run.
        self._transposed_csr = tf.raw_ops.SparseMatrixTranspose(input=self._csr, type=tf.float32)

    @property
    def T(self) -> "SparseMatrix":
        other = object.__new__(SparseMatrix)
        other._static_shape = self._static_shape[::-1]
        other._csr, other._transposed_csr = self._transposed_csr, self._csr
        return other

    def __matmul__(self, dense: tf.Tensor) -> tf.Tensor:
        n_rows, n_columns = self._static_shape

        @tf.custom_gradient
        def multiply(values: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
            def gradient(upstream: tf.Tensor) -> tf.Tensor:
                return _product(self._transposed_csr, tf.convert_to_tensor(upstream), n_columns)

            return _product(self._csr, values, n_rows), gradient

        return multiply(tf.convert_to_tensor(dense))


class Edges:
    """The fixed positions of a sparse matrix whose weights may change at every step.

    Args:
        rows: each edge's row, in ascending order.
        columns: each edge's column.
    """

    def __init__(self, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> None:
        if (np.diff(rows) < 0).any():
            raise ValueError("rows must be in ascending order.")
        for name, positions, size in zip(("rows", "columns"), (rows, columns), shape, strict=True):
            if len(positions) and not 0 <= np.min(positions) <= np.max(positions) < size:
                raise ValueError(f"{name} must be from 0 to {size - 1}.")
        self.shape = (int(shape[0]), int(shape[1]))
        self.rows = tf.constant(rows, tf.int32)
        self.columns = tf.constant(columns, tf.int32)
        self.offsets = tf.constant(np.searchsorted(rows, np.arange(shape[0] + 1)), tf.int32)

    def __len__(self) -> int:
        return int(self.rows.shape[0])

    @cached_property
    def _indices(self) -> tf.Tensor:
        with tf.init_scope():
            return tf.cast(tf.stack([self.rows, self.columns], axis=1), tf.int64)

    def ones(self) -> tf.Tensor:
        # Shaped from a tensor, so that the graph optimiser does not spend time folding it.
        return tf.cast(self.rows >= 0, tf.float32)

    def row_sums(self, weights: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(weights, self.rows, self.shape[0])

    def column_sums(self, weights: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(weights, self.columns, self.shape[1])

    def row_normalised(self, weights: tf.Tensor) -> tf.Tensor:
        """Weights scaled so that each row sums to 1. An empty row stays empty."""
        return tf.math.divide_no_nan(weights, tf.gather(self.row_sums(weights), self.rows))

    def symmetric_normalised(self, weights: tf.Tensor) -> tf.Tensor:
        """Weights divided by the root of their row's sum times their column's sum."""
        row_roots = tf.gather(tf.sqrt(self.row_sums(weights)), self.rows)
        column_roots = tf.gather(tf.sqrt(self.column_sums(weights)), self.columns)
        return tf.math.divide_no_nan(weights, row_roots * column_roots)

    def in_rows(self, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The edges of some rows, as (position in `rows`, edge number)."""
        spans = tf.ragged.range(tf.gather(self.offsets, rows), tf.gather(self.offsets, rows + 1))
        return spans.value_rowids(), spans.flat_values

    def matrix(self, weights: tf.Tensor, rows: tf.Tensor | None = None) -> SparseMatrix:
        """The matrix with these edge weights, or just some of its rows."""
        if rows is None:
            return SparseMatrix(self._indices, weights, self.shape)
        positions, edges = self.in_rows(rows)
        indices = tf.stack([positions, tf.cast(tf.gather(self.columns, edges), tf.int64)], axis=1)
        return SparseMatrix(indices, tf.gather(weights, edges), (tf.size(rows), self.shape[1]))
