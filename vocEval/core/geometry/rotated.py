"""Rotated boxes, as the four corners of a quadrilateral on a continuous plane."""

import numpy as np

from vocEval.core.arrays import Floats


def corners_from_angle(box: Floats) -> Floats:
    """Corners of shape (n, 8) from rows of `cx cy w h radians`. The w axis is (cos a, sin a), with y down.

    >>> corners_from_angle(np.array([[5.0, 5, 4, 2, 0]])).tolist()
    [[3.0, 4.0, 7.0, 4.0, 7.0, 6.0, 3.0, 6.0]]
    """
    centre, cos, sin = box[:, :2], np.cos(box[:, 4]), np.sin(box[:, 4])
    along = np.column_stack([cos, sin]) * box[:, 2:3] / 2
    across = np.column_stack([-sin, cos]) * box[:, 3:4] / 2
    return np.hstack(
        [centre - along - across, centre + along - across, centre + along + across, centre - along + across]
    )


def enclosing_box(corners: Floats) -> Floats:
    """The upright `x1 y1 x2 y2` around each quadrilateral, on the same plane."""
    x, y = corners[:, 0::2], corners[:, 1::2]
    return np.column_stack([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)])
