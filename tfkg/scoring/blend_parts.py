"""A blend's scorer from its arrays alone, so that a saved one needs no model to be built."""

from collections.abc import Mapping

import numpy as np

from tfkg.data import TrainingData
from tfkg.scoring.blending import BlendScorer
from tfkg.scoring.query import UserItems
from tfkg.scoring.ranker import Ranker
from tfkg.scoring.scorers import ItemItemScorer, ItemScorer, Scorer, VectorScorer
from tfkg.scoring.signals import Signals

BASE_PREFIX = "bases.0."
# The first stage's signals in order, each with its weight until validation sets it, in spreads.
FIRST_WEIGHTS = {"base": 1.0, "blockease": 0.2, "rp3beta": 0.1, "kgknn": 0.05, "popular": 0.0}
# The closed-form parts that the ranker reads, in order.
READ_WHOLE, READ_DECAYED = ("rp3beta", "kgknn", "lately"), ("blockease", "soonafter", "soonbefore")


def item_item_parts(arrays: Mapping[str, np.ndarray], data: TrainingData) -> dict[str, Scorer]:
    known = UserItems.histories(data)
    return {
        key: ItemItemScorer(
            known, {n: arrays[f"parts.{key}.{n}"] for n in ("targets", "strengths")}
        )
        for key in (*READ_WHOLE, *READ_DECAYED)
        if f"parts.{key}.targets" in arrays
    }


def ranker_signals(
    base: VectorScorer | None, parts: dict[str, Scorer], relations: np.ndarray, data: TrainingData
) -> Signals:
    whole, recent = (
        [parts[key] for key in keys if key in parts] for keys in (READ_WHOLE, READ_DECAYED)
    )
    return Signals(data, base, whole, recent, relations[relations >= 0].tolist())


def blend_scorer(
    base: VectorScorer | None, arrays: Mapping[str, np.ndarray], data: TrainingData
) -> BlendScorer:
    parts = item_item_parts(arrays, data)
    popular = ItemScorer(np.log1p(data.popularity), data.n_users)
    signals = {"base": base, **parts, "popular": popular}
    mixed = [*filter(None, map(signals.get, FIRST_WEIGHTS))]
    scorer = BlendScorer(mixed, arrays["mixture"], arrays["log_lengths"], UserItems.histories(data))
    if np.any(arrays.get("ranker.kernels.0", 0)):
        own = {name[7:]: arrays[name] for name in arrays if name.startswith("ranker.")}
        scorer.ranker = Ranker(ranker_signals(base, parts, own.pop("relations"), data), own)
    return scorer
