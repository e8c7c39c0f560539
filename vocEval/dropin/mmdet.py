"""`eval_map`, in place of mmdetection's."""

import logging
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vocEval.core import checks
from vocEval.core.arrays import Flags, Floats, Ints, defined_mean
from vocEval.core.counting import Counts, count
from vocEval.core.evaluation import Evaluation
from vocEval.core.geometry.upright import area, from_continuous
from vocEval.core.settings import Settings, make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dataset.known_classes import VOC_CLASSES
from vocEval.dropin.per_image import array_of_rows, check_lengths, join
from vocEval.errors import InputError
from vocEval.output.text import printable, width

_METRICS = {"area": "area", "11points": "11point"}
_VOC_NAMES = ("voc", "pascal_voc", "voc07", "voc12")
_OTHER_RULES = ("det", "vid", "oid_challenge", "oid_v6")  # for these, mmdetection matches in another way


class _Scale(NamedTuple):
    """The scores in one range of sizes. As in mmdetection, what is undefined is 0."""

    counts: list[Counts]
    ap: Floats
    map: float


def eval_map(
    det_results: Sequence[Sequence[ArrayLike]],
    annotations: Sequence[Mapping[str, Any]],
    scale_ranges: Sequence[tuple[float, float]] | None = None,
    iou_thr: float = 0.5,
    ioa_thr: float | None = None,
    dataset: str | Sequence[str] | None = None,
    logger: logging.Logger | str | None = None,
    tpfp_fn: object = None,
    nproc: int = 4,
    use_legacy_coordinate: bool = False,
    use_group_of: bool = False,
    eval_mode: str | None = None,
) -> tuple[Any, list[dict[str, Any]]]:
    """Score detections as mmdetection's VOC metric does, and print its table.

    Args:
        det_results: For each image and class, an array of shape (n, 5): `x1, y1, x2, y2, score`.
        annotations: For each image, a dict with `bboxes` (m, 4) and `labels` (m,). Objects that need not be
            found are in `bboxes_ignore` and `labels_ignore`, which may be absent.
        scale_ranges: Score each of these ranges by itself. `(32, 64)` means areas from 32 * 32 to below 64 * 64.
        iou_thr: The overlap that a match needs.
        ioa_thr: Belongs to Open Images' rule, and must be None.
        dataset: The class names for the table, or a data set's name such as `voc07`.
        logger: Where the table goes: a logger or its name. None prints it, and `silent` does not.
        tpfp_fn: Must be None: matching is always by VOC's rule.
        nproc: Has no effect.
        use_legacy_coordinate: A box includes both ends, so that its width is `x2 - x1 + 1`.
        use_group_of: Belongs to Open Images' rule, and must be False.
        eval_mode: `area` or `11points`. By default `11points` for the data set `voc07`, and otherwise `area`.

    Returns:
        The mAP, and for each class a dict of `num_gts`, `num_dets`, `recall`, `precision` and `ap`. The two
        curves have one point for each detection. With `scale_ranges` the mAP is a list, and all but `num_dets`
        gain a first axis with an entry for each range.

    Examples:
        >>> annotations = [{"bboxes": [[0, 0, 10, 10]], "labels": [0]}]
        >>> mean_ap, classes = eval_map([[[[0, 0, 10, 9, 0.9]]]], annotations, dataset=["dog"], logger="silent")
        >>> mean_ap, classes[0]["num_gts"], classes[0]["recall"].tolist()
        (1.0, 1, [1.0])
    """
    dataset_name = dataset if isinstance(dataset, str) else None
    if tpfp_fn is not None or ioa_thr is not None or use_group_of or dataset_name in _OTHER_RULES:
        raise InputError(
            "eval_map matches by VOC's rule only. For tpfp_fn, ioa_thr, use_group_of and the data sets "
            f"{', '.join(_OTHER_RULES)}, call mmdetection's own."
        )
    if eval_mode is None:
        eval_mode = "11points" if dataset_name == "voc07" else "area"
    if eval_mode not in _METRICS:
        raise InputError(f"eval_mode must be area or 11points; got {eval_mode!r}")
    settings = make_settings(checks.fraction("iou_thr", iou_thr), "chainercv", False, _METRICS[eval_mode])
    if not len(det_results) or len(det_results) != len(annotations):
        raise InputError(
            f"det_results has {len(det_results):,} images and annotations has {len(annotations):,}; "
            "they must agree, and not be empty"
        )
    names = _class_names(dataset, len(det_results[0]))
    truth = _truth(annotations, len(names), use_legacy_coordinate)
    detections = _detections(det_results, len(names), use_legacy_coordinate)

    if scale_ranges is None:
        scale = _score(truth, detections, settings, None)
        _log(_table(names, scale), logger)
        return scale.map, [_class_result(scale, label) for label in range(len(names))]

    scales = []
    for low, high in scale_ranges:
        area_range = (low**2, high**2)
        scales.append(_score(truth, detections, settings, area_range))
        _log(f"Scale range {area_range}", logger)
        _log(_table(names, scales[-1]), logger)
    results = [_stack([_class_result(scale, label) for scale in scales]) for label in range(len(names))]
    return [scale.map for scale in scales], results


def _class_names(dataset: str | Sequence[str] | None, classes: int) -> list[str]:
    if isinstance(dataset, str):
        dataset = VOC_CLASSES if dataset in _VOC_NAMES else None
    names = [] if dataset is None else [str(name) for name in dataset[:classes]]
    return names + [str(label) for label in range(len(names), classes)]


