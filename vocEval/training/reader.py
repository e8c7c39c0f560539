"""Read the batches of a training loop, image by image."""

from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.core.tables import GroundTruth
from vocEval.core.tensors import on_host
from vocEval.dataset.pictures import image_finder
from vocEval.errors import InputError, some
from vocEval.training.box_formats import HUGGING_FACE, RELATIVE, refuse_relative
from vocEval.training.entries import NO_BOXES, Boxes, check_values, read_prediction, read_size, read_target
from vocEval.training.epoch import SeenImage
from vocEval.training.frameworks import Entry, as_entry, is_hugging_face, is_supervision, read_image_id

_LISTS = (list, tuple)


class BatchReader:
    """Checks a batch and copies it.

    Args:
        classes: Labels must be below this number, if there is one.
        box_format, target_box_format, truth: As the `Evaluator` was given them.
        with_names: Whether to read the class names that supervision's `Detections` carry.
        with_area: Whether the protocol needs the targets' `area`.
    """

    def __init__(
        self,
        classes: int | None,
        box_format: str | None,
        target_box_format: str | None,
        truth: GroundTruth | None,
        with_names: bool,
        with_area: bool,
    ) -> None:
        self._classes = classes
        self._box_format = box_format or ""
        self._target_box_format = target_box_format
        self._truth = truth
        self._with_names = with_names
        self._with_area = with_area
        self._relative = box_format in RELATIVE
        self._finder = None if truth is None else image_finder(truth)
        # Only the first boxes of each side are checked for being pixels: a speck must not end a training run.
        self._unchecked = {"predictions", "targets"} if truth is None else {"predictions"}

    def read(self, predictions: Any, targets: Any, image_ids: Any) -> list[SeenImage]:
        """The images of one batch, from the arguments of `Evaluator.update`."""
        if not isinstance(predictions, _LISTS):
            predictions = _as_list("predictions", predictions)
        if targets is None:
            if self._truth is None:
                raise InputError("update needs targets, unless the Evaluator was given a loaded ground truth")
            targets = [{}] * len(predictions)
        elif not isinstance(targets, _LISTS):
            targets = _as_list("targets", targets)
        if len(targets) != len(predictions):
            raise InputError(f"there are {len(predictions)} predictions but {len(targets)} targets; give both for each")
        if image_ids is not None:
            image_ids = on_host(image_ids)
            if np.ndim(image_ids) == 0 or len(image_ids) != len(predictions):
                raise InputError(f"image_ids must be a list with an id for each of the {len(predictions)} predictions")
        images = []
        for index, prediction in enumerate(predictions):
            images.append(self._read_image(index, prediction, targets[index], image_ids))
        if not self._values_are_good(images):
            self._check_values(images)
        if self._unchecked:
            self._check_pixels(images)
        return images

    def _read_image(self, index: int, prediction: Entry, target: Entry, image_ids: Any) -> SeenImage:
        side = "targets"
        try:
            if type(target) is not dict:
                target = as_entry(target, self._with_names)
            side = "predictions"
            if type(prediction) is not dict:
                prediction = as_entry(prediction, self._with_names)
            image_id = None
            if image_ids is not None:
                image_id = read_image_id(image_ids[index])
            elif "image_id" in prediction:
                image_id = _shared_id(prediction, target)
            elif "image_id" in target:
                image_id = read_image_id(target["image_id"])
            if self._truth is not None:
                image_id = self._find_image(image_id)

            size = self._image_size(prediction, target, image_id) if self._relative else None
            predicted = read_prediction(prediction, self._box_format, size)
            if self._truth is not None:
                return SeenImage(image_id, predicted, NO_BOXES)

            side = "targets"
            box_format = self._target_box_format
            if not box_format:
                box_format = HUGGING_FACE if is_hugging_face(target) else self._box_format
            size = self._image_size(prediction, target, image_id) if box_format in RELATIVE else None
            return SeenImage(image_id, predicted, read_target(target, box_format, size, self._with_area))
        except KeyError as error:
            keys = some(list(target if side == "targets" else prediction)) or "none"
            raise InputError(f"{side}[{index}]: the key {error} is missing; there are {keys}") from None
        except InputError as error:
            raise InputError(f"{side}[{index}]: {error}") from None

    def _image_size(self, prediction: Entry, target: Entry, image: Any) -> Floats:
        """The height and width that relative boxes are scaled to."""
        for entry in (target, prediction):
            if "orig_size" in entry:
                return read_size("orig_size", entry["orig_size"])
        if self._truth is not None and self._truth.image_size[image].all():
            return self._truth.image_size[image, ::-1]
        raise InputError("relative boxes need the image's size: add orig_size, its height and width, to the dict")

    def _find_image(self, image_id: int | str | None) -> int:
        assert self._finder is not None and self._truth is not None
        if image_id is None:
            raise InputError("with a loaded ground truth, each prediction needs its image_id")
        image = self._finder.find_key(image_id)
        if image < 0:
            known = some(self._truth.image_ids, 3)
            raise InputError(f"image_id {image_id!r} is not in the ground truth, whose ids are {known}")
        return image

    def _values_are_good(self, images: Sequence[SeenImage]) -> bool:
        """Whether the whole batch would pass `check_values`, which is far slower to call for each image."""
        numbers: list[bytes] = []
        labels: list[bytes] = []
        for image in images:
            numbers += image.predictions.box, image.predictions.score, image.targets.box
            labels += image.predictions.label, image.targets.label
        # Read without a sign, a negative label is 2**63 or more, so one comparison tests both ends of the range.
        label = np.frombuffer(b"".join(labels), np.uint64)
        if not len(label):
            return True
        if label.item(label.argmax()) >= (self._classes or 2**63):
            return False
        number = np.frombuffer(b"".join(numbers))
        return isfinite(np.vdot(number, number))  # A sum of squares is finite only if every number is.

    def _check_values(self, images: Sequence[SeenImage]) -> None:
        for index, image in enumerate(images):
            for side, boxes in (("predictions", image.predictions), ("targets", image.targets)):
                try:
                    check_values(boxes, self._classes)
                except InputError as error:
                    message = f"{side}[{index}]: {error}"
                    if "must index" in message and self._truth is not None and self._truth.meta.category_ids:
                        message += ". If the labels are category ids, pass truth.meta.category_ids as class_names."
                    raise InputError(message) from None

    def _check_pixels(self, images: Sequence[SeenImage]) -> None:
        checked = set()
        for side in sorted(self._unchecked):
            parts: list[Boxes] = [getattr(image, side) for image in images]
            boxes = [np.frombuffer(part.box).reshape(-1, part.width)[:, :4] for part in parts if part.rows]
            if boxes:
                refuse_relative(side, np.concatenate(boxes))
                checked.add(side)
        self._unchecked -= checked


def _as_list(side: str, given: Any) -> list[Any]:
    """supervision's metrics also take one image's `Detections` without a list around them."""
    if not is_supervision(given):
        raise InputError(f"{side} must be a list, with a dict for each image; got {type(given).__name__}")
    return [given]


def _shared_id(prediction: Entry, target: Entry) -> int | str | None:
    """The `image_id` that a prediction or its target has."""
    own, other = read_image_id(prediction.get("image_id")), read_image_id(target.get("image_id"))
    if own is not None and other is not None and str(own) != str(other):
        raise InputError(f"the prediction has image_id {own!r}, but its target has {other!r}")
    return other if own is None else own
