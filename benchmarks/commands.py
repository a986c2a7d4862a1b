"""Times each thing that users call, on saved runs: python -m benchmarks.commands RUN...

A command is a whole process, and a Python call is made on a run that is already open.
"""

import functools
import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import pandas as pd

import tfkg
from benchmarks.timing import TFKG, measured, median_seconds, print_table

# Slower ones are timed once.
REPEATED_UNDER_SECONDS, REPEATS = 2, 9
TRIALS = (2, 20)


def process_seconds(*command: str) -> float:
    def once() -> float:
        process = measured(list(command))
        if process.failure:
            sys.exit(f"{' '.join(command)} failed: {process.failure}")
        return process.seconds

    first = once()
    if first > REPEATED_UNDER_SECONDS:
        return first
    return statistics.median(once() for _ in range(REPEATS))


def first_call_seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def timings(folder: str, scratch: Path) -> dict[str, float]:
    run, command = tfkg.load_run(folder), functools.partial(process_seconds, *TFKG)
    user, item = run.catalogue.user_ids[0], run.catalogue.item_ids[0]
    recommend = ("recommend", folder)
    return {
        "`evaluate`": command("evaluate", folder),
        "`recommend --user`": command(*recommend, f"--user={user}"),
        "`recommend --user --explain`": command(*recommend, f"--user={user}", "--explain"),
        "`recommend --history`": command(*recommend, f"--history={item}"),
        "`recommend --all`": command(*recommend, "--all", f"--output={scratch / 'all.parquet'}"),
        "`export`": command("export", folder, f"--to={scratch}"),
        "`load_run`, and its stored vectors": median_seconds(lambda: tfkg.load_run(folder).scorer),
        "`run.recommend(user)`": median_seconds(lambda: run.recommend(user)),
        "`run.explain`, first call": first_call_seconds(lambda: run.explain(user, item)),
        "`run.explain`": median_seconds(lambda: run.explain(user, item)),
        "`run.recommend(history=...)`": median_seconds(lambda: run.recommend(history=[item])),
    }


def sweep_overhead(trials: int) -> float:
    """The seconds of a sweep that are outside its trials' own fits."""
    with tempfile.TemporaryDirectory() as folder:
        options = ("--data=toy", "--epochs=1", f"--trials={trials}", f"--out={folder}")
        seconds = process_seconds(*TFKG, "tune", "mf", *options)
        return seconds - pd.read_csv(Path(folder) / "trials.csv")["seconds"].sum()


def main(*folders: str) -> None:
    starts = {
        '`python -c "import pandas"`': (sys.executable, "-c", "import pandas"),
        "`tfkg --help`": (*TFKG, "--help"),
        "`tfkg data toy`": (*TFKG, "data", "toy"),
        "`tfkg models`, which loads TensorFlow": (*TFKG, "models"),
    }
    rows = [[name, f"{process_seconds(*command):.2f}"] for name, command in starts.items()]
    few, many = map(sweep_overhead, TRIALS)
    rows.append([f"a sweep of {TRIALS[0]} trials, beyond its fits", f"{few:.2f}"])
    rows.append(
        ["each further trial, beyond its fit", f"{(many - few) / (TRIALS[1] - TRIALS[0]):.2f}"]
    )
    print_table(["Start-up", "Seconds"], rows)
    importlib.import_module("tfkg.backend").load_tensorflow()  # so that no first call pays for it

    with tempfile.TemporaryDirectory() as scratch:
        columns = [timings(folder, Path(scratch)) for folder in folders]
    records = [tfkg.load_run(folder).record for folder in folders]
    print_table(
        ["Seconds", *(f"{record.model}, {record.data}" for record in records)],
        [[name, *(f"{column[name]:.3g}" for column in columns)] for name in columns[0]],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
