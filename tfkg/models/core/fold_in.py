"""Users who were not trained on, known by their items alone."""

from collections.abc import Mapping

import numpy as np

from tfkg.data import TrainingData
from tfkg.scoring.scorers import HistoryEncoder, VectorScorer

# An item's users count as if there were also this many average ones.
PRIOR_USERS = 5
RIDGE = 1e-3


def fold_in(data: TrainingData, users: Mapping[str, np.ndarray]) -> HistoryEncoder:
    """Places a new user among the trained ones, for any model whose users are rows of numbers.

    Each item stands for the mean of its users, and a history for the mean of its items. A
    ridge regression from that to the trained users undoes the shrinkage of the two means.
    """
    liked = data.positive_matrix
    lengths = np.diff(liked.indptr)
    active, tables = lengths > 0, {}
    for name, values in users.items():
        values = np.reshape(values, (data.n_users, -1))
        centre = values[active].mean(axis=0)
        user_means = liked.T @ (values - centre) / (data.popularity[:, None] + PRIOR_USERS)
        features = (liked @ user_means)[active] / lengths[active, None]
        offset = features.mean(axis=0)
        features -= offset
        gram = features.T @ features
        gram += (RIDGE * gram.diagonal().mean() + 1e-12) * np.eye(len(gram))
        weights = np.linalg.solve(gram, features.T @ (values[active] - centre))
        table = ((user_means - offset) @ weights + centre).astype(np.float32)
        tables[name] = table.reshape(-1, *users[name].shape[1:])
    return HistoryEncoder(
        tables, lambda tables, histories: {name: histories.mean(tables[name]) for name in users}
    )


def fold_in_towers(data: TrainingData, towers: VectorScorer) -> HistoryEncoder:
    return fold_in(data, {"vector": towers.users})
