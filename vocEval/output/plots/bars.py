"""Bars and intervals: kinds of error, breakdowns, conventions, images and comparisons."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from vocEval.analysis.bootstrap import Comparison, Difference, Estimate
from vocEval.analysis.breakdown import Breakdown
from vocEval.analysis.conventions import Conventions
from vocEval.analysis.error_kinds import ErrorKinds
from vocEval.analysis.explanation import Explanation
from vocEval.analysis.images import Mistakes
from vocEval.core.protocol import METRICS
from vocEval.output.plots.canvas import BLUE, GREY, ORANGE, Size, draw, frame, legend, name_ticks
from vocEval.output.plots.text_writer import TextWriter
from vocEval.output.text import number

_MOST_ROWS = 40


def _rows(ax: Axes, writer: TextWriter, names: Sequence[str], notes: Sequence[str]) -> Size:
    """Name each row on the left, from the top, with a note on the right."""
    name_ticks(ax.yaxis, writer, names)
    for at, text in enumerate(notes):
        writer.write(ax.text(1.02, at, "", transform=ax.get_yaxis_transform(), va="center"), text)
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    ax.grid(True, axis="x", color="#dddddd")
    return 4.8, 0.5 + 0.3 * len(names)


@draw.register
def _errors(errors: ErrorKinds, ax: Axes, writer: TextWriter) -> Size:
    frame(ax, writer, writer.words("Kinds of error"), writer.words("mAP gained by fixing this kind alone"), "")
    kinds = sorted(errors.kinds.items(), key=lambda item: -item[1].gain)
    ax.barh(range(len(kinds)), np.nan_to_num([kind.gain for _, kind in kinds]), 0.65, color=BLUE)
    notes = [f"{number(kind.gain, sign='+')}  (n = {kind.errors:,})" for _, kind in kinds]
    return _rows(ax, writer, [writer.words(name.replace("_", " ")) for name, _ in kinds], notes)


@draw.register
def _explanation(explanation: Explanation, ax: Axes, writer: TextWriter) -> Size:
    return draw(explanation.errors, ax, writer)


@draw.register
def _breakdown(one: Breakdown, ax: Axes, writer: TextWriter) -> Size:
    frame(ax, writer, writer.words(f"mAP by {one.by}"), "mAP", "")
    ax.barh(range(len(one.groups)), np.nan_to_num(one.map), 0.65, color=BLUE)
    ax.set_xlim(0, 1)
    notes = [number(ap) + f"  (n = {n:,})" * (one.by != "IoU") for ap, n in zip(one.map, one.objects, strict=True)]
    return _rows(ax, writer, [writer.words(group) for group in one.groups], notes)


@draw.register
def _conventions(one: Conventions, ax: Axes, writer: TextWriter) -> Size:
    words = writer.words
    frame(ax, writer, words("The same detections under other conventions"), "mAP", "")
    means = one.protocols | {words("best order of ties"): one.best_ties, words("worst order of ties"): one.worst_ties}
    for at, (colour, marker) in enumerate(((BLUE, "o"), (ORANGE, "s"))):
        ax.plot([mean[at] for mean in means.values()], range(len(means)), marker, color=colour)
    notes = [f"● {words('11-point')} {number(a, 5)}    ■ {words('area')} {number(b, 5)}" for a, b in means.values()]
    return _rows(ax, writer, list(means), notes)


@draw.register
def _mistakes(one: Mistakes, ax: Axes, writer: TextWriter) -> Size:
    frame(ax, writer, writer.words("Worst images"), writer.words("Errors at the threshold"), "")
    rows = range(len(one.worst_images))
    fp, fn = [image.fp for image in one.worst_images], [image.fn for image in one.worst_images]
    bars = ax.barh(rows, fp, 0.65, color=ORANGE), ax.barh(rows, fn, 0.65, left=fp, color=BLUE)
    if fp:
        legend(ax, writer, [(bars[0], writer.words("False positives")), (bars[1], writer.words("Objects not found"))])
    return _rows(ax, writer, [writer.name(image.image) for image in one.worst_images], [])


def _intervals(ax: Axes, writer: TextWriter, names: Sequence[str], estimates: Sequence[Estimate], sign: str) -> Size:
    for at, one in enumerate(estimates):
        colour = BLUE if one.significant or not sign else GREY
        ax.plot([one.low, one.high], [at, at], color=colour, linewidth=2)
        ax.plot(one.value, at, "o", color=colour)
    return _rows(ax, writer, names, ["{}  [{}, {}]".format(*(number(x, 3, sign) for x in one)) for one in estimates])


@draw.register
def _comparison(comparison: Comparison, ax: Axes, writer: TextWriter) -> Size:
    models = comparison.models
    frame(
        ax,
        writer,
        writer.words("mAP with its 95% interval"),
        f"mAP ({writer.words(METRICS[models[0].result.metric])})",
        "",
    )
    return _intervals(ax, writer, [writer.name(model.name) for model in models], [model.map for model in models], "")


@draw.register
def _difference(pair: Difference, ax: Axes, writer: TextWriter) -> Size:
    title = f"{writer.name(pair.first)} − {writer.name(pair.second)}"
    frame(ax, writer, title, writer.words("Difference in AP, with its 95% interval"), "")
    ax.axvline(0, color="#222222", linewidth=1)
    classes = dict(sorted(pair.largest(_MOST_ROWS).items(), key=lambda item: -item[1].value))
    return _intervals(ax, writer, ["mAP", *map(writer.name, classes)], [pair.map, *classes.values()], "+")
