"""The sets of an Ultralytics `data.yaml`, found as Ultralytics finds them, also after the project has moved."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from vocEval.dataset.folders import PICTURE_SUFFIXES, list_files, subfolders, swap_folder, without_suffix
from vocEval.errors import InputError, Notice, some
from vocEval.files import PathLike, to_system
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import read_head, read_text

YAML_SUFFIXES = (".yaml", ".yml")

_SET_KEYS = ("train", "validation", "valid", "val", "test", "minival")
_NOTHING = ("", "null", "~", "None")
_ABSOLUTE = re.compile(r"([A-Za-z]:)?/")
_LEVELS_UP = 3

_MISPLACED = (
    "A picture has no label file, but a file elsewhere is named after it. Put each picture's labels at its own path, "
    "with `labels` for `images` and .txt for its extension; an empty file if it has no objects."
)
_NO_PICTURE = Notice("no_picture", "A label file has no picture. It is left out, as Ultralytics leaves it out.")
_NO_FILES = Notice("no_files", "A listed picture is missing, and has no label file. It is left out.")
_NO_LABELS = Notice(
    "entry_without_labels",
    "No picture of a folder or list in the data.yaml has a label file, so all count as images without objects. "
    "Their labels belong at the same path, with `labels` for `images`.",
)
_ELSEWHERE = Notice(
    "data_elsewhere",
    "The data.yaml's paths lead nowhere, so data in a folder of another name is scored. Check that it is the right "
    "data, and correct `path:`.",
)


class YoloImage(NamedTuple):
    """A picture and its label file. Either may be missing."""

    path: str
    has_picture: bool
    labels: str | None


@dataclass(eq=False, repr=False)
class YoloSet:
    """What one set holds."""

    error: str = ""  # why the set cannot be used
    problems: Problems = field(default_factory=Problems)
    images: list[YoloImage] = field(default_factory=list)
    lists: list[str] = field(default_factory=list)  # the files that list its pictures
    label_files: list[str] = field(default_factory=list)  # all those in the folders that the lists lead to
    unused: list[str] = field(default_factory=list)  # the label files in its folders that belong to no picture
    other_files: list[str] = field(default_factory=list)  # the files there that are neither pictures nor labels


def is_yaml(path: Path) -> bool:
    """Whether a file is named like YAML."""
    return path.suffix.lower() in YAML_SUFFIXES


def read_yaml(path: PathLike, encoding: str | None) -> Any:
    """A YAML file with every value as text, so that a class called `no` or `010` keeps its name."""
    import yaml

    text = read_text(path, encoding)
    try:
        return yaml.load(text, yaml.BaseLoader)  # This loader builds only lists, dicts and strings.
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is not valid YAML; fix it or pass a .names file. {error}") from None


def find_in(folder: Path, encoding: str | None) -> tuple[Path, dict[str, YoloSet]] | None:
    """The folder's only YAML file that leads to a usable set, with its sets."""
    usable = []
    for name in list_files(folder, deep=False).with_suffix(*YAML_SUFFIXES):
        with suppress(InputError):  # Any other program's settings may lie here.
            usable.append((folder / name, read_sets(folder / name, encoding)))
    return usable[0] if len(usable) == 1 else None


def names_sets(path: Path, encoding: str | None) -> bool:
    """Whether the file has `val:` or the like, and not only class names."""
    return bool(_entries(read_yaml(path, encoding)))


def read_sets(path: Path, encoding: str | None) -> dict[str, YoloSet]:
    """The images of each set."""
    document = read_yaml(path, encoding)
    entries = _entries(document)
    if not entries:
        raise InputError(f"{path} has no `val:`, `test:` or `train:`; add one, or give the folder of labels as TRUTH")
    root = _as_path(document.get("path"))
    written = [entry for own in entries.values() for entry in own]
    places = {entry: _as_written(path.parent, root, entry) for entry in written}
    if any(places.values()):
        taken = [place for own in places.values() for place in own]
        places = {entry: own or _within(path.parent, root, entry, taken) for entry, own in places.items()}
    else:
        places = {entry: _nearby(path.parent, root, entry) for entry in written}
    if is_guess := not any(places.values()):
        places = {entry: _nearby(path.parent, root, entry, inside=True) for entry in written}

    sets = {}
    for name, own in entries.items():
        try:
            chosen = [_only_place(path, entry, places[entry]) for entry in own]
            sets[name] = _read_set(chosen, encoding)
            if is_guess:
                sets[name].problems.warning(_ELSEWHERE, *map(str, chosen))
        except InputError as error:
            sets[name] = YoloSet(str(error))
            sets[name].problems.error(str(error))
    if all(one.error for one in sets.values()):
        raise InputError((sets.get("val") or next(iter(sets.values()))).error)
    return sets


