"""A file that lists items."""

from pathlib import Path

import pandas as pd

from tfkg.data import cells
from tfkg.data.columns import is_header
from tfkg.data.formats import read_table
from tfkg.data.options import ReadOptions


def read_item_ids(path: Path) -> list[str]:
    """One id to a line, or any table with a column of item ids."""
    options = ReadOptions()
    table = read_table(path, "items", options)
    names = [str(name).strip() for name in table.frame.columns]
    if len(names) == 1 and not is_header(names, "items", options):
        ids = pd.concat([pd.Series(names), cells.as_text(table.frame.iloc[:, 0])])
        return ids[ids != ""].tolist()
    return cells.standardised(table, "items", options, {}, []).frame["item_id"].tolist()
