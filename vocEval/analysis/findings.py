"""The few things that would gain most, for the first screen of a report."""

from typing import NamedTuple

import numpy as np

from vocEval.analysis.explanation import Explanation

_WORTH_SAYING = 0.001  # of mAP


class Fix(NamedTuple):
    """A kind of error that is worth fixing."""

    kind: str
    gain: float
    errors: int
    classes: list[str]  # those that would gain most


class Findings(NamedTuple):
    """What stands out."""

    fixes: list[Fix]  # by falling gain
    weakest: list[tuple[str, float]]  # classes and their APs
    size_gap: tuple[float, float] | None  # the mAP on small and on large objects, if they are far apart
    confused: tuple[str, str, int] | None  # the commonest confusion at the threshold


def findings(explanation: Explanation, most: int = 3) -> Findings:
    """Pick out the largest gains and the weakest spots."""
    result, names = explanation.result, explanation.result.class_names
    fixes = []
    for name, kind in explanation.errors.kinds.items():
        gain = np.nan_to_num(kind.class_gain)
        classes = [names[label] for label in np.argsort(-gain, kind="stable")[:most] if gain[label] > 0]
        fixes += [Fix(name, kind.gain, kind.errors, classes)] if kind.gain >= _WORTH_SAYING else []

    ap = result.class_ap
    weakest = [(names[label], float(ap[label])) for label in np.argsort(ap)[:most] if ap[label] < result.map - 0.02]
    size = explanation.by_size
    gap = None
    if size is not None and size.objects[[0, 2]].min() >= 10 and size.map[2] - size.map[0] > 0.1:
        gap = float(size.map[0]), float(size.map[2])
    confused = next((pair for pair in explanation.confusion.mistakes(1) if pair[2] >= 3), None)
    return Findings(sorted(fixes, key=lambda fix: -fix.gain)[:most], weakest, gap, confused)
