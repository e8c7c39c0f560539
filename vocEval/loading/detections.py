"""Resolve raw results into the table of detections.

`plan` decides what each distinct image and class stands for. `convert` then applies that to the rows of one part,
and can run wherever the part lies.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.matching import find_targets
from vocEval.core.metadata import Metadata
from vocEval.core.tables import Detections, GroundTruth, join_detections
from vocEval.dataset.catalog import Catalog
from vocEval.dataset.class_lists import BACKGROUND
from vocEval.dataset.pictures import catalog_of, picture_sizes, pictures_of
from vocEval.errors import InputError, Notice, some
from vocEval.loading.classes import ClassFinder, class_finder, name_classes, refuse_twins
from vocEval.loading.frames import Conversion, settle_conversion
from vocEval.loading.images import OUTSIDE, UNCLEAR, UNCLEAR_IMAGE, UNKNOWN, Fits
from vocEval.loading.positions import arrange, image_positions
from vocEval.loading.result_names import classes_of_files
from vocEval.loading.results import ResultFiles, Results, choose_results, read_results
from vocEval.parsing.problems import NOT_FINITE, Problems, Reason, Refusal
from vocEval.parsing.text import gbk_hint
from vocEval.raw.boxes import RawBoxes
from vocEval.raw.options import Options

UNKNOWN_CLASS = Notice("unknown_class", "Results for a class that the ground truth lacks are not scored.")
NO_CLASS_FILE = Notice("no_class_file", "A class has objects but no result file, and scores 0.")
EMPTY_CLASS_FILE = Notice("empty_class_file", "A class has objects but its result file is empty, and it scores 0.")
SPELLINGS = Notice("merged_spellings", "Several spellings in the results are scored as one class.")

# What a class gets in place of a label, and why its rows are left out.
_DETECTOR_ONLY, _SKIPPED, _OTHER_SET = -1, -2, -3
DETECTOR_ONLY = Reason("rows", "detector_only", "detection", "of classes that the ground truth lacks")
_REASONS = {
    _DETECTOR_ONLY: DETECTOR_ONLY,
    _SKIPPED: Reason("rows", "other_class", "detection", "of classes that are not scored"),
    _OTHER_SET: Reason("rows", "other_set", "detection", "in result files of another set"),
}
_OUTSIDE = Reason("rows", "outside_set", "detection", "on images outside the set")


class Plan(NamedTuple):
    """What the rows of a result set become."""

    image: Ints  # for each distinct image, its position in the truth, or a negative reason
    label: Ints  # the same for each distinct class
    written: list[str]  # the name of each distinct class
    transposed: bool  # The raw columns `image` and `label` hold each other's values.
    conversion: Conversion
    size: Floats  # of each of the truth's images, if the boxes are relative
    unknown_image: str  # the error for an image that the data set lacks
    reading: str
    classes: list[str]  # those of the truth's classes that the detector has
    all_outside: str = ""  # the error if no detection lies in the set

    def of_part(self, results: Results, part: int) -> "Plan":
        """The plan in terms of one part's own distinct images and classes."""
        images, classes = results.image_codes[part], results.class_codes[part]
        if self.transposed:
            images, classes = classes, images
        written = [self.written[code] for code in classes.tolist()]
        return self._replace(image=self.image[images], label=self.label[classes], written=written)


def fits_of(results: Results, catalog: Catalog) -> Fits:
    """The images of a catalog that the results' names fit."""
    switches = results.source.options.switches
    by_name = True if "by-name" in switches else False if "by-id" in switches else None
    return Fits(catalog, results.sample.image.values, results.sample.meaning, by_name)


