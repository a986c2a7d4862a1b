"""Writes a SavedModel as the next version in a model folder."""

from pathlib import Path

import tensorflow as tf

from tfkg.data import Pairs, TrainingData
from tfkg.errors import TfkgError
from tfkg.evaluation import VectorScorer
from tfkg.files import next_number, scratch_beside
from tfkg.serving.servable import Servable


def export(scorer: VectorScorer, data: TrainingData, seen: Pairs, folder: Path, k: int) -> Path:
    """Returns `folder/<version>`, which appears whole, so that a server never loads half."""
    servable = Servable(scorer, data, seen, k)
    with scratch_beside(folder / "export") as scratch:
        try:
            tf.saved_model.save(servable, str(scratch), servable.serving_signatures())
        except tf.errors.OpError as fault:
            raise TfkgError(f"Could not write to {folder}: {fault.message}") from fault
        while True:
            version = folder / str(next_number(folder))
            try:
                return scratch.rename(version)
            except OSError:
                # Another export may have taken this number since we looked.
                if not version.exists():
                    raise
