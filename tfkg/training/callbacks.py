"""The Keras callbacks that a fit is made of."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from tfkg.console import Bar
from tfkg.errors import TfkgError

Logs = dict[str, Any]

# A smaller relative gain is kept, but does not earn more epochs.
MIN_GAIN = 5e-4


class Selection(tf.keras.callbacks.Callback):
    """Keeps a moving average of the weights, validates it each epoch, and ends on the best.

    Args:
        validate: scores the model as it stands. Without it, the last average is kept.
        monitor: the metric to maximise.
    """

    def __init__(
        self,
        averaging: float,
        validate: Callable[[], dict[str, float]] | None = None,
        monitor: str = "",
        patience: int = 0,
    ) -> None:
        super().__init__()
        self._averaging, self._validate = averaging, validate
        self._monitor, self._patience = monitor, patience
        self._average: list[np.ndarray] = []
        self._best_weights: list[np.ndarray] = []
        self.best_score = -math.inf
        self.best_epoch = self._gained_at = 0

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        for name, value in sorted(logs.items(), key=lambda entry: entry[0] == "loss"):
            if not math.isfinite(value):
                raise TfkgError(f"The {name} term became {value}. Try a lower learning_rate.")
        trainable = self.model.trainable_weights
        current = [weight.numpy() for weight in trainable]
        # Weighted as if the average had no starting value, so that early epochs fade quickly.
        share = (1 - self._averaging) / (1 - self._averaging ** (epoch + 1))
        self._average = [
            old + np.float32(share) * (new - old)
            for old, new in zip(self._average or current, current, strict=True)
        ]
        _assign(trainable, self._average)
        score = float(epoch)
        if self._validate:
            metrics = self._validate()
            logs.update({f"val_{name}": value for name, value in metrics.items()})
            score = metrics[self._monitor]
        if score > self.best_score + MIN_GAIN * abs(self.best_score):
            self._gained_at = epoch
        if score > self.best_score:
            self.best_score, self.best_epoch = score, epoch + 1
            self._best_weights = [weight.numpy() for weight in self.model.state().values()]
        if self._validate and epoch - self._gained_at >= self._patience:
            self.model.stop_training = True
        _assign(trainable, current)

    def on_train_end(self, logs: Logs | None = None) -> None:
        _assign(list(self.model.state().values()), self._best_weights)


def _assign(variables: list[tf.Variable], values: list[np.ndarray]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)


class Reporting(tf.keras.callbacks.Callback):
    """Drives the progress bar, and records each epoch in `rows` and for TensorBoard."""

    def __init__(self, bar: Bar, monitor: str, log_folder: Path | None) -> None:
        super().__init__()
        self._supports_tf_logs = True
        self._bar, self._monitor = bar, monitor
        self._writer = (
            tf.summary.create_file_writer(str(log_folder))
            if log_folder
            else tf.summary.create_noop_writer()
        )
        self._started = time.perf_counter()
        self.rows: list[dict[str, float]] = []

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self._bar.set_total(self.params["epochs"] * self.params["steps"])

    def on_train_batch_end(self, batch: int, logs: Logs | None = None) -> None:
        self._bar.advance()

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        row = {name: float(value) for name, value in logs.items()}
        with self._writer.as_default(step=epoch + 1):
            for name, value in row.items():
                tf.summary.scalar(name, value)
        self.rows.append(
            {"epoch": epoch + 1, "seconds": time.perf_counter() - self._started, **row}
        )
        status = f"epoch {epoch + 1}, loss {row['loss']:.4f}"
        if (score := row.get(f"val_{self._monitor}")) is not None:
            status += f", validation {self._monitor} {score:.4f}"
        self._bar.set_status(status)

    def on_train_end(self, logs: Logs | None = None) -> None:
        self._writer.close()
