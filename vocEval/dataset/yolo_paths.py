"""Where the paths in a `data.yaml` and in its lists lead: as in Ultralytics, and also after the project has moved."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from vocEval.dataset.folders import PICTURE_SUFFIXES, subfolders, swap_folder
from vocEval.errors import InputError, some
from vocEval.files import to_system
from vocEval.parsing.text import read_text

_NOTHING = ("", "null", "~", "None")
_ABSOLUTE = re.compile(r"([A-Za-z]:)?/")
_LEVELS_UP = 3


def as_path(value: object) -> str:
    """A written path with `/` between its folders, or "" if the value is no path."""
    if not isinstance(value, str) or value in _NOTHING or "\0" in value:
        return ""
    return to_system(value.replace("\\", "/"))


def find_places(folder: Path, root: str, entries: Sequence[str]) -> tuple[dict[str, list[Path]], bool]:
    """The places that each entry may mean, and whether they are a guess, in a folder that no path names.

    Args:
        folder: The folder of the `data.yaml`.
        root: Its `path:`.
        entries: The folders and list files of all its sets.
    """
    places = {entry: _as_written(folder, root, entry) for entry in entries}
    if taken := [place for own in places.values() for place in own]:
        return {entry: own or _within_project(folder, root, entry, taken) for entry, own in places.items()}, False
    places = {entry: _longest_ending(_folders_above(folder), root, entry) for entry in entries}
    if any(places.values()):
        return places, False
    return {entry: _longest_ending(_folders_beside(folder), root, entry) for entry in entries}, True


def only_place(path: Path, entry: str, places: Sequence[Path]) -> Path:
    """The one place that an entry of the file `path` means. None, or several, are an error."""
    if not places:
        raise InputError(f"{path} names {entry!r}, which is neither there nor nearby. Correct that path, or `path:`.")
    if len(places) > 1:
        raise InputError(
            f"{path} names {entry!r}, which is not there, and several places nearby fit: {some(places)}. "
            "Correct that path, or `path:`."
        )
    return places[0]


def listed_pictures(path: Path, encoding: str | None) -> list[str]:
    """The pictures in a list. Lines that start with `./` lead from its folder, others from where the training ran."""

    @cache
    def find(folder: str) -> str:
        if not folder.startswith("./") and _exists(Path(folder)):
            return os.path.abspath(folder)
        if _exists(path.parent / folder):
            return os.path.abspath(path.parent / folder)
        places = _longest_ending(_folders_above(path.parent), "", "/" + folder)
        return os.path.abspath(only_place(path, folder, places))

    lines = [as_path(line.strip().strip('"')) for line in read_text(path, encoding).split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    others = [line for line in lines if not line.lower().endswith(PICTURE_SUFFIXES)]
    if others or not lines:
        raise InputError(f"{path} must list a picture's path on each line; it has {some(others, 3) or 'nothing'}")
    pictures = []
    for line in lines:
        folder, slash, name = line.rpartition("/")
        pictures.append(os.path.join(find(folder + slash), name))
    return pictures


def _exists(path: Path) -> bool:
    """Whether the pictures are there, or at least their labels."""
    return os.path.exists(path) or os.path.exists(swap_folder(path, "images", "labels") or path)


def _as_written(folder: Path, root: str, entry: str) -> list[Path]:
    """The first place that the entry names from the YAML file's folder, or from the working folder."""
    bases = [folder / root, Path(root), folder] if root else [folder]
    # Roboflow writes "../valid/images" for "valid/images".
    for base in bases:
        for spelling in (entry, entry.removeprefix("../")):
            if _exists(base / spelling):
                return [Path(os.path.normpath(base / spelling))]
    return []


def _within_project(folder: Path, root: str, entry: str, taken: Sequence[Path]) -> list[Path]:
    """Where a set may be if the others are `taken` as written. A place outside the project is another data set's."""
    homes = {os.path.abspath(folder), os.path.abspath(folder / root)}
    others = set(map(os.path.realpath, taken))
    return [
        place
        for place in _longest_ending(_folders_above(folder), root, entry)
        if any(map(place.is_relative_to, homes)) and os.path.realpath(place) not in others
    ]


def _folders_above(folder: Path) -> list[Path]:
    """The folder, a few above it and the working folder, and Ultralytics' `datasets` in each."""
    here = Path(os.path.abspath(folder))
    bases = [here, *here.parents[:_LEVELS_UP], Path.cwd()]
    return bases + [base / "datasets" for base in bases]


def _folders_beside(folder: Path) -> list[Path]:
    """The subfolders of the folder and of its parent, and those of Ultralytics' `datasets` in either."""
    here = Path(os.path.abspath(folder))
    bases = []
    for parent in (here, here.parent, here.parent / "datasets", here / "datasets"):
        with suppress(OSError):
            bases += subfolders(parent)
    return bases


def _longest_ending(bases: Sequence[Path], root: str, entry: str) -> list[Path]:
    """The places in `bases` that hold the longest ending of the entry's path. A relative entry must be there whole."""
    parts = _named_parts(entry)
    if not _ABSOLUTE.match(entry):
        shortest = len(parts)
        parts = _named_parts(root) + parts
    elif "images" in parts and "." not in parts[-1]:  # `val` or `images` alone would fit too many folders.
        shortest = min(len(parts), 2)
    else:
        shortest = 1
    parts = [part for part in parts if not part.endswith(":")]  # A drive is no folder.
    for start in range(len(parts) - max(shortest, 1) + 1):
        places = [base.joinpath(*parts[start:]) for base in bases]
        distinct = {os.path.realpath(place): place for place in places if _exists(place)}
        if distinct:
            return list(distinct.values())
    return []


def _named_parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".", "..")]
