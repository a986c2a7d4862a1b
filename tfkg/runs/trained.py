"""A run's model and what is derived from it, each loaded when it is first needed."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfkg.data import Split, TrainingData
from tfkg.evaluation import Scorer, VectorScorer
from tfkg.evaluation.adjusted import score_spread
from tfkg.files import read_arrays, reading, write_arrays
from tfkg.runs import storage
from tfkg.runs.record import Record

if TYPE_CHECKING:
    from tfkg.models import Recommender
    from tfkg.serving import Engine


def rebuilt(record: Record, data: TrainingData, weights: dict[str, np.ndarray]) -> "Recommender":
    from tfkg.models import model_class

    model = model_class(record.model)(data, seed=record.seed, **record.settings)
    model.set_state({name: weights[name] for name in model.state()})
    return model


class Trained:
    """Either a model with its scorer, or the folder that holds them."""

    def __init__(
        self, record: Record, split: Split, source: "Path | tuple[Recommender, Scorer]"
    ) -> None:
        self._record, self._split = record, split
        self._folder = source.resolve() if isinstance(source, Path) else None
        if not isinstance(source, Path):
            self.model, self.scorer = source

    @cached_property
    def data(self) -> TrainingData:
        return self._split.training_data(*self._record.refit_on)

    @cached_property
    def model(self) -> "Recommender":
        assert self._folder
        with reading(self._folder / storage.WEIGHTS) as path:
            return rebuilt(self._record, self.data, read_arrays(path))

    @cached_property
    def scorer(self) -> Scorer:
        if self._folder and (self._folder / storage.VECTORS).exists():
            with reading(self._folder / storage.VECTORS) as path:
                return VectorScorer(**read_arrays(path))
        return self.model.scorer()

    @cached_property
    def engine(self) -> "Engine":
        from tfkg.serving import engine_for

        return engine_for(self.model, self.scorer)

    @cached_property
    def spread(self) -> float:
        return score_spread(self.scorer, self.data.n_users)

    def write(self, folder: Path) -> None:
        if self._folder and "model" not in vars(self):
            # Copied, so that adding items to a saved run need not load TensorFlow.
            write_arrays(folder / storage.WEIGHTS, read_arrays(self._folder / storage.WEIGHTS))
            if not (self._folder / storage.VECTORS).exists():
                return
        else:
            write_arrays(folder / storage.WEIGHTS, self.model.state())
        if isinstance(self.scorer, VectorScorer):
            write_arrays(folder / storage.VECTORS, vars(self.scorer))
