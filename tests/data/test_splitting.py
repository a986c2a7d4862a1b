import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import frame, named_pairs
from tfkg import Data, TfkgError, split_data

ids = st.text("ab01", min_size=1, max_size=2)
pair_lists = st.lists(st.tuples(ids, ids), max_size=60).map(
    lambda pairs: [*pairs, *(("busy", str(n)) for n in range(20))]
)


def parts_of(split):
    parts = split.train.pairs, split.valid, split.test
    return [named_pairs(split.train.catalogue, part) for part in parts]


@given(pair_lists, st.integers(0, 9))
def test_parts_share_out_every_pair_and_every_user_stays_in_train(pairs, seed):
    train, valid, test = parts_of(split_data(Data.from_frames(frame(pairs)), seed=seed))
    assert train | valid | test == set(pairs)
    assert len(train) + len(valid) + len(test) == len(set(pairs))
    assert {user for user, _ in train} == {user for user, _ in pairs}


@given(pair_lists, st.randoms())
def test_row_order_changes_nothing(pairs, random):
    first = Data.from_frames(frame(pairs))
    second = Data.from_frames(frame(random.sample(pairs, len(pairs))))
    assert first.checksum() == second.checksum()
    assert parts_of(split_data(first)) == parts_of(split_data(second))


def test_short_histories_still_give_the_asked_share():
    data = Data.from_frames(frame([(user, item) for user in range(2000) for item in range(4)]))
    split = split_data(data, test_share=0.2)
    assert len(split.test) == pytest.approx(1600, rel=0.06)
    assert len(split.valid) == pytest.approx(800, rel=0.1)
    assert len(split_data(data, test_share=0).test) == 0


def test_own_data_with_times_holds_out_the_latest():
    rows = [("u", f"i{day}", f"2024-01-{day:02}") for day in range(1, 11)]
    _, valid, test = parts_of(split_data(Data.from_frames(frame(rows, "timestamp"))))
    assert (valid, test) == ({("u", "i9")}, {("u", "i10")})


@pytest.mark.parametrize(
    ("ratings", "min_rating", "expected"),
    [
        ([1, 2, 3, 4, 5], None, [0, 0, 0, 1, 1]),
        ([4, 5, 4, 5, 5], None, [1, 1, 1, 1, 1]),
        ([1, 1, 1, 1, 1], None, [1, 1, 1, 1, 1]),
        ([1, 2, 3, np.nan, 5], 2, [0, 1, 1, 1, 1]),
    ],
)
def test_low_ratings_are_seen_but_not_positive(ratings, min_rating, expected):
    rows = [("u", n, rating) for n, rating in enumerate(ratings)]
    data = Data.from_frames(frame(rows, "rating"), min_rating=min_rating)
    assert data.pairs.labels.tolist() == expected


def test_a_given_test_split_takes_no_share():
    data = Data.from_frames(frame([("u", 1), ("u", 2)]), test=frame([("u", 3)]))
    with pytest.raises(TfkgError, match="comes with its test split"):
        split_data(data, test_share=0.2)


def test_one_row_per_user_cannot_be_split():
    with pytest.raises(TfkgError, match="too few positives"):
        split_data(Data.from_frames(frame([("a", 1), ("b", 1)])))
