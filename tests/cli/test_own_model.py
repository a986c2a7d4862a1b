"""A user's model with plain Keras layers, from its file."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfkg
from tests.helpers import ROOT, close, python, write
from tests.models.contract import all_scores, small_data
from tfkg.cli.studies import _entries
from tfkg.models import MF, MODELS, Towers, model_class

GATED = "own/gated.py:Gated"


@pytest.fixture(autouse=True)
def own_file(monkeypatch):
    Path("own").mkdir()
    shutil.copy(ROOT / "tests/models/gated.py", "own")
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("gated", None)


def test_it_trains_reopens_and_exports_and_a_run_executes_nothing_unasked(toy):
    run = tfkg.train(GATED, toy, epochs=3, dim=16, out="run", verbose=False)
    assert run.metrics["test"]["recall@20"] > 2 * run.record.baseline["test"]["recall@20"]
    del MODELS["gated"], sys.modules["gated"]
    assert tfkg.load_run("run").recommend("user1").equals(run.recommend("user1"))
    with pytest.raises(tfkg.TfkgError, match=r"--model FILE\.py:Class"):
        tfkg.load_run("run").explain("user1", "film3")
    export = tfkg.load_run("run").export("export")
    assert "gated" not in sys.modules
    with_code = tfkg.load_run("run", GATED)
    close(all_scores(with_code.model), all_scores(run.model))
    for folder in (export, with_code.export("export")):
        served = tf.saved_model.load(str(folder)).signatures["serving_default"]
        close(served(user_id=tf.constant(["user1"]))["scores"][0], run.recommend("user1")["score"])


@pytest.mark.slow
def test_it_is_compared_and_tuned():
    options = ("--data=toy", "--epochs=1")
    compared = python("-m", "tfkg", "compare", f"{GATED}:mix=2", "--seeds=1", *options).stdout
    assert "gated mix=2" in compared
    hint = python("-m", "tfkg", "tune", GATED, "--trials=1", *options).stdout.splitlines()[-1]
    assert "gated on toy" in python("-m", *hint.partition("best: ")[2].split()).stdout


def test_nested_layers_are_seeded_saved_and_regularised():
    class Deep(MF):
        def wire(self):
            super().wire()
            dense = tf.keras.layers.Dense(64, kernel_regularizer="l2")
            self._tower = tf.keras.Sequential([tf.keras.layers.Dropout(0.5), dense])

        def encode(self, step):
            users = self._tower(self.users(step.users), training=step.training)
            return Towers(users, self.items(step.items))

    first, same, other = (Deep(small_data(), seed=seed) for seed in (1, 1, 2))
    close(all_scores(same), all_scores(first))
    assert not np.allclose(all_scores(other), all_scores(first))
    assert first.fit(verbose=0).history["regularisers"][0] > 0
    other.set_state(first.state())
    close(all_scores(other), all_scores(first))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("own/gated.py", "class too"),
        ("own/gated.py:Gate", "Gated"),
        ("own/none.py:Gated", "no file"),
        ("own/random.py:Gated", "Rename it"),
        ("own/broken.py:Gated", "line 2: ZeroDivisionError"),
        ("own/clash.py:MF", "Rename the class"),
    ],
)
def test_mistakes_are_named(name, message):
    write(
        "own", {"random.py": "", "broken.py": "\n1 / 0", "clash.py": "from tfkg.models import MF"}
    )
    with pytest.raises(tfkg.TfkgError, match=message):
        model_class(name)


def test_settings_follow_a_file_s_class():
    assert _entries([r"C:\a.py:B:dim=2:l2=1"]) == [(r"C:\a.py:B", {"dim": "2", "l2": "1"})]
