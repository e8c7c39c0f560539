"""The table of verdicts: every object and every detection, from which the page counts and lists at any threshold."""

from collections.abc import Callable

import numpy as np

from vocEval.analysis.confusion import match_any_class
from vocEval.analysis.error_kinds import Verdict
from vocEval.analysis.explanation import Explanation
from vocEval.core.arrays import Floats, Ints
from vocEval.core.evaluation import Evaluation
from vocEval.core.geometry.shapes import area
from vocEval.core.ranking import rank
from vocEval.core.tables import Detections, GroundTruth
from vocEval.output.report.packing import pack, packed_size
from vocEval.output.text import Record

# static/data.js has the same two values of `claim`.
_BACKGROUND, _IGNORED = -1, -2

_SHARED_ROOM, _FURTHER_ROOM = 4_200_000, 300_000  # bytes: for up to three detectors, and for each further one
_FARTHEST = 1e6  # Wilder coordinates are drawn at this many pixels.
_MOST_ROWS = 1_000_000  # The page passes over a detector's rows at each click.


def room_for_each(detectors: int) -> int:
    """The bytes of the page that each detector's table may take. Up to three share 4.2 MB, and twenty 9.3 MB."""
    return (_SHARED_ROOM + _FURTHER_ROOM * min(max(detectors - 3, 0), 17)) // detectors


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
    """The objects, in `order`. `mark` is 1 for a difficult one and 2 for a crowd; `ignored` ones need not be found."""
    truth = result.truth
    mark = np.select([result.details.crowd, truth.difficult], [2, 1], 0)
    if truth.meta.coco_ids is None:
        mark[truth.difficult] = 1  # COCO's rule treats these as crowds, but their labels call them difficult.
    return {
        "image": pack(truth.image[order]),
        "label": pack(truth.label[order]),
        "box": pack(table_boxes(truth, order), 2),
        "mark": pack(mark[order]),
        "ignored": pack(result.details.uncounted[order]),
    }


def detection_columns(explanation: Explanation, object_order: Ints, room: int) -> Record:
    """One detector's verdicts in about `room` bytes, with the detections by falling score.

    Counting needs `score`, `label`, `verdict` and `claim`, the object that a detection matches in the confusion
    matrix. Drawing also needs `image`, `box`, and the `object` that explains the verdict, with its `iou`. Where room
    is short, the columns for drawing end first. Those for counting always reach the threshold and never split equal
    scores; `bestLeftOut` is the next score below them.

    For each object, `foundBy` is the row of the detection that finds it or -1, and `objectVerdict` its verdict.
    """
    detections, errors = explanation.result.detections, explanation.errors
    order = rank(detections.score)[0]
    score = detections.score[order]
    object_number = _positions(object_order)

    def rows_from(lowest: float) -> int:
        return int(np.count_nonzero(score >= lowest))

    def whole_ties(count: int) -> int:
        return count if count == len(score) else int(np.count_nonzero(score > score[count]))

    passing = rows_from(min(explanation.threshold, score[0])) if len(score) else 0
    most = max(whole_ties(min(len(score), room, _MOST_ROWS)), passing)
    claim = _claims(explanation.result, score[most - 1] if most else 0, object_number)

    def for_counting(count: int) -> Record:
        rows = order[: max(whole_ties(count), passing)]
        return {
            "score": pack(detections.score[rows]),
            "label": pack(detections.label[rows]),
            "verdict": pack(errors.det_verdict[rows]),
            "claim": pack(claim[rows]),
        }

    def for_drawing(count: int) -> Record:
        rows = order[:count]
        return {
            "image": pack(detections.image[rows]),
            "box": pack(table_boxes(detections, rows), 1),
            "object": pack(object_number[errors.gt_index[rows]]),
            # Rounding down keeps an IoU that fails the threshold below it.
            "iou": pack(np.floor(np.nan_to_num(errors.iou[rows]) * 1000 + 1e-9) / 1000, 3),
        }

    # The boxes that pass the threshold are served first, and counting gets at most half of the room.
    passing_boxes = packed_size(for_drawing(min(passing, room // 8)))
    counted, counting = _fit(for_counting, passing, most, min(room - passing_boxes, room // 2))
    counted = max(whole_ties(counted), passing)

    found_by = np.where(errors.gt_verdict == Verdict.hit, _positions(order)[errors.det_index], -1)
    found_by[found_by >= counted] = -1
    of_objects = {"foundBy": pack(found_by[object_order]), "objectVerdict": pack(errors.gt_verdict[object_order])}

    room = max(room - packed_size(counting | of_objects), room // 4)
    _, drawing = _fit(for_drawing, 0, min(counted, room // 8), room)
    limits = {"total": len(score), "bestLeftOut": float(score[counted]) if counted < len(score) else None}
    return counting | drawing | of_objects | limits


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
