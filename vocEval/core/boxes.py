"""Box geometry in the devkit's frame: `(x1, y1, x2, y2)`, 1-based, both ends included."""

import numpy as np

from vocEval.core.arrays import Flags, Floats


def sides(box: Floats) -> tuple[Floats, Floats]:
    """Width and height of boxes of shape (n, 4)."""
    return box[:, 2] - box[:, 0] + 1, box[:, 3] - box[:, 1] + 1


def area(box: Floats) -> Floats:
    """Pixels in each of boxes of shape (n, 4)."""
    width, height = sides(box)
    width *= height
    return width


def shared_length(low: Floats, high: Floats, other_low: Floats, other_high: Floats) -> Floats:
    """Pixels that two ranges have in common along one axis; 0 or less when they are apart."""
    length: Floats = np.minimum(high, other_high)
    length -= np.maximum(low, other_low)
    length += 1
    return length


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union of each row of `a` with the same row of `b`, both of shape (n, 4).

    >>> iou(np.array([[1.0, 1, 4, 4]]), np.array([[1.0, 1, 3, 3]])).tolist()
    [0.5625]
    """
    # An inverted box can have a union of 0, and a wild one can overflow. fmax turns those nans into 0.
    with np.errstate(all="ignore"):
        shared = np.maximum(shared_length(a[:, 0], a[:, 2], b[:, 0], b[:, 2]), 0)
        shared *= np.maximum(shared_length(a[:, 1], a[:, 3], b[:, 1], b[:, 3]), 0)
        union = area(a)
        union += area(b)
        union -= shared
        shared /= union
    result: Floats = np.fmax(shared, 0, out=shared)
    return result


def inverted(box: Floats) -> Flags:
    """Which boxes have a far corner that lies before the near one."""
    return (box[:, 2] < box[:, 0]) | (box[:, 3] < box[:, 1])


def to_corners(box: Floats, shape: str) -> Floats:
    """Corners from `xyxy`, `xywh` or `cxcywh`, with `x2 = x1 + w`. Only `xyxy` is returned uncopied."""
    if shape == "xyxy":
        return box
    corners = box.copy()
    for axis in (0, 1):
        if shape == "cxcywh":
            corners[:, axis] -= box[:, axis + 2] / 2
        corners[:, axis + 2] += corners[:, axis]
    return corners


def from_continuous(box: Floats, shape: str) -> Floats:
    """Bring boxes on a continuous plane (COCO, YOLO, torchvision) into the frame, keeping their size."""
    framed: Floats = to_corners(box, shape) + np.array([1.0, 1.0, 0.0, 0.0])
    return framed


def looks_relative(box: Floats) -> bool:
    """Whether these are fractions of the image's size rather than pixels.

    It goes by the majority of a sample, because detectors neither clip their boxes to 0..1 nor
    leave out rows of padding.
    """
    sample = box[:: len(box) // 128 + 1]
    small = sample[np.abs(sample).max(axis=1, initial=0) <= 1.5]
    fractions = np.count_nonzero(((small < 1) & (small != np.round(small))).any(axis=1))
    return bool(fractions > len(sample) - len(small))
