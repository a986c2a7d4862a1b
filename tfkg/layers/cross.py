"""Cross-compression of an item's vector with its entity's."""

from typing import Any

import tensorflow as tf

from tfkg.layers.base import Layer
from tfkg.layers.vectors import project


class CrossCompress(Layer):
    """v' = v <e, w1> + e <v, w2> + b1 and e' = v <e, w3> + e <v, w4> + b2 (MKR; KCNR, eqs. 23-26).

    That equals compressing the d x d matrix v e^T, without forming it. v and e broadcast.

    Args:
        attentive: first weight v by d * softmax(Wa [v; e]), and e likewise by Wb. This is our
            stand-in for CAKR's unit. It starts out equal to the plain one.
        residual: add v and e to their outputs.
    """

    def __init__(
        self,
        dim: int,
        attentive: bool = False,
        residual: bool = False,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        arguments = {"dim": dim, "attentive": attentive, "residual": residual, "seed": seed}
        super().__init__(arguments, **kwargs)
        self.dim, self.residual = dim, residual
        self.from_entity = self.random_weight("from_entity", dim, 2)
        self.from_item = self.random_weight("from_item", dim, 2)
        self.biases = self.zero_weight("biases", 2, dim)
        self.gates = self.zero_weight("gates", 2 * dim, 2 * dim) if attentive else None

    def call(self, item: tf.Tensor, entity: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        v, e = item, entity
        if self.gates is not None:
            logits = project(v, self.gates[: self.dim]) + project(e, self.gates[self.dim :])
            a, b = (self.dim * tf.nn.softmax(half) for half in tf.split(logits, 2, axis=-1))
            v, e = a * v, b * e
        w1, w3 = tf.split(project(e, self.from_entity), 2, axis=-1)
        w2, w4 = tf.split(project(v, self.from_item), 2, axis=-1)
        v, e = v * w1 + e * w2 + self.biases[0], v * w3 + e * w4 + self.biases[1]
        return (v + item, e + entity) if self.residual else (v, e)
