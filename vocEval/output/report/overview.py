"""The sentences of the report that need no script: each detector's first screen, and who wins."""

from collections.abc import Sequence
from typing import NamedTuple

from vocEval.analysis.bootstrap import Comparison, Model
from vocEval.analysis.explanation import Explanation
from vocEval.analysis.intervals import Estimate
from vocEval.core.evaluation import Evaluation
from vocEval.core.scores import method_parts
from vocEval.errors import Notice
from vocEval.output import text
from vocEval.output.coordinates import first_pixel
from vocEval.output.report.data import ranking
from vocEval.output.report.paths import dataset_name, without_folders
from vocEval.output.sections.takeaways import Takeaway, takeaways
from vocEval.output.words import Words

_MOST_NAMED_CLASSES = 20


class Overview(NamedTuple):
    """One detector's first screen. All its text is translated."""

    name: str
    map: Estimate
    method: str
    metrics: dict[str, float]  # the protocol's own, such as COCO's twelve
    facts: dict[str, str]
    takeaways: list[Takeaway]
    causes: list[str]  # of a low score
    warnings: list[str]


def make_overview(model: Model, explanation: Explanation, notices: Sequence[str], words: Words) -> Overview:
    """A detector's first screen. `notices` are further warnings, which concern every detector."""
    result = model.result
    known_paths = [path for meta in result.details.inputs for path in (meta.path, meta.image_set)]
    causes, warnings = [], []
    for notice in (*result.warnings, *notices):
        message = without_folders(words.message(notice), known_paths)
        if isinstance(notice, Notice) and notice.code.startswith("likely_cause"):
            causes.append(message)
        else:
            warnings.append(message)
    if result.undefined:
        names = words(", ").join(result.undefined[:_MOST_NAMED_CLASSES])
        if len(result.undefined) > _MOST_NAMED_CLASSES:
            names += " …"
        phrase = "Classes with no countable object, left out of the mean ({count}): {names}"
        warnings.append(words(phrase, count=f"{len(result.undefined):,}", names=names))
    return Overview(
        name=model.name,
        map=model.map,
        method=_method(result, words),
        metrics=result.metrics,
        facts=_facts(explanation, words),
        takeaways=takeaways(explanation, words),
        causes=causes,
        warnings=warnings,
    )


def _method(result: Evaluation, words: Words) -> str:
    formula, *choices = method_parts(result, words)
    return " · ".join([words("{metric} AP", metric=formula), *choices]).replace(">=", "≥")


def _facts(explanation: Explanation, words: Words) -> dict[str, str]:
    result, facts = explanation.result, {}
    if not result.metrics:
        facts[words("11-point mAP")] = text.number(result.map_11point)
        facts[words("Area mAP")] = text.number(result.map_area)
    facts[words("Detections")] = f"{len(result.detections):,}"
    best = explanation.thresholds.best_f1()
    if best is not None:
        threshold = text.threshold(explanation.thresholds.rounded(best.threshold))
        facts[words("Best pooled F1, at score ≥ {threshold}", threshold=threshold)] = text.number(best.f1)
    return facts


def describe_dataset(result: Evaluation, words: Words) -> str:
    """The data set's name and size."""
    counts = {"images": len(result.truth.image_ids), "classes": len(result), "objects": result.details.objects.sum()}
    size = words(
        "{images} images, {classes} classes, {objects} objects",
        **{name: f"{count:,}" for name, count in counts.items()},
    )
    name = dataset_name(result.truth.meta)
    return f"{name} · {size}" if name else size


def describe_coordinates(result: Evaluation, words: Words) -> str:
    """What the numbers beside a box in the viewer are."""
    truth = result.truth
    if not truth.in_pixels:
        return words("Coordinates are corners, as shares of the width and height where the image's size is unknown.")
    if truth.corners is not None:
        return words("Coordinates are x y of the four corners, in pixels.")
    if first_pixel(truth) == 0:
        return words("Coordinates are x1 y1 x2 y2, in pixels from 0.")
    return words("Coordinates are xmin ymin xmax ymax, as in VOC's annotations.")


def describe_matching(result: Evaluation, words: Words) -> str:
    """A sentence if the score is a mean over several IoUs, because outcomes are at only one of them."""
    if len(result.thresholds) == 1:
        return ""
    return words("Mistakes, counts and gains are at IoU {iou}.", iou=f"{result.iou:g}")


def describe_winner(comparison: Comparison, words: Words) -> str:
    """Who wins, and against whom that could be chance."""
    best = comparison.models[ranking(comparison)[0]]
    close = [
        pair.second if pair.first == best.name else pair.first
        for pair in comparison.differences
        if best.name in (pair.first, pair.second) and not pair.map.significant
    ]
    if not close:
        return words("{name} wins: its lead is more than chance.", name=best.name)
    others = words(", ").join(close) if len(close) < 3 else words("{count} of the others", count=len(close))
    phrase = "No clear winner: {name} comes first, but its lead over {others} could be chance."
    return words(phrase, name=best.name, others=others)
