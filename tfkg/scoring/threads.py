"""Work in blocks, on the cores that the user lets a matrix product have."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

MAX_THREADS = 8
Block = TypeVar("Block")
Result = TypeVar("Result")


@cache
def _blas() -> ThreadpoolController:
    """Found once, since with TensorFlow loaded the search takes longer than a small job."""
    return ThreadpoolController().select(user_api="blas")


@cache
def _keep_freed_memory() -> None:
    """Or each block's arrays go back to the system, and the next block faults them in again.

    glibc keeps up to twice the largest array that it has freed, if that was under 32 MiB.
    """
    np.empty(31 << 20, np.uint8)


def blas_threads() -> int:
    return max((library["num_threads"] for library in _blas().info()), default=1)


def in_blocks(values: np.ndarray, size: int) -> list[np.ndarray]:
    return [values[start : start + size] for start in range(0, len(values), size)]


def map_in_threads(work: Callable[[Block], Result], blocks: Sequence[Block]) -> list[Result]:
    """The threads that BLAS would give one product each take a block, and so share all its work."""
    _keep_freed_memory()
    if len(blocks) < 2 or (n_cores := blas_threads()) < 2:
        return list(map(work, blocks))
    n_threads = min(n_cores, MAX_THREADS)
    with _blas().limit(limits=n_cores // n_threads), ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(work, blocks))
