"""What all plots share: the choice of a drawing, the frame, many curves with a legend, and the figure's size."""

import math
from collections.abc import Callable, Sequence
from functools import singledispatch
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from vocEval.core.arrays import Floats
from vocEval.output.charts import chart_of
from vocEval.output.plots.text_writer import TextWriter

Size: TypeAlias = tuple[float, float]  # of the axes, in inches

DPI = 200
SQUARE: Size = (5.2, 5.2)
BLUE, ORANGE, GREY = "#1f66b0", "#e8820c", "#9aa0a6"
INK, GRID = "#222222", "#dddddd"
TICKS = np.arange(6) / 5

# Ten colours that stay apart in print, under four dashes.
_COLOURS = (BLUE, ORANGE, "#2a9d45", "#d62728", "#8e5cc2", "#8c564b", "#e667bd", INK, "#b0b000", "#17b5cb")
_DASHES: tuple[Any, ...] = ("solid", (0, (3, 1.3)), (0, (1, 1)), (0, (4, 1, 1, 1)))
_MOST_NAMED = len(_COLOURS) * len(_DASHES)
_EXTREMES = 5  # Of more curves than can be named, this many of the best and of the worst are.
_MOST_UNNAMED = 300  # More grey curves would only make a darker cloud.
_MARGIN = 0.12  # inches


class Curve(NamedTuple):
    """A line, with what its legend says."""

    label: str
    value: float  # orders the legend
    x: Floats
    y: Floats


@singledispatch
def draw(result: object, ax: Axes, writer: TextWriter) -> Size:
    """Draw a result, and say how large the axes should be. One without a drawing of its own is drawn as its chart."""
    return draw(chart_of(result, writer.words), ax, writer)


def frame(ax: Axes, writer: TextWriter, title: str, x: str, y: str) -> None:
    """The title and the axes' labels."""
    writer.write(ax.set_title("", y=1.0, pad=8), title, fontsize=13)
    writer.write(ax.xaxis.label, x, fontsize=11)
    writer.write(ax.yaxis.label, y, fontsize=11)
    ax.set_axisbelow(True)


def unit_square(ax: Axes, limit: float) -> None:
    """Axes from 0 to `limit` with a grid every 0.2."""
    ax.set(xticks=TICKS, yticks=TICKS, xlim=(0, limit), ylim=(0, limit))
    ax.grid(True, color=GRID)


def name_ticks(axis: Axis, writer: TextWriter, names: Sequence[str], **style: Any) -> None:
    """A tick for each name."""
    axis.set_ticks(range(len(names)), names)
    for label, name in zip(axis.get_ticklabels(), names, strict=True):
        writer.write(label, name, **style)


def note(ax: Axes, writer: TextWriter, text: str) -> None:
    """A sentence in the middle of empty axes."""
    writer.write(ax.text(0.5, 0.5, "", transform=ax.transAxes, ha="center", backgroundcolor="white"), text)


def legend(
    ax: Axes, writer: TextWriter, entries: Sequence[tuple[Any, str]], title: str = "", *, below: bool = False
) -> None:
    """A legend beside the axes, or below them, where it hides nothing."""
    position: dict[str, Any] = {
        "loc": "upper left",
        "bbox_to_anchor": (1.02, 1),
        "ncols": 2 if len(entries) > 22 else 1,
    }
    if below:
        position = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "ncols": len(entries)}
    # The texts are set afterwards, because matplotlib would leave out a label that starts with "_".
    box = ax.legend(
        [handle for handle, _ in entries],
        ["x"] * len(entries),
        borderaxespad=0,
        frameon=False,
        fontsize=10,
        handlelength=2.6,
        alignment="left",
        title="x" if title else None,
        **position,
    )
    for target, (_, label) in zip(box.get_texts(), entries, strict=True):
        writer.write(target, label)
    if title:
        writer.write(box.get_title(), title, fontsize=11)


def draw_curves(ax: Axes, writer: TextWriter, curves: Sequence[Curve], title: str = "") -> None:
    """Every curve, with a legend from best to worst."""
    draw_ranked(ax, writer, np.array([curve.value for curve in curves]), curves.__getitem__, title)


def draw_ranked(ax: Axes, writer: TextWriter, values: Floats, curve_of: Callable[[int], Curve], title: str) -> None:
    """Curves by falling value. Of very many, the extremes are named, and an even sample of the rest is grey.

    Args:
        ax: Where to draw.
        writer: For the legend.
        values: Shape (curves,).
        curve_of: Makes a curve from its index. It is called only for those that are drawn.
        title: Of the legend.
    """
    named = np.argsort(-values, kind="stable").tolist()
    rest = []
    if len(named) > _MOST_NAMED:
        last = max(int(np.count_nonzero(~np.isnan(values))), 2 * _EXTREMES)
        rest = named[_EXTREMES : last - _EXTREMES] + named[last:]
        named = named[:_EXTREMES] + named[last - _EXTREMES : last]

    entries = []
    for number, curve in enumerate(map(curve_of, named)):
        dashes, colour = divmod(number, len(_COLOURS))
        style = {"color": _COLOURS[colour], "linestyle": _DASHES[dashes], "marker": "o" if len(curve.x) == 1 else None}
        (line,) = ax.plot(curve.x, curve.y, linewidth=2, label=curve.label, **style)
        if curve.label:
            entries.append((line, curve.label))
    if rest:
        sample = rest[:: math.ceil(len(rest) / _MOST_UNNAMED)]
        lines = [np.column_stack([curve.x, curve.y]) for curve in map(curve_of, sample)]
        alpha = max(0.08, 3 / len(sample) ** 0.6)
        ax.add_collection(LineCollection(lines, colors=GREY, linewidths=0.6, alpha=alpha, zorder=1.8))
        label = writer.words("{count} other classes", count=f"{len(rest):,}")
        if len(sample) < len(rest):
            label = writer.words("{shown} of {count:,} other classes", shown=len(sample), count=len(rest))
        entries.insert(_EXTREMES, (Line2D([], [], color=GREY), label))
    if entries:
        legend(ax, writer, entries, title)


def fit(figure: Figure, ax: Axes, size: Size) -> None:
    """Give the axes their size, and the figure just the room for them and their labels."""
    figure.set_size_inches(size)
    around = ax.get_tightbbox()
    assert around is not None
    left, bottom, width, height = np.array(around.bounds) / figure.dpi + np.array([-1, -1, 2, 2]) * _MARGIN
    figure.set_size_inches(width, height)
    ax.set_position((-left / width, -bottom / height, size[0] / width, size[1] / height))
