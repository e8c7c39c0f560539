"""The ways in which a row's numbers describe a box, and which of them the numbers allow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.core.geometry.upright import fractional, inverted, looks_relative, to_corners
from vocEval.parsing.problems import Refusal
from vocEval.parsing.text import Lines
from vocEval.raw.columns import box_roles, header_roles

_FIELDS = {"xyxy": "x1 y1 x2 y2", "xywh": "x y w h", "cxcywh": "cx cy w h", "corners": "x1 y1 ... x4 y4"}


class Layout(NamedTuple):
    """The shape of a box's numbers, their unit, and on which side of them the score stands."""

    shape: str = "xyxy"
    relative: bool = False
    score_last: bool = False

    def name(self, scored: bool = True) -> str:
        """As the format options spell it."""
        if self.shape == "cxcywh" and self.relative and (self.score_last or not scored):
            return "yolo"
        unit = "-rel" if self.relative else ""
        return f"{self.shape}{unit}-score" if self.score_last and scored else f"{self.shape}{unit}"

    def fields(self, scored: bool) -> str:
        """The numbers of a row, for people."""
        if not scored:
            return _FIELDS[self.shape]
        return f"{_FIELDS[self.shape]} score" if self.score_last else f"score {_FIELDS[self.shape]}"

    def split(self, values: Floats) -> tuple[Floats, Floats]:
        """The boxes and the scores of rows that hold both."""
        return (values[:, :-1], values[:, -1]) if self.score_last else (values[:, 1:], values[:, 0])


XYXY = Layout()
CORNERS = Layout("corners")
YOLO = Layout("cxcywh", relative=True, score_last=True)
_UPRIGHT = [
    Layout(shape, relative, score_last)
    for shape in ("xyxy", "xywh", "cxcywh")
    for relative in (False, True)
    for score_last in (False, True)
]
LAYOUTS = {layout.name(): layout for layout in _UPRIGHT} | {"cxcywh-rel-score": YOLO}


def format_option(scored: bool) -> str:
    """The option that decides for detections, or for ground truth."""
    return "--detection-format" if scored else "--truth-format"


def refuse_relative(box: Floats, layout: Layout, place: str, scored: bool) -> None:
    """Stop at boxes in 0..1 that are about to be read as pixels."""
    if not layout.relative and looks_relative(box[:, :4]):
        relative = "rel" if layout.shape == "corners" else layout._replace(relative=True).name(scored)
        if layout.shape == "xywh":
            relative += f", or {Layout('cxcywh', True).name(scored)} if x and y are the centre"
        raise Refusal(
            "Boxes lie in 0..1 but are read as pixels, where they would all overlap. If they are relative "
            f"(normalised), pass {format_option(scored)} {relative}.",
            place,
        )


def refuse_relative_files(box: Floats, layout: Layout, place: Lines, scored: bool) -> None:
    """Stop at one file of relative boxes among files of pixels."""
    if layout.relative:
        return
    small = fractional(box[:, :4])
    if not small.any():
        return
    bounds = place.bounds()
    for block in np.unique(np.searchsorted(bounds, np.flatnonzero(small), side="right") - 1).tolist():
        refuse_relative(box[bounds[block] : bounds[block + 1]], layout, place.paths[block], scored)


def refuse_scores_in_boxes(values: Floats, place: str) -> None:
    """Stop at rows of `x1 y1 x2 y2 score` that are about to be read as `score x1 y1 x2 y2`."""
    sample = values[:: len(values) // 256 + 1]
    if not len(sample) or sample[:, 0].max() <= 1:
        return
    # A last column in 0..1 after one of pixels gives scores away. Scores in percent show as inverted boxes instead.
    fractions = 0 <= sample[:, -1].min() <= sample[:, -1].max() <= 1 and sample[:, -2].max() > 3
    percents = len(sample) >= 10 and inverted(sample[:, 1:5]).mean() > 0.5 and not inverted(sample[:, :4]).any()
    if fractions or (percents and sample.shape[1] == 5):
        raise Refusal(
            "The numbers of each line fit a box followed by a score, and not a score followed by a box. If the "
            "score comes last, pass --detection-format xyxy-score (or xywh-score); if not, xyxy.",
            place,
        )


def refuse_sizes_as_corners(box: Floats, place: str, scored: bool) -> None:
    """Stop at `x y w h` that is about to be read as corners."""
    backwards = inverted(box)
    option = format_option(scored)
    # Among detections a few are normal, and among objects the odd one was dragged backwards.
    if backwards.sum() >= 3 and backwards.mean() > 0.2 and (box[:, 2:] >= 0).all():
        raise Refusal(
            f"Read as corners, {backwards.mean():.0%} of the boxes end before they begin, so they seem to be "
            f"`x y w h` (width and height). If so, pass {option} xywh; if they are corners, {option} xyxy.",
            place,
        )


def refuse_other_relative_layout(values: Floats, place: str, scored: bool) -> None:
    """Stop at relative numbers that fit another layout much better than YOLO's."""
    if not len(values):
        return
    sample = values[:: len(values) // 4096 + 1]
    option = format_option(scored)

    def misfit(layout: Layout) -> float:
        """The share of boxes that are inside out or reach well beyond the image."""
        corners = to_corners(layout.split(sample)[0] if scored else sample, layout.shape)
        return float(np.mean(inverted(corners) | (np.abs(corners - 0.5) > 0.53).any(axis=1)))

    if misfit(YOLO) <= 0.1:
        return
    # Without scores, the layouts that differ only in the score's side are the same.
    best = min((one for one in _UPRIGHT if one.relative and (scored or one.score_last)), key=misfit)
    if misfit(best) < misfit(YOLO) / 4:
        raise Refusal(
            f"Read as YOLO's `{YOLO.fields(scored)}`, {misfit(YOLO):.0%} of the boxes leave the image; they fit "
            f"as `{best.fields(scored)}`. Pass {option} {best.name(scored)}, or {option} yolo to insist.",
            place,
        )


def check_headers(headers: Sequence[tuple[str, list[str]]], layout: Layout, scored: bool) -> None:
    """Stop at a header row that names other columns than those about to be read."""
    for place, words in headers:
        roles = header_roles(words)
        box = box_roles(roles)
        if box is None:
            continue
        shape, names = box
        columns = [roles[role] for role in names]
        if columns != sorted(columns):
            raise Refusal(f"A header has the box in another order than `{_FIELDS[shape]}`. Reorder the columns.", place)
        if names[0] == "x" and layout.shape == "cxcywh":  # YOLO's users call the centre x and y.
            shape = "cxcywh"
        last = roles["score"] > columns[0] if scored and "score" in roles else layout.score_last
        stated = Layout(shape, layout.relative, last)
        if stated != layout:
            raise Refusal(
                f"A header says `{stated.fields(scored)}`, but the lines are read as `{layout.fields(scored)}`. "
                f"Pass {format_option(scored)} {stated.name(scored)}.",
                place,
            )
