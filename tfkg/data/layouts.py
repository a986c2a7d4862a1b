"""Recognises a folder's layout by its file names, and reads it."""

import csv
import functools
from pathlib import Path

import numpy as np
import pandas as pd

from tfkg.data.formats import TABLE_SUFFIXES, read_table
from tfkg.data.mkr import read_mkr_layout
from tfkg.data.options import ReadOptions
from tfkg.data.reading import find_file, read_delimited, read_lines
from tfkg.data.tables import PARTS, REQUIRED_COLUMNS, UNSPLIT, Source, Table
from tfkg.errors import TfkgError


def read_folder(folder: Path, name: str, options: ReadOptions) -> Source:
    table_layout = functools.partial(_read_table_layout, options=options)
    for read_layout in (table_layout, _read_kgin_layout, _read_recbole_layout, read_mkr_layout):
        source = Source(name, {})
        if read_layout(folder, source):
            return source
    raise TfkgError(
        f"{folder} holds no interactions. Expected a table named interactions or train, or KGIN's, "
        "RecBole's or MKR's files. Give a file of another name as --interactions."
    )


def _read_table_layout(folder: Path, source: Source, options: ReadOptions) -> bool:
    paths = {
        role: path
        for role in REQUIRED_COLUMNS
        if (path := find_file(folder, *(role + suffix for suffix in TABLE_SUFFIXES)))
    }
    if UNSPLIT not in paths and "train" not in paths:
        return False
    source.tables.update({role: read_table(path, role, options) for role, path in paths.items()})
    return True


def _read_kgin_layout(folder: Path, source: Source) -> bool:
    if not find_file(folder, "train.txt"):
        return False
    source.benchmark = True
    for part in PARTS:
        if path := find_file(folder, f"{part}.txt"):
            source.tables[part] = _read_item_lists(path)
    graph = find_file(folder, "kg_final.txt")
    if not graph and (graph := find_file(folder, "kg_partial*.txt")):
        source.variants.append("partial graph")
    if graph:
        triples = read_delimited(graph, r"\s+", list(REQUIRED_COLUMNS["triples"]))
        if path := find_file(folder, "relation_list.txt"):
            rows = (line.strip().rpartition(" ") for line in read_lines(path)[1:])
            names = {number: name for name, _, number in rows}
            numbers = triples.frame["relation"]
            triples.frame["relation"] = numbers.map(names).fillna(numbers)
        source.tables["triples"] = triples
    return True


def _read_item_lists(path: Path) -> Table:
    """Each line is a user followed by their items."""
    lines = pd.Series(read_lines(path), dtype=str)
    if lines.str.contains("[,;]").any():
        raise TfkgError(
            f"{path} should hold a user and their items on each line, parted by spaces. "
            "If it is a table, name it .csv."
        )
    cells = [line.split() for line in lines]
    counts = [max(len(row) - 1, 0) for row in cells]
    frame = pd.DataFrame(
        {
            "user_id": pd.array([row[0] if row else "" for row in cells], str).repeat(counts),
            "item_id": pd.array([item for row in cells for item in row[1:]], str),
        },
        index=np.repeat(np.arange(1, len(cells) + 1), counts),
    )
    return Table(frame, str(path))


RECBOLE_COLUMNS = {"head_id": "head", "relation_id": "relation", "tail_id": "tail"}
RECBOLE_FILES = {"triples": "*.kg", "links": "*.link", "items": "*.item", "users": "*.user"}


def _read_recbole_layout(folder: Path, source: Source) -> bool:
    if find_file(folder, "*.train.inter"):
        patterns = {part: f"*.{part}.inter" for part in PARTS}
    elif find_file(folder, "*.inter"):
        patterns = {UNSPLIT: "*.inter"}
    else:
        return False
    source.benchmark = True
    for role, pattern in (patterns | RECBOLE_FILES).items():
        if path := find_file(folder, pattern):
            table = read_delimited(path, "\t", quoting=csv.QUOTE_NONE)
            fields = [column.partition(":")[0] for column in table.frame.columns]
            table.frame.columns = pd.Index([RECBOLE_COLUMNS.get(name, name) for name in fields])
            source.tables[role] = table
    return True
