"""Precision-recall curves of detections."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes

from vocEval.core.counting import Counts
from vocEval.core.protocol import METRICS
from vocEval.core.scores import ClassScore, Scores
from vocEval.output.charts import MOST_POINTS
from vocEval.output.plots.canvas import SQUARE, Curve, Size, draw, draw_curves, draw_ranked, frame, unit_square
from vocEval.output.plots.many_curves import save_curves
from vocEval.output.plots.text_writer import TextWriter
from vocEval.output.text import number


def pr_frame(ax: Axes, writer: TextWriter) -> None:
    """The axes of a P-R plot."""
    frame(ax, writer, writer.words("Precision-Recall"), writer.words("Recall"), writer.words("Precision"))
    unit_square(ax, 1.05)


def pr_curve(label: str, ap: float, counts: Counts) -> Curve:
    """A curve from its counts. It starts at the first true positive, so that no line rises from precision 0."""
    points = counts.outline(MOST_POINTS)
    if counts.tp.any():
        points = points[counts.tp[points] > 0]
    drawn = Counts(counts.tp[points], counts.fp[points], counts.positives)
    return Curve(label, ap, drawn.recall, drawn.precision)


def class_curve(writer: TextWriter, name: str, ap: float, counts: Counts) -> Curve:
    """A class's curve, labelled with its AP."""
    return pr_curve(f"{writer.name(name)} (AP = {number(ap)})", ap, counts)


def _curve_of(one: ClassScore, writer: TextWriter) -> Curve:
    return class_curve(writer, one.name, one.ap, one.counts)


def _method(writer: TextWriter, scores: Scores) -> str:
    return f"{writer.words(METRICS[scores.metric])}, IoU {scores.iou:g}"


@draw.register
def _all_classes(scores: Scores, ax: Axes, writer: TextWriter) -> Size:
    scores = scores.by_iou[scores.iou]  # A curve is of one IoU threshold, so its AP must be too.

    def curve_of(label: int) -> Curve:
        return _curve_of(scores[scores.class_names[label]], writer)

    pr_frame(ax, writer)
    draw_ranked(ax, writer, scores.class_ap, curve_of, f"mAP = {number(scores.map)} ({_method(writer, scores)})")
    return SQUARE


@draw.register
def _one_class(one: ClassScore, ax: Axes, writer: TextWriter) -> Size:
    pr_frame(ax, writer)
    draw_curves(ax, writer, [_curve_of(one, writer)])
    return SQUARE


def save_class_plots(scores: Scores, paths: Mapping[str, Path], lang: str) -> None:
    """Write a PNG for each class that has a path, at the first IoU threshold."""
    scores = scores.by_iou[scores.iou]

    def draw_frame(ax: Axes, writer: TextWriter) -> None:
        pr_frame(ax, writer)
        ax.title.set_text(f"{ax.get_title()} ({_method(writer, scores)})")

    save_curves(draw_frame, {path: partial(_curve_of, scores[name]) for name, path in paths.items()}, lang)
