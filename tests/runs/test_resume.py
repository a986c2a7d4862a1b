import random
import signal
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import tensorflow as tf

import tfkg
from tests.helpers import frame, python, slow_except, write
from tfkg.data.toy import toy_frames
from tfkg.models import MF
from tfkg.runs.folders import claimed


def train(model="mf", data="toy", **options):
    return tfkg.train(model, data, verbose=False, **options)


def assert_same(first, second):
    assert first.metrics == second.metrics
    assert (first.record.epochs, first.record.steps) == (second.record.epochs, second.record.steps)
    for name, variable in first.model.state().items():
        assert np.array_equal(variable, second.model.state()[name]), name


@pytest.mark.parametrize(
    ("model", "options"),
    slow_except(
        [("dice", {})],
        [
            ("kecain", {"refit": True, "layers": 1}),
            ("kcnr", {"task": "click", "kg_interval": 2}),
            ("dice", {}),
            ("lightgcn", {"sampled": True}),
        ],
    ),
)
def test_four_epochs_equal_two_plus_two(model, options):
    train(model, out="run", epochs=2, dim=8, **options)
    train(model, out="run", epochs=4, dim=8, resume=True, **options)
    assert_same(tfkg.load_run("run"), train(model, epochs=4, dim=8, **options))


def test_patience_carries_over():
    options = {"patience": 3, "learning_rate": 0.1}
    straight = train(**options)
    train(out="run", epochs=len(straight.record.history) - 1, **options)
    for _ in range(2):
        assert_same(train(out="run", resume=True, **options), straight)


def test_a_fit_that_stopped_early_keeps_only_its_best_weights():
    assert train(out="early", patience=1, learning_rate=0.1).record.stopped_early
    assert not train(out="open", epochs=1).record.stopped_early
    early, open_ = (Path(each, "checkpoints/fit.npz").stat().st_size for each in ("early", "open"))
    assert early < open_ / 4


def test_other_data_or_settings_are_refused():
    rows = toy_frames(40)["interactions"]
    before = train(data=tfkg.Data.from_frames(rows), out="run", epochs=1)
    with pytest.raises(tfkg.TfkgError, match="data has changed"):
        train(data=tfkg.Data.from_frames(rows[1:]), out="run", resume=True)
    with pytest.raises(tfkg.TfkgError, match="began with dim = 64, so it cannot resume with 8"):
        train(data=tfkg.Data.from_frames(rows), out="run", resume=True, dim=8)
    assert_same(tfkg.load_run("run"), before)


def test_a_non_finite_loss_is_named_and_the_best_weights_stay(monkeypatch):
    def side_losses(model, step):
        return {"bomb": tf.where(model.optimizer.iterations < 25, 0.0, np.inf)}

    expected = train(epochs=2)
    monkeypatch.setattr(MF, "side_losses", side_losses)
    train(out="run")
    run = tfkg.load_run("run")
    assert "(bomb) in epoch 3" in run.record.diverged
    assert run.metrics == expected.metrics


def test_two_trainings_do_not_share_a_folder():
    with claimed(Path("run")), pytest.raises(tfkg.TfkgError, match="Another training"):
        train(out="run")


def test_another_programs_run_json_is_left_alone():
    write("theirs", {"run.json": "{}"})
    with pytest.raises(tfkg.TfkgError, match="not a run"):
        train(out="theirs", resume=True, overwrite=True)


def test_vectors_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setattr("tfkg.models.core.neural.BYTES_PER_WEIGHT", 10**9)
    with pytest.raises(tfkg.TfkgError, match="Lower dim"):
        train(data=tfkg.Data.from_frames(frame([("u", n) for n in range(50)])))


LONG = {"epochs": 60, "patience": 60, "refit": True}
COMMAND = "train mf --data toy --out run --resume --refit --epochs 60 --set patience=60"
# It waits before writing its results, so that on any machine a signal finds it unfinished.
STALLING = """
import signal, sys, time, tfkg, tfkg.cli
signal.signal(signal.SIGINT, signal.default_int_handler)
tfkg.Run.write_results = lambda *_: time.sleep(60)
tfkg.cli.main(sys.argv[1:])
"""


