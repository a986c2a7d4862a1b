"""Times passes over batches, and estimates the rest of a pass that takes too long.

Both environments import this, so it uses the standard library alone.
"""

import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Batch = TypeVar("Batch")
MIN_BATCHES = 3
# RecBole's MKR makes a pass over the graph every third epoch.
EPOCHS = 3


class Stopwatch:
    def __init__(self, seconds_per_pass: float) -> None:
        self._limit, self._skipped = seconds_per_pass, 0.0

    def bounded(self, batches: Iterable[Batch], total: int, **_: object) -> Iterator[Batch]:
        """Stops when the time is up. Each batch left then counts as the median of those timed."""
        times, first = [], time.perf_counter()
        last = first
        for batch in batches:
            yield batch
            now = time.perf_counter()
            times.append(now - last)
            last = now
            if len(times) >= MIN_BATCHES and now - first > self._limit:
                self._skipped += (total - len(times)) * statistics.median(times)
                return

    def measure(self, action: Callable[[], object], repeats: int = 1) -> dict[str, float]:
        """The seconds of one of the `repeats` that `action` makes."""
        self._skipped, started = 0.0, time.perf_counter()
        action()
        seconds = time.perf_counter() - started + self._skipped
        return {"seconds": seconds / repeats, "estimated": self._skipped > 0}
