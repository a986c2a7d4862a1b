"""Files of arrays that are opened with their run, and read only when they are needed."""

import io
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tfkg.errors import TfkgError
from tfkg.files import reading, write_arrays, written_whole

# A .npz ends with its arrays' checksums.
ENDING_BYTES = 4096


class _Reader(io.RawIOBase):
    """Has a position of its own, where threads and forked processes would share the file's."""

    def __init__(self, file: pa.NativeFile, size: int) -> None:
        self._file, self._size, self._position = file, size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._size)[whence] + offset)
        return self._position

    def read(self, size: int = -1) -> bytes:
        content: bytes = self._file.read_at(self._size if size < 0 else size, self._position)
        self._position += len(content)
        return content


class HeldArrays:
    """An open file keeps its content when its name is replaced, moved or deleted."""

    def __init__(self, path: Path) -> None:
        with reading(path):
            self._path, self._file = path, pa.OSFile(str(path))
            self._size = self._file.size()
            self._first_ending = self._ending()

    def _ending(self) -> bytes:
        return bytes(self._file.read_at(ENDING_BYTES, max(self._size - ENDING_BYTES, 0)))

    def _reader(self) -> _Reader:
        if self._ending() != self._first_ending:
            raise TfkgError(
                f"Another program wrote into {self._path} after this run was opened. Open the run "
                "again."
            )
        return _Reader(self._file, self._size)

    def read(self, without: tuple[str, ...] = ()) -> dict[str, np.ndarray]:
        """`without` has the starts of names that are not needed."""
        with reading(self._path), np.load(self._reader()) as arrays:
            return {name: arrays[name] for name in arrays if not name.startswith(without)}

    def copy_to(self, path: Path) -> None:
        """A piece at a time, and only if its checksums hold: `path` may be a good file."""
        with reading(self._path), zipfile.ZipFile(self._reader()) as archive:
            if name := archive.testzip():
                raise zipfile.BadZipFile(f"Bad CRC-32 for file {name!r}")
        with written_whole(path) as scratch, scratch.open("wb") as file:
            shutil.copyfileobj(self._reader(), file)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_file": self._file.read_at(self._size, 0)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _file=pa.BufferReader(state["_file"]))


Arrays = HeldArrays | Mapping[str, np.ndarray]


def in_memory(arrays: Arrays, without: tuple[str, ...] = ()) -> Mapping[str, np.ndarray]:
    return arrays.read(without) if isinstance(arrays, HeldArrays) else arrays


def save_arrays(path: Path, arrays: Arrays) -> None:
    if isinstance(arrays, HeldArrays):
        arrays.copy_to(path)
    else:
        write_arrays(path, arrays)
