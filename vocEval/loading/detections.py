"""Resolve raw results into the table of detections.

`plan` decides what each distinct image and class stands for. `convert` then applies that to the rows, and on a
cluster it runs wherever a part of them lies.
"""

from collections import Counter
from dataclasses import replace
from operator import getitem
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import BLOCK, Flags, Floats, Ints, blocks, compress_in_place, in_threads
from vocEval.core.matching import find_targets
from vocEval.core.metadata import Metadata
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dataset.catalog import Catalog
from vocEval.dataset.pictures import catalog_of, picture_sizes, pictures_of, sizes_differ
from vocEval.errors import InputError, Notice
from vocEval.loading.detection_classes import DETECTOR_ONLY, REASONS, settle_detection_classes
from vocEval.loading.frames import Conversion, settle_conversion
from vocEval.loading.images import OUTSIDE, UNCLEAR, UNCLEAR_IMAGE, UNKNOWN, ImageLookup
from vocEval.loading.reading import Results
from vocEval.parsing.problems import NOT_FINITE, Problems, Reason, Refusal
from vocEval.raw.boxes import RawBoxes, Schema

_OUTSIDE = Reason("rows", "outside_set", "detection", "on images outside the set")
_OTHER_SIZE = Notice(
    "scaled_by_other_size",
    "An annotation's size differs from its picture's. Relative detections are scaled by the annotation's, so the score "
    "is too low if that is wrong. Not all pictures were compared; `voceval check` does that.",
)
_SIZES_CHECKED = 200


class Plan(NamedTuple):
    """What the rows of a result set become."""

    image: Ints  # for each distinct image, its position in the truth, or a negative reason
    label: Ints  # the same for each distinct class
    written: list[str]  # the name of each distinct class
    conversion: Conversion
    size: Floats  # of each of the truth's images, if the boxes are relative
    reading: str
    classes: list[str]  # those of the truth's classes that the detector has
    unknown_image: str = ""  # the error for an image that the data set lacks
    all_outside: str = ""  # the error if no detection lies in the set
    transposed: bool = False  # The raw columns `image` and `label` hold each other's values.
    assumes_order: bool = False  # Nothing lists a pickle's images, so its boxes must bear out their order.


def resolve_results(results: Results, truth: GroundTruth, problems: Problems) -> Detections:
    """As many of the detections as can be resolved. Errors are left in `problems`."""
    whole = plan(results, truth, problems)
    of_rows = Problems()  # They mean little until the order of the images is certain.
    detections = convert(results.raw, whole, of_rows, in_place=True)
    results.raw = None
    if whole.assumes_order:
        from vocEval.loading.pickle_lists import refuse_unproven_order

        refuse_unproven_order(truth, detections, str(results.path))
    problems.merge(of_rows)
    detections.image_ids, detections.class_names = truth.image_ids, truth.class_names
    detections.meta = describe(results, whole, len(detections), problems)
    if len(whole.classes) == len(truth.class_names):
        return detections
    return detections.subset(classes=whole.classes)


def look_up_images(results: Results, catalog: Catalog) -> ImageLookup:
    """The images of a catalog that the results' names fit."""
    switches = results.source.options.switches
    by_name = None
    if "by-name" in switches:
        by_name = True
    elif "by-id" in switches:
        by_name = False
    return ImageLookup(catalog, results.sample.image.values, results.sample.schema, by_name)


def plan(results: Results, truth: GroundTruth, problems: Problems) -> Plan:
    """Settle the images, the classes and the frame. The results' own problems are moved to `problems`."""
    if results.sample.schema.images == "position":
        return _plan_by_position(results, truth, problems)
    return _plan_by_name(results, truth, problems)


