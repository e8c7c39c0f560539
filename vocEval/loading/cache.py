"""A disposable cache of the raw columns of XML files, which notices any change to those files.

An entry is the names and the state of the files, a checksum, one line of JSON and the arrays' raw bytes.
The state is only compared, so reading an entry runs nothing.
"""

import json
import marshal
import os
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from pathlib import Path

import numpy as np

from vocEval.files import write_file
from vocEval.parsing.categorical import Categorical
from vocEval.raw.boxes import RawBoxes, Schema, Source
from vocEval.raw.layouts import Layout
from vocEval.raw.objects import object_place

_LAYOUT = 3  # Raise it when what is stored, or how it is parsed, changes.
_CHECKSUM_SIZE = 4
_SECOND = 10**9


class CacheEntry:
    """The entry for some files as they are now. Make it before parsing them, so that an edit meanwhile shows."""

    def __init__(self, source: Source) -> None:
        self._source, paths = source, source.paths
        start = "" if os.path.isabs(paths[0]) else os.getcwd()
        names = "\0".join([start, source.options.xml_encoding or "", *paths]).encode(errors="backslashreplace")
        self._path = Path(source.options.cache_dir or _default_folder(), f"voceval-{_checksum(names).hex()}.cache")
        self._state: bytes | None = None
        with suppress(OSError, ValueError):  # The reader will name the file.
            self._state = marshal.dumps((_LAYOUT, names, *_state_of(paths)), 2)

    def load(self) -> RawBoxes | None:
        """The columns that were saved, if the files have not changed since."""
        try:
            stored = self._path.read_bytes()
        except OSError:
            return None
        if self._state is None or not stored.startswith(self._state):
            return None
        start = len(self._state) + _CHECKSUM_SIZE
        if stored[len(self._state) : start] != _checksum(memoryview(stored)[start:]):
            return None
        at = stored.index(b"\n", start) + 1
        (reading, box_shape, frame), labels, layout = json.loads(stored[start:at])
        arrays = {}
        for name, dtype, shape in layout:
            arrays[name] = np.frombuffer(stored, dtype, int(np.prod(shape)), at).reshape(shape).copy()
            at += arrays[name].nbytes
        image, label, box, size = (arrays.pop(name) for name in ("image", "label", "box", "size"))
        return RawBoxes(
            Schema(reading, Layout(box_shape), frame),
            Categorical(self._source.names, image),
            Categorical(labels, label),
            box,
            object_place(self._source.paths, image),
            arrays,
            image_columns={"size": size},
        )

    def save(self, raw: RawBoxes) -> None:
        """Store the entry if the folder can be written to."""
        if self._state is None:
            return
        arrays = {"image": raw.image.code, "label": raw.label.code, "box": raw.box} | raw.columns | raw.image_columns
        layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
        schema = raw.schema.reading, raw.schema.layout.shape, raw.schema.frame
        head = json.dumps([schema, list(raw.label.values), layout]).encode()
        body = b"".join([head, b"\n", *(array.tobytes() for array in arrays.values())])
        with suppress(OSError):
            write_file(self._path, self._state + _checksum(body) + body)


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_SIZE, "big")


def _default_folder() -> str:
    if folder := os.environ.get("VOCEVAL_CACHE_DIR"):
        return folder
    import platformdirs

    return platformdirs.user_cache_dir("voceval", appauthor=False)


def _state_of(paths: Sequence[str]) -> tuple[list[int], list[bytes]]:
    """What the system says about the files, and the checksums of those that were written a moment ago."""
    now = time.time_ns()
    facts, checksums = _facts(paths), []
    # File times advance in ticks, of two seconds on FAT. A second edit within the tick of the first
    # would not show, so a file that is that fresh is known by its contents.
    if max(facts[0::4] + facts[1::4]) > now - 3 * _SECOND:
        for at, path in enumerate(paths):
            modified, changed, size, _ = facts[4 * at : 4 * at + 4]
            tick = _SECOND // 20 if modified % _SECOND else 3 * _SECOND
            if abs(now - modified) < tick or abs(now - changed) < tick:
                with open(path, "rb") as file:
                    checksums.append(_checksum(file.read(min(size, 1 << 24))))
    return facts, checksums


def _facts(paths: Sequence[str]) -> list[int]:
    """Each file's time of modification, time of change, size and inode, end to end."""
    read = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")
    folder = paths[0][: paths[0].rfind("/") + 1]
    in_one_folder = bool(folder) and min(paths).startswith(folder) and max(paths).startswith(folder)
    if not in_one_folder or os.stat not in os.supports_dir_fd:
        return list(chain.from_iterable(map(read, map(os.stat, paths))))
    # This is most of a warm run, and quicker when the system need not walk the folder's path each time.
    handle = os.open(folder, os.O_RDONLY)
    start = len(folder)
    stat = os.stat
    try:
        return list(chain.from_iterable([read(stat(path[start:], dir_fd=handle)) for path in paths]))
    finally:
        os.close(handle)
