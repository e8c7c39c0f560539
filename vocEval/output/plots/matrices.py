"""Confusion matrices."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from vocEval.analysis.binary import BinaryPoint
from vocEval.analysis.confusion import Confusion, shade
from vocEval.core.arrays import Ints
from vocEval.output import text
from vocEval.output.plots.canvas import INK, Size, draw, frame, name_ticks
from vocEval.output.plots.text_writer import TextWriter

_MOST_CLASSES = 30


def _grid(ax: Axes, writer: TextWriter, matrix: Ints, cells: Sequence[Sequence[str]], size: float) -> None:
    shades = shade(matrix)
    ax.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(shades):
        if cells[row][column]:
            colour = "white" if value > 0.6 else INK
            ax.text(column, row, cells[row][column], ha="center", va="center", color=colour, fontsize=size)


def _title(writer: TextWriter, threshold: float) -> str:
    return writer.words("Confusion matrix at score ≥ {threshold}", threshold=text.threshold(threshold))


@draw.register
def _classes(whole: Confusion, ax: Axes, writer: TextWriter) -> Size:
    shown = whole.worst(_MOST_CLASSES)
    title = _title(writer, whole.threshold)
    if shown is not whole:
        title += "\n" + writer.words(
            "The {shown} most confused of {total} classes", shown=_MOST_CLASSES, total=len(whole.class_names)
        )
    frame(ax, writer, title, writer.words("Detected as"), writer.words("True class"))
    _grid(ax, writer, shown.matrix, [[str(count or "") for count in row] for row in shown.matrix.tolist()], 8)
    names = [*map(writer.name, shown.class_names), writer.words("background")]
    name_ticks(ax.xaxis, writer, names, rotation=45, ha="right", rotation_mode="anchor")
    name_ticks(ax.yaxis, writer, names)
    side = max(3.5, len(names) * max(0.34, 0.075 * len(str(shown.matrix.max()))))
    return side, side


@draw.register
def _binary(point: BinaryPoint, ax: Axes, writer: TextWriter) -> Size:
    frame(ax, writer, _title(writer, point.threshold), writer.words("Predicted"), writer.words("Actual"))
    cells = [[f"TP\n{point.tp:,}", f"FN\n{point.fn:,}"], [f"FP\n{point.fp:,}", f"TN\n{point.tn:,}"]]
    _grid(ax, writer, np.array([[point.tp, point.fn], [point.fp, point.tn]]), cells, 14)
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, writer, [writer.words("positive"), writer.words("negative")])
    return 3.6, 3.6
