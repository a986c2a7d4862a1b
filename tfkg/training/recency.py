"""Chooses on validation how fast the past fades, and what trends and repeats add to a model."""

from dataclasses import replace

import numpy as np

from tfkg.data import Pairs, Split, TrainingData
from tfkg.errors import TfkgError
from tfkg.evaluation import MONITORS, sample_users
from tfkg.evaluation.evaluator import new_pairs, validate
from tfkg.models import Recommender
from tfkg.models.popular import Popular
from tfkg.models.rp3beta import IN_MIXTURE, RP3Beta
from tfkg.scoring.blending import as_signal
from tfkg.scoring.query import Query, UserItems
from tfkg.scoring.recency import RecencyScorer, RecencyWeights, repeat_signals, trend_signals
from tfkg.scoring.scorers import Scorer
from tfkg.solvers.mixing import fit_to_rank
from tfkg.training.options import TrainingOptions

# In horizons. None, which is for ever, wins a tie.
BASELINE_HALF_LIVES = (None, 16, 8, 4, 2, 1, 1 / 2, 1 / 4, 1 / 8, 1 / 16)
MODEL_HALF_LIVES = (None, 16, 4, 1)
# A model forgets no faster than it must to come within this share of the best.
NOISE = 0.005
# Each choice is made on as many users as this many scores allow.
SCORES, MIN_USERS = 100_000_000, 500
RANDOM_ITEMS = 100
# Before fitting, in units of each signal's spread.
FIRST_NEW, FIRST_OWN = (1.0, 0.3, 0.3, 0.1, 0.0), (0.0, 0.3, 0.0, 0.0, 0.1, 0.1, 0.0, 0.0)


def _sample(valid: Pairs, data: TrainingData) -> Pairs:
    return sample_users(valid, max(MIN_USERS, SCORES // data.n_items))


def _accuracy(scorer: Scorer, valid: Pairs, data: TrainingData) -> float:
    """The headline metric, plus that on new items where lists hold repeats too."""
    tasks = [(valid, data)]
    if data.repeats == "yes":
        tasks.append((new_pairs(valid, data), replace(data, repeats="no")))
    return sum(validate(scorer, *task)[MONITORS["rank"]] for task in tasks if len(task[0]))


def choose_half_life(split: Split, model: type[Recommender], trends: bool = False) -> float | None:
    """In days, the one under which a model ranks best on validation.

    A neural model would have to be trained for each, so a random walk over the log stands in.
    """
    data, is_baseline = split.train, model.kind == "baseline"
    if not data.window or data.task != "rank" or model is Popular:
        return None
    if not len(split.valid):
        return data.window.days
    valid = _sample(split.valid, data)

    def accuracy(days: float | None) -> float:
        faded = replace(data, half_life=days)
        trial = model(faded) if is_baseline else RP3Beta(faded, **IN_MIXTURE)
        trial.prepare()
        scorer = trial.scorer()
        if trends and not is_baseline:
            scorer = RecencyScorer(scorer, faded, fit_recency(scorer, faded, valid))
        return _accuracy(scorer, valid, faded)

    horizons = BASELINE_HALF_LIVES if is_baseline else MODEL_HALF_LIVES
    choices = [each and each * data.window.days for each in horizons]
    scores = np.array([accuracy(days) for days in choices])
    return choices[int(np.argmax(scores >= (1 - NOISE * (not is_baseline)) * scores.max()))]


def fit_recency(model: Scorer, data: TrainingData, valid: Pairs) -> RecencyWeights:
    """First among new items, and then for the user's own, which leaves the others' order alone."""
    valid, trends = _sample(valid[valid.items < data.n_items], data), trend_signals(data)
    everyone = np.zeros(data.n_users)  # one set of weights, whatever the length of a history

    def new_signals(users: np.ndarray) -> list[np.ndarray]:
        scores = as_signal(model, Query(users))
        return [scores, *(np.broadcast_to(each, scores.shape) for each in trends)]

    new = fit_to_rank(
        new_signals,
        everyone,
        np.array(FIRST_NEW),
        data,
        valid,
        data.pairs,
        len(trends),
        RANDOM_ITEMS,
    )
    weights = RecencyWeights(new[0].tolist())
    if data.repeats == "no":
        return weights
    adjusted, features = RecencyScorer(model, data, weights), repeat_signals(data)
    rows_of = UserItems.of(data.positives, data.n_users, np.arange(len(data.positives)))

    def own_signals(users: np.ndarray) -> list[np.ndarray]:
        scores, own = adjusted.grid(users), rows_of(users)
        grids = np.zeros((1 + len(features), *scores.shape), np.float32)
        grids[0, own.owners, own.items] = scores[own.owners, own.items]
        grids[1:, own.owners, own.items] = features[:, own.weights]
        return [scores, *grids]

    first = np.array([1.0, *FIRST_OWN])
    # Plain floats, as in a saved run: NumPy's would round its scores differently.
    scale, *own = fit_to_rank(
        own_signals, everyone, first, data, valid, Pairs.none(), len(FIRST_OWN), RANDOM_ITEMS
    )[0].tolist()
    scale = max(scale, 1e-3)
    return weights._replace(own=[1 + own[0] / scale, *(each / scale for each in own[1:])])


def apply_half_life(split: Split, model: type[Recommender], options: TrainingOptions) -> Split:
    """The split as a model is to be trained on it: with the user's half-life, or the best one."""
    if options.half_life is None:
        return split.with_half_life(choose_half_life(split, model, options.trends is not False))
    if not split.train.window:
        raise TfkgError(f"--half-life needs a split by date, and this one is {split.rule}.")
    return split.with_half_life(options.half_life if options.half_life < np.inf else None)
