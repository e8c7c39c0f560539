"""The worst images, each with its photograph and its boxes."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from vocEval.analysis.error_kinds import Outcome
from vocEval.analysis.images import Mistakes, false_negatives
from vocEval.core.arrays import Floats
from vocEval.core.geometry.shapes import outline
from vocEval.dataset.pictures import find_pictures
from vocEval.output import text
from vocEval.output.photographs import read_photograph
from vocEval.output.plots.canvas import INK, Size, draw, frame, legend, note
from vocEval.output.plots.text_writer import TextWriter

MOST_IMAGES = 12
_COLUMNS = 3
_TILE: Size = (3.6, 3.1)  # inches, with the caption
_PIXELS = 720  # along a photograph's longer side
_MOST_NAMES = 8  # More names on one image would hide it.

# The colour and the dashes of each kind of box. They stay apart for colour-blind readers.
_STYLES: dict[str, tuple[str, Any]] = {
    "true positive": ("#2ec4ff", "solid"),
    "false positive": ("#ff3b30", "solid"),
    "object not found": ("#ffd60a", "dashed"),
    "object that need not be found": ("#c8c8c8", "dotted"),
}
_EDGED = [withStroke(linewidth=2.4, foreground=INK)]  # With this edge, a line shows on any photograph.


@draw.register
def _worst_images(mistakes: Mistakes, ax: Axes, writer: TextWriter) -> Size:
    words = writer.words
    shown = mistakes.worst_images[:MOST_IMAGES]
    truth = mistakes.result.truth
    title = words("Worst images at score >= {threshold}", threshold=text.threshold(mistakes.threshold))
    frame(ax, writer, title, "", "")
    ax.set_axis_off()
    if not shown:
        note(ax, writer, words("No image has an error."))
        return _TILE

    columns = min(len(shown), _COLUMNS)
    rows = math.ceil(len(shown) / _COLUMNS)
    paths = find_pictures(truth)
    for number, counts in enumerate(shown):
        row, column = divmod(number, columns)
        tile = ax.inset_axes(((column + 0.02) / columns, (rows - row - 0.98) / rows, 0.96 / columns, 0.83 / rows))
        image = truth.image_ids.index(counts.image)
        _draw_image(tile, writer, mistakes, image, paths[image])
        caption = f"{writer.name(counts.image)}\nTP {counts.tp:,}, FP {counts.fp:,}, FN {counts.fn:,}"
        writer.write(tile.set_title("", y=1.0, pad=3), caption, fontsize=9)

    keys = [
        (Line2D([], [], color=colour, linestyle=dashes, path_effects=_EDGED), words(kind))
        for kind, (colour, dashes) in _STYLES.items()
    ]
    legend(ax, writer, keys, below=True)
    return _TILE[0] * columns, _TILE[1] * rows


def _draw_image(ax: Axes, writer: TextWriter, mistakes: Mistakes, image: int, path: str | None) -> None:
    result, errors = mistakes.result, mistakes.errors
    truth, detections = result.truth, result.detections
    objects = truth.image == image
    kept = (detections.image == image) & (detections.score >= mistakes.threshold)
    false = detections.select(kept & errors.false_positive)
    missed = truth.select(objects & false_negatives(result, mistakes.threshold))
    boxes = {
        "object that need not be found": outline(truth.select(objects & result.details.uncounted)),
        "true positive": outline(detections.select(kept & (errors.det_outcome == Outcome.hit))),
        "object not found": outline(missed),
        "false positive": outline(false),
    }
    corners = np.concatenate(list(boxes.values()))
    size = _draw_photograph(ax, writer, path, truth.image_size[image], corners)
    for kind, polygons in boxes.items():
        colour, dashes = _STYLES[kind]
        style = {"facecolors": "none", "edgecolors": colour, "linestyles": dashes, "linewidths": 1.3}
        ax.add_collection(PolyCollection(list(polygons), path_effects=_EDGED, **style), autolim=False)

    # A name goes with the most confident false positives, and then with the objects that were not found.
    names = [
        ("false positive", row, f"{writer.name(truth.class_names[false.label[row]])} {false.score[row]:.2f}")
        for row in np.argsort(-false.score)[: _MOST_NAMES // 2]
    ]
    for row, label in enumerate(missed.label[: _MOST_NAMES - len(names)]):
        names.append(("object not found", row, writer.name(truth.class_names[label])))
    _write_names(ax, writer, [(boxes[kind][row], name, _STYLES[kind][0]) for kind, row, name in names], size)


def _draw_photograph(ax: Axes, writer: TextWriter, path: str | None, size: Floats, corners: Floats) -> Floats:
    """Draw the photograph, or a blank frame. Return its width and height in the boxes' units."""
    photograph = read_photograph(path, size, lambda _: _PIXELS) if path else None
    if photograph is None:
        size = size if size.all() else np.maximum(corners.max(axis=(0, 1)) * 1.05, 1)
        ax.set_facecolor("#eeeeee")
        writer.write(
            ax.text(0.98, 0.02, "", transform=ax.transAxes, ha="right", fontsize=7), writer.words("no photograph")
        )
    else:
        picture, size = photograph
        picture.thumbnail((_PIXELS, _PIXELS))
        ax.imshow(picture, extent=(0, size[0], size[1], 0))
    ax.set(xlim=(0, size[0]), ylim=(size[1], 0), xticks=[], yticks=[], aspect="equal", anchor="N")
    return size


def _write_names(ax: Axes, writer: TextWriter, names: list[tuple[Floats, str, str]], size: Floats) -> None:
    """Write each name at the top of its polygon, unless it would cover an earlier one."""
    line_height = max(size / _TILE) * 0.14  # in the boxes' units
    taken: list[tuple[float, float, float]] = []
    for polygon, name, colour in names:
        width = text.width(name) * line_height * 0.45
        x, y = polygon[polygon.sum(axis=1).argmin()].tolist()
        x = max(min(x, size[0] - width), 0)
        y = min(max(y, line_height), size[1])
        if all(abs(y - top) > line_height or x > right or x + width < left for left, right, top in taken):
            taken.append((x, x + width, y))
            box = {"facecolor": colour, "edgecolor": "none", "pad": 0.6}
            writer.write(ax.text(x, y, "", va="bottom", fontsize=6.5, color="black", bbox=box, clip_on=True), name)