def _truth(annotations: Sequence[Mapping[str, Any]], classes: int, legacy: bool) -> GroundTruth:
    """The ignored objects come last, so that they lose an equal overlap, as in mmdetection."""
    for index, annotation in enumerate(annotations):
        if not isinstance(annotation, Mapping) or "bboxes" not in annotation or "labels" not in annotation:
            raise InputError(f"annotations[{index}] must be a dict with the keys bboxes and labels")
    counted_image, counted_label, counted_box = _objects(annotations, "bboxes", "labels")
    ignored_image, ignored_label, ignored_box = _objects(annotations, "bboxes_ignore", "labels_ignore")
    image = np.concatenate([counted_image, ignored_image])
    label = np.concatenate([counted_label, ignored_label])
    box = np.concatenate([counted_box, ignored_box])
    if label.max(initial=-1) >= classes:
        raise InputError(
            f"annotations[{image[label.argmax()]}] has the label {label.max()}, but det_results has only "
            f"{classes} classes. Labels count from 0, without a background class."
        )
    difficult = np.arange(len(box)) >= len(counted_box)
    if legacy:
        return GroundTruth(range(len(annotations)), range(classes), image, label, box, difficult)
    # The constructor refuses boxes in 0..1, which are fine on a continuous plane.
    truth = GroundTruth(range(len(annotations)), range(classes), image, label, np.zeros(box.shape), difficult)
    return truth.with_boxes(from_continuous(box, "xyxy"))


def _objects(annotations: Sequence[Mapping[str, Any]], box_key: str, label_key: str) -> tuple[Ints, Ints, Floats]:
    """The image, the label and the box of each object under these keys."""
    boxes = [() if one.get(label_key) is None else one.get(box_key, ()) for one in annotations]
    labels = [() if one.get(label_key) is None else one[label_key] for one in annotations]
    box, box_counts = join(boxes, 4, lambda index: f"annotations[{index}][{box_key!r}]")
    label, label_counts = join(labels, None, lambda index: f"annotations[{index}][{label_key!r}]")
    check_lengths({box_key: box_counts, label_key: label_counts})
    return array_of_rows(box_counts), checks.indices(label_key, label, None), box


def _detections(det_results: Sequence[Sequence[ArrayLike]], classes: int, legacy: bool) -> Detections:
    for index, of_image in enumerate(det_results):
        if len(of_image) != classes:
            raise InputError(f"det_results[{index}] has {len(of_image)} classes, and det_results[0] has {classes}")
    cells = chain.from_iterable(det_results)
    rows, counts = join(cells, 5, lambda index: f"det_results[{index // classes}][{index % classes}]")
    image, label = np.divmod(array_of_rows(counts), max(classes, 1))
    box, score = rows[:, :4], rows[:, 4]
    if legacy:
        return Detections(image, label, box, score)
    return Detections(image, label, np.zeros(box.shape), score).with_boxes(from_continuous(box, "xyxy"))


def _score(
    truth: GroundTruth, detections: Detections, settings: Settings, area_range: tuple[float, float] | None
) -> _Scale:
    """Outside `area_range`, objects are ignored, and so are detections that reach no object."""
    if area_range is not None:
        truth = copy(truth)
        truth.difficult = truth.difficult | _outside(truth.box, area_range)
    details = Evaluation(truth, detections, settings).details
    assignment = details.assignment
    if area_range is not None:
        ignored = _outside(detections.box, area_range).take(details.order)
        ignored[details.targets.det_index] = False
        ignored[assignment.ignored_index] = True
        assignment = assignment._replace(ignored_index=np.flatnonzero(ignored))

    true, false = assignment.flags()
    counts = [
        count(true[start:stop], false[start:stop], objects)
        for (start, stop), objects in zip(pairwise(details.bounds.tolist()), details.objects.tolist(), strict=True)
    ]
    ap = details.ap_if(assignment, details.objects)
    return _Scale(counts, np.nan_to_num(ap), float(np.nan_to_num(defined_mean(ap))))


def _outside(box: Floats, area_range: tuple[float, float]) -> Flags:
    """Which boxes have an area outside the range. Unlike COCO's ranges, it does not include its upper end."""
    size = area(box)
    return (size < area_range[0]) | (size >= area_range[1])


def _class_result(scale: _Scale, label: int) -> dict[str, Any]:
    counts = scale.counts[label]
    return {
        "num_gts": counts.positives,
        "num_dets": len(counts.tp),
        "recall": counts.recall if counts.positives else np.zeros(len(counts.tp)),
        "precision": counts.precision,
        "ap": scale.ap[label],
    }


def _stack(results: list[dict[str, Any]]) -> dict[str, Any]:
    """One class's results in all the ranges."""
    stacked = {key: np.array([result[key] for result in results]) for key in results[0]}
    return stacked | {"num_dets": results[0]["num_dets"]}


def _table(names: list[str], scale: _Scale) -> str:
    rows = [["class", "gts", "dets", "recall", "ap"]]
    for name, counts, ap in zip(names, scale.counts, scale.ap, strict=True):
        recall = counts.tp[-1] / counts.positives if len(counts.tp) and counts.positives else 0
        rows.append([printable(name), str(counts.positives), str(len(counts.tp)), f"{recall:.3f}", f"{ap:.3f}"])
    rows.append(["mAP", "", "", "", f"{scale.map:.3f}"])

    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    rule = "+" + "+".join("-" * (full + 2) for full in widths) + "+"
    lines = []
    for row in rows:
        cells = [cell + " " * (full - width(cell)) for cell, full in zip(row, widths, strict=True)]
        lines.append("| " + " | ".join(cells) + " |")
    return "\n".join(["", rule, lines[0], rule, *lines[1:-1], rule, lines[-1], rule])


def _log(text: str, logger: logging.Logger | str | None) -> None:
    if logger is None:
        print(text)
    elif not isinstance(logger, str):
        logger.info(text)
    elif logger != "silent":
        logging.getLogger(logger).info(text)
