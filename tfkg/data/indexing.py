"""From a source's tables to the fields of `Data`."""

from typing import Any

import numpy as np
import pandas as pd

from tfkg.data import cells, interactions
from tfkg.data.catalogue import Catalogue, attributes_by_id
from tfkg.data.graph import Graph, link_graph
from tfkg.data.item_graph import add_attributes
from tfkg.data.options import ReadOptions
from tfkg.data.pairs import Pairs, pair_keys
from tfkg.data.tables import REQUIRED_COLUMNS, UNSPLIT, Source, Table
from tfkg.data.user_triples import without_interactions
from tfkg.errors import TfkgError


def index_source(source: Source, options: ReadOptions) -> dict[str, Any]:
    notes, like = source.notes, dict[str, str]()
    tables = {
        role: cells.standardised(source.tables.pop(role), role, options, like, notes)
        for role in REQUIRED_COLUMNS
        if role in source.tables
    }
    rows = interactions.stack_interactions(tables, options.date_format, notes)
    rows["positive"] = interactions.mark_positives(rows, source, options.min_rating)
    labelled = (rows.pop("label") == 0).any()
    rows["user"], user_ids = pd.factorize(rows.pop("user_id"), sort=True)
    rows["item"], item_ids = pd.factorize(rows.pop("item_id"), sort=True)
    rows = interactions.merge_repeats(rows.drop(columns="rating"), source)
    if not rows["positive"].any():
        raise TfkgError(f"No interaction is a positive. {' '.join(notes)}")
    users, items = rows["user"].to_numpy(), rows["item"].to_numpy()

    if options.k_core is not None:
        if UNSPLIT not in tables:
            raise TfkgError(
                "--k-core is for unsplit data: here the test rows would decide what is trained on."
            )
        rows = rows[interactions.in_k_core(rows, options.k_core, notes)]
        (kept_users, users), (kept_items, items) = (
            np.unique(rows[side], return_inverse=True) for side in ("user", "item")
        )
        user_ids, item_ids = user_ids[kept_users], item_ids[kept_items]
    elif "items" in tables:
        all_ids = _with_listed(item_ids, tables["items"], notes)
        items, item_ids = all_ids.get_indexer(item_ids)[items], all_ids
    pairs = Pairs(users.astype(np.int32), items.astype(np.int32), rows["positive"].to_numpy())

    times = rows["time"].to_numpy()
    return {
        "name": source.name,
        "catalogue": Catalogue(
            user_ids,
            item_ids,
            attributes_by_id(tables.get("users"), "user_id", user_ids),
            attributes_by_id(tables.get("items"), "item_id", item_ids),
        ),
        "graph": _graph(tables, source, user_ids, item_ids, pairs, options),
        "pairs": pairs,
        "times": times if times.max() > times.min() else None,
        "parts": None if UNSPLIT in tables else rows["part"].to_numpy(),
        "benchmark": source.benchmark,
        "task": source.task,
        "negatives": "sampled" if source.negatives_sampled else "labelled" if labelled else "seen",
        "also_seen": Pairs.none(),
        "variants": tuple(dict.fromkeys(source.variants)),
        "notes": tuple(notes),
    }


def _with_listed(item_ids: pd.Index, listed: Table, notes: list[str]) -> pd.Index:
    listed_ids = pd.Index(listed.frame["item_id"].unique())
    all_ids = item_ids.union(listed_ids).sort_values()
    if len(listed_ids) and len(all_ids) == len(item_ids) + len(listed_ids):
        raise TfkgError(
            f"No item of {listed.origin} is in the interactions: it has ids such as "
            f"{listed_ids[0]!r}, and they have "
            f"{item_ids[0]!r}. Check how each file writes its ids, or name the column with "
            "--items-id-column."
        )
    if idle := len(all_ids) - len(item_ids):
        notes.append(f"{idle:,} listed items have no interactions. They stay recommendable.")
    if unlisted := len(all_ids) - len(listed_ids):
        notes.append(
            f"{unlisted:,} items are missing from {listed.origin}. They stay recommendable."
        )
    if repeats := len(listed.frame) - len(listed_ids):
        notes.append(f"{repeats:,} rows of {listed.origin} repeat an item, which keeps one title.")
    return all_ids


def _graph(
    tables: dict[str, Table],
    source: Source,
    user_ids: pd.Index,
    item_ids: pd.Index,
    pairs: Pairs,
    options: ReadOptions,
) -> Graph:
    notes = source.notes
    triples = pd.DataFrame(columns=REQUIRED_COLUMNS["triples"], dtype=str)
    links = tables["links"].frame if "links" in tables else None
    if "triples" in tables:
        triples = tables.pop("triples").frame
        if not source.benchmark:
            keys = pair_keys(pairs.users, pairs.items)
            triples = without_interactions(triples, links, user_ids, item_ids, keys, notes)
    graph = link_graph(triples, links, item_ids, notes)
    if "items" in tables and (source.item_graph or not source.benchmark):
        graph = add_attributes(graph, tables["items"], item_ids, options.date_format, notes)
    degrees = np.bincount(graph.triples[:, ::2].ravel(), minlength=len(item_ids))
    if len(graph) and (outside := (degrees[: len(item_ids)] == 0).sum()):
        notes.append(f"{outside:,} items are outside the graph. They stay recommendable.")
    return graph
