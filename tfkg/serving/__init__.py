"""SavedModels for TF Serving."""

from tfkg.backend import load_tensorflow

load_tensorflow()

from tfkg.serving.export import export
from tfkg.serving.servable import Servable

__all__ = ["Servable", "export"]
