"""Fitting: early stopping, weight averaging, choosing c, and the refit."""

from tfkg.backend import load_tensorflow

load_tensorflow()

from tfkg.training.fitting import Fit, FitFiles, fit, refit, restarted

__all__ = ["Fit", "FitFiles", "fit", "refit", "restarted"]
