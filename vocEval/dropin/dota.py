"""`voc_eval`, in place of the DOTA devkit's `dota_evaluation_task1.py`."""

from vocEval.core.arrays import Floats
from vocEval.core.settings import make_settings
from vocEval.dropin.voc import score_class
from vocEval.errors import InputError
from vocEval.files import PathLike
from vocEval.raw.options import make_options

__all__ = ["voc_eval"]


def voc_eval(
    detpath: PathLike,
    annopath: PathLike,
    imagesetfile: PathLike,
    classname: str,
    ovthresh: float = 0.5,
    use_07_metric: bool = False,
    version: str = "1.0",
    *,
    encoding: str | None = None,
) -> tuple[Floats, Floats, float]:
    """Score one class of rotated boxes.

    Args:
        detpath: The class's result file, or a template for its name such as `results/Task1_{:s}.txt`.
        annopath: A template of the label files' paths, such as `labelTxt/{:s}.txt`.
        imagesetfile: The list of image ids.
        classname: The class to score.
        ovthresh: A match needs an IoU above this.
        use_07_metric: Return the 11-point AP instead of the area AP.
        version: DOTA's, as in the `dotadevkit` package. `1.5` and `2.0` count difficult objects like any other.
        encoding: Of all the files; UTF-8 by default.

    Returns:
        Recall and precision, each of shape (detections,), and the AP. For a class without a countable object,
        recall and AP are 0 and there is a warning.

    Examples:
        >>> results, labels = "fixtures/rotated/results/steady/Task1_{:s}.txt", "fixtures/rotated/labelTxt/{:s}.txt"
        >>> rec, prec, ap = voc_eval(results, labels, "fixtures/rotated/images.txt", "ship", use_07_metric=True)
        >>> round(ap, 4)
        0.895
    """
    if str(version) not in ("1.0", "1.5", "2.0"):
        raise InputError(f"version must be '1.0', '1.5' or '2.0'; got {version!r}")
    use_difficult = str(version) != "1.0"
    settings = make_settings(ovthresh, "dota", use_difficult, "11point" if use_07_metric else "area")
    return score_class(detpath, annopath, imagesetfile, classname, settings, make_options(encoding=encoding), "dota")
