"""Which class and which image each position in a pickle's lists stands for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Ints
from vocEval.core.metadata import Metadata
from vocEval.dataset.catalog import ImageSet
from vocEval.dataset.class_lists import BACKGROUND
from vocEval.errors import InputError, some
from vocEval.loading.classes import NEEDS_CLASSES, are_ids
from vocEval.loading.images import OUTSIDE
from vocEval.parsing.numbers import whole_number
from vocEval.raw.boxes import EMPTY_FIRST, RawBoxes


class Arrangement(NamedTuple):
    """How a pickle's lists are laid out."""

    reading: str
    images_outside: bool  # The outer list runs over the images, and the inner ones over the classes.
    classes: list[str]  # for each position along the classes


def arrange(
    raw: RawBoxes, class_ids: Mapping[int, str] | None, lengths: Sequence[int], told: frozenset[str], where: str
) -> Arrangement:
    """The arrangement whose lengths fit the classes and one of the `lengths` of the image set."""
    outer, inner = len(raw.label.values), len(raw.image.values)
    names = [name for name in (class_ids or {}).values() if name != BACKGROUND]
    if not names:
        raise InputError(f"{where} does not name its classes, so their order is needed: {NEEDS_CLASSES}")
    if names[0].lower() in ("background", "bg") and outer == len(names):
        del names[0]
    fitting = {}
    if outer == len(names) + 1 and inner in lengths:
        fitting["pickle"] = Arrangement("pickle of all_boxes[class][image]", False, [BACKGROUND, *names])
    if outer == len(names) and inner in lengths:
        fitting["yolox"] = Arrangement("pickle of all_boxes[class][image] without the background", False, names)
    if inner == len(names) and outer in lengths:
        fitting["mmdet"] = Arrangement("pickle of results[image][class]", True, names)
    if told & {"yolox", "mmdet"}:
        fitting = {name: one for name, one in fitting.items() if name in told}
    elif len(fitting) > 1:
        raise InputError(
            f"{where} has as many classes as images, so its lists could be YOLOX's [class][image] or mmdetection's "
            "[image][class]. Pass --detection-format yolox or --detection-format mmdet."
        )
    elif "yolox" in fitting and EMPTY_FIRST in raw.schema.notes and len(raw):
        raise InputError(
            f"{where} has {outer:,} lists for {len(names):,} classes, and the first is empty, like the "
            "background's. If so, the class list has a name too many. "
            "If there is no background, as in YOLOX, pass --detection-format yolox."
        )
    if not fitting:
        raise InputError(
            f"{where} has {outer:,} lists of {inner:,} cells, but there are {len(names):,} classes ({some(names, 3)}), "
            f"with or without the background, and the image set has {lengths[0]:,} images. Pass --classes with the "
            "detector's own classes, and --split with the set that it ran on."
        )
    return next(iter(fitting.values()))


def image_positions(count: int, images: Sequence[int], meta: Metadata, sorted_ids: bool) -> Ints:
    """The position in the set for each of `count` cells. A list that names an id again has a cell for each line."""
    if count != len(images):
        unused = {image: position for position, image in enumerate(images)}
        return np.array([unused.pop(image, OUTSIDE) for image in meta.listing], np.int32)
    if sorted_ids and meta.coco_ids and are_ids(meta.coco_ids):
        return np.argsort([whole_number(one) or 0 for one in meta.coco_ids]).astype(np.int32)
    return np.arange(count, dtype=np.int32)


def sets_of_that_length(raw: RawBoxes, sets: Sequence[ImageSet]) -> list[ImageSet]:
    """The sets with as many images as one of a pickle's two dimensions; the inner one goes first."""
    for length in (len(raw.image.values), len(raw.label.values)):
        if found := [one for one in sets if length and length in (len(one.images), len(one.lines))]:
            return found
    return []
