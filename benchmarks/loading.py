"""Times `tfkg data` on generated CSV files of two sizes: python -m benchmarks.loading."""

import multiprocessing
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from benchmarks.timing import run_tfkg

INTERACTIONS, TRIPLES = 10_000_000, 5_000_000
USERS, ITEMS, ENTITIES = 1_000_000, 300_000, 1_000_000


def generate(folder: Path, scale: float) -> None:
    rng = np.random.default_rng(0)

    def ids(prefix: str, count: float, rows: int) -> pa.Array:
        skewed = (rng.random(int(rows * scale)) ** 2 * count).astype(int)
        return compute.binary_join_element_wise(prefix, pa.array(skewed).cast(pa.string()), "-")

    tables = {
        "interactions": {
            "user_id": ids("customer", USERS * scale, INTERACTIONS),
            "item_id": ids("sku", ITEMS * scale, INTERACTIONS),
            "timestamp": rng.integers(1.6e9, 1.7e9, int(INTERACTIONS * scale)).astype(
                "datetime64[s]"
            ),
        },
        "triples": {
            "head": ids("sku", ITEMS * scale, TRIPLES),
            "relation": ids("relation", 30, TRIPLES),
            "tail": ids("entity", ENTITIES * scale, TRIPLES),
        },
    }
    for name, columns in tables.items():
        csv.write_csv(pa.table(columns), folder / f"{name}.csv")


def main() -> None:
    for scale in (0.1, 1):
        with tempfile.TemporaryDirectory() as folder:
            # In a process of its own, because a child's peak memory starts from its parent's.
            writer = multiprocessing.Process(target=generate, args=(Path(folder), scale))
            writer.start()
            writer.join()
            cost = run_tfkg("data", folder)
        sizes = f"{INTERACTIONS * scale:,.0f} interactions, {TRIPLES * scale:,.0f} triples"
        print(f"{sizes}: {cost['seconds']:.1f} s, {cost['gigabytes']:.2f} GB")


if __name__ == "__main__":
    main()
