"""Arrays that take a pass over all the rows. A run saves them, so that one list need not wait."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def derived(work: Function) -> Function:
    """Keeps `work(data, *arguments)` in `data.derived_arrays`, by its name and arguments.

    If what it returns changes, so must its name, since saved runs hold the old array.
    """

    @wraps(work)
    def cached(data: Any, *arguments: object) -> Any:
        name = " ".join(map(str, [work.__name__, *arguments]))
        if name not in data.derived_arrays:
            data.derived_arrays[name] = work(data, *arguments)
        return data.derived_arrays[name]

    return cast(Function, cached)
