"""Checks a table's columns, and gives its cells their types."""

import numpy as np
import pandas as pd

from tfkg.data.tables import REQUIRED_COLUMNS, Table
from tfkg.errors import TfkgError


def as_text(column: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(column) and (column.dropna() % 1 == 0).all():
        # One missing value is enough for pandas to turn integer ids into floats.
        column = column.astype("Int64")
    return column.astype(str).fillna("").str.strip()


def with_ids(table: Table, role: str, notes: list[str]) -> Table:
    """Makes the role's id columns text, and sets aside the rows in which one is empty."""
    frame, required = table.frame, list(REQUIRED_COLUMNS[role])
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise TfkgError(f"{table.origin} has two columns named {repeated!r}.")
    if missing := [name for name in required if name not in frame]:
        found = ", ".join(map(repr, frame.columns))
        raise TfkgError(f"{table.origin} has no column {missing[0]!r}. Its columns: {found}.")
    frame = frame.assign(**{name: as_text(frame[name]) for name in required})
    empty = (frame[required] == "").any(axis=1)
    filled = (frame[empty].apply(as_text) != "").any(axis=1)
    if filled.any():
        first = table.where(filled.idxmax())
        notes.append(f"{filled.sum():,} rows with an empty id were set aside (first: {first}).")
    return Table(frame[~empty], table.origin, table.unit)


def _checked(table: Table, name: str, values: pd.Series, bad: pd.Series, wanted: str) -> np.ndarray:
    if bad.any():
        line = bad.idxmax()
        raise TfkgError(f"{table.where(line)}: {name} {table.frame[name][line]!r} is not {wanted}.")
    return values.to_numpy(np.float64)


def ratings(table: Table) -> np.ndarray:
    """An empty rating is NaN."""
    text = as_text(table.frame["rating"])
    values = pd.to_numeric(text, errors="coerce")
    return _checked(table, "rating", values, ~np.isfinite(values) & (text != ""), "a number")


def labels(table: Table) -> np.ndarray:
    text = as_text(table.frame["label"]).str.lower().replace({"true": "1", "false": "0"})
    values = pd.to_numeric(text, errors="coerce")
    return _checked(table, "label", values, ~values.isin([0, 1]), "0 or 1")


def timestamps(table: Table) -> np.ndarray:
    """Numbers as they are, or ISO dates as seconds."""
    text = as_text(table.frame["timestamp"])
    values = pd.to_numeric(text, errors="coerce")
    if values.isna().all():
        dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        values = (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    wanted = "a time like the others in its column (numbers, or dates such as 2024-01-31)"
    return _checked(table, "timestamp", values, ~np.isfinite(values), wanted)
