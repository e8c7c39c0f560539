"""Which classes are taken for which?"""

from dataclasses import dataclass

import numpy as np

from vocEval.core import checks
from vocEval.core.arrays import Floats, Ints, ratio
from vocEval.core.evaluation import Evaluation
from vocEval.core.matching import Assignment, assign, find_targets, index_objects
from vocEval.core.ranking import rank


@dataclass(frozen=True, eq=False)
class Confusion:
    """A confusion matrix, with objects by row and detections by column. Only its non-empty cells are stored.

    The row and the column after the last class are the background.

    Attributes:
        class_names: The classes of the rows and the columns.
        threshold: Only detections that score at least this are counted.
        true: Shape (cells,), each cell's row.
        detected: Shape (cells,), each cell's column.
        count: Shape (cells,), each cell's count.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> vocEval.analyze(result, threshold=0.5).confusion.mistakes(1)
        [('balloon', 'ball', 8)]
    """

    class_names: tuple[str, ...]
    threshold: float
    true: Ints
    detected: Ints
    count: Ints

    @property
    def matrix(self) -> Ints:
        """Shape (classes + 1, classes + 1): the whole matrix. For 20,000 classes it would take 3 GB."""
        side = len(self.class_names) + 1
        matrix = np.zeros((side, side), np.int64)
        matrix[self.true, self.detected] = self.count
        return matrix

    def mistakes(self, most: int) -> list[tuple[str, str, int]]:
        """The commonest confusions between two classes.

        Args:
            most: How many to list.

        Returns:
            The true class, the detected class and the count of each, the commonest first.
        """
        cells = self._between_classes()
        top = cells[np.argsort(-self.count[cells], kind="stable")[:most]]
        names = self.class_names
        return [(names[self.true[cell]], names[self.detected[cell]], int(self.count[cell])) for cell in top]

    def worst(self, most: int) -> "Confusion":
        """A matrix that is small enough to show.

        Args:
            most: How many classes to keep.

        Returns:
            The rows and columns of the classes that are most often confused with others, and of the background.
        """
        classes = len(self.class_names)
        if classes <= most:
            return self
        cells = self._between_classes()
        confused = sum(np.bincount(side[cells], self.count[cells], classes) for side in (self.true, self.detected))
        kept = np.sort(np.argsort(-confused, kind="stable")[:most])
        new_index = np.full(classes + 1, -1)
        new_index[np.append(kept, classes)] = np.arange(most + 1)
        true, detected = new_index[self.true], new_index[self.detected]
        shown = (true >= 0) & (detected >= 0)
        names = tuple(self.class_names[label] for label in kept)
        return Confusion(names, self.threshold, true[shown], detected[shown], self.count[shown])

    def _between_classes(self) -> Ints:
        """The cells that are neither on the diagonal nor of the background."""
        background = len(self.class_names)
        return np.flatnonzero((self.true != self.detected) & (self.true != background) & (self.detected != background))


def shade(matrix: Ints) -> Floats:
    """How dark to draw each cell: the root of its share of its row, which keeps small shares visible."""
    return np.sqrt(ratio(matrix, matrix.sum(axis=1, keepdims=True), 0))


def match_any_class(result: Evaluation, threshold: float) -> tuple[Ints, Assignment]:
    """Match the detections that pass a score threshold by VOC's rule, with their classes ignored.

    The matching is greedy by score, so its beginning holds for every higher threshold.

    Returns:
        The rows of those detections by falling score, and the assignment, whose indices are into these rows.
    """
    details, score = result.details, result.detections.score
    protocol = details.settings.protocol
    passing = score >= checks.threshold(threshold)
    passing[details.order.take(details.over_cap)] = False
    rows = np.flatnonzero(passing)
    order, bounds = rank(score.take(rows))
    rows = rows.take(order)

    # A crowd covers every detection inside it, and would take them from the objects that they are on.
    gt_rows = np.flatnonzero(~details.crowd)
    truth = result.truth.select(gt_rows)
    index = index_objects(truth, details.settings, by_class=False)
    targets = find_targets(truth, result.detections, rows, protocol.cutoff(result.iou), by_class=False, index=index)
    targets = targets._replace(gt_index=gt_rows.take(targets.gt_index))
    assignment = assign(targets, bounds, details.uncounted, result.iou, protocol)

    # A detection that is left over stays ignored if the score ignores it, as on a crowd of its class.
    excused = np.zeros(len(score), bool)
    excused[details.order.take(details.assignment.ignored_index)] = True
    ignored = excused.take(rows)
    ignored[assignment.ignored_index] = True
    ignored[assignment.tp_index] = False
    return rows, assignment._replace(ignored_index=np.flatnonzero(ignored))


def confusion(result: Evaluation, threshold: float) -> Confusion:
    """Count the pairs of `match_any_class`, and set what is left on either side against the background."""
    rows, assignment = match_any_class(result, threshold)
    background = len(result)

    detected_as = np.full(len(result.truth), background)
    detected_as[assignment.gt_index] = result.detections.label[rows[assignment.tp_index]]
    counted = ~result.details.uncounted
    _, false = assignment.flags()
    unmatched = result.detections.label[rows[false]]
    true = np.concatenate([result.truth.label[counted], np.full(len(unmatched), background)]).astype(np.int64)
    detected = np.concatenate([detected_as[counted], unmatched])

    cells, count = np.unique(true * (background + 1) + detected, return_counts=True)
    return Confusion(result.class_names, float(threshold), *np.divmod(cells, background + 1), count)
