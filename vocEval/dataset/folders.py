"""List folders the same way on every system, and tell files by their names."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from vocEval.files import from_system

# Ultralytics' picture types, and a few older ones.
PICTURE_SUFFIXES = (
    *(".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".avif", ".dng", ".heic", ".heif", ".jp2", ".mpo"),
    *(".jpeg2000", ".pfm", ".jfif", ".gif", ".ppm", ".pgm"),
)

_HIDDEN_STARTS = (".", "~$")  # Office locks a file with the second.
# Spark's unfinished parts, the shadows in a zip file from macOS, and what the scripts of Cartucho's mAP set aside.
_HIDDEN_NAMES = frozenset(("_temporary", "__MACOSX", "backup", "backup_no_matches_found"))
_SUFFIX = re.compile(f"(?:{'|'.join(map(re.escape, PICTURE_SUFFIXES))}|\\.xml)+$", re.IGNORECASE)


@dataclass(eq=False, repr=False)
class Listing:
    """The files in a folder and its subfolders, or one file."""

    folder: Path
    names: list[str]  # within `folder`, with `/` between folders, in name order
    hidden: list[str]  # files, and folders that were not entered

    @cached_property
    def suffixes(self) -> set[str]:
        """The extensions that occur, in lower case."""
        return {suffix.lower() for suffix in {name[name.rfind(".") :] for name in self.names}}

    def with_suffix(self, *suffixes: str) -> list[str]:
        """The names that end in one of these, in any letter case."""
        if self.suffixes.isdisjoint(suffixes):
            return []
        if self.suffixes.issubset(suffixes):
            return self.names
        return [name for name in self.names if name.lower().endswith(suffixes)]

    def paths(self, names: Iterable[str]) -> list[str]:
        """The paths of some of the files."""
        folder = os.path.join(self.folder, "")
        return [folder + name for name in names]

    def keep(self, names: Iterable[str]) -> "Listing":
        """The listing of only these files."""
        return self if names is self.names else Listing(self.folder, list(names), [])


def list_files(path: Path, *, deep: bool = True, only: Collection[str] = (), but: Collection[str] = ()) -> Listing:
    """List a folder, or a single file. Links to folders are followed, unless they lead in a circle.

    Args:
        deep: Whether to enter subfolders.
        only: The subfolders to list, in place of everything.
        but: The real paths of subfolders that are not entered.
    """
    if not path.is_dir():
        return Listing(path.parent, [path.name], [])
    names: list[str] = []
    hidden: list[str] = []
    top = os.path.realpath(path)
    prefixes = [f"{name}/" for name in only] if only else [""]
    waiting = [(prefix, [top]) for prefix in prefixes]
    while waiting:
        prefix, ancestors = waiting.pop()
        with os.scandir(path / prefix) as entries:
            for entry in entries:
                name = entry.name
                # The first letter settles nearly every name, and is the quickest test.
                if name[0] in "._~b" and (name.startswith(_HIDDEN_STARTS) or name in _HIDDEN_NAMES):
                    hidden.append(prefix + name)
                elif not entry.is_dir():
                    names.append(prefix + name)
                elif deep:
                    real = os.path.realpath(entry.path)
                    if real not in but and not any(Path(ancestor).is_relative_to(real) for ancestor in ancestors):
                        waiting.append((f"{prefix}{name}/", [*ancestors, real]))
    return Listing(path, sorted(names), sorted(hidden))


def stem(name: str) -> str:
    """A listed name without its extension, as text.

    >>> stem("night/v.1.txt")
    'night/v.1'
    """
    return (name if name.isascii() else from_system(name)).rpartition(".")[0]


def stems(names: Sequence[str]) -> list[str]:
    """`stem` of many names at once."""
    return [name.rpartition(".")[0] for name in from_system("\0".join(names)).split("\0")] if names else []


def without_suffix(name: str) -> str:
    """An image's name without a picture's or an annotation's extension. Any other dot is part of the id."""
    return _SUFFIX.sub("", name) if "." in name else name


def subfolders(folder: Path) -> list[Path]:
    """The visible folders directly inside, in name order."""
    with os.scandir(folder) as entries:
        return sorted(Path(one.path) for one in entries if one.is_dir() and not one.name.startswith(_HIDDEN_STARTS))


def subfolder(folder: Path, *names: str) -> Path | None:
    """The first of these folders that exists, under its usual spelling or in lower or upper case."""
    for name in names:
        for spelling in (name, name.lower(), name.upper(), name.capitalize()):
            if (folder / spelling).is_dir():
                return folder / spelling
    return None


def swap_folder(path: Path, old: str, new: str) -> Path | None:
    """The path with its last folder `old` replaced, as Ultralytics goes between `images` and `labels`."""
    parts = list(path.parts if old in path.parts else Path(os.path.abspath(path)).parts)
    if old not in parts:
        return None
    parts[len(parts) - 1 - parts[::-1].index(old)] = new
    return Path(*parts)
