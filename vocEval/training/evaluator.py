"""Score a validation epoch from batches in memory, in one process or several."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.analysis import diagnosis
from vocEval.core import checks
from vocEval.core.arrays import Floats, Ints
from vocEval.core.evaluation import Evaluation
from vocEval.core.geometry.upright import from_continuous, inverted
from vocEval.core.protocol import Protocol
from vocEval.core.settings import make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dataset.class_lists import BACKGROUND, read_class_list
from vocEval.errors import InputError, some, warn
from vocEval.loading.classes import ClassFinder
from vocEval.loading.images import ImageFinder
from vocEval.training.batches import NO_BOXES, Boxes, read_boxes, read_image_id
from vocEval.training.epoch import Epoch, SeenImage

BOX_FORMATS = ("voc", "xyxy", "xywh", "cxcywh")

_LISTS = (list, tuple)
_Entries = Sequence[Mapping[str, Any]]


class Evaluator:
    """Collects predictions and targets batch by batch.

    Args:
        class_names: What the labels index; boxes labelled `__background__` are skipped. A loaded
            `GroundTruth` may stand here too, if the labels index its classes.
        truth: A loaded ground truth. Then `update` needs only predictions, each with its `image_id`.
        box_format: `voc` for corners in the devkit's frame; `xyxy`, `xywh` or `cxcywh` for pixels on
            a continuous plane, as in torchvision.
        iou, protocol, use_difficult, metric: As for `evaluate`.

    >>> evaluator = Evaluator(["__background__", "dog"])
    >>> box = {"boxes": [[1, 1, 10, 10]], "labels": [1]}
    >>> evaluator.update([{**box, "scores": [0.9]}], [box])
    >>> evaluator.compute().as_dict()
    {'map': 1.0, 'map_11point': 1.0, 'map_area': 1.0, 'ap/dog': 1.0}
    """

    def __init__(
        self,
        class_names: Iterable[str] | GroundTruth | None = None,
        *,
        truth: GroundTruth | None = None,
        box_format: str = "voc",
        iou: float = 0.5,
        protocol: str | Protocol = "voc",
        use_difficult: bool = False,
        metric: str | None = None,
    ) -> None:
        if isinstance(class_names, GroundTruth):
            class_names, truth = None, class_names
        if class_names is None:
            if truth is None:
                raise InputError("an Evaluator needs class_names, or a ground truth from load_ground_truth")
            listed = list((truth.meta.class_ids or {}).values())
            class_names = listed if BACKGROUND in listed else truth.class_names
        if box_format not in BOX_FORMATS:
            raise InputError(f"box_format must be one of {', '.join(BOX_FORMATS)}; got {box_format!r}")
        if truth is not None and not truth.in_pixels:
            raise InputError("the ground truth is relative and its images' sizes are unknown; load it with images=")
        self.class_names = _by_label(class_names)
        self.truth, self.box_format = truth, box_format
        self.settings = make_settings(iou, protocol, use_difficult, metric)

        self._scored = truth.class_names if truth is not None else [n for n in self.class_names if n != BACKGROUND]
        self._labels = np.array(list(map(ClassFinder(self._scored).find, self.class_names)), np.int32)
        self._finder = None if truth is None else ImageFinder(truth.image_ids, truth.meta.coco_ids)
        self.reset()

    def __len__(self) -> int:
        """How many images have been seen."""
        return len(self._state.named) + len(self._state.unnamed)

    def __bool__(self) -> bool:
        return True

    def reset(self) -> None:
        """Forget all images, for the next epoch."""
        self._state = Epoch()
        # Only the first boxes are checked for being pixels. A stray speck later must not end a training run.
        self._unchecked = ["predictions", "targets"] if self.truth is None else ["predictions"]

    def update(self, predictions: _Entries, targets: _Entries | None = None) -> None:
        """Add a batch, with a dict for each image. A batch that is refused changes nothing.

        Args:
            predictions: Each has `boxes` (n, 4), `scores` and `labels`, and may have `image_id`.
            targets: Each has `boxes` and `labels`, and may have `difficult` and `image_id`. With a
                loaded truth they are optional, and only their `image_id` is used.
        """
        if targets is None and self.truth is None:
            raise InputError("update needs targets, unless the Evaluator was given a loaded ground truth")
        if not isinstance(predictions, _LISTS) or not (targets is None or isinstance(targets, _LISTS)):
            raise InputError("predictions and targets must be lists, with a dict for each image")
        if targets is not None and len(targets) != len(predictions):
            raise InputError(f"there are {len(predictions)} predictions but {len(targets)} targets; give both for each")
        images = [self._read(at, entry, targets[at] if targets else {}) for at, entry in enumerate(predictions)]
        unchecked = self._unchecked and [side for side in self._unchecked if not _check_pixels(images, side)]
        self._state.add(images)
        self._unchecked = unchecked

    def merge(self, other: "Evaluator") -> "Evaluator":
        """Add another evaluator's images to this one, which is returned. An image that both saw counts once."""
        if not isinstance(other, Evaluator) or self._setup != other._setup:
            raise InputError("only evaluators with the same class names, box format and settings can be merged")
        if self.truth is not None and other.truth is not None and not self.truth.same_as(other.truth):
            raise InputError("only evaluators with the same ground truth can be merged")
        self._absorb([other._state])
        return self

    def gather(self, group: Any = None) -> "Evaluator":
        """Merge the images of all `torch.distributed` processes into this evaluator, which is returned.

        Every process must call it. It needs image ids even without a process group, where it adds nothing.
        """
        distributed = sys.modules.get("torch.distributed")
        shares: list[Any] = [(self._setup, self._state)]
        if distributed is not None and distributed.is_available() and distributed.is_initialized():
            own, shares = shares[0], [None] * distributed.get_world_size(group)
            distributed.all_gather_object(shares, own, group=group)
        # Checked only now, so that all processes raise together and none is left waiting.
        if any(state.unnamed for _, state in shares):
            raise InputError(
                "gathering needs an image_id for each image: a distributed sampler pads its last batch with "
                "repeats, which would otherwise count twice"
            )
        if any(setup != self._setup for setup, _ in shares):
            raise InputError("the processes' evaluators differ in their class names, box format or settings")
        self._absorb([state for _, state in shares])
        return self

    def compute(self) -> Evaluation:
        """Score what has been seen. `as_dict()` of the result is flat, for loggers."""
        images = self._state.images()
        if not images:
            raise InputError("the Evaluator has seen no image; call update before compute")
        truth = self.truth
        number = np.arange(len(images)) if truth is None else np.array([image.id for image in images])
        if truth is None:
            ids = range(len(images)) if self._state.unnamed else [image.id for image in images]
            truth = GroundTruth(ids, self._scored, *self._columns([image.targets for image in images], number))
        predictions = self._columns([image.predictions for image in images], number)
        result = Evaluation(truth, Detections(*predictions), self.settings)
        notes = self._notes(result)
        result.warnings += notes
        warn(notes)
        return result

    @property
    def _setup(self) -> tuple[object, ...]:
        return (self.class_names, self.box_format, self.settings, None if self.truth is None else len(self.truth))

    def _absorb(self, states: Sequence[Epoch]) -> None:
        self._state.add([image for state in states for image in (*state.unnamed, *state.named.values())])
        self._state.disputed.update(*(state.disputed for state in states))

    def _read(self, at: int, prediction: Mapping[str, Any], target: Mapping[str, Any]) -> SeenImage:
        side = "predictions"
        try:
            if not (hasattr(prediction, "get") and hasattr(target, "get")):
                raise InputError(f"a prediction and its target must be dicts; got {type(prediction)}, {type(target)}")
            image_id = read_image_id(prediction, target)
            found = read_boxes(prediction, len(self.class_names), True)
            if self._finder is not None:
                return SeenImage(self._locate(self._finder, image_id), found, NO_BOXES)
            side = "targets"
            return SeenImage(image_id, found, read_boxes(target, len(self.class_names), False))
        except InputError as error:
            raise InputError(f"{side}[{at}]: {error}") from None

    @staticmethod
    def _locate(finder: ImageFinder, image_id: int | str | None) -> int:
        if image_id is None:
            raise InputError("with a loaded ground truth, each prediction needs its image_id")
        image = finder.find_key(image_id)
        if image < 0:
            raise InputError(f"image_id {image_id!r} is not in the ground truth, whose ids are {some(finder.ids, 3)}")
        return image

    def _columns(self, parts: Sequence[Boxes], number: Ints) -> tuple[Ints, Ints, Floats, NDArray[Any]]:
        box: Floats
        boxes, labels, extras = zip(*parts, strict=True)
        box, label, extra = np.concatenate(boxes, dtype=np.float64), np.concatenate(labels), np.concatenate(extras)
        image = np.repeat(number, list(map(len, labels)))
        label = self._labels.take(label)
        if self.box_format != "voc":
            checks.refuse_relative("boxes", box)
            box = from_continuous(box, self.box_format)
        rows = slice(None) if label.min(initial=0) >= 0 else label >= 0
        return image[rows], label[rows], box[rows], extra[rows]

    def _notes(self, result: Evaluation) -> tuple[str, ...]:
        images, backwards = len(result.truth.image_ids), int(inverted(result.truth.box).sum())
        cause = None if self.truth is None else diagnosis.cause_in_memory(result)
        unknown = [n for n, label in zip(self.class_names, self._labels, strict=True) if label < 0 and n != BACKGROUND]
        notes = [
            (cause, str(cause)),
            (backwards, f"{backwards:,} target boxes end before they begin; check them, and box_format."),
            (unknown, f"The ground truth lacks the classes {some(unknown)}, which are not scored."),
            (
                len(self) < images,
                f"Only {len(self):,} of the {images:,} images were seen; the others' objects count as missed.",
            ),
            (
                self._state.disputed,
                f"{len(self._state.disputed):,} images came twice with different predictions, and one version of "
                "each is scored. If these are two epochs, call reset() between them.",
            ),
        ]
        return tuple(note for applies, note in notes if applies)


def _check_pixels(images: Sequence[SeenImage], side: str) -> bool:
    """Refuse relative boxes on one side of a batch. False if it has no box to tell by."""
    box = np.concatenate([NO_BOXES[0], *(getattr(image, side)[0] for image in images)])
    checks.refuse_relative(f"the boxes of {side}", box)
    return len(box) > 0


def _by_label(class_names: Iterable[str]) -> tuple[str, ...]:
    """The name of each label. A dict may leave labels out, and torchvision calls such ones "N/A"."""
    if isinstance(class_names, Mapping):
        listed = read_class_list(class_names, None)
        class_names = [listed.get(label, BACKGROUND) for label in range(max(listed) + 1)]
    if isinstance(class_names, str | set | frozenset) or not isinstance(class_names, Iterable):
        raise InputError(f"class_names must be a list in label order, or a dict by label; got {class_names!r}")
    names = tuple(BACKGROUND if name == "N/A" else str(name) for name in class_names)
    checks.distinct_names("class_names", [name for name in names if name != BACKGROUND])
    return names
