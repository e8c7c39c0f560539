"""The images that an evaluator has seen, each counted once however often and wherever it arrived."""

from collections.abc import Sequence
from dataclasses import dataclass

from vocEval.errors import InputError
from vocEval.training.box_formats import RELATIVE
from vocEval.training.entries import Boxes


@dataclass(slots=True)
class SeenImage:
    """One image of a batch."""

    id: int | str | None  # with a loaded truth, the image's index there
    predictions: Boxes
    targets: Boxes


class Epoch:
    """The images seen so far. It is all that travels between processes."""

    def __init__(self) -> None:
        self.named: dict[str, SeenImage] = {}
        self.unnamed: list[SeenImage] = []
        self.conflicting: set[str] = set()  # the ids that came twice with different predictions

    def __len__(self) -> int:
        return len(self.named) + len(self.unnamed)

    def images(self) -> list[SeenImage]:
        """The images in the order in which tied scores rank: by id, or without ids as they arrived."""
        if self.unnamed:
            return self.unnamed
        # Numbers sort before strings, with which they cannot be compared.
        return sorted(self.named.values(), key=lambda image: (isinstance(image.id, str), image.id))

    def add(self, images: Sequence[SeenImage]) -> None:
        """Add all the images, or raise and add none."""
        unnamed = [image for image in images if image.id is None]
        some_lack_ids = bool(unnamed or self.unnamed)
        some_have_ids = bool(self.named) or len(unnamed) < len(images)
        if some_lack_ids and some_have_ids:
            raise InputError("some images have an image_id and some do not; give it to all or to none")
        if unnamed:
            self.unnamed += unnamed
            return
        new: dict[str, SeenImage] = {}
        conflicting = set()
        for image in images:
            key = str(image.id)
            earlier = new.get(key) or self.named.get(key)
            if earlier is not None:
                _check_same_targets(earlier, image)
                if _content(earlier.predictions) != _content(image.predictions):
                    conflicting.add(key)
                # The choice goes by content, so that the result does not depend on the order of arrival.
                image = max(earlier, image, key=lambda one: (_content(one.predictions), _content(one.targets)))
            new[key] = image
        self.named |= new
        self.conflicting |= conflicting

    def merge(self, others: Sequence["Epoch"]) -> None:
        """Add the images of other epochs, or raise and add none."""
        self.add([image for other in others for image in other.images()])
        self.conflicting.update(*(other.conflicting for other in others))


def _check_same_targets(earlier: SeenImage, later: SeenImage) -> None:
    """Refuse two different images with one id."""
    if earlier.targets.box_format in RELATIVE:
        # Hugging Face's boxes are relative to the padded batch, so they change with an image's neighbours.
        same = earlier.targets.label == later.targets.label
    else:
        same = _content(earlier.targets) == _content(later.targets)
    if not same:
        raise InputError(
            f"image_id {later.id!r} came twice with different targets. Ids must be distinct over the whole data "
            "set, not only within a batch, and reset() must come between epochs."
        )


def _content(boxes: Boxes) -> tuple[bytes, ...]:
    """The numbers alone, without how they were given."""
    return boxes.box, boxes.label, boxes.score, boxes.difficult, boxes.crowd
