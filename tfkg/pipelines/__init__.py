"""tf.data pipelines. Every draw is a function of the seed and the epoch."""

from tfkg.pipelines.batches import interaction_batches
from tfkg.pipelines.negatives import NegativeSampler, SharedNegativeSampler

__all__ = ["NegativeSampler", "SharedNegativeSampler", "interaction_batches"]
