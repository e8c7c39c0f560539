"""Resolve raw annotations into the table of ground truth."""

import os
from collections.abc import Mapping, Sequence

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.geometry.upright import fractional, inverted
from vocEval.core.metadata import Metadata
from vocEval.core.tables import GroundTruth
from vocEval.dataset.catalog import ImageSet
from vocEval.dataset.class_lists import OwnClasses
from vocEval.dataset.pictures import picture_sizes, pictures_of
from vocEval.errors import InputError, Notice
from vocEval.loading.annotation_files import UNANNOTATED, Annotations
from vocEval.loading.file_formats import OTHER_FILES
from vocEval.loading.frames import Conversion, is_turned, settle_conversion
from vocEval.loading.truth_classes import OTHER_CLASSES, own_class_list, settle_truth_classes
from vocEval.parsing.categorical import encode
from vocEval.parsing.problems import NOT_FINITE, Problems, Reason
from vocEval.raw.boxes import ROOT_CATEGORY, SET_MARK, RawBoxes
from vocEval.raw.columns import means_no_object

BACKWARDS = Notice(
    "corners_swapped",
    "A box has its corners the wrong way round (xmin above xmax, or ymin above ymax); they are swapped.",
)
_NO_PICTURE = Notice("labels_without_picture", "A label file has no picture, and is scored all the same; see --split.")

_OTHER_IMAGES = Reason("images", "outside_set", "image", "outside the set")
_FILES_OUTSIDE = Reason("files", "outside_set", "annotation file", "outside the set")
_OTHER_ROWS = Reason("rows", "outside_set", "object", "outside the set")
_PLACEHOLDERS = Reason("rows", "placeholder", "placeholder", "for an image without objects")
_IN_FRACTIONS = "An object's corners lie in 0..1, but are read as pixels. Multiply them by the image's size."
_IN_TWO_SETS = (
    "The rows of one image name differ in their split. If they are of one picture, give them all one split. If each "
    "split has its own picture of that name, pass --truth-format per-split."
)


def load_truth(annotations: Annotations, image_set: ImageSet, problems: Problems) -> GroundTruth:
    """As much of one set as can be read. Its errors are left in `problems`."""
    catalog, dataset, options, images = annotations.catalog, annotations.dataset, annotations.options, image_set.images
    problems.merge(annotations.problems)
    problems.merge(image_set.problems)
    if not images:
        problems.raise_errors()
        raise InputError(f"{dataset.path} has no annotated images; check the path and the format")
    _refuse_divided_pictures(annotations, images, problems)
    ids = catalog.ids_of(images)
    raw, position = annotations.read(images, ids, problems)
    files = _count_others(annotations, image_set, problems)
    raw, image = _in_set(_without_placeholders(raw, problems), position, problems)

    where = str(dataset.path)
    own = own_class_list(annotations, raw)
    _count_loose_files(annotations, own, problems)
    classes = settle_truth_classes(raw, own, options, where, problems)
    conversion = settle_conversion(raw.schema, raw.box, is_turned(raw), options, where, bare="devkit", scored=False)
    size = _written_sizes(raw, position, len(ids))
    if conversion.relative:
        _measure_pictures(annotations, images, size, problems)
    box, finite = _boxes(raw, image, size, conversion, problems)
    label = classes.label.take(raw.label.code)
    problems.leave_out(OTHER_CLASSES, int((label < 0).sum()), classes.skipped)
    kept = np.flatnonzero((label >= 0) & finite)

    which = f"split {image_set.name}" if image_set.name else "all images"
    names_in = f", with the names in {own.path}" if own and own.named and own.path != where else ""
    how = f"{raw.schema.reading}, {conversion.unit}{names_in}; {which}"
    meta = Metadata(
        where,
        f"{where} ({how}): {len(ids):,} images, {len(kept):,} objects",
        problems.warnings,
        files=files,
        rows=len(kept) + sum(count.number for count in problems.left_out if count.unit == "rows"),
        left_out=problems.left_out,
        year=dataset.year,
        split=image_set.name,
        protocol=raw.schema.protocol,
        class_total=len(classes.names) + len(classes.skipped) - len(classes.detector_only),
        class_ids=classes.class_ids,
        category_ids=None if catalog.coco_ids is None else _category_ids(raw),
        coco_ids=tuple(catalog.coco_ids[at] for at in images) if catalog.coco_ids else None,
        rename=options.rename,
        written_classes=tuple(classes.written),
        skipped_classes=tuple(classes.skipped),
        detector_only=tuple(classes.detector_only),
        continuous=conversion.frame == "continuous",
        unscaled=conversion.relative,
        boxes=options.boxes,
        keypoints=own.keypoints if own else 0,
        image_set=image_set.path,
        listing=tuple(image_set.lines),
        catalog=catalog,
        catalog_index=images,
    )
    exact = conversion.exact and (raw.box[:, 2:4] >= 0).all()
    return GroundTruth(
        ids,
        classes.names,
        image[kept],
        label[kept],
        box[kept],
        xywh=raw.box[kept, :4] if exact else None,
        attributes={name: column[kept] for name, column in raw.attributes.items()},
        image_size=size,
        meta=meta,
        **{name: column[kept] for name, column in raw.columns.items() if name != "score"},
    )


