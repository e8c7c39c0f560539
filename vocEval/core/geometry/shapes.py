"""The geometry of a table's rows, whether they are upright or rotated. Their upright bounds are `table.box`."""

from typing import TypeAlias

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.geometry import rotated, upright
from vocEval.core.tables import Detections, GroundTruth

Table: TypeAlias = GroundTruth | Detections


def area(table: Table) -> Floats:
    """Shape (n,): the pixels in each box. An upright box with one inverted side has a negative area."""
    if table.corners is not None:
        return rotated.area(table.corners)
    with np.errstate(all="ignore"):
        return upright.area(table.box) if table.xywh is None else table.xywh[:, 2] * table.xywh[:, 3]


def outline(table: Table) -> Floats:
    """Shape (n, 4, 2): the corners of each box on the continuous plane, where a picture starts at 0."""
    if table.corners is not None:
        return table.corners.reshape(-1, 4, 2)
    continuous: Floats = table.box - np.array([1.0, 1.0, 0.0, 0.0])
    return continuous[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def paired_iou(
    a: Table, rows_a: Ints, b: Table, rows_b: Ints, *, continuous: bool = False, crowd: Flags | None = None
) -> Floats:
    """Shape (n,): the IoU of each of n rows of one table with one row of another.

    Args:
        a: The first table.
        rows_a: Shape (n,).
        b: The second table, with the same kind of boxes.
        rows_b: Shape (n,).
        continuous: Compute from `x y w h`, as COCO does. That changes only the last digit.
        crowd: Shape (n,). Where the row of `a` is a crowd, the result is the share of `b`'s box that it covers.
    """
    if a.corners is not None and b.corners is not None:
        return rotated.iou(a.corners.take(rows_a, axis=0), b.corners.take(rows_b, axis=0), crowd)
    with np.errstate(all="ignore"):
        if continuous:
            first, second = _continuous_columns(a, rows_a), _continuous_columns(b, rows_b)
        else:
            first, second = upright.as_columns(a.box, rows_a), upright.as_columns(b.box, rows_b)
        shared = upright.intersection(first, second, extra=0 if continuous else 1)
        union = first[4] + second[4] - shared
        if crowd is not None:
            union = np.where(crowd, second[4], union)
        iou: Floats = np.fmax(shared / union, 0)
    return iou


def _continuous_columns(table: Table, rows: Ints) -> Floats:
    """As `upright.as_columns`, on the continuous plane."""
    if table.xywh is None:
        box = table.box.take(rows, axis=0)
        x, y, (width, height) = box[:, 0] - 1, box[:, 1] - 1, upright.sides(box)
    else:
        x, y, width, height = table.xywh.take(rows, axis=0).T
    return np.array([x, y, x + width, y + height, np.abs(width * height)])
