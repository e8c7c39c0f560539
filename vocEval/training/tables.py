"""Make an epoch's images into the two tables that the core scores."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from vocEval.core.arrays import Ints
from vocEval.core.metadata import Count, Metadata
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import Notice, some
from vocEval.training.classes import match_classes, without_background
from vocEval.training.columns import Columns
from vocEval.training.epoch import SeenImage

# What follows the count of detections that are left out, for each reason.
_LEFT_OUT = {
    "background": "detections labelled as background",
    "detector_only": "detections of classes that the ground truth lacks",
    "other_class": "detections of classes that are not scored",
}


def make_tables(
    images: Sequence[SeenImage], class_names: Mapping[int, str] | None, truth: GroundTruth | None, continuous: bool
) -> tuple[GroundTruth, Detections]:
    """The tables of some images. What they leave out is counted in their `meta`.

    Args:
        images: In the order in which tied scores rank.
        class_names: The name of each label. Without them, the classes are the labels that occur.
        truth: The loaded ground truth. Without one, it is made from the images' targets.
        continuous: Whether the protocol works on a continuous plane.
    """
    predicted = [image.predictions for image in images]
    if truth is not None:
        # This imports the loader, which targets in memory do not need.
        from vocEval.loading.truth_classes import with_classes_of

        image_index = np.array([image.id for image in images])
        predictions = Columns("predictions", predicted, image_index, truth.meta.continuous)
        detections = _make_detections(predictions, class_names or {}, truth, continuous)
        return with_classes_of(truth, [detections.class_names]), detections

    image_index = np.arange(len(images))
    targets = Columns("targets", [image.targets for image in images], image_index, continuous)
    predictions = Columns("predictions", predicted, image_index, targets.continuous)
    class_names = class_names or _name_labels(targets, predictions)
    image_ids = range(len(images)) if images[0].id is None else [image.id for image in images]
    truth = _make_truth(targets, class_names, image_ids, continuous)
    return truth, _make_detections(predictions, class_names, truth, continuous)


def _name_labels(targets: Columns, predictions: Columns) -> dict[int, str]:
    """A name for each label that occurs: the one that came with the boxes, or else its number."""
    target_names, predicted_names = targets.class_names(), predictions.class_names()
    if target_names and predicted_names:  # Each side numbers the classes in its own way, and they meet by name.
        labels = np.unique(targets.label)
        names = target_names
    else:
        labels = np.union1d(targets.label, predictions.label)
        names = target_names or predicted_names
    return {label: names.get(label, str(label)) for label in labels.tolist()}


def _make_truth(
    targets: Columns, names: Mapping[int, str], image_ids: Sequence[object], with_xywh: bool
) -> GroundTruth:
    names = without_background(names)
    classes = list(dict.fromkeys(names.values()))
    label = _relabel(targets, names, classes)
    area = targets.column("area", np.float64)
    columns: dict[str, Any] = {
        "image": targets.image,
        "label": label,
        "box": targets.box(),
        "xywh": targets.xywh() if with_xywh else None,
        "difficult": targets.column("difficult", bool),
        "crowd": targets.column("crowd", bool),
        "area": area if len(area) else None,
    }
    notices = _check_angles(targets)
    left_out = []
    if no_class := int(np.count_nonzero(label < 0)):
        left_out.append(Count("rows", "background", no_class, "objects labelled as background"))
        text = (
            "{count} target boxes are labelled as background or as no class, and are not scored. Check that "
            "class_names counts as the labels do."
        )
        notices.append(Notice("background_targets", text, count=f"{no_class:,}"))
    if inverted := targets.count_inverted():
        text = "{count} target boxes end before they begin; check them, and box_format."
        notices.append(Notice("inverted_targets", text, count=f"{inverted:,}"))
    if targets.sizes_look_like_corners():
        text = "The target boxes look like corners, but are scored as if they had a width and height; check box_format."
        notices.append(Notice("targets_look_like_corners", text))
    meta = Metadata(warnings=tuple(notices), rows=len(label), left_out=tuple(left_out), continuous=targets.continuous)
    return GroundTruth(image_ids, classes, **_labelled_rows(columns), meta=meta)


def _make_detections(predictions: Columns, names: Mapping[int, str], truth: GroundTruth, with_xywh: bool) -> Detections:
    own_names = predictions.class_names()
    names = without_background({**names, **own_names})
    matched = match_classes(names, truth)
    # Names that came with the boxes are only of the classes that were detected. The detector may have all the others.
    detector_classes = set(truth.class_names if own_names else matched.values()) - set(truth.meta.detector_only)
    classes = [name for name in truth.class_names if name in detector_classes]
    label = _relabel(predictions, matched, classes)
    columns: dict[str, Any] = {
        "image": predictions.image,
        "label": label,
        "box": predictions.box(),
        "xywh": predictions.xywh() if with_xywh else None,
        "score": predictions.column("score", np.float64),
    }
    meta = _count_left_out(predictions.label[label < 0], names, matched)
    notices = _check_angles(predictions)
    if unknown := [name for number, name in names.items() if number not in matched]:
        text = "The ground truth lacks the classes {names}, so their {count} detections are not scored."
        count = sum(meta.other_classes.values())
        notices.append(Notice("detector_only_classes", text, names=some(unknown), count=f"{count:,}"))
    meta = meta._replace(warnings=tuple(notices), rows=len(label), continuous=predictions.continuous)
    return Detections(**_labelled_rows(columns), class_names=classes, meta=meta)


def _count_left_out(labels: Ints, names: Mapping[int, str], matched: Mapping[int, str]) -> Metadata:
    """Metadata that counts the detections with these labels, by the reason why they are not scored."""
    by_reason: Counter[str] = Counter()
    other_classes: Counter[str] = Counter()
    distinct, counts = np.unique(labels, return_counts=True)
    for label, count in zip(distinct.tolist(), counts.tolist(), strict=True):
        if label in matched:
            by_reason["other_class"] += count
        elif label in names:
            by_reason["detector_only"] += count
            other_classes[names[label]] += count
        else:
            by_reason["background"] += count
    left_out = tuple(Count("rows", reason, count, _LEFT_OUT[reason]) for reason, count in by_reason.items())
    return Metadata(left_out=left_out, other_classes=dict(other_classes))


def _check_angles(side: Columns) -> list[Notice]:
    """A warning about degrees. If both sides have them, no test on one side alone would find the cause."""
    if not side.angles_look_like_degrees():
        return []
    text = "The angles of `{side}` look like degrees, but are scored as radians. Convert them, or give four corners."
    return [Notice("angles_in_degrees", text, side=side.side)]


def _relabel(side: Columns, names: Mapping[int, str], classes: Sequence[str]) -> Ints:
    """Each box's index into `classes`, or -1 if its class is not among them."""
    index = {name: number for number, name in enumerate(classes)}
    return side.relabel({label: index.get(name, -1) for label, name in names.items()})


def _labelled_rows(columns: dict[str, Any]) -> dict[str, Any]:
    """The columns without the rows whose label is -1."""
    if columns["label"].min(initial=0) >= 0:
        return columns
    rows = np.flatnonzero(columns["label"] >= 0)
    return {name: column.take(rows, axis=0) for name, column in columns.items() if column is not None}
