"""Resolve raw results into the table of detections.

`plan` decides what each distinct image and class stands for. `convert` then applies that to the rows of one part,
and can run wherever the part lies.
"""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Floats, Ints
from vocEval.core.matching import find_targets
from vocEval.core.metadata import Metadata
from vocEval.core.tables import Detections, GroundTruth, join_detections
from vocEval.dataset.catalog import Catalog
from vocEval.dataset.pictures import catalog_of, picture_sizes, pictures_of
from vocEval.errors import InputError
from vocEval.loading.classes import class_finder
from vocEval.loading.frames import Conversion, settle_conversion
from vocEval.loading.images import OUTSIDE, UNCLEAR, UNCLEAR_IMAGE, UNKNOWN, ImageLookup
from vocEval.loading.labels import DETECTOR_ONLY, REASONS, settle_labels
from vocEval.loading.positions import arrange, image_positions
from vocEval.loading.results import ResultFiles, Results, choose_results, read_results
from vocEval.parsing.problems import NOT_FINITE, Problems, Reason, Refusal
from vocEval.raw.boxes import SORTED_IDS, RawBoxes
from vocEval.raw.options import Options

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


def look_up_images(results: Results, catalog: Catalog) -> ImageLookup:
    """The images of a catalog that the results' names fit."""
    switches = results.source.options.switches
    by_name = None
    if "by-name" in switches:
        by_name = True
    elif "by-id" in switches:
        by_name = False
    return ImageLookup(catalog, results.sample.image.values, results.sample.schema, by_name)


def plan(results: Results, truth: GroundTruth, problems: Problems, lookup: ImageLookup | None = None) -> Plan:
    """Settle the images, the classes and the frame. The results' own problems are moved to `problems`."""
    sample, where = results.sample, str(results.path)
    options = results.source.options._replace(boxes=results.source.options.boxes or truth.meta.boxes)
    schema = sample.schema
    catalog, images = catalog_of(truth)
    transposed = False
    by_position = None
    unknown_image = all_outside = ""
    if schema.images == "position":
        lengths = [len(images), len(truth.meta.listing) or len(images)]
        class_ids = options.classes or truth.meta.class_ids
        reading, transposed, by_position = arrange(sample, class_ids, lengths, options.switches, where)
        if truth.meta.path and not (truth.meta.split or truth.meta.coco_ids):
            reading += ", taken to be in the order of the images' names since no --split lists them"
        schema = schema._replace(reading=reading)
        if transposed and truth.meta.continuous:  # mmdetection counts from 0 only for VOC's XML.
            schema = schema._replace(frame="continuous")
        count = len((sample.label if transposed else sample.image).values)
        image = image_positions(count, images, truth.meta, SORTED_IDS in schema.notes)
    else:
        lookup = lookup or look_up_images(results, catalog)
        image = lookup.positions(images)
        lookup.refuse_merging(image, images, results.format.per_file == "image", problems)
        if (image == UNKNOWN).any():
            unknown_image = lookup.unknown_image(np.flatnonzero(image == UNKNOWN), truth.image_ids)
        if (image == OUTSIDE).any():
            all_outside = lookup.all_outside(truth.meta.split)
    labels, classes = settle_labels(results, truth, by_position, problems)

    bare = "continuous" if truth.meta.continuous else "devkit"
    conversion = settle_conversion(schema, sample.box, results.turned, options, bare, where, True)
    size = truth.image_size
    if len(sample):
        _refuse_one_side_rotated(conversion, truth)
        size = _sizes(truth, image[image >= 0], conversion, options.images, where)
    result = Plan(
        image=image,
        label=labels.label,
        written=labels.names,
        transposed=transposed,
        conversion=conversion,
        size=size if conversion.relative else size[:0],
        unknown_image=unknown_image,
        reading=schema.reading,
        classes=classes,
        all_outside=all_outside,
    )
    if lookup is not None and lookup.by_id and "by-id" not in options.switches:
        _refuse_names_as_ids(results, truth, result)
    return result


