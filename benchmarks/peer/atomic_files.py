"""Writes a split as RecBole reads it, so that both libraries get the very same rows."""

from pathlib import Path

import numpy as np
import pandas as pd

from tfkg.data import Split


def write_atomic_files(split: Split, folder: Path) -> None:
    def write(suffix: str, **columns: np.ndarray) -> None:
        frame = pd.DataFrame(columns).add_suffix(":token")
        frame.to_csv(folder / f"{folder.name}.{suffix}", sep="\t", index=False)

    folder.mkdir(parents=True, exist_ok=True)
    parts = {"train": split.train.pairs, "valid": split.valid, "test": split.test}
    for name, pairs in parts.items():
        write(f"{name}.inter", user_id=pairs.positives.users, item_id=pairs.positives.items)
    heads, relations, tails = split.train.graph.triples.T
    write("kg", head_id=heads, relation_id=relations, tail_id=tails)
    items = np.arange(split.train.n_items)
    write("link", item_id=items, entity_id=items)
