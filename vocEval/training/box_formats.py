"""The ways in which frameworks spell a box, and how each becomes a table's `box`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Floats
from vocEval.core.geometry.upright import looks_relative
from vocEval.errors import InputError

RELATIVE = ("xyxy-rel", "xywh-rel", "cxcywh-rel")
BOX_FORMATS = ("voc", "xyxy", "xywh", "cxcywh", *RELATIVE)
HUGGING_FACE = "cxcywh-rel"

# Detectors do not clip relative boxes to 0..1, but none reaches this far.
_SURELY_PIXELS = 4


def check_format(name: str, box_format: str | None) -> None:
    """Refuse an argument that names no box format."""
    if box_format is not None and box_format not in BOX_FORMATS:
        raise InputError(f"{name} must be one of {', '.join(BOX_FORMATS)}; got {box_format!r}")


def check_width(box: NDArray[Any], box_format: str) -> None:
    """Refuse five columns under a format that says they are no centre, size and angle in pixels."""
    if box.shape[1] == 5 and box_format not in ("", "cxcywh"):
        raise InputError(
            f"boxes have 5 columns, which do not fit the box format {box_format!r}. Take off a column of scores or "
            "labels; for rotated boxes of `cx cy w h radians` in pixels, leave the format out."
        )


def refuse_relative(side: str, box: Floats) -> None:
    """Refuse boxes in 0..1 that were given as pixels. With the devkit's `+ 1` they would all overlap."""
    if looks_relative(box[:, :4]):
        argument = "target_box_format" if side == "targets" else "box_format"
        raise InputError(
            f"the boxes of {side} must be in pixels, but the values lie in 0..1, such as {box[0].tolist()}. For "
            f"relative (normalised) boxes, set {argument} to one of {', '.join(RELATIVE)}."
        )


def to_pixels(box: NDArray[Any], image_size: Floats) -> Floats:
    """Scale relative boxes of shape (n, 4) or (n, 8) to an image of this height and width."""
    if box.max(axis=1).min() > _SURELY_PIXELS:
        raise InputError(
            f"boxes should be relative, in 0..1, but seem to be pixels, such as {box[0].tolist()}. Name their "
            "format with box_format or target_box_format."
        )
    scaled: Floats = (box.reshape(-1, 2) * image_size[::-1]).reshape(box.shape)
    return scaled


def to_xywh(box: Floats, layout: str, float32: bool) -> Floats:
    """The `x y w h` that COCO's tools would be given for boxes in `xyxy`, `xywh` or `cxcywh`.

    torchmetrics and Detectron2 work out the width in the boxes' own precision. So does this function, because the
    last digit decides an IoU that lies exactly on a threshold.
    """
    xywh: Floats = box.astype(np.float32) if float32 else box.copy()
    if layout == "cxcywh":
        centre, half = xywh[:, :2], xywh[:, 2:] / 2
        xywh = np.hstack([centre - half, centre + half])
    if layout != "xywh":
        xywh[:, 2] -= xywh[:, 0]
        xywh[:, 3] -= xywh[:, 1]
    return xywh
