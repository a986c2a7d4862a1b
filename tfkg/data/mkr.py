"""The layout of MKR's and KGCN's data: preprocessed, or as the rating files were published."""

import csv
from pathlib import Path
from typing import Any

import pandas as pd

from tfkg.data import values
from tfkg.data.reading import find_file, read_delimited
from tfkg.data.tables import REQUIRED_COLUMNS, UNSPLIT, Source, Table
from tfkg.errors import TfkgError

ITEM_MAP = "item_index2entity_id.txt"
MOVIELENS: dict[str, Any] = {"sep": "::", "engine": "python", "encoding": "latin-1"}
LIKED_MOVIE_RATING = 4


def read_mkr_layout(folder: Path, source: Source) -> bool:
    prepared, item_map = find_file(folder, "ratings_final.txt"), find_file(folder, ITEM_MAP)
    if not prepared and not item_map:
        return False
    source.benchmark, source.task = True, "click"
    tables = source.tables
    links = read_delimited(item_map, r"\s+", ["item_id", "entity_id"]) if item_map else None
    if prepared:
        tables[UNSPLIT] = _read_prepared(prepared, links)
        source.negatives_sampled = True
    elif links:
        tables[UNSPLIT] = _read_raw(folder, links, source)
    _read_graph(folder, links, source)
    if links:
        tables["items"] = _catalogue(folder, links)
    if not prepared and (path := find_file(folder, "users.dat")):
        names = ["user_id", "gender", "age", "occupation", "zip_code"]
        tables["users"] = read_delimited(path, names=names, **MOVIELENS)
    return True


def _read_prepared(path: Path, links: Table | None) -> Table:
    """An item's index is its line in the item map, which gives back the publisher's own id."""
    table = read_delimited(path, r"\s+", ["user_id", "item_id", "label"])
    if links:
        indices = table.frame["item_id"]
        id_at = {"": ""} | {str(n): each for n, each in enumerate(links.frame["item_id"])}
        item_ids = indices.map(id_at)
        if item_ids.isna().any():
            line = item_ids.isna().idxmax()
            raise TfkgError(f"{table.where(line)}: {ITEM_MAP} has no item {indices[line]}.")
        table.frame["item_id"] = item_ids
    return table


def _read_raw(folder: Path, links: Table, source: Source) -> Table:
    names = ["user_id", "item_id", "rating"]
    if path := find_file(folder, "ratings.dat"):
        # Split on one colon, which the fast parser can do, and skip the empty cells between.
        table = read_delimited(path, ":", names, usecols=[0, 2, 4])
        source.min_rating = LIKED_MOVIE_RATING
        source.notes.append("Line 1 of ratings.dat is left out, as MKR takes it for a header.")
    elif path := find_file(folder, "user_artists.dat"):
        table = read_delimited(path, "\t", names)
    elif path := find_file(folder, "BX-Book-Ratings.csv"):
        table = read_delimited(path, ";", names, encoding="latin-1")
    else:
        raise TfkgError(
            f"{folder} has {ITEM_MAP} but no ratings_final.txt, ratings.dat, user_artists.dat or "
            "BX-Book-Ratings.csv."
        )
    rows = Table(table.frame.iloc[1:], table.origin)
    linked = rows.frame["item_id"].isin(links.frame["item_id"])
    liked = linked & (values.ratings(rows) >= (source.min_rating or 0))
    kept = linked & rows.frame["user_id"].isin(rows.frame["user_id"][liked].unique())
    source.notes.append(
        f"{(~kept).sum():,} ratings were set aside by MKR's rules: their item is not in the graph, "
        "or their user likes no item that is."
    )
    return Table(rows.frame[kept], table.origin)


def _read_graph(folder: Path, links: Table | None, source: Source) -> None:
    columns = list(REQUIRED_COLUMNS["triples"])
    if links and (path := find_file(folder, "kg.txt")):
        table = read_delimited(path, "\t", columns)
        about_items = table.frame["head"].isin(links.frame["entity_id"])
        if others := (~about_items).sum():
            source.notes.append(
                f"{others:,} triples whose head is no item were set aside, as in MKR."
            )
        source.tables |= {"triples": Table(table.frame[about_items], table.origin), "links": links}
    elif path := find_file(folder, "kg_final.txt"):
        source.tables["triples"] = read_delimited(path, r"\s+", columns)
        if links:
            by_line = links.frame.assign(entity_id=range(len(links.frame)))
            source.tables["links"] = Table(by_line, links.origin)


def _catalogue(folder: Path, links: Table) -> Table:
    titles = pd.DataFrame(columns=["item_id"], dtype=str)
    if path := find_file(folder, "artists.dat"):
        names = ["item_id", "name"]
        titles = read_delimited(path, "\t", names, usecols=[0, 1], quoting=csv.QUOTE_NONE).frame
    elif path := find_file(folder, "movies.dat"):
        titles = read_delimited(path, names=["item_id", "title", "genres"], **MOVIELENS).frame
    return Table(links.frame[["item_id"]].merge(titles, how="left"), links.origin)
