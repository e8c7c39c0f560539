"""`get_coco_map`, in place of the one in bubbliiiing's `utils_map.py`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vocEval.analysis.recipes import TOOLS, follow
from vocEval.core.arrays import Floats
from vocEval.core.tables import GroundTruth
from vocEval.dropin.map_folder import read_map_folder
from vocEval.errors import InputError, Notice, some, warn
from vocEval.files import PathLike
from vocEval.loading.class_names import ClassFinder


def get_coco_map(class_names: Sequence[str], path: PathLike, *, encoding: str | None = None) -> Floats:
    """Score the folder of `get_map` by COCO's rule, and print the twelve numbers as pycocotools does.

    As in the original, a box's width is `right - left`, an object's area is `width * height - 10`, and a
    difficult object is a crowd.

    Args:
        class_names: The classes to score.
        path: A folder with `ground-truth/` and `detection-results/`, as for `get_map`.
        encoding: Of its files. By default the system's, as in the original.

    Returns:
        Shape (12,): AP, AP50, AP75, APs, APm, APl, AR1, AR10, AR100, ARs, ARm and ARl. A range of sizes without
        objects gives -1. Without any detection, all twelve are 0.

    Examples:
        >>> stats = get_coco_map(["cat", "dog"], "fixtures/map_out")  # doctest: +ELLIPSIS
         Average Precision  (AP) @[ IoU=0.50:0.95 | area=   all | maxDets=100 ] = ...
        >>> stats.shape
        (12,)
    """
    truth, detections = read_map_folder(Path(path), encoding)
    truth = _only(truth, class_names, path)
    result = follow(TOOLS["get_coco_map"].recipe, truth, detections)
    if not len(result.detections):
        warn([Notice("nothing_detected", "{path} has no detection of these classes, so all is 0.", path=str(path))])
        return np.zeros(12)
    stats = np.nan_to_num(list(result.metrics.values()), nan=-1)
    for name, value in zip(result.metrics, stats, strict=True):
        print(_summary_line(name, value))
    return stats


def _only(truth: GroundTruth, class_names: Sequence[str], path: PathLike) -> GroundTruth:
    """The ground truth of the listed classes."""
    if isinstance(class_names, str):
        raise InputError(f"class_names must be a list of names; got {class_names!r}")
    finder = ClassFinder(truth.class_names)
    listed = np.isin(np.arange(len(truth.class_names)), [finder.find(str(name)) for name in class_names])
    if not listed.any():
        raise InputError(f"none of class_names is in the ground truth of {path}, which has {some(truth.class_names)}")
    if not listed.all():
        others = some([truth.class_names[label] for label in np.flatnonzero(~listed)])
        warn([Notice("not_in_class_names", "These are not in class_names, and are not scored: {names}.", names=others)])
    return truth.subset(classes=listed)


def _summary_line(name: str, value: float) -> str:
    """One of the twelve numbers, as pycocotools prints it."""
    kind, suffix = name[:2], name[2:]
    title = "Average Precision" if kind == "AP" else "Average Recall"
    iou = {"AP50": "0.50", "AP75": "0.75"}.get(name, "0.50:0.95")
    size = {"s": "small", "m": "medium", "l": "large"}.get(suffix, "all")
    most = suffix if name in ("AR1", "AR10") else "100"
    return f" {title:<18} ({kind}) @[ IoU={iou:<9} | area={size:>6} | maxDets={most:>3} ] = {value:.3f}"
