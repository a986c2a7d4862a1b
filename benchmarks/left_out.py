"""Data with some users or items left out of training, to be met later as newcomers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tfkg.data import Data, Graph, Pairs, Split
from tfkg.data.catalogue import Catalogue
from tfkg.data.graph import sorted_triples


def drawn(size: int, share: float) -> np.ndarray:
    """True for a fixed, random share of the positions."""
    return np.random.default_rng(0).permutation(size) < share * size


def as_data(data: Data, split: Split, users: np.ndarray, items: np.ndarray) -> Data:
    """The rows and triples that touch none of the marked users and items, already split."""
    graph, catalogue = data.graph, data.catalogue
    kept = np.append(~items, np.ones(graph.n_entities - len(items), bool))
    entity_of, user_of = np.cumsum(kept) - 1, np.cumsum(~users) - 1
    triples = graph.triples[kept[graph.triples[:, ::2]].all(axis=1)]
    triples[:, ::2] = entity_of[triples[:, ::2]]

    parts = (split.train.pairs, split.valid, split.test)
    rows = pd.concat(pd.DataFrame(vars(part)).assign(part=n) for n, part in enumerate(parts))
    rows = rows[~users[rows["users"]] & ~items[rows["items"]]].sort_values(["users", "items"])
    return replace(
        data,
        catalogue=Catalogue(
            catalogue.user_ids[~users],
            catalogue.item_ids[~items],
            catalogue.users[~users].reset_index(drop=True),
            catalogue.items[~items].reset_index(drop=True),
        ),
        graph=Graph(sorted_triples(triples), graph.entity_ids[kept], graph.relation_ids),
        pairs=Pairs.of(user_of[rows["users"]], entity_of[rows["items"]], rows["labels"].to_numpy()),
        parts=rows["part"].to_numpy(),
        times=None,
    )