def _plan_by_name(results: Results, truth: GroundTruth, problems: Problems) -> Plan:
    """The plan for results that name their images."""
    catalog, images = catalog_of(truth)
    lookup = results.lookup or look_up_images(results, catalog)
    image = lookup.positions(images)
    lookup.refuse_merging(image, images, results.format.per_file == "image", problems)
    whole = _plan_for_images(results, truth, results.sample.schema, image, None, problems)
    if (image < 0).any():
        from vocEval.loading.image_errors import explain_all_outside, explain_unknown

        if (image == UNKNOWN).any():
            whole = whole._replace(unknown_image=explain_unknown(lookup, image == UNKNOWN, truth.image_ids))
        if (image == OUTSIDE).any():
            whole = whole._replace(all_outside=explain_all_outside(lookup, truth.meta.split))
    if lookup.by_id and "by-id" not in results.source.options.switches:
        _refuse_names_as_ids(results, truth, whole)
    return whole


def _plan_by_position(results: Results, truth: GroundTruth, problems: Problems) -> Plan:
    """The plan for a pickle, in which only a list's position tells its image and its class."""
    from vocEval.loading.pickle_lists import arrange

    lists = arrange(results.sample, truth, results.source.options, str(results.path))
    schema = results.sample.schema._replace(reading=lists.reading)
    if lists.images_outside and truth.meta.continuous:  # mmdetection counts from 0 only for VOC's XML.
        schema = schema._replace(frame="continuous")
    whole = _plan_for_images(results, truth, schema, lists.image, lists.classes, problems)
    return whole._replace(transposed=lists.images_outside, assumes_order=not lists.is_listed)


def _plan_for_images(
    results: Results, truth: GroundTruth, schema: Schema, image: Ints, by_position: list[str] | None, problems: Problems
) -> Plan:
    """Settle the classes and the frame, once the images are known. `by_position` are a pickle's classes."""
    labels, classes = settle_detection_classes(results, truth, by_position, problems)
    sample, options, where = results.sample, results.source.options, str(results.path)
    options = options._replace(boxes=options.boxes or truth.meta.boxes)
    bare = "continuous" if truth.meta.continuous else "devkit"
    conversion = settle_conversion(schema, sample.box, results.turned, options, where, bare=bare, scored=True)
    size = truth.image_size
    if len(sample):
        _refuse_one_side_rotated(conversion, truth)
        size = _sizes(truth, image[image >= 0], conversion, options.images, where)
        if conversion.relative and not truth.meta.unscaled:
            _check_written_sizes(truth, options.images, problems)
    if not conversion.relative:
        size = size[:0]  # A cluster would send them with every part.
    return Plan(image, labels.label, labels.names, conversion, size, schema.reading, classes)


def convert(raw: RawBoxes, plan: Plan, problems: Problems, *, in_place: bool = False) -> Detections:
    """The detections of some raw rows. `in_place` saves memory by writing over the raw columns."""
    if plan.transposed:
        raw = replace(raw, image=raw.label, label=raw.image)
    conversion, score = plan.conversion, raw.columns["score"]
    radians = conversion.radians(raw.box) if conversion.rotated else None
    # The code of an image that is not in the set is still needed, to name it.
    image = raw.image.code if in_place and (plan.image >= 0).all() else np.empty(len(raw), np.int32)
    label = raw.label.code if in_place else np.empty(len(raw), np.int32)
    finite = np.empty(len(raw), bool)
    shape = len(raw), 8 if conversion.rotated else 4
    can_hold_boxes = raw.box.shape == shape and not conversion.exact
    box = raw.box if can_hold_boxes and (in_place or conversion.changes_nothing) else np.empty(shape)

    def convert_block(rows: slice) -> Flags:
        """Fill in these rows, and tell which of them can be scored."""
        image[rows] = plan.image.take(raw.image.code[rows])
        label[rows] = plan.label.take(raw.label.code[rows])
        corners = conversion.corners(raw.box[rows], image[rows], plan.size)
        finite[rows] = np.isfinite(score[rows])
        if not np.isfinite(corners).all():
            finite[rows] &= np.isfinite(corners).all(axis=1)
        if box is not raw.box or not conversion.changes_nothing:
            box[rows] = conversion.to_frame(corners)
        return finite[rows] & (image[rows] >= 0) & (label[rows] >= 0)

    usable = np.concatenate(list(in_threads(convert_block, blocks(len(raw), 2 * BLOCK))))
    xywh = raw.box[:, :4] if conversion.exact else None
    if not usable.all():
        rows = np.flatnonzero(~usable)
        _account_for(raw, rows, image[rows], label[rows], finite[rows], plan, problems)
        compress = compress_in_place if in_place else getitem
        image, label, box, score = (compress(column, usable) for column in (image, label, box, score))
        xywh = None if xywh is None else compress(xywh, usable)
    attributes = None if radians is None else {"angle": radians[usable]}
    return Detections(image, label, box, score, xywh=xywh, attributes=attributes, meta=Metadata("a part"))


