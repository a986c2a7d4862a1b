"""Trained models: train one, save it, reopen it and use it."""

from tfkg.runs.opening import load_run
from tfkg.runs.run import Run
from tfkg.runs.trainer import train

__all__ = ["Run", "load_run", "train"]
