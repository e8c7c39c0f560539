"""Where does the detector fail? A score for each camera, folder, or other value of an attribute of the images."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from vocEval.analysis.intervals import Estimate, ap_estimates, critical_values, difference_estimates, effective_images
from vocEval.analysis.resampling import Curves, Resampling, WeightedCurves, class_curves, resample
from vocEval.core.arrays import Floats, Ints, defined_mean, in_threads, ratio
from vocEval.core.evaluation import Evaluation
from vocEval.core.matching import Assignment
from vocEval.core.sorting import is_simd_sort_faster, stable_order

T = TypeVar("T")

_SHUFFLES = 99
_MOST_AS_LOW = 4  # With the slice itself that is 5 in 100, the usual level of significance.


class Slices:
    """The score of each slice: the images that share a value of an attribute. It equals scoring them alone.

    Each result is a dict by attribute and then by value, and is computed when it is first asked for. The value of
    the images that have none is `""`.

    Attributes:
        image_values: For each attribute, the value of each image.
        replicates: How often the images are resampled for the intervals.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> camera = ["front" if number % 2 else "rear" for number in range(len(result.truth.image_ids))]
        >>> slices = vocEval.analyze(result, slices={"camera": camera}).slices
        >>> round(slices.map["camera"]["rear"], 3), slices.worst
        (0.609, {})
    """

    def __init__(self, result: Evaluation, image_values: dict[str, list[str]], resampling: Resampling) -> None:
        self.image_values, self.replicates = image_values, resampling.replicates
        self._result = result
        self._resampling = resampling
        self._class_curves = class_curves(result)
        self._names: list[tuple[str, str]] = []  # the attribute and the value of every slice
        self._image_slices: list[Ints] = []  # for each attribute, every image's index into those
        for attribute, values in image_values.items():
            index = {value: len(self._names) + number for number, value in enumerate(sorted(set(values)))}
            self._names += [(attribute, value) for value in index]
            self._image_slices.append(np.fromiter(map(index.__getitem__, values), np.intp, len(values)))
        self._images = np.bincount(np.concatenate(self._image_slices), minlength=len(self._names))

    @cached_property
    def map(self) -> dict[str, dict[str, float]]:
        """The mAP of each slice, over the classes that have an object in it; `nan` if none has."""
        return self._nested(self._map.tolist())

    @cached_property
    def class_ap(self) -> dict[str, dict[str, dict[str, float]]]:
        """The AP of each class that has an object in each slice."""
        aps: list[dict[str, float]] = [{} for _ in self._names]
        for part in self._parts:
            for number, label, ap in zip(part.slice.tolist(), part.label.tolist(), part.ap.tolist(), strict=True):
                aps[number][self._result.class_names[label]] = ap
        return self._nested(aps)

    @cached_property
    def images(self) -> dict[str, dict[str, int]]:
        """How many images each slice has."""
        return self._nested(self._images.tolist())

    @cached_property
    def objects(self) -> dict[str, dict[str, int]]:
        """How many objects count in each slice."""
        gt_slices = [image_slice[self._class_curves.gt_image] for image_slice in self._image_slices]
        return self._nested(np.bincount(np.concatenate(gt_slices), minlength=len(self._names)).tolist())

    @cached_property
    def intervals(self) -> dict[str, dict[str, Estimate]]:
        """The mAP of each slice with its 95% interval, as in `compare`. Its ends are `nan` for a single image."""
        images = np.concatenate([effective_images(part.curves) for part in self._parts])
        critical = critical_values(images, np.concatenate([part.slice for part in self._parts]), len(self._names))
        return self._nested_estimates(ap_estimates(self._map, self._replicates, critical))

    @cached_property
    def worst(self) -> dict[str, str]:
        """For each attribute that has slices which score lower than chance explains, the value of the lowest.

        Small slices score higher and vary more than large ones, and some slice is always last. So the images are
        dealt to the slices at random, 99 times, and a slice must lie further below its own average than the most
        extreme slice does in 95% of those deals. Where no attribute matters, a slice is named once in twenty sets.
        """
        random = np.random.default_rng(self._resampling.seed)
        shuffles = (random.permutation(len(self._result.truth.image_ids)) for _ in range(_SHUFFLES))
        maps = np.array([self._map, *in_threads(self._shuffled_map, shuffles)])
        deviation = maps - defined_mean(maps.T)
        spread = np.sqrt(defined_mean(deviation.T**2))
        z_score = np.nan_to_num(ratio(deviation, spread.round(9), 0))
        as_low_by_chance = (z_score[1:].min(axis=1, keepdims=True) <= z_score[0]).sum(axis=0)

        worst: dict[str, str] = {}
        beyond_chance = np.flatnonzero((as_low_by_chance <= _MOST_AS_LOW) & (z_score[0] < 0))
        for number in beyond_chance[np.argsort(self._map[beyond_chance])]:
            attribute, value = self._names[number]
            worst.setdefault(attribute, value)
        return worst

    @cached_property
    def _parts(self) -> list["_SlicedCurves"]:
        return [_SlicedCurves(self._result, self._class_curves, image_slice) for image_slice in self._image_slices]

    @cached_property
    def _map(self) -> Floats:
        return self._map_of(self._parts)

    @cached_property
    def _replicates(self) -> Floats:
        """Shape (replicates, slices)."""
        weighted = [WeightedCurves(part.curves, self._result.details) for part in self._parts]

        def means(weights: Ints) -> Floats:
            return self._means(self._parts, [curves.ap(weights) for curves in weighted])

        return resample(self._result, self._resampling, means)

    def _nested_estimates(self, estimates: Sequence[Estimate]) -> dict[str, dict[str, Estimate]]:
        """One image scores the same however often it is drawn, so such a slice gets no interval."""
        shown = list(estimates)
        for number in np.flatnonzero(self._images == 1):
            shown[number] = Estimate(shown[number].value, np.nan, np.nan)
        return self._nested(shown)

    def _shuffled_map(self, shuffle: Ints) -> Floats:
        parts = [_SlicedCurves(self._result, self._class_curves, one[shuffle]) for one in self._image_slices]
        return self._map_of(parts)

    def _map_of(self, parts: Sequence["_SlicedCurves"]) -> Floats:
        return self._means(parts, [part.ap[None] for part in parts]).ravel()

    def _means(self, parts: Sequence["_SlicedCurves"], aps: Sequence[Floats]) -> Floats:
        """Shape (rows, slices): the mean over each slice's curves, from APs of shape (rows, curves) for each part."""
        curve_slice = np.concatenate([part.slice for part in parts])
        slices = len(self._names)
        means = []
        for ap in np.concatenate(aps, axis=1):
            defined = ~np.isnan(ap)
            total = np.bincount(curve_slice[defined], ap[defined], slices)
            means.append(ratio(total, np.bincount(curve_slice[defined], minlength=slices)))
        return np.array(means)

    def _nested(self, values: Sequence[T]) -> dict[str, dict[str, T]]:
        nested: dict[str, dict[str, T]] = {attribute: {} for attribute in self.image_values}
        for (attribute, name), value in zip(self._names, values, strict=True):
            nested[attribute][name] = value
        return nested


