"""Precision-recall curves of detections."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from vocEval.core.arrays import in_threads
from vocEval.core.counting import Counts
from vocEval.core.protocol import METRICS
from vocEval.core.scores import ClassScore, Scores
from vocEval.files import replacing
from vocEval.output.charts import MOST_POINTS
from vocEval.output.plots.canvas import BLUE, SQUARE, Curve, Size, draw, draw_curves, draw_ranked, frame, unit_square
from vocEval.output.plots.text_writer import TextWriter, without_latex
from vocEval.output.text import number, width
from vocEval.progress import track


def pr_frame(ax: Axes, writer: TextWriter) -> None:
    """The axes of a P-R plot."""
    frame(ax, writer, writer.words("Precision-Recall"), writer.words("Recall"), writer.words("Precision"))
    unit_square(ax, 1.05)


def pr_curve(label: str, ap: float, counts: Counts) -> Curve:
    """A curve from its counts."""
    points = counts.outline(MOST_POINTS)
    drawn = Counts(counts.tp[points], counts.fp[points], counts.positives)
    return Curve(label, ap, drawn.recall, drawn.precision)


def class_curve(writer: TextWriter, name: str, ap: float, counts: Counts) -> Curve:
    """A class's curve, labelled with its AP."""
    return pr_curve(f"{writer.name(name)} (AP = {number(ap)})", ap, counts)


def _method(writer: TextWriter, scores: Scores) -> str:
    return f"{writer.words(METRICS[scores.metric])}, IoU {scores.iou:g}"


@draw.register
def _all_classes(scores: Scores, ax: Axes, writer: TextWriter) -> Size:
    scores = scores.by_iou[scores.iou]  # A curve is of one IoU threshold, so its AP must be too.

    def curve_of(label: int) -> Curve:
        one = scores[scores.class_names[label]]
        return class_curve(writer, one.name, one.ap, one.counts)

    pr_frame(ax, writer)
    draw_ranked(ax, writer, scores.class_ap, curve_of, f"mAP = {number(scores.map)} ({_method(writer, scores)})")
    return SQUARE


@draw.register
def _one_class(one: ClassScore, ax: Axes, writer: TextWriter) -> Size:
    pr_frame(ax, writer)
    draw_curves(ax, writer, [class_curve(writer, one.name, one.ap, one.counts)])
    return SQUARE


@without_latex()
def save_class_plots(scores: Scores, paths: Mapping[str, Path], lang: str) -> None:
    """Write a PNG for each class that has a path, at the first IoU threshold. The frame is drawn only once."""
    scores = scores.by_iou[scores.iou]
    writer, figure = TextWriter(lang), Figure(figsize=(5.6, 5.6), dpi=130, facecolor="white")
    canvas = FigureCanvasAgg(figure)
    ax = figure.add_axes((0.12, 0.1, 0.84, 0.78))
    pr_frame(ax, writer)
    title = f"{writer.words('Precision-Recall')} ({_method(writer, scores)})"
    writer.write(ax.set_title("", y=1.06), title, fontsize=11, color="#555555")
    canvas.draw()  # type: ignore[no-untyped-call]
    empty = canvas.copy_from_bbox(figure.bbox)  # type: ignore[no-untyped-call]
    (line,) = ax.plot([], [], color=BLUE, linewidth=2)
    caption = ax.text(0.5, 1.015, "", transform=ax.transAxes, ha="center", va="bottom")

    def render(name: str) -> Image.Image:
        one = scores[name]
        curve = class_curve(writer, one.name, one.ap, one.counts)
        canvas.restore_region(empty)  # type: ignore[no-untyped-call]
        line.set(data=(curve.x, curve.y), marker="o" if len(curve.x) == 1 else "")
        ax.draw_artist(line)
        ax.draw_artist(writer.write(caption, curve.label, fontsize=13 if width(curve.label) < 45 else 8))
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")  # type: ignore[no-untyped-call]

    def save(job: tuple[Path, Image.Image]) -> None:
        with replacing(job[0]) as file:
            job[1].save(file, "png", compress_level=2)

    jobs = ((path, render(name)) for name, path in paths.items())
    for _ in track(in_threads(save, jobs), "Plotting", len(paths)):
        pass
