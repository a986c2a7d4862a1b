"""Writes ml-100k-split, RecBole's own split of the copy that it ships, in the table layout.

It runs in RecBole's environment: python -m benchmarks.peer.recbole_split FOLDER
"""

import shutil
import sys
from pathlib import Path

import pandas as pd
from recbole.config import Config
from recbole.data import create_dataset
from recbole.utils import init_seed


def main(folder: Path) -> None:
    config = Config("KGIN", "ml-100k")
    init_seed(config["seed"], config["reproducibility"])
    dataset = create_dataset(config)
    tables = {
        name: pd.DataFrame(
            {
                field: dataset.id2token(field, part[field].numpy())
                for field in ("user_id", "item_id")
            }
        )
        for name, part in zip(("train", "valid", "test"), dataset.build(), strict=True)
    }
    tables["links"] = pd.DataFrame(dataset.item2entity.items(), columns=["item_id", "entity_id"])
    graph = Path(config["data_path"]) / "ml-100k.kg"
    tables["triples"] = pd.read_table(graph, names=["head", "relation", "tail"], header=0)
    scratch = folder.with_suffix(".partial")
    scratch.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(scratch / f"{name}.tsv", sep="\t", index=False)
    shutil.move(scratch, folder)


if __name__ == "__main__":
    main(Path(sys.argv.pop()))
