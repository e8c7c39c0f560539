"""Load as much as can be loaded, of every set, and keep the problems instead of raising them."""

from typing import NamedTuple

from vocEval.core.tables import Detections, GroundTruth, pair
from vocEval.dataset.catalog import ImageSet
from vocEval.dataset.locate import locate
from vocEval.errors import Notice
from vocEval.loading.annotation_files import Annotations, open_annotations
from vocEval.loading.detection_classes import check_renames
from vocEval.loading.detections import resolve_results
from vocEval.loading.inputs import Inputs, open_inputs
from vocEval.loading.truth import load_truth
from vocEval.loading.truth_classes import with_classes_of
from vocEval.parsing.problems import Problems

_UNANNOTATED = Notice("unannotated_picture", "A picture has no annotation, and is in no set.")


class Inspection(NamedTuple):
    """What could be loaded."""

    problems: Problems
    truth: GroundTruth | None = None  # the set that would be scored; without detections and a split, all images
    detections: Detections | None = None
    rest: GroundTruth | None = None  # the images outside that set


def inspect_inputs(inputs: Inputs) -> Inspection:
    """An error outside the set that would be scored does not stop the scoring, so it is listed as a warning."""
    problems, opened = Problems(), None
    if inputs.detections or inputs.split is not None:
        with problems.catching():
            opened = open_inputs(inputs)
    if opened is None:
        return _all_images(inputs, problems)

    problems.merge(opened.problems)
    truth, detections = opened.truth, None
    for results in opened.results:
        own = Problems()  # The table's metadata is made from these, so the truth's must not be among them.
        with own.catching():
            detections = resolve_results(results, truth, own)
            truth, detections = pair(with_classes_of(truth, [detections.class_names]), detections)
        problems.merge(own)
    if opened.results:
        with problems.catching():
            check_renames(opened.truth, opened.results)
    inside = set(truth.meta.catalog_index)
    elsewhere = Problems()
    rest = None
    if others := [image for image in range(opened.annotations.own_images) if image not in inside]:
        with elsewhere.catching():
            rest = load_truth(opened.annotations, ImageSet(None, others, Problems()), elsewhere)
    _check_every_set(opened.annotations, truth.meta.split, elsewhere)
    for problem in elsewhere:
        kind = Notice("outside_split", "Outside the split: {problem}", problem=problem.kind)
        problems.warning(kind, *problem.places(None))
    _check_unannotated(opened.annotations, problems)
    return Inspection(problems, truth, detections, rest)


def _all_images(inputs: Inputs, problems: Problems) -> Inspection:
    truth, own = None, Problems()
    with own.catching():
        dataset = locate(inputs.truth, None, (), inputs.for_truth.encoding)
        annotations = open_annotations(dataset, None, inputs.for_truth)
        _check_every_set(annotations, None, own)
        _check_unannotated(annotations, own)
        truth = load_truth(annotations, annotations.all_images(), own)
    # If the truth could not be loaded with the detections either, its errors are listed once.
    if truth is not None or not problems.failed:
        problems.merge(own)
    return Inspection(problems, truth)


def _check_every_set(annotations: Annotations, but: str | None, problems: Problems) -> None:
    for name, image_set in annotations.catalog.sets.items():
        if name != but:
            problems.merge(image_set.problems)


def _check_unannotated(annotations: Annotations, problems: Problems) -> None:
    if annotations.unannotated:
        problems.warning(_UNANNOTATED, *annotations.unannotated)
