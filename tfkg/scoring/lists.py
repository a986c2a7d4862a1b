"""The one way from a query to a list: candidates, filters, ranker, top k."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfkg.data import Pairs
from tfkg.data.protocol import Repeats
from tfkg.scoring.backend import Tensor
from tfkg.scoring.query import UNKNOWN, Query, UserItems
from tfkg.scoring.scorers import Scorer, ranked_users_per_block
from tfkg.scoring.threads import MAX_THREADS, in_blocks, map_in_threads

# Finite, because JSON has no infinity.
NO_SCORE = float(np.finfo(np.float32).min)
# A block of scores stays in the processor's cache.
SCORES_PER_BLOCK = 1 << 21
# With fewer users than this, a product spends its time reading the items.
BLOCK_UNIT = 64
LISTED_PER_ROUND = 1 << 18

Lists = tuple[np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Filters:
    """What a list may not hold.

    Attributes:
        seen: each user's items, which are left out. A query's own history counts too.
        liked: likewise, the only items that are let in.
        allowed: a mark on each item that may be listed: [items], or [rows, items].
        seen_rows, liked_rows: marks on the rows that each applies to, if not to all.
    """

    seen: UserItems | None = None
    liked: UserItems | None = None
    allowed: Tensor = None
    seen_rows: Tensor = None
    liked_rows: Tensor = None

    @classmethod
    def of(cls, seen: Pairs, n_users: int, repeats: Repeats = "no") -> "Filters":
        """An item that was seen but not liked is never new, and never a repeat."""
        return cls(
            UserItems.of(seen, n_users) if repeats == "no" else None,
            UserItems.of(seen.positives, n_users) if repeats == "only" else None,
        )

    def apply(self, scores: Tensor, query: Query) -> Tensor:
        xp = query.xp
        if self.allowed is not None:
            scores = xp.where(self.allowed, scores, NO_SCORE)
        if self.seen:
            scores = xp.write(scores, NO_SCORE, *_cells(self.seen, query, self.seen_rows))
        if self.liked:
            cells, rows = _cells(self.liked, query, self.liked_rows), self.liked_rows
            kept = xp.read(scores, *cells)
            others = xp.where(False if rows is None else ~rows[:, None], scores, NO_SCORE)
            scores = xp.write(others, kept, *cells)
        return scores


def _cells(known: UserItems, query: Query, rows: Tensor) -> list[Tensor]:
    xp, parts = query.xp, [] if query.history is None else [query.history]
    parts += [] if query.users is None else [known(query.users, xp)]
    owners, items = (xp.concat([part[n] for part in parts], 0) for n in (0, 1))
    if rows is None:
        return [owners, items]
    (kept,) = xp.nonzero(xp.take(rows, owners))
    return [xp.take(owners, kept), xp.take(items, kept)]


def top_items(scorer: Scorer, query: Query, filters: Filters, k: Tensor) -> tuple[Tensor, Tensor]:
    """Each row's best items and their scores. A list that runs out is padded with `UNKNOWN`."""
    query = query._replace(shared={}) if scorer.ranker else query
    candidates = filters.apply(scorer.score(query), query)
    k = query.xp.minimum(k, scorer.n_items)
    items, scores = query.xp.top_k(scorer.rerank(candidates, query), k)
    return query.xp.where(scores > NO_SCORE, items, UNKNOWN), scores


def lists_by_block(scorer: Scorer, users: np.ndarray, filters: Filters, k: int) -> Iterator[Lists]:
    """`top_items` for any number of users, as blocks of (users, items, scores)."""
    size = BLOCK_UNIT * max(1, SCORES_PER_BLOCK // scorer.n_items // BLOCK_UNIT)
    size = ranked_users_per_block(scorer.n_items) if scorer.ranker else size
    k = min(k, scorer.n_items)
    if scorer.ranker and len(users) > size:
        # The first list builds the ranker's tables, which each thread would otherwise do at once.
        top_items(scorer, Query(users[:1]), filters, k)

    def dense_lists(some: np.ndarray) -> Iterator[np.ndarray]:
        found = map_in_threads(
            lambda block: top_items(scorer, Query(block), filters, k), in_blocks(some, size)
        )
        return map(np.concatenate, zip(*found, strict=True))

    is_plain = filters.liked is None and filters.allowed is None
    sparse_lists = scorer.sparse_lists() if is_plain and len(users) > MAX_THREADS * size else None
    per_round = size * max(MAX_THREADS, LISTED_PER_ROUND // (size * k))
    for some in in_blocks(users, per_round):
        if sparse_lists:
            items, scores, unsure = sparse_lists(some, filters.seen, k)
            if unsure.any():
                items[unsure], scores[unsure] = dense_lists(some[unsure])
        else:
            items, scores = dense_lists(some)
        yield some, items, scores
