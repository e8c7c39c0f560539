"""Rotated boxes, as the four corners of a quadrilateral on a continuous plane.

A quadrilateral stands for the region that its edges enclose, in either winding. A self-crossing one encloses
two triangles. A flat one encloses nothing, so it overlaps nothing.
"""

import numpy as np

from vocEval.core.arrays import Flags, Floats, blocks

_BLOCK = 4096  # This many pairs keep the arrays of their 16 pairs of edges in the processor's cache.
_DECIMALS = 11  # Later digits of an IoU are rounding errors.
_TINY = 1e-300  # Added to a divisor, this turns 0 / 0 into 0 and changes nothing else.


def corners_from_angle(box: Floats) -> Floats:
    """Corners of shape (n, 8) from rows of `cx cy w h radians`. The w axis is (cos a, sin a), with y down.

    >>> corners_from_angle(np.array([[5.0, 5, 4, 2, 0]])).tolist()
    [[3.0, 4.0, 7.0, 4.0, 7.0, 6.0, 3.0, 6.0]]
    """
    centre = box[:, :2]
    cos, sin = np.cos(box[:, 4]), np.sin(box[:, 4])
    along = np.column_stack([cos, sin]) * box[:, 2:3] / 2
    across = np.column_stack([-sin, cos]) * box[:, 3:4] / 2
    return np.hstack(
        [centre - along - across, centre + along - across, centre + along + across, centre - along + across]
    )


def enclosing_box(corners: Floats) -> Floats:
    """The upright `x1 y1 x2 y2` around each quadrilateral, on the same plane."""
    x, y = corners[:, 0::2], corners[:, 1::2]
    return np.column_stack([x.min(axis=1), y.min(axis=1), x.max(axis=1), y.max(axis=1)])


def area(corners: Floats) -> Floats:
    """The area that each quadrilateral of shape (n, 8) encloses.

    >>> area(np.array([[0.0, 0, 4, 0, 4, 2, 0, 2], [0, 0, 4, 0, 0, 2, 4, 2]])).tolist()
    [8.0, 4.0]
    """
    with np.errstate(all="ignore"):
        points = _points(corners)
        enclosed = np.abs(_signed_area(points))
        crossed = _self_crossing(points)
        enclosed[crossed] = np.abs(_signed_area(_untwisted(points[:, :, crossed])))
    return enclosed


def irregular(corners: Floats) -> Flags:
    """Which quadrilaterals of shape (n, 8) are self-crossing or flat.

    >>> irregular(np.array([[0.0, 0, 4, 0, 4, 2, 0, 2], [0, 0, 4, 0, 0, 2, 4, 2], [0, 0, 1, 1, 2, 2, 3, 3]])).tolist()
    [False, True, True]
    """
    with np.errstate(all="ignore"):
        points = _points(corners)
        flags: Flags = _self_crossing(points) | (_signed_area(points) == 0)
    return flags


def iou(a: Floats, b: Floats, crowd: Flags | None = None) -> Floats:
    """Intersection over union of each quadrilateral in `a` with the one in the same row of `b`.

    Args:
        a: Shape (n, 8).
        b: Shape (n, 8).
        crowd: Shape (n,). Where `a` is a crowd, the intersection is divided by the area of `b`, as in COCO's rule.

    Returns:
        Shape (n,), from 0 to 1. The values are rounded to 11 decimals, so that shapes that only touch give
        exactly 0, equal shapes give exactly 1, and a half is exactly 0.5.

    >>> iou(np.array([[0.0, 0, 4, 0, 4, 4, 0, 4]]), np.array([[2.0, 0, 4, 2, 2, 4, 0, 2]])).tolist()
    [0.5]
    """
    areas = np.empty((3, len(a)))
    with np.errstate(all="ignore"):
        for block in blocks(len(a), _BLOCK):
            areas[:, block] = _quadrilateral_areas(_points(a[block]), _points(b[block]))
        shared, area_a, area_b = areas
        union = area_a + area_b - shared
        if crowd is not None:
            union = np.where(crowd, area_b, union)
        ratio = shared / union
    # Two flat shapes give 0 / 0, and corners beyond 1e150 overflow.
    return np.where(np.isfinite(ratio), ratio.round(_DECIMALS), 0.0)


def _points(corners: Floats) -> Floats:
    """Corners as shape (2, 4, n): x and y, of each corner, of each quadrilateral."""
    return np.ascontiguousarray(corners.reshape(-1, 4, 2).T, dtype=float)


def _following(points: Floats) -> Floats:
    """The next point round each polygon of shape (2, points, n)."""
    return np.concatenate([points[:, 1:], points[:, :1]], axis=1)


