"""Write files whole or not at all, under names that are safe on every system."""

import os
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, TypeAlias

PathLike: TypeAlias = str | os.PathLike[str]

# Characters that some system forbids in a name, our own escape character, and a dot that would hide the file.
_UNSAFE = r'[\x00-\x1f<>:"/\\|?*%]|^\.'
# Windows takes a name such as `aux.1_pr.pkl` for a device, whatever follows the dot.
_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d) *\."
# Most systems allow 255 bytes. This leaves room for a prefix and a suffix.
_LONGEST_STEM = 160


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it has been written in full."""
    folder = os.path.dirname(path) or os.curdir
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            yield file
        os.replace(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError):
            error.filename, error.filename2 = os.fspath(path), None  # The message should not name the temporary file.
        raise


def write_file(path: PathLike, data: bytes) -> None:
    """Replace `path` with `data`, atomically."""
    with replacing(path) as file:
        file.write(data)


def to_system(name: str) -> str:
    """A name as the system's calls take it. Under a locale that lacks its letters, it goes as UTF-8."""
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        return os.fsdecode(name.encode(errors="replace"))
    return name


def from_system(name: str) -> str:
    """The reverse of `to_system`, for a name from a folder's listing."""
    return name.encode(errors="surrogateescape").decode(errors="surrogateescape")


def file_stem(name: str) -> str:
    """A class name as part of a file name, with `%XX` for what a file name cannot hold.

    >>> file_stem("../a b")
    '%2E.%2Fa b'
    """
    stem = re.sub(_UNSAFE, lambda match: f"%{ord(match[0]):02X}", name)
    if re.match(_DEVICE, stem):
        stem = stem.replace(".", "%2E")
    encoded = stem.encode(errors="replace")
    if len(encoded) > _LONGEST_STEM:
        stem = f"{encoded[:_LONGEST_STEM].decode(errors='ignore')}~{zlib.crc32(encoded):08x}"
    return to_system(stem)


def file_stems(names: Iterable[str]) -> list[str]:
    """`file_stem` of each name, kept distinct also where the file system ignores letter case.

    >>> file_stems(["Car", "car"])
    ['Car', 'car%~2']
    """
    seen: dict[str, int] = {}
    stems = []
    for stem in map(file_stem, names):
        folded = unicodedata.normalize("NFC", stem).casefold()
        seen[folded] = seen.get(folded, 0) + 1
        stems.append(stem if seen[folded] == 1 else f"{stem}%~{seen[folded]}")
    return stems
