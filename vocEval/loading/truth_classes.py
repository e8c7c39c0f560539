"""Which classes a ground truth has, and which of them are scored."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Ints
from vocEval.core.tables import GroundTruth
from vocEval.dataset.class_lists import BACKGROUND, OwnClasses
from vocEval.errors import InputError, Notice, some
from vocEval.loading.annotation_files import Annotations
from vocEval.loading.class_ids import are_ids, implied_ids, name_classes
from vocEval.loading.class_names import ClassFinder
from vocEval.parsing.numbers import whole_number
from vocEval.parsing.problems import Problems, Reason
from vocEval.raw.boxes import ROOT_CATEGORY, RawBoxes
from vocEval.raw.options import Options

OTHER_CLASSES = Reason("rows", "other_class", "object", "of classes that are not scored")
_UNLISTED = Notice("unlisted_class", "Objects of a class that the class list lacks are not scored.")


class TruthClasses(NamedTuple):
    """The classes of a ground truth."""

    names: list[str]  # those that the table has
    label: Ints  # for each class as written, its index in `names`, or -1
    skipped: list[str]  # the data set's other classes
    detector_only: list[str]  # those of `names` that only --classes has
    class_ids: Mapping[int, str] | None
    written: list[str]  # the data set's classes before any renaming


def own_class_list(annotations: Annotations, raw: RawBoxes) -> OwnClasses | None:
    """The data set's own class list. Only text files of class ids go with one."""
    format = annotations.format
    has_ids = are_ids(raw.label.values) if raw.label.values else format.name == "yolo"
    own = annotations.own_classes if has_ids and format.suffixes[0] == ".txt" else None
    if own is not None and own.path != str(annotations.dataset.path) and _is_stale(own, raw, annotations.options):
        return own._replace(named=False)
    return own


def settle_truth_classes(
    raw: RawBoxes, own: OwnClasses | None, options: Options, where: str, problems: Problems
) -> TruthClasses:
    """The truth's own names stand. A class list names ids that have none, and says what the detector can find."""
    own_ids = _own_ids(raw, own, options, problems)
    ids = own_ids or options.classes
    first_id = _first_id(raw, own_ids is not None, options)
    written = name_classes(raw.label.values, raw.schema, where, class_ids=ids, first_id=first_id)

    # A list that names the ids gives the order of the classes, and may add some that have no objects.
    rename = ClassFinder([], options.rename).renamed
    renamed = [rename(name) for name in written]
    names = sorted(renamed)
    if ids is not None and (own_ids is not None or written != [value.strip() for value in raw.label.values]):
        names = [*map(rename, ids.values()), *names]
    names = _distinct(names)

    order = names
    scored_as = {name: name for name in names}
    if options.classes is not None:
        order, scored_as = _by_detectors_list(names, _distinct([rename(name) for name in options.classes.values()]))
        _report_unlisted(raw, renamed, scored_as, order, problems)
    if options.only:
        order = _only(order, options, where)

    index = {name: label for label, name in enumerate(order)}
    label = [index.get(scored_as[name], -1) if name in scored_as else -1 for name in renamed]
    skipped = [scored_as.get(name, name) for name in names if scored_as.get(name) not in index]
    in_truth = set(scored_as.values())
    all_written = list(dict.fromkeys([*(own_ids or {}).values(), *written]))
    if ROOT_CATEGORY in raw.schema.notes:
        own_ids = None
    return TruthClasses(
        names=order,
        label=np.array(label, np.int32),
        skipped=list(dict.fromkeys(skipped)),
        detector_only=[name for name in order if name not in in_truth],
        class_ids=options.classes or own_ids or implied_ids(all_written),
        written=all_written,
    )


def with_classes_of(truth: GroundTruth, detectors: Sequence[Sequence[str]]) -> GroundTruth:
    """The truth without the classes that only a class list has, or that none of the detectors has."""
    known = {name for names in detectors for name in names} if detectors else set(truth.class_names)
    kept = [name for name in truth.class_names if name in known and name not in truth.meta.detector_only]
    if len(kept) == len(truth.class_names):
        return truth
    part = truth.subset(classes=kept)
    problems = Problems()
    problems.leave_out(OTHER_CLASSES, len(truth) - len(part), (name for name in truth.class_names if name not in known))
    part.meta = part.meta._replace(left_out=part.meta.left_out + problems.left_out)
    return part


