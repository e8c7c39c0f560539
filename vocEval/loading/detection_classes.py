"""Which of the truth's classes each class in the results is, and what is amiss between the two."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Ints
from vocEval.core.tables import GroundTruth
from vocEval.dataset.class_lists import BACKGROUND
from vocEval.errors import InputError, Notice, some
from vocEval.loading.class_files import classes_of_files, ends_in_class
from vocEval.loading.class_ids import NEEDS_CLASSES, are_ids, name_classes
from vocEval.loading.class_names import ClassFinder, class_finder
from vocEval.loading.reading import Results
from vocEval.parsing.problems import Problems, Reason
from vocEval.parsing.text import gbk_hint

UNKNOWN_CLASS = Notice("unknown_class", "Results for a class that the ground truth lacks are not scored.")
_NO_CLASS_FILE = Notice("no_class_file", "A class has objects but no result file, and scores 0.")
EMPTY_CLASS_FILE = Notice("empty_class_file", "A class has objects but its result file is empty, and it scores 0.")
_SPELLINGS = Notice("merged_spellings", "Several spellings in the results are scored as one class.")
_SEVERAL_FILES = "One class has several result files. Keep one, or choose with a template such as results/flip_{}.txt."

# What a class gets in place of a label, and why its rows are left out.
DETECTOR_ONLY, _SKIPPED, _OTHER_SET = -1, -2, -3
REASONS = {
    DETECTOR_ONLY: Reason("rows", "detector_only", "detection", "of classes that the ground truth lacks"),
    _SKIPPED: Reason("rows", "other_class", "detection", "of classes that are not scored"),
    _OTHER_SET: Reason("rows", "other_set", "detection", "in result files of another set"),
}


class Labels(NamedTuple):
    """The distinct classes of a result set."""

    names: list[str]
    label: Ints  # for each, its index among the truth's classes, or a key of REASONS
    rows: Ints  # how many rows each has


def settle_detection_classes(
    results: Results, truth: GroundTruth, by_position: Sequence[str] | None, problems: Problems
) -> tuple[Labels, list[str]]:
    """The results' classes, and those of the truth's that the detector has.

    The problems of reading are moved to `problems`, except those in files that are not scored.

    Args:
        by_position: For a pickle, the class at each position.
    """
    finder = class_finder(truth)
    given = results.source.options.classes
    listed = {finder.renamed(name) for name in (given or truth.meta.class_ids or {}).values()}
    names = by_position or _names(results, truth, finder, listed)
    label = np.array([_OTHER_SET if name is None else finder.find(name) for name in names], np.int32)
    label[label >= len(truth.class_names)] = _SKIPPED
    rows = np.ones(len(names), np.int64) if by_position else results.class_rows
    labels = Labels([name or "" for name in names], label, rows)

    is_per_class = results.sample.schema.classes == "file"
    paths = _paths(results) if is_per_class else []
    problems.merge(results.problems, but_files={path for at, path in enumerate(paths) if label[at] < 0})
    _report_unknown(results, labels, truth, {BACKGROUND, *listed}, finder, problems)
    only_listed = [at for at, name in enumerate(truth.class_names) if name in truth.meta.detector_only]
    label[np.isin(label, only_listed)] = DETECTOR_ONLY

    has_class = _detectors_classes(results, labels, truth, finder)
    if is_per_class:
        _check_class_files(paths, labels, truth, has_class, finder, problems)
    else:
        _report_spellings(labels, finder, problems)
    return labels, [name for name, has in zip(truth.class_names, has_class, strict=True) if has]


def check_renames(truth: GroundTruth, results: Sequence[Results]) -> None:
    """Refuse to rename a class that neither side has, which can only be a slip."""
    names = [*truth.meta.written_classes, *(truth.meta.class_ids or {}).values()]
    names += [name for one in results for name in one.sample.label.values]
    for old in truth.meta.rename:
        alone = ClassFinder([old])
        if not any(alone.find(name) == 0 or ends_in_class(name, alone) for name in names):
            raise InputError(
                f"--rename names the class {old!r}, which neither side has. The ground truth has "
                f"{some(truth.meta.written_classes, 30)}."
            )


def _names(results: Results, truth: GroundTruth, finder: ClassFinder, listed: set[str]) -> Sequence[str | None]:
    """The name that each value of the class column stands for; None for a file of another set."""
    if results.only_class is not None:
        return [results.only_class]
    names: Sequence[str | None]
    if results.sample.schema.classes == "file":
        names = classes_of_files(results.sample.label.values, finder, truth.meta.split)
    else:
        names = _names_in_rows(results, truth, finder, listed) or _names_of_values(results, truth, finder, listed)
    if truth.meta.path and truth.meta.class_ids is None:
        _refuse_twins(finder.twins, map(finder.renamed, filter(None, names)), truth.meta.path)
    return names


def _names_of_values(results: Results, truth: GroundTruth, finder: ClassFinder, listed: set[str]) -> list[str]:
    """The values themselves if they are names, and otherwise the classes that have these ids."""
    options = results.source.options
    # A class list with classes that the truth lacks belongs to a detector that was trained on other data.
    is_foreign = bool(truth.meta.detector_only) or any(finder.find(name) < 0 for name in listed - {BACKGROUND})
    return name_classes(
        results.sample.label.values,
        results.sample.schema,
        str(results.path),
        class_ids=options.classes or truth.meta.class_ids,
        first_id=options.first_class_id,
        truth_names=[*truth.class_names, *truth.meta.skipped_classes, *truth.meta.rename],
        category_ids=None if is_foreign else truth.meta.category_ids,
    )


def _names_in_rows(results: Results, truth: GroundTruth, finder: ClassFinder, listed: set[str]) -> list[str] | None:
    """The names that the rows have beside their ids, if one is a class of the truth and its id says otherwise."""
    id_names = results.sample.schema.id_names
    if not id_names or results.source.options.first_class_id is not None:
        return None
    names = [id_names[value] for value in results.sample.label.values]
    try:
        label_of_id = list(map(finder.find, _names_of_values(results, truth, finder, listed)))
    except InputError:  # Nothing tells what the ids mean.
        label_of_id = [-1] * len(names)
    if any(finder.find(name) not in (-1, label) for name, label in zip(names, label_of_id, strict=True)):
        return names
    return None


def _refuse_twins(twins: Iterable[list[str]], used: Iterable[str], where: str) -> None:
    """Names that differ only by case are two classes if the results use both. Otherwise, ask."""
    names = {name.strip() for name in used}
    for same in twins:
        if not names.issuperset(same):
            raise InputError(
                f"{where} has the classes {' and '.join(map(repr, same))}, which differ only by letter case or "
                f"width. Are they one class or two? Merge them with --rename {same[0]}={same[1]}, or pass "
                "--classes FILE that lists both."
            )


def _paths(results: Results) -> list[str]:
    """The file of each class of per-class results."""
    path_of = dict(zip(results.source.names, results.source.paths, strict=True))
    return [path_of.get(name, name) for name in results.sample.label.values]


def _detectors_classes(results: Results, labels: Labels, truth: GroundTruth, finder: ClassFinder) -> Flags:
    """A detector has all the truth's classes, unless it comes with a class list or is one class's file."""
    given = results.source.options.classes
    is_one_file = results.sample.schema.classes == "file" and results.path.is_file()
    has_class = np.zeros(len(truth.class_names), bool)
    if given is not None or is_one_file or results.only_class:
        own_labels = [*labels.label.tolist(), *map(finder.find, (given or {}).values())]
        has_class[[label for label in own_labels if 0 <= label < len(has_class)]] = True
    return has_class if has_class.any() else np.ones_like(has_class)


def _report_unknown(
    results: Results, labels: Labels, truth: GroundTruth, expected: set[str], finder: ClassFinder, problems: Problems
) -> None:
    """Warn of classes that neither the truth nor a class list has. If no class is known, that is an error."""
    is_per_class = results.sample.schema.classes == "file"
    unknown = []
    for at in np.flatnonzero(labels.label == DETECTOR_ONLY).tolist():
        name = labels.names[at]
        if finder.renamed(name) in expected:
            continue
        if is_per_class:
            unknown.append(f"{name!r} in {results.sample.label.values[at]}.txt")
        elif labels.rows[at]:
            unknown.append(repr(name))
    if unknown and (labels.label == DETECTOR_ONLY).all():
        remedy = (
            "--rename OLD=NEW gives a class another name. If the lines have other fields than those of their format, "
            "spell them, as in --detection-format image,class,score,x1,y1,x2,y2."
        )
        if are_ids(truth.class_names):
            remedy = f"To name those numeric ids, {NEEDS_CLASSES}."
        problems.error(
            f"No class in {results.path} is a class of the ground truth, which has "
            f"{some(truth.class_names) or 'no objects'}. {remedy}{gbk_hint([*truth.class_names, *labels.names])}",
            *unknown,
        )
    elif unknown:
        problems.warning(UNKNOWN_CLASS, *unknown)


def _check_class_files(
    paths: Sequence[str], labels: Labels, truth: GroundTruth, has_class: Flags, finder: ClassFinder, problems: Problems
) -> None:
    """Report a class with two files, with none, or with an empty one."""
    files = defaultdict(list)
    for path, name, label in zip(paths, labels.names, labels.label.tolist(), strict=True):
        if label >= 0:  # Classes that --rename merges keep a file each.
            files[label, name if finder.renamed(name) != name else ""].append(path)
    for same in files.values():
        if len(same) > 1:
            problems.error(_SEVERAL_FILES, " and ".join(same))

    def name_of(label: int) -> str:
        return repr(truth.class_names[label])

    classes = len(has_class)
    scored = labels.label >= 0
    has_objects = has_class & (np.bincount(truth.label[~truth.difficult], minlength=classes) > 0)
    has_file = np.bincount(labels.label[scored], minlength=classes) > 0
    has_rows = np.bincount(labels.label[scored], labels.rows[scored], classes) > 0
    problems.rows(_NO_CLASS_FILE, has_objects & ~has_file, name_of)
    problems.rows(EMPTY_CLASS_FILE, has_objects & has_file & ~has_rows, name_of)


def _report_spellings(labels: Labels, finder: ClassFinder, problems: Problems) -> None:
    spellings = defaultdict(set)
    for name, label, rows in zip(labels.names, labels.label.tolist(), labels.rows.tolist(), strict=True):
        if label >= 0 and rows:
            spellings[label].add(finder.renamed(name))
    if merged := [" and ".join(map(repr, sorted(same))) for same in spellings.values() if len(same) > 1]:
        problems.warning(_SPELLINGS, *merged)
