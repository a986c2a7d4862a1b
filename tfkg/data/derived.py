"""Arrays that take a pass over all the rows. A run saves them, so that one list need not wait."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])


def derived_together(
    data: Any, names: Sequence[str], work: Callable[[], Sequence[np.ndarray]]
) -> list[np.ndarray]:
    """The arrays of one pass, kept in `data.derived_arrays`.

    If an array's meaning changes, so must its name, since saved runs hold the old one.
    """
    if not all(name in data.derived_arrays for name in names):
        data.derived_arrays.update(zip(names, work(), strict=True))
    return [data.derived_arrays[name] for name in names]


def derived(work: Function) -> Function:
    """Keeps `work(data, *arguments)` in the same way, by its name and arguments."""

    @wraps(work)
    def cached(data: Any, *arguments: object) -> Any:
        name = " ".join(map(str, [work.__name__, *arguments]))
        return derived_together(data, [name], lambda: [work(data, *arguments)])[0]

    return cast(Function, cached)
