"""One measurement of RecBole, in its own environment: a JSON job in, and a JSON result out."""

import json
import resource
import sys
import time
from typing import Any

import psutil
from recbole.config import Config
from recbole.data import create_dataset, data_preparation
from recbole.trainer import trainer as trainer_module
from recbole.utils import get_model, get_trainer, init_seed

from benchmarks.peer.stopwatch import EPOCHS, Stopwatch

MEMORY_SHARE = 0.9
PROTOCOL = {
    "benchmark_filename": ["train", "valid", "test"],
    "metrics": ["Recall", "NDCG"],
    "topk": [20],
    "valid_metric": "NDCG@20",
    "use_gpu": False,
}


def assembled(job: dict[str, Any]) -> tuple[Any, Any, Any]:
    """The trainer, and the loaders of train and validation."""
    config = Config(job["model"], job["data"], config_dict=PROTOCOL | job["settings"])
    init_seed(config["seed"], config["reproducibility"])
    train, valid, _ = data_preparation(config, create_dataset(config))
    model = get_model(job["model"])(config, train._dataset)
    return get_trainer(config["MODEL_TYPE"], job["model"])(config, model), train, valid


def costs(job: dict[str, Any]) -> dict[str, Any]:
    trainer, train, valid = assembled(job)
    watch, trainer.epochs = Stopwatch(job["seconds_per_pass"]), EPOCHS
    # Every pass goes through the progress bar, so that is where it can be cut short.
    trainer_module.tqdm = watch.bounded
    # With no validation it has no best score, which it cannot write to TensorBoard.
    trainer._add_hparam_to_tensorboard = lambda _: None
    epoch = watch.measure(lambda: trainer.fit(train, saved=False, show_progress=True), EPOCHS)
    evaluation = watch.measure(lambda: trainer.evaluate(valid, False, show_progress=True))
    return {"epoch": epoch, "evaluation": evaluation}


def accuracy(job: dict[str, Any]) -> dict[str, Any]:
    """Validation at the epoch that RecBole keeps, and the process's age at that epoch's end."""
    trainer, train, valid = assembled(job)
    born, best = psutil.Process().create_time(), {}

    def note_best(epoch: int, _: float) -> None:
        if trainer.cur_step == 0:
            best.update(trainer.best_valid_result, epochs=epoch + 1, reached=time.time() - born)

    trainer.fit(train, valid, saved=False, callback_fn=note_best)
    return best


if __name__ == "__main__":
    job = json.loads(sys.argv.pop())
    # An allocation that would take the machine down fails instead.
    resource.setrlimit(resource.RLIMIT_AS, (int(MEMORY_SHARE * psutil.virtual_memory().total),) * 2)
    print(json.dumps({"costs": costs, "accuracy": accuracy}[job["measure"]](job)))
