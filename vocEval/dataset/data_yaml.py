"""The sets of an Ultralytics `data.yaml`, found as Ultralytics finds them, also after the project has moved."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from vocEval.dataset.folders import PICTURE_SUFFIXES, Listing, list_files, subfolders, swap_folder
from vocEval.errors import InputError, some
from vocEval.files import PathLike, to_system
from vocEval.parsing.text import read_head, read_text

YAML_SUFFIXES = (".yaml", ".yml")

_SET_KEYS = ("train", "validation", "valid", "val", "test", "minival")
_NOTHING = ("", "null", "~", "None")
_ABSOLUTE = re.compile(r"([A-Za-z]:)?/")
_LEVELS_UP = 3


class YoloImage(NamedTuple):
    """A picture and its label file. Either may be missing."""

    path: str
    has_picture: bool
    labels: str | None


class YoloSet(NamedTuple):
    """What one set holds."""

    images: list[YoloImage]
    unused: list[YoloImage]  # label files that belong to no picture
    error: str = ""  # why the set cannot be used
    other_files: Sequence[str] = ()  # those in its folders that are neither pictures nor labels
    label_files: Sequence[str] = ()  # of a list: all those in the folders that it leads to
    lists: Sequence[str] = ()  # the files that list its pictures
    unlabelled: Sequence[str] = ()  # its folders and lists in which no picture has a label file
    guessed: Sequence[str] = ()  # its places that were found in a folder of another name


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
            sets[name] = _read_set(chosen, encoding)._replace(guessed=list(map(str, chosen)) if is_guess else ())
        except InputError as error:
            sets[name] = YoloSet([], [], str(error))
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
    parts = [_read_entry(place, encoding) for place in places]
    unlabelled = {
        str(place): part.images
        for place, part in zip(places, parts, strict=True)
        if not any(image.labels for image in part.images) and place.suffix.lower() not in PICTURE_SUFFIXES
    }
    if any(image.labels for part in parts for image in part.images):  # A set without any label is never scored.
        for place, images in unlabelled.items():
            _refuse_misplaced_labels(place, images)
    return YoloSet(
        sorted((one for part in parts for one in part.images), key=lambda image: image.path),
        [one for part in parts for one in part.unused],
        other_files=[one for part in parts for one in part.other_files],
        label_files=[one for part in parts for one in part.label_files],
        lists=[str(place) for place in places if place.is_file()],
        unlabelled=list(unlabelled),
    )


def _refuse_misplaced_labels(place: str, images: Sequence[YoloImage]) -> None:
    """Pictures without label files are backgrounds, unless the data set has annotations that no other picture takes."""
    folder = Path(images[0].path).parent
    root = next((one for one in (folder, *folder.parents) if one.name == "images"), folder).parent
    listing = list_files(root)
    own = {image.path for image in images}
    names = {Path(path).stem for path in own}
    pictures = listing.paths(listing.with_suffix(*PICTURE_SUFFIXES))
    taken = Counter(Path(path).stem for path in pictures if os.path.normpath(path) not in own)
    for path in listing.paths(listing.with_suffix(".txt", ".xml", ".json")):
        name = Path(path).stem
        # A row of labels has an odd number of fields, and with a score an even one.
        if name in names and (not path.endswith(".txt") or len(read_head(path, None).partition("\n")[0].split()) % 2):
            taken[name] -= 1
            if taken[name] < 0:
                raise InputError(
                    f"no picture of {place} has a label file at its own path with `labels` for `images`, but {path} is "
                    "named after one. Put the labels there, or an empty label file if the pictures have no objects."
                )


def _read_entry(place: Path, encoding: str | None) -> YoloSet:
    """The images of a folder of pictures, of a file that lists pictures, or of one picture."""
    label_files = cache(_label_files)

    def image_of(picture: str, exists: bool) -> YoloImage:
        folder, name = os.path.split(picture)
        return YoloImage(picture, exists, label_files(folder).get(name.rpartition(".")[0]))

    if place.is_file():
        is_picture = place.suffix.lower() in PICTURE_SUFFIXES
        pictures = [os.path.abspath(place)] if is_picture else _listed_pictures(place, encoding)
        images = [image_of(picture, os.path.isfile(picture)) for picture in pictures]
        folders = {picture.rpartition(os.sep)[0] for picture in pictures}
        return YoloSet(images, [], label_files=[file for folder in folders for file in label_files(folder).values()])

    place = Path(os.path.abspath(place))
    listing = list_files(place)
    images = [image_of(os.path.normpath(one), True) for one in listing.paths(listing.with_suffix(*PICTURE_SUFFIXES))]
    labels = list_files(_labels_folder(str(place)))
    used = {image.labels for image in images}
    others = [
        YoloImage(str(place / name[:-4]), False, os.path.normpath(labels.folder / name))
        for name in labels.with_suffix(".txt")
        if os.path.normpath(labels.folder / name) not in used and name.rpartition("/")[2] != "classes.txt"
    ]
    if not images and not others:
        raise InputError(f"{place} holds no pictures; correct the path in the data.yaml")
    other_files = _other_files(listing, labels)
    return YoloSet(images, others, "", other_files) if images else YoloSet(others, [], "", other_files)


def _other_files(pictures: Listing, labels: Listing) -> list[str]:
    """What lies among the pictures and labels, and the cache that Ultralytics keeps beside the labels."""
    files = list(filter(os.path.isfile, [f"{labels.folder}.cache"]))
    files += labels.paths(name for name in labels.names if name.rpartition("/")[2] == "classes.txt")
    for listing in (pictures, labels):
        read = set(listing.with_suffix(".txt", *PICTURE_SUFFIXES))
        files += listing.paths([*listing.hidden, *(name for name in listing.names if name not in read)])
    return files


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


def _label_files(pictures: str) -> dict[str, str]:
    """The label file for each name of a picture in a folder."""
    listing = list_files(_labels_folder(pictures), deep=False)
    return {name[:-4]: os.path.join(listing.folder, name) for name in listing.with_suffix(".txt")}
