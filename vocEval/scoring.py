"""The public scoring functions, where reading, matching and diagnosis meet."""

from typing import TYPE_CHECKING

from vocEval.analysis import diagnosis
from vocEval.core.evaluation import Evaluation
from vocEval.core.protocol import Protocol
from vocEval.core.settings import Thresholds, make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import InputError, warn
from vocEval.files import PathLike

if TYPE_CHECKING:
    from vocEval.analysis.classification import Classification


def evaluate(
    truth: GroundTruth,
    detections: Detections,
    iou: Thresholds | None = None,
    protocol: str | Protocol | None = None,
    use_difficult: bool = False,
    *,
    metric: str | None = None,
) -> Evaluation:
    """Score detections against ground truth.

    Detections that were loaded from files are also put through `diagnose`, which warns.

    Args:
        truth: The labelled objects, from `vocEval.load` or built from arrays.
        detections: The detector's boxes on the same images. Only the classes that both tables have are scored.
        iou: The overlap that a match needs. With a list, or a range such as `"0.5:0.95"`, every AP is the mean
            over the thresholds. By default 0.5, or the ten thresholds of `coco` and `ultralytics`.
        protocol: Whose rule to follow: `voc`, `matlab`, `py-faster-rcnn`, `chainercv`, `dota`, `coco` or
            `ultralytics`. By default `voc`, or `dota` for DOTA's labels.
        use_difficult: Count difficult objects and crowds like any other object.
        metric: The AP formula of the headline: `11point`, `area`, `101point` or `trapezoid`. By default the
            protocol's own. Under VOC's rule that is `11point` for a data set from before 2010, and else `area`.

    Returns:
        The mAP as `result.map`, each class's AP and curve as `result["dog"]`, and numbers such as COCO's twelve
        as `result.metrics`.

    Examples:
        >>> truth = GroundTruth(["a"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
        >>> detections = Detections(image=[0, 0], label=[0, 0], box=[[50, 50, 60, 60], [1, 1, 10, 9]], score=[0.9, 0.8])
        >>> result = evaluate(truth, detections)
        >>> result.map, result["dog"].precision.tolist()
        (0.5, [0.0, 0.5])
        >>> evaluate(truth, detections, protocol="coco").metrics["AP75"]
        0.5
    """
    result = Evaluation(truth, detections, make_settings(iou, protocol, use_difficult, metric))
    if detections.meta.path:
        notes = diagnose(result)
        result.warnings += notes
        warn(notes)
    return result


def diagnose(result: Evaluation) -> tuple[str, ...]:
    """Likely reasons why a score is lower than the detector deserves. The score is not changed.

    Args:
        result: From `evaluate` or `Evaluator.compute`.

    Returns:
        A message for each mistake that would explain the score, such as sizes given in place of corners.

    Examples:
        >>> truth = GroundTruth(["a"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
        >>> diagnose(evaluate(truth, Detections(image=[0], label=[0], box=[[1, 1, 10, 9]], score=[0.9])))
        ()
    """
    return diagnosis.diagnose(result)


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
        protocol: Whose 11 recall levels to use: `voc`, `matlab` or `py-faster-rcnn`.
        metric: The AP formula of the headline, `11point` or `area`. By default the data set's year decides.
        encoding: The encoding of the files, if it is not UTF-8.

    Returns:
        Each class's AP, ROC curve and precision-recall curve, and their means.

    Examples:
        >>> result = evaluate_classification("fixtures/VOCdevkit", "fixtures/results/classifier")
        >>> result.metric
        '11point'
    """
    from vocEval.analysis.classification import classify
    from vocEval.loading.classification_task import read_classification

    settings = make_settings(None, protocol, False, metric)
    if settings.protocol.second_choices or metric not in (None, "11point", "area"):
        raise InputError("the classification task is VOC's: it takes a protocol of VOC's rule, and 11point or area AP")
    task = read_classification(truth, results, split, encoding)
    warn(task.meta.warnings)
    return classify(task.classes, task.meta, settings)
