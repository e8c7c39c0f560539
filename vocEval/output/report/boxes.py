"""The table of outcomes: every object and every detection, from which the page counts and lists at any threshold."""

from collections.abc import Callable

import numpy as np

from vocEval.analysis.confusion import match_any_class
from vocEval.analysis.error_kinds import Outcome
from vocEval.analysis.explanation import Explanation
from vocEval.core.arrays import Floats, Ints
from vocEval.core.evaluation import Evaluation
from vocEval.core.geometry.shapes import area
from vocEval.core.ranking import rank
from vocEval.core.tables import Detections, GroundTruth
from vocEval.output.report.packing import pack, packed_size
from vocEval.output.text import Record

# static/data.js has the same values of a detection's `claim` and of an object's `flag`.
_BACKGROUND, _IGNORED = -1, -2
_DIFFICULT, _CROWD = 1, 2

_SHARED_ROOM, _FURTHER_ROOM = 4_200_000, 300_000  # bytes: for up to three detectors, and for each further one
_LEAST_BOX_BYTES = 8  # A box takes more than this, which bounds how many are worth packing.
_FARTHEST = 1e6  # Wilder coordinates are drawn at this many pixels.
_MOST_ROWS = 1_000_000  # The page passes over a detector's rows at each click.


def room_for_each(detectors: int) -> int:
    """The bytes of the page that each detector's table may take. Up to three share 4.2 MB, and twenty 9.3 MB."""
    further = max(min(detectors, 20) - 3, 0)
    return (_SHARED_ROOM + _FURTHER_ROOM * further) // detectors


def objects_by_size(truth: GroundTruth) -> Ints:
    """The rows of the objects from the largest down, which is their order in the page."""
    return rank(np.nan_to_num(area(truth)))[0]


def plane_boxes(box: Floats, corners: Floats | None) -> Floats:
    """Boxes as they are drawn, on the continuous plane: shape (n, 4), or (n, 8) if they are rotated."""
    drawn = box - (1, 1, 0, 0) if corners is None else corners
    return drawn.clip(-_FARTHEST, _FARTHEST)


def table_boxes(table: GroundTruth | Detections, rows: Ints) -> Floats:
    """`plane_boxes` of some rows of a table."""
    return plane_boxes(table.box[rows], None if table.corners is None else table.corners[rows])


def object_columns(result: Evaluation, order: Ints) -> Record:
    """The objects, in `order`. Those that are `ignored` need not be found."""
    truth = result.truth
    flag = np.select([result.details.crowd, truth.difficult], [_CROWD, _DIFFICULT], 0)
    if truth.meta.coco_ids is None:
        # COCO's rule treats these as crowds, but their labels call them difficult.
        flag[truth.difficult] = _DIFFICULT
    return {
        "image": pack(truth.image[order]),
        "label": pack(truth.label[order]),
        "box": pack(table_boxes(truth, order), 2),
        "flag": pack(flag[order]),
        "ignored": pack(result.details.uncounted[order]),
    }


