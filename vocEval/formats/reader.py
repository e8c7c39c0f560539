"""What a format's reader is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.geometry.upright import from_continuous, to_corners
from vocEval.core.tables import GroundTruth
from vocEval.dataset.pictures import Pictures, scale_up
from vocEval.formats.datasets import Dataset
from vocEval.formats.folders import Source
from vocEval.formats.layouts import Layout, refuse_relative
from vocEval.formats.options import Options
from vocEval.formats.problems import NOT_FINITE, Place, Problems, Refusal
from vocEval.loading.classes import ClassFinder, Numerals
from vocEval.loading.images import ImageFinder
from vocEval.parsing.categorical import Categorical

# Like the builtin `map`. A cluster passes its own, to spread a reader's work over its workers.
Mapper: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


class TruthJob(NamedTuple):
    """Ground truth to read."""

    dataset: Dataset
    options: Options
    map: Mapper = map

    @property
    def picture_folders(self) -> tuple[str, ...]:
        """Where the pictures may be."""
        return tuple(str(folder) for folder in (self.options.images, *self.dataset.pictures) if folder)


class Annotations(NamedTuple):
    """Ground truth as a reader found it. Boxes are corners in pixels; classes are as written."""

    reading: str
    image_ids: Sequence[str]
    image: Ints
    label: Categorical
    box: Floats
    difficult: Flags
    place: Place
    truncated: Flags | None = None
    image_size: Floats | None = None
    numerals: Numerals = "name"
    class_ids: Mapping[int, str] | None = None  # if the data names its own classes
    category_ids: Mapping[int, str] | None = None
    coco_ids: tuple[str, ...] | None = None
    listing: tuple[str, ...] = ()
    unscaled: bool = False
    continuous: bool = False  # the corners lie on a continuous plane, not in the devkit's frame


@dataclass
class DetectionJob:
    """Detections to read against a ground truth."""

    source: Source
    truth: GroundTruth
    options: Options

    @cached_property
    def images(self) -> ImageFinder:
        """Finds the truth's images."""
        return ImageFinder(self.truth.image_ids, self.truth.meta.coco_ids)

    @cached_property
    def classes(self) -> ClassFinder:
        """Finds the truth's classes."""
        return ClassFinder(self.truth.class_names)

    @property
    def class_ids(self) -> Mapping[int, str] | None:
        """The name of each class id, if the order of the classes is known."""
        return self.options.classes or self.truth.meta.class_ids

    def to_frame(self, box: Floats, image: Ints, layout: Layout, where: str, *, continuous: bool = False) -> Floats:
        """Boxes as written, in the devkit's frame. Rows whose image is -1 are converted to no purpose."""
        refuse_relative(box, layout, where)
        truth, size = self.truth, self.truth.image_size
        if layout.relative:
            folders = [self.options.images] if self.options.images else []
            pictures = Pictures([*folders, *truth.meta.picture_folders])
            if not truth.meta.unscaled:
                size = pictures.fill_sizes(size, truth.image_ids, image[image >= 0])
        if layout.relative != truth.meta.unscaled:
            self._need_sizes(size, image, where)
        with np.errstate(over="ignore", invalid="ignore"):
            if layout.relative:
                return from_continuous(scale_up(box, size[image]), layout.shape)
            return from_continuous(box, layout.shape) if continuous else to_corners(box, layout.shape)

    def _need_sizes(self, size: Floats, image: Ints, where: str) -> None:
        unknown: Flags = size.min(axis=1) <= 0
        if self.truth.meta.unscaled:  # where there is no object, a box is wrong at any scale
            unknown &= np.bincount(self.truth.image, minlength=len(size)) > 0
        lacking = image[(image >= 0) & unknown[image]]
        if len(lacking):
            raise Refusal(
                "Relative boxes can be compared with pixels only if the image's size is known, and neither an "
                "annotation nor a readable picture gives it. Pass --images with the folder of pictures.",
                f"{where}: image {self.truth.image_ids[lacking[0]]!r}",
            )


class Batch(NamedTuple):
    """Some detections. Boxes are in the devkit's frame; classes are as written. Image -1 was reported."""

    image: Ints
    label: Categorical
    box: Floats
    score: Floats
    place: Place = str

    def checked(self, problems: Problems) -> "Batch":
        """The good rows. `place` is dropped, since it holds on to the file's text."""
        image, label, box, score, place = self
        if image.min(initial=0) >= 0 and np.isfinite(box).all() and np.isfinite(score).all():
            return Batch(image, label, box, score)
        finite = np.isfinite(box).all(axis=1) & np.isfinite(score)
        problems.rows(NOT_FINITE, ~finite, place)
        rows = finite & (image >= 0)
        return Batch(image[rows], label.select(rows), box[rows], score[rows])


Part: TypeAlias = Callable[[DetectionJob, Problems], Iterable[Batch]]


class Plan(NamedTuple):
    """How detections will be read. The parts are independent, and can be pickled for a cluster."""

    reading: str
    parts: Sequence[Part]
    numerals: Numerals = "name"
    lists_classes: Sequence[str] | None = None  # the classes with a file, where each class has its own
    first_share: float = 1.0  # about how much of the whole the first part is


def ready(batch: Batch, problems: Problems) -> list[Part]:
    """The parts of a format that had to be read whole to be understood."""
    return [partial(_yield, batch.checked(problems))]


def _yield(batch: Batch, job: DetectionJob, problems: Problems) -> Iterator[Batch]:
    yield batch


class Format(NamedTuple):
    """A format. Each module of `readers/` has one, called `FORMAT`.

    `holds_truth` and `holds_detections` tell from a path and a coverage whether the format applies.
    Formats are asked in order of `priority`, lowest first.
    """

    name: str
    priority: int
    holds_truth: Callable[[Source], bool] | None = None
    read_truth: Callable[[TruthJob, Problems], Annotations] | None = None
    holds_detections: Callable[[DetectionJob], bool] | None = None
    plan_detections: Callable[[DetectionJob, Problems], Plan] | None = None
