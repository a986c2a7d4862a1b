"""Gives a table our column names, and makes its ids clean text."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tfkg.data.columns import OPTIONAL_COLUMNS, OWN_ID, find_columns
from tfkg.data.options import ReadOptions
from tfkg.data.tables import REQUIRED_COLUMNS, Table
from tfkg.errors import TfkgError

MAX_COLUMNS = 1000
MAX_ID_LENGTH = 2000
TOTALS = ("total", "totals", "total:", "grand total")
ID_FAULTS = {
    r"[\r\n]": "runs over several lines. Is a quote left open?",
    r"^\d[.,]\d+E\+\d\d$": "was rounded by a spreadsheet. Export that column as text.",
}


def _cell_text(cell: object) -> object:
    if isinstance(cell, list | tuple | set | np.ndarray):
        return "|".join(map(str, cell))
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def as_text(column: pd.Series) -> pd.Series:
    """Missing cells are empty, and lists are joined by bars."""
    # One missing value is enough for pandas to turn integer ids into floats.
    if pd.api.types.is_float_dtype(column) or (
        column.dtype.kind == "O" and not pd.api.types.is_string_dtype(column)
    ):
        column = pd.Series(list(map(_cell_text, column)), column.index, object)
    return column.astype(str).fillna("").str.strip()


def standardised(
    table: Table, role: str, options: ReadOptions, like: dict[str, str], notes: list[str]
) -> Table:
    """Renames the role's columns, and sets aside the rows that lack an id.

    Args:
        like: what earlier tables called their columns. This table's names are added to it.
    """
    names = [str(name).strip() for name in table.frame.columns]
    if len(names) > MAX_COLUMNS:
        raise TfkgError(
            f"{table.origin} has {len(names):,} columns, and the limit is {MAX_COLUMNS:,}."
        )
    found = find_columns(names, role, options, table.origin, like)
    like.update(found | like)
    if renamed := [f"{theirs!r} is the {ours}" for ours, theirs in found.items() if ours != theirs]:
        notes.append(f"In {table.origin}, {', '.join(renamed)}.")

    required, columns = list(REQUIRED_COLUMNS[role]), {}
    ours = {theirs: name for name, theirs in found.items()}
    for n, name in enumerate(names):
        if name in ours:
            columns[ours[name]] = table.frame.iloc[:, n]
        elif role in OWN_ID and name:
            taken = name in columns or name in (*required, *OPTIONAL_COLUMNS.get(role, ()))
            columns[f"{name} ({n + 1})" if taken else name] = table.frame.iloc[:, n]
    frame = pd.DataFrame(columns | {name: as_text(columns[name]) for name in required})

    empty = (frame[required] == "").any(axis=1)
    set_aside = {
        "rows with an empty id": (table.frame[empty].apply(as_text) != "").any(axis=1),
        "repeats of the header": (frame[required] == [found[name] for name in required]).all(
            axis=1
        ),
    }
    if role == "items":
        set_aside["rows of totals"] = frame["item_id"].str.lower().isin(TOTALS)
    for what, rows in set_aside.items():
        if rows.any():
            notes.append(
                f"{rows.sum():,} {what} were set aside (first: {table.where(rows.idxmax())})."
            )
            empty[rows.index[rows]] = True
    table = replace(table, frame=frame[~empty])
    for name in required:
        _check_ids(table, name)
    return table


def _check_ids(table: Table, name: str) -> None:
    ids = table.frame[name]
    for pattern, fault in ID_FAULTS.items():
        table.refuse(ids.str.contains(pattern), name, fault)
    table.refuse(ids.str.len() > MAX_ID_LENGTH, name, f"is over {MAX_ID_LENGTH:,} characters long.")
