"""RP3beta."""

from typing import Annotated, Any, Literal

import numpy as np
from scipy import sparse

from tfkg.data import TrainingData
from tfkg.models.core.item_item import NearestItems, NeighbourSettings
from tfkg.models.core.settings import setting
from tfkg.solvers.similarity import nearest_by_product, split_long_histories

# For a walk that is mixed with popularity, whose weight then follows the data instead.
IN_MIXTURE: dict[str, Any] = {"alpha": 0.6, "beta": 0.4, "shrinkage": 0.0}


class RP3BetaSettings(NeighbourSettings):
    alpha: Annotated[float, setting("Exponent of each transition probability.", ge=0, le=4)] = 0.7
    beta: Annotated[
        Annotated[float, setting("", ge=0, le=4)] | Literal["auto"],
        setting("Exponent of the penalty on popularity; auto grows with the mean history."),
    ] = "auto"
    shrinkage: Annotated[
        Annotated[float, setting("", ge=0)] | Literal["auto"],
        setting("Added to each item's popularity, to damp rare items; auto is the mean."),
    ] = "auto"


class RP3Beta(NearestItems):
    """A three-step random walk from user to item, divided by a power of popularity."""

    citation = (
        "Paudel et al., Updatable, Accurate, Diverse, and Scalable Recommendations for Interactive "
        "Applications, ACM TiiS 2016"
    )
    departures = (
        "Only each item's strongest walks are kept. The default preset flattens the transitions by "
        "alpha, as P3alpha does, and adds shrinkage to popularity."
    )
    defaults = RP3BetaSettings
    paper = {"alpha": 1.0, "beta": 0.5, "shrinkage": 0.0}
    search_space = {
        "neighbours": (50, 200, 500),
        "alpha": (0.4, 0.7, 1.0),
        "beta": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
    }

    @classmethod
    def sizes_for(cls, data: TrainingData) -> dict[str, Any]:
        # Walks from a long history pile up on popular items. Fitted on eight sets' validation.
        length = len(data.positives) / np.count_nonzero(np.bincount(data.positives.users))
        return {
            "beta": round(float(np.clip(0.28 * (np.log(length) - 1), 0.05, 0.9)), 2),
            "shrinkage": round(len(data.positives) / int(np.count_nonzero(data.popularity)), 1),
        }

    def similar_items(self, count: int) -> sparse.csr_array:
        alpha, beta, liked = (
            self.settings.alpha,
            float(self.settings.beta),
            self.data.weighted_matrix,
        )
        popularity = np.maximum(liked.power(2).sum(axis=0, dtype=float), 1)
        popularity += float(self.settings.shrinkage)
        parts, users = split_long_histories(liked)
        passing = np.maximum(liked.sum(axis=1), 1)[users] ** -alpha
        leaving, arriving = (sparse.diags_array(popularity**-each) for each in (alpha, beta))
        to_items = sparse.diags_array(passing) @ parts @ arriving
        return nearest_by_product(leaving @ parts.T, to_items, count)
