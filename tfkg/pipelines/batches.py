"""Batches of interactions, with their negatives."""

import tensorflow as tf

from tfkg.data import TrainingData
from tfkg.pipelines.epochs import Batch, shuffled_epochs
from tfkg.pipelines.negatives import NegativeSampler, SharedNegativeSampler


def interaction_batches(
    data: TrainingData,
    batch_size: int,
    *,
    shared_negatives: int | None = None,
    seed: int = 0,
    first_epoch: int = 0,
) -> tf.data.Dataset:
    """One pass over the training positives each time that it is iterated.

    A batch holds `user`, `item` and `edge` (the row of `data.positives`), each [B]; a `seed` for
    the step's dropout; and `negative`, which is one fresh item per row that its user lacks.

    Args:
        shared_negatives: `negative` is instead this many distinct items for the whole batch,
            and `chance` holds the chance that each had of being drawn.
    """
    pairs = data.positives
    users, items = tf.constant(pairs.users), tf.constant(pairs.items)
    if shared_negatives:
        draw_shared = SharedNegativeSampler(data.popularity, shared_negatives)
    else:
        draw_each = NegativeSampler(pairs, data.n_users, data.n_items)

    def make_batch(rows: tf.Tensor, batch_seed: tf.Tensor) -> Batch:
        draw_seed, step_seed = tf.unstack(tf.random.experimental.stateless_split(batch_seed))
        batch = {"user": tf.gather(users, rows), "item": tf.gather(items, rows), "edge": rows}
        if shared_negatives:
            batch["negative"], batch["chance"] = draw_shared(draw_seed)
        else:
            batch["negative"] = draw_each(batch["user"], draw_seed)
        return batch | {"seed": step_seed}

    return shuffled_epochs(len(pairs), batch_size, make_batch, seed, first_epoch)
