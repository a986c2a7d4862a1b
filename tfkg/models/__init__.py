"""The zoo. Importing this loads TensorFlow with Keras 2, which TFRS needs."""

from tfkg.backend import load_tensorflow

load_tensorflow()

from tfkg.errors import unknown
from tfkg.models.core.recommender import Recommender
from tfkg.models.core.settings import Settings, setting
from tfkg.models.core.step import Step
from tfkg.models.core.two_tower import Towers, TwoTower
from tfkg.models.kecain import KeCAIN
from tfkg.models.kgin import KGIN
from tfkg.models.lightgcn import LightGCN
from tfkg.models.mf import MF
from tfkg.models.popular import Popular

MODELS: dict[str, type[Recommender]] = {
    model.key(): model for model in (KeCAIN, KGIN, LightGCN, MF, Popular)
}


def model_class(name: str) -> type[Recommender]:
    """The model with this name, in any letter case and with any punctuation."""
    key = "".join(filter(str.isalnum, name.lower()))
    if key not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[key]


__all__ = [
    "KGIN",
    "MF",
    "MODELS",
    "KeCAIN",
    "LightGCN",
    "Popular",
    "Recommender",
    "Settings",
    "Step",
    "Towers",
    "TwoTower",
    "model_class",
    "setting",
]
