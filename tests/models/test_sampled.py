"""The mode for large graphs, against the whole-graph steps that it stands in for."""

import numpy as np
import pytest
import tensorflow as tf

import tfkg
from tests.helpers import close, normal, slow_except
from tests.models.contract import small_data, train
from tests.models.gpu_kernels import ops_without_gpu_kernel
from tfkg.data.toy import toy_frames
from tfkg.models import KGIN, MACR, NCL, KeCAIN, KGLight, LightGCN, model_class
from tfkg.models.blend import Blend
from tfkg.models.core.row_adam import RowAdam
from tfkg.models.parts import sampled

MODELS = ["kecain", "kgin", "lightgcn", "kglight"]


def prepared(model, data, **settings):
    model = model(data, sampled=True, dim=8, **settings)
    model.ensure_prepared()
    model.compile()
    return model


def over_whole_graph(batch):
    return {name: values for name, values in batch.items() if name != "pass"}


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (KeCAIN, {"neighbours": 99}),
        (KeCAIN, {"neighbours": 99, "user_vectors": True, "layers": 1, "loss": "bpr"}),
        (KGIN, {"neighbours": 99, "l2": 0.1}),
        (LightGCN, {"l2": 0.1}),
        (KGLight, {}),
        (LightGCN, {"layers": 1, "loss": "bce"}),
    ],
)
def test_with_every_neighbour_a_pass_starts_from_the_whole_graphs_loss(model, settings):
    model = prepared(model, small_data(), batch_size=40, init_stddev=0.5, **settings)
    batches = list(model.batches())
    for batch in batches[:: len(batches) // 2]:
        close(model.compute_loss(batch, True), model.compute_loss(over_whole_graph(batch), True))
        model.train_step(batch)


def test_the_graph_is_embedded_once_a_pass(monkeypatch):
    model, passes = prepared(LightGCN, small_data(), batch_size=40), []
    embed = model._embed_graph
    monkeypatch.setattr(model, "_embed_graph", lambda step: passes.append(step) or embed(step))
    losses = [model.compute_loss(batch, True) for batch in model.batches()]
    assert (len(losses), len(passes)) == (8, 4)


@pytest.mark.parametrize("name", MODELS)
def test_a_step_reads_and_moves_only_rows_near_its_batch(name):
    data = tfkg.split_data(tfkg.Data.from_frames(**toy_frames(400, 2000, 6))).train
    model = prepared(model_class(name), data, batch_size=4, negatives=4)
    table = (model.items if "light" in name else model.entities).table
    first, second = model.batches().take(2)
    model.train_step(first)
    with tf.GradientTape() as tape:
        loss = model.compute_loss(second, True)
    read, before = set(tape.gradient(loss, table).indices.numpy()), table.numpy()
    model.train_step(second)
    moved = set(np.flatnonzero((table.numpy() != before).any(axis=1)))
    assert set(second["item"].numpy()) <= moved <= read
    assert len(read) < len(before) / 10


@pytest.mark.parametrize("name", slow_except(["lightgcn"], MODELS))
def test_it_finds_the_planted_genres_with_ops_that_a_gpu_has(name, toy):
    run = train(name, toy, epochs=8, sampled=True, dim=16)
    assert run.metrics["test"]["recall@20"] > 2 * run.record.baseline["test"]["recall@20"]
    assert not ops_without_gpu_kernel(run.model)


def test_a_large_graph_chooses_it_and_the_run_says_so(monkeypatch):
    data = small_data()
    assert not KeCAIN(data).plan.sampled
    monkeypatch.setattr(sampled.Sampling, "_max_whole_graph", len(data.positives))
    assert KeCAIN(data).settings.sampled is True
    assert KeCAIN(data).variant == "sampled"
    assert MACR(data, base="kgin").plan.sampled
    assert not KeCAIN(data, sampled="false").plan.sampled
    assert not LightGCN(data).plan.sampled  # it reads no triples
    monkeypatch.setattr(sampled.Sampling, "_max_whole_graph", 0)
    assert LightGCN(data).plan.sampled and not NCL(data).plan.sampled
    assert not Blend(data).network.plan.sampled
    monkeypatch.setattr(KGLight, "_max_whole_graph", 0)
    assert Blend(data).variant == "on kglight, sampled"


def test_row_adam_is_adam_without_momentum_on_the_rows_that_it_is_given():
    start, gradients = normal(4, 3), normal(3, 2, 3)
    table, plain = tf.Variable(start), tf.Variable(start[[1, 3]])
    by_rows, adam = RowAdam(0.1), tf.keras.optimizers.legacy.Adam(0.1, beta_1=0)
    for gradient in gradients:
        halves = tf.IndexedSlices(
            tf.constant(np.tile(gradient / 2, (2, 1))), tf.constant([1, 3] * 2)
        )
        by_rows.apply_gradients([(halves, table)])
        adam.apply_gradients([(gradient, plain)])
    close(table.numpy()[[1, 3]], plain)
    assert np.array_equal(table.numpy()[[0, 2]], start[[0, 2]])
    assert by_rows.get_slot_names() == ["v"]


def test_row_adam_is_plain_adam_on_a_dense_gradient():
    ours, plain = (tf.Variable(np.ones((2, 3), np.float32)) for _ in range(2))
    by_rows, adam = RowAdam(0.1), tf.keras.optimizers.legacy.Adam(0.1)
    for gradient in normal(3, 2, 3):
        by_rows.apply_gradients([(gradient, ours)])
        adam.apply_gradients([(gradient, plain)])
    close(ours, plain)


@pytest.mark.parametrize(
    ("share", "expected"), [(1, (4096, 3)), (0.6, (2048, 2)), (0.4, (1024, 1))]
)
def test_very_large_data_takes_fewer_negatives_and_less_patience(monkeypatch, share, expected):
    data = small_data()
    monkeypatch.setattr("tfkg.models.kglight.LARGE_DATA", share * len(data.positives))
    for model in (KGLight(data), Blend(data), Blend(data).network):
        assert (model.settings.negatives, model.settings.patience) == expected
    assert Blend(data, negatives=7).network.settings.negatives == 7
