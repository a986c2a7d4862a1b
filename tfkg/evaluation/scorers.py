"""What evaluation and recommendation need of a trained model."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from tfkg.data import TrainingData


class Scorer(Protocol):
    @property
    def n_items(self) -> int: ...

    def grid(self, users: np.ndarray) -> np.ndarray:
        """A new float32 array [users, n_items] of every item's score."""

    def pairs(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The score of each (user, item)."""


@dataclass(frozen=True)
class VectorScorer:
    """A two-tower model's final vectors. A score is their dot product."""

    users: np.ndarray
    items: np.ndarray

    @property
    def n_items(self) -> int:
        return len(self.items)

    def grid(self, users: np.ndarray) -> np.ndarray:
        # Stored item by item, the order in which `top_k` reads fastest.
        return np.dot(self.items, self.users[users].T).T

    def pairs(self, users: np.ndarray, items: np.ndarray) -> np.ndarray:
        return np.einsum("nd,nd->n", self.users[users], self.items[items])


def popularity_scorer(data: TrainingData) -> VectorScorer:
    """Scores an item by its number of training positives, whoever the user."""
    ones = np.ones((data.n_users, 1), np.float32)
    return VectorScorer(ones, data.popularity[:, None].astype(np.float32))
