"""Which class and which image each position in a pickle's lists stands for."""

import os
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Floats, Ints
from vocEval.core.matching import find_targets
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dataset.catalog import ImageSet
from vocEval.dataset.class_lists import BACKGROUND
from vocEval.dataset.pictures import catalog_of
from vocEval.errors import InputError, some
from vocEval.loading.class_ids import NEEDS_CLASSES, are_ids
from vocEval.loading.images import OUTSIDE
from vocEval.parsing.numbers import whole_number
from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import EMPTY_FIRST, SORTED_IDS, RawBoxes
from vocEval.raw.options import Options

_BEST = 5  # So many of an image's best detections are evidence of the order.
_NEIGHBOURS = 8  # They are also tried on so many other images.


class Arrangement(NamedTuple):
    """How a pickle's lists are laid out."""

    reading: str
    images_outside: bool  # The outer list runs over the images, and the inner ones over the classes.
    classes: list[str]  # for each position along the classes
    image: Ints  # for each position along the images, the truth's image, or OUTSIDE
    is_listed: bool  # A list of the images gives their order. Otherwise it is only assumed.


class _Layout(NamedTuple):
    """One tool's way of nesting the lists, and the pickle's lengths if it is that way."""

    reading: str
    classes: list[str]
    class_cells: int
    image_cells: int


def arrange(raw: RawBoxes, truth: GroundTruth, options: Options, where: str) -> Arrangement:
    """The arrangement whose lengths fit the classes and the scored images, or else a set that holds those."""
    outer, inner = len(raw.label.values), len(raw.image.values)
    names = [name for name in (options.classes or truth.meta.class_ids or {}).values() if name != BACKGROUND]
    if not names:
        raise InputError(f"{where} does not name its classes, so their order is needed: {NEEDS_CLASSES}")
    if names[0].lower() in ("background", "bg") and outer == len(names):
        del names[0]
    layouts = {
        "pickle": _Layout("all_boxes[class][image]", [BACKGROUND, *names], outer, inner),
        "yolox": _Layout("all_boxes[class][image] without the background", names, outer, inner),
        "mmdet": _Layout("results[image][class]", names, inner, outer),
    }
    told = options.switches & set(layouts)
    fitting = {}  # for each tool whose layout fits, the sets that it may have run on
    for tool, layout in layouts.items():
        fits_classes = tool in (told or layouts) and len(layout.classes) == layout.class_cells
        if fits_classes and (sets := _sets_holding(truth, layout.image_cells)):
            fitting[tool] = sets
    if not fitting:
        raise InputError(
            f"{where} has {outer:,} lists of {inner:,} cells, but there are {len(names):,} classes ({some(names, 3)}), "
            f"with or without the background, and the image set has {len(truth.image_ids):,} images. Pass --classes "
            "with the detector's own classes, and --split with the set that it ran on."
        )
    if {"yolox", "mmdet"} <= set(fitting):
        raise InputError(
            f"{where} has as many classes as images, so its lists could be YOLOX's [class][image] or mmdetection's "
            "[image][class]. Pass --detection-format yolox or --detection-format mmdet."
        )
    tool = min(fitting, key=lambda tool: layouts[tool].image_cells)
    sets = fitting[tool]
    if tool == "yolox" and not told and EMPTY_FIRST in raw.schema.notes and len(raw):
        raise InputError(
            f"{where} has {outer:,} lists for {len(names):,} classes, and the first is empty, like the "
            "background's. If so, the class list has a name too many. "
            "If there is no background, as in YOLOX, pass --detection-format yolox."
        )
    reading, classes, _, count = layouts[tool]
    orders = {tuple(_positions(truth, one, count, SORTED_IDS in raw.schema.notes)) for one in sets}
    if len(orders) > 1:
        raise InputError(
            f"{where} may be of the sets {some([one.name for one in sets])}, which have the scored images at different "
            "positions. Score the whole of one with --split, or move the others' lists away."
        )
    # A set that only holds the scored one is not proven by its length if another set is as long.
    rivals = [one for one in catalog_of(truth)[0].sets.values() if one.has_length(count) and one not in sets]
    is_certain = sets[0].path == truth.meta.image_set or not rivals
    is_listed = not truth.meta.path or (os.path.isfile(sets[0].path) and is_certain)
    return Arrangement(f"pickle of {reading}", tool == "mmdet", classes, np.array(orders.pop(), np.int32), is_listed)


