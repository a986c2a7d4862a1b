"""From a log's rows and tables to the fields of `Data`."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tfkg.data import interactions
from tfkg.data.catalogue import Catalogue
from tfkg.data.event_log import EventLog
from tfkg.data.graph import Graph
from tfkg.data.interactions import Reduced
from tfkg.data.io.tables import Source, Table
from tfkg.data.kg.building import add_triples, item_links
from tfkg.data.kg.iris import shorten_iris
from tfkg.data.kg.items.column import attributes_by_id
from tfkg.data.kg.items.log import Log
from tfkg.data.kg.items.screening import NOT_ATTRIBUTES, set_aside
from tfkg.data.kg.user_triples import drop_interactions
from tfkg.data.negatives import count_negatives
from tfkg.data.positives import mark_positives, rating_rule
from tfkg.errors import TfkgError


def preprocess(event_log: EventLog) -> dict[str, Any]:
    products = event_log.of_products()
    source, options, rows = products.source, products.options, products.rows
    notes, protocol = source.notes, source.protocol
    rule = rating_rule(rows, source, options.min_rating)
    liked = mark_positives(rows, rule, notes)
    reduced = _reduce(rows, liked, source)
    log = _evidence(products, liked)
    (pairs, times, parts, events), user_ids, item_ids = _number(reduced, products)
    catalogue, graph, triples = _describe(products, log, user_ids, item_ids)
    event_log = event_log.screened(catalogue.items.columns, triples)
    if protocol.draws_negatives:
        notes.append(
            f"{count_negatives(pairs, len(item_ids)):,} unrated items are drawn as negatives."
        )
    is_split = parts[0] != interactions.NO_PART
    timed = events.times.max() > events.times.min()
    has_zeros = "label" in rows and (rows["label"] == 0).any()
    return {
        "name": source.name,
        "catalogue": catalogue,
        "graph": graph,
        "pairs": pairs,
        "times": times if timed else None,
        "events": events if timed or np.ptp(events.strengths[events.strengths > 0]) else None,
        "log": event_log if timed and event_log.dated and not is_split else None,
        "rating_rule": rule,
        "options": options,
        "parts": parts if is_split else None,
        "protocol": replace(protocol, refit=False) if is_split else protocol,
        "labelled": bool(has_zeros) and not protocol.sampled_negatives,
        "variants": tuple(dict.fromkeys(source.variants)),
        "notes": tuple(notes),
    }


def _reduce(rows: pd.DataFrame, liked: np.ndarray, source: Source) -> Reduced:
    if len(rows):
        reduced = interactions.reduce_to_pairs(rows, liked, source.notes, source.variants)
        if reduced.pairs.labels.any():
            return reduced
    raise TfkgError(f"No interaction is a positive. {' '.join(source.notes)}")


def _evidence(event_log: EventLog, liked: np.ndarray) -> Log:
    """Every row, whatever the k-core leaves out."""
    rows = event_log.rows
    user_ids, users = _numbering(event_log.user_ids, np.bincount(rows["user"]) > 0)
    item_ids, items = _numbering(event_log.item_ids, np.bincount(rows["item"]) > 0)
    columns = {
        "user": users[rows["user"]],
        "item": items[rows["item"]],
        "positive": liked,
        "rating": rows.get("rating", np.float32("nan")),
        "time": rows["time"],
    }
    return Log(pd.DataFrame(columns, copy=False), user_ids, item_ids)


def _number(reduced: Reduced, event_log: EventLog) -> tuple[Reduced, pd.Index, pd.Index]:
    """Ids are those of these rows alone, so that a later user or item changes nothing."""
    pairs, times, parts, events = reduced
    k_core, notes = event_log.options.k_core, event_log.source.notes
    if k_core is not None:
        if parts[0] != interactions.NO_PART:
            raise TfkgError(
                "--k-core is for unsplit data: here the test rows would decide what is trained on."
            )
        kept = interactions.in_k_core(pairs, k_core, notes)
        pairs, times, parts = pairs[kept], times[kept], parts[kept]
        events = events.of_pairs(pairs)
    user_ids, users = _numbering(event_log.user_ids, np.bincount(pairs.users) > 0)
    item_ids, items = _numbering(event_log.item_ids, np.bincount(pairs.items) > 0)
    if k_core is None and "items" in event_log.tables:
        item_ids = _add_listed_items(item_ids, event_log.tables["items"], notes)
        items = item_ids.get_indexer(event_log.item_ids).astype(np.int32)
    pairs = replace(pairs, users=users[pairs.users], items=items[pairs.items])
    if len(events) == len(pairs):  # no pair repeats, so they can share their arrays
        events, times = replace(events, users=pairs.users, items=pairs.items), events.times
    else:
        events = replace(events, users=users[events.users], items=items[events.items])
    return Reduced(pairs, times, parts, events), user_ids, item_ids


def _numbering(ids: pd.Index, kept: np.ndarray) -> tuple[pd.Index, np.ndarray]:
    """The kept ids, and each id's number among them."""
    return ids[np.flatnonzero(kept)], (np.cumsum(kept) - 1).astype(np.int32)


