"""Messages and progress bars, on standard error."""

import importlib.util
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

# Markup is off because messages quote users' ids and paths.
stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

SECONDS_BETWEEN_LOG_LINES = 10


def say(message: str) -> None:
    stderr.print(message)


@contextmanager
def silenced(quiet: bool = True) -> Iterator[None]:
    before, stderr.quiet = stderr.quiet, quiet or stderr.quiet
    try:
        yield
    finally:
        stderr.quiet = before


def _can_redraw() -> bool:
    if stderr.is_jupyter:
        return importlib.util.find_spec("ipywidgets") is not None
    # Not rich's is_terminal: a notebook tells the processes that it starts to force that.
    return stderr.file.isatty()


class Bar:
    """A progress bar with the time left. Where output is a log file, a line now and then."""

    def __init__(self, label: str, total: float | None) -> None:
        self._label = label
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(bar_width=10),
            TaskProgressColumn(),
            TextColumn("{task.fields[left]}", "progress.remaining"),
            TextColumn("{task.fields[status]}", markup=False),
            console=stderr,
            transient=True,
            disable=stderr.quiet or not _can_redraw(),
        )
        self._task = self._progress.add_task(label, total=total, status="", left="")
        self._first_advance: tuple[float, float] | None = None
        self._logged_at = time.monotonic()

    def __enter__(self) -> "Bar":
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.stop()

    def set_total(self, total: float | None) -> None:
        self._progress.update(self._task, total=total)

    def set_status(self, status: str) -> None:
        self._progress.update(self._task, status=status)

    def advance(self, amount: float = 1) -> None:
        task, now = self._progress.tasks[0], time.monotonic()
        self._progress.advance(self._task, amount)
        # At the mean pace since setting up. rich's recent pace leaps after each validation.
        since, done_then = self._first_advance = self._first_advance or (now, task.completed)
        if task.completed == done_then or task.remaining is None:
            return
        pace = (now - since) / (task.completed - done_then)
        left = timedelta(seconds=round(pace * max(task.remaining, 0)))
        self._progress.update(self._task, left=left)
        if now - self._logged_at > SECONDS_BETWEEN_LOG_LINES and self._progress.disable:
            self._logged_at = now
            say(f"{self._label} {task.percentage:.0f}%, {left} left  {task.fields['status']}")