def refuse_unproven_order(truth: GroundTruth, detections: Detections | None, where: str) -> None:
    """Stop unless a pickle's boxes bear out the order that was assumed. `detections` are None on a cluster."""
    if len(truth.image_ids) == len(catalog_of(truth)[0]) == 1:
        return
    if detections is None or not _bear_out_order(truth, detections):
        raise InputError(
            f"{where} does not name its images, and nothing shows that they stand in the order "
            f"{some(truth.image_ids, 3)}. Pass --split with a file that lists the images in the order in which the "
            "detector saw them."
        )


def _bear_out_order(truth: GroundTruth, detections: Detections) -> bool:
    """Whether the detections of nine images in ten fit that image best, with never five in a row that do not."""
    fit = _fit_when_shifted(truth, detections)
    fits_elsewhere = fit[0] < 0.8 * fit.max(axis=0)  # In a video, the next frame fits about as well.
    # A COCO file lists its images in the order that most tools follow. So it is enough that nothing speaks against
    # that order, or that it does far better than chance.
    if truth.meta.category_ids and (not fits_elsewhere.any() or fit[0].sum() > 2 * fit[1:].sum(axis=1).mean()):
        return True
    judged = np.intersect1d(truth.image, detections.image)
    if not len(judged):
        return not len(detections)
    doubtful = (fit[0, judged] == 0) | fits_elsewhere[judged]
    among_five_in_a_row = np.convolve(doubtful, np.ones(5))
    return bool(doubtful.mean() <= 0.1 and among_five_in_a_row.max() < 5)


def _fit_when_shifted(truth: GroundTruth, detections: Detections) -> Floats:
    """How well each image's best detections (columns) fit the objects of the image 0, 1, 2... places on (rows)."""
    images = len(truth.image_ids)
    order = np.lexsort((-detections.score, detections.image))
    rank = np.arange(len(order)) - np.searchsorted(detections.image[order], detections.image[order])  # in its image
    is_best = rank < _BEST
    best, weight = detections.select(order[is_best]), 0.5 ** rank[is_best]
    own = best.image
    fit = []
    for shift in range(min(_NEIGHBOURS + 1, images)):
        best.image = (own + shift) % images
        pairs = find_targets(truth, best, np.arange(len(best)), 0.5, by_class=False)
        fit.append(np.bincount(own[pairs.det_index], pairs.iou * weight[pairs.det_index], images))
    return np.array(fit)


def _sets_holding(truth: GroundTruth, count: int) -> list[ImageSet]:
    """The sets of `count` images that the detector may have run on: the scored one, or else those that hold it."""
    catalog, images = catalog_of(truth)
    scored = ImageSet(truth.meta.split, images, Problems(), truth.meta.listing, truth.meta.image_set)
    # A table may have been reordered since its list was read, so the list itself goes first.
    own_list = [one for one in catalog.sets.values() if one.path and one.path == scored.path]
    everything = ImageSet(None, range(len(catalog)), Problems())
    for sets in (own_list, [scored], catalog.sets.values(), [everything]):
        if holding := [one for one in sets if one.has_length(count) and set(images).issubset(one.images)]:
            return holding
    return []


def _positions(truth: GroundTruth, image_set: ImageSet, count: int, sorted_ids: bool) -> list[int]:
    """The truth's image for each of `count` cells. A list that names an id again may have a cell for each line."""
    catalog, images = catalog_of(truth)
    cells = image_set.images if count == len(image_set.images) else image_set.lines
    coco_ids = catalog.coco_ids
    if sorted_ids and coco_ids and are_ids(coco_ids):
        cells = sorted(cells, key=lambda image: whole_number(coco_ids[image]) or 0)
    unused = {image: position for position, image in enumerate(images)}
    return [unused.pop(image, OUTSIDE) for image in cells]
