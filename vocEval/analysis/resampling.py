"""Score a resampled set of images without matching again.

Matching never crosses images. So when an image is drawn twice, the copies of a detection rank next to each other
and get its outcome, and only the counts along each curve change.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocEval.core.ap import run_ends
from vocEval.core.arrays import Floats, Ints, in_threads, offsets
from vocEval.core.details import ScoreDetails
from vocEval.core.evaluation import Evaluation
from vocEval.core.matching import Assignment
from vocEval.core.sorting import stable_order
from vocEval.errors import InputError
from vocEval.progress import track

MOST_REPLICATES = 100_000

# The weights of four replicates are added at once, as 16-bit lanes of one 64-bit word.
_LANES = 4
# A lane cannot overflow in this many additions, because no image is ever drawn 128 times in one replicate.
_SAFE_ADDITIONS = 512


class Resampling(NamedTuple):
    """How many replicates to draw, and from which seed. The same choice gives every result set the same images."""

    replicates: int
    seed: int


def make_resampling(replicates: int, seed: int) -> Resampling:
    """Check a caller's choices."""
    if not isinstance(replicates, int | np.integer) or not 1 <= replicates <= MOST_REPLICATES:
        raise InputError(f"replicates must be from 1 to {MOST_REPLICATES:,}; got {replicates!r}")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"the seed must be a whole number from 0 up; got {seed!r}")
    return Resampling(int(replicates), int(seed))


class Curves(NamedTuple):
    """A result's matches, arranged in P-R curves: one for each class, or for each class in each slice."""

    assignments: Sequence[Assignment]  # one for each IoU threshold; their bounds are those of the curves
    det_image: Ints  # the image of each ranked detection
    objects: Ints  # how many objects count in each curve
    gt_image: Ints  # the image of each of them, curve by curve


def class_curves(result: Evaluation) -> Curves:
    """The curves of the result's classes."""
    details, truth = result.details, result.truth
    counted = np.flatnonzero(~details.uncounted)
    counted = counted[stable_order(truth.label[counted])]
    det_image = result.detections.image.take(details.order).astype(np.intp)
    return Curves(details.assignments, det_image, details.objects, truth.image[counted])


def draw_weights(images: int, replicates: int, seed: int, batch: int) -> Iterator[Ints]:
    """How often each image is drawn, in arrays of shape (batch, images), until there are `replicates` rows."""
    random = np.random.default_rng(seed)
    for start in range(0, replicates, batch):
        draws = [random.integers(max(images, 1), size=images) for _ in range(min(batch, replicates - start))]
        yield np.array([np.bincount(draw, minlength=images) for draw in draws])


def resample(result: Evaluation, resampling: Resampling, statistic: Callable[[Ints], Floats]) -> Floats:
    """A statistic in every replicate.

    Args:
        result: Its images are drawn with replacement.
        resampling: How often, and from which seed.
        statistic: From weights of shape (batch, images), an array whose first axis is the batch.
    """
    images = len(result.truth.image_ids)
    # Small sets take many replicates at a time. For large ones, few keep the arrays in the CPU's cache.
    batch = _LANES * int(np.clip((1 << 16) // max(len(result.truth), images, 1), 1, 16))
    batches = in_threads(statistic, draw_weights(images, *resampling, batch))
    return np.concatenate(list(track(batches, "Resampling", math.ceil(resampling.replicates / batch))))


class WeightedCurves:
    """The APs of some curves when each image counts as often as its weight says."""

    def __init__(self, curves: Curves, details: ScoreDetails) -> None:
        self._details = details
        self._points = [_Points(assignment, curves.det_image) for assignment in curves.assignments]
        bounds = offsets(curves.objects)
        self._objects = _RangeTotals(curves.gt_image, bounds[:-1], bounds[1:])

    def ap(self, weights: Ints) -> Floats:
        """Shape (replicates, curves), from weights of shape (replicates, images). It is the mean over the IoUs."""
        replicates, packed = len(weights), _pack(weights)
        objects = self._objects.totals(packed)[:replicates]
        total = np.zeros(objects.size)
        for points in self._points:
            tp, fp = points.tp.totals(packed)[:replicates], points.fp.totals(packed)[:replicates]
            curve = np.arange(replicates)[:, None] * objects.shape[1] + points.curve
            precision = tp / np.maximum(tp + fp, 1)
            total += self._details.ap_of_points(curve.ravel(), tp.ravel(), precision.ravel(), objects.ravel())
        return total.reshape(objects.shape) / len(self._points)


class _Points:
    """The points that decide the APs of an assignment, with the true and the false positives up to each."""

    def __init__(self, assignment: Assignment, det_image: Ints) -> None:
        bounds, tp_index, _, _ = assignment
        ends, self.curve = run_ends(assignment)
        self.tp = _RangeTotals(det_image[tp_index], np.searchsorted(tp_index, bounds)[self.curve], ends + 1)

        # False positives below a curve's last true positive cannot change its AP, and are not added up.
        last_tp = np.zeros(len(bounds) + 1, np.intp)
        np.maximum.at(last_tp, self.curve + 1, tp_index[ends])
        _, false = assignment.flags()
        fp_index = np.flatnonzero(false)
        fp_in_curve = np.diff(np.searchsorted(fp_index, bounds), prepend=0, append=len(fp_index))
        fp_index = fp_index[fp_index < np.repeat(last_tp, fp_in_curve)]
        start = np.searchsorted(fp_index, bounds)[self.curve]
        stop = np.searchsorted(fp_index, tp_index[ends])
        self.fp = _RangeTotals(det_image[fp_index], start, stop)


class _RangeTotals:
    """For a sequence of images, the total weight in each range `start[k] : stop[k]`, in many replicates at once."""

    def __init__(self, images: Ints, start: Ints, stop: Ints) -> None:
        self._images = images.astype(np.intp)
        cuts = np.unique(np.concatenate([start, stop, np.arange(0, len(images), _SAFE_ADDITIONS), [len(images)]]))
        self._start, self._stop = np.searchsorted(cuts, start), np.searchsorted(cuts, stop)
        self._piece_starts = cuts[:-1]

    def totals(self, packed: NDArray[np.uint64]) -> Ints:
        """Shape (words * _LANES, ranges), from weights packed as shape (words, images)."""
        pieces = np.zeros((len(packed), len(self._piece_starts) + 1), np.uint64)
        if len(self._piece_starts):
            for word, row in zip(packed, pieces, strict=True):
                np.add.reduceat(word.take(self._images), self._piece_starts, out=row[1:])
        lanes = pieces.view(np.uint16).reshape(len(packed), -1, _LANES).transpose(0, 2, 1)
        running = np.cumsum(lanes, axis=2, dtype=np.int64).reshape(len(packed) * _LANES, -1)
        totals: Ints = running.take(self._stop, axis=1) - running.take(self._start, axis=1)
        return totals


def _pack(weights: Ints) -> NDArray[np.uint64]:
    """Shape (words, images): the weights of `_LANES` replicates in each word. Spare lanes are 0."""
    replicates, images = weights.shape
    words = math.ceil(replicates / _LANES)
    padded = np.zeros((words * _LANES, images), np.uint16)
    padded[:replicates] = weights
    lanes_last = np.ascontiguousarray(padded.reshape(words, _LANES, images).transpose(0, 2, 1))
    return lanes_last.view(np.uint64)[..., 0]
