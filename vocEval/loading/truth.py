"""Resolve raw annotations into the table of ground truth."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.geometry.upright import fractional, inverted
from vocEval.core.metadata import Metadata
from vocEval.core.tables import GroundTruth
from vocEval.dataset.catalog import ImageSet
from vocEval.dataset.class_lists import BACKGROUND, OwnClasses
from vocEval.dataset.pictures import picture_sizes, pictures_of
from vocEval.errors import InputError, Notice, some
from vocEval.loading.annotation_files import UNANNOTATED, Annotations
from vocEval.loading.class_names import ClassFinder, are_ids, implied_ids, name_classes
from vocEval.loading.file_formats import OTHER_FILES
from vocEval.loading.frames import Conversion, is_turned, settle_conversion
from vocEval.parsing.categorical import encode
from vocEval.parsing.numbers import whole_number
from vocEval.parsing.problems import NOT_FINITE, Problems, Reason
from vocEval.raw.boxes import ROOT_CATEGORY, SET_MARK, RawBoxes
from vocEval.raw.options import Options

BACKWARDS = Notice(
    "corners_swapped",
    "A box has its corners the wrong way round (xmin above xmax, or ymin above ymax); they are swapped.",
)
UNLISTED = Notice("unlisted_class", "Objects of a class that the class list lacks are not scored.")
NO_PICTURE = Notice("labels_without_picture", "A label file has no picture, and is scored all the same; see --split.")

OTHER_IMAGES = Reason("images", "outside_set", "image", "outside the set")
OTHER_CLASSES = Reason("rows", "other_class", "object", "of classes that are not scored")
_FILES_OUTSIDE = Reason("files", "outside_set", "annotation file", "outside the set")
_OTHER_ROWS = Reason("rows", "outside_set", "object", "outside the set")
_IN_FRACTIONS = "An object's corners lie in 0..1, but are read as pixels. Multiply them by the image's size."
_IN_TWO_SETS = (
    "The rows of one image name differ in their split. If they are of one picture, give them all one split. If each "
    "split has its own picture of that name, pass --truth-format per-split."
)


class _Classes(NamedTuple):
    """The classes of a ground truth."""

    names: list[str]  # those that the table has
    label: Ints  # for each class as written, its index in `names`, or -1
    skipped: list[str]  # the data set's other classes
    detector_only: list[str]  # those of `names` that only --classes has
    class_ids: Mapping[int, str] | None
    written: list[str]  # the data set's classes before any renaming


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
    raw, image = _in_set(raw, position, problems)

    where = str(dataset.path)
    own = annotations.own_classes if _may_have_own_list(annotations, raw) else None
    if own is not None and _is_stale(own, raw, options, where):
        own = own._replace(named=False)
    _count_loose_files(annotations, own, problems)
    classes = _settle_classes(raw, own, options, where, problems)
    conversion = settle_conversion(raw.schema, raw.box, is_turned(raw), options, "devkit", where, False)
    size = np.zeros((len(ids), 2))
    if "size" in raw.image_columns:
        size[position[position >= 0]] = raw.image_columns["size"][position >= 0]
    if conversion.relative:
        _measure(annotations, images, size, problems)
    box, finite = _boxes(raw, image, size, conversion, problems)
    label = classes.label.take(raw.label.code)
    problems.leave_out(OTHER_CLASSES, int((label < 0).sum()), classes.skipped)
    kept = np.flatnonzero((label >= 0) & finite)

    which = f"split {image_set.name}" if image_set.name else "all images"
    names_in = f", with the names in {own.path}" if own and own.named and own.path != where else ""
    how = f"{raw.schema.reading}, {conversion.unit}{names_in}; {which}"
    is_coco = catalog.coco_ids is not None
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
        category_ids=_category_ids(raw) if is_coco else None,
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
    whole = annotations.whole
    if whole is None or not annotations.catalog.sets or annotations.format.name != "table":
        return
    names = encode([name.rpartition(SET_MARK)[2] for name in whole.image.values])
    # An image that two sets list with the same boxes, such as `val` and `trainval`, is whole in both.
    sums = np.bincount(whole.image.code, np.nan_to_num(whole.box).sum(axis=1), len(names.code))
    sum_of_name = np.zeros(len(names.values))
    sum_of_name[names.code] = sums
    shared = np.isin(names.code, names.code[~np.isclose(sums, sum_of_name[names.code], rtol=1e-12)])
    # Sets in files of their own, and sizes that differ under one name, show that each set names its own pictures.
    sizes = whole.image_columns.get("size", np.zeros((len(shared), 2)))
    sizes_differ = len(set(zip(names.code.tolist(), *sizes.T.tolist(), strict=True))) > len(names.values)
    has_own_files = (annotations.dataset.path / next(iter(annotations.catalog.sets))).is_dir()
    if not (sizes_differ or has_own_files or "per-split" in annotations.options.switches):
        scored = np.intersect1d(np.flatnonzero(shared), images)
        problems.rows(_IN_TWO_SETS, np.isin(names.code, names.code[scored]).take(whole.image.code), whole.place)


def _count_others(annotations: Annotations, image_set: ImageSet, problems: Problems) -> int:
    """Count the images and files outside the set, and return how many files are read."""
    catalog = annotations.catalog
    if len(image_set.images) == len(catalog) and not annotations.unannotated:
        return annotations.files
    outside = np.ones(len(catalog), bool)
    outside[image_set.images] = False
    others = np.flatnonzero(outside[: annotations.own_images])
    problems.leave_out(OTHER_IMAGES, len(others), (catalog.ids[image] for image in others))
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


def _in_set(raw: RawBoxes, position: Ints, problems: Problems) -> tuple[RawBoxes, Ints]:
    """The rows on images of the set, and their images' positions in it."""
    image = position.take(raw.image.code)
    if image.min(initial=0) >= 0:
        return raw, image
    problems.leave_out(_OTHER_ROWS, int((image < 0).sum()))
    raw = raw.select(image >= 0)
    raw.label = raw.label.select()
    return raw, image[image >= 0]


