"""Bring boxes as they are written into the tables' frame."""

from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Floats, Ints
from vocEval.core.geometry.rotated import corners_from_angle, enclosing_box
from vocEval.core.geometry.upright import from_continuous, looks_relative, to_corners
from vocEval.dataset.pictures import NOMINAL_SIDE
from vocEval.errors import InputError
from vocEval.raw.boxes import EXACT_XYWH, MAYBE_RELATIVE, RawBoxes, Schema, rectangles
from vocEval.raw.layouts import format_option, refuse_relative
from vocEval.raw.options import ANGLES, Options


class Conversion(NamedTuple):
    """How the numbers of one input become boxes."""

    shape: str  # as in `Layout`
    relative: bool
    frame: str  # "devkit", "continuous" or "zero-based"
    angle: str | None  # the unit and sense of a fifth number; None if there is none, or it is always 0
    rotated: bool  # whether the table gets corners
    exact: bool  # whether the table keeps the `x y w h` as well

    @property
    def unit(self) -> str:
        """The unit of the input's numbers, in words."""
        return "relative to the image" if self.relative else "in pixels"

    @property
    def changes_nothing(self) -> bool:
        """Whether the numbers are upright boxes in the tables' own frame already."""
        return (self.shape, self.frame) == ("xyxy", "devkit") and not (self.relative or self.angle or self.rotated)

    def radians(self, box: Floats) -> Floats | None:
        """Each box's angle, clockwise; None if the boxes have none."""
        if self.angle is None or box.shape[1] != 5:
            return None
        radians = np.radians(box[:, 4]) if self.angle.startswith("deg") else box[:, 4]
        return -radians if self.angle.endswith("ccw") else radians

    def corners(self, box: Floats, image: Ints, size: Floats) -> Floats:
        """Each row's `x1 y1 x2 y2` or eight corners in pixels, still in the input's own frame."""
        numbers = box[:, :4] if box.shape[1] == 5 else box
        with np.errstate(over="ignore", invalid="ignore"):  # The caller reports what is not finite, with its place.
            if self.relative:
                sides = size.take(image, axis=0, mode="clip")
                sides[(sides[:, 0] <= 0) | (sides[:, 1] <= 0)] = NOMINAL_SIDE
                numbers = numbers * np.tile(sides, numbers.shape[1] // 2)
            if self.shape != "corners":
                numbers = to_corners(numbers, self.shape)
            if (radians := self.radians(box)) is not None:
                centre, sides = (numbers[:, :2] + numbers[:, 2:]) / 2, numbers[:, 2:] - numbers[:, :2]
                numbers = corners_from_angle(np.column_stack([centre, sides, radians]))
        return numbers

    def to_frame(self, corners: Floats) -> Floats:
        """What a table takes as `box`. Rotated boxes stay as they are given, on a continuous plane."""
        if self.rotated:
            return corners if corners.shape[1] == 8 else rectangles(corners)
        box = enclosing_box(corners) if corners.shape[1] == 8 else corners
        if self.frame == "continuous":
            return from_continuous(box, "xyxy")
        return box + 1 if self.frame == "zero-based" else box


def settle_conversion(
    schema: Schema, sample: Floats, turned: bool, options: Options, where: str, *, bare: str, scored: bool
) -> Conversion:
    """Decide how an input's boxes are converted.

    Args:
        sample: Some of its boxes, as written.
        turned: Whether any box has an angle other than 0.
        bare: The frame that bare corners take.
        scored: Whether the boxes are detections.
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
    is_cocos = layout.shape == "xywh" and frame == "continuous" and not (relative or rotated or written_rotated)
    return Conversion(layout.shape, relative, frame, angle, rotated, exact=is_cocos and EXACT_XYWH in schema.notes)


def is_turned(raw: RawBoxes) -> bool:
    """Whether any box has an angle other than 0."""
    return raw.box.shape[1] == 5 and bool(raw.box[:, 4].any())