def _entries(document: object) -> dict[str, list[str]]:
    """The folders and list files of each set, as written."""
    entries = {}
    for key in _SET_KEYS:
        value = document.get(key) if isinstance(document, dict) else None
        own = [_as_path(one) for one in (value if isinstance(value, list) else [value])]
        if any(own):
            entries["val" if key.startswith("val") else key] = list(filter(None, own))
    return entries


def _as_path(value: object) -> str:
    if not isinstance(value, str) or value in _NOTHING or "\0" in value:
        return ""
    return to_system(value.replace("\\", "/"))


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


def _nearby(folder: Path, root: str, entry: str, *, inside: bool = False) -> list[Path]:
    """The places near `folder` that hold the longest ending of the path. `inside` looks one level down instead."""
    parts = _named_parts(entry)
    if not _ABSOLUTE.match(entry):
        shortest = len(parts)
        parts = _named_parts(root) + parts
    elif "images" in parts and "." not in parts[-1]:  # `val` or `images` alone would fit too many folders.
        shortest = min(len(parts), 2)
    else:
        shortest = 1
    parts = [part for part in parts if not part.endswith(":")]
    here = Path(os.path.abspath(folder))
    bases = [here, *here.parents[:_LEVELS_UP], Path.cwd()]
    bases += [base / "datasets" for base in bases]
    if inside:
        bases = []
        for around in (here, here.parent, here.parent / "datasets", here / "datasets"):
            with suppress(OSError):
                bases += subfolders(around)
    for start in range(len(parts) - max(shortest, 1) + 1):
        places = [base.joinpath(*parts[start:]) for base in bases]
        distinct = {os.path.realpath(place): place for place in places if _exists(place)}
        if distinct:
            return list(distinct.values())
    return []


def _within(folder: Path, root: str, entry: str, taken: Sequence[Path]) -> list[Path]:
    """Where a set may be if the others are `taken` as written. A place outside the project is another data set's."""
    homes = {os.path.abspath(folder), os.path.abspath(folder / root)}
    others = set(map(os.path.realpath, taken))
    places = [place for place in _nearby(folder, root, entry) if any(map(place.is_relative_to, homes))]
    return [place for place in places if os.path.realpath(place) not in others]


def _named_parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".", "..")]


def _only_place(path: Path, entry: str, places: Sequence[Path]) -> Path:
    if not places:
        raise InputError(f"{path} names {entry!r}, which is neither there nor nearby. Correct that path, or `path:`.")
    if len(places) > 1:
        raise InputError(
            f"{path} names {entry!r}, which is not there, and several places nearby fit: {some(places)}. "
            "Correct that path, or `path:`."
        )
    return places[0]


def _read_set(places: Sequence[Path], encoding: str | None) -> YoloSet:
    """The set of some folders of pictures, files that list pictures, or single pictures."""
    result = YoloSet()
    unlabelled = []
    for place in places:
        images = _read_list(place, encoding, result) if place.is_file() else _read_folder(place, result)
        result.images += images
        if not any(image.labels for image in images) and place.suffix.lower() not in PICTURE_SUFFIXES:
            result.problems.warning(_NO_LABELS, str(place))
            unlabelled.append(images)
    if any(image.labels for image in result.images):  # A set without any label is never scored.
        for images in unlabelled:
            _refuse_misplaced_labels(images, _spare_annotations(images), result.problems)
    gone = {image for image in result.images if not image.has_picture and image.labels is None}
    if gone and any(image.has_picture for image in result.images):
        result.problems.warning(_NO_FILES, *sorted(image.path for image in gone))
        result.images = [image for image in result.images if image not in gone]
    result.images.sort(key=lambda image: image.path)
    return result


def _read_list(path: Path, encoding: str | None, into: YoloSet) -> list[YoloImage]:
    """The images that a file lists, or the one that it is. The files around them are noted in `into`."""
    pictures = [os.path.abspath(path)] if path.suffix.lower() in PICTURE_SUFFIXES else _listed_pictures(path, encoding)
    labels, label_files = _labels_of(pictures)
    into.lists.append(str(path))
    into.label_files += label_files
    return list(map(YoloImage, pictures, map(os.path.isfile, pictures), labels))


