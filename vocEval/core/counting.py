"""The counting core under every curve, for detections and for scored labels alike."""

from dataclasses import dataclass

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, ratio, steps


@dataclass(frozen=True, eq=False)
class Counts:
    """True and false positives so far, at each point along a ranking."""

    tp: Ints
    fp: Ints
    positives: int

    @property
    def fn(self) -> Ints:
        """What is not found yet."""
        return self.positives - self.tp

    @property
    def precision(self) -> Floats:
        """0 until something has counted."""
        precision: Floats = self.tp / np.maximum(self.tp + self.fp, 1)
        return precision

    @property
    def recall(self) -> Floats:
        """`nan` if there is nothing to find."""
        return self.tp / self.positives if self.positives else np.full(len(self.tp), np.nan)

    @property
    def f1(self) -> Floats:
        """The harmonic mean of precision and recall."""
        return ratio(2 * self.tp, self.tp + self.fp + self.positives)

    def outline(self, most: int) -> Ints:
        """At most about `most` points that draw the curve: where it turns, thinned evenly."""
        rises = np.flatnonzero(steps(self.tp))
        rises = np.append(rises[:: 2 * len(rises) // most + 1], rises[-1:])
        corners = np.concatenate([rises - 1, rises, [len(self.tp) - 1]]).astype(np.intp)
        corners = np.unique(corners[corners >= 0])
        return corners[self.tp[corners] + self.fp[corners] > 0]


@dataclass(frozen=True, eq=False)
class Sweep(Counts):
    """Counts of what scores at least `threshold`, with one point for each distinct score, falling."""

    threshold: Floats

    def select(self, points: Ints) -> "Sweep":
        """Some of the points."""
        return Sweep(self.tp[points], self.fp[points], self.positives, self.threshold[points])

    def at(self, thresholds: Floats) -> "Sweep":
        """The counts at any thresholds."""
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