class _SlicedCurves:
    """The classes' curves, cut into a curve for each slice and class that has an object, by slice and then by class.

    Attributes:
        slice: Shape (curves,), the slice of each.
        label: Shape (curves,), its class.
        ap: Shape (curves,), its AP.
    """

    def __init__(self, result: Evaluation, whole: Curves, image_slice: Ints) -> None:
        classes, detections = len(result), len(whole.det_image)
        self._whole = whole
        self._gt_cell = image_slice[whole.gt_image] * classes + np.repeat(np.arange(classes), whole.objects)
        cells, self._objects = np.unique(self._gt_cell, return_counts=True)
        self.slice, self.label = np.divmod(cells, classes)

        # A detection's key is its slice and then its index in the ranking, so sorting the keys keeps the order by
        # class and rank within each slice. The narrowest type that holds them sorts several times faster.
        key_type: DTypeLike = np.int32 if (int(image_slice.max(initial=0)) + 1) * detections < 2**31 else np.int64
        key = (image_slice * detections).astype(key_type).take(whole.det_image)
        key += np.arange(detections, dtype=key_type)
        if is_simd_sort_faster():
            self._sorted_key = np.sort(key)
        else:
            self._sorted_key = key.take(stable_order(image_slice.astype(np.int32).take(whole.det_image)))

        # Where a class has no object in a slice, its detections there are all false. They trail the curve before
        # them, whose AP they cannot change.
        first_key = (self.slice * detections + result.details.bounds[self.label]).astype(key_type)
        bounds = np.append(np.searchsorted(self._sorted_key, first_key), detections)
        self._assignments = []
        for _, tp_index, gt_index, ignored_index in whole.assignments:
            by_key = stable_order(key[tp_index])
            new_tp_index = np.searchsorted(self._sorted_key, key[tp_index[by_key]])
            new_ignored_index = np.searchsorted(self._sorted_key, np.sort(key[ignored_index]))
            self._assignments.append(Assignment(bounds, new_tp_index, gt_index[by_key], new_ignored_index))
        self.ap: Floats = np.mean([result.details.ap_if(one, self._objects) for one in self._assignments], axis=0)

    @cached_property
    def curves(self) -> Curves:
        """The curves with their images, for resampling."""
        det_image = self._whole.det_image.take(self._sorted_key % len(self._sorted_key))
        return Curves(self._assignments, det_image, self._objects, self._whole.gt_image[stable_order(self._gt_cell)])


def slice_differences(first: Slices, second: Slices) -> dict[str, dict[str, Estimate]]:
    """The mAP of each slice in one result set minus that in another, which has the same slices and resampling."""
    estimates = difference_estimates(first._map - second._map, first._replicates, second._replicates)
    return first._nested_estimates(estimates)
