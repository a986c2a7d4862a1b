"""The stopwatches that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

WARM_UP, TIMED = 2, 5
TFKG = [sys.executable, "-m", "tfkg"]


def median_seconds(action: Callable[[], object]) -> float:
    times = []
    for _ in range(WARM_UP + TIMED):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times[WARM_UP:])


def run_tfkg(*arguments: str) -> dict[str, float]:
    """The wall time and peak memory of one command, in a process of its own."""
    started = time.perf_counter()
    process = subprocess.Popen([*TFKG, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"tfkg {' '.join(arguments)} failed.")
    return {"seconds": time.perf_counter() - started, "gigabytes": usage.ru_maxrss * 1024 / 1e9}
