"""Arguments that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import tfkg
from tfkg.errors import TfkgError

if TYPE_CHECKING:
    from tfkg.data import Data

DATA_HELP = "A named data set, or a folder."
DEFAULT_DATA = "ml-100k"

Model = Annotated[str, Argument(help="One of `tfkg models`.")]
DataName = Annotated[str | None, Option(help=f"{DATA_HELP} By default, {DEFAULT_DATA}.")]
Task = Annotated[str | None, Option(help="rank or click; by default the data's own.")]
Preset = Annotated[str | None, Option(help="default, or paper.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting; `tfkg models MODEL` lists them."),
]
Epochs = Annotated[int | None, Option(help="The most epochs to train.")]
Seed = Annotated[int | None, Option(help="For weights, batches and dropout; by default 0.")]
SplitMethod = Annotated[str | None, Option(help="random, temporal, leave-last-out or balanced.")]
SplitSeed = Annotated[int | None, Option(help="For the split; by default 0.", min=0)]
TestShare = Annotated[float | None, Option(help="Share held out for test; 0 for none.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="The folder of a saved run.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
K = Annotated[int, Option("-k", help="Items per list.")]
LongTail = Annotated[
    float | None, Option(help="List less popular items: 0 as trained, and 1 far more of them.")
]


def assigned(assignments: list[str] | None, option: str = "--set") -> dict[str, Any]:
    settings = {}
    for assignment in assignments or []:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise TfkgError(f"{option} takes KEY=VALUE, not {assignment!r}.")
        settings[key.strip().replace("-", "_")] = value.strip()
    return settings


def given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def or_default(data: str | None, reading: dict[str, Any]) -> str | None:
    own_files = reading.keys() & {"interactions", "items", "triples"}
    return DEFAULT_DATA if data is None and not own_files else data


def loaded(data: str | None, reading: dict[str, Any]) -> "Data":
    return tfkg.load_data(or_default(data, reading), **reading)