def started(*arguments, until_one_more):
    """A process, once it has made one more path of the given pattern."""
    count = len(list(Path().glob(until_one_more)))
    process = subprocess.Popen([sys.executable, *arguments], stderr=subprocess.PIPE, text=True)
    while len(list(Path().glob(until_one_more))) <= count and process.poll() is None:
        time.sleep(0.01)
    assert process.poll() is None, process.communicate()[1]
    return process


@pytest.mark.slow
def test_training_that_is_killed_at_random_moments_loses_nothing():
    moments, sign_of_life = random.Random(0), "run/checkpoints/fit.npz"
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGKILL):
        process = started("-c", STALLING, *COMMAND.split(), until_one_more=sign_of_life)
        time.sleep(moments.uniform(0, 0.9))
        process.send_signal(stop)
        messages = process.communicate(timeout=120)[1]
        assert process.returncode == (130 if stop == signal.SIGINT else -stop), messages
        stopped = tfkg.load_run("run")
        assert not stopped.record.finished
        assert len(stopped.recommend("user1")) == 10
        sign_of_life = "run/logs/*/*"
    assert_same(train(out="run", resume=True, **LONG), train(**LONG))
    assert tfkg.load_run("run").record.finished


@pytest.mark.slow
def test_a_full_disk_leaves_the_last_good_state():
    before = train(out="run", epochs=2)
    limited = (
        "import resource, sys, tfkg.cli; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000,) * "
        "2); tfkg.cli.main(sys.argv[1:])"
    )
    result = python(
        "-B",
        "-c",
        limited,
        *["train", "mf", "--data", "toy", "--out", "run", "--resume"],
        check=False,
    )
    assert result.returncode == 1
    assert "--resume" in result.stderr
    assert "Traceback" not in result.stderr
    assert_same(tfkg.load_run("run"), before)
    assert_same(train(out="run", resume=True, epochs=4), train(epochs=4))


@pytest.mark.slow
def test_an_export_that_is_killed_leaves_whole_versions_only(saved_run):
    """The second export of a process is killed once it has begun to write."""
    forever = "import sys, tfkg\nrun = tfkg.load_run(sys.argv[1])\nwhile True: run.export('model')"
    process = started("-c", forever, saved_run.path, until_one_more="model/[0-9]*")
    while len(list(Path("model").glob("*/"))) < 2 and process.poll() is None:
        time.sleep(0.001)
    process.kill()
    messages = process.communicate()[1]
    assert process.returncode == -signal.SIGKILL, messages
    versions = {saved_run.export("model").resolve(), *Path.cwd().glob("model/[0-9]*")}
    assert len(versions) >= 2
    expected = saved_run.recommend("user1")["item_id"].tolist()
    for version in versions:
        answer = tf.saved_model.load(str(version)).signatures["serving_default"](
            user_id=tf.constant(["user1"])
        )
        assert answer["item_ids"].numpy()[0].astype(str).tolist() == expected


def test_a_finished_run_without_its_checkpoint_is_not_trained_over():
    train(epochs=3).save("run")
    with pytest.raises(tfkg.TfkgError, match="no checkpoint"):
        train(out="run", resume=True, epochs=1)
    assert tfkg.load_run("run").record.settings["epochs"] == 3


def test_a_stopped_overwrite_keeps_the_old_run_and_resumes(monkeypatch):
    old = train(out="run", epochs=1)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tfkg.Run, "write_results", Mock(side_effect=KeyboardInterrupt))
        train(out="run", epochs=2, overwrite=True)
    assert_same(tfkg.load_run("run"), old)
    with pytest.raises(tfkg.TfkgError, match="add --resume"):
        train(out="run", epochs=2, overwrite=True)
    train(out="run", epochs=2, overwrite=True, resume=True)
    assert len(tfkg.load_run("run").record.history) == 2
