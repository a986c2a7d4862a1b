"""What a second stage learns from: the first one's best items for the users of validation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tfkg.data import Pairs, TrainingData
from tfkg.data.pairs import isin_sorted, pair_keys
from tfkg.evaluation.evaluator import new_pairs
from tfkg.scoring.lists import Filters, lists_by_block
from tfkg.scoring.query import Query
from tfkg.scoring.ranker import CANDIDATES
from tfkg.scoring.scorers import Scorer, ranked_users_per_block
from tfkg.scoring.threads import in_blocks, map_in_threads

MAX_LISTS, MAX_USERS, MAX_SCORES = 12_000, 50_000, 6_000_000_000


class Candidates(NamedTuple):
    """Lists that hold a hit. A place that a list could not fill has a very low score.

    Attributes:
        scores, hits: [lists, C].
        n_wanted: each list's held-out positives, those outside it included.
        signals: [lists, C, signals].
    """

    users: np.ndarray
    scores: np.ndarray
    hits: np.ndarray
    n_wanted: np.ndarray
    signals: np.ndarray


def gather_candidates(
    first_stage: Scorer,
    signals: Callable[[Query, np.ndarray], np.ndarray],
    data: TrainingData,
    valid: Pairs,
) -> Candidates | None:
    """With repeats, a user also has a list of new items. None if no list holds a hit."""
    valid, rng, found = valid.positives, np.random.default_rng(0), []
    tasks, n_users = {data.repeats: valid}, min(MAX_USERS, MAX_SCORES // data.n_items)
    if data.repeats == "yes":
        tasks["no"] = new_pairs(valid, data)
    for repeats, wanted in tasks.items():
        if not len(wanted):
            continue
        counts = np.bincount(wanted.users, minlength=data.n_users)
        users = np.sort(rng.permutation(np.flatnonzero(counts))[:n_users])
        filters = Filters.of(data.pairs, data.n_users, repeats)
        for block, items, scores in lists_by_block(first_stage, users, filters, CANDIDATES):
            hits = isin_sorted(
                pair_keys(block[:, None], items), pair_keys(wanted.users, wanted.items)
            )
            scores = np.maximum(scores - scores[:, :1], -1e4)
            columns = (block, items.clip(0), scores, hits, counts[block])
            found.append([each[hits.any(axis=1)] for each in columns])
    if not (n_lists := sum(len(each[0]) for each in found)):
        return None
    rows = np.sort(rng.permutation(n_lists)[:MAX_LISTS])
    users, items, scores, hits, n_wanted = (
        np.concatenate(each)[rows] for each in zip(*found, strict=True)
    )
    width = signals(Query(users[:1]), items[:1]).shape[2]
    values = np.empty((*items.shape, width), np.float32)

    def fill(part: np.ndarray) -> None:
        values[part] = signals(Query(users[part]), items[part])

    map_in_threads(fill, in_blocks(np.arange(len(rows)), ranked_users_per_block(data.n_items)))
    return Candidates(users, scores, hits, n_wanted, values)
