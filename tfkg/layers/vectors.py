"""Operations on batches of vectors."""

from collections.abc import Callable

import tensorflow as tf


def dot(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(a * b, axis=-1)


@tf.custom_gradient
def unit(vectors: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
    """Scales each vector to length 1. A zero vector stays zero, and passes no gradient."""
    squares = tf.reduce_sum(tf.square(vectors), axis=-1, keepdims=True)
    scale = tf.where(squares < 1e-24, 0.0, tf.math.rsqrt(squares))
    units = vectors * scale

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        upstream = tf.convert_to_tensor(upstream)
        return (upstream - units * dot(upstream, units)[..., None]) * scale

    return units, gradient


def take(table: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """`tf.gather` with a dense gradient, which adds to other gradients without being copied."""

    @tf.custom_gradient
    def gather(values: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            return tf.math.unsorted_segment_sum(upstream, rows, tf.shape(values)[0])

        return tf.gather(values, rows), gradient

    return gather(tf.convert_to_tensor(table))
