"""Do the result files hold one whole run? They may be of another split, or cut short."""

from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Ints, blocks, count_each
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import Notice

_SAMPLE_IMAGES = 400
_BY_CHANCE = 1e-5  # A pattern that is less likely than this is reported.


class Coverage(NamedTuple):
    """A summary of all the detections, which a cluster can gather without their boxes."""

    per_image: Ints  # how many detections each image has
    lowest: float  # the lowest score


def coverage_of(detections: Detections, images: int) -> Coverage:
    """The summary of some detections on a set of `images` images."""
    return Coverage(count_each(detections.image, images), float(detections.score.min(initial=np.inf)))


def sample_images(coverage: Coverage) -> Flags:
    """A few hundred of the images with detections, from all over the set."""
    candidates = np.flatnonzero(coverage.per_image)
    chosen = np.zeros(len(coverage.per_image), bool)
    chosen[candidates[:: len(candidates) // _SAMPLE_IMAGES + 1]] = True
    return chosen


def in_images(detections: Detections, images: Flags) -> Detections:
    """The detections in the chosen images."""
    return detections.select(np.concatenate([images.take(detections.image[b]) for b in blocks(len(detections))]))


def wrong_split(truth: GroundTruth, objects: Ints, coverage: Coverage) -> Notice | None:
    """A warning if the detector seems to have run on another set. `objects` are those of each image."""
    seen = coverage.per_image > 0
    covered, total = int(seen.sum()), len(seen)
    if covered > 0.75 * total or objects[~seen].sum() < max(0.25 * objects.sum(), 3):
        return None
    start = (
        "Only {covered:,} of the {images:,} images have detections, so the split is likely wrong and the score too low."
    )
    if truth.meta.catalog is not None:
        detected = set(np.array(truth.meta.catalog_index)[seen].tolist())
        sets = sorted(truth.meta.catalog.sets.values(), key=lambda one: len(one.images))
        for one in sets:
            if len(one.images) < total and detected.issubset(one.images):
                remedy = " They fit the image set {name!r} ({size:,} images): pass --split {name}."
                return Notice(
                    "other_split", start + remedy, covered=covered, images=total, name=one.name, size=len(one.images)
                )
    if truth.meta.split is None and covered <= total / 2:
        remedy = " Pass --split with the list of images that the detector ran on."
        return Notice("part_of_folder", start + remedy, covered=covered, images=total)
    return None


def interrupted(truth: GroundTruth, objects: Ints, coverage: Coverage) -> Notice | None:
    """A warning if more images with objects have no detection than the detector's habits can explain."""
    images = np.flatnonzero(objects)
    counts = coverage.per_image[images]
    empty = counts == 0
    if empty.sum() < 3 or empty.all():
        return None
    ids = [truth.image_ids[image] for image in images.tolist()]
    by_name = sorted(range(len(ids)), key=ids.__getitem__)
    # A detector that writes many boxes for an image writes none more rarely than it writes one or two.
    is_abrupt = np.median(counts[~empty]) >= 5 and empty.sum() > 10 + 4 * np.isin(counts, (1, 2)).sum()
    if not (is_abrupt or _ends_empty(empty) or _ends_empty(empty[by_name])):
        return None
    return Notice(
        "run_cut_short",
        "{empty:,} of the {images:,} images with objects have no detection at all, such as {example!r}. The run seems "
        "to have been cut short or to have skipped images, which lowers the score.",
        empty=int(empty.sum()),
        images=len(images),
        example=truth.image_ids[images[empty][-1]],
    )


def _ends_empty(empty: Flags) -> bool:
    """Whether the images end in a run without detections that is too long to be chance."""
    before = int(np.flatnonzero(~empty)[-1]) + 1
    rate = (empty[:before].sum() + 1) / (before + 2)
    return bool(rate ** (len(empty) - before) < _BY_CHANCE)
