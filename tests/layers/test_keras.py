"""The layers as Keras objects, under both versions of Keras."""

import json

import pytest

from tests.helpers import python
from tfkg import layers
from tfkg.layers.base import Layer

ARGUMENTS = {
    "Aggregator": (3, "concat"),
    "CrossCompress": (3, True),
    "KnowledgeAttention": (3, False),
    "NeighbourAggregation": (3, 2, 4, "bi-interaction"),
    "TailPredictor": (3, 2, 2, "code"),
    "TransR": (2, 3),
    "CategoryWeighting": ([0, 0], [0, 1], 2),
    "CausalHead": ({"user": 3, "item": 2}, 4),
    "AdditiveCausalHead": ({"user": 3, "item": 2}, 4),
    "HistoryIntents": ([[0, 0, 0], [1, 1, 1]], [3, 1], 2, 2, 4),
    "EmbeddingTable": (5, 3),
    "Intents": (2, 3, 4, True, 1),
    "LayerNorm": (3,),
    "TransformerBlock": (4, 2, 5, 0.1),
    "MLP": ([3, 2, 1], "tanh"),
    "RelationalPropagation": ([[0, 0, 1]], 2, 1, 2),
}
LAYERS = [
    name for name in layers.__all__ if Layer in getattr(getattr(layers, name), "__mro__", ())[1:]
]


@pytest.mark.parametrize("name", LAYERS)
def test_config_round_trips_through_json(name):
    layer = getattr(layers, name)(*ARGUMENTS[name])
    copy = type(layer).from_config(json.loads(json.dumps(layer.get_config())))
    assert copy.get_config() == layer.get_config()
    assert [weight.shape for weight in copy.weights] == [weight.shape for weight in layer.weights]


KERAS_3_MODEL = """
import os, sys
import numpy as np, tensorflow as tf, keras
from tfkg import layers

class Mine(keras.Model):
    def __init__(self):
        super().__init__()
        self.entities, self.relations = layers.EmbeddingTable(3, 4), layers.EmbeddingTable(2, 4)
        self.hops = layers.RelationalPropagation([[0, 0, 2], [1, 1, 2], [2, 0, 0]], 3, 2, hops=2)
        self.intents = layers.Intents(2, 2, 4)
        self.weighting = layers.CategoryWeighting([0, 1], [0, 1], 2)
        self.head = layers.CausalHead({"item": 4}, hidden=3)
        self.attention = layers.KnowledgeAttention(4)
        self.cross = layers.CrossCompress(4, True, True)
        self.aggregation = layers.NeighbourAggregation(4, depth=1, neighbours=1)

    def call(self, ids):
        hops = self.hops(self.entities.vectors, self.relations.vectors)
        items = tf.gather(sum(hops) * self.weighting(tf.ones(2))[:, None], ids)
        users = self.intents(self.entities(ids), self.relations.vectors)
        sets = tf.constant([[[0, 0, 2]], [[1, 1, 2]]])
        tables = self.entities.vectors, self.relations.vectors
        users += self.attention(*tables, sets, tf.ones([2, 1]))
        near = self.aggregation([items[None], users[None]], [ids[None]], tf.zeros([1, 2, 1]))
        items, _ = self.cross(items, near[0, :, 0])
        users, items, _ = self.head(users, items, {"item": items}, counterfactual=True)
        return layers.dot(users, items)

model = Mine()
model.compile(keras.optimizers.Adam(0.05), "mse")
losses = model.fit(np.array([0, 1]), np.array([1.0, -1.0]), epochs=30, verbose=0).history["loss"]
assert losses[-1] < losses[0] / 2, losses
assert isinstance(model.head, keras.Layer) and "tensorflow_recommenders" not in sys.modules
try:
    import tfkg.models
except ImportError as error:
    print(error)
assert "TF_USE_LEGACY_KERAS" not in os.environ
"""


@pytest.mark.slow
def test_layers_train_in_keras_3_and_models_then_say_what_to_do():
    assert "import tfkg.models before tfkg.layers" in python("-c", KERAS_3_MODEL).stdout


def test_models_work_after_importing_tensorflow():
    code = "import tensorflow, tfkg.models, tfkg.layers; print(tfkg.layers.MLP.__mro__[2])"
    assert "tf_keras" in python("-c", code).stdout
