"""Turns an item table into triples: a column is a relation, and each of its values an entity."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from tfkg.data import values
from tfkg.data.cells import as_text
from tfkg.data.graph import Graph, sorted_triples
from tfkg.data.tables import Table

BINS = 10
# A few cells such as "on request" do not stop a column from being numbers.
NUMERIC_SHARE = 0.8
# Numbers under such a name are codes, and have no order.
CODE_NAME = re.compile(
    r"(?:^|[\W_])(?i:id|code|zip|ean|upc|gtin|isbn|sku|barcode|postcode)$|[a-z](?:Id|ID|Code)$"
)


def add_attributes(
    graph: Graph, table: Table, item_ids: pd.Index, date_format: str | None, notes: list[str]
) -> Graph:
    """The graph with a triple for each value in each usable column of the item table."""
    items = pd.Series(item_ids.get_indexer(table.frame["item_id"]), table.frame.index)
    facts, treatments = [], []
    for name in sorted(set(table.frame.columns) - {"item_id", "title"}):
        cells, treatment = _values_of(table, name, date_format, notes)
        column = pd.DataFrame({"item": items[cells.index].to_numpy(), "value": cells.to_numpy()})
        column = column[(column["item"] >= 0) & (column["value"] != "")].drop_duplicates()
        if column["value"].duplicated().any():
            facts.append(column.assign(relation=name))
            treatments.append(f"{name} ({column['value'].nunique():,} {treatment})")
        else:
            notes.append(f"The items' column {name!r} was set aside: no two items share a value.")
    if not facts:
        return graph
    notes.append(f"The items' columns became relations: {', '.join(treatments)}.")
    return _extended(
        graph, pd.concat(facts, ignore_index=True).astype({"value": str}), len(item_ids)
    )


def _values_of(
    table: Table, name: str, date_format: str | None, notes: list[str]
) -> tuple[pd.Series, str]:
    """A column's values, several to a line if need be, and what they are."""
    places, text = values.distinct_text(table, name)
    if len(text) and not CODE_NAME.search(name) and not text.str.match(r"0\d+$").any():
        if text.str.fullmatch(r"\W*\d[^a-df-zA-DF-Z]*").mean() >= NUMERIC_SHARE:
            numbers = values.parse_numbers(table, name, text)
            if numbers.notna().mean() >= NUMERIC_SHARE:
                if numbers.isna().any():
                    first = table.where(numbers.isna().idxmax())
                    notes.append(
                        f"Values of {name!r} that are not numbers count as empty (first: {first})."
                    )
                return _binned(values.by_row(places, numbers), table, "{:.15g}".format)
        if (
            text.str.match(rf"\d{{4}}[-/.]\d\d?[-/.]\d|{values.DAY_AND_MONTH}").all()
            or text.str.contains(values.NAMED_MONTH).all()
        ):
            dates = values.parse_dates(
                table, name, text, None if text.str.match(r"\d{4}").all() else date_format
            )
            if dates.notna().all():
                return _binned(
                    values.by_row(places, dates),
                    table,
                    lambda at: str(pd.Timestamp(at, unit="s").date()),
                )
    return as_text(table.frame[name]).str.split("|").explode().str.strip(), "values"


def _binned(
    numbers: np.ndarray, table: Table, show: Callable[[float], str]
) -> tuple[pd.Series, str]:
    """Few numbers that items share stay as they are. Others go into ranges of like size."""
    known = pd.Series(numbers, table.frame.index).dropna()
    n_bins = min(BINS, max(1, len(known) // 3))
    if known.nunique() <= BINS and known.nunique() <= len(known) / 2:
        return known.map(show), "values"
    bins = (known.rank(method="min") - 1) * n_bins // len(known)
    ends = known.groupby(bins).agg(["min", "max"]).map(show)
    return bins.map(ends["min"] + " to " + ends["max"]), "ranges"


def _extended(graph: Graph, facts: pd.DataFrame, n_items: int) -> Graph:
    # A word that the user's own triples use is that entity. A number could be anything.
    others = graph.entity_ids[n_items:]
    is_known = facts["value"].isin(others) & ~facts["value"].str.fullmatch(r"[\d.]+")
    names = facts["value"].where(is_known, facts["relation"] + ": " + facts["value"])
    others = others.append(pd.Index(names.unique()).difference(others).sort_values())
    relation_ids = graph.relation_ids.append(
        pd.Index(facts["relation"].unique()).difference(graph.relation_ids).sort_values()
    )
    added = np.column_stack(
        [
            facts["item"],
            relation_ids.get_indexer(facts["relation"]),
            n_items + others.get_indexer(names),
        ]
    )
    entity_ids = graph.entity_ids[:n_items].append(others)
    return Graph(sorted_triples(np.concatenate([graph.triples, added])), entity_ids, relation_ids)