def detection_columns(explanation: Explanation, object_order: Ints, room: int) -> Record:
    """One detector's outcomes in about `room` bytes, with the detections by falling score.

    Where room is short, the columns for drawing end first, and then those for counting. `bestLeftOut` is the next
    score below the latter, or None if they are whole.
    """
    table = _RankedOutcomes(explanation, object_order, min(room, _MOST_ROWS))
    passing = min(table.rows_from(explanation.threshold), table.most)

    # Counts down to the threshold matter most, then the boxes down to it, then the rest of the counts.
    if packed_size(table.for_counting(passing)) <= room * 3 // 4:
        passing_boxes = packed_size(table.for_drawing(min(passing, room // _LEAST_BOX_BYTES)))
        counted, counting = _fit(table.for_counting, passing, table.most, min(room - passing_boxes, room // 2))
    else:
        counted, counting = _fit(table.for_counting, 0, passing, room * 3 // 4)
    counted = table.whole_ties(counted)
    counting |= table.for_objects(counted)

    room = max(room - packed_size(counting), room // 8)
    _, drawing = _fit(table.for_drawing, 0, min(counted, room // _LEAST_BOX_BYTES), room)
    best_left_out = float(table.score[counted]) if counted < len(table.score) else None
    return counting | drawing | {"total": len(table.score), "bestLeftOut": best_left_out}


class _RankedOutcomes:
    """A detector's outcomes by falling score, which can be packed down to any row up to `most`."""

    def __init__(self, explanation: Explanation, object_order: Ints, most: int) -> None:
        self.detections, self.errors = explanation.result.detections, explanation.errors
        self.order = rank(self.detections.score)[0]
        self.score = self.detections.score[self.order]
        self.object_order = object_order
        self.object_number = _positions(object_order)
        self.most = self.whole_ties(most)
        lowest_score = self.score[self.most - 1] if self.most else 0
        self.claim = _claims(explanation.result, lowest_score, self.object_number)

    def rows_from(self, lowest_score: float) -> int:
        """How many detections have at least this score."""
        return int(np.count_nonzero(self.score >= lowest_score))

    def whole_ties(self, count: int) -> int:
        """The most rows up to `count` that split no equal scores, but at least those with the highest."""
        if count >= len(self.score):
            return len(self.score)
        return max(int(np.count_nonzero(self.score > self.score[count])), self.rows_from(self.score[0]))

    def for_counting(self, count: int) -> Record:
        """The columns that tables and curves need. `claim` is the object that a row matches in the confusion matrix."""
        rows = self.order[: self.whole_ties(count)]
        return {
            "score": pack(self.detections.score[rows]),
            "label": pack(self.detections.label[rows]),
            "outcome": pack(self.errors.det_outcome[rows]),
            "claim": pack(self.claim[rows]),
        }

    def for_drawing(self, count: int) -> Record:
        """The columns that lists and pictures need too. `object` explains the outcome, and `iou` is with it."""
        rows = self.order[:count]
        return {
            "image": pack(self.detections.image[rows]),
            "box": pack(table_boxes(self.detections, rows), 1),
            "object": pack(self.object_number[self.errors.gt_index[rows]]),
            # Rounding down keeps an IoU that fails the threshold below it.
            "iou": pack(np.floor(self.errors.iou[rows] * 1000 + 1e-9) / 1000, 3),
        }

    def for_objects(self, count: int) -> Record:
        """Each object's outcome, and which of the first `count` rows finds it, or -1."""
        outcome = self.errors.gt_outcome[self.object_order]
        row = _positions(self.order)[self.errors.det_index[self.object_order]]
        found_by = np.where((outcome == Outcome.hit) & (row < count), row, -1)
        return {"foundBy": pack(found_by), "objectOutcome": pack(outcome)}


def _positions(order: Ints) -> Ints:
    """Where each row is in `order`. One more entry at the end lets the row -1, which means none, stay -1."""
    positions = np.full(len(order) + 1, -1)
    positions[order] = np.arange(len(order))
    return positions


def _claims(result: Evaluation, lowest_score: float, object_number: Ints) -> Ints:
    """What each detection matches when classes are ignored. Matching goes by score, so no threshold changes it."""
    rows, assignment = match_any_class(result, lowest_score)
    claim = np.full(len(result.detections), _IGNORED)
    claim[rows] = _BACKGROUND
    claim[rows[assignment.ignored_index]] = _IGNORED
    claim[rows[assignment.tp_index]] = object_number[assignment.gt_index]
    return claim


def _fit(columns_of: Callable[[int], Record], least: int, most: int, room: int) -> tuple[int, Record]:
    """About the most rows, from `least` to `most`, whose columns fit in `room` bytes; and those columns."""
    count = most
    while True:
        columns = columns_of(count)
        size = packed_size(columns)
        if size <= room or count <= least:
            return count, columns
        count = max(least, int(0.95 * count * room / size))
