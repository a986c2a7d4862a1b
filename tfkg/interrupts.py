"""Ctrl-C that waits until TensorFlow can take it."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

SECONDS_BETWEEN_TRIES = 0.05


def _interrupt(number: int, frame: FrameType | None) -> None:
    is_tracing = getattr(sys.modules.get("tensorflow"), "inside_function", None)
    if not (is_tracing and is_tracing()):
        raise KeyboardInterrupt
    threading.Timer(SECONDS_BETWEEN_TRIES, signal.raise_signal, [number]).start()


@contextmanager
def interrupts_after_tracing() -> Iterator[None]:
    """Raised during a trace, KeyboardInterrupt can leave the graph's lock held, and hang.

    A handler that the user's program has set is left alone.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
