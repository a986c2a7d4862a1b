"""The zoo. Importing this selects Keras 2, which TFRS needs. TensorFlow loads with the first
name that needs it.
"""

import importlib
from typing import Any

from tfkg.backend import load_tensorflow, select_keras_2, select_onednn
from tfkg.models.core.recommender import Recommender
from tfkg.models.core.settings import LogRange, Settings, setting
from tfkg.models.registry import MODELS, ZOO, model_class, register

select_keras_2()
select_onednn()

_HOMES = {
    **dict.fromkeys(("Towers", "TwoTower"), "core.two_tower"),
    **dict.fromkeys(("NeighbourTable", "TripleSets"), "core.samples"),
    "AuxiliaryTask": "core.auxiliary",
    "GraphTask": "parts.graph_task",
    "Pairwise": "core.pairwise",
    "Step": "core.step",
}
__all__ = ["MODELS", "LogRange", "Recommender", "Settings", "model_class", "register", "setting"]
__all__ += [*ZOO, *_HOMES]


def __getattr__(name: str) -> Any:
    """A model of the zoo comes as a Keras model, whatever it is made of."""
    if name not in __all__:
        raise AttributeError(f"module 'tfkg.models' has no attribute {name!r}")
    load_tensorflow()
    if name in _HOMES:
        return getattr(importlib.import_module(f"tfkg.models.{_HOMES[name]}"), name)
    return importlib.import_module("tfkg.models.core.keras_face").keras_class(model_class(name))
