"""Accuracy against whole-process time, from a CSV to a Parquet file of everyone's top 20.

python -m benchmarks.end_to_end [--data NAME]... [--entry NAME]...

Everyone gets the rows of train and validation, and a blend the graph too. The rival's settings are
chosen on validation first, which is not timed. Lists are scored here, and not by any library.
"""

import json
from pathlib import Path
from typing import Any

import typer
from matplotlib.figure import Figure

import tfkg
from benchmarks.end_to_end.races import RACES, Race
from benchmarks.end_to_end.rows import K, accuracy, wanted, write_rows, write_triples
from benchmarks.timing import measured, print_table, run_tfkg
from tfkg.data import Split

ROWS, TRIPLES, LISTS, VALIDATION = "rows.csv", "triples.csv", "lists.parquet", "validation.csv"


def _run_rival(race: Race, python: Path, folder: Path, arguments: list[Any]) -> tuple[float, str]:
    script = Path(__file__).with_name(f"{race.library}_side.py")
    process = measured(list(map(str, [python, script, folder / ROWS, folder / LISTS, *arguments])))
    if process.failure:
        raise SystemExit(f"{race.rival} failed: {process.failure}")
    return process.seconds, process.output


def _run_tfkg(arguments: str, folder: Path) -> float:
    run, files = folder / "run", [f"--interactions={folder / ROWS}"]
    files += [f"--triples={folder / TRIPLES}"] * arguments.startswith("blend")
    commands = [
        ["train", *arguments.split(), *files, "--test-share=0", f"--out={run}", "--overwrite"],
        ["recommend", str(run), "--all", "-k", str(K), f"--output={folder / LISTS}"],
    ]
    return sum(run_tfkg(*command)["seconds"] for command in commands)


def _tuned(race: Race, python: Path, split: Split, folder: Path) -> list[Any]:
    """The best of the grid by NDCG. A side that stops early adds its epochs, by printing them."""
    if not (kept := folder / "tuned.json").exists():
        relevant, trials = wanted(split.valid, split.train), []
        write_rows(split.train, folder / ROWS)
        relevant.to_csv(folder / VALIDATION, index=False)
        for arguments in race.grid:
            chosen = _run_rival(race, python, folder, [*arguments])[1].split()
            trials.append([accuracy(folder / LISTS, relevant)[1], [*arguments, *chosen]])
        kept.write_text(json.dumps(trials))
    return max(json.loads(kept.read_text()))[1]


def _draw(points: dict[str, tuple[float, float]], rival: str, title: str, path: Path) -> None:
    figure = Figure((4.2, 3), layout="constrained")
    axes = figure.subplots()
    for name, point in points.items():
        colour, offset = ("C1", -14) if name == rival else ("C0", 6)
        axes.scatter(*point, color=colour)
        axes.annotate(name, point, (0, offset), textcoords="offset points", ha="center", size=9)
    axes.set(xscale="log", xlabel=f"Seconds, from a CSV to everyone's top {K}", title=title)
    slowest = max(seconds for seconds, _ in points.values())
    axes.set(ylabel=f"Test Recall@{K}", xlim=(2, max(2000, 5 * slowest)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(y=0.2)
    figure.savefig(path, dpi=130)


def _race(name: str, entries: list[str] | None, python: Path, folder: Path) -> None:
    race = RACES[name]
    split = tfkg.split_data(tfkg.load_data(name), **race.split)
    folder.mkdir(parents=True, exist_ok=True)
    arguments, final = _tuned(race, python, split, folder), split.refitted("validation")
    write_rows(final.train, folder / ROWS)
    write_triples(final.train, folder / TRIPLES)
    relevant, points = wanted(final.test, final.train), {}

    def row(entry: str) -> list[str]:
        if entry == race.rival:
            seconds = _run_rival(race, python, folder, arguments)[0]
        else:
            seconds = _run_tfkg(race.entries[entry], folder)
        recall, ndcg = accuracy(folder / LISTS, relevant)
        points[entry] = seconds, recall
        return [entry, f"{recall:.4f}", f"{ndcg:.4f}", f"{seconds:.1f}"]

    print(f"Validation chose {arguments} for {race.rival}.")
    chosen = [each for each in race.entries if not entries or each in entries]
    print_table([name, f"Recall@{K}", f"NDCG@{K}", "Seconds"], map(row, [race.rival, *chosen]))
    _draw(points, race.rival, name, folder.with_suffix(".png"))


def main(
    data: list[str] | None = None,
    entry: list[str] | None = None,
    environments: Path = Path(),
    out: Path = Path("runs/bench/end-to-end"),
) -> None:
    """`environments` holds a .venv-<library> for each rival, as `make bench` makes them."""
    for name in data or RACES:
        python = environments / f".venv-{RACES[name].library}/bin/python"
        _race(name, entry, python, out / name)


if __name__ == "__main__":
    typer.run(main)
