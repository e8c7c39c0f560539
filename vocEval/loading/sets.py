"""Which set of a data set is scored."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

from vocEval.dataset.catalog import ImageSet
from vocEval.dataset.image_sets import EVERY_SET, STANDARD_SETS, find_set, list_files_in
from vocEval.errors import InputError, some
from vocEval.files import PathLike
from vocEval.loading.annotation_files import Annotations
from vocEval.loading.images import ImageLookup
from vocEval.loading.reading import Results
from vocEval.raw.boxes import LISTS_IMAGES

_SameLabels: TypeAlias = Callable[[ImageSet, ImageSet], bool]

_ALIKE = 1.1  # Two sets fit alike if one is at most this much larger than the other.
_HOW = "Pass --split with a set's name, `all`, a list file or a folder of pictures."


def set_before_reading(annotations: Annotations, split: PathLike | None, named: Sequence[str]) -> ImageSet | None:
    """The set that was asked for, that the result files name, or that is the only one; otherwise None."""
    if annotations.format.per_file and not (annotations.default_sets or annotations.dataset.sets):
        _add_lists_nearby(annotations)
    if split is not None:
        return _asked_for(annotations, str(split))
    names, sets = annotations.default_sets, annotations.catalog.sets
    if not names:
        return annotations.all_images()
    if len(names) == 1 and not annotations.is_one_set:
        return sets[names[0]]
    return _usual(annotations, [own for name in named if (own := find_set(name, names)) and sets[own].images])


def set_after_reading(
    annotations: Annotations, expected: ImageSet | None, results: Sequence[Results], same_labels: _SameLabels
) -> ImageSet:
    """The set that the results are of, if none was asked for. `expected` is what `set_before_reading` gave."""
    lookups = [one.lookup for one in results if one.lookup is not None]  # A pickle has none.
    if expected is not None and len(annotations.default_sets) > 1:
        misses_the_set = any(one.any_known and not one.count_in(expected) for one in lookups)
        if misses_the_set:  # YOLOX names its files after `test`, whichever set they are of.
            expected = None
    if expected is not None:
        chosen = expected
    elif results and not lookups:
        chosen = _set_of_pickle(annotations, results[0])
    else:
        chosen = _smallest_holding(annotations, lookups, same_labels)
    if results and len(lookups) == len(results):
        return _seen_by_detectors(chosen, lookups)
    return chosen


def _set_of_pickle(annotations: Annotations, results: Results) -> ImageSet:
    """A pickle names no image, so only a set's length can tell. The length of the inner lists goes first."""
    sets = annotations.catalog.sets
    for length in (len(results.sample.image.values), len(results.sample.label.values)):
        if names := [name for name in annotations.default_sets if sets[name].has_length(length)]:
            if len({tuple(sets[name].images) for name in names}) > 1:
                raise InputError(f"{results.path} fits the sets {some(names)} by its length; say which with --split")
            return _usual(annotations, names) or sets[names[0]]
    return _set_without_detections(annotations)


def _set_without_detections(annotations: Annotations) -> ImageSet:
    """The usual set, or all the images if the sets are only their folders."""
    if annotations.is_one_set:
        return annotations.all_images()
    sets = annotations.catalog.sets
    usable = [name for name in annotations.default_sets if sets[name].images]
    usual = _usual(annotations, usable)
    if usual is None:
        raise InputError(
            f"{annotations.dataset.path} has no image set 'test' or 'val'. Its sets: {some(usable, 20)}. {_HOW}"
        )
    return _not_for_want_of_val(annotations, usual)


