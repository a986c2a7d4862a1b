import numpy as np
import pytest

import tfkg
from tests.helpers import frame
from tfkg.evaluation import Calibration


def test_own_labels_teach_what_positives_alone_cannot():
    """Items 0 to 9 are shown often and seldom clicked; the others, seldom and mostly clicked."""
    rng = np.random.default_rng(0)
    rows = [
        (user, item, rng.random() < (0.3 if item < 10 else 0.9))
        for user in range(200)
        for item in range(30)
        if item < 10 or rng.random() < 0.15
    ]
    data = tfkg.Data.from_frames(frame(rows, "label"))
    run = tfkg.train("libfm", data, task="click", dim=2, verbose=False)
    assert run.metrics["test"]["auc"] > 0.65 > 0.5 > run.record.baseline["test"]["auc"]
    assert run.record.calibration == Calibration()
    users, items = np.indices((200, 10)).reshape(2, -1)
    assert run.predict(users, items).mean() == pytest.approx(0.3, abs=0.1)


def test_scores_that_are_not_logits_are_calibrated_on_validation():
    run = tfkg.train(
        "mf", "toy", task="click", loss="softmax", temperature=0.2, epochs=5, verbose=False
    )
    valid, catalogue = run.split.valid, run.catalogue
    probabilities = run.predict(catalogue.user_ids[valid.users], catalogue.item_ids[valid.items])
    assert probabilities.mean() == pytest.approx(valid.labels.mean(), abs=0.01)
    assert run.evaluate() == run.metrics


def test_a_pairwise_model_and_its_baseline_share_a_sample_of_users(monkeypatch):
    monkeypatch.setattr("tfkg.runs.trainer.SCORED_PAIRS", 1)
    monkeypatch.setattr("tfkg.models.core.recommender.MIN_SAMPLED_USERS", 50)
    run = tfkg.train("kgcn", "toy", epochs=1, verbose=False)
    assert run.record.max_users == 50
    for metrics in (run.metrics, run.record.baseline):
        hits = metrics["test"]["hit@20"] * 50
        assert hits == pytest.approx(round(hits))


@pytest.mark.parametrize("name", ["mf", "lightgcn", "ipw"])
def test_dot_product_models_get_going_on_sparse_data(name):
    """Each user takes five items from their own group of a hundred."""
    users = np.repeat(np.arange(8000), 5)
    items = users % 40 * 100 + np.random.default_rng(0).integers(100, size=len(users))
    data = tfkg.Data.from_frames(frame(np.column_stack([users, items])))
    run = tfkg.train(name, data, task="click", dim=16, epochs=20, refit=False, verbose=False)
    assert run.metrics["validation"]["auc"] > 0.65