def plan(results: Results, truth: GroundTruth, problems: Problems, fits: Fits | None = None) -> Plan:
    """Settle the images, the classes and the frame. The results' own problems are moved to `problems`."""
    sample, options, where = results.sample, results.source.options, str(results.path)
    meaning, (catalog, images) = sample.meaning, catalog_of(truth)
    bare = "continuous" if truth.meta.continuous else "devkit"
    reading, transposed, written, class_rows = meaning.reading, False, None, results.class_rows
    unknown_image = all_outside = ""
    if meaning.images == "position":
        lines = truth.meta.listing
        class_ids = options.classes or truth.meta.class_ids
        reading, transposed, written = arrange(
            sample, class_ids, [len(images), len(lines) or len(images)], options.switches, where
        )
        image = image_positions(len((sample.label if transposed else sample.image).values), images, lines)
        if transposed:
            class_rows = np.ones(len(written), np.int64)
            if truth.meta.continuous:  # mmdetection counts from 0 only for VOC's XML.
                meaning = meaning._replace(frame="continuous")
    else:
        fits = fits or fits_of(results, catalog)
        image = fits.positions(images)
        fits.refuse_merging(image, images, results.format.per_file == "image", problems)
        unknown = [fits.names[at] for at in np.flatnonzero(image == UNKNOWN)[:20].tolist()]
        unknown_image = fits.unknown_image(unknown, truth.image_ids) if unknown else ""
        all_outside = fits.all_outside(truth.meta.split) if (image == OUTSIDE).any() else ""

    own = Problems()
    label, written, classes, unused_files = _labels(results, written, class_rows, truth, own)
    problems.merge(results.problems, but_files=unused_files)
    problems.merge(own)
    options = options._replace(boxes=options.boxes or truth.meta.boxes)
    conversion = settle_conversion(meaning, sample.box, results.turned, options, bare, where, True)
    if len(sample) and len(truth) and conversion.rotated != (truth.corners is not None):
        sides = "the detections are rotated" if conversion.rotated else "the ground truth is rotated"
        raise InputError(
            f"{sides}, and the other side is upright. Pass --boxes rotated to score polygons, or --boxes upright "
            "to score the enclosing boxes (boxes= in Python, when the ground truth is loaded)."
        )
    size = truth.image_size
    if len(sample):
        size = _sizes(truth, image[image >= 0], conversion, options.images, where)
    result = Plan(
        image,
        label,
        written,
        transposed,
        conversion,
        size if conversion.relative else size[:0],
        unknown_image,
        reading,
        classes,
        all_outside,
    )
    if fits is not None and fits.by_id and "by-id" not in options.switches:
        _refuse_names_as_ids(results, truth, result)
    return result


def convert(raw: RawBoxes, plan: Plan) -> tuple[Detections, Problems]:
    """The detections of one part. `plan` is in terms of that part."""
    problems = Problems()
    if plan.transposed:
        raw = replace(raw, image=raw.label, label=raw.image)
    image, label = plan.image.take(raw.image.code), plan.label.take(raw.label.code)
    box, score = plan.conversion.corners(raw, image.clip(0), plan.size), raw.columns["score"]
    kept = None
    if min(image.min(initial=0), label.min(initial=0)) < 0 or not (np.isfinite(box).all() and np.isfinite(score).all()):
        for code, reason in _REASONS.items():
            names = [name for name, own in zip(plan.written, plan.label.tolist(), strict=True) if own == code]
            problems.leave_out(reason, int(np.count_nonzero(label == code)), names)
        # The rows of a class's own file do not matter if that class is not scored.
        matter = label >= 0 if raw.meaning.classes == "file" else np.ones(len(raw), bool)
        finite = np.isfinite(box).all(axis=1) & np.isfinite(score)
        problems.rows(NOT_FINITE, matter & ~finite, raw.place)

        def place(row: int) -> str:
            where, name = raw.place(row), raw.image.values[raw.image.code[row]]
            return where if name in where else f"{where} has the image {name!r}"

        problems.rows(plan.unknown_image, matter & (image == UNKNOWN), place)
        problems.rows(UNCLEAR_IMAGE, matter & (image == UNCLEAR), place)
        outside = np.flatnonzero((label >= 0) & (image == OUTSIDE))
        problems.leave_out(_OUTSIDE, len(outside), (raw.image.values[code] for code in raw.image.code[outside[:10]]))
        kept = np.flatnonzero(finite & (image >= 0) & (label >= 0))

    def column(values: NDArray[Any]) -> NDArray[Any]:
        return values if kept is None else values.take(kept, axis=0)

    radians = plan.conversion.radians(raw) if plan.conversion.rotated else None
    table = Detections(
        column(image),
        column(label),
        plan.conversion.to_frame(column(box)),
        column(score),
        xywh=column(raw.box[:, :4]) if plan.conversion.exact else None,
        attributes=None if radians is None else {"angle": column(radians)},
        meta=Metadata("a part"),
    )
    return table, problems


def describe(results: Results, plan: Plan, kept: int, problems: Problems) -> Metadata:
    """The metadata of a result set whose parts have all been converted, with `kept` rows left."""
    if (
        plan.all_outside
        and not kept
        and not problems.failed
        and any(one.reason == "outside_set" for one in problems.left_out)
    ):
        problems.error(plan.all_outside)
    files, where = len(results.source.paths), str(results.path)
    reading = f"{files:,} {plan.reading}" if results.format.per_file == "class" else plan.reading
    unscored = zip(plan.written, plan.label.tolist(), results.class_rows.tolist(), strict=False)
    others: dict[str, int] = defaultdict(int)
    for name, label, rows in () if plan.transposed else unscored:
        if label == _DETECTOR_ONLY and rows:
            others[name] += rows
    return Metadata(
        where,
        f"{where} ({reading}, {plan.conversion.unit}): {kept:,} boxes",
        problems.warnings,
        files=files,
        rows=int(results.class_rows.sum()),
        left_out=problems.left_out,
        other_classes=dict(others),
        continuous=plan.conversion.frame == "continuous",
    )


