"""Embedding tables and perceptrons."""

import itertools
from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tfkg.layers.base import Layer
from tfkg.layers.vectors import project, take


class EmbeddingTable(Layer):
    """A vector for each id. Call it on ids, or read `vectors` for them all.

    Args:
        stddev: of the starting values; Glorot-uniform if None.
    """

    def __init__(
        self,
        size: int,
        dim: int,
        stddev: float | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__({"size": size, "dim": dim, "stddev": stddev, "seed": seed}, **kwargs)
        self.table = self.random_weight("table", size, dim, stddev=stddev)

    @property
    def vectors(self) -> tf.Tensor:
        return tf.convert_to_tensor(self.table)

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return take(self.table, ids)

    def rows(self, ids: tf.Tensor) -> tf.Tensor:
        """The same, with a gradient for these rows only, so that the table's size costs nothing."""
        return tf.gather(self.table, ids)


class MLP(Layer):
    """Dense layers from `widths[0]` to `widths[-1]` features, on inputs of any rank.

    Args:
        activation: follows every layer but the last.
        last_activation: follows the last.
    """

    def __init__(
        self,
        widths: Sequence[int],
        activation: str | None = "relu",
        last_activation: str | None = None,
        use_bias: bool = True,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        arguments = {"widths": list(widths), "activation": activation, "use_bias": use_bias}
        super().__init__(arguments | {"last_activation": last_activation, "seed": seed}, **kwargs)
        shapes = list(itertools.pairwise(widths))
        self.kernels = [self.random_weight(f"kernel{n}", *shape) for n, shape in enumerate(shapes)]
        self.biases = [
            self.zero_weight(f"bias{n}", width) for n, width in enumerate(widths[1:]) if use_bias
        ]
        self._activation = tf.keras.activations.get(activation)
        self.last_activation = tf.keras.activations.get(last_activation)

    def affine(self, values: tf.Tensor, n: int = 0) -> tf.Tensor:
        """Layer n, before its activation."""
        values = project(values, self.kernels[n])
        return tf.nn.bias_add(values, self.biases[n]) if self.biases else values

    def call(self, values: tf.Tensor) -> tf.Tensor:
        for n in range(len(self.kernels) - 1):
            values = self._activation(self.affine(values, n))
        return self.last_activation(self.affine(values, -1))
