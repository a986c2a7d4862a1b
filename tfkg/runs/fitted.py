"""A run's model and its scorer, each loaded when it is first needed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tfkg.data import Split, TrainingData
from tfkg.errors import TfkgError
from tfkg.files import reading
from tfkg.runs import storage
from tfkg.runs.held import Arrays, HeldArrays, in_memory, save_arrays
from tfkg.runs.record import RunMetadata
from tfkg.scoring.blending import BlendScorer
from tfkg.scoring.recency import with_recency
from tfkg.scoring.scorers import HistoryEncoder, ItemScorer, Scorer, VectorScorer

if TYPE_CHECKING:
    from tfkg.models import Recommender

# A fit's arrays, by the name of their file.
Files = dict[str, Arrays]


def build_model(record: RunMetadata, data: TrainingData) -> "Recommender":
    from tfkg.models import MODELS, model_class

    for name in {record.model, record.settings.get("base") or record.model} - MODELS.keys():
        raise TfkgError(
            f"This needs the code of {name!r}, which is your own model. A run never executes code "
            "by itself, so name the file: --model FILE.py:Class, or load_run(..., model=...)."
        )
    return model_class(record.model)(data, seed=record.seed, **record.settings)


def open_files(folder: Path) -> Files:
    names = (storage.WEIGHTS, storage.VECTORS, storage.DERIVED)
    return {name: HeldArrays(folder / name) for name in names if (folder / name).exists()}


def write_files(folder: Path, files: Files) -> None:
    for name, arrays in files.items():
        save_arrays(folder / name, arrays)


def files_of(model: "Recommender", scorer: Scorer, only_scores: bool = False) -> Files:
    """With `only_scores`, the least that repeats them: final vectors replace their weights."""
    towers = scorer.parts[0] if isinstance(scorer, BlendScorer) else scorer
    if not isinstance(towers, VectorScorer) or isinstance(towers, ItemScorer):
        return {storage.WEIGHTS: {name: np.asarray(each) for name, each in model.state().items()}}
    folds_in = np.array(getattr(model.network, "folds_in", False))
    vectors = {"users": towers.users, "items": towers.items, "folds_in": folds_in}
    return {
        storage.VECTORS: vectors,
        storage.WEIGHTS: model.arrays if only_scores else model.state(),
    }


class FittedModel:
    """Either a model with its scorer, or the files that hold them.

    Attributes:
        earlier: the fits before a refit, in turn, if the run has kept them.
    """

    def __init__(
        self,
        record: RunMetadata,
        split: Split,
        source: "Files | tuple[Recommender, Scorer]",
        earlier: Sequence[Files] = (),
    ) -> None:
        self.record, self._first_split = record, split
        self._files = source if isinstance(source, dict) else None
        if not isinstance(source, dict):
            self.model, self.scorer = source
        fits = split.fits_for(record.refit_on)
        self.earlier = [
            FittedModel(record.of_fit(n, fits[n]), split, files) for n, files in enumerate(earlier)
        ]

    @cached_property
    def split(self) -> Split:
        return self._first_split.refitted(*self.record.refit_on)

    @property
    def data(self) -> TrainingData:
        return self.split.train

    def _read(self, name: str, *without: str) -> Mapping[str, np.ndarray]:
        if not self._files or name not in self._files:
            raise TfkgError(f"The run is damaged: it has no {name}.")
        return in_memory(self._files[name], without)

    @cached_property
    def model(self) -> "Recommender":
        model = build_model(self.record, self.data)
        with reading(Path(storage.WEIGHTS)):
            weights = self._read(storage.WEIGHTS)
            model.set_state({name: weights[name] for name in model.state()})
        return model

    @cached_property
    def scorer(self) -> Scorer:
        """Saved vectors score known users without TensorFlow."""
        if storage.DERIVED in (self._files or {}):
            self.data.derived_arrays.update(self._read(storage.DERIVED))
        towers = self._saved_towers()
        if self.record.model != "blend" or (self.record.settings.get("base") and not towers):
            return towers or self.model.scorer()
        from tfkg.scoring.blend_parts import BASE_PREFIX, blend_scorer

        with reading(Path(storage.WEIGHTS)):
            return blend_scorer(towers, self._read(storage.WEIGHTS, BASE_PREFIX), self.data)

    def _saved_towers(self) -> VectorScorer | None:
        if storage.VECTORS not in (self._files or {}) or self.record.model == "popular":
            return None
        with reading(Path(storage.VECTORS)):
            vectors = self._read(storage.VECTORS)
            encoder = self._fold_in if vectors.get("folds_in") else self._model_encoder
            return VectorScorer(vectors["users"], vectors["items"], encoder)

    def _fold_in(self, towers: VectorScorer) -> HistoryEncoder:
        from tfkg.models.core.fold_in import fold_in_towers

        return fold_in_towers(self.data, towers)

    def _model_encoder(self, towers: VectorScorer) -> HistoryEncoder:
        encoder: HistoryEncoder = self.model.network.history_encoder(towers)
        return encoder

    def _derived_files(self) -> Files:
        """What a first list would work out from the rows."""
        data = self.model.data
        scorer = with_recency(self.scorer, data, self.record.recency)
        if scorer.ranker:
            scorer.grid(np.arange(1))
        return {storage.DERIVED: data.derived_arrays} if data.derived_arrays else {}

    def write(self, folder: Path) -> None:
        # A saved fit is copied, so that adding items to it need not load TensorFlow.
        write_files(
            folder, self._files or files_of(self.model, self.scorer) | self._derived_files()
        )
        for n, each in enumerate(self.earlier):
            each.write(folder / storage.BEFORE_REFIT / str(n))
