"""The low-score tests, in one call for every way in. They only warn; no score is changed."""

from collections.abc import Callable

import numpy as np

from vocEval.analysis.causes import SUSPECT, area_map_of_detected, likely_cause
from vocEval.analysis.coverage import Coverage as Coverage
from vocEval.analysis.coverage import coverage_of, interrupted, wrong_split
from vocEval.analysis.coverage import in_images as in_images
from vocEval.analysis.coverage import sample_images as sample_images
from vocEval.analysis.repeats import copied_annotations, labelled_twice, written_twice
from vocEval.core.arrays import Flags
from vocEval.core.evaluation import Evaluation
from vocEval.core.scores import Scores
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import Notice

_SUSPECT_CLASS = 0.3  # One class among many may well score below what would be suspect for their mean.
_NEAR_ZERO = 0.02
_DISPLAY_THRESHOLD = 0.25  # the default of Ultralytics' and darknet's predict commands

_NO_DETECTIONS = Notice("no_detections", "There are no detections at all, so every class scores 0.")
_NO_CAUSE = Notice(
    "near_zero",
    "The score is near zero, and it is not for scaled boxes, swapped axes, sizes in place of corners or shifted class "
    "ids. Check that the results belong to these images; `voceval report` draws them.",
)


def diagnose(result: Evaluation) -> tuple[Notice, ...]:
    """Likely reasons why a score is lower than the detector deserves."""
    truth, detections = result.truth, result.detections
    coverage = coverage_of(detections, len(truth.image_ids))
    return diagnose_parts(truth, result, coverage, lambda images: in_images(detections, images))


def diagnose_parts(
    truth: GroundTruth, scores: Scores, coverage: Coverage, fetch: Callable[[Flags], Detections]
) -> tuple[Notice, ...]:
    """`diagnose` for detections that need not be in memory. `fetch` gives those of some images.

    Only files are tested for being one whole run. A training loop knows which images it saw, and a young model may
    well find nothing in many.
    """
    if not coverage.per_image.any():
        return (_NO_DETECTIONS,)
    from_files = bool(scores.details.inputs[1].path)
    area_map = area_map_of_detected(scores)
    detected = np.diff(scores.details.bounds) > 0
    is_one_of_many = detected.sum() == 1 and len(detected) > 1
    is_suspect = area_map < (_SUSPECT_CLASS if is_one_of_many else SUSPECT)
    notes = []
    if from_files or is_suspect:
        chosen = sample_images(coverage)
        truth_sample, sample = truth.select(chosen[truth.image]), fetch(chosen)
    if is_suspect:
        cause = likely_cause(truth_sample, sample, scores.iou, from_files)
        is_near_zero = from_files and area_map < _NEAR_ZERO and scores.iou <= 0.5 and len(truth) >= 20
        if cause is None and is_near_zero:
            cause = _NO_CAUSE
        notes.append(cause)
    if from_files:
        objects = np.bincount(truth.image[detected[truth.label]], minlength=len(truth.image_ids))
        notes.append(wrong_split(truth, objects, coverage) or interrupted(truth, objects, coverage))
        notes.append(written_twice(sample, truth.class_names))
        notes.append(labelled_twice(truth_sample))
        notes.append(copied_annotations(truth, coverage.per_image))
    notes.append(_display_threshold(scores, coverage))
    return tuple(filter(None, notes))


def _display_threshold(scores: Scores, coverage: Coverage) -> Notice | None:
    """A note if low scores seem to have been thrown away."""
    all_found = len(scores.details.assignment.tp_index) == scores.details.objects.sum()
    if not _DISPLAY_THRESHOLD <= coverage.lowest <= 1 or coverage.per_image.sum() < 10 or all_found:
        return None
    return Notice(
        "display_threshold",
        "No score is below {limit} (the lowest is {lowest:.3g}): a display threshold seems to have cut the curves "
        "short, which lowers AP. For scoring, keep detections down to about 0.001.",
        limit=_DISPLAY_THRESHOLD,
        lowest=coverage.lowest,
    )
