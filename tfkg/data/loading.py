"""Finds a data set by name or folder."""

import os
from pathlib import Path

from tfkg.data.dataset import Data
from tfkg.data.layouts import read_folder
from tfkg.data.named import NAMED_SETS
from tfkg.data.tables import Source
from tfkg.data.toy import toy_source
from tfkg.errors import TfkgError, unknown


def load_data(name_or_folder: str | os.PathLike[str], *, min_rating: float | None = None) -> Data:
    """Loads a named data set, or a folder in any of the known layouts.

    A name is looked for in `$TFKG_DATA/<name>`, then in the cache, and is then downloaded.

    Args:
        min_rating: the lowest rating that counts as a positive.
    """
    return Data.from_source(_find(name_or_folder), min_rating)


def _find(given: str | os.PathLike[str]) -> Source:
    if given == "toy":
        return toy_source()
    root = os.environ.get("TFKG_DATA")
    supplied = Path(root, given).expanduser() if root else None
    if supplied and not supplied.is_dir():
        supplied = None
    if isinstance(given, str) and (named := NAMED_SETS.get(given)):
        from tfkg.data.download import cached

        source = read_folder(supplied or cached(given, named), given)
        source.benchmark = True
        source.variants.extend(named.variants)
        return source
    path = Path(given).expanduser()
    if folder := (path if path.is_dir() else supplied):
        return read_folder(folder, folder.resolve().name)
    if path.exists():
        raise TfkgError(f"{path} is a file. Give the folder that holds it as interactions.csv.")
    if len(path.parts) > 1:
        raise TfkgError(f"There is no folder {path}.")
    raise unknown("data set or folder", str(given), ["toy", *NAMED_SETS])
