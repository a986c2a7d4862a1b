"""The signatures of an export."""

from typing import Any

import tensorflow as tf

from tfkg.data import Pairs, TrainingData
from tfkg.evaluation import Calibration, Scorer
from tfkg.serving.engines import engine_for
from tfkg.serving.index import NO_SCORE, IdLookup, SeenItems


class Servable(tf.Module):
    """A trained model behind string ids. A user that it does not know gets popular items."""

    def __init__(
        self,
        scorer: Scorer,
        data: TrainingData,
        seen: Pairs,
        k: int,
        calibration: Calibration | None,
    ) -> None:
        super().__init__()
        self._n_users, self._n_items = data.n_users, data.n_items
        self._calibration = calibration
        self.find_user = IdLookup(data.catalogue.user_ids)
        self.find_item = IdLookup(data.catalogue.item_ids)
        self.seen = SeenItems(seen, data.n_users)
        self.engine = engine_for(scorer, data, k)

    def recommend(self, user_id: tf.Tensor) -> dict[str, tf.Tensor]:
        users = self.find_user(user_id)
        scores, item_ids = self.engine.best(users, self.seen(users))
        return {"item_ids": item_ids, "scores": scores, "known_user": users < self._n_users}

    def score(self, user_id: tf.Tensor, item_id: tf.Tensor) -> dict[str, tf.Tensor]:
        users, items = self.find_user(user_id), self.find_item(item_id)
        scores = self.engine.score(users, tf.minimum(items, self._n_items - 1))
        known_user, known_item = users < self._n_users, items < self._n_items
        outputs = {
            "scores": tf.where(known_item, scores, NO_SCORE),
            "known_user": known_user,
            "known_item": known_item,
        }
        if self._calibration:
            slope, intercept = self._calibration
            # A stranger's score is a count, which the calibration was not fitted to.
            probabilities = tf.sigmoid(slope * scores + intercept)
            outputs["probabilities"] = tf.where(known_user & known_item, probabilities, 0.0)
        return outputs

    def serving_signatures(self) -> dict[str, Any]:
        user_id, item_id = (
            tf.TensorSpec([None], tf.string, name) for name in ("user_id", "item_id")
        )
        signatures = {
            "serving_default": _traced(self.recommend, user_id),
            "score": _traced(self.score, user_id, item_id),
        }
        # A pairwise model's own weights are saved only as far as a signature reads them.
        self.read_variables = [each for traced in signatures.values() for each in traced.variables]
        return signatures


def _traced(method: Any, *inputs: tf.TensorSpec) -> Any:
    return tf.function(method, autograph=False).get_concrete_function(*inputs)
