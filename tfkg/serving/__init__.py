"""SavedModels for TF Serving."""

from tfkg.backend import load_tensorflow

load_tensorflow()

from tfkg.serving.engines import Engine, engine_for
from tfkg.serving.export import export
from tfkg.serving.servable import Servable

__all__ = ["Engine", "Servable", "engine_for", "export"]
