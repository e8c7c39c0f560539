"""Load a ground truth and its result sets together, since each decides things for the other.

The results say which set is meant, and the truth says what the results' names stand for.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from vocEval.core.tables import Detections, GroundTruth, pair
from vocEval.dataset.catalog import ImageSet
from vocEval.dataset.folders import stem
from vocEval.dataset.image_sets import find_set
from vocEval.dataset.locate import Dataset, locate
from vocEval.errors import InputError, some
from vocEval.files import PathLike
from vocEval.formats import Format
from vocEval.loading.annotation_files import Annotations, open_annotations
from vocEval.loading.class_files import ends_in_class, named_sets
from vocEval.loading.class_names import ClassFinder, class_finder
from vocEval.loading.detections import load_results, look_up_images
from vocEval.loading.images import ImageLookup
from vocEval.loading.pickle_lists import sets_of_that_length
from vocEval.loading.reading import Mapper
from vocEval.loading.result_files import ResultFiles, Results, TruthHints, choose_results, list_results, read_results
from vocEval.loading.sets import seen_by_detectors, set_before_reading, set_of_detections, set_without_detections
from vocEval.loading.truth import OTHER_CLASSES, load_truth
from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import Source
from vocEval.raw.options import Options, make_options

Reader: TypeAlias = Callable[[Path, Format, Source, Problems], Results]


class Inputs(NamedTuple):
    """The paths, and how to read each side."""

    truth: PathLike
    detections: Sequence[PathLike]
    split: PathLike | None
    for_truth: Options
    for_detections: Options


class Opened(NamedTuple):
    """The ground truth of the set that is meant, and result sets that are read but not yet resolved."""

    annotations: Annotations
    truth: GroundTruth
    problems: Problems  # the truth's
    results: list[Results]
    lookups: list[ImageLookup | None]


def make_inputs(
    truth: PathLike,
    detections: Sequence[PathLike],
    split: PathLike | None = None,
    *,
    truth_format: str | None = None,
    detection_format: str | None = None,
    first_class_id: int | None = None,
    **shared: Any,
) -> Inputs:
    """Check the reading options, which are named as in `vocEval.load`."""
    for_truth = make_options(format=truth_format, **shared)._replace(detections_first_id=first_class_id)
    # The truth passes the class list on, together with what it makes of it.
    shared = {name: value for name, value in shared.items() if name != "classes"}
    for_detections = make_options(format=detection_format, first_class_id=first_class_id, **shared)
    return Inputs(truth, detections, split, for_truth, for_detections)


def load_inputs(inputs: Inputs) -> tuple[GroundTruth, list[Detections]]:
    """The tables, over the same images and classes.

    Raises:
        InputError: With every problem of the ground truth, or else of the first result set that has any.
    """
    opened, tables = open_inputs(inputs), []
    opened.problems.raise_errors()
    for results, lookup in zip(opened.results, opened.lookups, strict=True):
        problems = Problems()
        with problems.catching():
            tables.append(load_results(results, opened.truth, problems, lookup))
        problems.raise_errors()
    truth = narrowed(opened.truth, [table.class_names for table in tables])
    check_renames(truth, opened.results)
    return truth, [pair(truth, _over_all_classes(table, truth))[1] for table in tables]


def open_inputs(inputs: Inputs, read: Reader | None = None, mapper: Mapper = map) -> Opened:
    """Read both sides and choose the set. A cluster passes its own `read` and `mapper`."""
    listed = [list_results(path, [os.path.realpath(inputs.truth)]) for path in inputs.detections]
    named = named_sets(stem(name) for one in listed for name in one.listing.with_suffix(".txt"))
    truths = _Truths(inputs, named, mapper)
    hints = TruthHints(lambda: truths.dataset.year, lambda: truths.annotations.catalog.finder, truths.classes)

    try:
        chosen = [_choose(files, inputs.for_detections, hints, truths) for files in listed]
    except InputError:
        truths.load_ahead()  # If both sides fail, the error is the ground truth's.
        raise
    # The formats can usually be chosen without the ground truth, which is then read while the results are.
    with ThreadPoolExecutor(1) as background:
        loading = background.submit(truths.load_ahead)
        read = read or partial(read_results, give_up=lambda: loading.done() and loading.exception() is not None)
        try:
            results = [read(files.path, *choice) for files, choice in zip(listed, chosen, strict=True)]
        finally:
            loading.result()
    annotations, catalog, image_set = truths.annotations, truths.annotations.catalog, truths.known_set

    lookups = [None if one.sample.schema.images == "position" else look_up_images(one, catalog) for one in results]
    by_name = [one for one in lookups if one is not None]
    is_named = inputs.split is None and len(annotations.default_sets) > 1
    if image_set and is_named and any(one.any_known and not one.count_in(image_set) for one in by_name):
        image_set = None  # YOLOX names its files after `test`, whichever set they are of.
    if image_set is None and results and not by_name:
        image_set = _set_of_pickle(annotations, results[0])
    image_set = image_set or set_of_detections(annotations, by_name, truths.same_labels)
    if inputs.split is None and len(by_name) == len(results):
        image_set = seen_by_detectors(image_set, by_name)
    truth, problems = truths.of(image_set)
    return Opened(annotations, truth, problems, results, lookups)


def narrowed(truth: GroundTruth, detectors: Sequence[Sequence[str]]) -> GroundTruth:
    """The truth without the classes that only a class list has, or that none of the detectors has."""
    known = {name for names in detectors for name in names} if detectors else set(truth.class_names)
    kept = [name for name in truth.class_names if name in known and name not in truth.meta.detector_only]
    if len(kept) == len(truth.class_names):
        return truth
    part = truth.subset(classes=kept)
    problems = Problems()
    problems.leave_out(OTHER_CLASSES, len(truth) - len(part), (name for name in truth.class_names if name not in known))
    part.meta = part.meta._replace(left_out=part.meta.left_out + problems.left_out)
    return part


def check_renames(truth: GroundTruth, results: Sequence[Results]) -> None:
    """Refuse to rename a class that neither side has, which can only be a slip."""
    names = [*truth.meta.written_classes, *(truth.meta.class_ids or {}).values()]
    names += [name for one in results for name in one.sample.label.values]
    for old in truth.meta.rename:
        alone = ClassFinder([old])
        if not any(alone.find(name) == 0 or ends_in_class(name, alone) for name in names):
            raise InputError(
                f"--rename names the class {old!r}, which neither side has. The ground truth has "
                f"{some(truth.meta.written_classes, 30)}."
            )


def _over_all_classes(detections: Detections, truth: GroundTruth) -> Detections:
    """Among several result sets, one that lacks a class of the others scores 0 in it."""
    detections.class_names = tuple(dict.fromkeys(detections.class_names + truth.class_names))
    return detections


def _choose(
    files: ResultFiles, options: Options, hints: TruthHints, truths: "_Truths"
) -> tuple[Format, Source, Problems]:
    """The format of a result set and its files, with what its reader must know about the data set."""
    problems = Problems()
    format, source = choose_results(files, options, hints, problems)
    if format.name in ("yolo", "pickle"):
        annotations = truths.annotations
        source = source._replace(images=len(annotations.catalog))
        if format.name == annotations.format.name == "yolo" and annotations.own_classes is not None:
            source = source._replace(keypoints=annotations.own_classes.keypoints)
    return format, source, problems


def _set_of_pickle(annotations: Annotations, results: Results) -> ImageSet:
    """A pickle names no image, so only a set's length can tell."""
    sets = [annotations.catalog.sets[name] for name in annotations.default_sets]
    fitting = sets_of_that_length(results.sample, sets)
    if not fitting:
        return set_without_detections(annotations)
    names = [str(one.name) for one in fitting]
    if len({tuple(one.images) for one in fitting}) > 1:
        raise InputError(f"{results.path} fits the sets {some(names)} by its length; say which with --split")
    return annotations.catalog.sets[find_set("test", names) or find_set("val", names) or names[0]]


