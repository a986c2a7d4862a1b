"""Scores the held-out parts of a split."""

from collections.abc import Sequence

from tfkg.console import Bar
from tfkg.data import Split, TrainingData
from tfkg.evaluation import Scorer, evaluate_ranking
from tfkg.runs.record import Part

CUTOFFS = (10, 20)


def score_part(
    scorer: Scorer, split: Split, part: Part, trained_on: TrainingData, ks: Sequence[int] = CUTOFFS
) -> dict[str, float]:
    """Metrics on validation, with train masked, or on test, with train and validation masked."""
    held_out, seen = split.valid, split.train.pairs
    if part == "test":
        held_out, seen = split.test, seen | split.valid
    if not held_out.labels.any():
        return {}
    with Bar(f"Scoring {part}", None) as bar:
        return evaluate_ranking(scorer, held_out, seen, trained_on.popularity, ks, bar)
