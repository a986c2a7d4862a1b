"""The zoo's building blocks. They work in Keras 2 and Keras 3 models alike."""

from tfkg.layers.categories import CategoryWeighting, cluster_items
from tfkg.layers.causal import CausalHead
from tfkg.layers.dense import MLP, EmbeddingTable
from tfkg.layers.intents import Intents, distance_correlation
from tfkg.layers.losses import bce_loss, bpr_loss, l2_loss, sampled_softmax_loss
from tfkg.layers.noise import Noise
from tfkg.layers.propagation import RelationalPropagation, light_propagation
from tfkg.layers.sparse import Edges, SparseMatrix
from tfkg.layers.vectors import dot, unit

__all__ = [
    "MLP",
    "CategoryWeighting",
    "CausalHead",
    "Edges",
    "EmbeddingTable",
    "Intents",
    "Noise",
    "RelationalPropagation",
    "SparseMatrix",
    "bce_loss",
    "bpr_loss",
    "cluster_items",
    "distance_correlation",
    "dot",
    "l2_loss",
    "light_propagation",
    "sampled_softmax_loss",
    "unit",
]
