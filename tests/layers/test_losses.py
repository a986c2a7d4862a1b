import numpy as np
import tensorflow as tf

from tests.helpers import close, normal
from tfkg.layers import bce_loss, bpr_loss, sampled_softmax_loss


def test_bpr_and_bce_by_hand():
    close(bpr_loss(tf.constant([1.0, 0.0]), tf.constant([0.0, 0.0])), (0.313262 + 0.693147) / 2)
    close(bce_loss(tf.constant([1.0, 1.0]), tf.constant([1.0, 0.0])), (0.313262 + 1.313262) / 2)
    close(bce_loss(tf.zeros(0), tf.zeros(0)), 0)


def test_sampled_softmax_is_a_cross_entropy_per_positive():
    positive, negatives = tf.constant(normal(4) * 50), tf.constant(normal(2, 6) * 50)
    rows = tf.constant([0, 1, 1, 0])
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([positive, negatives])
        loss = sampled_softmax_loss(positive, negatives, rows)
        logits = tf.concat([positive[:, None], tf.gather(negatives, rows)], axis=1)
        expected = tf.reduce_mean(
            tf.nn.sparse_softmax_cross_entropy_with_logits(np.zeros(4, int), logits)
        )
    close(loss, expected)
    for source in (positive, negatives):
        close(tape.gradient(loss, source), tf.convert_to_tensor(tape.gradient(expected, source)))
