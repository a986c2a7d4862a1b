"""A trained model as scores by index. It is all that evaluation, inference and an export need."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tfkg.data import TrainingData
from tfkg.scoring.backend import NUMPY, Backend, Tensor
from tfkg.scoring.query import Histories, Query, UserItems
from tfkg.scoring.ranker import Ranker

if TYPE_CHECKING:
    from tfkg.scoring.sparse_lists import SparseLists

FLOATS_PER_BLOCK, PAIRS_PER_BLOCK = 1 << 22, 1 << 15
# A ranker's signals take about a megabyte a user to work out, and a dozen rows of scores.
RANKED_USER_LIMITS = (8, 64)


def ranked_users_per_block(n_items: int) -> int:
    return int(np.clip(FLOATS_PER_BLOCK // n_items, *RANKED_USER_LIMITS))


# Tensors with a row for each user, or for each item.
Side = dict[str, Tensor]


class HistoryEncoder(NamedTuple):
    """`encode(tables, histories)` gives users in the form that the model's scorer holds them.

    The tables are apart from the function, so that an export can keep them in variables.
    """

    tables: Side
    encode: Callable[[Side, Histories], Side]

    def __call__(self, histories: Histories) -> Side:
        tables = {name: histories.xp.table(values) for name, values in self.tables.items()}
        return self.encode(tables, histories)


class Scorer:
    """A subclass supplies `n_items` and `score`.

    Attributes:
        personal: whether scores depend on the user.
        floats_per_pair: what a pair takes to score, if it needs no whole row of scores.
        ranker: its second stage, if it has one.
    """

    n_items: int
    personal = True
    floats_per_pair: int | None = None
    ranker: Ranker | None = None

    @property
    def reads_histories(self) -> bool:
        """Whether it can score a user that it was not trained on."""
        return True

    def score(self, query: Query, items: Tensor = None) -> Tensor:
        """A new array [rows of the query, items], for all items unless some are given."""
        raise NotImplementedError

    def rerank(self, scores: Tensor, query: Query) -> Tensor:
        """The final scores, from those of the candidates that passed the filters."""
        return self.ranker.rerank(scores, query) if self.ranker else scores

    def sparse_lists(self) -> "SparseLists | None":
        """A quicker way to the same lists for many known users, if its final scores are sparse."""
        return None

    def score_pairs(self, users: Tensor, items: Tensor, xp: Backend) -> Tensor:
        distinct, places = xp.unique(users)
        query = Query(distinct, xp=xp)
        return xp.read(self.rerank(self.score(query), query), places, items)

    def grid(self, users: np.ndarray) -> np.ndarray:
        """Every item's final score for some users, with nothing filtered."""
        query = Query(np.asarray(users))
        return self.rerank(self.score(query), query)

    def pairs(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """`score_pairs`, for any number of them. A user's stay together, to share their work."""
        users, items = np.asarray(users), np.asarray(items)
        order, scores = np.argsort(users, kind="stable"), np.empty(len(users), np.float32)
        size = max(1, FLOATS_PER_BLOCK // (self.floats_per_pair or self.n_items))
        size = min(size, ranked_users_per_block(self.n_items)) if self.ranker else size
        starts = np.arange(0, len(users), size if self.floats_per_pair else PAIRS_PER_BLOCK)
        if not self.floats_per_pair:
            starts = np.union1d(starts, np.unique(users[order], return_index=True)[1][::size])
        for rows in np.split(order, starts)[1:]:
            scores[rows] = self.score_pairs(users[rows], items[rows], NUMPY)
        return scores


class VectorScorer(Scorer):
    """A two-tower model's final vectors. A score is their dot product.

    Args:
        make_encoder: it is called when a history is first scored, as it may load TensorFlow.
    """

    def __init__(
        self,
        users: np.ndarray,
        items: np.ndarray,
        make_encoder: "Callable[[VectorScorer], HistoryEncoder] | None" = None,
    ) -> None:
        self.users, self.items, self._make_encoder = users, items, make_encoder
        self.n_items, self.floats_per_pair = items.shape

    @cached_property
    def encoder(self) -> HistoryEncoder:
        assert self._make_encoder
        return self._make_encoder(self)

    @cached_property
    def directions(self) -> np.ndarray:
        # Centred, so that what all items share, such as a constant for a bias, is no similarity.
        centred = self.items - self.items.mean(axis=0)
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)

    def score(self, query: Query, items: Tensor = None, by_user: bool = False) -> Tensor:
        xp = query.xp
        vectors = xp.table(self.directions if query.similar else self.items)
        if query.history is None or query.users is not None:
            users = xp.take(xp.table(self.users), query.users)
        elif query.similar:
            users = query.history.sum(vectors)
        else:
            users = xp.result(self.encoder(query.history)["vector"])
        return xp.all_dots(users, vectors if items is None else xp.take(vectors, items), by_user)

    def score_pairs(self, users: Tensor, items: Tensor, xp: Backend) -> Tensor:
        products = xp.take(xp.table(self.users), users) * xp.take(xp.table(self.items), items)
        return xp.sum(products, 1)


class ItemScorer(VectorScorer):
    """Gives each item one score, whoever the user."""

    personal = False

    def __init__(self, scores: np.ndarray, n_users: int) -> None:
        def encode(_: Side, histories: Histories) -> Side:
            return {"vector": histories.xp.zeros(histories.size, 1) + 1}

        ones, column = np.ones((n_users, 1), np.float32), scores[:, None].astype(np.float32)
        super().__init__(ones, column, lambda _: HistoryEncoder({}, encode))


def popularity_scorer(data: TrainingData) -> ItemScorer:
    return ItemScorer(data.popularity, data.n_users)


class ItemItemScorer(Scorer):
    """A user's score for an item sums an item-item weight over their history.

    Args:
        weights: a whole "matrix", or each item's "targets" with their "strengths".
    """

    def __init__(self, histories: UserItems, weights: dict[str, np.ndarray]) -> None:
        self._histories, self._weights = histories, weights
        self._values = weights["matrix" if "matrix" in weights else "strengths"]
        self.n_items = len(self._values)

    @cached_property
    def is_signed(self) -> bool:
        return bool(self._values.min() < 0)

    def score(self, query: Query, items: Tensor = None) -> Tensor:
        xp, history, weights = query.xp, query.items_in(self._histories), self._weights
        if "matrix" in weights:
            scores = history.sum(xp.table(weights["matrix"]))
        else:
            targets, strengths = xp.table(weights["targets"]), xp.table(weights["strengths"])
            scores = xp.sum_sparse_rows(targets, strengths, *history[:3], history.weights)
        return scores if items is None else xp.take(scores, items, axis=1)

    def sparse_lists(self) -> "SparseLists | None":
        from tfkg.scoring.sparse_lists import SparseLists

        return None if "matrix" in self._weights else SparseLists(self._histories, **self._weights)
