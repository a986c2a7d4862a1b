"""The references against their formulas, with dense matrices."""

import numpy as np
import pytest

import tfkg
from tests.helpers import close, frame
from tests.models.contract import all_scores, small_data
from tfkg.data.toy import toy_frames
from tfkg.models import EASE, ItemKNN, RP3Beta


def fitted(model_type, **settings):
    model = model_type(small_data(), **settings)
    model.fit()
    return model, model.data.positive_matrix.toarray().astype(float)


def strongest(weights, k):
    np.fill_diagonal(weights, 0)
    ranks = np.argsort(np.argsort(-weights, axis=1, kind="stable"), axis=1)
    return weights * (ranks < k)


def test_ease(monkeypatch):
    monkeypatch.setattr("tfkg.solvers.regression.ROWS_PER_PASS", 7)
    model, y = fitted(EASE, l2=3)
    inverse = np.linalg.inv(y.T @ y + 3 * np.eye(48))
    expected = y @ (np.eye(48) - inverse / np.diag(inverse))
    close(all_scores(model), expected)
    close(model.scorer().pairs([4, 2, 4], [0, 1, 9]), expected[[4, 2, 4], [0, 1, 9]])


def test_itemknn():
    model, y = fitted(ItemKNN, neighbours=5, shrinkage=2)
    roots = np.sqrt(y.sum(axis=0))
    close(all_scores(model), y @ strongest(y.T @ y / (np.outer(roots, roots) + 2), 5))


@pytest.mark.parametrize("shrinkage", [0, 2.5])
def test_rp3beta(shrinkage):
    model, y = fitted(RP3Beta, neighbours=48, alpha=0.7, beta=0.4, shrinkage=shrinkage)
    popularity = np.maximum(y.sum(axis=0), 1) + shrinkage
    walks = (y / popularity).T ** 0.7 @ (y / y.sum(axis=1, keepdims=True)) ** 0.7
    close(all_scores(model), y @ strongest(walks / popularity**0.4, 48))


def test_rp3beta_keeps_each_item_s_strongest_walks():
    whole, few = (fitted(RP3Beta, neighbours=n)[0].arrays["strengths"] for n in (48, 3))
    close(few, -np.sort(-whole)[:, :3])


def test_ease_refuses_a_large_catalogue():
    data = tfkg.Data.from_frames(frame([(item % 100, item) for item in range(50_000)]))
    with pytest.raises(tfkg.TfkgError, match="Use rp3beta"):
        tfkg.train("ease", data, verbose=False)


def test_the_walk_s_penalty_grows_with_the_histories():
    def beta(per_user):
        data = tfkg.Data.from_frames(**toy_frames(n_users=30, per_user=per_user))
        return RP3Beta(tfkg.split_data(data, valid_share=0, test_share=0).train).settings.beta

    assert [beta(n) for n in (3, 12, 100)] == [0.05, 0.42, 0.9]


def test_the_walk_s_shrinkage_is_the_mean_popularity_of_items_that_have_any():
    rows, valid = frame([("u", "a"), ("v", "a"), ("v", "b")]), frame([("u", "c")])
    train = tfkg.split_data(tfkg.Data.from_frames(rows, valid=valid)).train
    assert RP3Beta(train).settings.shrinkage == 1.5
    assert RP3Beta(train, preset="paper").settings.shrinkage == 0