def _smallest_holding(annotations: Annotations, lookups: Sequence[ImageLookup], same_labels: _SameLabels) -> ImageSet:
    """The smallest set that holds the images of all the detections."""
    if not any(one.any_known for one in lookups):
        names = [name for one in lookups for name in one.names[:2]]
        if names and (errors := _unreadable_sets(annotations)):
            raise InputError(
                f"the detections' images, such as {some(names, 2)}, are in no set that can be read. "
                + " ".join(errors.values())
            )
        return _set_without_detections(annotations)
    sets = [annotations.catalog.sets[name] for name in annotations.default_sets]
    holding = [one for one in sets if all(own.held_by(one) for own in lookups)]
    # Among sets of one size, `test` goes first and then `val`.
    holding.sort(key=lambda one: (len(one.images), one.name != "test", find_set("val", [str(one.name)]) is None))
    if not holding and annotations.is_one_set:
        return annotations.all_images()
    if not holding:
        touched = [f"{one.name} ({sum(own.count_in(one) for own in lookups):,})" for one in sets]
        raise InputError(
            f"the detections' images lie in several sets of {annotations.dataset.path}, or in none: {some(touched)}. "
            f"{_HOW} Detections on other images are then left out."
        )
    smallest = holding[0]
    for other in holding[1:]:
        is_alike = len(other.images) <= _ALIKE * len(smallest.images)
        if is_alike and not set(smallest.images) <= set(other.images) and not same_labels(smallest, other):
            raise InputError(
                f"the detections fit the sets {smallest.name!r} and {other.name!r} of {annotations.dataset.path} "
                "alike, and these have different labels. Say which is meant with --split."
            )
    return _not_for_want_of_val(annotations, smallest)


def _seen_by_detectors(image_set: ImageSet, lookups: Sequence[ImageLookup]) -> ImageSet:
    """The part of a set that the detectors ran on, if all their results list that."""
    if not all(LISTS_IMAGES in one.schema.notes for one in lookups):
        return image_set
    seen = {position for one in lookups for position in one.positions(image_set.images).tolist()}
    images = [image for position, image in enumerate(image_set.images) if position in seen]
    if len(images) in (0, len(image_set.images)):
        return image_set
    return ImageSet("listed in the results", images, image_set.problems)


def _add_lists_nearby(annotations: Annotations) -> None:
    """Make sets of lists such as `valid.txt` in or beside a folder of annotations, as darknet and Paddle keep them."""
    catalog, dataset = annotations.catalog, annotations.dataset
    for folder in (dataset.path, dataset.path / os.pardir):
        for name in (*STANDARD_SETS, "valid"):
            path = Path(os.path.normpath(folder / f"{name}.txt"))
            if name in catalog.sets or not os.path.isfile(path) or name in catalog.finder.plain:
                continue
            listed = annotations.read_set(name, path)
            catalog.sets[name] = listed
            # A folder of annotations that was given by itself is scored whole.
            if not listed.problems.failed and (folder == dataset.path or dataset.loose):
                annotations.default_sets.append(name)
                annotations.is_one_set = True


def _unreadable_sets(annotations: Annotations) -> dict[str, str]:
    """Why each such set of a `data.yaml` cannot be read."""
    return {name: one.error for name, one in (annotations.dataset.yaml_sets or {}).items() if one.error}


def _not_for_want_of_val(annotations: Annotations, chosen: ImageSet) -> ImageSet:
    """Refuse `train` while `val` cannot be read: their pictures may well have the same names."""
    if chosen.name == "train" and (error := _unreadable_sets(annotations).get("val")):
        raise InputError(f"{error} To score the training set, pass --split train.")
    return chosen


def _usual(annotations: Annotations, names: list[str]) -> ImageSet | None:
    """Of these sets, `test`, else `val`, else the only one."""
    name = find_set("test", names) or find_set("val", names)
    if name is None and len(set(names)) == 1:
        name = names[0]
    return None if name is None else annotations.catalog.sets[name]


def _asked_for(annotations: Annotations, split: str) -> ImageSet:
    """The set that --split gives: by its name, as `all`, or as a list file or a folder of pictures."""
    catalog, dataset = annotations.catalog, annotations.dataset
    if name := find_set(split, list(catalog.sets)):
        return catalog.sets[name]
    path = Path(split)
    if dataset.sets:
        path = list_files_in(dataset.sets).get(split, path)
    if split == EVERY_SET and not path.exists():
        whole = annotations.all_images()
        for name in dataset.yaml_sets or ():
            whole.problems.merge(catalog.sets[name].problems)
        return whole
    if not path.exists():
        raise InputError(
            f"{dataset.path} has no image set {split!r}. Its sets: {some(list(catalog.sets), 20) or 'none'}. {_HOW}"
        )
    if path.is_dir():
        catalog.picture_folders = [path, *catalog.picture_folders]
    name = path.absolute().name if path.is_dir() else path.stem
    return annotations.read_set(name, path)
