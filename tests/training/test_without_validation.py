"""With no validation, a model is fitted once, on what the user has chosen."""

import pytest

import tfkg
from tests.helpers import close
from tests.timed_shop import ORDERS
from tfkg.models.rp3beta import RP3Beta

NOTHING = {"valid_share": 0, "test_share": 0, "verbose": False}
SIZES = {"beta": 0.4, "shrinkage": 5}
DATED = tfkg.Data.from_frames(ORDERS)


def test_a_closed_form_model_is_fitted_once_on_every_row(toy, monkeypatch):
    refitted = tfkg.train("rp3beta", toy, **SIZES, test_share=0, refit=True, verbose=False)
    fits, prepare = [], RP3Beta.prepare
    monkeypatch.setattr(RP3Beta, "prepare", lambda model: fits.append(prepare(model)))
    tfkg.train("rp3beta", toy, **SIZES, out="run", **NOTHING)
    run = tfkg.load_run("run")
    assert len(fits) == 1 and len(run.data.pairs) == len(toy.pairs)
    assert run.metrics == run.evaluate() == {"validation": {}, "test": {}}
    close(run.recommend("user3")["score"], refitted.recommend("user3")["score"])


def test_a_neural_model_runs_for_the_given_epochs_and_test_can_be_kept(toy):
    run = tfkg.train("mf", toy, epochs=3, dim=8, valid_share=0, verbose=False)
    assert len(run.record.history) == 3 and not run.metrics["validation"]
    assert run.metrics["test"]["recall@20"] > run.record.baseline["test"]["recall@20"]


def test_a_dated_log_keeps_its_repeats_and_can_be_updated():
    past = tfkg.Data.from_frames(ORDERS[ORDERS["timestamp"] < ORDERS["timestamp"].quantile(0.9)])
    run = tfkg.train("ease", past, half_life=30, trends=False, repeats="yes", **NOTHING)
    assert (run.data.half_life, run.data.repeats) == (30, "yes")
    assert len(run.data.pairs) == len(past.pairs)
    updated = tfkg.update(run, ORDERS, verbose=False)
    assert len(updated.data.pairs) == len(DATED.pairs) and updated.metrics["test"]


@pytest.mark.parametrize(
    ("model", "data", "options", "message"),
    [
        ("kecain", "toy", {}, "needs --epochs N, --set c=X"),
        ("ease", DATED, {}, "needs --half-life DAYS, --no-trends"),
        ("ease", DATED, {"test_share": None}, "Add --test-share 0"),
        ("blend", "toy", {"base": None}, "fits its weights on validation"),
        ("ease", "toy", {"task": "click"}, "calibrated on validation"),
    ],
)
def test_it_asks_for_what_validation_would_have_chosen(model, data, options, message):
    with pytest.raises(tfkg.TfkgError, match=message):
        tfkg.train(model, data, **NOTHING | options)


def test_studies_need_it_and_its_share_can_be_set(toy):
    with pytest.raises(tfkg.TfkgError, match="chooses on validation"):
        tfkg.compare(["ease"], toy, valid_share=0)
    assert len(tfkg.split_data(toy, valid_share=0.25).valid) == len(toy.pairs) / 4
