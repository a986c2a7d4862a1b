"""The zoo. Importing this loads TensorFlow with Keras 2, which TFRS needs."""

from typing import TypeVar

from tfkg.backend import load_tensorflow

load_tensorflow()

from tfkg.errors import unknown
from tfkg.models.adamcl import AdaMCL
from tfkg.models.blend import Blend
from tfkg.models.blockease import BlockEASE
from tfkg.models.cakr import CAKR
from tfkg.models.cause import CausE
from tfkg.models.ckan import CKAN
from tfkg.models.cke import CKE
from tfkg.models.core.pairwise import Pairwise
from tfkg.models.core.presets import LogRange
from tfkg.models.core.recommender import Recommender
from tfkg.models.core.settings import Settings, setting
from tfkg.models.core.step import Step
from tfkg.models.core.two_tower import Towers, TwoTower
from tfkg.models.dice import DICE
from tfkg.models.ease import EASE
from tfkg.models.fairgo import FairGo
from tfkg.models.ipw import IPW
from tfkg.models.itemknn import ItemKNN
from tfkg.models.kcnr import KCNR
from tfkg.models.kecain import KeCAIN
from tfkg.models.kgat import KGAT
from tfkg.models.kgcl import KGCL
from tfkg.models.kgcn import KGCN
from tfkg.models.kgin import KGIN
from tfkg.models.kgknn import KGKNN
from tfkg.models.kglight import KGLight
from tfkg.models.kgnnls import KGNNLS
from tfkg.models.kgrec import KGRec
from tfkg.models.libfm import LibFM
from tfkg.models.lightgcn import LightGCN
from tfkg.models.macr import MACR
from tfkg.models.mcclk import MCCLK
from tfkg.models.mf import MF
from tfkg.models.mkr import MKR
from tfkg.models.ncl import NCL
from tfkg.models.per import PER
from tfkg.models.popular import Popular
from tfkg.models.rgcn import RGCN
from tfkg.models.ripplenet import RippleNet
from tfkg.models.rp3beta import RP3Beta
from tfkg.models.widedeep import WideDeep

MODELS: dict[str, type[Recommender]] = {}
Model = TypeVar("Model", bound=type[Recommender])


def register(model: Model) -> Model:
    """Makes a model class known to `tfkg.train` and `load_run`, by its name in lower case."""
    MODELS[model.key()] = model
    return model


for _model in (
    Blend,
    KeCAIN,
    KCNR,
    AdaMCL,
    BlockEASE,
    CAKR,
    CausE,
    CKAN,
    CKE,
    DICE,
    EASE,
    FairGo,
    IPW,
    ItemKNN,
    KGAT,
    KGCL,
    KGCN,
    KGIN,
    KGKNN,
    KGLight,
    KGNNLS,
    KGRec,
    LibFM,
    LightGCN,
    MACR,
    MCCLK,
    MF,
    MKR,
    NCL,
    PER,
    Popular,
    RGCN,
    RippleNet,
    RP3Beta,
    WideDeep,
):
    register(_model)


def model_class(name: str) -> type[Recommender]:
    """The model with this name, in any letter case and with any punctuation."""
    key = "".join(filter(str.isalnum, name.lower()))
    if key not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[key]


__all__ = [
    "CAKR",
    "CKAN",
    "CKE",
    "DICE",
    "EASE",
    "IPW",
    "KCNR",
    "KGAT",
    "KGCL",
    "KGCN",
    "KGIN",
    "KGKNN",
    "KGNNLS",
    "MACR",
    "MCCLK",
    "MF",
    "MKR",
    "MODELS",
    "NCL",
    "PER",
    "RGCN",
    "AdaMCL",
    "Blend",
    "BlockEASE",
    "CausE",
    "FairGo",
    "ItemKNN",
    "KGLight",
    "KGRec",
    "KeCAIN",
    "LibFM",
    "LightGCN",
    "LogRange",
    "Pairwise",
    "Popular",
    "RP3Beta",
    "Recommender",
    "RippleNet",
    "Settings",
    "Step",
    "Towers",
    "TwoTower",
    "WideDeep",
    "model_class",
    "register",
    "setting",
]
