"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

DATA_HELP = "A named data set, or a folder."

RunFolder = Annotated[Path, Argument(metavar="RUN", help="The folder of a saved run.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
K = Annotated[int, Option("-k", help="Items per list.")]
LongTail = Annotated[
    float | None, Option(help="List less popular items: 0 as trained, and 1 far more of them.")
]
