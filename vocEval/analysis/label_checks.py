"""What is odd in a data set, though it can be scored. `voceval check` lists these."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from vocEval.core.arrays import Flags
from vocEval.core.geometry.rotated import irregular
from vocEval.core.geometry.upright import inverted, sides
from vocEval.core.matching import find_pairs
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dataset.catalog import Catalog
from vocEval.dataset.pictures import find_pictures, picture_sizes, pictures_of, sizes_differ
from vocEval.errors import Notice
from vocEval.parsing.problems import Place, Problems

_SAME_BOX = 0.9  # the IoU from which two objects are suspected of being one

_OUTSIDE = Notice("outside_image", "An object reaches outside its image. Check the box and the image's size.")
_THIN = Notice("one_pixel", "An object is only a pixel wide or high, perhaps a stray click.")
_TWICE = Notice("labelled_twice", "An object is labelled twice with one box; only the first can be found.")
_NEARLY_TWICE = Notice("near_duplicate", "Two boxes of one class nearly coincide. Is it one object, labelled twice?")
_TWO_CLASSES = Notice("two_classes", "One box has two classes. Keep the right one, unless both are meant.")
_IRREGULAR = Notice(
    "irregular_box",
    "A rotated box crosses itself (it is scored as the two triangles that it encloses) or is flat (it overlaps "
    "nothing). Check the order of its corners.",
)
_INVERTED = Notice("inverted_box", "A detection ends before it begins (x2 < x1 or y2 < y1); it is scored by the rule.")
_SLIP = Notice(
    "class_slip", "A rare class is spelled almost like a common one. If it is a slip, correct it or pass --rename."
)
_WRONG_SIZE = Notice(
    "wrong_size", "An annotation's size differs from its picture's. Was the picture resized or turned?"
)
_NO_PICTURE = Notice("missing_picture", "An annotation has no picture.")
_BROKEN_PICTURE = Notice("broken_picture", "A picture cannot be read.")
_IN_TWO_SETS = Notice("in_two_sets", "An image is in two sets that should be apart, which flatters the score.")


def check_objects(truth: GroundTruth, problems: Problems) -> None:
    """Report likely slips of labelling."""
    place = box_place(truth, truth)
    size = truth.image_size[truth.image]
    outside = (size > 0).all(axis=1) & ((truth.box[:, 2:] > size + 1) | (truth.box[:, :2] < -1)).any(axis=1)
    problems.rows(_OUTSIDE, np.asarray(outside), place)
    problems.rows(_THIN, np.minimum(*sides(truth.box)) <= 1, place)
    if truth.corners is not None:
        problems.rows(_IRREGULAR, irregular(truth.corners), place)

    later, earlier, iou = find_pairs(truth, truth, np.arange(len(truth)), _SAME_BOX, by_class=False)
    same_class, equal = truth.label[later] == truth.label[earlier], iou >= 1 - 1e-9
    for kind, pairs in (
        (_TWICE, same_class & equal),
        (_NEARLY_TWICE, same_class & ~equal),
        (_TWO_CLASSES, ~same_class),
    ):
        problems.rows(kind, np.unique(later[pairs & (earlier < later)]), place)
    if slips := _class_slips(truth):
        problems.warning(_SLIP, *slips)


def check_detections(truth: GroundTruth, detections: Detections, problems: Problems) -> None:
    """Report boxes that are scored by the rule, but are hardly meant."""
    place = box_place(truth, detections)
    problems.rows(_INVERTED, inverted(detections.box), place)
    if detections.corners is not None:
        problems.rows(_IRREGULAR, irregular(detections.corners), place)


def check_pictures(truth: GroundTruth, problems: Problems) -> None:
    """Compare the annotations with the pictures, if the data set has any."""
    paths = find_pictures(truth)
    has_picture: Flags = np.array([path is not None for path in paths])
    if not has_picture.any():
        return
    stated = truth.image_size
    measured = picture_sizes(paths)
    readable = measured.min(axis=1) > 0

    def sizes(image: int) -> str:
        return "image {!r}: {:g} x {:g}, but its picture is {:g} x {:g}".format(
            truth.image_ids[image], *stated[image], *measured[image]
        )

    if not truth.meta.unscaled:  # Loading relative boxes has warned already.
        problems.rows(_NO_PICTURE, ~has_picture, lambda image: f"image {truth.image_ids[image]!r}")
    problems.rows(_BROKEN_PICTURE, has_picture & ~readable, lambda image: str(paths[image]))
    problems.rows(_WRONG_SIZE, sizes_differ(stated, measured), sizes)


def check_sets(catalog: Catalog, problems: Problems) -> None:
    """Report an image, or a copy of its picture, that is in two sets such as `train` and `test`."""
    uses = {name: set(re.findall("train|val|test", name.lower())) for name in catalog.sets}
    apart = [(a, b) for a, b in combinations(uses, 2) if uses[a] and uses[b] and not uses[a] & uses[b]]
    if not apart:
        return
    original = _originals(pictures_of(catalog, range(len(catalog))))
    for first, second in apart:
        known = {original[image]: image for image in catalog.sets[first].images}
        places = []
        for image in catalog.sets[second].images:
            if (other := known.get(original[image])) is not None:
                copy_of = "" if other == image else f" as {catalog.ids[other]!r}"
                places.append(f"image {catalog.ids[image]!r} of {second} is in {first}{copy_of}")
        if places:
            problems.warning(_IN_TWO_SETS, *places)


def box_place(truth: GroundTruth, table: GroundTruth | Detections) -> Place:
    """Names a row by its image, class and box."""

    def place(row: int) -> str:
        box = " ".join(f"{value:g}" for value in (table.box if table.corners is None else table.corners)[row])
        return f"image {truth.image_ids[table.image[row]]!r}, {truth.class_names[table.label[row]]!r} at {box}"

    return place


def _originals(paths: Sequence[str | None]) -> list[int]:
    """For each picture, the index of the first one with the same bytes."""
    by_size = defaultdict(list)
    for image, path in enumerate(paths):
        if path is not None and os.path.isfile(path):
            by_size[os.path.getsize(path)].append(image)
    original = list(range(len(paths)))
    first: dict[bytes, int] = {}
    for images in by_size.values():
        if len(images) > 1:
            for image in images:
                digest = hashlib.sha256(Path(str(paths[image])).read_bytes()).digest()
                original[image] = first.setdefault(digest, image)
    return original


def _class_slips(truth: GroundTruth) -> list[str]:
    """The rare classes that are one letter, letter case or a separator away from a class five times as common."""
    counts = np.bincount(truth.label, minlength=len(truth.class_names))
    # Two names are that close if dropping at most one letter from each makes them equal.
    commonest: dict[str, int] = {}
    forms = []
    for name in truth.class_names:
        letters = re.sub(r"[\s_.,;]|(?<=\w)-(?=\w)", "", name.casefold())
        shorter = [letters[:at] + letters[at + 1 :] for at in range(len(letters)) if not letters[at].isdigit()]
        forms.append([letters, *shorter] if 3 <= len(letters) <= 60 else [letters])
    for label in np.argsort(counts, kind="stable").tolist():
        commonest |= dict.fromkeys(forms[label], label)
    slips = []
    for label, name in enumerate(truth.class_names):
        common = max((commonest[form] for form in forms[label]), key=counts.__getitem__)
        is_respelled = forms[label][0] == forms[common][0]
        if counts[label] and common != label and (is_respelled or 5 * counts[label] <= min(counts[common], 25)):
            image = truth.image_ids[truth.image[np.argmax(truth.label == label)]]
            beside = f"{truth.class_names[common]!r} ({counts[common]:,})"
            slips.append(f"{name!r} ({counts[label]:,}, as in image {image!r}) beside {beside}")
    return slips
