import numpy as np
import tensorflow as tf

from tests.helpers import close, naive_unit, normal, softmax
from tfkg.layers import Edges, info_nce, sparse
from tfkg.layers.noise import best_half

ROWS, COLUMNS = np.array([0, 0, 0, 2, 3, 3, 3]), np.array([1, 1, 4, 0, 2, 3, 0])


def test_edge_softmax_skips_dropped_edges_and_survives_large_logits():
    logits = tf.constant([1.0, 2, 9000, 5, -9000, -9001, 0])
    weights = Edges(ROWS, COLUMNS, (4, 5)).softmax(logits, tf.constant([1.0, 1, 0, 0, 1, 1, 0]))
    close(weights, [*softmax([1, 2]), 0, 0, *softmax([1, 0]), 0])


def test_attention_has_the_values_and_gradients_of_a_gather_per_edge(monkeypatch):
    monkeypatch.setattr(sparse, "FLOATS_PER_CHUNK", 9)
    edges = Edges(ROWS, COLUMNS, (4, 5))
    sources = queries, keys, values = [
        tf.Variable(normal(n, 3, seed=s)) for s, n in enumerate((4, 5, 5))
    ]

    def fast():
        return edges.weighted_sum(edges.softmax(edges.dots(queries, keys)), values)

    def plain():
        powers = tf.exp(tf.reduce_sum(tf.gather(queries, ROWS) * tf.gather(keys, COLUMNS), axis=1))
        weights = powers / tf.gather(tf.math.segment_sum(powers, ROWS), ROWS)
        return tf.math.segment_sum(weights[:, None] * tf.gather(values, COLUMNS), ROWS)

    def with_gradients(forward):
        with tf.GradientTape() as tape:
            result = forward()
        return [
            result,
            *map(tf.convert_to_tensor, tape.gradient(result, sources, tf.constant(normal(4, 3)))),
        ]

    for ours, theirs in zip(tf.function(with_gradients)(fast), with_gradients(plain), strict=True):
        close(ours, theirs)


def test_info_nce():
    first, second = normal(3, 4, seed=1), normal(3, 4, seed=2)
    a, b = naive_unit(first), naive_unit(second)
    across, within = np.exp(a @ b.T / 0.5), np.exp(a @ a.T / 0.5) * (1 - np.eye(3))
    for among_anchors in (False, True):
        expected = -np.log(np.diag(across) / (across + among_anchors * within).sum(axis=1)).mean()
        close(info_nce(first, second, second, 0.5, among_anchors), expected)


def test_best_half():
    scores = tf.constant([9.0, 1, 2, 3, 4])
    close(best_half(scores, tf.constant([0.0, 1, 1, 1, 1])), [0, 0, 0, 1, 1])
    close(best_half(scores, tf.zeros(5)), 0)
