"""From a run and the rows since then to a new run."""

import time
from pathlib import Path
from typing import Any

from tfkg.console import say, silenced
from tfkg.data.io.formats import TableLike
from tfkg.data.io.tables import UNSPLIT
from tfkg.data.updating import join_rows, read_new_rows
from tfkg.errors import TfkgError
from tfkg.evaluation.evaluator import PARTS, Evaluator
from tfkg.files import PathLike
from tfkg.interrupts import interrupts_after_tracing
from tfkg.runs.fitted import FittedModel, files_of
from tfkg.runs.folders import check_free
from tfkg.runs.held import in_memory
from tfkg.runs.opening import load_run
from tfkg.runs.record import metrics_of
from tfkg.runs.run import Run
from tfkg.training.driver import Driver
from tfkg.training.fitting import Fit


def update(
    run: Run | PathLike,
    interactions: TableLike,
    *,
    items: TableLike | None = None,
    triples: TableLike | None = None,
    links: TableLike | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
    verbose: bool = True,
    **options: Any,
) -> Run:
    """A new run that has also learned these rows, with the old one's settings and choices.

    Its test metrics are the old model's on the rows that are new. The old run stays as it is.

    Args:
        interactions, items, triples, links: files or frames. Rows that the run has count once.
        out: the folder to save the new run in.
        **options: see `ReadOptions`. By default, those of training.
    """
    run, started = run if isinstance(run, Run) else load_run(run), time.perf_counter()
    if out:
        if run.path and Path(out).resolve().is_relative_to(run.path.resolve()):
            raise TfkgError(f"An update leaves {run.path} as it is. Choose another --out.")
        check_free(Path(out), overwrite)
    given = {UNSPLIT: interactions, "items": items, "triples": triples, "links": links}
    tables, old = {role: each for role, each in given.items() if each is not None}, run.record
    with interrupts_after_tracing(), silenced(not verbose):
        log, rule = read_new_rows(tables, old.reading, options, old.data)
        whole = run.split.refitted(*PARTS)
        source = run.additions or whole.train
        rows = None if run.rows is None else in_memory(run.rows)
        split, rows = join_rows(
            run.fitted.split, whole, (source.catalogue, source.graph), rows, log, rule
        )
        say("\n".join(log.source.notes))
        driver = Driver(
            Fit(run.fitted.model, old.epochs, dials=old.dials, recency=old.recency),
            Evaluator(split, old.max_users),
            old.baseline_half_lives,
            lambda n, epochs: None,
            lambda n, fit, scorer: files_of(fit.model, scorer, only_scores=True),
            None,
        )
        scorer = driver.update(run.scorer, old.calibration)
    changes = {
        "split": split.rule,
        "data_checksum": split.later[0].checksum(),
        "refit_on": ["test"],
        "reach": split.reach if len(split.test) else {},
        "trained_metrics": old.trained_metrics or run.metrics["test"] or run.metrics["validation"],
        "steps": driver.steps,
        "history": [],
        "calibration": driver.calibrations[-1],
        "calibrations": driver.calibrations,
        "added_items": 0,
        "seconds": time.perf_counter() - started,
        "finished": True,
    }
    record = old.model_copy(update=changes).with_results(driver.results)
    fitted = FittedModel(record, split, (driver.chosen.model, scorer), driver.kept)
    updated = Run(record, metrics_of(driver.results, "model"), split, fitted, rows=rows)
    if out:
        updated.save(out, overwrite=overwrite)
    return updated