def _cross(u: Floats, v: Floats) -> Floats:
    product: Floats = u[0] * v[1] - u[1] * v[0]
    return product


def _signed_area(points: Floats) -> Floats:
    """The shoelace formula. The sign tells the winding, and an area within the corners' rounding error is 0."""
    spokes = points[:, 1:] - points[:, :1]
    signed = _cross(spokes[:, :-1], spokes[:, 1:]).sum(axis=0) / 2
    error = 1e-15 * np.abs(points).max(axis=(0, 1)) * np.abs(spokes).max(axis=(0, 1))
    return np.where(np.abs(signed) > error, signed, 0.0)


def _turns(points: Floats) -> Floats:
    """Shape (4, n), positive or negative as a quadrilateral turns one way or the other at the end of each edge."""
    edges = _following(points) - points
    return _cross(edges, _following(edges))


def _self_crossing(points: Floats) -> Flags:
    """A self-crossing quadrilateral turns twice each way. A convex or concave one turns one way at least thrice."""
    turns = _turns(points)
    crossed: Flags = (turns[0] * turns[2] < 0) & (turns[1] * turns[3] < 0)
    return crossed


def _untwisted(points: Floats) -> Floats:
    """Each quadrilateral as a polygon of six points that winds one way round the same region."""
    # The corners are first numbered so that, if two edges cross, they are the first and the third.
    turns = _turns(points)
    points = np.where(turns[0] * turns[1] < 0, _following(points), points)
    p, q, r, s = points.swapaxes(0, 1)
    crossing = p + (q - p) * (_cross(r - p, s - r) / _cross(q - p, s - r))
    two_triangles = np.stack([p, crossing, r, q, crossing, s], axis=1)
    return np.where(_self_crossing(points), two_triangles, points[:, [0, 1, 2, 3, 3, 3]])


def _quadrilateral_areas(a: Floats, b: Floats) -> Floats:
    """`_polygon_areas` for quadrilaterals, of which a few may be self-crossing."""
    areas = _polygon_areas(a, b)
    crossed = _self_crossing(a) | _self_crossing(b)
    if crossed.any():
        areas[:, crossed] = _polygon_areas(_untwisted(a[:, :, crossed]), _untwisted(b[:, :, crossed]))
    return areas


def _polygon_areas(a: Floats, b: Floats) -> Floats:
    """Shape (3, n): the area that each pair of polygons shares, that of `a`, and that of `b`.

    A vertical line cuts the polygons in intervals [a1, a2] and [b1, b2], which share the length
    (|a1 - b2| + |a2 - b1| - |a1 - b1| - |a2 - b2|) / 2. The ends lie on edges, and an edge runs left or right as it
    is an upper or a lower end. So the shared area is half the sum of the areas between each edge of `a` and each
    edge of `b`, signed by their directions. Shared edges and concave shapes are no special cases.
    """
    signed_a, signed_b = _signed_area(a), _signed_area(b)
    origin = a[:, :1]  # Small coordinates keep more digits.
    a, b = a - origin, b - origin
    between = _area_between(_edges(a)[:, :, None], _edges(b)[:, None, :]).sum(axis=(0, 1))
    area_a, area_b = np.abs(signed_a), np.abs(signed_b)
    shared = -np.sign(signed_a * signed_b) * between / 2
    return np.array([shared.clip(0, np.minimum(area_a, area_b)), area_a, area_b])


def _edges(points: Floats) -> Floats:
    """Shape (6, edges, n): each edge's start x and y, slope, least and greatest x, and direction along x."""
    (x, y), (end_x, end_y) = points, _following(points)
    run = end_x - x
    slope = np.where(run == 0, 0.0, (end_y - y) / run)
    return np.array([x, y, slope, np.minimum(x, end_x), np.maximum(x, end_x), np.sign(run)])


def _area_between(a: Floats, b: Floats) -> Floats:
    """The area between `_edges` where one lies above the other, negative if they run in opposite directions."""
    x_a, y_a, slope_a, left_a, right_a, direction_a = a
    x_b, y_b, slope_b, left_b, right_b, direction_b = b
    left, right = np.maximum(left_a, left_b), np.minimum(right_a, right_b)
    offset = y_a - y_b
    left_gap = offset + (left - x_a) * slope_a - (left - x_b) * slope_b
    right_gap = offset + (right - x_a) * slope_a - (right - x_b) * slope_b
    # The region is a trapezoid. Where the edges cross, the gaps differ in sign and it is two triangles.
    heights = np.abs(left_gap) + np.abs(right_gap)
    mean_height = heights / 2 + np.minimum(left_gap * right_gap, 0) / (heights + _TINY)
    between: Floats = mean_height * np.maximum(right - left, 0) * direction_a * direction_b
    return between