def _describe(
    event_log: EventLog, log: Log, user_ids: pd.Index, item_ids: pd.Index
) -> tuple[Catalogue, Graph, pd.Index]:
    """The last is the index of the given triples that were kept."""
    source, tables, notes = event_log.source, dict(event_log.tables), event_log.source.notes
    if source.protocol.shorten_iris:
        shorten_iris(tables, item_ids, notes)
    graph, triples = _graph(tables, source, log, item_ids)
    described = pd.DataFrame(index=pd.RangeIndex(len(item_ids)))
    if (items := tables.get("items")) and source.protocol.item_graph:
        from tfkg.data.kg.items.table import add_item_table  # it loads SciPy

        graph, described = add_item_table(graph, items, source, log, item_ids, event_log.options)
    elif items:
        why = "a benchmark's item table joins the graph only if it is given as --items"
        unused = set(items.frame.columns) - NOT_ATTRIBUTES - {"category"}
        notes.extend(set_aside(name, why) for name in sorted(unused))
        described = attributes_by_id(items, "item_id", item_ids)
    degrees = np.bincount(graph.triples[:, ::2].ravel(), minlength=len(item_ids))
    if len(graph) and (outside := (degrees[: len(item_ids)] == 0).sum()):
        notes.append(f"{outside:,} items are outside the graph. They stay recommendable.")
    user_table = attributes_by_id(tables.get("users"), "user_id", user_ids)
    unused = pd.DataFrame()
    if items and not event_log.is_flat:
        others = items.frame.drop(columns=described.columns, errors="ignore")
        unused = attributes_by_id(replace(items, frame=others), "item_id", item_ids)
    return Catalogue(user_ids, item_ids, user_table, described, unused), graph, triples


def _add_listed_items(item_ids: pd.Index, listed: Table, notes: list[str]) -> pd.Index:
    listed_ids = pd.Index(listed.frame["item_id"].unique())
    all_ids = item_ids.union(listed_ids).sort_values()
    if len(listed_ids) and len(all_ids) == len(item_ids) + len(listed_ids):
        raise TfkgError(
            f"No item of {listed.origin} is in the interactions: it has ids such as "
            f"{listed_ids[0]!r}, and they have {item_ids[0]!r}. Check how each file writes its "
            "ids, or name the column with --items-id-column."
        )
    if idle := len(all_ids) - len(item_ids):
        notes.append(f"{idle:,} listed items have no interactions. They stay recommendable.")
    if unlisted := len(all_ids) - len(listed_ids):
        notes.append(
            f"{unlisted:,} items are missing from {listed.origin}. They stay recommendable."
        )
    if repeats := len(listed.frame) - len(listed_ids):
        notes.append(
            f"{repeats:,} rows of {listed.origin} repeat an item, which keeps its usual title."
        )
    return all_ids


def _graph(
    tables: dict[str, Table], source: Source, log: Log, item_ids: pd.Index
) -> tuple[Graph, pd.Index]:
    links, notes = tables["links"].frame if "links" in tables else None, source.notes
    graph, linked = (
        Graph(np.empty((0, 3), np.int32), item_ids, item_ids[:0]),
        item_links(links, item_ids),
    )
    if absent := (linked < 0).sum():
        notes.append(f"{absent:,} links name an item that is not in the data, and were set aside.")
    if "triples" not in tables:
        return graph, pd.RangeIndex(0)
    triples = tables.pop("triples").frame
    if source.protocol.leak_guard:
        triples = drop_interactions(triples, links, log, item_ids, notes)
    return add_triples(graph, len(item_ids), triples, linked, notes), triples.index
