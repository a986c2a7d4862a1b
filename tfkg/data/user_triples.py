"""Triples that are about users, which could leak held-out interactions through the graph."""

import numpy as np
import pandas as pd

from tfkg.data.pairs import pair_keys

# A relation is the interactions over again if this share of its triples repeat one.
RESTATED_SHARE = 0.8


def without_interactions(
    triples: pd.DataFrame,
    links: pd.DataFrame | None,
    user_ids: pd.Index,
    item_ids: pd.Index,
    keys: np.ndarray,
    notes: list[str],
) -> pd.DataFrame:
    """Sets aside the triples that join a user to an item of theirs, and reports others on users.

    Where ids are numbers, user 7 need not be entity 7, so a match counts only if most of the
    relation's triples match too.

    Args:
        keys: the sorted `pair_keys` of all interactions.
    """
    codes, names = pd.factorize(pd.concat([triples["head"], triples["tail"]]))
    as_user, as_item = user_ids.get_indexer(names), item_ids.get_indexer(names)
    if links is not None:
        linked = names.get_indexer(links["entity_id"])
        as_item[linked[linked >= 0]] = item_ids.get_indexer(links["item_id"])[linked >= 0]
    surely_user = (as_user >= 0) & (as_item < 0) & ~np.asarray(names.str.isdecimal())
    heads, tails = np.split(codes, 2)

    about_user = surely_user[heads] | surely_user[tails]
    relations, leaking = pd.factorize(triples["relation"])[0], np.zeros(len(triples), bool)
    for users, items in ((heads, tails), (tails, heads)):
        rows = np.flatnonzero((as_user[users] >= 0) & (as_item[items] >= 0))
        wanted = pair_keys(as_user[users[rows]], as_item[items[rows]])
        restates = np.zeros(len(triples), bool)
        restates[rows] = keys.take(np.searchsorted(keys, wanted), mode="clip") == wanted
        shares = np.bincount(relations, restates) / np.bincount(relations)
        leaking |= restates & (about_user | (shares[relations] >= RESTATED_SHARE))
    if leaking.any():
        named = ", ".join(sorted(triples["relation"][leaking].unique())[:5])
        notes.append(
            f"{leaking.sum():,} triples about users ({named}) repeat an interaction, and were "
            "set "
            "aside, so that the graph cannot leak held-out ones."
        )
    if others := (about_user & ~leaking).sum():
        notes.append(
            f"{others:,} triples are about users. There a user is an entity like any other, not "
            "tied to their history."
        )
    return triples[~leaking]
