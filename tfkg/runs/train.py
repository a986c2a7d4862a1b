"""From a model's name and a data set to a finished run."""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from tfkg.console import say, silenced
from tfkg.data import Data, Split, load_data
from tfkg.data.read_rules import ReadRules
from tfkg.data.updating import rows_of
from tfkg.errors import TfkgError
from tfkg.evaluation.evaluator import PARTS, SCORED_PAIRS, Evaluator
from tfkg.files import PathLike, remove
from tfkg.interrupts import interrupts_after_tracing
from tfkg.models import Recommender
from tfkg.models.core.description import has_epochs
from tfkg.models.core.presets import check_settings
from tfkg.models.core.recommender import users_within
from tfkg.models.registry import check_data, model_class
from tfkg.runs import storage
from tfkg.runs.fitted import Files, FittedModel, files_of, open_files, write_files
from tfkg.runs.folders import claimed
from tfkg.runs.record import RunMetadata, metrics_of
from tfkg.runs.run import Run
from tfkg.scoring.scorers import Scorer
from tfkg.training import cluster
from tfkg.training.baselines import choose_baselines
from tfkg.training.cluster import Strategy
from tfkg.training.driver import Driver
from tfkg.training.fitting import Fit, FitFiles
from tfkg.training.options import TrainingOptions
from tfkg.training.recency import apply_half_life
from tfkg.training.without_validation import check_choices

# The standard error of their mean recall is below 0.003.
ENOUGH_USERS = 25_000


def train(
    model: str,
    data: Data | PathLike = "ml-100k",
    *,
    out: PathLike | None = None,
    epochs: int | None = None,
    resume: bool = False,
    overwrite: bool = False,
    verbose: bool = True,
    strategy: Strategy = None,
    **keywords: Any,
) -> Run:
    """Splits the data, trains with early stopping on validation, and scores test once.

    Args:
        data: a `Data`, or a name or folder for `load_data`.
        out: the folder to save the run and its checkpoints in. Without it the run stays in memory.
        epochs: the most to train. A closed-form model has none, and ignores it.
        resume: go on from the checkpoint in `out`. Only `epochs` may differ from before.
        overwrite: replace a run that is already in `out`.
        strategy: where to train. By default on the workers in TF_CONFIG, or else on every GPU.
            Only the chief writes to `out`.
        **keywords: the fields of `TrainingOptions`, such as `seed=1`, and the model's settings,
            such as `dim=32`.
    """
    options, settings = TrainingOptions.from_keywords(keywords)
    model_type = model_class(model)
    check_settings(model_type, options.preset, settings)
    if epochs is not None and has_epochs(model_type):
        settings["epochs"] = epochs
    if resume and not out:
        raise TfkgError("To resume, give the run's folder as out.")
    with silenced(not verbose):
        strategy = strategy or cluster.choose_strategy(has_epochs(model_type))
    out = out if cluster.is_chief(strategy) else None
    with (
        interrupts_after_tracing(),
        silenced(not verbose),
        cluster.naming_lost_workers(strategy),
        claimed(Path(out), overwrite, resume) if out else nullcontext() as folder,
    ):
        data = data if isinstance(data, Data) else load_data(data)
        split = options.split_of(data)
        say("\n".join([repr(data), *data.notes, f"Split: {split.rule}."]))
        check_data(model_type, split.train)
        split = apply_half_life(split, model_type, options)
        start = Fit(model_type(split.train, preset=options.preset, seed=options.seed, **settings))
        if not len(split.valid):
            check_choices(start.model, options, settings)
        if start.model.network:
            say(cluster.describe_devices())
        plan = _plan(start.model, data, split, options)
        _check_same_as_chiefs(plan, strategy)
        if folder:
            _begin(folder, plan, split)
        try:
            run = _finish(start, plan, split, folder, strategy)
            run.rows = rows_of(data)
            if folder:
                run.write_results(folder)
                remove(folder / storage.CHECKPOINTS / storage.REFIT)
        except (KeyboardInterrupt, OSError):
            if folder and storage.has_weights(folder):
                say(f"Stopped. {folder} holds the last good state: add --resume to go on.")
            raise
    run.path = Path(out) if out else None
    return run