class _Truths:
    """Opens a data set when it is first needed, and loads the ground truth of each set at most once."""

    def __init__(self, inputs: Inputs, named: Sequence[str], mapper: Mapper) -> None:
        self._inputs, self._named, self._mapper = inputs, named, mapper
        self._loaded: dict[str | None, tuple[GroundTruth, Problems]] = {}

    @cached_property
    def dataset(self) -> Dataset:
        inputs = self._inputs
        elsewhere = [os.path.realpath(path) for path in inputs.detections]
        return locate(inputs.truth, inputs.split, self._named, inputs.for_truth.encoding, elsewhere)

    @cached_property
    def annotations(self) -> Annotations:
        return open_annotations(self.dataset, self._inputs.split, self._inputs.for_truth, self._mapper)

    @cached_property
    def known_set(self) -> ImageSet | None:
        return set_before_reading(self.annotations, self._inputs.split, self._named)

    def load_ahead(self) -> None:
        if self.known_set is not None:
            self.of(self.known_set)

    def classes(self) -> ClassFinder:
        """The classes of the set that is known to be meant, or else of the largest."""
        meant = self.known_set
        if meant is None:
            sets = [self.annotations.catalog.sets[name] for name in self.annotations.default_sets]
            meant = max(sets, key=lambda one: len(one.images))
        return class_finder(self.of(meant)[0])

    def of(self, image_set: ImageSet) -> tuple[GroundTruth, Problems]:
        if image_set.name not in self._loaded:
            problems = Problems()
            with problems.catching():
                self._loaded[image_set.name] = load_truth(self.annotations, image_set, problems), problems
            if image_set.name not in self._loaded:
                problems.raise_errors()
        return self._loaded[image_set.name]

    def same_labels(self, first: ImageSet, second: ImageSet) -> bool:
        return self.of(first)[0].same_as(self.of(second)[0])
