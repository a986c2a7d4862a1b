"""A data set in three parts, and the view of it that a model is given."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pandas.util import hash_array

from tfkg.data import stored
from tfkg.data.catalogue import Catalogue
from tfkg.data.derived import derived
from tfkg.data.events import DAY, Events
from tfkg.data.graph import Graph
from tfkg.data.pairs import Pairs, pair_keys, stable_order
from tfkg.data.protocol import Repeats, Task

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Window(NamedTuple):
    """What a model is for: the `days` that follow the moment `start`."""

    start: float
    days: float


@dataclass(frozen=True, repr=False)
class TrainingData:
    """All that a model may learn from. It holds no held-out pair, so none can leak.

    Attributes:
        labelled: the non-positive pairs are the user's own zeros, and not random draws.
        name: the data set's, for presets that depend on it.
        events: those of `pairs`, if they differ in time or in strength.
        window: under a split by date, the time that the lists are for.
        half_life: the days in which an event loses half of its weight. None is for ever.
        sequential: the lists are for each user's very next item.
    """

    catalogue: Catalogue
    graph: Graph
    pairs: Pairs
    task: Task = "rank"
    labelled: bool = False
    name: str = ""
    events: Events | None = None
    window: Window | None = None
    repeats: Repeats = "no"
    half_life: float | None = None
    sequential: bool = False

    def get_config(self) -> dict[str, Any]:
        """All of it as JSON, which is how Keras saves it with a model."""
        arrays = stored.as_arrays(self.pairs, "train")
        arrays |= stored.as_arrays(self.events, "event") if self.events else {}
        plain = ("task", "labelled", "name", "repeats", "half_life", "sequential")
        return {name: getattr(self, name) for name in plain} | {
            "window": self.window and list(map(float, self.window)),
            "files": stored.as_text(self.catalogue, self.graph, arrays),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> "TrainingData":
        config = dict(config)
        (catalogue, graph, arrays), window = stored.from_text(config.pop("files")), config["window"]
        config["window"] = window and Window(*window)
        if "event_users" in arrays:
            config["events"] = stored.from_arrays(Events, "event", arrays)
        return cls(catalogue, graph, stored.from_arrays(Pairs, "train", arrays), **config)

    @property
    def n_users(self) -> int:
        return len(self.catalogue.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.catalogue.item_ids)

    @cached_property
    def derived_arrays(self) -> dict[str, np.ndarray]:
        return {}

    @cached_property
    def positives(self) -> Pairs:
        return self.pairs.positives

    @property
    def positive_matrix(self) -> "csr_array":
        return self.positives.matrix(self.n_users, self.n_items)

    @property
    def weighted_matrix(self) -> "csr_array":
        """With the root of each weight, so that a product of two entries counts as one weight."""
        matrix = self.positive_matrix
        if self.weights is not None:
            matrix.data = np.sqrt(self.weights)
        return matrix

    @cached_property
    def popularity(self) -> np.ndarray:
        """The number of positives of each item."""
        return np.bincount(self.positives.items, minlength=self.n_items)

    @cached_property
    def positive_events(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each event of a positive: its row of `positives`, its age in days, its strength."""
        n_pairs = len(self.positives)
        if self.events is None:
            return np.arange(n_pairs), np.zeros(n_pairs, np.float32), np.ones(n_pairs, np.float32)
        events = self.events[self.events.strengths > 0].of_pairs(self.positives)
        rows = np.cumsum(np.diff(events.keys, prepend=-1) != 0) - 1
        ages = (self.window.start - events.times.clip(0)) / DAY if self.window else 0.0 * rows
        return rows, ages.clip(0).astype(np.float32), events.strengths

    @property
    @derived
    def ages(self) -> np.ndarray:
        """The days since each positive's last event."""
        rows, ages, _ = self.positive_events
        return ages[np.diff(rows, append=-1) != 0]

    @property
    @derived
    def steps_back(self) -> np.ndarray:
        """For each positive, how many of its user's came later. Ties get a fixed, mixed order."""
        users = self.positives.users
        order = np.argsort(hash_array(pair_keys(users, self.positives.items)))
        if self.events is not None:
            events = self.events[self.events.strengths > 0].of_pairs(self.positives)
            times = events.times[np.diff(events.keys, append=-1) != 0]
            order = order[stable_order(np.unique(-times, return_inverse=True)[1][order])]
        order, steps = order[stable_order(users[order])], np.empty(len(users), np.int32)
        steps[order] = np.arange(len(users)) - self.positives.offsets(self.n_users)[users]
        return steps

    @cached_property
    def weights(self) -> np.ndarray | None:
        """Each positive's, by recency and strength, with a mean of 1. None if all are alike."""
        if self.events is None or self.task == "click":
            return None
        if not self.half_life and not np.ptp(self.positive_events[2]) and not self.window:
            return None
        weights = np.log1p(self.decayed_counts(self.half_life)) + np.float32(1e-6)
        return weights / weights.mean()

    @property
    def history_weights(self) -> np.ndarray | None:
        """Roots of the shares of each user's largest weight: an old history is still a history."""
        return self._weight_shares() if self.events and len(self._weight_shares()) else None

    @derived
    def _weight_shares(self) -> np.ndarray:
        if self.weights is None:
            return np.empty(0, np.float32)
        largest = np.zeros(self.n_users, np.float32)
        np.maximum.at(largest, self.positives.users, self.weights)
        return np.sqrt(self.weights / largest[self.positives.users])

    def clear_caches(self) -> None:
        """What was worked out from the rows takes more memory than they do."""
        for owner in (self, self.graph):
            for name in vars(owner).keys() - {each.name for each in fields(owner)}:
                del vars(owner)[name]

    def window_before(self) -> "tuple[TrainingData, Pairs]":
        """The data as it stood one window earlier, and what its users then went on to have."""
        assert self.window and self.events
        events, start = self.events, self.window.start - self.window.days * DAY
        is_past, is_positive = events.times <= start, events.strengths > 0
        liked, seen, wanted = (
            Pairs.of(events.users[rows], events.items[rows], label)
            for rows, label in [
                (is_past & is_positive, True),
                (is_past, False),
                (~is_past & is_positive, True),
            ]
        )
        kept = np.isin(wanted.users, liked.users) & ((self.repeats != "no") | ~wanted.among(seen))
        window = Window(start, self.window.days)
        return replace(self, pairs=liked | seen, events=events[is_past], window=window), wanted[
            kept
        ]

    def decayed_counts(self, half_life: float | None) -> np.ndarray:
        """For each positive, the strengths of its events, each halved every `half_life` days."""
        rows, ages, strengths = self.positive_events
        decayed = strengths * np.exp2(-ages / half_life) if half_life else strengths
        return np.bincount(rows, decayed, len(self.positives)).astype(np.float32)


