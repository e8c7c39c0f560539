"""The files of the devkit's classification task: `<class>_<set>.txt` labels, and `id score` results."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Floats, Ints
from vocEval.core.metadata import Metadata
from vocEval.errors import InputError, some
from vocEval.files import PathLike
from vocEval.formats.datasets import choose_set, sets_folder, voc_folder, year_of
from vocEval.formats.folders import Source
from vocEval.formats.image_sets import STANDARD_SETS, list_sets
from vocEval.formats.problems import Problems, across
from vocEval.formats.result_names import assign_files, named_sets
from vocEval.formats.rows import LineForm, read_rows
from vocEval.formats.text import check_encoding
from vocEval.loading.classes import ClassFinder
from vocEval.loading.images import ImageFinder
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical, join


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
    suggested = named_sets([results], "cls")
    root = voc_folder(truth, split, suggested)
    folder = sets_folder(root) or root
    files, listed = Source(folder).files(".txt"), list_sets(folder)

    def labelled(names: Iterable[str | None]) -> set[str]:
        return {name for name in names if name and any(stem.endswith(f"_{name}") for stem in files)}

    sets = labelled(listed) or labelled([split, *suggested, *STANDARD_SETS])  # a bare folder lacks the sets' lists
    split = choose_set(folder, sorted(sets), split, suggested)
    labels = {stem.removesuffix(f"_{split}"): path for stem, path in files.items() if stem.endswith(f"_{split}")}

    problems, names = Problems(), list(labels)
    assigned = assign_files(Source(Path(results)).files(".txt"), ClassFinder(names), split, problems, "cls")
    if not assigned:
        raise InputError(f"found no file like comp1_cls_{split}_<class>.txt in {results} for {some(names)}")
    if missing := [repr(name) for label, name in enumerate(names) if label not in assigned]:
        problems.warning("A class has no result file, and scores 0.", *missing)
    classes = {}
    for label, name in enumerate(names):
        ids, truths = _read_labels(labels[name], encoding, problems)
        scores = np.full(len(ids), np.nan)
        if label in assigned:
            _read_scores(assigned[label], ImageFinder(ids), scores, encoding, problems)
        classes[name] = truths, scores
    problems.raise_errors()
    reading = f"{folder} (labels of the set {split}) and {results} ({len(assigned)} files of `image score`)"
    return ClassificationTask(
        classes, Metadata(str(folder), reading, problems.warnings, year=year_of(root), split=split)
    )


def _read_labels(path: str, encoding: str | None, problems: Problems) -> tuple[list[str], Ints]:
    parts = list(read_rows([path], LineForm("image label", 1, 1), encoding, problems))
    place = across([part.place for part in parts], [len(part.line) for part in parts])
    ids: Categorical = join(arrow.to_names(part.name) for part in parts)
    values = np.concatenate([np.zeros(0), *(part.values[:, 0] for part in parts)])
    problems.rows("A label is not 1, -1 or 0. Correct it.", ~np.isin(values, (1, -1, 0)), place)
    first = np.sort(np.unique(ids.code, return_index=True)[1])
    again = np.ones(len(values), bool)
    again[first] = False
    label_of = np.zeros(len(ids.values))
    label_of[ids.code[first]] = values[first]
    problems.rows("An image has two different labels. Keep one.", values != label_of[ids.code], place)
    problems.rows("An image is listed twice, and counted once.", again, place, fatal=False)
    return [ids.values[code] for code in ids.code[first].tolist()], np.sign(values[first]).astype(np.int8)


def _read_scores(path: str, images: ImageFinder, scores: Floats, encoding: str | None, problems: Problems) -> None:
    for rows in read_rows([path], LineForm("image score", 1, 1), encoding, problems):
        image, values = images.locate(rows.name, rows.place, problems), rows.values[:, 0]
        if len(scores):
            earlier = scores[image]
            scores[image[image >= 0]] = values[image >= 0]
            differs = (scores[image] != values) | ((earlier != values) & ~np.isnan(earlier))
            problems.rows("An image has two different scores. Keep one.", differs & (image >= 0), rows.place)
    if np.isnan(scores).all():
        problems.warning("A result file is empty, and its class scores 0.", path)
    elif absent := [images.ids[at] for at in np.flatnonzero(np.isnan(scores)).tolist()]:
        problems.warning("Images without a score are ranked last.", f"{len(absent):,} in {path}, such as {absent[0]!r}")
