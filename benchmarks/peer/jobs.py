"""Runs measurements one at a time, and keeps each so that an interrupted table resumes."""

import hashlib
import json
import os
import shutil
import statistics
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tfkg
from benchmarks.peer.atomic_files import write_atomic_files
from benchmarks.timing import measured, run_tfkg

Result = dict[str, Any]
ROOT = Path(__file__).parents[2]
THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS")
SECONDS_FOR_COSTS = 300
SHORT_RUNS = 3
TARGETS = ("recall@20", "ndcg@20")


@dataclass(frozen=True)
class Jobs:
    data: str
    folder: Path
    recbole_python: Path
    threads: int
    seconds_per_pass: float

    def __post_init__(self) -> None:
        os.environ.update(dict.fromkeys(THREAD_COUNTS, str(self.threads)))
        os.environ.update(PYTHONPATH=str(ROOT), TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD="1")
        split = tfkg.split_data(tfkg.load_data(self.data))
        write_atomic_files(split, self.folder / "recbole" / Path(self.data).name)

    def _kept(self, side: str, job: Result, measure: Callable[[], Result]) -> Result:
        key = hashlib.sha256(json.dumps([job, self.threads]).encode()).hexdigest()[:12]
        path = self.folder / side / f"{job['model']}-{key}.json"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(measure()))
        return json.loads(path.read_text())

    def _job(self, measure: str, model: str, settings: Result) -> Result:
        job = {"measure": measure, "model": model, "settings": settings, "data": self.data}
        return job | {"seconds_per_pass": self.seconds_per_pass}

    def recbole(self, measure: str, model: str, settings: Result) -> Result:
        job = self._job(measure, model, settings | {"data_path": "."})
        job["data"] = Path(self.data).name
        command = [str(self.recbole_python), "-m", "benchmarks.peer.recbole_side", json.dumps(job)]
        limit = SECONDS_FOR_COSTS if measure == "costs" else None
        return self._kept("recbole", job, lambda: _result(command, limit, self.folder / "recbole"))

    def tfkg_costs(self, model: str, settings: Result) -> Result:
        job = self._job("costs", model, settings)
        command = [sys.executable, "-m", "benchmarks.peer.tfkg_side", json.dumps(job)]
        return self._kept("tfkg", job, lambda: _result(command, SECONDS_FOR_COSTS, None))

    def tfkg_accuracy(self, model: str, settings: Result, target: Result) -> Result:
        """A whole `tfkg train`, told to stop at the first epoch that reached `target` before."""
        run = self.folder / "tfkg" / "run"
        command = ["train", model, "--data", self.data, "--out", str(run)]
        command += [f"--set={name}={value}" for name, value in settings.items()]

        def train(*options: str) -> tuple[float, list[Result]]:
            shutil.rmtree(run, ignore_errors=True)
            seconds = run_tfkg(*command, *options)["seconds"]
            return seconds, json.loads((run / "run.json").read_text())["history"]

        def measure() -> Result:
            seconds, history = train()
            best = max(history, key=lambda row: row["val_ndcg@20"])
            result = {"seconds": seconds} | {name: best[f"val_{name}"] for name in TARGETS}
            for row in history:
                if all(row[f"val_{name}"] >= target[name] for name in TARGETS):
                    epochs = int(row["epoch"])
                    times = [train(f"--epochs={epochs}")[0] for _ in range(SHORT_RUNS)]
                    return result | {"epochs": epochs, "reached": statistics.median(times)}
            return result

        job = self._job("accuracy", model, settings) | {name: target[name] for name in TARGETS}
        return self._kept("tfkg", job, measure)


def _result(command: list[str], limit: float | None, folder: Path | None) -> Result:
    process = measured(command, limit, folder)
    costs = {"seconds": process.seconds, "gigabytes": process.gigabytes}
    if not process.failure:
        return costs | json.loads(process.output.splitlines()[-1])
    print(f"{command[-1]} failed: {process.failure}", file=sys.stderr)
    return costs | {"failure": process.failure}
