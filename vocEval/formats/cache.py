"""A disposable cache of arrays parsed from files, which notices any change to those files.

An entry is a checksum, one line of JSON and the arrays' raw bytes. Reading one runs nothing.
"""

import hashlib
import json
import marshal
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.files import PathLike, write_file

_LAYOUT = 1  # raise it when what is stored, or how it is parsed, changes
_DIGEST_SIZE = 32
_SECOND = 10**9


class CacheEntry:
    """The entry for some files as they are now. Make it before parsing them, so that an edit meanwhile shows."""

    def __init__(self, paths: Sequence[str], variant: str, folder: PathLike | None) -> None:
        names = "\0".join([os.getcwd() * (not os.path.isabs(paths[0])), variant, *paths])
        key = hashlib.sha256(names.encode(errors="backslashreplace")).hexdigest()[:32]
        self._path = Path(folder or _default_folder(), f"voceval-{key}.cache")
        self._state: bytes | None = None
        with suppress(OSError, ValueError):  # the parser will name the file
            self._state = f"{_LAYOUT} {key}".encode() + _fingerprint(paths)

    @property
    def complete(self) -> bool:
        """Whether all the files are there."""
        return self._state is not None

    def load(self) -> tuple[list[str], dict[str, NDArray[Any]]] | None:
        """The names and arrays that were saved, if the files have not changed since."""
        try:
            stored = self._path.read_bytes()
        except OSError:
            return None
        if self._state is None or stored[:_DIGEST_SIZE] != self._checksum(memoryview(stored)[_DIGEST_SIZE:]):
            return None
        at = stored.index(b"\n", _DIGEST_SIZE) + 1
        names, layout = json.loads(stored[_DIGEST_SIZE:at])
        arrays = {}
        for name, dtype, shape in layout:
            arrays[name] = np.frombuffer(stored, dtype, int(np.prod(shape)), at).reshape(shape).copy()
            at += arrays[name].nbytes
        return names, arrays

    def save(self, names: list[str], arrays: Mapping[str, NDArray[Any]]) -> None:
        """Store the entry if the folder can be written to."""
        if self._state is not None:
            layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
            body = b"".join([json.dumps([names, layout]).encode(), b"\n", *(a.tobytes() for a in arrays.values())])
            with suppress(OSError):
                write_file(self._path, self._checksum(body) + body)

    def _checksum(self, body: bytes | memoryview) -> bytes:
        digest = hashlib.sha256(self._state or b"")
        digest.update(body)
        return digest.digest()


def _default_folder() -> str:
    if folder := os.environ.get("VOCEVAL_CACHE_DIR"):
        return folder
    import platformdirs

    return platformdirs.user_cache_dir("voceval", appauthor=False)


def _fingerprint(paths: Sequence[str]) -> bytes:
    now = time.time_ns()
    facts = _facts(paths)
    digest = hashlib.sha256(marshal.dumps(facts, 2))
    # File times advance in ticks, of two seconds on FAT. A second edit within the tick of the first
    # would not show, so a file that is that fresh is known by its contents.
    recent = now - 3 * _SECOND
    for at in range(len(paths)) if max(facts[0::4] + facts[1::4]) > recent else ():
        modified, changed, size, _ = facts[4 * at : 4 * at + 4]
        tick = _SECOND // 20 if modified % _SECOND else 3 * _SECOND
        if abs(now - modified) < tick or abs(now - changed) < tick:
            with open(paths[at], "rb") as file:
                digest.update(file.read(min(size, 1 << 24)))
    return digest.digest()


def _facts(paths: Sequence[str]) -> list[int]:
    """Each file's time of modification, time of change, size and inode, end to end."""
    read = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")
    folder = paths[0][: paths[0].rfind("/") + 1]
    if not (
        folder and os.stat in os.supports_dir_fd and min(paths).startswith(folder) and max(paths).startswith(folder)
    ):
        return list(chain.from_iterable(map(read, map(os.stat, paths))))
    # This is most of a warm run, and quicker when the system need not walk the folder's path each time.
    handle, start, stat = os.open(folder, os.O_RDONLY), len(folder), os.stat
    try:
        return list(chain.from_iterable([read(stat(path[start:], dir_fd=handle)) for path in paths]))
    finally:
        os.close(handle)
