"""The second stage: a small network corrects the scores of the best candidates."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from tfkg.scoring.backend import NUMPY, Backend, Tensor
from tfkg.scoring.query import Query

if TYPE_CHECKING:
    from tfkg.scoring.signals import Signals

CANDIDATES = 200
MAX_SIGNALS = 96
WIDTHS = (MAX_SIGNALS, 64, 32, 1)


def perceptron(signals: Tensor, arrays: Mapping[str, Tensor], xp: Backend = NUMPY) -> Tensor:
    """From [rows, C, signals] to [rows, C], by each layer's "kernels.n" and "biases.n"."""
    values = xp.reshape(signals, (-1, signals.shape[2]))
    for n in range(len(WIDTHS) - 1):
        values = (xp.maximum(values, 0.0) if n else values) @ arrays[f"kernels.{n}"][
            : values.shape[1]
        ]
        values += arrays[f"biases.{n}"]
    return xp.reshape(values, (-1, signals.shape[1]))


class Ranker:
    """Its arrays are those of a `perceptron`, and the "lows" and "highs" of each signal."""

    def __init__(self, signals: "Signals", arrays: Mapping[str, np.ndarray]) -> None:
        self.signals, self._arrays = signals, arrays

    def corrections(self, query: Query, candidates: Tensor) -> Tensor:
        xp, values = query.xp, self.signals(query, candidates)
        arrays = {name: xp.table(each) for name, each in self._arrays.items()}
        width = int(values.shape[2])
        # The network is not trusted outside the range that it learned from.
        values = xp.minimum(xp.maximum(values, arrays["lows"][:width]), arrays["highs"][:width])
        return perceptron(values, arrays, xp)

    def rerank(self, scores: Tensor, query: Query) -> Tensor:
        """Every other item gets the least of the corrections, and so stays below the candidates."""
        if query.similar:
            return scores
        xp = query.xp
        candidates, first = xp.top_k(scores, min(CANDIDATES, int(scores.shape[1])))
        candidates = xp.cast(candidates, "int64")
        corrections = self.corrections(query, candidates)
        scores -= xp.max(-corrections, 1)[:, None]
        rows = xp.arange(xp.length(scores))[:, None] + 0 * candidates
        final, *cells = (
            xp.reshape(each, (-1,)) for each in (first + corrections, rows, candidates)
        )
        return xp.write(scores, final, *cells)
