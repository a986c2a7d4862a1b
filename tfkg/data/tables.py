"""The tables that make up a data set, whatever layout they came in."""

from dataclasses import dataclass, field

import pandas as pd

PARTS = ("train", "valid", "test")
UNSPLIT = "interactions"
REQUIRED_COLUMNS = {
    **dict.fromkeys((UNSPLIT, *PARTS), ("user_id", "item_id")),
    "triples": ("head", "relation", "tail"),
    "links": ("item_id", "entity_id"),
    "items": ("item_id",),
    "users": ("user_id",),
}


@dataclass(frozen=True)
class Table:
    """A frame whose index is the line, or row, at which each record stands in `origin`."""

    frame: pd.DataFrame
    origin: str
    unit: str = "line"

    def where(self, line: object) -> str:
        return f"{self.origin}, {self.unit} {line}"


@dataclass
class Source:
    """Tables by role (the keys of `REQUIRED_COLUMNS`), and what is known about them.

    Attributes:
        benchmark: every row is a positive unless labelled otherwise, and splits are random.
        variants: how the data differs from its publisher's, for results to name.
    """

    name: str
    tables: dict[str, Table]
    benchmark: bool = False
    variants: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
