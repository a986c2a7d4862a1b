"""The cost of an epoch and of an evaluation in tfkg: a job as JSON in, and a result as JSON out."""

import json
import sys
from typing import Any

import numpy as np

import tfkg
from benchmarks.peer.stopwatch import EPOCHS, Stopwatch
from tfkg.evaluation import evaluate_ranking, sample_users
from tfkg.models import model_class

# Past every warm-up, so that each epoch does all of its work.
FIRST_EPOCH = 20
PAIRS_PER_PASS = 20_000_000


def costs(job: dict[str, Any]) -> dict[str, Any]:
    split = tfkg.split_data(tfkg.load_data(job["data"]))
    data, watch = split.train, Stopwatch(job["seconds_per_pass"])
    model = model_class(job["model"])(data, **job["settings"])
    model.ensure_prepared()
    model.compile()
    one_epoch = model.batches()
    step, batches = model.make_train_function(), iter(one_epoch.repeat())
    step(batches)

    def train() -> None:
        for epoch in range(FIRST_EPOCH, FIRST_EPOCH + EPOCHS):
            model.refresh(epoch)
            for _ in watch.bounded(range(len(one_epoch)), len(one_epoch)):
                step(batches)["loss"].numpy()

    n_users, valid = len(np.unique(split.valid.users)), split.valid
    # Only a pairwise model can be too slow to rank for everyone.
    n_passes = -(-n_users * data.n_items // PAIRS_PER_PASS) if model.kind == "pairwise" else 1
    part = sample_users(valid, -(-n_users // n_passes))

    def evaluate() -> None:
        scorer = model.scorer()
        for _ in watch.bounded(range(n_passes), n_passes):
            evaluate_ranking(scorer, part, data.pairs, data.popularity)

    epoch = watch.measure(train, EPOCHS)
    evaluate_ranking(model.scorer(), sample_users(valid, 1), data.pairs, data.popularity)
    return {"epoch": epoch, "evaluation": watch.measure(evaluate)}


if __name__ == "__main__":
    print(json.dumps(costs(json.loads(sys.argv[1]))))