def _read_folder(path: Path, into: YoloSet) -> list[YoloImage]:
    """The images of a folder of pictures, or without pictures those of its labels. Other files are noted in `into`."""
    folder = os.path.abspath(path)
    among_pictures, among_labels = list_files(Path(folder)), list_files(_labels_folder(folder))
    pictures = list(map(os.path.normpath, among_pictures.paths(among_pictures.with_suffix(*PICTURE_SUFFIXES))))
    labels, _ = _labels_of(pictures)
    used = {*pictures, *labels}
    listed = [one for own in (among_pictures, among_labels) for one in own.paths([*own.names, *own.hidden])]
    others = set(map(os.path.normpath, listed)) - used
    texts = among_labels.paths(
        name for name in among_labels.with_suffix(".txt") if not f"/{name}".endswith("/classes.txt")
    )
    unused = sorted(others.intersection(map(os.path.normpath, texts)))
    into.other_files += [*others.difference(unused), *filter(os.path.isfile, [f"{among_labels.folder}.cache"])]
    if not pictures and not unused:
        raise InputError(f"{folder} holds no pictures; correct the path in the data.yaml")
    if not pictures:
        start = len(str(among_labels.folder))
        return [YoloImage(folder + file[start : -len(".txt")], False, file) for file in unused]
    images = [YoloImage(picture, True, own) for picture, own in zip(pictures, labels, strict=True)]
    _refuse_misplaced_labels(images, sorted(file for file in others if file.endswith(".txt")), into.problems)
    if unused:
        into.unused += unused
        into.problems.warning(_NO_PICTURE, *unused)
    return images


def _spare_annotations(images: Sequence[YoloImage]) -> list[str]:
    """The annotations in these images' data set, outside Ultralytics' `runs`, that its other pictures cannot take."""
    folder = Path(images[0].path).parent
    listing = list_files(next((one for one in (folder, *folder.parents) if one.name == "images"), folder).parent)
    pictures = set(map(os.path.normpath, listing.paths(listing.with_suffix(*PICTURE_SUFFIXES))))
    wanted = Counter(map(_name, pictures.difference(image.path for image in images)))
    names = {_name(image.path) for image in images}
    spare = []
    for suffix in (".txt", ".xml", ".json"):  # A picture may have its labels in each of these formats.
        files = listing.paths(name for name in listing.with_suffix(suffix) if "runs" not in name.split("/"))
        files = [file for file in files if _name(file) in names and _has_objects(file)]
        present = Counter(map(_name, files))
        spare += [file for file in files if present[_name(file)] > wanted[_name(file)]]
    return spare


def _refuse_misplaced_labels(images: Sequence[YoloImage], spare_files: Sequence[str], problems: Problems) -> None:
    """A picture without a label file is a background, unless a file that no picture takes holds its labels."""
    backgrounds = {_name(image.path): image.path for image in images if image.labels is None}
    for file in spare_files:
        picture = backgrounds.get(_name(file))
        if picture and _has_objects(file):
            problems.error(_MISPLACED, f"{file}, for {picture}")


def _has_objects(file: str) -> bool:
    head = read_head(file, None)
    if file.endswith(".txt"):  # A row of labels has an odd number of fields, and a row with a score an even one.
        return len(head.partition("\n")[0].split()) % 2 == 1
    return "<object" in head or '"label"' in head


def _name(path: str) -> str:
    return without_suffix(Path(path).stem).casefold()


def _listed_pictures(path: Path, encoding: str | None) -> list[str]:
    """Lines that start with `./` lead from the list's folder, and others from wherever the training ran."""

    @cache
    def find(folder: str) -> str:
        choices = [path.parent / folder] if folder.startswith("./") else [Path(folder), path.parent / folder]
        places = [choice for choice in choices if _exists(choice)][:1] or _nearby(path.parent, folder, "/" + folder)
        return os.path.abspath(_only_place(path, folder, places))

    lines = [_as_path(line.strip().strip('"')) for line in read_text(path, encoding).split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    others = [line for line in lines if not line.lower().endswith(PICTURE_SUFFIXES)]
    if others or not lines:
        raise InputError(f"{path} must list a picture's path on each line; it has {some(others, 3) or 'nothing'}")
    return [os.path.join(find(line[: line.rfind("/") + 1]), line.rpartition("/")[2]) for line in lines]


def _labels_folder(pictures: str) -> Path:
    """Ultralytics' rule: the labels are where the pictures are, with `labels` for the last `images`."""
    twins = (swap_folder(Path(folder), "images", "labels") for folder in (pictures, os.path.realpath(pictures)))
    return next((twin for twin in twins if twin is not None and twin.is_dir()), Path(pictures))


def _labels_of(pictures: Sequence[str]) -> tuple[list[str | None], list[str]]:
    """Each picture's label file, and all the label files in the folders of those."""
    folders: dict[str, dict[str, str]] = {}
    labels = []
    for folder, file in map(os.path.split, pictures):
        if folder not in folders:
            listing = list_files(_labels_folder(folder), deep=False)
            names = listing.with_suffix(".txt")
            # As in Ultralytics, letter case does not matter on Windows.
            folders[folder] = {os.path.normcase(one[:-4]): os.path.join(listing.folder, one) for one in names}
        labels.append(folders[folder].get(os.path.normcase(file.rpartition(".")[0])))
    return labels, [file for own in folders.values() for file in own.values()]
