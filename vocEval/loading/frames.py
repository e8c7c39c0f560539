"""Bring boxes as they are written into the tables' frame."""

from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Floats, Ints
from vocEval.core.geometry.rotated import corners_from_angle, enclosing_box
from vocEval.core.geometry.upright import looks_relative, to_corners
from vocEval.dataset.pictures import NOMINAL_SIDE
from vocEval.errors import InputError
from vocEval.raw.boxes import EXACT_XYWH, MAYBE_RELATIVE, RawBoxes, Schema, rectangles
from vocEval.raw.layouts import format_option, refuse_relative
from vocEval.raw.options import ANGLES, Options


class Conversion(NamedTuple):
    """How the numbers of one input become boxes."""

    relative: bool
    frame: str  # "devkit", "continuous" or "zero-based"
    angle: str | None  # the unit and sense of a fifth number; None if there is none, or it is always 0
    written_rotated: bool
    rotated: bool  # whether the table gets corners
    exact: bool  # whether the table keeps the `x y w h` as well

    @property
    def unit(self) -> str:
        """The unit of the input's numbers, in words."""
        return "relative to the image" if self.relative else "in pixels"

    def radians(self, raw: RawBoxes) -> Floats | None:
        """Each box's angle, clockwise; None if the boxes have none."""
        if self.angle is None or raw.box.shape[1] != 5:
            return None
        radians = np.radians(raw.box[:, 4]) if self.angle.startswith("deg") else raw.box[:, 4]
        return -radians if self.angle.endswith("ccw") else radians

    def corners(self, raw: RawBoxes, image: Ints, size: Floats) -> Floats:
        """Each row's `x1 y1 x2 y2` or eight corners in pixels, still in the input's own frame."""
        box, shape = raw.box, raw.schema.layout.shape
        numbers = box[:, :4] if box.shape[1] == 5 else box
        with np.errstate(over="ignore", invalid="ignore"):  # The caller reports what is not finite, with its place.
            if self.relative:
                known = (size > 0).all(axis=1, keepdims=True)
                numbers = numbers * np.tile(np.where(known, size, NOMINAL_SIDE)[image], numbers.shape[1] // 2)
            if shape != "corners":
                numbers = to_corners(numbers, shape)
            if (radians := self.radians(raw)) is not None:
                centre, sides = (numbers[:, :2] + numbers[:, 2:]) / 2, numbers[:, 2:] - numbers[:, :2]
                numbers = corners_from_angle(np.column_stack([centre, sides, radians]))
        if self.frame != "devkit" and np.may_share_memory(numbers, box):
            return numbers.copy()  # `to_frame` will shift them.
        return numbers

    def to_frame(self, corners: Floats) -> Floats:
        """What a table takes as `box`, made in place. Rotated boxes stay as they are given, on a continuous plane."""
        if self.rotated:
            return corners if corners.shape[1] == 8 else rectangles(corners)
        box = enclosing_box(corners) if corners.shape[1] == 8 else corners
        if self.frame == "continuous":
            box[:, 0] += 1
            box[:, 1] += 1
        elif self.frame == "zero-based":
            box += 1
        return box


def settle_conversion(
    schema: Schema, sample: Floats, turned: bool, options: Options, bare: str, where: str, scored: bool
) -> Conversion:
    """Decide how an input's boxes are converted.

    Args:
        sample: Some of its boxes, as written.
        turned: Whether any box has an angle other than 0.
        bare: The frame that bare corners take.
    """
    layout = schema.layout
    finite = np.nan_to_num(sample)
    relative = layout.relative or "rel" in options.switches
    relative = relative or (MAYBE_RELATIVE in schema.notes and looks_relative(finite[:, :4]))
    refuse_relative(finite, layout._replace(relative=relative), where, scored)
    angle = (options.angle or schema.angle) if sample.shape[1] == 5 else None
    if turned and angle is None:
        raise InputError(
            f"{where} has an angle for each rotated box, but nothing says its unit and sense. Pass "
            f"{format_option(scored)} with one of {', '.join(ANGLES)}: degrees or radians, and clockwise or "
            "counter-clockwise as the picture is seen. mmrotate and Ultralytics have rad-cw, CVAT deg-cw, and "
            "Detectron2 deg-ccw."
        )
    if options.frame:
        frame = options.frame
    elif relative:
        frame = "continuous"
    elif schema.frame == "bare":
        frame = bare
    else:
        frame = schema.frame
    written_rotated = layout.shape == "corners" or angle is not None
    rotated = written_rotated if options.boxes is None else options.boxes == "rotated"
    is_plain = layout.shape == "xywh" and frame == "continuous" and not (relative or rotated or written_rotated)
    return Conversion(relative, frame, angle, written_rotated, rotated, is_plain and EXACT_XYWH in schema.notes)


def is_turned(raw: RawBoxes) -> bool:
    """Whether any box has an angle other than 0."""
    return raw.box.shape[1] == 5 and bool(raw.box[:, 4].any())
