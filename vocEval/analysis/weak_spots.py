"""The few things that stand out, for the first screen of `analyze` and of the report."""

from typing import NamedTuple

import numpy as np

from vocEval.analysis.explanation import Explanation

# What is smaller than these is not worth a reader's attention.
LEAST_GAIN = 0.001  # in mAP
_LEAST_SHORTFALL = 0.02  # of a class's AP below the mean
_LEAST_SIZE_GAP = 0.1  # between the mAP on large and on small objects
_FEWEST_OF_A_SIZE = 10  # objects
_FEWEST_CONFUSIONS = 3


class Fix(NamedTuple):
    """A kind of error that is worth fixing."""

    kind: str
    gain: float
    errors: int
    classes: list[str]  # those that would gain most


class WeakSpots(NamedTuple):
    """What stands out."""

    fixes: list[Fix]  # by falling gain
    weakest: list[tuple[str, float]]  # classes and their APs, the lowest first
    size_gap: tuple[float, float] | None  # the mAP on small and on large objects, if they are far apart
    confused: tuple[str, str, int] | None  # the commonest confusion at the threshold


def weak_spots(explanation: Explanation, most: int = 3) -> WeakSpots:
    """Pick out the largest gains and the weakest spots, at most `most` of each."""
    result, names = explanation.result, explanation.result.class_names
    fixes = []
    for name, kind in explanation.errors.kinds.items():
        if kind.gain >= LEAST_GAIN:
            top = np.argsort(-kind.class_gain, kind="stable")[:most]
            classes = [names[label] for label in top if kind.class_gain[label] > 0]
            fixes.append(Fix(name, kind.gain, kind.errors, classes))
    fixes.sort(key=lambda fix: -fix.gain)

    ap = result.class_ap
    lowest = np.argsort(ap, kind="stable")[:most]
    weakest = [(names[label], float(ap[label])) for label in lowest if ap[label] < result.map - _LEAST_SHORTFALL]
    confused = None
    for true, detected, count in explanation.confusion.mistakes(1):
        if count >= _FEWEST_CONFUSIONS:
            confused = true, detected, count
    return WeakSpots(fixes[:most], weakest, _size_gap(explanation), confused)


def _size_gap(explanation: Explanation) -> tuple[float, float] | None:
    sizes = explanation.by_size
    if sizes is None or min(sizes.objects[0], sizes.objects[-1]) < _FEWEST_OF_A_SIZE:
        return None
    small, _, large = sizes.map.tolist()
    return (small, large) if large - small > _LEAST_SIZE_GAP else None
