"""Shuffled passes over numbered rows."""

from collections.abc import Callable

import tensorflow as tf

Batch = dict[str, tf.Tensor]


def shuffled_epochs(
    n_rows: int,
    batch_size: int,
    make_batch: Callable[[tf.Tensor, tf.Tensor], Batch],
    seed: int,
    first_epoch: int = 0,
) -> tf.data.Dataset:
    """A dataset that gives the next epoch each time that it is iterated.

    Args:
        batch_size: the most rows in a batch. Batches are evened out, so that the last is not tiny.
        make_batch: takes row numbers and a seed for that batch.
    """
    n_batches = -(-n_rows // batch_size)
    epochs_begun = tf.Variable(first_epoch, dtype=tf.int64, trainable=False)

    def one_epoch(_: tf.Tensor) -> tf.data.Dataset:
        epoch_seed = tf.stack([tf.constant(seed, tf.int64), epochs_begun.assign_add(1)])
        order = tf.random.experimental.stateless_shuffle(tf.range(n_rows), epoch_seed)
        seeds = tf.random.experimental.stateless_split(epoch_seed, n_batches)
        return tf.data.Dataset.range(n_batches, output_type=tf.int32).map(
            lambda number: make_batch(order[number::n_batches], seeds[number])
        )

    dataset = tf.data.Dataset.range(1).flat_map(one_epoch)
    return dataset.apply(tf.data.experimental.assert_cardinality(n_batches)).prefetch(1)