def _may_have_own_list(annotations: Annotations, raw: RawBoxes) -> bool:
    """Only text files of class ids go with a class list of their own."""
    if annotations.format.name == "yolo" and not raw.label.values:
        return True
    return annotations.format.suffixes[0] == ".txt" and are_ids(raw.label.values)


def _is_stale(own: OwnClasses, raw: RawBoxes, options: Options, where: str) -> bool:
    """Whether a list that only lies near the labels is not theirs, so that --classes names them."""
    if options.classes is None or own.path == where or not len(raw):
        return False
    numbers = {whole_number(value) or 0 for value in raw.label.values}
    if not numbers <= set(own.names):
        return True
    finder = ClassFinder(list(options.classes.values()))
    shares_a_class = any(finder.find(own.names[number]) >= 0 for number in numbers)
    return not shares_a_class and not options.rename and len(options.classes) in (max(numbers) + 1, len(own.names))


def _category_ids(raw: RawBoxes) -> Mapping[int, str] | None:
    """A COCO data set's categories, without a root that only heads the others."""
    if raw.schema.categories and ROOT_CATEGORY in raw.schema.notes:
        return dict(list(raw.schema.categories.items())[1:])
    return raw.schema.categories


def _first_id(raw: RawBoxes, has_own_list: bool, options: Options) -> int | None:
    """The truth's ids count like the detections' if one list names both, unless they cannot or are YOLO's."""
    if options.first_class_id is not None or has_own_list or options.classes is None:
        return options.first_class_id
    numbers = {whole_number(value) for value in raw.label.values}
    if options.detections_first_id != 1 or 0 in numbers:
        return None
    return None if raw.schema.layout.relative and numbers <= set(options.classes) else 1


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


