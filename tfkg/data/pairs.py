"""Labelled (user, item) pairs, by index."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def pair_keys(users: np.ndarray, items: np.ndarray) -> np.ndarray:
    """One integer per pair, which sorts by user and then by item."""
    return (users.astype(np.int64) << 32) | items


def unpack_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `pair_keys`."""
    return keys >> 32, keys & 0xFFFFFFFF


def stable_order(numbers: np.ndarray) -> np.ndarray:
    """A stable argsort of whole numbers below 2**31, by NumPy's much faster plain sort."""
    return unpack_keys(np.sort(pair_keys(numbers, np.arange(len(numbers)))))[1]


def isin_sorted(wanted: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """`np.isin`, for keys that are sorted and not empty."""
    return keys.take(np.searchsorted(keys, wanted), mode="clip") == wanted


def row_offsets(rows: np.ndarray, n_rows: int) -> np.ndarray:
    """Of sorted row numbers, r is at the places from `offsets[r]` up to `offsets[r + 1]`."""
    return np.searchsorted(rows, np.arange(n_rows + 1, dtype=rows.dtype))


def span_entries(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every number from each start up to its end, as (which span, number)."""
    counts = ends - starts
    spans = np.repeat(np.arange(len(starts)), counts)
    return spans, np.arange(len(spans)) + (starts - np.cumsum(counts) + counts)[spans]


@dataclass(frozen=True)
class Pairs:
    """Distinct pairs, sorted by user and then by item. A false label is a known non-positive."""

    users: np.ndarray
    items: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, users: np.ndarray, items: np.ndarray, labels: np.ndarray | bool = True) -> "Pairs":
        """Sorts pairs. Of a repeated pair, the first is kept."""
        users, items = np.asarray(users, np.int32), np.asarray(items, np.int32)
        _, rows = np.unique(pair_keys(users, items), return_index=True)
        return cls(users[rows], items[rows], np.broadcast_to(labels, len(users))[rows].astype(bool))

    @classmethod
    def none(cls) -> "Pairs":
        return cls.of(np.empty(0), np.empty(0))

    def __len__(self) -> int:
        return len(self.users)

    def __getitem__(self, rows: np.ndarray | slice) -> "Pairs":
        return Pairs(self.users[rows], self.items[rows], self.labels[rows])

    def __or__(self, other: "Pairs") -> "Pairs":
        return Pairs.of(
            np.concatenate([self.users, other.users]),
            np.concatenate([self.items, other.items]),
            np.concatenate([self.labels, other.labels]),
        )

    def among(self, others: "Pairs") -> np.ndarray:
        """Marks the pairs that the others have too."""
        if not len(others):
            return np.zeros(len(self), bool)
        return isin_sorted(pair_keys(self.users, self.items), pair_keys(others.users, others.items))

    @property
    def positives(self) -> "Pairs":
        return self if self.labels.all() else self[self.labels]

    def offsets(self, n_users: int) -> np.ndarray:
        return row_offsets(self.users, n_users)

    def gap_keys(self) -> np.ndarray:
        """Keys of (user, how many items before this one the user lacks).

        A user's r-th missing item is r plus the number of their keys up to (user, r).
        """
        own_before = np.arange(len(self)) - np.searchsorted(self.users, self.users)
        return pair_keys(self.users, self.items - own_before)

    def items_of(self, users: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of some users, as (position in `users`, item)."""
        users = np.asarray(users, self.users.dtype)
        starts, ends = (np.searchsorted(self.users, users, side) for side in ("left", "right"))
        positions, rows = span_entries(starts, ends)
        return positions, self.items[rows]

    def matrix(self, n_users: int, n_items: int) -> "csr_array":
        """A users x items matrix with a one for each pair."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self), np.float32)
        offsets = self.offsets(n_users).astype(np.int32)
        return csr_array((ones, self.items, offsets), shape=(n_users, n_items))
