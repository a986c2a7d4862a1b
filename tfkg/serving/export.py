"""Writes a SavedModel as the next version in a model folder."""

from pathlib import Path

import tensorflow as tf

from tfkg.errors import TfkgError
from tfkg.files import next_number, scratch_beside
from tfkg.serving.servable import Servable


def export(servable: Servable, folder: Path) -> Path:
    """Returns `folder/<version>`, which appears whole, so that a server never loads half."""
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with scratch_beside(folder / "export") as scratch:
        try:
            tf.saved_model.save(servable, str(scratch), servable.serving_signatures(), options)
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
