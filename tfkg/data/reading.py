"""Opens files, and reads delimited text with every cell as it was typed."""

import csv
import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pandas as pd
from python_calamine import CalamineError

from tfkg.data.tables import Table
from tfkg.errors import TfkgError

MAX_FILE_BYTES = 10**10
ROWS_PER_CHUNK = 500_000
READER_FAULTS = (
    ValueError,
    OSError,
    EOFError,
    csv.Error,
    zlib.error,
    zipfile.BadZipFile,
    CalamineError,
)


def find_file(folder: Path, *patterns: str) -> Path | None:
    """The one file in `folder` that matches a pattern, in any letter case, gzipped or not."""
    found = sorted(
        path
        for path in folder.iterdir()
        if path.name[0] != "."
        and any(
            Path(path.name.lower().removesuffix(".gz")).match(each.lower()) for each in patterns
        )
    )
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise TfkgError(f"{folder} holds both {names}. Keep only the one to be read.")
    return found[0] if found else None


def opened(path: Path, mode: str) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, encoding="utf-8-sig" if "t" in mode else None)


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Refuses a file that is too large, and names the file in a reader's failure."""
    if not path.is_file():
        raise TfkgError(f"There is no file {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TfkgError(f"{path} is over the limit of {MAX_FILE_BYTES / 1e9:g} GB for one file.")
    try:
        yield
    except TfkgError:
        raise
    except UnicodeDecodeError as fault:
        with opened(path, "rb") as file:
            line = next(
                (n for n, raw in enumerate(file, 1) if raw.decode(errors="ignore").encode() != raw),
                1,
            )
        raise TfkgError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from fault
    except READER_FAULTS as fault:
        cause = str(fault).strip().removeprefix("Error tokenizing data. C error: ")
        cause = cause.replace(
            "EOF inside string starting at row", "a quote is never closed, after line"
        )
        raise TfkgError(f"{path} cannot be read: {cause}") from fault


def read_lines(path: Path) -> list[str]:
    with naming_faults(path), opened(path, "rt") as file:
        return list(file)


def read_delimited(
    path: Path, sep: str, names: list[str] | None = None, skip: int = 0, **options: Any
) -> Table:
    """Without `names`, the first line after `skip` is the header."""
    # The header is read as a row: pandas would take a surplus column for an index.
    options |= {"header": None, "dtype": str, "na_filter": False, "skip_blank_lines": False}
    with naming_faults(path):
        frame = pd.read_csv(path, sep=sep, skiprows=skip, **options)
    frame.index += 1 + skip
    if names is None:
        names, frame = list(frame.iloc[0]), frame.iloc[1:]
    if frame.shape[1] != len(names):
        raise TfkgError(f"{path} has {frame.shape[1]} columns. Expected: {', '.join(names)}.")
    return Table(frame.set_axis(names, axis=1), str(path), decimal_point=sep != ";")


def frame_table(frame: pd.DataFrame, origin: str) -> Table:
    if not isinstance(frame, pd.DataFrame):
        raise TfkgError(f"{origin} must be a pandas DataFrame, not {type(frame).__name__}.")
    if ids := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(ids)
    return Table(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), origin, unit="row")