def load_results(results: Results, truth: GroundTruth, problems: Problems, fits: Fits | None = None) -> Detections:
    """As many of the detections as can be resolved. Errors are left in `problems`."""
    whole, tables = plan(results, truth, problems, fits), []

    def convert_part(part: int) -> tuple[Detections, Problems]:
        raw, results.parts[part] = results.parts[part], None  # This frees the raw columns in time.
        return convert(raw, whole.of_part(results, part))

    filled = [part for part, raw in enumerate(results.parts) if len(raw)]
    for table, found in map(convert_part, filled or [0]):
        tables.append(table)
        problems.merge(found)
    del table
    detections = join_detections(tables)
    detections.image_ids, detections.class_names = truth.image_ids, truth.class_names
    detections.meta = describe(results, whole, len(detections), problems)
    return detections if len(whole.classes) == len(truth.class_names) else detections.subset(classes=whole.classes)


def load_files(files: ResultFiles, truth: GroundTruth, options: Options) -> Detections:
    """Read and resolve a result set against a truth that is loaded already.

    Raises:
        InputError: With every problem that was found.
    """
    found, problems = Problems(), Problems()
    chosen, source = choose_results(
        files, options, catalog_of(truth)[0], truth.meta.year, lambda: class_finder(truth), found
    )
    results = read_results(files.path, chosen, source._replace(keypoints=truth.meta.keypoints), found)
    with problems.catching():
        detections = load_results(results, truth, problems)
    problems.raise_errors()
    return detections


def _labels(
    results: Results, written: Sequence[str] | None, class_rows: Ints, truth: GroundTruth, problems: Problems
) -> tuple[Ints, list[str], list[str], set[str]]:
    """Each distinct class's label and name, the classes that the detector has, and the files that are not scored."""
    options, meaning, where = results.source.options, results.sample.meaning, str(results.path)
    values, finder = results.sample.label.values, class_finder(truth)
    class_ids = options.classes or truth.meta.class_ids
    listed = {finder.renamed(name) for name in (class_ids or {}).values()}
    names: Sequence[str | None]
    if written is not None:
        names = written
    elif results.only_class is not None:
        names = [results.only_class]
    elif meaning.classes == "file":
        names = classes_of_files(values, finder, truth.meta.split)
    else:
        # A class list with classes that the truth lacks belongs to a detector that was trained on other data.
        is_foreign = bool(truth.meta.detector_only) or any(finder.find(name) < 0 for name in listed - {BACKGROUND})
        names = name_classes(
            values,
            meaning,
            where,
            class_ids=class_ids,
            first_id=options.first_class_id,
            truth_names=[*truth.class_names, *truth.meta.skipped_classes, *truth.meta.rename],
            category_ids=None if is_foreign else truth.meta.category_ids,
        )
    if truth.meta.path and truth.meta.class_ids is None and results.only_class is None:
        refuse_twins(finder.twins, map(finder.renamed, filter(None, names)), truth.meta.path)

    label = np.array([_OTHER_SET if name is None else finder.find(name) for name in names], np.int32)
    label[label >= len(truth.class_names)] = _SKIPPED
    known = [name or "" for name in names]
    is_file = meaning.classes == "file"
    unknown = [
        repr(name) + (f" in {value}.txt" if is_file and value != name else "")
        for name, value, own, rows in zip(known, values if written is None else known, label, class_rows, strict=True)
        if own == _DETECTOR_ONLY and (rows or is_file) and name != BACKGROUND and finder.renamed(name) not in listed
    ]
    if unknown and (label == _DETECTOR_ONLY).all():
        problems.error(
            f"No class in {where} is a class of the ground truth, which has {some(truth.class_names) or 'none'}. Check "
            "the names, and that each line has only the fields of its format. --rename OLD=NEW gives a class another "
            f"name.{gbk_hint([*truth.class_names, *known])}",
            *unknown,
        )
    elif unknown:
        problems.warning(UNKNOWN_CLASS, *unknown)
    only_listed = [at for at, name in enumerate(truth.class_names) if name in truth.meta.detector_only]
    label[np.isin(label, only_listed)] = _DETECTOR_ONLY

    has = np.ones(len(truth.class_names), bool)
    if options.classes is not None or results.only_class or (is_file and results.path.is_file()):
        has[:] = False
        found = [] if options.classes is None else [finder.find(name) for name in options.classes.values()]
        has[[own for own in [*found, *label.tolist()] if 0 <= own < len(has)]] = True
    has = has if has.any() else ~has
    unused: set[str] = set()
    if is_file:
        path_of = dict(zip(results.source.names, results.source.paths, strict=True))
        paths = [path_of.get(value, value) for value in values]
        unused = {path for path, own in zip(paths, label.tolist(), strict=True) if own < 0}
        _check_class_files(paths, known, label, class_rows, truth, has, finder, problems)
    else:
        _report_spellings(known, label, class_rows, finder, problems)
    return label, known, [name for name, own in zip(truth.class_names, has, strict=True) if own], unused