def _is_stale(own: OwnClasses, raw: RawBoxes, options: Options) -> bool:
    """Whether a list that only lies near the labels is not theirs, so that --classes names them."""
    if options.classes is None or not len(raw):
        return False
    numbers = {whole_number(value) or 0 for value in raw.label.values}
    if not numbers <= set(own.names):
        return True
    finder = ClassFinder(list(options.classes.values()))
    shares_a_class = any(finder.find(own.names[number]) >= 0 for number in numbers)
    return not shares_a_class and not options.rename and len(options.classes) in (max(numbers) + 1, len(own.names))


def _own_ids(raw: RawBoxes, own: OwnClasses | None, options: Options, problems: Problems) -> dict[int, str] | None:
    """The names that the data set itself gives its class ids: in a class list, or as COCO's categories."""
    if own is not None and (own.named or options.classes is None):
        if options.first_class_id is None:
            _refuse_strays(raw, own, problems)
        return own.names
    return dict(enumerate(raw.schema.categories.values())) if raw.schema.categories else None


def _refuse_strays(raw: RawBoxes, own: OwnClasses, problems: Problems) -> None:
    """Stop at ids that the data set's own class list lacks."""
    strays = raw.label.where(lambda value: whole_number(value) not in own.names)
    if strays.any():
        problems.rows(
            f"An object's class id is not in {own.path}, whose ids run from {min(own.names)} to {max(own.names)}. "
            "Correct the row, or add the class to that list.",
            strays,
            raw.place,
        )
        problems.raise_errors()


def _first_id(raw: RawBoxes, has_own_list: bool, options: Options) -> int | None:
    """The truth's ids count like the detections' if one list names both, unless they cannot or are YOLO's."""
    if options.first_class_id is not None or has_own_list or options.classes is None:
        return options.first_class_id
    numbers = {whole_number(value) for value in raw.label.values}
    if options.detections_first_id != 1 or 0 in numbers:
        return None
    return None if raw.schema.layout.relative and numbers <= set(options.classes) else 1


def _distinct(names: Sequence[str]) -> list[str]:
    """Each name once, without the background."""
    return [name for name in dict.fromkeys(names) if name != BACKGROUND]


def _by_detectors_list(names: Sequence[str], listed: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """The classes in the list's order, and the name under which each of the truth's `names` is scored, if it is."""
    finder = ClassFinder(listed)
    spellings: list[list[str]] = [[] for _ in listed]
    for name in names:
        if (label := finder.find(name)) >= 0:
            spellings[label].append(name)
    # A class keeps the truth's spelling, unless the truth has several or none.
    order = [own[0] if len(own) == 1 else name for name, own in zip(listed, spellings, strict=True)]
    return order, {name: final for final, own in zip(order, spellings, strict=True) for name in own}


def _report_unlisted(
    raw: RawBoxes, written: Sequence[str], scored_as: Mapping[str, str], listed: Sequence[str], problems: Problems
) -> None:
    used = [(name, count) for name, count in zip(written, raw.label.counts().tolist(), strict=True) if count]
    unlisted = [f"{name!r} ({count:,})" for name, count in used if name not in scored_as and name != BACKGROUND]
    if unlisted and len(unlisted) == len(used):
        problems.error(
            f"The class list ({some(listed, 4)}) has none of the objects' classes. Check --classes; to give a class "
            "another name, pass --rename OLD=NEW.",
            *unlisted,
        )
    elif unlisted:
        problems.warning(_UNLISTED, *unlisted)


def _only(names: Sequence[str], options: Options, where: str) -> list[str]:
    """The classes that --only names, by their new or their old names."""
    by_new_name, by_old_name = ClassFinder(names), ClassFinder(names, options.rename)
    labels = {}
    for word in options.only:
        asked = [word] if by_old_name.find(word) >= 0 else word.split(",")
        for name in filter(None, asked):
            label = by_new_name.find(name)
            labels[name] = label if label >= 0 else by_old_name.find(name)
    if unknown := [repr(name) for name, label in labels.items() if label < 0]:
        raise InputError(f"--only names {some(unknown)}, but the classes of {where} are {some(names, 30)}")
    return [name for label, name in enumerate(names) if label in labels.values()]
