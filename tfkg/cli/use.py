"""The commands that use a saved run."""

from pathlib import Path
from typing import Annotated

from typer import Option

import tfkg
from tfkg.cli.display import show, show_json, show_metrics, show_recommendations
from tfkg.cli.options import Json, K, RunFolder
from tfkg.errors import TfkgError


def evaluate(
    folder: RunFolder,
    k: Annotated[
        list[int] | None, Option("-k", help="Score afresh at this cut-off. May be repeated.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a run's metrics beside the popularity baseline."""
    run = tfkg.load_run(folder)
    metrics, baseline = run.metrics, run.record.baseline
    if k:
        metrics, baseline = run.evaluate(k), run.evaluate(k, baseline=True)
        if not any(metrics.values()):
            raise TfkgError("This run was refitted on every row, so nothing is left to score.")
    if as_json:
        show_json(
            {"model": run.record.model, "data": run.record.data, **metrics, "popular": baseline}
        )
    else:
        show_metrics(run, metrics, baseline)


def recommend(
    folder: RunFolder,
    user: Annotated[str | None, Option(help="The user's id.")] = None,
    everyone: Annotated[bool, Option("--all", help="Every user, written to --output.")] = False,
    output: Annotated[Path | None, Option(help="A .csv or .parquet file.")] = None,
    k: K = 10,
    as_json: Json = False,
) -> None:
    """Recommend items that a user does not have yet."""
    if (user is not None) == everyone or everyone != (output is not None):
        raise TfkgError("Give either --user ID, or --all --output FILE.")
    run = tfkg.load_run(folder)
    if output:
        run.recommend_all(output, k)
        show(f"Wrote {output}")
        return
    assert user is not None
    recommendations = run.recommend(user, k)
    if as_json:
        show_json(recommendations.to_dict("records"))
    else:
        show_recommendations(recommendations)


def export(
    folder: RunFolder,
    to: Annotated[Path, Option(metavar="DIR", help="The model's folder for TF Serving.")],
    k: K = 10,
) -> None:
    """Write a SavedModel to DIR/<next version>, and print its path."""
    show(str(tfkg.load_run(folder).export(to, k)))
