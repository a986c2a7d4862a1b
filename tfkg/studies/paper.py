"""A paper's studies, as its file in papers/ describes them."""

import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from tfkg.errors import TfkgError, unknown

FOLDER = Path(__file__).with_name("papers")
PAPERS = ("kcnr", "kecain")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Row(_Strict):
    """One configuration. `published` has, by data set, a figure for each of the study's metrics."""

    label: str
    model: str | None = None
    set: dict[str, Any] = {}
    c_in_matches: float | None = None
    published: dict[str, list[float]] = {}


class Claim(_Strict):
    """That `row` is ahead of the rows in `over`, or of all others.

    Without `row`, it is the one with the best published figure on this data set.
    """

    text: str
    row: str | None = None
    over: list[str] = []


class Study(_Strict):
    id: str
    title: str
    metrics: list[str] = []
    split: str | None = None
    plot: Literal["line", "c", "intents", "exposure"] | None = None
    axis: str = ""
    note: str = ""
    rows: list[Row]
    claims: list[Claim] = []


class Paper(_Strict):
    title: str
    model: str
    task: Literal["rank", "click"]
    data: str
    metrics: list[str]
    studies: list[Study]


def read_paper(name: str) -> Paper:
    """One of ours by name, or a file in the same form."""
    path = FOLDER / f"{name.lower()}.toml" if name.lower() in PAPERS else Path(name)
    if not path.is_file():
        raise unknown("paper", name, PAPERS)
    try:
        return Paper.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as error:
        fault = error.errors()[0]
        raise TfkgError(f"{path}, {'.'.join(map(str, fault['loc']))}: {fault['msg']}.") from None
    except ValueError as fault:
        raise TfkgError(f"{path} cannot be read: {fault}") from None
