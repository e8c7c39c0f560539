"""Keep the folders of the author's machine out of a file that will be mailed."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from vocEval.core.metadata import Metadata
from vocEval.files import from_system

_ABSOLUTE = re.compile(r"""(?<![\w.<>/\\])(?:[A-Za-z]:)?[\\/]+(?:[^\\/\n:;'"<>]+[\\/]+)+""")

# Data sets everywhere have folders with these names, so they tell nothing about anyone.
_COMMON_FOLDER = re.compile(
    r"\.\.?|data|datasets?|fixtures|coco|dota|(voc|VOCdevkit)\d*|JPEGImages|images?|imgs?|(train|val|valid|test)+\d*",
    re.IGNORECASE,
)


class PhotoFiles(NamedTuple):
    """Where the photographs are, split into the part that belongs to the data set and the part that does not."""

    files: list[str]  # each image's file, with only the subfolders that its id names; "" if it has none
    folders: list[str]  # the absolute folders that those lie in, which must not go into the page


def without_folders(text: str, known: Iterable[str] = ()) -> str:
    """`text` with each path cut to its last part. `known` paths are cut whatever characters they hold.

    >>> without_folders("/data/my sets/test.txt; D:/data/1.xml")
    'test.txt; 1.xml'
    """
    folders: set[str] = set()
    for path in filter(None, known):
        for spelling in (path, os.path.abspath(path)):
            folders.update(str(parent) for parent in Path(spelling).parents if parent.name)
    for folder in sorted(folders, key=len, reverse=True):
        text = re.sub(rf"(?<![\w/\\]){re.escape(folder + os.sep)}", "/folder/", text)
    return _ABSOLUTE.sub("", text)


def is_absolute(name: str) -> bool:
    """Whether a name is an absolute path on any system."""
    return name.startswith(("/", "\\")) or name[1:3] in (":/", ":\\")


def last_parts(name: str, count: int = 1) -> str:
    """A name that is an absolute path, on any system, cut to its last parts. Other names are left as typed."""
    if not is_absolute(name):
        return name
    parts = PureWindowsPath(name).parts[1:]  # This class splits at both kinds of slash.
    return "/".join(parts[-count:]) if len(parts) > 1 else name


def shown_names(names: Sequence[str], most_parts: int = 3) -> list[str]:
    """Distinct names, with as little of any absolute path as it takes. Where that is too much, they get numbers.

    >>> shown_names(["/home/me/a/run", "/home/me/b/run"])
    ['a/run', 'b/run']
    """
    for count in range(1, most_parts + 1):
        short = [last_parts(name, count) for name in names]
        if len(set(short)) == len(names):
            return short
    short = [last_parts(name) for name in names]
    uses = Counter(short)
    return [name if uses[name] == 1 else f"{name} ({number})" for number, name in enumerate(short, 1)]


def dataset_folder(meta: Metadata) -> str:
    """The name of the data set's folder or file."""
    if not meta.path:
        return ""
    path = Path(from_system(os.path.abspath(meta.path)))
    return path.parent.name if path.name.lower() in ("annotations", "labels", "labeltxt") else path.name


def dataset_name(meta: Metadata) -> str:
    """The data set's folder and its split, such as `VOC2007 test`."""
    name = dataset_folder(meta)
    split = last_parts(meta.split or name)
    return name if split == name else f"{name} {split}"


def split_photo_paths(image_names: Sequence[str], paths: Sequence[str | None]) -> PhotoFiles:
    """Split the path of each image's photograph into a folder and a file.

    >>> split_photo_paths(["night/1", "2"], ["/home/me/night/1.jpg", None]).files
    ['night/1.jpg', '']
    """
    files, folders = [], Counter[str]()
    for name, path in zip(image_names, paths, strict=True):
        if path is None:
            files.append("")
            continue
        folder, file = os.path.split(path)
        for subfolder in reversed(name.split("/")[:-1]):
            if os.path.basename(folder) != subfolder:
                break
            folder = os.path.dirname(folder)
            file = f"{subfolder}/{file}"
        files.append(file)
        folders[folder] += 1
    return PhotoFiles(files, [os.path.abspath(folder) for folder, _ in folders.most_common()])


def harmless_route(report: Path, folder: str, meta: Metadata) -> str | None:
    """The relative path from a report to a folder, or None if it would give away a name.

    It may pass through folders with common names, and through the data set's own, which the report names anyway.
    """
    start = Path(os.path.abspath(report)).parent
    if start.anchor != Path(folder).anchor:
        return None
    parts = Path(os.path.relpath(folder, start)).parts or (".",)
    if all(part == dataset_folder(meta) or _COMMON_FOLDER.fullmatch(part) for part in parts):
        return "/".join(parts)
    return None
