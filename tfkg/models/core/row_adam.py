"""An optimizer whose cost follows the rows that a step has read."""

from collections.abc import Iterable
from typing import Any

import tensorflow as tf


class RowAdam(tf.keras.optimizers.legacy.Adam):
    """Adam that leaves alone the rows of a table that got no gradient.

    Rows move without momentum, which would take a rare row several epochs to spend.
    """

    def apply_gradients(self, grads_and_vars: Iterable[Any], *args: Any, **options: Any) -> Any:
        pairs = list(grads_and_vars)
        with tf.init_scope():
            for gradient, variable in pairs:
                if not isinstance(gradient, tf.IndexedSlices | None):
                    self.add_slot(variable, "m")
        return super().apply_gradients(pairs, *args, **options)

    def _create_slots(self, var_list: Iterable[tf.Variable]) -> None:
        """A table that moves by rows needs no first moment, which would be as large as itself."""
        for variable in var_list:
            self.add_slot(variable, "v")

    def _resource_apply_sparse_duplicate_indices(
        self, grad: tf.Tensor, handle: tf.Variable, indices: tf.Tensor, **options: Any
    ) -> tf.Tensor:
        # Summing takes longer than the update, and most tables are read once a step.
        rows, places = tf.unique(indices)
        summed = tf.cond(
            tf.size(rows) < tf.size(indices),
            lambda: tf.math.unsorted_segment_sum(grad, places, tf.size(rows)),
            lambda: grad,
        )
        return self._resource_apply_sparse(summed, handle, rows, **options)

    def _resource_apply_sparse(
        self, grad: tf.Tensor, var: tf.Variable, indices: tf.Tensor, apply_state: Any = None
    ) -> tf.Tensor:
        step = apply_state[var.device, var.dtype.base_dtype]
        slot = self.get_slot(var, "v")
        squares = step["beta_2_t"] * tf.gather(slot, indices)
        squares += step["one_minus_beta_2_t"] * tf.square(grad)
        rate = step["lr_t"] * tf.sqrt(1 - step["beta_2_power"])
        rows = tf.gather(var, indices) - grad * rate / (tf.sqrt(squares) + step["epsilon"])
        # Reading rows and writing them back is several times faster than the kernel that adds.
        return tf.group(
            self._resource_scatter_update(slot, indices, squares),
            self._resource_scatter_update(var, indices, rows),
        )
