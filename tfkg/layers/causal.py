"""The causal head of MACR and KeCAIN."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from tfkg.layers.base import Layer
from tfkg.layers.dense import MLP

USER_BRANCH = "user"


class CausalHead(Layer):
    """Gates a match y_c = <u, i> by what each side would score alone, on any two-tower model.

    Training scores are y_c * prod_b sig(y_b). Counterfactual scores take away the gates' direct
    effect: (y_c - c) * prod_b sig(y_b). Both stay dot products, so the head returns vectors.

    Called on user vectors, item vectors and each branch's features, it returns the gated user
    vectors, the gated item vectors and each branch's logits y_b.

    Args:
        branches: the width of each branch's features, by name. "user" reads a row per user;
            every other branch reads a row per item.
        hidden: the width of the branches' hidden layer. With 0 they are linear.

    Call arguments:
        counterfactual: subtract `c`, through one more dimension.
    """

    def __init__(
        self,
        branches: Mapping[str, int],
        hidden: int = 0,
        use_bias: bool = True,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        arguments = {"branches": dict(branches), "hidden": hidden, "use_bias": use_bias}
        super().__init__(arguments | {"seed": seed}, **kwargs)
        self.branches = {
            name: MLP(
                [width, hidden, 1] if hidden else [width, 1],
                use_bias=use_bias,
                seed=self.next_seed(),
            )
            for name, width in sorted(branches.items())
        }
        self.c = self.zero_weight("c", trainable=False)

    def call(
        self,
        users: tf.Tensor,
        items: tf.Tensor,
        features: Mapping[str, tf.Tensor],
        *,
        counterfactual: bool = False,
    ) -> tuple[tf.Tensor, tf.Tensor, dict[str, tf.Tensor]]:
        logits = {name: branch(features[name]) for name, branch in self.branches.items()}
        if counterfactual:
            users = self._with_reference(users)
            items = tf.concat([items, tf.ones_like(items[:, :1])], axis=1)
        for name, values in logits.items():
            if name == USER_BRANCH:
                users *= tf.sigmoid(values)
            else:
                items *= tf.sigmoid(values)
        return users, items, {name: values[:, 0] for name, values in logits.items()}

    def counterfactual_users(self, users: tf.Tensor, features: tf.Tensor) -> tf.Tensor:
        """The user vectors alone of a counterfactual call."""
        users = self._with_reference(users)
        if USER_BRANCH in self.branches:
            users *= tf.sigmoid(self.branches[USER_BRANCH](features))
        return users

    def _with_reference(self, users: tf.Tensor) -> tf.Tensor:
        return tf.concat([users, -tf.ones_like(users[:, :1]) * self.c], axis=1)
