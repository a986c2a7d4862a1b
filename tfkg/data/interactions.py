"""Interaction tables to one row per pair: which are positives, and which part each is in."""

import numpy as np
import pandas as pd

from tfkg.data import cells
from tfkg.data.pairs import pair_keys
from tfkg.data.tables import PARTS, UNSPLIT, Source, Table
from tfkg.errors import TfkgError

TRAIN, VALID, TEST = range(3)
NO_PART = -1
OVERLAP_VARIANT = "train-test overlap removed"


def stack_interactions(tables: dict[str, Table]) -> pd.DataFrame:
    """All interaction rows, with columns user_id, item_id, part, label, rating and time."""
    given = [role for role in (UNSPLIT, *PARTS) if role in tables]
    if UNSPLIT in given and len(given) > 1:
        origins = " and ".join(tables[role].origin for role in given[:2])
        raise TfkgError(f"Both {origins} were given. Give unsplit interactions, or a split.")
    frames = []
    for role in given:
        table = tables[role]
        frames.append(
            table.frame[["user_id", "item_id"]].assign(
                part=np.int8(NO_PART if role == UNSPLIT else PARTS.index(role)),
                label=cells.labels(table) if "label" in table.frame else np.nan,
                rating=cells.ratings(table) if "rating" in table.frame else np.nan,
                time=cells.timestamps(table) if "timestamp" in table.frame else 0.0,
            )
        )
    if frames[0].empty:
        raise TfkgError(f"{tables[given[0]].origin} holds no interactions.")
    return pd.concat(frames, ignore_index=True)


def mark_positives(rows: pd.DataFrame, source: Source, min_rating: float | None) -> np.ndarray:
    """Applies the label and rating rules, and notes which applied."""
    label, rating = rows["label"].to_numpy(), rows["rating"].to_numpy()
    min_rating = source.min_rating if min_rating is None else min_rating
    positive = label != 0
    if not positive.all():
        source.notes.append(f"{(~positive).sum():,} rows have label 0, and are not positives.")
    # The scale is read from training rows, so that a test file cannot move it.
    scale = rating[(rows["part"].to_numpy() <= TRAIN) & ~np.isnan(rating)]
    if min_rating is not None:
        if not len(scale):
            raise TfkgError("A minimum rating was given, but the interactions have no ratings.")
        low, rule = rating < min_rating, f"below {min_rating:g}"
    elif len(scale) and np.ptp(scale) > 0 and not source.benchmark and np.isnan(label).all():
        bottom, top = _rating_scale(scale)
        middle = (bottom + top) / 2
        low = rating <= middle
        rule = f"{middle:g} or less on a scale of {bottom:g} to {top:g} (--min-rating changes this)"
    else:
        return positive
    source.notes.append(f"{low.sum():,} rows are rated {rule}: seen, but not positives.")
    return positive & ~low


def _rating_scale(ratings: np.ndarray) -> tuple[float, float]:
    # A file that holds only fours and fives is still on a scale that starts at one.
    return min(float(ratings.min()), 1.0), float(ratings.max())


def merge_repeats(rows: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Keeps one row per pair: that of the last part, then the latest, then a positive."""
    keys = pair_keys(rows["user"].to_numpy(), rows["item"].to_numpy())
    part = rows["part"].to_numpy()
    order = np.lexsort((rows["positive"], rows["time"], part, keys))
    keys, part = keys[order], part[order]
    same_pair = keys[1:] == keys[:-1]
    same_part = part[1:] == part[:-1]
    if repeats := (same_pair & same_part).sum():
        source.notes.append(f"{repeats:,} repeated interactions count once.")
    if overlap := (same_pair & ~same_part).sum():
        source.notes.append(
            f"{overlap:,} pairs are in more than one of train, valid and test, and stay only in "
            "the last."
        )
        source.variants.append(OVERLAP_VARIANT)
    return rows.iloc[order[np.append(~same_pair, True)]]
