"""Loads TensorFlow quietly, with the Keras version that TFRS needs."""

import importlib
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tfkg.errors import TfkgError

LEGACY_KERAS = "TF_USE_LEGACY_KERAS"
LOG_LEVEL = "TF_CPP_MIN_LOG_LEVEL"


class WrongKerasError(TfkgError, ImportError):
    """Keras 3 was chosen before tfkg's models were imported."""


@contextmanager
def _native_stderr_dropped() -> Iterator[None]:
    with Path(os.devnull).open("wb") as nowhere:
        original = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(original, 2)
            os.close(original)


def select_keras_2() -> None:
    """Makes `tf.keras` tf-keras, or says why it cannot be."""
    chosen_by_user = LEGACY_KERAS in os.environ
    os.environ.setdefault(LEGACY_KERAS, "1")
    tf = sys.modules.get("tensorflow")
    if tf and not tf.keras.layers.Layer.__module__.startswith("tf_keras"):
        if not chosen_by_user:
            del os.environ[LEGACY_KERAS]
        raise WrongKerasError(
            "tfkg's models need Keras 2, but tf.keras is already Keras 3. Restart Python and "
            f"import tfkg.models before tfkg.layers or tf.keras, or set {LEGACY_KERAS}=1."
        )


def select_onednn() -> None:
    """TensorFlow does so only on the newest x86 processors, yet others train faster with it too."""
    if platform.machine() == "x86_64":
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")


def load_tensorflow() -> Any:
    select_onednn()
    # Otherwise the first process takes a GPU's whole memory, and a sweep's others get none.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if "tensorflow" not in sys.modules and os.environ.setdefault(LOG_LEVEL, "3") == "3":
        select_keras_2()
        # The oneDNN banner is printed before TensorFlow reads its log level.
        with _native_stderr_dropped():
            importlib.import_module("tensorflow").get_logger().setLevel("ERROR")
    select_keras_2()

    import tensorflow as tf

    # It merges sums into an op whose rounding depends on thread timing, and a seed must repeat.
    tf.config.optimizer.set_experimental_options({"arithmetic_optimization": False})
    return tf