def _account_for(
    raw: RawBoxes, rows: Ints, image: Ints, label: Ints, finite: Flags, plan: Plan, problems: Problems
) -> None:
    """Count or report the `rows` that cannot be scored. `image`, `label` and `finite` are theirs."""

    def image_name(row: int) -> str:
        return raw.image.values[int(raw.image.code[row])]

    def place_with_image(row: int) -> str:
        place = raw.place(row)
        return place if image_name(row) in place else f"{place} has the image {image_name(row)!r}"

    for code, reason in REASONS.items():
        names = [name for name, own in zip(plan.written, plan.label.tolist(), strict=True) if own == code]
        problems.leave_out(reason, int(np.count_nonzero(label == code)), names)
    outside = rows[(label >= 0) & (image == OUTSIDE)]
    problems.leave_out(_OUTSIDE, len(outside), map(image_name, outside))

    # The rows of a class's own file do not matter if that class is not scored.
    matter = label >= 0 if raw.schema.classes == "file" else np.ones(len(rows), bool)
    problems.rows(NOT_FINITE, rows[matter & ~finite], raw.place)
    problems.rows(plan.unknown_image, rows[matter & (image == UNKNOWN)], place_with_image)
    problems.rows(UNCLEAR_IMAGE, rows[matter & (image == UNCLEAR)], place_with_image)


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


def _check_written_sizes(truth: GroundTruth, folder: str | None, problems: Problems) -> None:
    """Warn if the annotations' sizes, which scale relative boxes, are not those of a sample of the pictures."""
    catalog, images = catalog_of(truth)
    written = np.flatnonzero(truth.image_size.min(axis=1) > 0)
    sample = written[:: len(written) // _SIZES_CHECKED + 1]
    measured = picture_sizes(pictures_of(catalog, [images[at] for at in sample.tolist()], folder))
    differs = sizes_differ(truth.image_size[sample], measured)
    problems.rows(_OTHER_SIZE, sample[differs], lambda image: repr(truth.image_ids[image]))


def _refuse_names_as_ids(results: Results, truth: GroundTruth, by_id: Plan) -> None:
    """Whole numbers are a COCO data set's ids. Stop if they are also the pictures' names, and fit better as those."""
    sample = results.sample
    catalog, images = catalog_of(truth)
    for name in sample.image.values:
        if not (name.isdecimal() and len(name) < 30 and catalog.finder.numbered(int(name))):
            return
    lookup = ImageLookup(catalog, sample.image.values, sample.schema, by_name=True)
    by_name = by_id._replace(image=lookup.positions(images))
    if np.array_equal(by_name.image, by_id.image) or not len(truth):
        return

    def on_objects(reading: Plan) -> int:
        found = convert(sample, reading, Problems())
        return len(find_targets(truth, found, np.arange(len(found)), 0.5, by_class=False).det_index)

    if on_objects(by_name) > on_objects(by_id):
        raise InputError(
            f"the image ids in {results.path} are ids of the ground truth, but also its pictures' names, and as names "
            "they fit better. YOLOv5 and Ultralytics write names: pass --detection-format by-name, or by-id to insist."
        )
