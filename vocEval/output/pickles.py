"""Write each class's P-R curve as `<class>_pr.pkl`, the file that py-faster-rcnn writes."""

import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.core.counting import count
from vocEval.core.scores import Scores
from vocEval.files import file_stems, write_file

# Replacing a file waits for the disk. With thousands of classes, threads let those waits overlap.
_THREADS = 4
_CLASSES_PER_TASK = 100


def write_pickles(scores: Scores, folder: Path) -> None:
    """Write `rec`, `prec` and `ap` for each class. The scores are those of one IoU threshold."""
    stems = file_stems(scores)
    true, false = scores.details.assignment.flags()
    bounds, objects, aps = scores.details.bounds.tolist(), scores.details.objects.tolist(), scores.class_ap.tolist()

    def write_some(labels: range) -> None:
        for label in labels:
            ranks = slice(bounds[label], bounds[label + 1])
            counts = count(true[ranks], false[ranks], objects[label])
            curve = {"rec": _PortableArray(counts.recall), "prec": _PortableArray(counts.precision), "ap": aps[label]}
            write_file(os.path.join(folder, f"{stems[label]}_pr.pkl"), pickle.dumps(curve, protocol=4))

    labels = range(len(scores))
    tasks = [labels[start : start + _CLASSES_PER_TASK] for start in labels[::_CLASSES_PER_TASK]]
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(write_some, tasks))


class _PortableArray:
    """Unpickles as a plain array under every NumPy. NumPy 2's own pickles name a module that NumPy 1.24 lacks."""

    def __init__(self, values: Floats) -> None:
        self._values = values

    def __reduce__(self) -> tuple[Any, ...]:
        return np.ndarray, (self._values.shape, self._values.dtype.str, bytearray(self._values.tobytes()))
