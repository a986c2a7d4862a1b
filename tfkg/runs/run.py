"""A trained model with all that is needed to use it."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tfkg.console import say
from tfkg.data import Split, TrainingData
from tfkg.errors import TfkgError
from tfkg.evaluation import Scorer, VectorScorer, top_unseen
from tfkg.evaluation.top_k import NO_ITEM
from tfkg.files import read_arrays, reading, write_arrays
from tfkg.runs import storage
from tfkg.runs.folders import claimed
from tfkg.runs.lists import write_lists
from tfkg.runs.record import Metrics, Part, Record
from tfkg.runs.scoring import Judge

if TYPE_CHECKING:
    from tfkg.models import Recommender

PathLike = str | os.PathLike[str]
MAX_K = 100_000


def load_run(path: PathLike) -> "Run":
    """Reopens a saved run. It needs none of the data files that it was trained from.

    A run that was stopped part way opens with the best weights that it had reached.
    """
    folder = Path(path)
    record = storage.read_record(folder)
    if record.finished:
        return Run(
            record, storage.read_metrics(folder), storage.read_split(folder, record), path=folder
        )
    checkpoint = folder / storage.CHECKPOINTS / storage.FIRST_FIT
    if not checkpoint.exists():
        raise TfkgError(
            f"{folder} stopped before its first checkpoint. Train it again with --resume."
        )
    from tfkg.training.checkpoints import read_progress

    progress, split = read_progress(checkpoint), storage.read_split(folder, record)
    say(
        f"{folder} is unfinished: these are the weights of epoch {progress.best_epoch}. --resume "
        "goes on."
    )
    so_far = {"refit_on": [], "epochs": progress.best_epoch, "history": progress.history}
    with reading(checkpoint):
        model = _rebuilt(record, split.train, progress.best)
    judge = Judge(split, record.max_users)
    record = record.model_copy(update=so_far | {"calibration": judge.calibration_for(model)})
    validation = judge.score(model.scorer(), "validation", split.train, record.calibration)
    record.baseline = {"validation": judge.baseline("validation", split.train), "test": {}}
    return Run(record, {"validation": validation, "test": {}}, split, model=model, path=folder)


def _rebuilt(record: Record, data: TrainingData, weights: dict[str, np.ndarray]) -> "Recommender":
    from tfkg.models import model_class

    model = model_class(record.model)(data, seed=record.seed, **record.settings)
    model.set_state({name: weights[name] for name in model.state()})
    return model


class Run:
    """What `train` and `load_run` return.

    Attributes:
        metrics: {"validation": {...}, "test": {...}}, with keys such as "recall@20".
        record: how the run was made.
        path: the folder that it is saved in, if any.
    """

    def __init__(
        self,
        record: Record,
        metrics: Metrics,
        split: Split,
        *,
        model: "Recommender | None" = None,
        path: Path | None = None,
    ) -> None:
        self.record, self.metrics, self.split, self.path = record, metrics, split, path
        self.catalogue = split.train.catalogue
        self._model = model

    def __repr__(self) -> str:
        return f"Run({self.record.model} on {self.record.data})"

    @cached_property
    def data(self) -> TrainingData:
        """What the final model was trained on."""
        return self.split.training_data(*self.record.refit_on)

    @property
    def model(self) -> "Recommender":
        """The Keras model. A saved run builds it, and loads TensorFlow, on first use."""
        if self._model is None:
            assert self.path
            with reading(self.path / storage.WEIGHTS) as path:
                self._model = _rebuilt(self.record, self.data, read_arrays(path))
        return self._model

    @cached_property
    def scorer(self) -> Scorer:
        if self._model is None and self.path and (self.path / storage.VECTORS).exists():
            with reading(self.path / storage.VECTORS) as path:
                return VectorScorer(**read_arrays(path))
        return self.model.scorer()

    def evaluate(self, k: int | Sequence[int] = 20, *, baseline: bool = False) -> Metrics:
        """Scores afresh, at any cut-offs, the parts that the final model was not trained on.

        Args:
            baseline: score the most-popular model instead.
        """
        ks = [_checked_k(each) for each in np.atleast_1d(k).tolist()]
        judge = Judge(self.split, self.record.max_users, ks)
        parts: tuple[Part, ...] = ("validation", "test")
        return {
            part: judge.baseline(part, self.data)
            if baseline
            else judge.score(self.scorer, part, self.data, self.record.calibration)
            for part in parts
            if part not in self.record.refit_on
        }

    def recommend(self, user: str, k: int = 10) -> pd.DataFrame:
        """The user's best k new items, with columns item_id, title and score."""
        users = self.catalogue.find_users([user])
        _, items, scores = next(top_unseen(self.scorer, users, self.split.seen, _checked_k(k)))
        listed = items != NO_ITEM
        return pd.DataFrame(
            {
                "item_id": self.catalogue.item_ids[items[listed]],
                "title": self.catalogue.titles(items[listed]),
                "score": scores[listed],
            }
        )

    def recommend_all(self, output: PathLike, k: int = 10) -> None:
        """Writes every user's list to a .csv or .parquet file: user_id, item_id, rank, score."""
        n_users = len(self.catalogue.user_ids)
        blocks = top_unseen(self.scorer, np.arange(n_users), self.split.seen, _checked_k(k))
        write_lists(blocks, self.catalogue, Path(output))

    def score(self, users: Sequence[str], items: Sequence[str]) -> np.ndarray:
        """The score of each (user, item) pair."""
        if len(users) != len(items):
            raise TfkgError(
                f"Pairs need as many users as items, not {len(users)} and {len(items)}."
            )
        return self.scorer.pairs(self.catalogue.find_users(users), self.catalogue.find_items(items))

    def predict(self, users: Sequence[str], items: Sequence[str]) -> np.ndarray:
        """The probability of a click on each (user, item) pair, for a run of the click task."""
        if self.record.task != "click":
            raise TfkgError("Only a run of the click task gives probabilities. Use score.")
        return self.record.calibration.probabilities(self.score(users, items))

    def export(self, to: PathLike, k: int = 10) -> Path:
        """Writes a SavedModel that returns k items to `to/<next version>`, and returns that."""
        from tfkg.serving import Servable, export

        calibration = self.record.calibration if self.record.task == "click" else None
        servable = Servable(self.scorer, self.data, self.split.seen, _checked_k(k), calibration)
        return export(servable, Path(to))

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        with claimed(Path(path), overwrite) as folder:
            storage.write_record(folder, self.record.model_copy(update={"finished": False}))
            storage.write_split(folder, self.split)
            self.write_results(folder)
        self.path = Path(path)

    def write_results(self, folder: Path) -> None:
        """Finishes the run in a folder that holds its data. The last write marks it finished."""
        scorer = self.scorer
        storage.write_record(folder, self.record.model_copy(update={"finished": False}))
        write_arrays(folder / storage.WEIGHTS, self.model.state())
        if isinstance(scorer, VectorScorer):
            write_arrays(folder / storage.VECTORS, vars(scorer))
        storage.write_json(folder / storage.METRICS, self.metrics)
        storage.write_record(folder, self.record.model_copy(update={"finished": True}))


def _checked_k(k: int) -> int:
    if not 1 <= k <= MAX_K:
        raise TfkgError(f"k must be from 1 to {MAX_K:,}, not {k}.")
    return k
