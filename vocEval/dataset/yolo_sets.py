"""The images of a YOLO set: its pictures, each with its label file, and the files that are left over."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vocEval.dataset.folders import PICTURE_SUFFIXES, Listing, list_files, swap_folder, without_suffix
from vocEval.dataset.yolo_paths import listed_pictures
from vocEval.errors import InputError, Notice
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import read_head

_MISPLACED = (
    "A picture has no label file, but a file elsewhere is named after it. Put each picture's labels at its own path, "
    "in YOLO's format, with `labels` for `images` and .txt for its extension; an empty file if it has no objects."
)
_NOT_CONVERTED = Notice(
    "not_converted",
    "A picture has objects in an annotation of another format, but no label file, so it counts as an image without "
    "objects. Convert the annotation, or give the picture an empty label file.",
)
_NO_PICTURE = Notice("no_picture", "A label file has no picture. It is left out, as Ultralytics leaves it out.")
_NO_FILES = Notice("no_files", "A listed picture is missing, and has no label file. It is left out.")
_NO_LABELS = Notice(
    "entry_without_labels",
    "No picture of a folder or list in the data.yaml has a label file, so all count as images without objects. "
    "Their labels belong at the same path, with `labels` for `images`.",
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


def read_set(places: Sequence[Path], encoding: str | None) -> YoloSet:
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
            _refuse_labels_elsewhere(images, result.problems)
    gone = {image for image in result.images if not image.has_picture and image.labels is None}
    if gone and any(image.has_picture for image in result.images):
        result.problems.warning(_NO_FILES, *sorted(image.path for image in gone))
        result.images = [image for image in result.images if image not in gone]
    result.images.sort(key=lambda image: image.path)
    return result


def report_labels_left_behind(own: YoloSet, other: YoloSet) -> None:
    """Report the pictures that were moved to one set, while their label files stayed in another."""
    strays = sorted(set(other.unused).difference(own.unused))
    if not strays or not (misplaced := _misplaced_labels(own.images, strays)):
        return
    # If each set numbers its own pictures, equal names mean nothing.
    shared_names = {_name(image.path) for image in own.images} & {_name(image.path) for image in other.images}
    if len(shared_names) < len(misplaced):
        _report_misplaced(misplaced, own.problems)


def _read_list(path: Path, encoding: str | None, into: YoloSet) -> list[YoloImage]:
    """The images that a file lists, or the one that it is. The files around them are noted in `into`."""
    pictures = [os.path.abspath(path)] if path.suffix.lower() in PICTURE_SUFFIXES else listed_pictures(path, encoding)
    labels, label_files = _labels_of(pictures)
    into.lists.append(str(path))
    into.label_files += label_files
    return list(map(YoloImage, pictures, map(os.path.isfile, pictures), labels))


def _read_folder(path: Path, into: YoloSet) -> list[YoloImage]:
    """The images of a folder of pictures, or without pictures those of its labels. Other files are noted in `into`."""
    folder = os.path.abspath(path)
    labels_folder = _labels_folder(folder)
    listings = {one: list_files(Path(one)) for one in {folder, labels_folder}}
    if not os.path.exists(folder):  # Only the labels were copied.
        listings[folder] = Listing(Path(folder), [], [])
    pictures = _paths_with_suffix(listings[folder], *PICTURE_SUFFIXES)
    texts = _paths_with_suffix(listings[labels_folder], ".txt")
    labels, _ = _labels_of(pictures, texts)

    files = {os.path.normpath(file) for one in listings.values() for file in one.paths(one.names + one.hidden)}
    left_over = files.difference(pictures, labels)
    unused = sorted(file for file in texts if file in left_over and os.path.basename(file) != "classes.txt")
    into.other_files += left_over.difference(unused)
    if os.path.isfile(cache := f"{listings[labels_folder].folder}.cache"):  # Ultralytics writes it beside the labels.
        into.other_files.append(cache)

    if not pictures and not unused:
        raise InputError(f"{folder} holds no pictures; correct the path in the data.yaml")
    if not pictures:
        start = len(str(listings[labels_folder].folder))
        return [YoloImage(folder + file[start : -len(".txt")], False, file) for file in unused]
    images = [YoloImage(picture, True, own) for picture, own in zip(pictures, labels, strict=True)]
    if None in labels:
        strays = sorted(file for file in left_over if file.endswith(".txt"))
        _report_misplaced(_misplaced_labels(images, strays + _label_files_above(labels_folder)), into.problems)
        _report_other_formats(images, sorted(left_over), into.problems)
    if unused:
        into.unused += unused
        into.problems.warning(_NO_PICTURE, *unused)
    return images


def _label_files_above(folder: str) -> list[str]:
    """The text files without a picture in the folders above this one, up to `labels`."""
    files = []
    above = Path(folder)
    while above.name != "labels" and "labels" in above.parts:
        above = above.parent
        twin = swap_folder(above, "labels", "images") or above
        taken = set(map(_name, list_files(twin, deep=False).with_suffix(*PICTURE_SUFFIXES)))
        texts = _paths_with_suffix(list_files(above, deep=False), ".txt")
        files += [file for file in texts if _name(file) not in taken]
    return files


def _report_other_formats(images: Sequence[YoloImage], files: Sequence[str], problems: Problems) -> None:
    """Report XML and JSON that stand in for label files. If others were converted, these may be left out on purpose."""
    annotations = [file for file in files if file.endswith((".xml", ".json"))]
    labelled = [image.path for image in images if image.labels]
    if not annotations or not labelled:  # A folder without any label file is searched in `read_set`.
        return
    unconverted = _misplaced_labels(images, annotations)
    if set(map(_name, annotations)).isdisjoint(map(_name, labelled)):
        _report_misplaced(unconverted, problems)
    elif unconverted:
        problems.warning(_NOT_CONVERTED, *(file for file, _ in unconverted))


def _report_misplaced(misplaced: Iterable[tuple[str, str]], problems: Problems) -> None:
    for file, picture in misplaced:
        problems.error(_MISPLACED, f"{file}, for {picture}")


def _labels_folder(pictures: str) -> str:
    """Ultralytics' rule: the labels are where the pictures are, with `labels` for the last `images`."""
    twins = (swap_folder(Path(folder), "images", "labels") for folder in (pictures, os.path.realpath(pictures)))
    return next((str(twin) for twin in twins if twin is not None and twin.is_dir()), pictures)


