"""tfkg train."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from tfkg.cli.data_options import with_data_options
from tfkg.cli.display import show, show_metrics, show_recommendations
from tfkg.cli.options import DATA_HELP
from tfkg.errors import TfkgError

if TYPE_CHECKING:
    from tfkg.runs import Run

SAMPLE_LENGTH = 5


@with_data_options
def train(
    reading: dict[str, Any],
    model: Annotated[str, Argument(help="One of `tfkg models`.")],
    data: Annotated[str | None, Option(help=f"{DATA_HELP} By default, ml-100k.")] = None,
    out: Annotated[
        Path | None, Option(help="The run's folder; by default, a new one in runs/.")
    ] = None,
    task: Annotated[str | None, Option(help="rank or click; by default the data's own.")] = None,
    preset: Annotated[str, Option(help="default, or paper.")] = "default",
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="A setting; `tfkg models MODEL` lists them."),
    ] = None,
    epochs: Annotated[int | None, Option(help="The most epochs to train.")] = None,
    seed: Annotated[int, Option(help="For weights, batches and dropout.")] = 0,
    split: Annotated[str | None, Option(help="random, temporal or leave-last-out.")] = None,
    split_seed: Annotated[int, Option(help="For the split.", min=0)] = 0,
    test_share: Annotated[float | None, Option(help="Share held out for test; 0 for none.")] = None,
    refit: Annotated[
        bool | None, Option(help="Train again on more rows. On by default for own unsplit data.")
    ] = None,
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Also export to DIR/<version>.")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from the run's last checkpoint.")
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run in --out.")] = False,
) -> None:
    """Train a model, score it beside the popularity baseline, and save the run."""
    import tfkg
    from tfkg.models import model_class
    from tfkg.runs.folders import default_folder

    model_type = model_class(model)
    settings: dict[str, Any] = {}
    for assignment in assignments or []:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise TfkgError(f"--set takes KEY=VALUE, not {assignment!r}.")
        settings[key.strip().replace("-", "_")] = value.strip()
    model_type.check_settings(preset, settings)
    settings.setdefault("epochs", epochs)

    if data is None and not reading.keys() & {"interactions", "items", "triples"}:
        data = "ml-100k"
    loaded = tfkg.load_data(data, **reading)
    with default_folder(out, f"{model_type.key()}-{loaded.name}", resume) as folder:
        run = tfkg.train(
            model,
            loaded,
            out=folder,
            task=task,
            preset=preset,
            seed=seed,
            split=split,
            split_seed=split_seed,
            test_share=test_share,
            refit=refit,
            resume=resume,
            overwrite=overwrite,
            **settings,
        )
    show_metrics(run, run.metrics, run.record.baseline)
    _show_sample(run)
    show(f"Run saved in {run.path}")
    if export:
        show(f"Exported to {run.export(export)}")


def _show_sample(run: "Run") -> None:
    """One user's list, beside some of what they had."""
    positives = run.data.positives
    user = positives.users[len(positives) // 2]
    had = run.catalogue.titles(positives.items[positives.users == user])
    more = f" and {len(had) - SAMPLE_LENGTH} more" if len(had) > SAMPLE_LENGTH else ""
    user_id = run.catalogue.user_ids[user]
    show(f"For user {user_id}, who had {'; '.join(had[:SAMPLE_LENGTH])}{more}:")
    show_recommendations(run.recommend(user_id, SAMPLE_LENGTH))
