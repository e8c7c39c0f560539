"""Score a validation epoch from batches in memory, in one process or several."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from vocEval.core.evaluation import Evaluation
from vocEval.core.protocol import Protocol
from vocEval.core.settings import Thresholds, make_settings
from vocEval.core.tables import GroundTruth
from vocEval.errors import InputError, Notice, some, warn
from vocEval.scoring import diagnose
from vocEval.training.box_formats import check_format
from vocEval.training.classes import match_classes, names_of_truth, read_class_names
from vocEval.training.epoch import Epoch
from vocEval.training.reader import BatchReader
from vocEval.training.tables import make_tables


class Evaluator:
    """Collects predictions and targets batch by batch, and scores them at the end of an epoch.

    Args:
        class_names: What the labels stand for: a list in label order, or a dict such as Hugging Face's `id2label`.
            Boxes labelled `__background__` or `N/A` are left out. By default the labels index the classes of
            `truth`; without one, each label is a class, named by its number. A `GroundTruth` may stand here in
            place of `truth`.
        truth: A loaded ground truth. Then `update` needs only predictions, each with its `image_id`.
        box_format: `xyxy`, `xywh` or `cxcywh` for pixels on a continuous plane, as in torchvision; any of them with
            `-rel` for fractions of the image's size; or `voc` for corners in the devkit's frame. By default boxes
            are corners in the ground truth's frame. Targets that name no frame take the protocol's: `xyxy` under
            `coco` and `ultralytics`, and otherwise `voc`.
        target_box_format: The targets' format, if it is not `box_format`. Hugging Face's targets and supervision's
            `Detections` are recognised without it.
        iou: The overlap that a match needs: a number, a list, or a range such as `"0.5:0.95"`. By default the
            protocol's own.
        protocol: The rule to score by, as for `evaluate`. By default the one of the loaded truth's format, or `voc`.
        use_difficult: Count difficult objects and crowds like any other object.
        metric: The formula of the headline AP, as for `evaluate`.

    Raises:
        InputError: If an argument is not valid, or `truth` has none of the classes.

    Examples:
        >>> evaluator = Evaluator(["__background__", "dog"], box_format="xyxy")
        >>> target = {"boxes": [[10, 10, 50, 60]], "labels": [1]}
        >>> prediction = {"boxes": [[12, 10, 50, 58]], "labels": [1], "scores": [0.9]}
        >>> evaluator.update([prediction], [target])
        >>> evaluator
        <Evaluator: 1 images seen, protocol voc>
        >>> evaluator.compute().as_dict()
        {'map': 1.0, 'map_11point': 1.0, 'map_area': 1.0, 'ap/dog': 1.0}
    """

    def __init__(
        self,
        class_names: Iterable[str] | Mapping[int, str] | GroundTruth | None = None,
        *,
        truth: GroundTruth | None = None,
        box_format: str | None = None,
        target_box_format: str | None = None,
        iou: Thresholds | None = None,
        protocol: str | Protocol | None = None,
        use_difficult: bool = False,
        metric: str | None = None,
    ) -> None:
        if isinstance(class_names, GroundTruth):
            class_names, truth = None, class_names
        check_format("box_format", box_format)
        check_format("target_box_format", target_box_format)
        self._truth = truth
        self._settings = make_settings(iou, protocol, use_difficult, metric)
        self._class_names = None if class_names is None else read_class_names(class_names)
        if truth is not None:
            _check_truth(truth, self._class_names)
            self._settings = self._settings.for_truth(truth)
            self._class_names = self._class_names or names_of_truth(truth)
        self._reader = BatchReader(
            classes=max(self._class_names) + 1 if self._class_names else None,
            box_format=box_format,
            target_box_format=target_box_format,
            truth=truth,
            with_names=class_names is None,
            with_area=self._settings.protocol.area_range is not None,
        )
        # Evaluators can pool their images only if they agree on all of this.
        objects = None if truth is None else len(truth)
        rule = (self._settings.protocol, self._settings.thresholds, self._settings.use_difficult, metric)
        self._setup = (self._class_names, box_format, target_box_format, rule, objects)
        self._epoch = Epoch()

    def __len__(self) -> int:
        """How many images have been seen."""
        return len(self._epoch)

    def __bool__(self) -> bool:
        """True, also before the first image, so that `if evaluator:` tests only that there is one."""
        return True

    def __repr__(self) -> str:
        return f"<Evaluator: {len(self):,} images seen, protocol {self._settings.protocol.name}>"

    def update(
        self, predictions: Sequence[Any], targets: Sequence[Any] | None = None, *, image_ids: Any = None
    ) -> None:
        """Add a batch. Values may be lists, arrays or tensors on any device, and are copied.

        Args:
            predictions: For each image, supervision's `Detections` or a dict with `boxes`, `scores` (n,), `labels`
                (n,) and optionally `image_id`. Upright boxes have shape (n, 4). Rotated ones have shape (n, 5),
                `cx cy w h radians`, or (n, 8), four corners.
            targets: For each image, `Detections` or a dict with `boxes` and `labels` (or `class_labels`), and
                optionally `difficult`, `iscrowd`, `area`, `image_id` and `orig_size`, the height and width that
                relative boxes need. With a loaded truth they are optional, and only the last two keys are read.
            image_ids: An id for each image, in place of the dicts' `image_id`.

        Raises:
            InputError: If the batch is not valid. Nothing of it is kept then.

        Examples:
            >>> evaluator = Evaluator(box_format="xyxy")
            >>> prediction = {"boxes": [[10, 10, 50, 60]], "labels": [3], "scores": [0.9]}
            >>> target = {"boxes": [[0.3, 0.35, 0.4, 0.5]], "class_labels": [3], "orig_size": [100, 100]}
            >>> evaluator.update([prediction], [target])
            >>> evaluator.compute()["3"].ap
            1.0
        """
        self._epoch.add(self._reader.read(predictions, targets, image_ids))

    def compute(self) -> Evaluation:
        """Score the images seen so far. Likely causes of a low score are issued as a `DataWarning`.

        Returns:
            The same kind of result as from `evaluate`. Its `as_dict()` is flat, for loggers.

        Raises:
            InputError: If no image has been seen, or the images' boxes are of different kinds.
        """
        if not len(self):
            raise InputError("the Evaluator has seen no image; call update before compute")
        continuous = self._settings.protocol.continuous
        truth, detections = make_tables(self._epoch.images(), self._class_names, self._truth, continuous)
        result = Evaluation(truth, detections, self._settings)
        notices = self._notices(result)
        result.warnings += notices
        # A loaded truth's own warnings were issued when it was loaded.
        warn(result.warnings if self._truth is None else detections.meta.warnings + notices)
        return result

    def reset(self) -> None:
        """Forget all images, for the next epoch."""
        self._epoch = Epoch()

    def merge(self, other: "Evaluator") -> "Evaluator":
        """Add another evaluator's images to this one. An image that both saw counts once.

        Args:
            other: An evaluator that was made with the same arguments.

        Returns:
            This evaluator.
        """
        if not isinstance(other, Evaluator) or self._setup != other._setup:
            raise InputError("only evaluators with the same class names, box format and settings can be merged")
        if self._truth is not None and other._truth is not None and not self._truth.same_as(other._truth):
            raise InputError("only evaluators with the same ground truth can be merged")
        self._epoch.merge([other._epoch])
        return self

    def gather(self, group: Any = None) -> "Evaluator":
        """Add the images of all `torch.distributed` processes to this evaluator. Every process must call it.

        It needs image ids even without a process group, where it adds nothing: a loop that works on one GPU then
        also works on several.

        Args:
            group: The process group; by default all processes.

        Returns:
            This evaluator.
        """
        distributed = sys.modules.get("torch.distributed")
        shards: list[Any] = [(self._setup, self._epoch)]
        if distributed is not None and distributed.is_available() and distributed.is_initialized():
            shards = [None] * distributed.get_world_size(group)
            distributed.all_gather_object(shards, (self._setup, self._epoch), group=group)
        # The checks come after the exchange, so that all processes raise together and none is left waiting.
        epochs = [epoch for _, epoch in shards]
        if any(epoch.unnamed for epoch in epochs):
            raise InputError(
                "gathering needs an image_id for each image: a distributed sampler pads its last batch with "
                "repeats, which would otherwise count twice"
            )
        if any(setup != self._setup for setup, _ in shards):
            raise InputError("the processes' evaluators differ in their class names, box format or settings")
        whole = Epoch()
        whole.merge(epochs)
        # A repeat that ran in another batch on another GPU differs in its last digits, which is no fault.
        whole.conflicting = set().union(*(epoch.conflicting for epoch in epochs))
        self._epoch = whole
        return self

    def _notices(self, result: Evaluation) -> tuple[str, ...]:
        notices: list[str] = []
        images = len(result.truth.image_ids)
        if len(self) < images:  # This alone explains a low score.
            text = "Only {seen} of the {images} images were seen; the others' objects count as missed."
            notices.append(Notice("images_not_seen", text, seen=f"{len(self):,}", images=f"{images:,}"))
        else:
            notices += diagnose(result)
        if self._epoch.conflicting:
            text = (
                "{count} images came twice with different predictions, and one version of each is scored. If "
                "these are two epochs, call reset() between them."
            )
            notices.append(Notice("images_seen_twice", text, count=f"{len(self._epoch.conflicting):,}"))
        return tuple(notices)


def _check_truth(truth: GroundTruth, class_names: Mapping[int, str] | None) -> None:
    if not isinstance(truth, GroundTruth):
        raise InputError(f"truth must be a GroundTruth table, from load_ground_truth; got {type(truth).__name__}")
    if not truth.in_pixels:
        raise InputError("the ground truth is relative and its images' sizes are unknown; load it with images=")
    if class_names and set(truth.class_names).isdisjoint(match_classes(class_names, truth).values()):
        raise InputError(
            f"class_names ({some(list(class_names.values()), 4)}) has none of the ground truth's classes "
            f"({some(truth.class_names, 4)}); spell them as it does"
        )
