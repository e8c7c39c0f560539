"""The images that an evaluator has seen, each counted once however often and wherever it arrived."""

from collections.abc import Sequence
from typing import NamedTuple

from vocEval.errors import InputError
from vocEval.training.batches import Boxes, content


class SeenImage(NamedTuple):
    """One image of a batch."""

    id: int | str | None  # with a loaded truth, the image's index there
    predictions: Boxes
    targets: Boxes


class Epoch:
    """The images seen so far. It is all that travels between processes."""

    def __init__(self) -> None:
        self.named: dict[str, SeenImage] = {}
        self.unnamed: list[SeenImage] = []
        self.disputed: set[str] = set()  # seen twice with different predictions

    def images(self) -> list[SeenImage]:
        """In the order in which tied scores rank."""
        return self.unnamed or sorted(self.named.values(), key=lambda image: (isinstance(image.id, str), image.id))

    def add(self, images: Sequence[SeenImage]) -> None:
        """Add all the images, or raise and add none."""
        unnamed = [image for image in images if image.id is None]
        if (unnamed or self.unnamed) and (self.named or len(unnamed) < len(images)):
            raise InputError("some images have an image_id and some do not; give it to all or to none")
        if unnamed:
            self.unnamed += unnamed
            return
        new: dict[str, SeenImage] = {}
        disputed = set()
        for image in images:
            key = str(image.id)
            earlier = new.get(key) or self.named.get(key)
            if earlier is not None:
                if content(earlier.targets) != content(image.targets):
                    raise InputError(
                        f"image_id {image.id!r} came twice with different targets. Ids must be distinct over the "
                        "whole data set, not only within a batch, and reset() must come between epochs."
                    )
                if content(earlier.predictions) != content(image.predictions):
                    disputed.add(key)
                # Not simply the first: the result must not depend on the order of arrival.
                image = max(earlier, image, key=lambda one: content(one.predictions))
            new[key] = image
        self.named |= new
        self.disputed |= disputed
