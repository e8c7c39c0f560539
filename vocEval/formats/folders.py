"""List folders the same way on every system."""

import os
from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from vocEval.files import from_system

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff", ".jfif", ".gif", ".ppm", ".pgm")
PARQUET_SUFFIXES = (".parquet", ".pq")
OWN_OUTPUT = ("voceval",)  # the JSON and CSV that `eval --out` may have left among the inputs

_SHADOWS = ("._", "~$")  # macOS's shadow of a file, and Office's lock on one


class Source:
    """A file or a folder that the user named, listed once. If `deep`, names include subfolders: `night/1.txt`."""

    def __init__(self, path: Path, *, deep: bool = False) -> None:
        self.path, self.deep = path, deep
        self.is_folder = path.is_dir()

    @cached_property
    def _names(self) -> list[str]:
        if not self.is_folder:
            return [self.path.name]
        if self.deep:
            inside = (
                (Path(folder).relative_to(self.path).as_posix() + "/", files) for folder, _, files in os.walk(self.path)
            )
            return sorted(
                folder.removeprefix("./") + name
                for folder, files in inside
                if folder == "./" or "/." not in f"/{folder}"
                for name in files
                if name[:2] not in _SHADOWS
            )
        return sorted([name for name in os.listdir(self.path) if name[:2] not in _SHADOWS])

    def has(self, *suffixes: str) -> bool:
        """Whether there is a file with one of these extensions."""
        if self.deep or not self.is_folder:
            return bool(self.names(*suffixes))
        with os.scandir(self.path) as entries:  # which need not list a million files to find one
            return any(one.name.lower().endswith(suffixes) and one.name[:2] not in _SHADOWS for one in entries)

    def names(self, *suffixes: str) -> list[str]:
        """The names of the files with these extensions, in any letter case, in name order."""
        return [name for name in self._names if name.lower().endswith(suffixes)]

    def files(self, *suffixes: str) -> dict[str, str]:
        """The paths of those files, by the name without its extension."""
        folder = os.path.join(self.path if self.is_folder else self.path.parent, "")
        return {
            (name if name.isascii() else from_system(name)).rpartition(".")[0]: folder + name
            for name in self.names(*suffixes)
        }

    def only(self, *suffixes: str, but: Collection[str] = ()) -> Path | None:
        """The file itself if it has such an extension, or the folder's only such file."""
        paths = [Path(path) for stem, path in self.files(*suffixes).items() if stem not in but or not self.is_folder]
        return paths[0] if len(paths) == 1 else None


def subfolders(folder: Path) -> list[Path]:
    """The folders directly inside, in name order."""
    with os.scandir(folder) as entries:
        return sorted(Path(entry.path) for entry in entries if entry.is_dir())


def subfolder(folder: Path, *names: str) -> Path | None:
    """The first of these folders that exists, under its usual spelling or in lower or upper case."""
    for name in names:
        for spelling in (name, name.lower(), name.upper(), name.capitalize()):
            if (folder / spelling).is_dir():
                return folder / spelling
    return None
