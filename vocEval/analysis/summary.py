"""What is in a data set."""

from dataclasses import dataclass

import numpy as np

from vocEval.analysis.breakdown import SIZES, size_groups
from vocEval.core.arrays import Ints
from vocEval.core.geometry import shapes
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dataset.pictures import catalog_of


@dataclass(frozen=True, eq=False)
class DatasetSummary:
    """Counts of a data set. The arrays have an entry for each class."""

    class_names: tuple[str, ...]
    images: int
    empty_images: int
    sets: dict[str, int]  # the images of each set
    objects: Ints  # including the difficult ones
    difficult: Ints
    detections: Ints | None
    sizes: dict[str, int]  # objects of each size; empty if the images' sizes are unknown
    median_box: tuple[float, float] | None  # width and height
    median_image: tuple[float, float] | None

    @property
    def difficult_share(self) -> float:
        """Of all objects."""
        return float(self.difficult.sum() / max(self.objects.sum(), 1))


def summarise(truth: GroundTruth, detections: Detections | None = None) -> DatasetSummary:
    """Count images, objects and sizes."""
    classes, images = len(truth.class_names), len(truth.image_ids)
    known = truth.image_size[(truth.image_size > 0).all(axis=1)]
    sizes, median_box = {}, None
    if len(truth) and truth.in_pixels:
        counts = np.bincount(size_groups(shapes.area(truth)), minlength=len(SIZES))
        sizes = dict(zip(SIZES, counts.tolist(), strict=True))
        median_box = _median_sides(truth)
    return DatasetSummary(
        class_names=truth.class_names,
        images=images,
        empty_images=int((np.bincount(truth.image, minlength=images) == 0).sum()),
        sets={name: len(one.images) for name, one in catalog_of(truth)[0].sets.items()},
        objects=np.bincount(truth.label, minlength=classes),
        difficult=np.bincount(truth.label[truth.difficult], minlength=classes),
        detections=None if detections is None else np.bincount(detections.label, minlength=classes),
        sizes=sizes,
        median_box=median_box,
        median_image=tuple(np.median(known, axis=0).tolist()) if len(known) else None,
    )


def _median_sides(truth: GroundTruth) -> tuple[float, float]:
    """Width and height; for rotated boxes, their first two sides."""
    edges = np.diff(shapes.outline(truth)[:, :3], axis=1)
    width, height = np.median(np.linalg.norm(edges, axis=2), axis=0)
    return float(width), float(height)
