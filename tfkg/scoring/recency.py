"""What time adds to any model's scores: what is popular now, and what a user buys again."""

from typing import NamedTuple

import numpy as np

from tfkg.data import TrainingData
from tfkg.data.derived import derived
from tfkg.data.pairs import pair_keys
from tfkg.scoring.backend import Tensor
from tfkg.scoring.blending import as_signal
from tfkg.scoring.query import Query, UserItems
from tfkg.scoring.scorers import ItemScorer, Scorer

# Half-lives of the signals, in horizons. None is all time.
TIME_SCALES = (1 / 8, 1, 6, None)
# An item with no recent event counts as if it had this share of one.
SMOOTHING = 0.1
TIE_BREAK = 1e-3
# An item is rising if its share of the last window is this many times that of those before.
MIN_RISE, EARLIER_WINDOWS = 1.2, 6


def _half_lives(data: TrainingData) -> list[float | None]:
    assert data.window
    return [scale and scale * data.window.days for scale in TIME_SCALES]


@derived
def recent_popularity(data: TrainingData, half_life: float | None) -> np.ndarray:
    """Each item's users, each counted by how recent their last event was."""
    weights = np.exp2(-data.ages / half_life) if half_life else None
    return np.bincount(data.positives.items, weights, data.n_items).astype(np.float32)


def trend_signals(data: TrainingData) -> np.ndarray:
    """[time scales, items]"""
    return np.log([recent_popularity(data, each) + SMOOTHING for each in _half_lives(data)])


def rising_items(data: TrainingData) -> np.ndarray:
    """By their share of events. Trends count users, by which any staple looks to be on the rise."""
    assert data.window
    rows, ages, _ = data.positive_events
    items, windows_ago = data.positives.items[rows], ages / data.window.days
    now, before = (
        np.bincount(items[marks], minlength=data.n_items) / max(marks.sum(), 1)
        for marks in (windows_ago < 1, (windows_ago >= 1) & (windows_ago <= 1 + EARLIER_WINDOWS))
    )
    return now > MIN_RISE * before


@derived
def item_ages(data: TrainingData) -> np.ndarray:
    """The days since each item's first event."""
    rows, ages, _ = data.positive_events
    oldest = np.zeros(data.n_items, np.float32)
    np.maximum.at(oldest, data.positives.items[rows], ages)
    return oldest


def repeat_signals(data: TrainingData) -> np.ndarray:
    """[signals, positives]: a one, the user's own counts, their age, and the item's repeat rate."""
    rows, items = data.positive_events[0], data.positives.items
    counts = [np.log(data.decayed_counts(each) + SMOOTHING) for each in _half_lives(data)]
    again = np.bincount(items, np.bincount(rows, minlength=len(items)) > 1, data.n_items)
    rates = (again + 5 * again.sum() / len(items)) / (data.popularity + 5)
    return np.array([np.ones(len(items)), *counts, np.log1p(data.ages), rates[items]], np.float32)


def rhythm_signals(data: TrainingData) -> np.ndarray:
    """[signals, positives]: how a user's repeats fall among their visits, which are their days."""
    (rows, ages, _), users = data.positive_events, data.positives.users
    visits = np.unique(pair_keys(users[rows], ages.astype(int)))
    oldest, counts = ages[np.diff(rows, prepend=-1) != 0], np.bincount(rows)
    now, last, first, ever = (
        np.searchsorted(visits, pair_keys(users + later, np.asarray(days).astype(int)))
        for later, days in [(0, 0), (0, data.ages), (0, oldest), (1, 0)]
    )
    gaps = (oldest - data.ages) / np.maximum(counts - 1, 1)
    signals = [np.log1p(last - now), counts / (first - now + 1), np.log1p(gaps), np.log(ever - now)]
    return np.array(signals, np.float32)


@derived
def repeat_bonuses(data: TrainingData, *weights: float) -> np.ndarray:
    """A usual one, for a typed item, which has no times, and then one for each positive."""
    bonuses = np.array(weights, np.float32) @ repeat_signals(data)
    return np.append(np.median(bonuses), bonuses)


class RecencyWeights(NamedTuple):
    """Fitted on validation.

    Attributes:
        new: of the model's score, and of each trend signal.
        own: for an item that the user has had: of that sum, and of each repeat signal.
    """

    new: list[float]
    own: list[float] = []


class RecencyScorer(Scorer):
    def __init__(self, model: Scorer, data: TrainingData, weights: RecencyWeights) -> None:
        self.model, self.n_items, self.weights = model, model.n_items, weights
        self.ranker = model.ranker
        self._signals = trend_signals(data)
        self.trend = np.array(weights.new[1:], np.float32) @ self._signals
        if weights.own:
            self._own = UserItems.of(data.positives, data.n_users)
            self._bonuses = repeat_bonuses(data, *weights.own[1:])

    @property
    def reads_histories(self) -> bool:
        return self.model.reads_histories

    def rise(self, item: int) -> float:
        """What its score gains by having a larger share of recent events than of all."""
        counts = np.exp(self._signals) - SMOOTHING
        steady = np.log(counts[-1, item] * counts.sum(axis=1) / counts[-1].sum() + SMOOTHING)
        excess = self._signals[:, item] - steady
        return float(excess @ self.weights.new[1:]) if excess[TIME_SCALES.index(1)] > 0 else 0.0

    def score(self, query: Query, items: Tensor = None) -> Tensor:
        xp = query.xp
        if query.similar:
            return self.model.score(query, items)
        scores = as_signal(self.model, query)
        scores *= self.weights.new[0]
        scores += xp.table(self.trend)
        if self.weights.own:
            own = query.items_in(self._own)
            bonuses = xp.take(xp.table(self._bonuses), own.rows + 1)
            repeated = self.weights.own[0] * xp.read(scores, own.owners, own.items) + bonuses
            scores = xp.write(scores, repeated, own.owners, own.items)
        return scores if items is None else xp.take(scores, items, axis=1)


def with_recency(model: Scorer, data: TrainingData, weights: RecencyWeights | None) -> Scorer:
    return RecencyScorer(model, data, weights) if weights else model


def trending_scorer(data: TrainingData) -> ItemScorer:
    return ItemScorer(recent_popularity(data, data.half_life), data.n_users)


class FavouritesScorer(Scorer):
    """A user's own items by their decayed counts, and then the others by recent popularity."""

    def __init__(self, data: TrainingData) -> None:
        self.n_items, self._trending = data.n_items, trending_scorer(data)
        self._own = UserItems.of(data.positives, data.n_users, data.decayed_counts(data.half_life))
        self._scale = 1 / (1 + float(self._trending.items.max()))

    def score(self, query: Query, items: Tensor = None) -> Tensor:
        xp, own = query.xp, query.items_in(self._own)
        scores = self._trending.score(query._replace(similar=False)) * self._scale
        counts = 1.0 if own.weights is None else own.weights
        # Popularity, which is below 1, also settles ties between a user's own items.
        favourites = 1 + counts + TIE_BREAK * xp.read(scores, own.owners, own.items)
        scores = xp.write(scores, favourites, own.owners, own.items)
        return scores if items is None else xp.take(scores, items, axis=1)
