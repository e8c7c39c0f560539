"""Score a validation epoch from batches in memory, in one process or several."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vocEval.core import checks
from vocEval.core.arrays import Floats, Ints
from vocEval.core.batches import NO_PREDICTIONS, NO_TARGETS, Boxes, read_boxes, read_image_id
from vocEval.core.boxes import from_continuous
from vocEval.core.evaluation import Evaluation
from vocEval.core.protocol import Protocol
from vocEval.core.scores import make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import InputError, some, warn
from vocEval.formats.class_lists import BACKGROUND
from vocEval.formats.class_names import ClassFinder
from vocEval.formats.image_names import ImageFinder

BOX_FORMATS = ("voc", "xyxy", "xywh", "cxcywh")

_Entries = Sequence[Mapping[str, Any]]


class _Image(NamedTuple):
    id: int | str | None  # with a loaded truth, the image's index there
    predictions: Boxes
    targets: Boxes


class _State:
    """The images seen so far. It is all that travels between processes."""

    def __init__(self) -> None:
        self.named: dict[str, _Image] = {}
        self.unnamed: list[_Image] = []
        self.disputed: set[str] = set()  # seen twice with different predictions

    def images(self) -> list[_Image]:
        """In the order in which tied scores rank."""
        return self.unnamed or sorted(self.named.values(), key=lambda image: (isinstance(image.id, str), image.id))

    def add(self, images: Sequence[_Image]) -> None:
        """Add all the images, or raise and add none."""
        unnamed = [image for image in images if image.id is None]
        if (unnamed or self.unnamed) and (self.named or len(unnamed) < len(images)):
            raise InputError("some images have an image_id and some do not; give it to all or to none")
        new: dict[str, _Image] = {}
        disputed = set()
        for image in () if unnamed else images:
            key = str(image.id)
            earlier = new.get(key) or self.named.get(key)
            if earlier is not None:
                if earlier.targets.content() != image.targets.content():
                    raise InputError(
                        f"image_id {image.id!r} came twice with different targets. Ids must be distinct over the "
                        "whole data set, not only within a batch, and reset() must come between epochs."
                    )
                if earlier.predictions.content() != image.predictions.content():
                    disputed.add(key)
                # Not simply the first: the result must not depend on the order of arrival.
                image = max(earlier, image, key=lambda one: one.predictions.content())
            new[key] = image
        self.unnamed += unnamed
        self.named |= new
        self.disputed |= disputed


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
            listed = list((truth.origin.class_ids or {}).values())
            class_names = listed if BACKGROUND in listed else truth.class_names
        if box_format not in BOX_FORMATS:
            raise InputError(f"box_format must be one of {', '.join(BOX_FORMATS)}; got {box_format!r}")
        if truth is not None and not truth.in_pixels:
            raise InputError("the ground truth is relative and its images' sizes are unknown; load it with images=")
        self.class_names = checks.distinct_names("class_names", class_names)
        self.truth, self.box_format = truth, box_format
        self.settings = make_settings(iou, protocol, use_difficult, metric)

        self._scored = truth.class_names if truth is not None else [n for n in self.class_names if n != BACKGROUND]
        self._labels = np.array(list(map(ClassFinder(self._scored).find, self.class_names)), np.int32)
        self._finder = None if truth is None else ImageFinder(truth.image_ids, truth.origin.image_keys)
        self.reset()

    def __len__(self) -> int:
        """How many images have been seen."""
        return len(self._state.named) + len(self._state.unnamed)

    def __bool__(self) -> bool:
        return True

    def reset(self) -> None:
        """Forget all images, for the next epoch."""
        self._state = _State()
        self._in_pixels = [False, False]  # whether predictions, and targets, have been seen to be

    def update(self, predictions: _Entries, targets: _Entries | None = None) -> None:
        """Add a batch, with a dict for each image. A batch that is refused changes nothing.

        Args:
            predictions: Each has `boxes` (n, 4), `scores` and `labels`, and may have `image_id`.
            targets: Each has `boxes` and `labels`, and may have `difficult` and `image_id`. With a
                loaded truth they are optional, and only their `image_id` is used.
        """
        if targets is None and self.truth is None:
            raise InputError("update needs targets, unless the Evaluator was given a loaded ground truth")
        for name, entries in (("predictions", predictions), ("targets", () if targets is None else targets)):
            if not isinstance(entries, list | tuple) or not all(isinstance(entry, Mapping) for entry in entries):
                raise InputError(f"{name} must be a list with a dict for each image; got {type(entries).__name__}")
        if targets is not None and len(targets) != len(predictions):
            raise InputError(
                f"there are {len(predictions)} predictions but {len(targets)} targets; give one of each for an image"
            )

        images = [self._read(at, entry, targets[at] if targets else {}) for at, entry in enumerate(predictions)]
        in_pixels = list(self._in_pixels)
        for side, name in enumerate(("predictions", "targets")):
            # Later batches are left to `compute`: one stray speck must not end a training run.
            if not in_pixels[side] and images:
                box = np.concatenate([getattr(image, name).box for image in images])
                checks.refuse_relative(f"the boxes of {name}", box)
                in_pixels[side] = len(box) > 0
        self._state.add(images)
        self._in_pixels = in_pixels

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

        Every process must call it. Without a process group, there is nothing to add.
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
            truth = GroundTruth(ids, self._scored, *self._columns([*(i.targets for i in images), NO_TARGETS], number))
        predictions = self._columns([*(image.predictions for image in images), NO_PREDICTIONS], number)
        result = Evaluation(truth, Detections(*predictions), self.settings)
        notes = self._notes(len(truth.image_ids))
        result.warnings += notes
        warn(notes)
        return result

    @property
    def _setup(self) -> tuple[object, ...]:
        return (self.class_names, self.box_format, self.settings, None if self.truth is None else len(self.truth))

    def _absorb(self, states: Sequence[_State]) -> None:
        self._state.add([image for state in states for image in (*state.unnamed, *state.named.values())])
        self._state.disputed.update(*(state.disputed for state in states))

    def _read(self, at: int, prediction: Mapping[str, Any], target: Mapping[str, Any]) -> _Image:
        side = "predictions"
        try:
            image_id = read_image_id(prediction, target)
            found = read_boxes(prediction, len(self.class_names), scored=True)
            if self._finder is not None:
                return _Image(self._locate(self._finder, image_id), found, NO_TARGETS)
            side = "targets"
            return _Image(image_id, found, read_boxes(target, len(self.class_names), scored=False))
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
        box, label, extra = map(np.concatenate, zip(*parts, strict=True))
        image = np.repeat(number, [len(part.box) for part in parts[: len(number)]])
        label = self._labels.take(label)
        if self.box_format != "voc":
            checks.refuse_relative("boxes", box)
            box = from_continuous(box, self.box_format)
        rows = slice(None) if label.min(initial=0) >= 0 else label >= 0
        return image[rows], label[rows], box[rows], extra[rows]

    def _notes(self, images: int) -> tuple[str, ...]:
        unknown = [n for n, label in zip(self.class_names, self._labels, strict=True) if label < 0 and n != BACKGROUND]
        notes = [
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
