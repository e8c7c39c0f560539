"""Curves of rates: ROC, P-R of labels, thresholds, and recall against false positives per image."""

import numpy as np
from matplotlib.axes import Axes

from vocEval.analysis.binary import Binary, Roc
from vocEval.analysis.classification import Classification, Rocs
from vocEval.analysis.miss_rate import REFERENCE_RATES, MissRates
from vocEval.analysis.thresholds import Thresholds
from vocEval.core.arrays import Floats
from vocEval.core.protocol import METRICS
from vocEval.output.plots.canvas import GREY, SQUARE, Curve, Size, draw, draw_curves, frame, note, unit_square
from vocEval.output.plots.precision_recall import class_curve, pr_curve, pr_frame
from vocEval.output.plots.text_writer import TextWriter
from vocEval.output.text import number

_WIDE: Size = (5.6, 4.2)


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The points that start or end a pixel's worth of a curve."""
    moves = np.ones(len(x), bool)
    step = (np.diff(np.round(x * 4000)) != 0) | (np.diff(np.round(y * 4000)) != 0)
    moves[1:-1] = step[1:] | step[:-1]
    return x[moves], y[moves]


def _roc_frame(ax: Axes, writer: TextWriter) -> None:
    words = writer.words
    frame(ax, writer, words("ROC curve"), words("False positive rate (FPR)"), words("True positive rate (TPR)"))
    unit_square(ax, 1.02)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1.2)


@draw.register
def _roc(roc: Roc, ax: Axes, writer: TextWriter) -> Size:
    _roc_frame(ax, writer)
    if np.isnan(roc.auc):
        note(ax, writer, writer.words("Undefined: the labels have only one class"))
    else:
        draw_curves(ax, writer, [Curve(f"AUC = {number(roc.auc)}", roc.auc, *_thinned(roc.fpr, roc.tpr))])
    return SQUARE


@draw.register
def _rocs(rocs: Rocs, ax: Axes, writer: TextWriter) -> Size:
    _roc_frame(ax, writer)
    curves = [
        Curve(f"{writer.name(name)} (AUC = {number(roc.auc)})", roc.auc, *_thinned(roc.fpr, roc.tpr))
        for name, roc in rocs.items()
    ]
    draw_curves(ax, writer, curves)
    return SQUARE


@draw.register
def _binary(result: Binary, ax: Axes, writer: TextWriter) -> Size:
    pr_frame(ax, writer)
    if not result.curve.positives:
        note(ax, writer, writer.words("Undefined: the labels have only one class"))
        return SQUARE
    aps = (("area", result.ap_area), ("11-point", result.ap_11point), ("step", result.ap_step))
    label = "\n".join(f"AP = {number(ap)} ({writer.words(name)})" for name, ap in aps)
    draw_curves(ax, writer, [pr_curve(label, result.ap_area, result.curve)])
    return SQUARE


@draw.register
def _classification(result: Classification, ax: Axes, writer: TextWriter) -> Size:
    pr_frame(ax, writer)
    curves = [class_curve(writer, name, one.ap, one.counts) for name, one in result.classes.items()]
    draw_curves(ax, writer, curves, f"mAP = {number(result.map)} ({writer.words(METRICS[result.metric])})")
    return SQUARE


@draw.register
def _thresholds(counts: Thresholds, ax: Axes, writer: TextWriter) -> Size:
    words, best = writer.words, counts.best_f1()
    frame(ax, writer, words("Choosing a threshold, all classes"), words("Score threshold"), "")
    curve = counts.overall.select(counts.overall.outline(4000))
    rates = {"Precision": curve.precision, "Recall": curve.recall, "F1": curve.f1}
    title = (
        words("Best F1 {f1} at {threshold}", f1=number(best.f1, 3), threshold=counts.rounded(best.threshold))
        if best
        else ""
    )
    draw_curves(ax, writer, [Curve(words(name), 0, curve.threshold, rate) for name, rate in rates.items()], title)
    if best:
        ax.axvline(best.threshold, color=GREY, linestyle="--", linewidth=1.2)
    ax.set_ylim(0, 1.05)
    ax.grid(True, color="#dddddd")
    return _WIDE


@draw.register
def _miss_rates(rates: MissRates, ax: Axes, writer: TextWriter) -> Size:
    words, curve = writer.words, rates.overall
    frame(
        ax,
        writer,
        words("Recall against false positives per image"),
        words("False positives per image"),
        words("Recall"),
    )
    lowest = 1e-3
    x, y = _thinned(np.log10(np.maximum(curve.false_per_image, lowest)), curve.recall)
    title = words("Log-average miss rate {rate}", rate=number(curve.log_average, 3))
    draw_curves(ax, writer, [Curve(words("All classes"), 0, 10**x, y)], title)
    ax.plot(REFERENCE_RATES, curve.reference_recall, "o", color="#222222", markersize=4)
    ax.set(xscale="log", xlim=(lowest, max(10 ** x.max(initial=0), 1.5)), ylim=(0, 1.05))
    ax.grid(True, color="#dddddd")
    return _WIDE
