"""What the second stage reads of a user and a candidate. None depends on the other candidates."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from tfkg.data import TrainingData
from tfkg.data.derived import derived, derived_together
from tfkg.data.kg.tf_idf import hashed_tf_idf
from tfkg.scoring.backend import Tensor
from tfkg.scoring.blending import as_signal
from tfkg.scoring.query import Histories, Query, UserItems
from tfkg.scoring.recency import item_ages, repeat_signals, rhythm_signals, trend_signals
from tfkg.scoring.scorers import Scorer, VectorScorer

# The latest items of a history that are each compared with each candidate.
LATEST = 20
# What is left of an item's weight after each later one, and half-lives in horizons.
STEP_DECAYS, DATED_STEP_DECAYS, HALF_LIVES = (0.01, 0.6), (0.6,), (1, 6)
NEGLIGIBLE = 0.02


def attribute_tables(data: TrainingData, relation: int | None) -> list[np.ndarray]:
    """Items' vectors and rarities."""
    names = [f"attribute_{each} {relation}" for each in ("vectors", "rarities")]
    return derived_together(data, names, lambda: hashed_tf_idf(data.graph, data.n_items, relation))


@derived
def own_item_signals(data: TrainingData) -> np.ndarray:
    """A row of zeros, a usual one for a typed item, and then one for each positive."""
    signals = np.vstack([repeat_signals(data), rhythm_signals(data)])
    usual = np.median(signals, axis=1)
    # By row, or each `take` would copy all of it.
    return np.ascontiguousarray(np.vstack([0 * usual, usual, signals.T]))


class Signals:
    """Called on a query and candidates [rows, C], it gives [rows, C, signals].

    Args:
        parts: item-item scorers that read the whole history.
        recent_parts: those that also read it decayed, if it has an order.
        relations: those under which items are compared, apart from under all at once.
    """

    def __init__(
        self,
        data: TrainingData,
        base: VectorScorer | None,
        parts: Sequence[Scorer],
        recent_parts: Sequence[Scorer],
        relations: Sequence[int],
    ) -> None:
        self._data, self._base = data, base
        self._relations = [*relations, *[None] * (len(relations) > 1)]
        self._parts, self._recent_parts = parts, recent_parts

    @cached_property
    def _known(self) -> UserItems:
        return UserItems.histories(self._data, ordered=True)

    @cached_property
    def _of_items(self) -> np.ndarray:
        data = self._data
        times = [*trend_signals(data), np.log1p(item_ages(data))] if data.window else []
        rarities = [attribute_tables(data, each)[1] for each in self._relations]
        return np.stack([np.log1p(data.popularity), *times, *rarities], 1).astype(np.float32)

    @cached_property
    def _ages(self) -> np.ndarray:
        """A typed item is from today."""
        return np.pad(self._data.ages, (1, 0))

    def __call__(self, query: Query, candidates: Tensor) -> Tensor:
        xp, data, history = query.xp, self._data, query.items_in(self._known)
        steps = history.steps_back()
        decays = self._decays(history, xp.cast(steps, "float32"))
        items = xp.table(self._of_items)
        of_users = [xp.log(1 + xp.cast(history.lengths, "float32")), history.mean(items)[:, 0]]
        if data.window:
            ones = xp.zeros(data.n_items, 1) + 1
            of_users += [xp.log(0.1 + history.sum(ones, each)[:, 0]) for each in decays[1:]]
        everywhere = xp.cast(candidates, "float32") * 0
        columns = [everywhere + each[:, None] for each in of_users]
        if self._base:
            # As log-probabilities, which mean the same for every user.
            scores = as_signal(self._base, query)
            scores = scores - xp.max(scores, 1)[:, None]
            totals = xp.log(xp.sum(xp.exp(scores), 1))
            columns.append(xp.take_in_rows(scores, candidates) - totals[:, None])
        for part, read in self._readings(Query(None, history, False, xp, query.shared), decays):
            if read.shared and part in read.shared:
                columns.append(xp.take_in_rows(read.shared[part], candidates))
            else:
                columns.append(xp.signed_root(xp.take_in_rows(part.score(read), candidates)))
        groups = [xp.stack(columns, 2), xp.take(items, candidates)]
        groups += self._likenesses(history, steps, decays, candidates)
        if data.repeats != "no" and data.window:
            rows = xp.cast(xp.zeros(history.size, data.n_items), "int64")
            rows = xp.write(rows, history.rows + 2, history.owners, history.items)
            own = xp.table(own_item_signals(data))
            groups.append(xp.take(own, xp.take_in_rows(rows, candidates)))
        return xp.concat(groups, 2)

    def _decays(self, history: Histories, steps: Tensor) -> list[Tensor]:
        """Weights of a history's items, at each rate."""
        xp, data = history.xp, self._data
        rates = DATED_STEP_DECAYS if data.window else STEP_DECAYS * data.sequential
        decays = [xp.exp(steps * float(np.log(rate))) for rate in rates]
        if data.window:
            ages = xp.take(xp.table(self._ages), history.rows + 1) * (1 / data.window.days)
            decays += [xp.exp(ages * float(-np.log(2) / each)) for each in HALF_LIVES]
        return decays

    def _readings(self, whole: Query, decays: list[Tensor]) -> Iterator[tuple[Scorer, Query]]:
        """Each item-item part, with each form of the history that it reads."""
        xp, history = whole.xp, whole.items_in(self._known)
        for part in (*self._parts, *self._recent_parts):
            yield part, whole
        for weights in decays:
            recent = history._replace(weights=weights).only(*xp.nonzero(weights > NEGLIGIBLE))
            for part in self._recent_parts:
                yield part, Query(history=recent, xp=xp)

    def _likenesses(
        self, history: Histories, steps: Tensor, decays: list[Tensor], candidates: Tensor
    ) -> list[Tensor]:
        """Each latest item's cosine with each candidate, cubed, and pooled by max and by sums."""
        xp = history.xp
        (kept,) = xp.nonzero(steps < LATEST)
        cells, weights = [xp.take(each, kept) for each in (history.owners, steps)], []
        latest = xp.cast(xp.zeros(history.size, LATEST), "int64")
        latest = xp.write(latest, xp.take(history.items, kept), *cells)
        for each in (xp.cast(steps, "float32") * 0 + 1, *decays):
            weights.append(xp.write(xp.zeros(history.size, LATEST), xp.take(each, kept), *cells))
        pooling, pooled = xp.stack(weights, 1), []
        tables = [attribute_tables(self._data, each)[0] for each in self._relations]
        for table in map(xp.table, [*tables, *([self._base.directions] if self._base else [])]):
            own = xp.take(table, latest) * weights[0][:, :, None]
            cosines = own @ xp.transpose(xp.take(table, candidates), (0, 2, 1))
            cubes = cosines * cosines * cosines
            sums = xp.signed_root(pooling @ cubes)
            pooled += [xp.max(cosines, 1)[:, :, None], xp.transpose(sums, (0, 2, 1))]
        return pooled
