"""The main loss of a batch, for any model that can score pairs and grids."""

from collections.abc import Callable

import tensorflow as tf

from tfkg.layers import Edges, bce_loss, bpr_loss, sampled_softmax_loss
from tfkg.models.core.step import Step

MASKED_SCORE = -1e9


def objective(
    loss: str,
    step: Step,
    interactions: Edges,
    score_pairs: Callable[[tf.Tensor, tf.Tensor], tf.Tensor],
    score_grid: Callable[[tf.Tensor], tf.Tensor],
) -> tf.Tensor:
    """BPR, BCE or sampled softmax.

    Args:
        score_pairs: from rows of the step's users and of its items, to [pairs].
        score_grid: from rows of the step's items, to [the step's users, those items].
    """
    examples = step.examples
    assert examples
    if loss == "softmax":
        grid = tf.nn.bias_add(score_grid(examples.negatives), -tf.math.log(examples.chances))
        grid = _mask_own_items(
            grid, interactions, step.users, tf.gather(step.items, examples.negatives)
        )
        return sampled_softmax_loss(
            score_pairs(examples.users, examples.items), grid, examples.users
        )
    scores = score_pairs(
        tf.concat([examples.users, examples.negative_users], axis=0),
        tf.concat([examples.items, examples.negatives], axis=0),
    )
    if loss == "bpr":
        return bpr_loss(*tf.split(scores, 2))
    return bce_loss(scores, tf.sequence_mask(tf.size(examples.users), tf.size(scores), tf.float32))


def _mask_own_items(
    grid: tf.Tensor, interactions: Edges, users: tf.Tensor, items: tf.Tensor
) -> tf.Tensor:
    """Takes a user's own positives out of their row of shared negatives."""
    column_of = (
        tf.scatter_nd(items[:, None], tf.range(tf.size(items)) + 1, interactions.shape[1:]) - 1
    )
    rows, edges = interactions.in_rows(users)
    columns = tf.gather(column_of, tf.gather(interactions.columns, edges))
    cells = tf.boolean_mask(tf.stack([tf.cast(rows, tf.int32), columns], axis=1), columns >= 0)
    return tf.tensor_scatter_nd_add(grid, cells, tf.fill(tf.shape(cells)[:1], MASKED_SCORE))
