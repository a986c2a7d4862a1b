"""Fits a model. Nothing here is ever given a test pair to score."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tfkg.console import Bar
from tfkg.data import Pairs, TrainingData
from tfkg.evaluation import auc_metrics, evaluate_ranking, sample_users
from tfkg.models import Recommender
from tfkg.training.callbacks import Reporting, Selection

MONITORS = {"rank": "ndcg@20", "click": "auc"}
# A pairwise model is validated on a fixed sample of users, which keeps it to this many pairs.
VALIDATION_PAIRS = 20_000_000


@dataclass
class Fit:
    """A trained model, and what validation chose for it.

    Attributes:
        epochs: the chosen epoch.
        steps: all gradient steps taken, those after the chosen epoch included.
        dials: the chosen inference settings, such as c.
        dial_curves: validation metrics at each value tried.
    """

    model: Recommender
    epochs: int = 0
    steps: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    dials: dict[str, float] = field(default_factory=dict)
    dial_curves: dict[str, list[dict[str, float]]] = field(default_factory=dict)


def fit(model: Recommender, valid: Pairs, log_folder: Path | None = None) -> Fit:
    """Trains with early stopping on `valid`, then sets the model's dials on it."""

    data = model.data
    if data.task == "rank":
        valid = sample_users(valid, model.users_within(VALIDATION_PAIRS))

    def validate() -> dict[str, float]:
        if data.task == "click":
            # F1 and accuracy wait for the calibration, which follows the fit.
            return auc_metrics(model.scorer().pairs(valid.users, valid.items), valid)
        return evaluate_ranking(model.scorer(), valid, data.pairs, data.popularity)

    result = _descend(model, "Training", None, validate, log_folder)
    for name, (variable, values) in model.dials().items():
        curve = []
        with Bar(f"Choosing {name}", len(values)) as bar:
            for value in values:
                variable.assign(value)
                curve.append({name: value, **validate()})
                bar.advance()
        result.dials[name] = max(curve, key=lambda point: point[MONITORS[data.task]])[name]
        result.dial_curves[name] = curve
        variable.assign(result.dials[name])
    return result


def refit(first: Fit, data: TrainingData, log_folder: Path | None = None) -> Fit:
    """Trains afresh on more data, with the settings, epoch count and dials chosen in `first`."""
    config = first.model.get_config() | first.dials | {"data": data}
    result = _descend(first.model.from_config(config), "Refitting", first.epochs, None, log_folder)
    result.dials = first.dials
    return result


def _descend(
    model: Recommender,
    label: str,
    epochs: int | None,
    validate: Callable[[], dict[str, float]] | None,
    log_folder: Path | None,
) -> Fit:
    with Bar(f"{label} {model.key()}", None) as bar:
        model.ensure_prepared()
        if not model.iterative:
            return Fit(model)
        settings, monitor = model.settings, MONITORS[model.data.task]
        selection = Selection(settings.averaging, validate, monitor, settings.patience)
        reporting = Reporting(bar, monitor, log_folder)
        model.compile()
        model.fit(epochs=epochs or model.max_epochs, callbacks=[selection, reporting], verbose=0)
    return Fit(model, selection.best_epoch, int(model.optimizer.iterations), reporting.rows)
