"""The public scoring functions, where reading, matching and diagnosis meet."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from vocEval.analysis import diagnosis
from vocEval.core.arrays import Flags
from vocEval.core.evaluation import Evaluation
from vocEval.core.protocol import Protocol
from vocEval.core.scores import Scores
from vocEval.core.settings import make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import InputError, warn
from vocEval.files import PathLike

if TYPE_CHECKING:
    from vocEval.analysis.classification import Classification


def evaluate(
    truth: GroundTruth,
    detections: Detections,
    iou: float = 0.5,
    protocol: str | Protocol = "voc",
    use_difficult: bool = False,
    *,
    metric: str | None = None,
) -> Evaluation:
    """Score detections against ground truth.

    Detections that were loaded from files are also put through `diagnose`, which warns.

    Args:
        iou: The overlap that a match needs.
        protocol: `voc`, `matlab` or `py-faster-rcnn`.
        use_difficult: Count difficult objects like any other.
        metric: Which AP is the headline, `11point` or `area`. By default the data set's year decides.

    >>> truth = GroundTruth(["a"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
    >>> found = Detections(image=[0, 0], label=[0, 0], box=[[50, 50, 60, 60], [1, 1, 10, 9]], score=[0.9, 0.8])
    >>> result = evaluate(truth, found)
    >>> result.map_area, result["dog"].precision.tolist()
    (0.5, [0.0, 0.5])
    """
    result = Evaluation(truth, detections, make_settings(iou, protocol, use_difficult, metric))
    if detections.meta.path:
        notes = diagnose(result)
        result.warnings += notes
        warn(notes)
    return result


def diagnose(result: Evaluation) -> tuple[str, ...]:
    """Likely reasons why a score is lower than the detector deserves. The score is not changed."""
    truth, detections = result.truth, result.detections
    return diagnose_parts(
        truth, result, diagnosis.coverage(truth, detections), lambda images: diagnosis.in_images(detections, images)
    )


def diagnose_parts(
    truth: GroundTruth, scores: Scores, coverage: diagnosis.Coverage, fetch: Callable[[Flags], Detections]
) -> tuple[str, ...]:
    """`diagnose` for detections that need not be in memory. `fetch` gives those of some images."""
    notes = [
        diagnosis.low_score(truth, scores, coverage, fetch),
        diagnosis.wrong_split(truth, coverage, lambda: _image_sets(truth)),
        diagnosis.cut_short(scores, coverage),
    ]
    return tuple(filter(None, notes))


def _image_sets(truth: GroundTruth) -> dict[str, list[str]]:
    from vocEval.formats.image_sets import list_sets, read_image_set
    from vocEval.formats.problems import Problems

    sets, known = {}, set(truth.image_ids)
    for name, path in list_sets(Path(truth.meta.image_sets)).items() if truth.meta.image_sets else ():
        with suppress(InputError, OSError):  # a hint must not fail the run
            sets[name] = read_image_set(path, truth.meta.encoding, known.__contains__, Problems())
    return sets


def evaluate_classification(
    truth: PathLike,
    results: PathLike,
    split: str | None = None,
    *,
    protocol: str | Protocol = "voc",
    metric: str | None = None,
    encoding: str | None = None,
) -> "Classification":
    """Score the devkit's image classification task.

    Args:
        truth: A `VOC2007`-style folder, a devkit, or a folder of `<class>_<set>.txt` label files.
        results: A folder of `comp1_cls_<set>_<class>.txt` files with lines of `id score`, or one file.
        split: By default the set that the result files name, else `test`.
    """
    from vocEval.analysis.classification import classify
    from vocEval.formats.classification import read_classification

    task = read_classification(truth, results, split, encoding)
    warn(task.meta.warnings)
    return classify(task.classes, task.meta, make_settings(0.5, protocol, False, metric))
