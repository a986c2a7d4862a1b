"""What every model in the registry must do."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import tfkg
from tests.helpers import close, frame
from tfkg.models import MODELS

LEARNED = [name for name in MODELS if name != "popular"]


def all_scores(model):
    return model.scorer().grid(np.arange(model.data.n_users))


@pytest.mark.parametrize("name", LEARNED)
def test_ranks_the_planted_tastes_and_reopens(name, toy):
    run = tfkg.train(name, toy, out="run", epochs=8, verbose=False)
    assert run.metrics["test"]["recall@20"] > 3 * run.record.baseline["test"]["recall@20"]
    close(all_scores(tfkg.load_run("run").model), all_scores(run.model))


@pytest.mark.parametrize("name", LEARNED)
def test_tells_planted_clicks_apart(name, toy):
    run = tfkg.train(name, toy, task="click", epochs=12, verbose=False)
    for metric in ("auc", "f1"):
        assert run.metrics["test"][metric] > run.record.baseline["test"][metric] + 0.1


@pytest.mark.parametrize("name", LEARNED)
def test_the_paper_preset_stays_finite_on_awkward_data(name):
    """Three triples, an item outside the graph, a user without history, and one with everything."""
    triples = pd.DataFrame(
        [("a", "r", "x"), ("b", "r", "x"), ("y", "s", "z")], columns=["head", "relation", "tail"]
    )
    data = tfkg.Data.from_frames(
        frame([("u", "a"), ("u", "b"), ("u", "c"), ("v", "a")]),
        valid=frame([("v", "b"), ("newcomer", "c")]),
        triples=triples,
    )
    model = MODELS[name](tfkg.split_data(data).train, preset="paper")
    model.compile()
    assert np.isfinite(model.fit(epochs=3, verbose=0).history["loss"]).all()
    assert all(np.isfinite(weight).all() for weight in model.trainable_weights)
    assert np.isfinite(all_scores(model)).all()


@pytest.mark.parametrize("name", MODELS)
def test_config_round_trips(name, toy_split):
    model = MODELS[name](toy_split.train, preset="paper", seed=3)
    copy = type(model).from_config(model.get_config())
    assert copy.settings == model.settings
    assert {id(weight) for weight in model.weights} == {id(each) for each in model.state().values()}
    for ours, theirs in zip(model.weights, copy.weights, strict=True):
        assert np.array_equal(ours, theirs)


@pytest.mark.parametrize("name", [name for name, model in MODELS.items() if model.needs_graph])
def test_says_when_it_lacks_a_graph(name):
    data = tfkg.Data.from_frames(frame([("u", item) for item in range(20)]))
    with pytest.raises(tfkg.TfkgError, match=f"{name} needs a knowledge graph.*lightgcn"):
        tfkg.train(name, data, verbose=False)


@pytest.mark.parametrize("loss", ["bpr", "bce", "softmax"])
def test_plain_keras_with_any_loss(loss, toy_split):
    model = MODELS["kgin"](toy_split.train, loss=loss, dim=16)
    model.compile(tf.keras.optimizers.Adam(0.02))
    stop = tf.keras.callbacks.EarlyStopping("loss", min_delta=100, patience=2)
    losses = model.fit(model.batches(), epochs=9, callbacks=[stop], verbose=0).history[loss]
    assert len(losses) == 3
    assert losses[-1] < 0.95 * losses[0]

    model.save_weights("weights/kgin")
    copy = MODELS["kgin"](toy_split.train, loss=loss, dim=16, seed=1)
    copy.load_weights("weights/kgin").expect_partial()
    pairs = {"user": np.array([0, 5, 5]), "item": np.array([7, 7, 2])}
    close(copy(pairs), model.scorer().pairs(pairs["user"], pairs["item"]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"layer": 2}, "Did you mean 'layers'"),
        ({"dim": "wide"}, "dim='wide'"),
        ({"dim": 0}, "dim=0"),
        ({"learning_rate": "nan"}, "finite"),
        ({"masked_intents": 4}, "fewer than intents"),
        ({"preset": "papers"}, "Did you mean 'paper'"),
    ],
)
def test_bad_settings_are_named(settings, message, toy_split):
    with pytest.raises(tfkg.TfkgError, match=message):
        MODELS["kecain"](toy_split.train, **settings)
