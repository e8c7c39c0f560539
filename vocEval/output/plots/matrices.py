"""Confusion matrices."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from vocEval.analysis.binary import BinaryPoint
from vocEval.analysis.confusion import Confusion, shade
from vocEval.core.arrays import Ints
from vocEval.output import text
from vocEval.output.plots.canvas import Size, draw, frame, name_ticks
from vocEval.output.plots.pen import Pen

_MOST_CLASSES = 30


def _grid(ax: Axes, pen: Pen, matrix: Ints, cells: Sequence[Sequence[str]], size: float) -> None:
    shades = shade(matrix)
    ax.imshow(shades, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(shades):
        if cells[row][column]:
            colour = "white" if value > 0.6 else "#222222"
            ax.text(column, row, cells[row][column], ha="center", va="center", color=colour, fontsize=size)


def _title(pen: Pen, threshold: float) -> str:
    return pen.words("Confusion matrix at score ≥ {threshold}", threshold=text.threshold(threshold))


@draw.register
def _classes(whole: Confusion, ax: Axes, pen: Pen) -> Size:
    shown, title = whole.worst(_MOST_CLASSES), _title(pen, whole.threshold)
    if shown is not whole:
        title += "\n" + pen.words(
            "The {shown} most confused of {total} classes", shown=_MOST_CLASSES, total=len(whole.class_names)
        )
    frame(ax, pen, title, pen.words("Detected as"), pen.words("True class"))
    _grid(ax, pen, shown.matrix, [[str(count or "") for count in row] for row in shown.matrix.tolist()], 8)
    names = [*map(pen.name, shown.class_names), pen.words("background")]
    name_ticks(ax.xaxis, pen, names, rotation=45, ha="right", rotation_mode="anchor")
    name_ticks(ax.yaxis, pen, names)
    side = max(3.5, len(names) * max(0.34, 0.075 * len(str(shown.matrix.max()))))
    return side, side


@draw.register
def _binary(point: BinaryPoint, ax: Axes, pen: Pen) -> Size:
    frame(ax, pen, _title(pen, point.threshold), pen.words("Predicted"), pen.words("Actual"))
    cells = [[f"TP\n{point.tp:,}", f"FN\n{point.fn:,}"], [f"FP\n{point.fp:,}", f"TN\n{point.tn:,}"]]
    _grid(ax, pen, np.array([[point.tp, point.fn], [point.fp, point.tn]]), cells, 14)
    for axis in (ax.xaxis, ax.yaxis):
        name_ticks(axis, pen, [pen.words("positive"), pen.words("negative")])
    return 3.6, 3.6
