"""Was something stored twice? Results and labels get appended to, and annotation files get copied."""

import re

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import Notice, some


def written_twice(sample: Detections, class_names: tuple[str, ...]) -> Notice | None:
    """A warning if many detections of the sample, or of one class in it, repeat another exactly."""
    again = _repeated_rows(sample, sample.score) & (sample.score > 0)  # Rows of zeros are padding.
    if not (classes := _often_repeated_classes(again, sample.label, class_names)):
        return None
    return Notice(
        "written_twice",
        "{share:.0%} of the detections in a sample repeat another exactly (in {classes}), as when a second run is "
        "appended to the first. Each repeat is a false positive; delete the files and run the detector once.",
        share=float(again.mean()),
        classes=some(classes, 4),
    )


def labelled_twice(sample: GroundTruth) -> Notice | None:
    """A warning if many objects of the sample, or of one class in it, repeat another exactly."""
    again = _repeated_rows(sample, np.zeros(len(sample)))
    if not (classes := _often_repeated_classes(again, sample.label, sample.class_names)):
        return None
    return Notice(
        "labelled_twice",
        "{share:.0%} of the objects in a sample repeat another exactly (in {classes}), as when a converter is run "
        "twice. A repeat counts as missed, which lowers the score; remove the repeats.",
        share=float(again.mean()),
        classes=some(classes, 4),
    )


def copied_annotations(truth: GroundTruth, detections_per_image: Ints) -> Notice | None:
    """A warning if an image without detections has the objects of one with detections, and is named after it."""
    ids = truth.image_ids
    undetected = np.flatnonzero((np.bincount(truth.image, minlength=len(ids)) > 0) & (detections_per_image == 0))
    if not len(undetected):
        return None
    contents = np.bincount(truth.image, _fingerprints(truth), len(ids))
    detected = np.flatnonzero(detections_per_image)
    image_with = dict(zip(contents[detected].tolist(), detected.tolist(), strict=True))
    copies = []
    for image, content in zip(undetected.tolist(), contents[undetected].tolist(), strict=True):
        if content in image_with and _is_named_after(ids[image], ids[image_with[content]]):
            copies.append(repr(ids[image]))
    if not copies:
        return None
    return Notice(
        "copied_annotations",
        "Some annotations seem to be copies of others ({count:,}, such as {names}): they have the same objects and a "
        "similar name, but no detections. Their objects count as missed; move the copies away.",
        count=len(copies),
        names=some(copies, 3),
    )


def _is_named_after(copy: str, original: str) -> bool:
    """Whether an id is another's in a different folder, or with a word added.

    >>> _is_named_after("old/a", "a"), _is_named_after("a (1)", "a"), _is_named_after("ab", "a")
    (True, True, False)
    """
    name = re.escape(original.rpartition("/")[2])
    return re.search(rf"(?<![A-Za-z\d]){name}(?![A-Za-z\d])", copy.rpartition("/")[2]) is not None


def _fingerprints(table: GroundTruth | Detections) -> Floats:
    """A number for each row's class and box. Rows that differ get different ones, but for a rare coincidence."""
    key: Floats = table.label * np.sqrt(11)
    for column, weight in zip(table.box.T, np.sqrt([2, 3, 5, 13]), strict=True):
        key += column.clip(-1e100, 1e100) * weight
    return key


def _repeated_rows(table: GroundTruth | Detections, score: Floats) -> Flags:
    """Which rows equal an earlier one."""
    key = _fingerprints(table) + table.image * np.sqrt(7) + score.clip(-1e100, 1e100) * np.sqrt(17)
    if not (np.diff(np.sort(key)) == 0).any():
        return np.zeros(len(key), bool)
    again = np.ones(len(key), bool)
    again[np.unique(key, return_index=True)[1]] = False
    return again


def _often_repeated_classes(again: Flags, label: Ints, class_names: tuple[str, ...]) -> list[str]:
    """The classes with many repeats, or else all with any if they add up to many."""
    if again.sum() < 3:
        return []
    repeats, rows = (np.bincount(own, minlength=len(class_names)) for own in (label[again], label))
    is_often = (repeats >= 3) & (repeats >= 0.2 * rows)
    if not is_often.any() and again.mean() >= 0.04:
        is_often = repeats > 0
    return [class_names[own] for own in np.flatnonzero(is_often)]
