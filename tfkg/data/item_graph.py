"""Turns an item table into triples: a column is a relation, and each of its values an entity."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from tfkg.data import values
from tfkg.data.cells import as_text
from tfkg.data.columns import plain
from tfkg.data.graph import Graph, sorted_triples
from tfkg.data.tables import Table

BINS = 10
ISO_DATE, NUMBER = r"\d{4}-\d\d-\d\d", r"-?(0|[1-9]\d*)(\.\d+)?(e[+-]\d+)?"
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
            dates = _dates(table, name, text, date_format)
            if dates.notna().all():
                return _binned(
                    values.by_row(places, dates),
                    table,
                    lambda at: str(pd.Timestamp(at, unit="s").date()),
                )
    return _listed(table, name), "values"


def _listed(table: Table, name: str) -> pd.Series:
    return as_text(table.frame[name]).str.split("|").explode().str.strip()


def _dates(table: Table, name: str, text: pd.Series, date_format: str | None) -> pd.Series:
    year_first = text.str.match(r"\d{4}").all()
    return values.parse_dates(table, name, text, None if year_first else date_format)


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


def _entity_names(relations: pd.Series | str, cells: pd.Series, others: pd.Index) -> pd.Series:
    # A word that the user's own triples use is that entity. A number could be anything.
    is_known = cells.isin(others) & ~cells.str.fullmatch(r"[\d.]+")
    return cells.where(is_known, relations + ": " + cells)


def _extended(graph: Graph, facts: pd.DataFrame, n_items: int) -> Graph:
    others = graph.entity_ids[n_items:]
    names = _entity_names(facts["relation"], facts["value"], others)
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


def facts_in_terms_of(
    graph: Graph, n_items: int, table: Table, date_format: str | None, notes: list[str]
) -> pd.DataFrame:
    """A later item table's (item_id, relation number, entity name), as `add_attributes` has it."""
    relation_of = {plain(name): n for n, name in enumerate(graph.relation_ids)}
    facts = []
    for column in sorted(set(table.frame.columns) - {"item_id", "title"}):
        if (number := relation_of.get(plain(column))) is None:
            notes.append(f"The column {column!r} was set aside: the run has no such relation.")
            continue
        relation = graph.relation_ids[number]
        tails = graph.entity_ids[np.unique(graph.triples[graph.triples[:, 1] == number, 2])]
        names = _nearest_range(table, column, relation, tails, date_format)
        if names is None:
            cells = _listed(table, column)
            names = _entity_names(relation, cells[cells != ""], graph.entity_ids[n_items:])
        item_ids = table.frame["item_id"][names.index]
        facts.append(pd.DataFrame({"item_id": item_ids, "relation": number, "entity": names}))
    return pd.concat(facts or [pd.DataFrame(columns=["item_id", "relation", "entity"])])


def _nearest_range(
    table: Table, column: str, relation: str, tails: pd.Index, date_format: str | None
) -> pd.Series | None:
    """Each cell's entity, if the relation's entities are numbers or dates, or ranges of them."""
    spans = pd.Series(tails.str.removeprefix(f"{relation}: "))
    are_dates = spans.str.fullmatch(rf"{ISO_DATE}( to {ISO_DATE})?").all()
    are_numbers = spans.str.fullmatch(rf"{NUMBER}( to {NUMBER})?").all()
    if CODE_NAME.search(relation) or not (are_dates or are_numbers) or (spans == tails).any():
        return None
    ends = [spans.str.split(" to ").str[end] for end in (0, -1)]
    places, text = values.distinct_text(table, column)
    if are_dates:
        low, high = (values.parse_dates(table, column, each, "%Y-%m-%d") for each in ends)
        parsed = _dates(table, column, text, date_format)
    else:
        low, high = (each.astype(float) for each in ends)
        parsed = values.parse_numbers(table, column, text)
    cells = pd.Series(values.by_row(places, parsed), table.frame.index).dropna()
    order = np.argsort(low.to_numpy())
    borders = (high.to_numpy()[order][:-1] + low.to_numpy()[order][1:]) / 2
    return pd.Series(tails[order][np.searchsorted(borders, cells)], cells.index)
