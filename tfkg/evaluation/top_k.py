"""Exact top-k lists over the whole catalogue, in bounded memory."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import ThreadpoolController

from tfkg.data import Pairs
from tfkg.evaluation.scorers import Scorer, not_numbers

NO_ITEM = -1
SCORES_PER_BLOCK = 1 << 22
# With fewer users, a product spends its time reading the items.
MIN_BLOCK = 64
MAX_THREADS, BLOCKS_PER_ROUND = 8, 32

Lists = tuple[np.ndarray, np.ndarray, np.ndarray]


def _best_columns(scores: np.ndarray, k: int) -> np.ndarray:
    """The k best columns of each row, in order, the lower column winning a tie."""
    # A float's bits, made to sort as integers, go above the column, so one sort settles both.
    bits = np.ascontiguousarray(np.float32(0) - scores).view(np.int32)
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64) << 32
    keys |= np.arange(scores.shape[1])
    if k < scores.shape[1]:
        keys.partition(k - 1, axis=1)
    return np.sort(keys[:, :k], axis=1) & 0xFFFFFFFF


def _run_maxima(runs: np.ndarray) -> np.ndarray:
    """`runs.max(axis=1)` by halving, whose long inner loops are several times faster."""
    scratch = None
    while half := runs.shape[1] // 2:
        runs = np.maximum(runs[:, :half], runs[:, half:], out=scratch)
        scratch = runs[:, : half // 2]
    return runs[:, 0]


def top_k(scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of the k best float32 scores in each row.

    Ties go to the lower column, as in `tf.math.top_k`. One pass finds the best score in each
    run of columns; the answer lies in the k best runs, so only those are sorted.
    """
    n_rows, n_columns = scores.shape
    width = 1 << max(0, math.isqrt(n_columns // (2 * k)).bit_length() - 1)
    n_runs = n_columns // width
    maxima = _run_maxima(scores.T[: n_runs * width].reshape(n_runs, width, n_rows)).T
    if np.isnan(maxima).any() or np.isnan(scores[:, n_runs * width :]).any():
        raise not_numbers()
    runs = np.sort(_best_columns(maxima, k), axis=1)
    in_runs = (runs[:, :, None] * width + np.arange(width)).reshape(n_rows, -1)
    left_over = np.tile(np.arange(n_runs * width, n_columns), (n_rows, 1))
    candidates = np.concatenate([in_runs, left_over], axis=1)
    values = np.take_along_axis(scores, candidates, axis=1)
    best = _best_columns(values, k)
    return np.take_along_axis(candidates, best, axis=1), np.take_along_axis(values, best, axis=1)


def top_unseen(
    scorer: Scorer, users: np.ndarray, seen: Pairs, k: int, lose_ties: Pairs | None = None
) -> Iterator[Lists]:
    """Yields (users, items, scores) by block. A list that runs out is padded with `NO_ITEM`.

    Args:
        lose_ties: pairs that are ranked after any other item with the same score.
    """

    def best_for(block: np.ndarray) -> Lists:
        scores = scorer.grid(block)
        if lose_ties is not None:
            cells = lose_ties.items_of(block)
            scores[cells] = np.nextafter(scores[cells], -np.inf)
        scores[seen.items_of(block)] = -np.inf
        items, values = top_k(scores, k)
        return block, np.where(values == -np.inf, NO_ITEM, items), values

    size = max(MIN_BLOCK, SCORES_PER_BLOCK // scorer.n_items)
    return _in_threads(
        best_for, [users[start : start + size] for start in range(0, len(users), size)]
    )


def _in_threads(work: Callable[[np.ndarray], Lists], blocks: list[np.ndarray]) -> Iterator[Lists]:
    """The threads that BLAS would give one product each take a block, and so share the sorting."""
    if len(blocks) < 2:
        yield from map(work, blocks)
        return
    blas = ThreadpoolController().select(user_api="blas")
    n_cores = max((library["num_threads"] for library in blas.info()), default=1)
    n_threads = min(n_cores, MAX_THREADS)
    with ThreadPoolExecutor(n_threads) as pool:
        for start in range(0, len(blocks), BLOCKS_PER_ROUND):
            with blas.limit(limits=n_cores // n_threads):
                finished = list(pool.map(work, blocks[start : start + BLOCKS_PER_ROUND]))
            yield from finished
