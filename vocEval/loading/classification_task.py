"""Read the files of the devkit's classification task: `<class>_<set>.txt` labels, and `id score` results."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Floats, Ints
from vocEval.core.metadata import Metadata
from vocEval.dataset.catalog import LISTED_TWICE
from vocEval.dataset.folders import list_files, stem
from vocEval.dataset.image_sets import STANDARD_SETS, find_set, list_files_in, list_sets, sets_folder
from vocEval.dataset.images import ImageFinder
from vocEval.dataset.locate import voc_folder, year_of
from vocEval.errors import InputError, Notice, some
from vocEval.files import PathLike
from vocEval.loading.class_files import classes_of_files, named_sets
from vocEval.loading.class_names import ClassFinder
from vocEval.loading.detection_classes import UNKNOWN_CLASS
from vocEval.parsing.categorical import Categorical, join
from vocEval.parsing.problems import Place, Problems, across
from vocEval.parsing.text import check_encoding, read_chunks
from vocEval.parsing.words import LineForm, read_rows
from vocEval.raw.columns import names_columns

_NO_FILE = Notice("no_score_file", "A class has no result file, and scores 0.")
_EMPTY_FILE = Notice("empty_score_file", "A result file is empty, and its class scores 0.")
_NO_SCORE = Notice("no_score", "Images without a score are ranked last.")


class ClassificationTask(NamedTuple):
    """For each class, a label (1, -1, or 0 for ignored) and a score (`nan` if missing) for each image."""

    classes: dict[str, tuple[Ints, Floats]]
    meta: Metadata


def read_classification(
    truth: PathLike, results: PathLike, split: str | None, encoding: str | None
) -> ClassificationTask:
    """Read both sides. Images stand in the order of the class's label file."""
    check_encoding(encoding)
    if not Path(results).exists():
        raise InputError(f"the results {results} do not exist; check the path")
    if not Path(truth).is_dir():
        raise InputError(f"{truth} is not a folder; give the data set's folder, such as VOCdevkit/VOC2007")
    listing = list_files(Path(results))
    files = {stem(name): str(listing.folder / name) for name in listing.with_suffix(".txt")}
    named = named_sets(files, "cls")
    root = voc_folder(Path(truth), split, named)
    folder = sets_folder(root) or root
    split = _choose_set(folder, split, named)
    ending = f"_{split}"
    labels = {
        name.removesuffix(ending): str(path) for name, path in list_files_in(folder).items() if name.endswith(ending)
    }

    problems = Problems()
    assigned = _assign_files(files, list(labels), split, problems)
    if not assigned:
        raise InputError(f"found no file like comp1_cls_{split}_<class>.txt in {results} for {some(list(labels))}")
    if missing := [repr(name) for name in labels if name not in assigned]:
        problems.warning(_NO_FILE, *missing)
    classes = {}
    for name, path in labels.items():
        ids, truths = _read_labels(path, encoding, problems)
        scores = np.full(len(ids), np.nan)
        if name in assigned:
            _read_scores(assigned[name], ImageFinder(ids), scores, encoding, problems)
        classes[name] = truths, scores
    problems.raise_errors()
    reading = f"{folder} (labels of the set {split}) and {results} ({len(assigned)} files of `image score`)"
    return ClassificationTask(
        classes, Metadata(str(folder), reading, problems.warnings, year=year_of(root), split=split)
    )


def _choose_set(folder: Path, split: str | None, named: list[str]) -> str:
    """The set that was asked for, else the one that the results name, else `test`."""
    files = list_files_in(folder)

    def labelled(names: list[str]) -> list[str]:
        return sorted({name for name in names if any(file.endswith(f"_{name}") for file in files)})

    # A bare folder of label files lacks the sets' own lists.
    sets = labelled(list(list_sets(folder))) or labelled([*filter(None, [split]), *named, *STANDARD_SETS])
    own = [name for name in sets if name in named]
    wanted = split or (own[0] if len(own) == 1 else "test")
    name = find_set(wanted, sets)
    if name is None:
        raise InputError(f"{folder} has no image set {wanted!r}. Its sets: {some(sets, 20) or 'none'}. Pass --split.")
    return name


def _assign_files(files: dict[str, str], names: list[str], split: str, problems: Problems) -> dict[str, str]:
    """The result file of each class that has one."""
    finder = ClassFinder(names)
    assigned: dict[str, str] = {}
    for path, written in zip(files.values(), classes_of_files(list(files), finder, split, "cls"), strict=True):
        if written is None:
            continue
        label = finder.find(written)
        if label < 0:
            problems.warning(UNKNOWN_CLASS, f"{written!r} in {Path(path).name}")
        elif assigned.setdefault(names[label], path) != path:
            problems.error("One class has several result files. Keep one.", f"{assigned[names[label]]} and {path}")
    return assigned


def _read_lines(
    path: str, description: str, encoding: str | None, problems: Problems
) -> tuple[Categorical, Floats, Place]:
    """The image and the number of each line."""
    form = LineForm(description, 1, 1, names_columns)
    parts = [read_rows(chunk, form, problems) for chunk in read_chunks([path], encoding, problems)]
    place = across([part.place for part in parts], [len(part.width) for part in parts])
    numbers = np.concatenate([np.zeros(0), *(part.numbers.ravel() for part in parts)])
    return join(part.name for part in parts), numbers, place


def _read_labels(path: str, encoding: str | None, problems: Problems) -> tuple[list[str], Ints]:
    ids, values, place = _read_lines(path, "image label", encoding, problems)
    problems.rows("A label is not 1, -1 or 0. Correct it.", ~np.isin(values, (1, -1, 0)), place)
    first = np.sort(np.unique(ids.code, return_index=True)[1])
    again = np.ones(len(values), bool)
    again[first] = False
    label_of = np.zeros(len(ids.values))
    label_of[ids.code[first]] = values[first]
    problems.rows("An image has two different labels. Keep one.", values != label_of[ids.code], place)
    problems.rows(LISTED_TWICE, again, place)
    return [ids.values[code] for code in ids.code[first].tolist()], np.sign(values[first]).astype(np.int8)


def _read_scores(path: str, images: ImageFinder, scores: Floats, encoding: str | None, problems: Problems) -> None:
    names, values, place = _read_lines(path, "image score", encoding, problems)
    image = np.array([images.find(name) for name in names.values], np.int32).take(names.code)
    problems.rows("Results name an image outside the set. Choose their set with --split.", image < 0, place)
    rows = np.flatnonzero(image >= 0)
    scores[image[rows]] = values[rows]
    problems.rows("An image has two different scores. Keep one.", rows[scores[image[rows]] != values[rows]], place)
    if np.isnan(scores).all():
        problems.warning(_EMPTY_FILE, path)
    elif absent := [images.ids[at] for at in np.flatnonzero(np.isnan(scores)).tolist()]:
        problems.warning(_NO_SCORE, f"{len(absent):,} in {path}, such as {absent[0]!r}")