@dataclass(frozen=True, repr=False)
class Split:
    """Training data with validation and test pairs.

    Attributes:
        seen: every observed pair, whichever part it fell in. None is ever recommended.
        rule: how the parts were chosen.
        reach: under a split by date, each part's shares of positives from new users and items.
        later: under a split by date, the split as it stands at each later cut-off. Each has the
            ids and the graph of its own time.
        events: under any other split, those of all parts.
    """

    train: TrainingData
    valid: Pairs
    test: Pairs
    seen: Pairs
    rule: str
    reach: dict[str, dict[str, float]] = field(default_factory=dict)
    later: tuple["Split", ...] = ()
    events: Events | None = None

    def checksum(self) -> str:
        """A hash of the pairs in each part, drawn negatives included, and of the graph."""
        digest = hashlib.sha256()
        for part in (self.train.pairs, self.valid, self.test):
            keys = pair_keys(part.users, part.items)
            digest.update(hashlib.sha256(keys.tobytes() + part.labels.tobytes()).digest())
        digest.update(self.train.graph.triples.tobytes())
        return digest.hexdigest()

    def with_half_life(self, days: float | None) -> "Split":
        later = tuple(each.with_half_life(days) for each in self.later)
        return replace(self, train=replace(self.train, half_life=days), later=later)

    @property
    def in_turn(self) -> bool:
        """Test follows validation in time, and so waits for a fit that has seen validation."""
        return bool(self.later) or self.train.sequential

    def fits_for(self, refit_on: Sequence[str]) -> list[list[str]]:
        """The held-out parts that each fit has seen."""
        sizes = range(len(refit_on) + 1) if self.in_turn else sorted({0, len(refit_on)})
        return [list(refit_on[:size]) for size in sizes]

    def refitted(self, *held_out: str) -> "Split":
        """The split for a fit that has also seen "validation", or that and "test"."""
        if self.later and held_out:
            return self.later[min(len(held_out), len(self.later)) - 1]
        pairs = self.train.pairs
        for part in held_out:
            pairs = pairs | {"validation": self.valid, "test": self.test}[part]
        events = self.events and self.events.of_pairs(pairs)
        return (
            replace(self, train=replace(self.train, pairs=pairs, events=events))
            if held_out
            else self
        )