def _refuse_divided_pictures(annotations: Annotations, images: Sequence[int], problems: Problems) -> None:
    """Ask about a name that a table puts in two sets. If it is one picture, each set has only some of its objects."""
    whole, sets = annotations.whole, annotations.catalog.sets
    if whole is None or not sets or annotations.format.name != "table" or "per-split" in annotations.options.switches:
        return
    # Sets in files of their own, and sizes that differ under one name, show that each set names its own pictures.
    if (annotations.dataset.path / next(iter(sets))).is_dir():
        return
    names, name_of_image = encode([name.rpartition(SET_MARK)[2] for name in whole.image.values])
    sizes = whole.image_columns.get("size")
    if sizes is not None and len(set(zip(name_of_image.tolist(), *sizes.T.tolist(), strict=True))) > len(names):
        return
    # An image that two sets list with the same boxes, such as `val` and `trainval`, is whole in both.
    box_sum = np.bincount(whole.image.code, np.nan_to_num(whole.box).sum(axis=1), len(name_of_image))
    last_sum = np.zeros(len(names))
    last_sum[name_of_image] = box_sum
    differs = ~np.isclose(box_sum, last_sum[name_of_image], rtol=1e-12)
    is_scored = np.isin(np.arange(len(name_of_image)), images)
    divided_names = np.intersect1d(name_of_image[differs], name_of_image[is_scored])
    problems.rows(_IN_TWO_SETS, np.isin(name_of_image, divided_names).take(whole.image.code), whole.place)


def _count_others(annotations: Annotations, image_set: ImageSet, problems: Problems) -> int:
    """Count the images and files outside the set, and return how many files are read."""
    catalog = annotations.catalog
    if len(image_set.images) == len(catalog) and not annotations.unannotated:
        return annotations.files
    outside = np.ones(len(catalog), bool)
    outside[image_set.images] = False
    others = np.flatnonzero(outside[: annotations.own_images])
    problems.leave_out(_OTHER_IMAGES, len(others), (catalog.ids[image] for image in others))
    # A list or a folder given as the split may have taken some of these pictures in.
    added = {catalog.ids[image] for image in range(annotations.own_images, len(catalog)) if not outside[image]}
    pictures = [name for name in annotations.unannotated if name.rpartition("/")[2].rpartition(".")[0] not in added]
    problems.leave_out(UNANNOTATED, len(pictures), pictures)
    if annotations.whole is not None or not len(others):
        return annotations.files
    files = len({catalog.annotations[image] for image in image_set.images} - {None})
    problems.leave_out(_FILES_OUTSIDE, annotations.files - files)
    return files