def _settle_classes(
    raw: RawBoxes, own: OwnClasses | None, options: Options, where: str, problems: Problems
) -> _Classes:
    """The truth's own names stand. A class list names ids that have none, and says what the detector can find."""
    categories = raw.schema.categories
    own_ids = dict(enumerate(categories.values())) if categories else None
    if own is not None and (own.named or options.classes is None):
        own_ids = own.names
        if options.first_class_id is None:
            _refuse_strays(raw, own, problems)
    ids = own_ids or options.classes
    first_id = _first_id(raw, own_ids is not None, options)
    written = name_classes(raw.label.values, raw.schema, where, class_ids=ids, first_id=first_id)
    named_by_list = ids is not None and (own_ids is not None or written != [one.strip() for one in raw.label.values])
    rename = ClassFinder([], options.rename).renamed
    original = list(dict.fromkeys([*(own_ids or {}).values(), *written]))
    written = [rename(name) for name in written]
    listed = [rename(name) for name in ids.values()] if ids is not None and named_by_list else []
    names = [name for name in dict.fromkeys([*listed, *sorted(written)]) if name != BACKGROUND]

    scored = {name: name for name in names}  # the name under which each of the truth's classes is scored
    order = names
    detector_only: list[str] = []
    if options.classes is not None:
        order, scored, detector_only = _by_detectors_list(names, [rename(one) for one in options.classes.values()])
        _report_unlisted(raw, written, scored, order, problems)
    if options.only:
        order = _only(order, options, where)
    index = {name: label for label, name in enumerate(order)}
    label = np.array([index.get(scored.get(name, BACKGROUND), -1) for name in written], np.int32)
    skipped = list(dict.fromkeys(scored.get(name, name) for name in names if scored.get(name) not in index))
    if ROOT_CATEGORY in raw.schema.notes:
        own_ids = None
    class_ids = options.classes or own_ids or implied_ids(original)
    return _Classes(order, label, skipped, [name for name in detector_only if name in index], class_ids, original)


def _by_detectors_list(names: Sequence[str], listed: Sequence[str]) -> tuple[list[str], dict[str, str], list[str]]:
    """The classes in the list's order, the name that each of the truth's gets, and those that only the list has."""
    listed = [name for name in dict.fromkeys(listed) if name != BACKGROUND]
    finder = ClassFinder(listed)
    spellings: list[list[str]] = [[] for _ in listed]
    for name in names:
        if (label := finder.find(name)) >= 0:
            spellings[label].append(name)
    order = [own[0] if len(own) == 1 else name for name, own in zip(listed, spellings, strict=True)]
    scored = {name: final for final, own in zip(order, spellings, strict=True) for name in own}
    return order, scored, [name for name, own in zip(listed, spellings, strict=True) if not own]


def _report_unlisted(
    raw: RawBoxes, written: Sequence[str], scored: Mapping[str, str], listed: Sequence[str], problems: Problems
) -> None:
    used = [(name, count) for name, count in zip(written, raw.label.counts().tolist(), strict=True) if count]
    unlisted = [f"{name!r} ({count:,})" for name, count in used if name not in scored and name != BACKGROUND]
    if unlisted and len(unlisted) == len(used):
        problems.error(
            f"The class list ({some(listed, 4)}) has none of the objects' classes. Check --classes; to give a class "
            "another name, pass --rename OLD=NEW.",
            *unlisted,
        )
    elif unlisted:
        problems.warning(UNLISTED, *unlisted)


def _only(names: Sequence[str], options: Options, where: str) -> list[str]:
    plain, renaming = ClassFinder(names), ClassFinder(names, options.rename)
    asked = [part for name in options.only for part in ([name] if renaming.find(name) >= 0 else name.split(","))]
    labels = {name: plain.find(name) if plain.find(name) >= 0 else renaming.find(name) for name in asked if name}
    if unknown := [repr(name) for name, label in labels.items() if label < 0]:
        raise InputError(f"--only names {some(unknown)}, but the classes of {where} are {some(names, 30)}")
    return [name for label, name in enumerate(names) if label in labels.values()]


def _measure(annotations: Annotations, images: Sequence[int], size: Floats, problems: Problems) -> None:
    """Fill in the sizes that the pictures tell."""
    unknown = np.flatnonzero(size.min(axis=1) <= 0).tolist()
    pictures = pictures_of(annotations.catalog, [images[at] for at in unknown])
    size[unknown] = picture_sizes(pictures)
    files = [annotations.catalog.annotations[images[at]] for at in unknown]
    alone = [file for file, picture in zip(files, pictures, strict=True) if file and not picture]
    if alone and any(pictures):
        problems.warning(NO_PICTURE, *alone)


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
