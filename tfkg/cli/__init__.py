"""The tfkg command. Each command imports what it needs when it runs, so that help is instant."""

import atexit
import gc
import io
import sys

import typer

from tfkg.cli import inspect, serve, studies, train, use
from tfkg.console import say
from tfkg.errors import TfkgError
from tfkg.interrupts import interrupts_after_tracing

YOUNG_OBJECTS_PER_COLLECTION = 100_000

app = typer.Typer(
    help="Recommendation with knowledge graphs.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    train.train,
    train.update,
    use.evaluate,
    use.recommend,
    use.similar,
    use.add_items,
    use.export,
    use.vectors,
    serve.serve,
    studies.tune,
    studies.compare,
    studies.robustness,
    studies.report,
    studies.reproduce,
    inspect.data,
    inspect.models,
    inspect.cite,
):
    app.command()(command)


def main(arguments: list[str] | None = None) -> None:
    # TensorFlow makes very many lasting objects. Searching them for garbage, while importing and
    # again at exit, would cost a second.
    gc.set_threshold(YOUNG_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A title that the terminal cannot show must not end the program.
        sys.stdout.reconfigure(errors="replace")
    try:
        with interrupts_after_tracing():
            app(arguments, prog_name="tfkg")
    except (TfkgError, OSError) as fault:
        say(f"Error: {fault}")
        sys.exit(1)
    except MemoryError:
        say("Error: out of memory. Try a lower dim or batch_size, or --k-core.")
        sys.exit(1)
