"""Box geometry in the devkit's frame: `(x1, y1, x2, y2)`, 1-based, both ends included."""

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, blocks

_CACHED = 1 << 13  # This many boxes stay in the CPU's cache while their columns are read one by one.


def sides(box: Floats) -> tuple[Floats, Floats]:
    """Width and height of boxes of shape (n, 4)."""
    return box[:, 2] - box[:, 0] + 1, box[:, 3] - box[:, 1] + 1


def area(box: Floats) -> Floats:
    """Pixels in each of boxes of shape (n, 4)."""
    pixels = np.empty(len(box))
    for block in blocks(len(box), _CACHED):
        np.multiply(*sides(box[block]), out=pixels[block])
    return pixels


def as_columns(box: Floats, rows: Ints) -> Floats:
    """Some rows of boxes as shape (5, n), with their areas last: the fastest form for `intersection`."""
    columns = np.empty((5, len(rows)))
    with np.errstate(all="ignore"):
        for block in blocks(len(rows), _CACHED):
            part = columns[:4, block]
            part[:] = box.take(rows[block], axis=0).T
            # An inverted box overlaps nothing, whatever its area.
            np.abs(np.multiply(*sides(part.T)), out=columns[4, block])
    return columns


def intersection(a: Floats, b: Floats, extra: int = 1, scratch: Floats | None = None) -> Floats:
    """The area that boxes from `as_columns` share, broadcast against each other.

    Where they do not overlap, the value is not positive: 0, negative, or `nan` for wild corners.

    Args:
        a: Shape (5, ...).
        b: Shape (5, ...).
        extra: What a side has beyond `x2 - x1`: 1 in the devkit's frame, and 0 on a continuous plane.
        scratch: Shape (4, ...), memory to work in. The result is a part of it.

    >>> both = as_columns(np.array([[1, 1, 4, 4], [1, 1, 3, 3]]), np.arange(2))
    >>> intersection(both[:, :1], both).tolist()
    [16.0, 9.0]
    """
    if scratch is None:
        scratch = np.empty((4, *np.broadcast_shapes(a.shape[1:], b.shape[1:])))
    size = np.minimum(a[2:4], b[2:4], out=scratch[:2])
    size -= np.maximum(a[:2], b[:2], out=scratch[2:])
    size += extra
    shared: Floats = size[0]
    shared *= shared > 0  # A negative width becomes 0, so that it cannot cancel the sign of a negative height.
    shared *= size[1]
    return shared


def inverted(box: Floats) -> Flags:
    """Which boxes have a far corner that lies before the near one."""
    return (box[:, 2] < box[:, 0]) | (box[:, 3] < box[:, 1])


def to_corners(box: Floats, shape: str) -> Floats:
    """Corners from `xyxy`, `xywh` or `cxcywh`, with `x2 = x1 + w`. Only `xyxy` is returned uncopied."""
    if shape == "xyxy":
        return box
    corners = box.copy()
    with np.errstate(over="ignore", invalid="ignore"):  # The loaders report what is not finite, with its place.
        for axis in (0, 1):
            if shape == "cxcywh":
                corners[:, axis] -= box[:, axis + 2] / 2
            corners[:, axis + 2] += corners[:, axis]
    return corners


def from_continuous(box: Floats, shape: str) -> Floats:
    """Bring boxes on a continuous plane (COCO, YOLO, torchvision) into the frame, keeping their size."""
    framed = to_corners(box, shape).astype(np.float64)
    for axis in (0, 1):
        framed[:, axis] += 1
    return framed


def fractional(box: Floats) -> Flags:
    """Which boxes look like fractions of the image's size. Detectors do not clip them to 0..1."""
    rows = np.flatnonzero(np.abs(box[:, 2]) <= 1.5)
    small, result = box[rows], np.zeros(len(box), bool)
    has_fraction = ((small < 1) & (small != np.round(small))).any(axis=1)
    result[rows] = (np.abs(small) <= 1.5).all(axis=1) & has_fraction
    return result


def looks_relative(box: Floats) -> bool:
    """Whether most of a sample of the boxes are `fractional`. Rows of padding have no say."""
    sample = box[:: len(box) // 128 + 1]
    inside = np.abs(sample) <= 1.5
    if np.count_nonzero(inside) < 4:
        return False
    in_pixels = ~inside.all(axis=1)
    return bool(fractional(sample).sum() > in_pixels.sum())
