"""The ROC and P-R curves of scored labels."""

import numpy as np
from matplotlib.axes import Axes

from vocEval.analysis.binary import Binary, Roc
from vocEval.analysis.classification import Classification, Rocs
from vocEval.core.protocol import METRICS
from vocEval.output.charts import thinned
from vocEval.output.plots.canvas import GREY, SQUARE, Curve, Size, draw, draw_curves, frame, note, unit_square
from vocEval.output.plots.precision_recall import class_curve, pr_curve, pr_frame
from vocEval.output.plots.text_writer import TextWriter
from vocEval.output.text import number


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
        draw_curves(ax, writer, [Curve(f"AUC = {number(roc.auc)}", roc.auc, *thinned(roc.fpr, roc.tpr))])
    return SQUARE


@draw.register
def _rocs(rocs: Rocs, ax: Axes, writer: TextWriter) -> Size:
    _roc_frame(ax, writer)
    curves = [
        Curve(f"{writer.name(name)} (AUC = {number(roc.auc)})", roc.auc, *thinned(roc.fpr, roc.tpr))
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