def _check_class_files(
    paths: Sequence[str],
    names: Sequence[str],
    label: Ints,
    rows: Ints,
    truth: GroundTruth,
    has: Flags,
    finder: ClassFinder,
    problems: Problems,
) -> None:
    """Report a class with two files, with none, or with an empty one."""
    files = defaultdict(list)
    for path, name, own in zip(paths, names, label.tolist(), strict=True):
        if own >= 0:  # Classes that --rename merges keep a file each.
            files[own, name if finder.renamed(name) != name else ""].append(path)
    for same in files.values():
        if len(same) > 1:
            problems.error(
                "One class has several result files. Keep one, or choose with a template such as "
                "results/no_flip_{}.txt.",
                " and ".join(same),
            )
    with_objects = has & (np.bincount(truth.label, minlength=len(has)) > 0)
    has_file = np.bincount(label[label >= 0], minlength=len(has)) > 0
    has_rows = np.bincount(label[label >= 0], rows[label >= 0], len(has)) > 0
    for kind, which in (
        (NO_CLASS_FILE, with_objects & ~has_file),
        (EMPTY_CLASS_FILE, with_objects & has_file & ~has_rows),
    ):
        problems.rows(kind, which, lambda own: repr(truth.class_names[own]))


def _report_spellings(names: Sequence[str], label: Ints, rows: Ints, finder: ClassFinder, problems: Problems) -> None:
    spellings = defaultdict(set)
    for name, own, count in zip(names, label.tolist(), rows.tolist(), strict=True):
        if own >= 0 and count:
            spellings[own].add(finder.renamed(name))
    if merged := [" and ".join(map(repr, sorted(same))) for same in spellings.values() if len(same) > 1]:
        problems.warning(SPELLINGS, *merged)


def _sizes(truth: GroundTruth, used: Ints, conversion: Conversion, folder: str | None, where: str) -> Floats:
    """The images' sizes, which must be known where one side is relative and the other is not."""
    size = truth.image_size
    if conversion.relative == truth.meta.unscaled:
        return size
    lacking = np.unique(used[size[used].min(axis=1, initial=1) <= 0])
    if truth.meta.unscaled:  # Where there is no object, a box is wrong at any scale.
        lacking = lacking[np.isin(lacking, truth.image)]
    elif len(lacking):
        catalog, images = catalog_of(truth)
        size = size.copy()
        size[lacking] = picture_sizes(pictures_of(catalog, [images[at] for at in lacking.tolist()], folder))
        lacking = lacking[size[lacking].min(axis=1) <= 0]
    if len(lacking):
        raise Refusal(
            "Relative boxes can be compared with pixels only if the image's size is known, and neither an "
            "annotation nor a readable picture gives it. Pass --images with the folder of pictures.",
            f"{where}: image {truth.image_ids[lacking[0]]!r}",
        )
    return size


def _refuse_names_as_ids(results: Results, truth: GroundTruth, by_id: Plan) -> None:
    """Whole numbers are a COCO data set's ids. Stop if they are also the pictures' names, and fit better as those."""
    sample, (catalog, images) = results.sample, catalog_of(truth)
    if not all(
        name.isdecimal() and len(name) < 30 and catalog.finder.numbered(int(name)) for name in sample.image.values
    ):
        return
    by_name = by_id._replace(image=Fits(catalog, sample.image.values, sample.meaning, True).positions(images))
    if np.array_equal(by_name.image, by_id.image) or not len(truth):
        return

    def on_objects(reading: Plan) -> int:
        found = convert(sample, reading)[0]
        return len(find_targets(truth, found, np.arange(len(found)), 0.5, by_class=False).det_index)

    if on_objects(by_name) > on_objects(by_id):
        raise InputError(
            f"the image ids in {results.path} are ids of the ground truth, but also its pictures' names, and as names "
            "they fit better. YOLOv5 and Ultralytics write names: pass --detection-format by-name, or by-id to insist."
        )
