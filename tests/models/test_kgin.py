import pytest
import tensorflow as tf

from benchmarks.per_edge import PerEdgeKGIN
from tests.helpers import close
from tfkg.models import KGIN, Step


@pytest.mark.parametrize("user_vectors", [False, True])
def test_sparse_and_per_edge_formulations_agree(toy_split, user_vectors):
    results = []
    for formulation in (KGIN, PerEdgeKGIN):
        model = formulation(toy_split.train, dim=8, user_vectors=user_vectors)
        batch = next(iter(model.batches()))
        with tf.GradientTape() as tape:
            loss = model.compute_loss(batch, training=True)
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, model.trainable_weights))
        vectors = model.scorer()
        results.append([loss, vectors.users, vectors.items, *gradients])
    for sparse, per_edge in zip(*results, strict=True):
        assert tf.reduce_any(sparse != 0)
        close(sparse, per_edge, 1e-5 * float(tf.reduce_max(tf.abs(per_edge))))


def test_a_batch_cannot_see_its_own_interactions(toy_split):
    model = KGIN(toy_split.train)
    batch = next(iter(model.batches()))
    hidden = tf.where(model.visible(Step.of(batch)) == 0)[:, 0]
    assert hidden.numpy().tolist() == sorted(batch["edge"].numpy())


def test_a_batch_larger_than_the_data_still_leaves_a_history(toy_split):
    model = KGIN(toy_split.train, batch_size=10**6)
    assert tf.reduce_mean(model.visible(Step.of(next(iter(model.batches()))))) > 0.7
