"""Where do the mistakes happen? The errors that remain at a score threshold, by kind and by image."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vocEval.analysis.error_kinds import FALSE_POSITIVES, ErrorKinds, Verdict
from vocEval.core.arrays import Flags, Ints
from vocEval.core.evaluation import Evaluation


class ImageErrors(NamedTuple):
    """One image's counts at the threshold."""

    image: str
    tp: int
    fp: int
    fn: int


@dataclass(frozen=True, eq=False)
class Mistakes:
    """What is wrong among the detections that pass a threshold."""

    false_positives: dict[str, int]  # of each kind
    worst_images: list[ImageErrors]  # by false positives plus objects not found


def found_at(result: Evaluation, threshold: float) -> Flags:
    """Which objects a detection that passes the threshold has found."""
    _, hits, objects, _ = result.assignment
    found = np.zeros(len(result.truth), bool)
    found[objects] = result.detections.score[result.matches.order[hits]] >= threshold
    return found


def mistakes(result: Evaluation, errors: ErrorKinds, threshold: float, most: int = 20) -> Mistakes:
    """Count the errors at a threshold, and list the `most` images with most."""
    truth, passing = result.truth, result.detections.score >= threshold
    kinds = np.bincount(errors.verdict[passing], minlength=len(Verdict))

    def per_image(images: Ints) -> Ints:
        return np.bincount(images, minlength=len(truth.image_ids))

    found = found_at(result, threshold)
    tp, fn = per_image(truth.image[found]), per_image(truth.image[~found & ~result.uncounted])
    fp = per_image(result.detections.image[passing & errors.false])
    worst = [at for at in np.argsort(-(fp + fn), kind="stable")[:most].tolist() if fp[at] + fn[at]]
    return Mistakes(
        {kind.name: int(kinds[kind]) for kind in FALSE_POSITIVES},
        [ImageErrors(truth.image_ids[at], int(tp[at]), int(fp[at]), int(fn[at])) for at in worst],
    )
