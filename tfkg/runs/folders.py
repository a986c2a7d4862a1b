"""Gives a run a folder without ever costing the user what was there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tfkg.errors import TfkgError
from tfkg.files import next_number, remove, scratch_beside
from tfkg.runs.storage import RECORD

DEFAULT_PARENT = Path("runs")
LOGS = "logs"
RUN_ENTRIES = {RECORD, "metrics.json", "weights.npz", "vectors.npz", "data", LOGS}


@contextmanager
def unused_folder(given: Path | None, name: str) -> Iterator[Path]:
    """The given folder, or a new one such as runs/kecain-ml-100k-1, removed if it stays empty."""
    if given:
        yield given
        return
    prefix = re.sub(r"[^\w.-]+", "_", f"{name}-")
    DEFAULT_PARENT.mkdir(exist_ok=True)
    while True:
        folder = DEFAULT_PARENT / f"{prefix}{next_number(DEFAULT_PARENT, prefix)}"
        with suppress(FileExistsError):
            folder.mkdir()
            break
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


@contextmanager
def claimed(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Yields where to write the run. An old run is replaced only once the new one is whole."""
    held = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if held and RECORD not in held:
        raise TfkgError(f"{folder} is not empty, and is not a finished run. Choose another folder.")
    if held and not overwrite:
        raise TfkgError(
            f"{folder} already holds a run. Choose another folder, or pass --overwrite."
        )
    if foreign := sorted(held - RUN_ENTRIES):
        raise TfkgError(f"{folder} also holds {foreign[0]}, which overwriting would delete.")
    if held:
        folder = folder.resolve()
        with scratch_beside(folder) as new, scratch_beside(folder) as old:
            yield new
            folder.rename(old)
            new.rename(folder)
        return
    # Of two trainings that were given one folder, only one can make this.
    (folder / LOGS).mkdir(parents=True)
    try:
        yield folder
    except BaseException:
        if not (folder / RECORD).exists():
            for entry in RUN_ENTRIES:
                remove(folder / entry)
        raise
