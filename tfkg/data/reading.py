"""One file to one table of text."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from tfkg.data.tables import Table
from tfkg.errors import TfkgError

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")


def find_file(folder: Path, *patterns: str) -> Path | None:
    """The one file in `folder` that matches a pattern, gzipped or not."""
    found = sorted(
        path for pattern in patterns for end in ("", ".gz") for path in folder.glob(pattern + end)
    )
    if len(found) > 1:
        names = " and ".join(path.name for path in found)
        raise TfkgError(f"{folder} holds both {names}. Keep only the one to be read.")
    return found[0] if found else None


@contextmanager
def naming_faults(path: Path) -> Iterator[None]:
    """Turns a reader's failure into an error that names the file."""
    try:
        yield
    except TfkgError:
        raise
    except UnicodeDecodeError as fault:
        raise TfkgError(f"{path} is not UTF-8 text. Save it as UTF-8.") from fault
    except (ValueError, OSError, EOFError, zlib.error, zipfile.BadZipFile) as fault:
        raise TfkgError(f"{path} cannot be read: {str(fault).strip()}") from fault


def read_lines(path: Path) -> list[str]:
    opener = gzip.open if path.suffix == ".gz" else open
    with naming_faults(path), opener(path, "rt", encoding="utf-8-sig") as file:
        return list(file)


def read_delimited(path: Path, sep: str, names: list[str] | None = None, **options: Any) -> Table:
    """Reads every cell as text. Without `names`, the first line is the header."""
    with naming_faults(path):
        # The header is read as a row: pandas would take a surplus column for an index.
        frame = pd.read_csv(
            path,
            sep=sep,
            header=None,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            **options,
        )
    frame.index += 1
    if names is None:
        names, frame = [name.strip() for name in frame.iloc[0]], frame.iloc[1:]
    if frame.shape[1] != len(names):
        raise TfkgError(f"{path} has {frame.shape[1]} columns. Expected: {', '.join(names)}.")
    return Table(frame.set_axis(names, axis=1), str(path))


def read_table(path: Path) -> Table:
    kind = Path(path.name.removesuffix(".gz")).suffix
    if kind == ".parquet":
        with naming_faults(path), (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            return frame_table(pd.read_parquet(file, dtype_backend="pyarrow"), str(path))
    return read_delimited(path, "\t" if kind == ".tsv" else ",")


def frame_table(frame: pd.DataFrame, origin: str) -> Table:
    return Table(frame.set_axis(pd.RangeIndex(1, len(frame) + 1)), origin, unit="row")
