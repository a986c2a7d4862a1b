"""Chooses the validation and test pairs."""

import numpy as np

from tfkg.data.dataset import Data
from tfkg.data.interactions import TEST, TRAIN, VALID
from tfkg.data.pairs import Pairs
from tfkg.data.split import Split, TrainingData
from tfkg.errors import TfkgError, unknown

METHODS = ("random", "temporal")
HELD_OUT_SHARE = 0.1
# More rows than this barely sharpen validation, and each is a row less to train on.
MAX_VALIDATION_ROWS = 50_000


def split_data(
    data: Data, *, method: str | None = None, test_share: float | None = None, seed: int = 0
) -> Split:
    """Keeps the parts that the data came with, and carves the others out of each user's rows.

    Args:
        method: "random" or "temporal". By default, temporal for own data whose times vary.
        test_share: the share of each user's rows held out for test; 0.1 by default.
        seed: decides a random split, and ties in time.
    """
    method = method or ("random" if data.benchmark or data.times is None else "temporal")
    if method not in METHODS:
        raise unknown("split", method, METHODS)
    if method == "temporal" and data.times is None:
        raise TfkgError(f"A temporal split needs timestamps that vary, and {data.name} has none.")
    parts = np.full(len(data.pairs), TRAIN) if data.parts is None else data.parts.copy()
    if test_share is not None and not 0 <= test_share <= 0.8:
        raise TfkgError(f"The test share must be from 0 to 0.8, not {test_share}.")
    if test_share is not None and (parts == TEST).any():
        raise TfkgError(f"{data.name} comes with its test split, so it takes no test share.")
    if test_share is None:
        test_share = HELD_OUT_SHARE if data.parts is None else 0

    pool = np.flatnonzero(parts == TRAIN)
    valid_share = min(HELD_OUT_SHARE, MAX_VALIDATION_ROWS / max(len(pool), 1))
    if (parts == VALID).any():
        valid_share = 0
    rule = "the given split"
    if valid_share or test_share:
        times = data.times[pool] if data.times is not None and method == "temporal" else None
        parts[pool] = _carve(data.pairs[pool], times, valid_share, test_share, seed)
        which = "latest rows" if method == "temporal" else "rows, at random"
        shares = [(valid_share, "validation"), (test_share, "test")]
        carved = " and ".join(f"{share:.0%} for {name}" for share, name in shares if share)
        rule = f"{'' if data.parts is None else rule + ', then '}each user's {which}: {carved}"

    train, valid, test = (data.pairs[parts == part] for part in (TRAIN, VALID, TEST))
    if not train.labels.any() or not valid.labels.any():
        raise TfkgError(
            f"{data.name} has too few positives to train on some and validate on others. "
            "Some users need two or more."
        )
    return Split(TrainingData(data.catalogue, data.graph, train), valid, test, rule)


def _carve(
    pairs: Pairs, times: np.ndarray | None, valid_share: float, test_share: float, seed: int
) -> np.ndarray:
    """A part for each pair. Every user keeps a positive in train, if they have one."""
    rng = np.random.default_rng(seed)
    shuffle = rng.random(len(pairs))
    order = np.lexsort((shuffle, pairs.users) if times is None else (shuffle, times, pairs.users))
    _, starts, user, counts = np.unique(
        pairs.users, return_index=True, return_inverse=True, return_counts=True
    )
    # Rounding at random holds out the asked share even where every history is short.
    n_test = np.floor(counts * test_share + rng.random(len(counts)))
    n_valid = np.floor(counts * valid_share + rng.random(len(counts)))
    later_rows = (starts + counts)[user] - 1 - np.arange(len(pairs))
    parts = np.select(
        [later_rows < n_test[user], later_rows < (n_test + n_valid)[user]], [TEST, VALID]
    )

    labels = pairs.labels[order]
    positives_before = np.cumsum(labels) - labels
    may_leave = positives_before > positives_before[starts][user]
    parts[~may_leave] = TRAIN
    if valid_share and not labels[parts == VALID].any():
        # In tiny data chance may leave validation empty: take one user's last spare positive.
        parts[np.flatnonzero(may_leave & labels & (parts == TRAIN))[-1:]] = VALID
    return parts[np.argsort(order)]
