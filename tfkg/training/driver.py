"""Fits a model, scores it, and refits it, so that no part is scored by a fit that has seen it."""

import gc
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from tfkg.console import say
from tfkg.data import Split
from tfkg.evaluation import Calibration
from tfkg.evaluation.evaluator import PARTS, Evaluator, Part, Result, reference_pairs
from tfkg.scoring.recency import with_recency
from tfkg.scoring.scorers import Scorer
from tfkg.training.baselines import Baselines, assess_baseline
from tfkg.training.cluster import Strategy
from tfkg.training.fitting import Fit, FitFiles, fit, refit, restart

Kept = TypeVar("Kept")


@dataclass
class Driver(Generic[Kept]):
    """One training. Once `run` has returned, its last fields hold what came of it.

    Attributes:
        chosen: holds the model. Nothing else may, so that a refit can free it.
        files_for: where the nth fit keeps its files, if it is to last that many epochs.
        keep: takes what is needed of the nth fit before it is freed.
        results: for each part, those of the "model" and of each baseline.
    """

    chosen: Fit
    evaluator: Evaluator
    baselines: Baselines
    files_for: Callable[[int, int], FitFiles | None]
    keep: Callable[[int, Fit, Scorer], Kept]
    strategy: Strategy

    steps: list[int] = field(default_factory=list)
    calibrations: list[Calibration] = field(default_factory=list)
    kept: list[Kept] = field(default_factory=list)
    results: dict[Part, dict[str, Result]] = field(default_factory=dict)

    def run(self, refit_on: list[Part], trends: bool) -> Scorer:
        """Returns the last fit's own scorer."""
        valid, files = self.evaluator.split.valid, self.files_for(0, 0)
        chosen = fit(self.chosen.model, valid, files, self.strategy, trends, scored=False)
        if chosen.diverged:
            say(
                f"{chosen.diverged}, so training stopped. Epoch {chosen.epochs}'s weights are kept."
            )
        del self.chosen.model  # the caller may still hold that `Fit`
        self.chosen, self._scorer = chosen, chosen.model.scorer()
        self.steps, self.calibrations = [chosen.steps], [self.evaluator.calibration(self._scorer)]
        return self._score_and_refit(refit_on, chosen.model.warm_refit)

    def update(self, scorer: Scorer, calibration: Calibration) -> Scorer:
        """Scores a model that is trained already on test, and then warmly refits it on that."""
        self._scorer, self.calibrations = scorer, [calibration]
        return self._score_and_refit(["test"], warm=True)

    def _score_and_refit(self, refit_on: list[Part], warm: bool) -> Scorer:
        split = self.evaluator.split
        fits = split.fits_for(refit_on)
        for n, seen in enumerate(fits):
            stage = split.refitted(*seen)
            if n:
                self._refit(n, stage, warm)
            # Each part is scored by the last fit that has not seen it.
            for part in PARTS:
                if part not in seen and (n + 1 == len(fits) or part in fits[n + 1]):
                    self._score(part, stage)
        return self._scorer

    def _score(self, part: Part, stage: Split) -> None:
        first, evaluator = self.evaluator.split, replace(self.evaluator, split=stage)
        # These come first, since the model keeps the tables that it builds for its lists.
        baselines = {
            name: assess_baseline(name, half_life, first, evaluator, part)
            for name, half_life in self.baselines.items()
        }
        scorer = with_recency(self._scorer, stage.train, self.chosen.recency)
        own = evaluator.assess(scorer, part, self.calibrations[-1])
        self.results[part] = {"model": own} | baselines

    def _refit(self, n: int, stage: Split, warm: bool) -> None:
        chosen, calibration = self.chosen, self.calibrations[-1]
        self.kept.append(self.keep(n - 1, chosen, self._scorer))
        earlier = chosen.model.data
        if is_click := stage.train.task == "click":
            before, after = reference_pairs(earlier, stage.train)
            old_scores = self._scorer.pairs(before.users, before.items)
        # Two models are in memory until the restart is over, and it refills some caches.
        del self._scorer
        earlier.clear_caches()
        chosen.model = restart(chosen.model, stage.train, warm)
        earlier.clear_caches()
        gc.collect()
        self.steps.append(refit(chosen, warm, self.files_for(n, chosen.epochs), self.strategy))
        self._scorer = chosen.model.scorer()
        if is_click:
            # A refit's scores have a scale of their own, and it has seen the validation labels.
            scores = self._scorer.pairs(after.users, after.items)
            calibration = calibration.carried_over(old_scores, scores)
        self.calibrations.append(calibration)
