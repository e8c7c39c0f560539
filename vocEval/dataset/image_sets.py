"""Image sets: the lists of images that make up a split."""

import re
from collections.abc import Callable
from pathlib import Path

from vocEval.dataset.folders import PICTURE_SUFFIXES, list_files, stem, subfolder
from vocEval.errors import InputError
from vocEval.files import from_system
from vocEval.parsing.text import gbk_hint, read_text

STANDARD_SETS = ("test", "val", "train", "trainval")
EVERY_SET = "all"  # as a split, unless a set or a file has that name

_VALIDATION = ("val", "valid", "validation")
_SET_NAME = re.compile(r"(obj_)?(trainval|train|training|validation|valid|val|test|testing)(?![a-z]).*", re.IGNORECASE)
_TRIMMINGS = r"^obj_|_data$|(?<=[a-z])20\d\d$"  # CVAT's obj_valid_data, and COCO's val2017
_LABELLED = r'"?(.*?[^\s,;"])[\s,;"]+(?:-1|0|\+?1)'
_HEADER = r"(?i)(image|img|file)?[ _]?(id|name)?s?([\s,;]+label)?"


def is_set_name(name: str) -> bool:
    """Whether a folder is named like a split, such as `valid`, `train2017` or `obj_train_data`."""
    return _SET_NAME.fullmatch(name) is not None


def kind_of_set(name: str) -> str:
    """`train`, `val`, `trainval` or `test`, for a folder that is named like a split.

    >>> kind_of_set("Validation_night"), kind_of_set("test2")
    ('val', 'test')
    """
    return next(kind for kind in ("trainval", *STANDARD_SETS) if name.lower().removeprefix("obj_").startswith(kind))


def find_set(wanted: str, names: list[str]) -> str | None:
    """The set of that name, in any letter case.

    `val`, `valid` and `validation` stand for each other, and for `val2017` or the like if there is only one such.
    """
    if wanted in names:
        return wanted
    spellings = [wanted.lower()]
    if wanted.lower() in _VALIDATION:
        spellings += _VALIDATION
    if same := [name for spelling in spellings for name in names if name.lower() == spelling]:
        return same[0]
    longer = [name for name in names if re.sub(_TRIMMINGS, "", name.lower()) in spellings]
    return longer[0] if len(longer) == 1 else None


def files_of_set(wanted: str, files: list[str]) -> list[str]:
    """The annotation files that are named after that set and no other. Of COCO's, only `instances_*` have objects.

    >>> files_of_set("val", ["captions_val2017.json", "instances_train2017.json", "instances_val2017.json"])
    ['instances_val2017.json']
    """
    named = []
    for file in files:
        words = re.split(r"[-_. ]", stem(file).rpartition("/")[2])
        if (own := find_set(wanted, words)) and not any(is_set_name(word) for word in words if word != own):
            named.append(file)
    return [file for file in named if file.rpartition("/")[2].startswith("instances_")] or named


def sets_folder(root: Path) -> Path | None:
    """The folder of image sets in a `VOC2007`-style folder."""
    sets = subfolder(root, "ImageSets")
    if sets is None:
        return None
    return subfolder(sets, "Main") or sets


def list_files_in(folder: Path) -> dict[str, Path]:
    """Every list file in a folder of image sets, by its name."""
    return {stem(name): folder / name for name in list_files(folder, deep=False).with_suffix(".txt")}


def list_sets(folder: Path) -> dict[str, Path]:
    """The image sets in a folder, without the per-class ones such as `dog_test`."""
    files = list_files_in(folder)

    def is_of_a_class(name: str) -> bool:
        return any(name[at + 1 :] in files for at, letter in enumerate(name) if letter == "_")

    return {name: path for name, path in files.items() if not is_of_a_class(name)}


def read_image_set(path: Path, encoding: str | None, exists: Callable[[str], bool]) -> list[str]:
    """The names in a list file, or of the pictures in a folder, in order.

    A line may be an id, a picture's path, or an id and a label (`000001 -1`). Ids may hold spaces and
    dots, so `exists`, which tells whether the ground truth has an image, settles how a line is meant.
    """
    if path.is_dir():
        names = [from_system(name) for name in list_files(path).with_suffix(*PICTURE_SUFFIXES)]
        with_folder = [f"{from_system(path.absolute().name)}/{name}" for name in names]
        if any(map(exists, with_folder)):
            names = with_folder
    else:
        text = read_text(path, encoding)
        names = text.split()
        is_one_word_a_line = not any(mark in text for mark in ' \t,;"#\u3000\xa0')
        if not is_one_word_a_line or (names and not exists(names[0])):  # An unknown first name may be a header.
            names = _names_in_lines(text, exists)
    if not names:
        raise InputError(f"{path} lists no images; choose another split with --split")
    if not exists(names[0]) and (hint := gbk_hint(names[:1])):
        raise InputError(f"{path} lists {names[0]!r}, which has no annotation.{hint}")
    return names


def _names_in_lines(text: str, exists: Callable[[str], bool]) -> list[str]:
    lines = [line.strip().strip(',;"').strip() for line in text.split("\n")]
    lines = [line for line in lines if line and (not line.startswith("#") or exists(line))]
    if len(lines) > 1 and re.fullmatch(_HEADER, lines[0]) and not exists(lines[0]):
        del lines[0]
    labelled = [re.fullmatch(_LABELLED, line) if len(line) < 4096 else None for line in lines]
    labels_everywhere = all(labelled) and not all(map(exists, lines))
    names = []
    for line, match in zip(lines, labelled, strict=True):
        readings = [] if labels_everywhere else [line]
        if match:
            readings.append(match[1])
        if line.lower().endswith(".xml"):  # PaddleDetection lists a picture and its annotation on one line.
            readings.append(line.split()[0])
        names.append(next(filter(exists, readings), readings[-1]))
    return names
