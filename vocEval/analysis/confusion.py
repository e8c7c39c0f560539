"""Which classes are taken for which?"""

from dataclasses import dataclass

import numpy as np

from vocEval.core import checks
from vocEval.core.arrays import Floats, Ints, ratio
from vocEval.core.evaluation import Evaluation
from vocEval.core.matching import assign, find_targets
from vocEval.core.ranking import rank


@dataclass(frozen=True, eq=False)
class Confusion:
    """Objects by row and detections by column. The last row and column are the background."""

    class_names: tuple[str, ...]
    threshold: float
    matrix: Ints

    @property
    def shade(self) -> Floats:
        """How dark to draw each cell."""
        return shade(self.matrix)

    def mistakes(self, most: int) -> list[tuple[str, str, int]]:
        """The commonest (true class, detected class, count) off the diagonal."""
        between = self.matrix[:-1, :-1]
        true, said = np.nonzero(between)
        true, said = true[true != said], said[true != said]
        top = np.argsort(-between[true, said], kind="stable")[:most]
        return [
            (self.class_names[a], self.class_names[b], int(between[a, b]))
            for a, b in zip(true[top], said[top], strict=True)
        ]

    def worst(self, most: int) -> "Confusion":
        """The matrix of the `most` classes that are confused with other classes most, for showing."""
        if len(self.class_names) <= most:
            return self
        between = self.matrix[:-1, :-1]
        mixed = between.sum(axis=0) + between.sum(axis=1) - 2 * between.diagonal()
        kept = np.sort(np.argsort(-mixed, kind="stable")[:most])
        rows = np.append(kept, -1)
        return Confusion(tuple(self.class_names[at] for at in kept), self.threshold, self.matrix[np.ix_(rows, rows)])


def shade(matrix: Ints) -> Floats:
    """The root of each cell's share of its row, which keeps small shares visible."""
    return np.sqrt(ratio(matrix, matrix.sum(axis=1, keepdims=True), 0))


def confusion(result: Evaluation, threshold: float) -> Confusion:
    """Match the detections that pass the threshold by the usual rule, with their classes ignored."""
    truth, detections = result.truth, result.detections
    rows = np.flatnonzero(detections.score >= checks.threshold(threshold))
    order, bounds = rank(detections.score.take(rows))
    rows = rows.take(order)
    targets = find_targets(truth, detections, rows, result.iou, by_class=False)
    assignment = assign(targets, bounds, result.uncounted, result.iou, result.settings.protocol)

    classes, said = len(truth.class_names), detections.label.take(rows)
    missed = ~result.uncounted
    missed[assignment.gt_index] = False
    matrix = np.zeros((classes + 1, classes + 1), np.int64)
    np.add.at(matrix, (truth.label[assignment.gt_index], said[assignment.tp_index]), 1)
    matrix[-1, :-1] = np.bincount(said[assignment.flags()[1]], minlength=classes)
    matrix[:-1, -1] = np.bincount(truth.label[missed], minlength=classes)
    return Confusion(truth.class_names, float(threshold), matrix)
