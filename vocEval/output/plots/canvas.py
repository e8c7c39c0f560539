"""What all plots share: the choice of a drawing, the frame, many curves with a legend, and the figure's size."""

from collections.abc import Sequence
from functools import singledispatch
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from vocEval.core.arrays import Floats
from vocEval.errors import InputError
from vocEval.output.plots.text_writer import TextWriter

Size: TypeAlias = tuple[float, float]  # of the axes, in inches

DPI = 200
SQUARE: Size = (5.2, 5.2)
BLUE, ORANGE, GREY = "#1f66b0", "#e8820c", "#9aa0a6"
TICKS = np.arange(6) / 5

# Ten colours that stay apart in print, under four dashes.
_COLOURS = (BLUE, ORANGE, "#2a9d45", "#d62728", "#8e5cc2", "#8c564b", "#e667bd", "#222222", "#b0b000", "#17b5cb")
_DASHES: tuple[Any, ...] = ("solid", (0, (3, 1.3)), (0, (1, 1)), (0, (4, 1, 1, 1)))
_MOST_NAMED = len(_COLOURS) * len(_DASHES)
_MARGIN = 0.12  # inches


class Curve(NamedTuple):
    """A line, with what its legend says."""

    label: str
    value: float  # orders the legend
    x: Floats
    y: Floats


@singledispatch
def draw(result: object, ax: Axes, writer: TextWriter) -> Size:
    """Draw a result, and say how large the axes should be."""
    raise InputError(f"there is no plot of a {type(result).__name__}; pass a result or one of its parts")


def frame(ax: Axes, writer: TextWriter, title: str, x: str, y: str) -> None:
    """The title and the axes' labels."""
    writer.write(ax.set_title("", y=1.0, pad=8), title, fontsize=13)
    writer.write(ax.xaxis.label, x, fontsize=11)
    writer.write(ax.yaxis.label, y, fontsize=11)
    ax.set_axisbelow(True)


def unit_square(ax: Axes, limit: float) -> None:
    """Axes from 0 to `limit` with a grid every 0.2."""
    ax.set(xticks=TICKS, yticks=TICKS, xlim=(0, limit), ylim=(0, limit))
    ax.grid(True, color="#dddddd")


def name_ticks(axis: Axis, writer: TextWriter, names: Sequence[str], **style: Any) -> None:
    """A tick for each name."""
    axis.set_ticks(range(len(names)), names)
    for label, name in zip(axis.get_ticklabels(), names, strict=True):
        writer.write(label, name, **style)


def note(ax: Axes, writer: TextWriter, text: str) -> None:
    """A sentence in the middle of empty axes."""
    writer.write(ax.text(0.5, 0.5, "", transform=ax.transAxes, ha="center", backgroundcolor="white"), text)


def legend(ax: Axes, writer: TextWriter, entries: Sequence[tuple[Any, str]], title: str = "") -> None:
    """A legend beside the axes, where it hides nothing."""
    # Set afterwards, because matplotlib would leave out a label that starts with "_".
    box = ax.legend(
        [handle for handle, _ in entries],
        ["x"] * len(entries),
        loc="upper left",
        bbox_to_anchor=(1.02, 1),
        borderaxespad=0,
        frameon=False,
        fontsize=10,
        handlelength=2.6,
        ncols=1 + (len(entries) > 22),
        alignment="left",
        title=title and "x",
    )
    for target, (_, label) in zip(box.get_texts(), entries, strict=True):
        writer.write(target, label)
    if title:
        writer.write(box.get_title(), title, fontsize=11)


def draw_curves(ax: Axes, writer: TextWriter, curves: Sequence[Curve], title: str = "") -> None:
    """Every curve, with a legend from best to worst. Of very many, only the extremes are named."""
    ranked = sorted(curves, key=lambda curve: (np.isnan(curve.value), -curve.value))
    named, rest = ranked, []
    if len(ranked) > _MOST_NAMED:
        last = max(sum(not np.isnan(curve.value) for curve in ranked), 10)
        named, rest = ranked[:5] + ranked[last - 5 : last], ranked[5 : last - 5] + ranked[last:]
        lines = [np.column_stack([curve.x, curve.y]) for curve in rest]
        ax.add_collection(LineCollection(lines, colors=GREY, linewidths=0.6, alpha=max(0.08, 6 / len(rest) ** 0.6 / 2)))
    entries = []
    for at, curve in enumerate(named):
        colour, dashes = _COLOURS[at % len(_COLOURS)], _DASHES[at // len(_COLOURS)]
        marker = "o" if len(curve.x) == 1 else None
        (line,) = ax.plot(
            curve.x, curve.y, color=colour, linestyle=dashes, linewidth=2, marker=marker, label=curve.label
        )
        entries.append((line, curve.label))
    if rest:
        entries.insert(5, (Line2D([], [], color=GREY), writer.words("{count} other classes", count=f"{len(rest):,}")))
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
