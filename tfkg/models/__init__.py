"""The zoo. Importing this loads TensorFlow with Keras 2, which TFRS needs."""

from tfkg.backend import load_tensorflow

load_tensorflow()

from tfkg.errors import unknown
from tfkg.models.cakr import CAKR
from tfkg.models.cke import CKE
from tfkg.models.core.pairwise import Pairwise
from tfkg.models.core.recommender import Recommender
from tfkg.models.core.settings import Settings, setting
from tfkg.models.core.step import Step
from tfkg.models.core.two_tower import Towers, TwoTower
from tfkg.models.fairgo import FairGo
from tfkg.models.kcnr import KCNR
from tfkg.models.kecain import KeCAIN
from tfkg.models.kgcn import KGCN
from tfkg.models.kgin import KGIN
from tfkg.models.libfm import LibFM
from tfkg.models.lightgcn import LightGCN
from tfkg.models.mf import MF
from tfkg.models.mkr import MKR
from tfkg.models.per import PER
from tfkg.models.popular import Popular
from tfkg.models.ripplenet import RippleNet
from tfkg.models.widedeep import WideDeep

MODELS: dict[str, type[Recommender]] = {
    model.key(): model
    for model in (
        KeCAIN,
        KCNR,
        CAKR,
        CKE,
        FairGo,
        KGCN,
        KGIN,
        LibFM,
        LightGCN,
        MF,
        MKR,
        PER,
        Popular,
        RippleNet,
        WideDeep,
    )
}


def model_class(name: str) -> type[Recommender]:
    """The model with this name, in any letter case and with any punctuation."""
    key = "".join(filter(str.isalnum, name.lower()))
    if key not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[key]


__all__ = [
    "CAKR",
    "CKE",
    "KCNR",
    "KGCN",
    "KGIN",
    "MF",
    "MKR",
    "MODELS",
    "PER",
    "FairGo",
    "KeCAIN",
    "LibFM",
    "LightGCN",
    "Pairwise",
    "Popular",
    "Recommender",
    "RippleNet",
    "Settings",
    "Step",
    "Towers",
    "TwoTower",
    "WideDeep",
    "model_class",
    "setting",
]