def _count_loose_files(annotations: Annotations, own: OwnClasses | None, problems: Problems) -> None:
    """Count the files beside the data set's folders, except the lists of its images and classes."""
    dataset = annotations.dataset
    if dataset.loose:
        read = [one.path for one in annotations.catalog.sets.values()] + [own.path if own else ""]
        read += [path for one in (dataset.yaml_sets or {}).values() for path in one.lists]
        unread = set(map(os.path.realpath, dataset.loose)).difference(map(os.path.realpath, read))
        problems.leave_out(OTHER_FILES, len(unread), sorted(map(os.path.basename, unread)))


def _without_placeholders(raw: RawBoxes, problems: Problems) -> RawBoxes:
    """Without rows such as `No finding,0,0,1,1`, which only say that their image has no objects."""
    if raw.schema.layout.relative or not any(map(means_no_object, raw.label.values)):
        return raw
    is_placeholder = raw.label.where(means_no_object) & np.isin(raw.box, (-1, 0, 1)).all(axis=1)
    if not is_placeholder.any():
        return raw
    problems.leave_out(_PLACEHOLDERS, int(is_placeholder.sum()))
    raw = raw.select(~is_placeholder)
    raw.label = raw.label.select()
    return raw


def _in_set(raw: RawBoxes, position: Ints, problems: Problems) -> tuple[RawBoxes, Ints]:
    """The rows on images of the set, and their images' positions in it."""
    image = position.take(raw.image.code)
    if image.min(initial=0) >= 0:
        return raw, image
    problems.leave_out(_OTHER_ROWS, int((image < 0).sum()))
    raw = raw.select(image >= 0)
    raw.label = raw.label.select()
    return raw, image[image >= 0]


def _category_ids(raw: RawBoxes) -> Mapping[int, str] | None:
    """A COCO data set's categories, without a root that only heads the others."""
    if raw.schema.categories and ROOT_CATEGORY in raw.schema.notes:
        return dict(list(raw.schema.categories.items())[1:])
    return raw.schema.categories


def _written_sizes(raw: RawBoxes, position: Ints, images: int) -> Floats:
    """Each image's width and height as the annotations give them, or 0."""
    size = np.zeros((images, 2))
    if "size" in raw.image_columns:
        in_set = position >= 0
        size[position[in_set]] = raw.image_columns["size"][in_set]
    return size


def _measure_pictures(annotations: Annotations, images: Sequence[int], size: Floats, problems: Problems) -> None:
    """Fill in the sizes that the pictures tell."""
    unknown = np.flatnonzero(size.min(axis=1) <= 0).tolist()
    pictures = pictures_of(annotations.catalog, [images[at] for at in unknown])
    size[unknown] = picture_sizes(pictures)
    files = [annotations.catalog.annotations[images[at]] for at in unknown]
    alone = [file for file, picture in zip(files, pictures, strict=True) if file and not picture]
    if alone and any(pictures):
        problems.warning(_NO_PICTURE, *alone)


def _boxes(
    raw: RawBoxes, image: Ints, size: Floats, conversion: Conversion, problems: Problems
) -> tuple[Floats, Flags]:
    """The boxes in the table's frame, and which of them are finite."""
    box = conversion.corners(raw.box, image, size)
    finite = np.asarray(np.isfinite(box).all(axis=1))
    problems.rows(NOT_FINITE, ~finite, raw.place)
    if box.shape[1] == 4:
        if not conversion.relative:
            problems.rows(_IN_FRACTIONS, fractional(box), raw.place)
        if (backwards := inverted(box)).any():
            problems.rows(BACKWARDS, backwards, raw.place)
            box = np.hstack([np.minimum(box[:, :2], box[:, 2:]), np.maximum(box[:, :2], box[:, 2:])])
    return conversion.to_frame(box), finite
