"""Scores the held-out parts of a split."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfkg.console import Bar
from tfkg.data import Split, TrainingData
from tfkg.evaluation import (
    Calibration,
    Scorer,
    click_metrics,
    evaluate_ranking,
    popularity_scorer,
    sample_users,
)
from tfkg.runs.record import Part

if TYPE_CHECKING:
    from tfkg.models import Recommender

CUTOFFS = (10, 20)
# A pairwise model's ranking metrics are over as many users as this many pairs allow.
SCORED_PAIRS = 200_000_000


@dataclass(frozen=True)
class Judge:
    """Scores any model on one split by the same rules."""

    split: Split
    max_users: int | None = None
    ks: Sequence[int] = CUTOFFS

    def calibration(self, scorer: Scorer) -> Calibration:
        valid = self.split.valid
        if self.split.train.task != "click":
            return Calibration()
        return Calibration.fitted(scorer.pairs(valid.users, valid.items), valid.labels)

    def calibration_for(self, model: "Recommender", scorer: Scorer) -> Calibration:
        """None is needed where scores are already the logits of the data's own rows."""
        return Calibration() if model.learns_given_rows else self.calibration(scorer)

    def score(
        self, scorer: Scorer, part: Part, trained_on: TrainingData, calibration: Calibration
    ) -> dict[str, float]:
        """Ranking masks train on validation, and both train and validation on test."""
        split = self.split
        held_out = split.test if part == "test" else split.valid
        if not held_out.labels.any():
            return {}
        if split.train.task == "click":
            return click_metrics(
                scorer.pairs(held_out.users, held_out.items), held_out, calibration
            )
        seen = split.train.pairs | split.valid if part == "test" else split.train.pairs
        sample = sample_users(held_out, self.max_users)
        with Bar(f"Scoring {part}", None) as bar:
            return evaluate_ranking(scorer, sample, seen, trained_on.popularity, self.ks, bar)

    def baseline(self, part: Part, trained_on: TrainingData) -> dict[str, float]:
        """The most-popular model's metrics."""
        calibration = self.calibration(popularity_scorer(self.split.train))
        return self.score(popularity_scorer(trained_on), part, trained_on, calibration)
