"""Reopens a saved run."""

from pathlib import Path

from tfkg.console import say
from tfkg.errors import TfkgError
from tfkg.files import PathLike, reading
from tfkg.runs import storage
from tfkg.runs.record import Record
from tfkg.runs.run import Run
from tfkg.runs.scoring import Judge
from tfkg.runs.trained import Trained, rebuilt


def load_run(path: PathLike) -> Run:
    """Reopens a saved run. It needs none of the data files that it was trained from.

    A run that was stopped part way opens with the best weights that it had reached.
    """
    folder = Path(path)
    record = storage.read_record(folder)
    if not record.finished:
        return _unfinished(folder, record)
    metrics, split = storage.read_metrics(folder), storage.read_split(folder, record)
    added = storage.read_additions(folder, split.train.catalogue) if record.added_items else None
    return Run(record, metrics, split, Trained(record, split, folder), added, folder)


def _unfinished(folder: Path, record: Record) -> Run:
    checkpoint = folder / storage.CHECKPOINTS / storage.FIRST_FIT
    if not checkpoint.exists():
        raise TfkgError(
            f"{folder} stopped before its first checkpoint. Train it again with --resume."
        )
    from tfkg.training.checkpoints import read_progress

    progress, split = read_progress(checkpoint), storage.read_split(folder, record)
    say(
        f"{folder} is unfinished: these are the weights of epoch {progress.best_epoch}. --resume "
        "goes on."
    )
    with reading(checkpoint):
        model = rebuilt(record, split.train, progress.best)
    judge, scorer = Judge(split, record.max_users), model.scorer()
    so_far = {"refit_on": [], "epochs": progress.best_epoch, "history": progress.history}
    calibration = judge.calibration_for(model, scorer)
    record = record.model_copy(update=so_far | {"calibration": calibration})
    validation = judge.assess(scorer, "validation", split.train, calibration).metrics
    record.baseline = {"validation": judge.baseline("validation", split.train).metrics, "test": {}}
    metrics = {"validation": validation, "test": {}}
    return Run(record, metrics, split, Trained(record, split, (model, scorer)), path=folder)