def convert(raw: RawBoxes, plan: Plan) -> tuple[Detections, Problems]:
    """The detections of one part. `plan` is in terms of that part."""
    problems = Problems()
    if plan.transposed:
        raw = replace(raw, image=raw.label, label=raw.image)
    image, label = plan.image.take(raw.image.code), plan.label.take(raw.label.code)
    box = plan.conversion.corners(raw, image.clip(0), plan.size)
    score = raw.columns["score"]
    kept = None
    all_known = image.min(initial=0) >= 0 and label.min(initial=0) >= 0
    if not (all_known and np.isfinite(box).all() and np.isfinite(score).all()):
        for code, reason in REASONS.items():
            names = [name for name, own in zip(plan.written, plan.label.tolist(), strict=True) if own == code]
            problems.leave_out(reason, int(np.count_nonzero(label == code)), names)
        # The rows of a class's own file do not matter if that class is not scored.
        matter = label >= 0 if raw.schema.classes == "file" else np.ones(len(raw), bool)
        finite = np.isfinite(box).all(axis=1) & np.isfinite(score)
        problems.rows(NOT_FINITE, matter & ~finite, raw.place)

        def place(row: int) -> str:
            where = raw.place(row)
            name = raw.image.values[raw.image.code[row]]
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
    some_outside = any(count.reason == _OUTSIDE.code for count in problems.left_out)
    if plan.all_outside and some_outside and not kept and not problems.failed:
        problems.error(plan.all_outside)
    files = len(results.source.paths)
    where = str(results.path)
    reading = f"{files:,} {plan.reading}" if results.format.per_file == "class" else plan.reading
    others: Counter[str] = Counter()
    if not plan.transposed:
        for at in np.flatnonzero((plan.label == DETECTOR_ONLY) & (results.class_rows > 0)).tolist():
            others[plan.written[at]] += int(results.class_rows[at])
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


def load_results(
    results: Results, truth: GroundTruth, problems: Problems, lookup: ImageLookup | None = None
) -> Detections:
    """As many of the detections as can be resolved. Errors are left in `problems`."""
    whole = plan(results, truth, problems, lookup)
    tables = []
    filled = [part for part, raw in enumerate(results.parts) if len(raw)]
    for part in filled or [0]:
        table, found = convert(results.parts[part], whole.of_part(results, part))
        results.parts[part] = None  # This frees the raw columns.
        tables.append(table)
        problems.merge(found)
    del table
    detections = join_detections(tables)
    detections.image_ids, detections.class_names = truth.image_ids, truth.class_names
    detections.meta = describe(results, whole, len(detections), problems)
    if len(whole.classes) == len(truth.class_names):
        return detections
    return detections.subset(classes=whole.classes)


def load_files(files: ResultFiles, truth: GroundTruth, options: Options) -> Detections:
    """Read and resolve a result set against a truth that is loaded already.

    Raises:
        InputError: With every problem that was found.
    """
    found, problems = Problems(), Problems()
    chosen, source = choose_results(
        files, options, catalog_of(truth)[0], truth.meta.year, lambda: class_finder(truth), found
    )
    source = source._replace(keypoints=truth.meta.keypoints, images=len(truth.image_ids))
    results = read_results(files.path, chosen, source, found)
    with problems.catching():
        detections = load_results(results, truth, problems)
    problems.raise_errors()
    return detections


def _refuse_one_side_rotated(conversion: Conversion, truth: GroundTruth) -> None:
    if len(truth) and conversion.rotated != (truth.corners is not None):
        side = "the detections are rotated" if conversion.rotated else "the ground truth is rotated"
        raise InputError(
            f"{side}, and the other side is upright. Pass --boxes rotated to score polygons, or --boxes upright "
            "to score the enclosing boxes (boxes= in Python, when the ground truth is loaded)."
        )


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
    sample = results.sample
    catalog, images = catalog_of(truth)
    for name in sample.image.values:
        if not (name.isdecimal() and len(name) < 30 and catalog.finder.numbered(int(name))):
            return
    by_name = by_id._replace(image=ImageLookup(catalog, sample.image.values, sample.schema, True).positions(images))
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
