"""Nearest-neighbour graphs, built in blocks."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tfkg.evaluation.top_k import SCORES_PER_BLOCK, top_k


def nearest(similarities: Callable[[slice], np.ndarray], size: int, k: int) -> sparse.csr_array:
    """A [size, size] matrix with each row's k largest positive entries.

    Args:
        similarities: gives some rows of the full matrix.
    """
    block_size = max(1, SCORES_PER_BLOCK // size)
    blocks = []
    for start in range(0, size, block_size):
        columns, values = top_k(
            similarities(slice(start, start + block_size)).astype(np.float32), k
        )
        rows, ranks = np.nonzero(values > 0)
        cells = rows, columns[rows, ranks]
        blocks.append(sparse.csr_array((values[rows, ranks], cells), shape=(len(values), size)))
    return sparse.vstack(blocks, format="csr")
