"""Runs both libraries in turn, and prints Markdown tables. `make bench` installs RecBole first."""

import os
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.peer.jobs import ROOT, Jobs
from benchmarks.peer.rivals import EQUAL_BATCH, LARGE_EVALUATION_BATCH, RACED, RIVALS, Rival
from benchmarks.peer.tables import Costs, print_costs, print_races, print_tuned_evaluation
from tfkg.errors import TfkgError, unknown

SMALL, LARGE = "ml-100k-split", "alibaba-ifashion"
# A pass that takes longer is cut short, and marked ~.
SECONDS_PER_PASS = {SMALL: 10.0}
SECONDS_PER_LARGE_PASS = 2.0


def _costs(jobs: Jobs, rival: Rival) -> Costs:
    typer.echo(f"Timing {rival.recbole}.", err=True)
    theirs = jobs.recbole("costs", rival.recbole, rival.recbole_changes)
    variants = (rival.shape | EQUAL_BATCH, rival.shape, {})
    return Costs(rival, theirs, *(jobs.tfkg_costs(rival.tfkg, each) for each in variants))


def _compare(jobs: Jobs, rivals: list[Rival], race: bool) -> None:
    print_costs([_costs(jobs, rival) for rival in rivals])
    if any(rival.recbole == "BPR" for rival in rivals):
        print_tuned_evaluation(jobs.recbole("costs", "BPR", LARGE_EVALUATION_BATCH))
    races = []
    for rival in rivals:
        if race and rival.recbole in RACED:
            typer.echo(f"Training {rival.recbole} to the end.", err=True)
            theirs = jobs.recbole("accuracy", rival.recbole, rival.recbole_changes)
            if "failure" not in theirs:
                races.append((rival, theirs, jobs.tfkg_accuracy(rival.tfkg, rival.shape, theirs)))
    if races:
        print_races(races)


def main(
    recbole_python: Annotated[Path, typer.Option(help="The interpreter that has RecBole.")],
    data: Annotated[list[str] | None, typer.Option(help=f"By default {SMALL} and {LARGE}.")] = None,
    model: Annotated[list[str] | None, typer.Option(help="tfkg's name; by default all.")] = None,
    threads: Annotated[int, typer.Option(min=1)] = os.cpu_count() or 1,
    folder: Annotated[
        Path, typer.Option(help="Keeps results: delete it to measure afresh.")
    ] = Path("runs/bench"),
) -> None:
    rivals, folder = {rival.tfkg: rival for rival in RIVALS}, folder.absolute()
    for name in set(model or []) - set(rivals):
        raise unknown("shared model", name, rivals)
    for name in data or (SMALL, LARGE):
        source = str(folder / name) if name == SMALL else name
        if name == SMALL and not Path(source).exists():
            command = [
                recbole_python.absolute(),
                "-Wignore",
                "-m",
                "benchmarks.peer.recbole_split",
                source,
            ]
            subprocess.run(command, check=True, cwd=ROOT)
        bound = SECONDS_PER_PASS.get(name, SECONDS_PER_LARGE_PASS)
        jobs = Jobs(source, folder, recbole_python.absolute(), threads, bound)
        print(f"### {name}, {threads} threads\n")
        _compare(jobs, [rivals[each] for each in model or rivals], race=name == SMALL)


if __name__ == "__main__":
    try:
        typer.run(main)
    except TfkgError as fault:
        raise SystemExit(f"Error: {fault}") from None
