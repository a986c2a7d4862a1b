"""From a model's name and a data set to a finished run."""

import os
import time
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfkg.console import say, silenced
from tfkg.data import Data, Split, load_data, split_data
from tfkg.evaluation import Calibration
from tfkg.runs.folders import LOGS, claimed
from tfkg.runs.record import Metrics, Part, Record
from tfkg.runs.run import Run
from tfkg.runs.scoring import SCORED_PAIRS, Judge

if TYPE_CHECKING:
    from tfkg.models import Recommender


def train(
    model: str,
    data: Data | str | os.PathLike[str] = "ml-100k",
    *,
    out: str | os.PathLike[str] | None = None,
    task: str | None = None,
    preset: str = "default",
    seed: int = 0,
    split: str | None = None,
    split_seed: int = 0,
    test_share: float | None = None,
    refit: bool | None = None,
    overwrite: bool = False,
    verbose: bool = True,
    **settings: Any,
) -> Run:
    """Splits the data, trains with early stopping on validation, and scores test once.

    Args:
        data: a `Data`, or what `load_data` takes.
        out: the folder to save the run in. Without it the run stays in memory until `save`.
        task: "rank" or "click". By default click for data in MKR's layout, and else rank.
        seed: for the model. The split has its own, so that seeds can be compared on one split.
        split: "random" or "temporal"; see `split_data`.
        refit: train again for the chosen number of epochs. On a benchmark or an already split
            data set this adds validation to train, and is off by default. On a user's own
            unsplit data it uses every row, and is on by default.
        overwrite: replace a run that is already in `out`.
        **settings: the model's settings, such as `dim=32` or `epochs=5`.
    """
    from tfkg.models import model_class

    model_type = model_class(model)
    model_type.check_settings(preset, settings)
    with silenced(not verbose), claimed(Path(out), overwrite) if out else nullcontext() as folder:
        data = data if isinstance(data, Data) else load_data(data)
        parts = split_data(data, task=task, method=split, test_share=test_share, seed=split_seed)
        say("\n".join([repr(data), *data.notes, f"Split: {parts.rule}."]))
        own_unsplit = data.parts is None and not data.benchmark
        refit_on: list[Part] = []
        if own_unsplit if refit is None else refit:
            refit_on = ["validation", "test"] if own_unsplit else ["validation"]
        about = {
            "preset": preset,
            "data": data.label,
            "data_checksum": data.checksum(),
            "split_seed": split_seed,
        }
        untrained = model_type(parts.train, preset=preset, seed=seed, **settings)
        run = _fit_and_score(untrained, parts, refit_on, about, folder / LOGS if folder else None)
        if folder:
            run.write(folder)
    run.path = Path(out) if out else None
    return run


def _fit_and_score(
    model: "Recommender",
    split: Split,
    refit_on: list[Part],
    about: dict[str, Any],
    logs: Path | None,
) -> Run:
    from tfkg.training import fit, refit

    started = time.perf_counter()
    metrics: Metrics = {}
    baseline: Metrics = {}
    judge = Judge(split, model.users_within(SCORED_PAIRS) if split.train.task == "rank" else None)

    def score(scored: "Recommender", part: Part) -> None:
        metrics[part] = judge.score(scored.scorer(), part, scored.data, calibration)
        baseline[part] = judge.baseline(part, scored.data)

    first = fit(model, split.valid, logs and logs / "fit")
    steps = [first.steps]
    calibration = Calibration() if model.learns_given_rows else judge.calibration(model.scorer())
    score(model, "validation")
    if "test" in refit_on:
        score(model, "test")
    if refit_on:
        second = refit(first, split.training_data(*refit_on), logs and logs / "refit")
        model = second.model
        steps.append(second.steps)
    if "test" not in refit_on:
        score(model, "test")
    record = Record(
        **about,
        model=model.key(),
        variant=model.variant,
        task=split.train.task,
        calibration=calibration,
        max_users=judge.max_users,
        settings=first.model.settings.model_dump(),
        seed=model.seed,
        split=split.rule,
        epochs=first.epochs,
        steps=steps,
        seconds=time.perf_counter() - started,
        dials=first.dials,
        dial_curves=first.dial_curves,
        refit_on=refit_on,
        baseline=baseline,
        history=first.history,
    )
    return Run(record, metrics, split, model=model)
