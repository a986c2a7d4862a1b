"""The files of a run folder: JSON, Parquet and plain arrays, never a pickle."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from tfkg import __version__
from tfkg.data import Pairs, Split, TrainingData, stored
from tfkg.data.catalogue import Catalogue
from tfkg.data.events import Events
from tfkg.data.split import Window
from tfkg.errors import TfkgError
from tfkg.files import read_arrays, reading, write_arrays, written_whole
from tfkg.inference.cold_items import Additions, ColdStartScorer
from tfkg.runs.migrations import migrate
from tfkg.runs.record import Metrics, RunMetadata

FORMAT = 4
RECORD, METRICS, REPORT = "run.json", "metrics.json", "report.html"
WEIGHTS, VECTORS = "weights.npz", "vectors.npz"
DATA, ADDED, PLACEMENT = "data", "added", "added/placement.npz"
ROWS, DERIVED = f"{DATA}/rows.npz", f"{DATA}/derived.npz"
PARTS = ("train", "valid", "test", "seen")
LOGS, CHECKPOINTS = "logs", "checkpoints"
FIRST_FIT, REFIT, BEFORE_REFIT = "fit.npz", "refit", "before_refit"
ENTRIES = {RECORD, METRICS, REPORT, WEIGHTS, VECTORS, DATA, ADDED, LOGS, CHECKPOINTS, BEFORE_REFIT}
# Each array's name in its file, and its field.
COLD_START_ARRAYS = {name: name for name in ("neighbours", "weights", "trends", "gain")}
COLD_START_ARRAYS |= {"traits": "degree_features", "likeness": "similarities"}
# The data of the first fit and, under a split by date, of those after it.
STAGES = (DATA, f"{DATA}/second", f"{DATA}/third")


def write_json(path: Path, value: object) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(json.dumps(value, indent=1) + "\n")


def read_json(path: Path) -> Any:
    with reading(path):
        return json.loads(path.read_bytes())


def is_run(folder: Path) -> bool:
    """Whether the folder's run.json is one of ours. Other programs use that name too."""
    return (folder / RECORD).is_file() and b'"tfkg"' in (folder / RECORD).read_bytes()


def has_weights(folder: Path) -> bool:
    return (folder / WEIGHTS).exists() or (folder / CHECKPOINTS / FIRST_FIT).exists()


def write_record(folder: Path, record: RunMetadata) -> None:
    write_json(folder / RECORD, {"format": FORMAT, "tfkg": __version__, **record.model_dump()})


def read_record(folder: Path) -> RunMetadata:
    if not (folder / RECORD).is_file():
        raise TfkgError(f"{folder} is not a run: it has no {RECORD}.")
    saved = read_json(folder / RECORD)
    with reading(folder / RECORD):
        if int(saved["format"]) > FORMAT:
            raise TfkgError(
                f"{folder} was saved by a newer tfkg (format {saved['format']}; this one reads up "
                f"to {FORMAT}). Upgrade tfkg to open it."
            )
        migrate(saved)
        return RunMetadata.model_validate(saved)


def read_metrics(folder: Path) -> Metrics:
    with reading(folder / METRICS) as path:
        return TypeAdapter(Metrics).validate_json(path.read_bytes())


def write_split(folder: Path, split: Split) -> None:
    for name, stage in zip(STAGES, (split, *split.later), strict=False):
        _write_stage(folder / name, stage)


def _write_stage(folder: Path, split: Split) -> None:
    data, arrays = split.train, dict[str, Any](labelled=split.train.labelled)
    for part, pairs in zip(PARTS, (data.pairs, split.valid, split.test, split.seen), strict=True):
        arrays |= stored.as_arrays(pairs, part)
    if events := split.events or data.events:
        arrays |= stored.as_arrays(events, "event")
    if data.window:
        arrays["window"] = np.array(data.window)
    stored.write_data(folder, data.catalogue, data.graph, arrays)


def read_split(folder: Path, record: RunMetadata) -> Split:
    first = _read_stage(folder / DATA, record)
    later = [_read_stage(folder / name, record) for name in STAGES[1:] if (folder / name).exists()]
    return replace(first, reach=record.reach, later=tuple(later))


def _read_stage(folder: Path, record: RunMetadata) -> Split:
    """Runs of formats 1 to 3 have no events. Each of their pairs is one, with no time."""
    catalogue, graph, arrays = stored.read_data(folder)
    with reading(folder / stored.PAIRS):
        labelled = bool(arrays["labelled"])
        train, valid, test, seen = (stored.from_arrays(Pairs, part, arrays) for part in PARTS)
        events = stored.from_arrays(Events, "event", arrays) if "event_users" in arrays else None
        window = Window(*arrays["window"].tolist()) if "window" in arrays else None
    own_events = events if window else events and events.of_pairs(train)
    timing = window, record.repeats, record.half_life, record.sequential
    view = TrainingData(
        catalogue, graph, train, record.task, labelled, record.data, own_events, *timing
    )
    return Split(view, valid, test, seen, record.split, events=None if window else events)


def write_additions(folder: Path, additions: Additions) -> None:
    stored.write_items(folder / ADDED, additions.catalogue, additions.graph)
    arrays = {name: getattr(additions.scorer, field) for name, field in COLD_START_ARRAYS.items()}
    arrays["triples"] = additions.graph.triples
    write_arrays(folder / PLACEMENT, arrays)


def read_additions(folder: Path, catalogue: Catalogue) -> Additions:
    arrays = read_arrays(folder / PLACEMENT)
    with reading(folder / PLACEMENT):
        items, graph = stored.read_items(folder / ADDED, arrays["triples"])
        scorer = ColdStartScorer(
            **{field: arrays[name] for name, field in COLD_START_ARRAYS.items()}
        )
        extended = replace(catalogue, **items)
        return Additions(extended, graph, scorer)
