"""The counting core under every curve, for detections and for scored labels alike."""

from dataclasses import dataclass

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, ratio, steps


@dataclass(frozen=True, eq=False)
class Counts:
    """True and false positives so far, at each point along a ranking.

    Attributes:
        tp: Shape (points,), the true positives so far.
        fp: Shape (points,), the false positives so far.
        positives: How many there are to find.

    Examples:
        >>> counts = Counts(tp=np.array([1, 1, 2]), fp=np.array([0, 1, 1]), positives=4)
        >>> counts.recall.tolist(), counts.fn.tolist()
        ([0.25, 0.25, 0.5], [3, 3, 2])
    """

    tp: Ints
    fp: Ints
    positives: int

    @property
    def fn(self) -> Ints:
        """The false negatives at each point: what is not found yet."""
        return self.positives - self.tp

    @property
    def precision(self) -> Floats:
        """The precision at each point. It is 0 until something has counted."""
        precision: Floats = self.tp / np.maximum(self.tp + self.fp, 1)
        return precision

    @property
    def recall(self) -> Floats:
        """The recall at each point. It is `nan` if there is nothing to find."""
        return self.tp / self.positives if self.positives else np.full(len(self.tp), np.nan)

    @property
    def f1(self) -> Floats:
        """The harmonic mean of precision and recall."""
        return ratio(2 * self.tp, self.tp + self.fp + self.positives)

    def outline(self, most: int) -> Ints:
        """Choose the points that are enough to draw the curve: those where it turns, thinned evenly.

        Args:
            most: About how many points to keep at most.

        Returns:
            Their rising indices.
        """
        rises = np.flatnonzero(steps(self.tp))
        stride = 2 * len(rises) // most + 1
        rises = np.append(rises[::stride], rises[-1:])
        corners = np.concatenate([rises - 1, rises, [len(self.tp) - 1]]).astype(np.intp)
        corners = np.unique(corners[corners >= 0])
        return corners[self.tp[corners] + self.fp[corners] > 0]


@dataclass(frozen=True, eq=False)
class Sweep(Counts):
    """`Counts` of what scores at least a threshold, with one point for each distinct score.

    Attributes:
        tp: Shape (points,), the true positives from each threshold up.
        fp: Shape (points,), the false positives from each threshold up.
        positives: How many there are to find.
        threshold: Shape (points,), falling.

    Examples:
        >>> curve = Sweep(tp=np.array([1, 2]), fp=np.array([0, 1]), positives=2, threshold=np.array([0.9, 0.4]))
        >>> curve.at(np.array([0.5])).recall.tolist()
        [0.5]
    """

    threshold: Floats

    def select(self, points: Ints) -> "Sweep":
        """Keep some of the points.

        Args:
            points: Their indices.

        Returns:
            The counts at those points.
        """
        return Sweep(self.tp[points], self.fp[points], self.positives, self.threshold[points])

    def at(self, thresholds: Floats) -> "Sweep":
        """Look up the counts at any thresholds.

        Args:
            thresholds: Shape (n,), scores.

        Returns:
            The counts of what scores at least each of them.
        """
        passed = len(self.threshold) - np.searchsorted(self.threshold[::-1], thresholds)
        return Sweep(np.append(0, self.tp)[passed], np.append(0, self.fp)[passed], self.positives, thresholds)


def count(true: Flags, false: Flags, positives: int) -> Counts:
    """Count along a ranking, with one point an item. An item that is neither true nor false is ignored."""
    return Counts(np.cumsum(true), np.cumsum(false), positives)


def sweep(counts: Counts, score: Floats) -> Sweep:
    """Keep the points that a threshold can reach, given the falling scores: it never splits a tie."""
    last = np.ones(len(score), bool)
    np.not_equal(score[1:], score[:-1], out=last[:-1])
    return Sweep(counts.tp[last], counts.fp[last], counts.positives, score[last])
