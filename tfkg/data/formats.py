"""A user's own file to a table: CSV, TSV, Parquet, JSON Lines or xlsx."""

import csv
import itertools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from tfkg.data.columns import is_header
from tfkg.data.options import ReadOptions
from tfkg.data.reading import ROWS_PER_CHUNK, frame_table, naming_faults, opened, read_delimited
from tfkg.data.tables import Table
from tfkg.errors import TfkgError

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".jsonl", ".ndjson", ".xlsx")
DELIMITERS = ",;\t|"
LINES_ABOVE_HEADER = 50


def read_table(path: Path, role: str, options: ReadOptions) -> Table:
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind in (".xls", ".ods", ".zip"):
        raise TfkgError(f"{path} is a {kind} file. Save it as .csv or .xlsx.")
    with naming_faults(path):
        if kind == ".parquet":
            with opened(path, "rb") as file:
                return frame_table(pd.read_parquet(file, dtype_backend="pyarrow"), str(path))
        if kind in (".jsonl", ".ndjson", ".json"):
            return _read_json_lines(path)
        if kind == ".xlsx":
            return _read_workbook(path, role, options)
        return _read_text(path, role, options)


def _header_among(
    rows: Sequence[Sequence[str]], role: str, options: ReadOptions
) -> tuple[int, bool]:
    """The first of the fullest rows that name the role's columns, or else of the fullest rows."""
    rows = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    ranks = [(is_header(row, role, options), len(row)) for row in rows]
    best = ranks.index(max(ranks))
    return best, ranks[best][0]


def _read_text(path: Path, role: str, options: ReadOptions) -> Table:
    with opened(path, "rt") as file:
        lines = list(itertools.islice(file, LINES_ABOVE_HEADER))
    if not lines:
        raise TfkgError(f"{path} is empty.")
    readings = list(itertools.product(range(len(lines)), DELIMITERS))
    rows = [
        next(csv.reader([lines[n]], delimiter=sep, skipinitialspace=True), [])
        for n, sep in readings
    ]
    above, sep = readings[_header_among(rows, role, options)[0]]
    return read_delimited(path, sep, skip=above, skipinitialspace=True)


def _read_workbook(path: Path, role: str, options: ReadOptions) -> Table:
    with opened(path, "rb") as file:
        sheets = pd.read_excel(
            file, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
    tables = []
    for name, sheet in sheets.items():
        if len(sheet):
            top = sheet.head(LINES_ABOVE_HEADER).astype(str).to_numpy().tolist()
            above, recognised = _header_among(top, role, options)
            body = sheet.iloc[above + 1 :].set_axis(top[above], axis=1)
            tables.append(
                (
                    recognised,
                    name,
                    Table(body.set_axis(body.index + 1), f"{path}, sheet {name}", "row"),
                )
            )
    # An item table is the sheet that names items but is not the interactions.
    fitting = [each for each in tables if each[0]] or tables[:1]
    if role == "items" and len(fitting) > 1:
        fitting = [
            each for each in fitting if not is_header(list(each[2].frame), "train", options)
        ] or fitting
    if len(fitting) != 1:
        names = " and ".join(name for _, name, _ in fitting) or "none"
        raise TfkgError(f"{path} should have one sheet of {role}, and has {names}.")
    return fitting[0][2]


def _read_json_lines(path: Path) -> Table:
    # Numbers are kept as they were typed, so that the ids 1 and 1.0 stay apart.
    decode = json.JSONDecoder(parse_int=str, parse_float=str).decode

    def records(lines: Iterable[tuple[int, str]]) -> dict[int, dict[str, object]]:
        found = {}
        for number, line in lines:
            try:
                found[number] = decode(line) if line.strip() else {}
            except ValueError as fault:
                raise TfkgError(f"{path}, line {number}: not one JSON object ({fault}).") from None
            if not isinstance(found[number], dict):
                raise TfkgError(f"{path}, line {number}: not one JSON object.")
        return found

    frames = [pd.DataFrame()]
    with opened(path, "rt") as file:
        lines = enumerate(file, 1)
        while chunk := records(itertools.islice(lines, ROWS_PER_CHUNK)):
            frames.append(pd.DataFrame(list(chunk.values()), index=list(chunk)))
    return Table(pd.concat(frames), str(path))