def _labels_of(pictures: Sequence[str], listed: Sequence[str] = ()) -> tuple[list[str | None], list[str]]:
    """Each picture's label file, and all the label files that were seen.

    `listed` are the label files of the folders that need not be listed again.
    """
    labels_folders = {folder: _labels_folder(folder) for folder in set(map(os.path.dirname, pictures))}
    files = list(listed)
    for folder in set(labels_folders.values()) - set(map(os.path.dirname, listed)):
        files += _paths_with_suffix(list_files(Path(folder), deep=False), ".txt")
    # As in Ultralytics, letter case does not matter on Windows.
    by_stem = {os.path.normcase(file[: -len(".txt")]): file for file in files}
    labels = []
    for folder, name in map(os.path.split, pictures):
        stem = os.path.join(labels_folders[folder], name.rpartition(".")[0])
        labels.append(by_stem.get(os.path.normcase(stem)))
    return labels, list(by_stem.values())


def _paths_with_suffix(listing: Listing, *suffixes: str) -> list[str]:
    return [os.path.normpath(path) for path in listing.paths(listing.with_suffix(*suffixes))]


def _refuse_labels_elsewhere(images: Sequence[YoloImage], problems: Problems) -> None:
    """Search the data set of some images without labels for annotations that its other pictures cannot take."""
    folder = Path(images[0].path).parent
    images_folder = next((one for one in (folder, *folder.parents) if one.name == "images"), folder)
    listing = list_files(images_folder.parent)
    other_pictures = set(_paths_with_suffix(listing, *PICTURE_SUFFIXES)) - {image.path for image in images}
    takers = Counter(map(_name, other_pictures))
    for suffix in (".txt", ".xml", ".json"):  # A picture may have its labels in each of these formats.
        # Ultralytics saves its predictions under `runs`.
        files = listing.paths(name for name in listing.with_suffix(suffix) if "runs" not in name.split("/"))
        misplaced = _misplaced_labels(images, files)
        present = Counter(_name(file) for file, _ in misplaced)
        untaken = [(file, picture) for file, picture in misplaced if present[_name(file)] > takers[_name(file)]]
        _report_misplaced(untaken, problems)


def _misplaced_labels(images: Sequence[YoloImage], files: Iterable[str]) -> list[tuple[str, str]]:
    """The files that hold objects and are named after a picture without a label file, each with that picture."""
    backgrounds = {_name(image.path): image.path for image in images if image.labels is None}
    return [(file, backgrounds[_name(file)]) for file in files if _name(file) in backgrounds and _has_objects(file)]


def _has_objects(file: str) -> bool:
    head = read_head(file, None)
    if file.endswith(".txt"):  # A row of labels has an odd number of fields, and a row with a score an even one.
        return len(head.partition("\n")[0].split()) % 2 == 1
    return "<object" in head or '"points"' in head


def _name(path: str) -> str:
    return without_suffix(Path(path).stem).casefold()
