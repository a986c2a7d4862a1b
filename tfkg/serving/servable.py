"""The signatures of an export."""

from typing import Any

import numpy as np
import tensorflow as tf

from tfkg.data import Pairs, TrainingData
from tfkg.evaluation import VectorScorer
from tfkg.serving.index import NO_SCORE, IdLookup, MaskedIndex, SeenItems, frozen, id_tensor


class Servable(tf.Module):
    """A trained model behind string ids. A user that it does not know gets popular items."""

    def __init__(self, scorer: VectorScorer, data: TrainingData, seen: Pairs, k: int) -> None:
        super().__init__()
        self._n_users, self._n_items = data.n_users, data.n_items
        self.find_user = IdLookup(data.catalogue.user_ids)
        self.find_item = IdLookup(data.catalogue.item_ids)
        self.seen = SeenItems(seen, data.n_users)
        # One more dimension holds popularity, which only the last row, the stranger's, reads.
        users = np.pad(scorer.users, ((0, 1), (0, 1)))
        users[-1, -1] = 1
        items = np.column_stack([scorer.items, data.popularity.astype(np.float32)])
        self.users = frozen(users)
        self.index = MaskedIndex(k=k).index(tf.constant(items), id_tensor(data.catalogue.item_ids))

    def recommend(self, user_id: tf.Tensor) -> dict[str, tf.Tensor]:
        users = self.find_user(user_id)
        scores, item_ids = self.index.best(tf.gather(self.users, users), self.seen(users))
        return {"item_ids": item_ids, "scores": scores, "known_user": users < self._n_users}

    def score(self, user_id: tf.Tensor, item_id: tf.Tensor) -> dict[str, tf.Tensor]:
        users, items = self.find_user(user_id), self.find_item(item_id)
        scores = self.index.score(
            tf.gather(self.users, users), tf.minimum(items, self._n_items - 1)
        )
        known_item = items < self._n_items
        return {
            "scores": tf.where(known_item, scores, NO_SCORE),
            "known_user": users < self._n_users,
            "known_item": known_item,
        }

    def serving_signatures(self) -> dict[str, Any]:
        user_id, item_id = (
            tf.TensorSpec([None], tf.string, name) for name in ("user_id", "item_id")
        )
        return {
            "serving_default": _traced(self.recommend, user_id),
            "score": _traced(self.score, user_id, item_id),
        }


def _traced(method: Any, *inputs: tf.TensorSpec) -> Any:
    return tf.function(method, autograph=False).get_concrete_function(*inputs)
