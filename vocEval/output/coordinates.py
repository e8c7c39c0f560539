"""Boxes are shown as the labels' own files write them, so that a reader can look them up there."""

import numpy as np

from vocEval.core.arrays import Flags
from vocEval.core.tables import GroundTruth


def first_pixel(truth: GroundTruth) -> int:
    """What the files call an image's first pixel: 1 in the devkit's frame, and 0 on a continuous plane."""
    return 0 if truth.meta.continuous or truth.corners is not None else 1


def without_size(truth: GroundTruth) -> Flags:
    """Shape (images,): those of unknown size, whose relative boxes were scaled to a square of `NOMINAL_SIDE`."""
    unknown: Flags = np.logical_and(truth.meta.unscaled, ~truth.image_size.all(axis=1))
    return unknown
