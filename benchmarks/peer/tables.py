"""The results side by side, as Markdown."""

import statistics
from typing import NamedTuple

from benchmarks.peer.jobs import TARGETS, Result
from benchmarks.peer.rivals import Rival
from benchmarks.timing import print_table


class Costs(NamedTuple):
    """RecBole at its defaults; and tfkg with RecBole's batch, its own, and all of its defaults."""

    rival: Rival
    recbole: Result
    equal_batch: Result
    own_batch: Result
    defaults: Result


def _ratio(theirs: Result, ours: Result, cost: str) -> float | None:
    both = cost in theirs and cost in ours
    return theirs[cost]["seconds"] / ours[cost]["seconds"] if both else None


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,g}" if number < 10 else f"{number:,.0f}"


def _seconds(result: Result, cost: str, theirs: Result | None = None) -> str:
    if cost not in result:
        return "failed"
    ratio = _ratio(theirs or {}, result, cost)
    seconds = "~" * result[cost]["estimated"] + _rounded(result[cost]["seconds"])
    return f"{seconds} ({_rounded(ratio)}x)" if ratio else seconds


def _gigabytes(result: Result) -> str:
    return "" if "failure" in result else f"{result['gigabytes']:.1f}"


def print_costs(rows: list[Costs]) -> None:
    epochs = [
        [rival.recbole, _seconds(theirs, "epoch"), *(_seconds(x, "epoch", theirs) for x in ours)]
        for rival, theirs, *ours in rows
    ]
    ratios = [
        [
            ratio
            for row in rows
            if row.rival.uses_graph and (ratio := _ratio(row.recbole, row[n], "epoch"))
        ]
        for n in range(2, 5)
    ]
    if all(ratios):
        means = (f"{_rounded(statistics.geometric_mean(each))}x" for each in ratios)
        epochs.append(["KG models, geometric mean", "", *means])
    print_table(
        ["Seconds per epoch", "RecBole", "Equal batch", "Own batch", "All defaults"], epochs
    )
    print_table(
        ["Seconds per evaluation", "RecBole", "tfkg", "Peak GB: RecBole", "tfkg"],
        [
            [
                row.rival.recbole,
                _seconds(row.recbole, "evaluation"),
                _seconds(row.own_batch, "evaluation", row.recbole),
                *map(_gigabytes, (row.recbole, row.own_batch)),
            ]
            for row in rows
        ],
    )
    for row in rows:
        if "failure" in row.recbole:
            print(f"RecBole's {row.rival.recbole} failed: {row.recbole['failure']}\n")


def print_tuned_evaluation(result: Result) -> None:
    print(
        f"With a large evaluation batch, RecBole's BPR takes {_seconds(result, 'evaluation')} s.\n"
    )


def print_races(races: list[tuple[Rival, Result, Result]]) -> None:
    def accuracy(result: Result) -> str:
        return ", ".join(f"{result[name]:.3f}" for name in TARGETS)

    def reached(result: Result) -> str:
        if "reached" not in result:
            return "never"
        return f"{result['reached']:.1f} s, epoch {result['epochs']}"

    print_table(
        [
            "",
            "RecBole's best",
            "Reached after",
            "tfkg is there after",
            "Ratio",
            "tfkg's best",
            "Whole fit",
        ],
        [
            [
                rival.recbole,
                accuracy(theirs),
                reached(theirs),
                reached(ours),
                f"{_rounded(theirs['reached'] / ours['reached'])}x" if "reached" in ours else "",
                accuracy(ours),
                f"{ours['seconds']:.0f} s",
            ]
            for rival, theirs, ours in races
        ],
    )
