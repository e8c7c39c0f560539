"""Where do the mistakes happen? The errors that remain at a score threshold, by kind and by image."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from vocEval.analysis.error_kinds import FALSE_POSITIVES, ErrorKinds, Outcome
from vocEval.core.arrays import Flags, Ints
from vocEval.core.evaluation import Evaluation

MOST_IMAGES = 20


class ImageErrors(NamedTuple):
    """One image's counts at a score threshold.

    Attributes:
        image: Its id.
        tp: True positives.
        fp: False positives.
        fn: Objects that were not found.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> vocEval.analyze(result, threshold=0.5).mistakes.worst_images[0]
        ImageErrors(image='000054', tp=1, fp=4, fn=4)
    """

    image: str
    tp: int
    fp: int
    fn: int


@dataclass(frozen=True, eq=False)
class Mistakes:
    """What is wrong among the detections that pass a score threshold. `vocEval.plot` draws the worst images.

    Attributes:
        false_positives: How many there are of each kind.
        worst_images: The 20 images with most false positives and objects not found, the worst first.
        threshold: The score threshold.
        result: The result that has the boxes.
        errors: The outcomes of them.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> vocEval.analyze(result, threshold=0.5).mistakes.false_positives["duplicate"]
        38
    """

    false_positives: dict[str, int]
    worst_images: list[ImageErrors]
    threshold: float
    result: Evaluation = field(repr=False)
    errors: ErrorKinds = field(repr=False)


def false_negatives(result: Evaluation, threshold: float) -> Flags:
    """Shape (objects,): those that count, and that no detection from this score up has found."""
    details = result.details
    tp_score = result.detections.score[details.order[details.assignment.tp_index]]
    not_found = ~details.uncounted
    not_found[details.assignment.gt_index] = tp_score < threshold
    return not_found


def mistakes(result: Evaluation, errors: ErrorKinds, threshold: float) -> Mistakes:
    """Count the errors at a score threshold, and list the images that have most."""
    truth = result.truth
    passing = result.detections.score >= threshold
    outcome_counts = np.bincount(errors.det_outcome[passing], minlength=len(Outcome))
    false_positives = {kind.name: int(outcome_counts[kind]) for kind in FALSE_POSITIVES}

    def per_image(images: Ints) -> Ints:
        return np.bincount(images, minlength=len(truth.image_ids))

    tp = per_image(result.detections.image[passing & (errors.det_outcome == Outcome.hit)])
    fn = per_image(truth.image[false_negatives(result, threshold)])
    fp = per_image(result.detections.image[passing & errors.false_positive])
    worst_images = [
        ImageErrors(truth.image_ids[image], int(tp[image]), int(fp[image]), int(fn[image]))
        for image in np.argsort(-(fp + fn), kind="stable")[:MOST_IMAGES].tolist()
        if fp[image] + fn[image]
    ]
    return Mistakes(false_positives, worst_images, threshold, result, errors)
