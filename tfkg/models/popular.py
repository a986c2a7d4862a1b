"""The most-popular baseline."""

import tensorflow as tf

from tfkg.models.core.settings import Settings
from tfkg.models.core.step import Step
from tfkg.models.core.two_tower import Towers, TwoTower


class Popular(TwoTower):
    """Ranks items by their number of training positives, for every user alike."""

    defaults = Settings
    personal = False

    def encode(self, step: Step) -> Towers:
        counts = tf.constant(self.data.popularity[:, None], tf.float32)
        return Towers(tf.ones([tf.size(step.users), 1]), tf.gather(counts, step.items))
