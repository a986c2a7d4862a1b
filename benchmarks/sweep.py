"""A sweep that is interrupted once: its memory after each trial, and whether any is repeated.

python -m benchmarks.sweep MODEL [-- OPTIONS]
"""

import signal
import subprocess
import tempfile
import time
from typing import Annotated

import psutil
import typer

from benchmarks.timing import TFKG

INTERRUPTED_AFTER = 5


def main(model: str, options: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    finished: list[str] = []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # so that the sweep hears it too
    with tempfile.TemporaryDirectory() as folder:
        command = [*TFKG, "tune", model, "--out", folder, *(options or [])]
        for attempt in ("interrupted", "resumed"):
            sizes, started = [], time.perf_counter()
            pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            with psutil.Popen(command, **pipes) as sweep:
                for line in sweep.stderr:
                    if " finished:" in line:
                        finished.append(line.split()[1])
                        sizes.append(
                            sum(each.memory_info().rss for each in (sweep, *sweep.children()))
                        )
                    elif (
                        line.startswith("Trial")
                        and len(finished) == len(sizes) == INTERRUPTED_AFTER
                    ):
                        sweep.send_signal(signal.SIGINT)
            gigabytes = " ".join(f"{size / 1e9:.2f}" for size in sizes)
            print(f"{attempt}: {time.perf_counter() - started:.0f} s; GB after each: {gigabytes}")
    print(f"{len(finished)} trials finished, {len(set(finished))} of them distinct.")


if __name__ == "__main__":
    typer.run(main)
