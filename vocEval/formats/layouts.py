"""The ways in which a row's numbers describe a box, and which of them the numbers allow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.core.geometry.upright import inverted, looks_relative, to_corners
from vocEval.errors import InputError
from vocEval.formats.columns import BOX_COLUMNS, box_roles, find_roles
from vocEval.formats.problems import Refusal

_FIELDS = {"xyxy": "x1 y1 x2 y2", "xywh": "x y w h", "cxcywh": "cx cy w h"}


class Layout(NamedTuple):
    """The shape of four numbers, their unit, and on which side of them the score stands."""

    shape: str = "xyxy"
    relative: bool = False
    score_last: bool = False

    def name(self, scored: bool = True) -> str:
        """As the format options spell it."""
        if self == YOLO or (not scored and self[:2] == YOLO[:2]):
            return "yolo"
        return self.shape + "-rel" * self.relative + "-score" * (self.score_last and scored)

    def fields(self, scored: bool) -> str:
        """The numbers of a row, for people."""
        box = _FIELDS[self.shape]
        return box if not scored else f"{box} score" if self.score_last else f"score {box}"

    @property
    def unit(self) -> str:
        """For people."""
        return "relative to the image" if self.relative else "in pixels"

    def split(self, values: Floats) -> tuple[Floats, Floats]:
        """The boxes and the scores of rows of five numbers."""
        return (values[:, :4], values[:, 4]) if self.score_last else (values[:, 1:5], values[:, 0])


CORNERS = Layout()
YOLO = Layout("cxcywh", True, True)
LAYOUTS = {"yolo": YOLO} | {
    shape + "-rel" * relative + "-score" * last: Layout(shape, relative, last)
    for shape in _FIELDS
    for relative in (False, True)
    for last in (False, True)
}


def format_option(scored: bool) -> str:
    """The option that decides for detections, or for ground truth."""
    return "--detection-format" if scored else "--truth-format"


def refuse_relative(box: Floats, layout: Layout, place: str, scored: bool = True) -> None:
    """Stop at boxes in 0..1 that are about to be read as pixels."""
    if not layout.relative and looks_relative(box):
        raise Refusal(
            "Boxes lie in 0..1 but are read as pixels, where they would all overlap. If they are relative "
            f"(normalised), pass {format_option(scored)} {layout._replace(relative=True).name(scored)}.",
            place,
        )


def refuse_scores_in_boxes(values: Floats, place: str) -> None:
    """Stop at rows of `x1 y1 x2 y2 score` that are about to be read as `score x1 y1 x2 y2`."""
    sample = values[:: len(values) // 256 + 1]
    if not len(sample) or sample[:, 0].max() <= 1:
        return
    fractions = 0 <= sample[:, 4].min() <= sample[:, 4].max() <= 1 and sample[:, 3].max() > 3
    percents = len(sample) >= 10 and inverted(sample[:, 1:5]).mean() > 0.5 and not inverted(sample[:, :4]).any()
    if fractions or percents:
        raise Refusal(
            "The numbers of each line fit a box followed by a score, and not a score followed by a box. If the "
            "score comes last, pass --detection-format xyxy-score (or xywh-score); if not, xyxy.",
            place,
        )


def check_header(place: str, words: Sequence[str], layout: Layout, scored: bool) -> None:
    """Stop at a header row that names other columns than those about to be read."""
    try:
        roles = find_roles(words, BOX_COLUMNS)
    except InputError:  # a title that repeats a word
        return
    found = box_roles(roles)
    if found is None:
        return
    shape, four = found
    columns = [roles[role] for role in four]
    if columns != sorted(columns):
        raise Refusal(f"A header has the box in another order than `{_FIELDS[shape]}`. Reorder the columns.", place)
    if four[0] == "x" and layout.shape == "cxcywh":  # YOLO's users call the centre x and y
        shape = "cxcywh"
    last = roles["score"] > columns[0] if scored and "score" in roles else layout.score_last
    stated = Layout(shape, layout.relative, last)
    if stated != layout:
        raise Refusal(
            f"A header says `{stated.fields(scored)}`, but the lines are read as `{layout.fields(scored)}`. "
            f"Pass {format_option(scored)} {stated.name(scored)}.",
            place,
        )


def default_layout(values: Floats, place: str, scored: bool) -> Layout:
    """Corners for pixel values and Ultralytics' layout for relative ones, unless the numbers contradict it.

    Args:
        values: Shape (n, 5) for detections, (n, 4) for ground truth.
    """
    sample = values[:: len(values) // 4096 + 1]
    option = format_option(scored)

    def boxes(layout: Layout) -> Floats:
        return layout.split(sample)[0] if scored else sample

    if not (looks_relative(boxes(YOLO)) and looks_relative(boxes(CORNERS))):
        if scored:
            refuse_scores_in_boxes(sample, place)
        backwards = inverted(boxes(CORNERS))
        # Among detections a few are normal, and among objects the odd one was dragged backwards.
        if backwards.sum() >= 3 and backwards.mean() > 0.2 and (boxes(CORNERS)[:, 2:] >= 0).all():
            raise Refusal(
                f"Read as corners, {backwards.mean():.0%} of the boxes end before they begin, so they seem to be "
                f"`x y w h` (width and height). If so, pass {option} xywh; if they are corners, {option} xyxy.",
                place,
            )
        return CORNERS

    def misfit(layout: Layout) -> float:
        """The share of boxes that are inside out or reach well beyond the image."""
        corners = to_corners(boxes(layout), layout.shape)
        return float(np.mean(inverted(corners) | (np.abs(corners - 0.5) > 0.53).any(axis=1)))

    others = [layout for layout in LAYOUTS.values() if layout.relative and (scored or layout.score_last)]
    best = min(others, key=misfit)
    if misfit(YOLO) > 0.1 and misfit(best) < misfit(YOLO) / 4:
        raise Refusal(
            f"Read as YOLO's `{YOLO.fields(scored)}`, {misfit(YOLO):.0%} of the boxes leave the image; they fit "
            f"as `{best.fields(scored)}`. Pass {option} {best.name(scored)}, or {option} yolo to insist.",
            place,
        )
    return YOLO
