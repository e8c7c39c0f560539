"""Gather raw columns one object at a time, for the formats that are read as trees."""

from collections.abc import Sequence

import numpy as np

from vocEval.core.arrays import Ints
from vocEval.core.geometry.rotated import corners_from_angle
from vocEval.parsing.categorical import Categorical, encode
from vocEval.parsing.problems import Place
from vocEval.raw.boxes import RawBoxes, Schema, rectangles
from vocEval.raw.layouts import CORNERS


class ObjectList:
    """The images of some annotations, each followed by its objects."""

    def __init__(self) -> None:
        self._images: list[str] = []
        self._where: list[str] = []
        self._sizes: list[tuple[float, float]] = []
        self._objects: list[tuple[int, str, bool, bool]] = []
        self._boxes: list[Sequence[float]] = []

    def add_image(self, name: str, where: str, width: object = 0, height: object = 0) -> None:
        """Start an image, which stands in the file `where`. A size that is no number is unknown."""
        self._images.append(name)
        self._where.append(where)
        self._sizes.append(image_size(width, height))

    def add(self, label: str, box: Sequence[float], difficult: bool = False, truncated: bool = False) -> None:
        """Add an object to the last image: `x1 y1 x2 y2`, or the eight corners of a rotated box."""
        self._objects.append((len(self._images) - 1, label.strip(), difficult, truncated))
        self._boxes.append(tuple(box))

    def raw(self, schema: Schema) -> RawBoxes:
        """The columns. If any box is rotated, all have corners."""
        image, label, difficult, truncated = zip(*self._objects, strict=True) if self._objects else ((), (), (), ())
        if any(len(box) == 8 for box in self._boxes):
            schema = schema._replace(layout=CORNERS)
            box = np.array([one if len(one) == 8 else rectangles(np.array([one]))[0] for one in self._boxes], float)
        else:
            box = np.array(self._boxes, float).reshape(-1, 4)
        code = np.array(image, np.int32)
        return RawBoxes(
            schema,
            Categorical(self._images, code),
            encode(list(label)),
            box,
            object_place(self._where, code),
            {"difficult": np.array(difficult, bool), "truncated": np.array(truncated, bool)},
            image_columns={"size": np.array(self._sizes, float).reshape(-1, 2)},
        )


def object_place(where: Sequence[str], image: Ints) -> Place:
    """Names a row by its image's file, and its number among that image's objects."""
    return lambda row: f"{where[image[row]]}, object {row - np.searchsorted(image, image[row]) + 1}"


def image_size(width: object, height: object) -> tuple[float, float]:
    """Width and height, or zeros: a field that scoring does not need is never fatal."""
    try:
        size = float(str(width)), float(str(height))
    except ValueError:
        return 0.0, 0.0
    return size if 0 < size[0] < np.inf and 0 < size[1] < np.inf else (0.0, 0.0)


def turned(box: Sequence[float], degrees: float) -> Sequence[float]:
    """An upright box that is turned clockwise about its centre, as in CVAT. Unturned, it stays upright."""
    if degrees % 360 == 0:
        return box
    x1, y1, x2, y2 = box
    return with_angle([(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, np.radians(degrees)])


def with_angle(box: Sequence[float]) -> Sequence[float]:
    """The corners of `cx cy w h radians`."""
    return list(corners_from_angle(np.array([box], float))[0])


def enclosing(x: Sequence[float], y: Sequence[float]) -> Sequence[float]:
    """The upright box around the points of an outline."""
    return min(x), min(y), max(x), max(y)