def _plan(model: Recommender, data: Data, split: Split, options: TrainingOptions) -> RunMetadata:
    refits = data.protocol.refit if options.refit is None else options.refit
    n_parts = refits * (2 if data.protocol.refit else 1)
    if not len(split.valid):
        n_parts = 2 * bool(n_parts == 2 and len(split.test))
    elif split.later:
        n_parts = len(split.later) - (not refits)
    elif split.in_turn and len(split.test):
        n_parts = max(n_parts, 1)
    elif split.in_turn:
        n_parts = min(n_parts, 1)
    reach = {part: each for stage in (split, *split.later) for part, each in stage.reach.items()}
    return RunMetadata(
        repeats=split.train.repeats,
        half_life=split.train.half_life,
        sequential=split.train.sequential,
        baseline_half_lives=choose_baselines(split),
        trends=options.trends is not False,
        reach=reach,
        reading=ReadRules.of(data),
        model=model.key(),
        variant=model.variant,
        task=split.train.task,
        preset=options.preset,
        settings=model.settings.model_dump(),
        seed=model.seed,
        data=data.label,
        data_checksum=data.checksum(),
        split=split.rule,
        split_seed=options.split_seed,
        refit_on=list(PARTS[:n_parts]),
        max_users=_users_to_score(model, data),
    )


def _users_to_score(model: Recommender, data: Data) -> int | None:
    if model.data.task != "rank":
        return None
    affordable = users_within(model, SCORED_PAIRS)
    # Ranking for everyone would cost a blend more than its fit. A paper's figure needs everyone.
    if model.kind == "ensemble" and data.parts is None and model.data.n_users > ENOUGH_USERS:
        return min(ENOUGH_USERS, affordable or ENOUGH_USERS)
    return affordable


def _check_same_as_chiefs(plan: RunMetadata, strategy: Strategy) -> None:
    own = plan.model_dump(exclude={"settings", "data"}) | plan.settings
    own = {name: repr(value) for name, value in own.items()}
    for name, value in cluster.from_chief(strategy, own).items():
        if own.get(name) != str(value):
            raise TfkgError(
                f"This worker has {name} = {own.get(name)}, and the chief {value}. Give every "
                "worker the same command and the same data."
            )


def _begin(folder: Path, plan: RunMetadata, split: Split) -> None:
    """Writes what an unfinished run needs to open, or checks the plan against the one there."""
    if storage.has_weights(folder):
        begun = storage.read_record(folder)
        begun.check_resumable_as(plan)
        if storage.read_split(folder, begun).checksum() != split.checksum():
            raise TfkgError(
                f"This run began with another split ({begun.split}), so it cannot resume with this."
            )
        if (
            "epochs" in plan.settings
            and not (folder / storage.CHECKPOINTS / storage.FIRST_FIT).exists()
        ):
            raise TfkgError(f"{folder} has no checkpoint to resume from. Train a new run.")
        say(f"Resuming {folder}.")
    else:
        storage.write_record(folder, plan)
        storage.write_split(folder, split)


def _finish(
    start: Fit, plan: RunMetadata, split: Split, folder: Path | None, strategy: Strategy
) -> Run:
    def files_for(n: int, epochs: int) -> FitFiles | None:
        if not folder:
            return None
        checkpoints, logs = folder / storage.CHECKPOINTS, folder / storage.LOGS
        if not n:
            return FitFiles(checkpoints / storage.FIRST_FIT, logs / "fit")
        # Named by its length: a longer first fit may have chosen another since it was saved.
        name = "refit" if n == 1 else f"refit{n}"
        return FitFiles(checkpoints / storage.REFIT / f"{n}-{epochs}.npz", logs / name)

    def keep(n: int, earlier: Fit, scorer: Scorer) -> Files:
        files = files_of(earlier.model, scorer, only_scores=True)
        if not folder:
            return files
        # Among the checkpoints: a run that is being extended stays whole until this one is.
        aside = folder / storage.CHECKPOINTS / storage.REFIT / storage.BEFORE_REFIT / str(n)
        write_files(aside, files)
        return open_files(aside)

    started, evaluator = time.perf_counter(), Evaluator(split, plan.max_users)
    driver = Driver(start, evaluator, plan.baseline_half_lives, files_for, keep, strategy)
    scorer = driver.run(plan.refit_on, plan.trends)
    chosen = ["epochs", "history", "stopped_early", "diverged"]
    chosen += ["dials", "dial_curves", "recency", "ranker_gain"]
    record = plan.model_copy(
        update={name: getattr(driver.chosen, name) for name in chosen}
        | {
            "steps": driver.steps,
            "calibration": driver.calibrations[-1],
            "calibrations": driver.calibrations,
            "seconds": time.perf_counter() - started,
            "finished": True,
        }
    ).with_results(driver.results)
    fitted = FittedModel(record, split, (driver.chosen.model, scorer), driver.kept)
    run = Run(record, metrics_of(driver.results, "model"), split, fitted)
    run.test_result = driver.results["test"]["model"]
    return run
