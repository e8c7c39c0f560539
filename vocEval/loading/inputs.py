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
from vocEval.dataset.locate import Dataset, locate
from vocEval.dataset.pictures import catalog_of
from vocEval.errors import InputError, Notice
from vocEval.files import PathLike
from vocEval.formats import Format
from vocEval.loading.annotation_files import Annotations, open_annotations
from vocEval.loading.class_files import named_sets
from vocEval.loading.class_names import ClassFinder, class_finder
from vocEval.loading.detection_classes import check_renames
from vocEval.loading.detections import look_up_images, resolve_results
from vocEval.loading.reading import Mapper, Results, read_results
from vocEval.loading.result_files import ResultFiles, TruthHints, choose_results, list_results
from vocEval.loading.sets import set_after_reading, set_before_reading
from vocEval.loading.truth import load_truth
from vocEval.loading.truth_classes import with_classes_of
from vocEval.parsing.problems import SHOWN, Problems
from vocEval.raw.boxes import Source
from vocEval.raw.options import Options, make_options

Reader: TypeAlias = Callable[[Path, Format, Source, Problems], Results]

_LACKS_CLASS = Notice("lacks_class", "A result set lacks a class that another has, and scores 0 in it.")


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
    opened = open_inputs(inputs)
    opened.problems.raise_errors()
    tables = [_resolve(results, opened.truth) for results in opened.results]
    truth = with_classes_of(opened.truth, [table.class_names for table in tables])
    check_renames(truth, opened.results)
    for table in tables:
        if lacking := sorted(set(truth.class_names).difference(table.class_names)):
            warning = _LACKS_CLASS.at(list(map(repr, lacking[:SHOWN])), len(lacking))
            table.meta = table.meta._replace(warnings=(*table.meta.warnings, warning))
        table.class_names = tuple(dict.fromkeys(table.class_names + truth.class_names))
    return truth, [pair(truth, table)[1] for table in tables]


def load_truth_alone(path: PathLike, split: PathLike | None, options: Options) -> GroundTruth:
    """Load a ground truth without any results.

    Raises:
        InputError: With every problem that was found.
    """
    opened = open_inputs(Inputs(path, [], split, options, options))
    opened.problems.raise_errors()
    return opened.truth


def load_results_against(files: ResultFiles, truth: GroundTruth, options: Options) -> Detections:
    """Load a result set against a truth that is loaded already.

    Raises:
        InputError: With every problem that was found.
    """
    problems = Problems()
    catalog, _ = catalog_of(truth)
    hints = TruthHints(lambda: truth.meta.year, lambda: catalog.finder, lambda: class_finder(truth))
    format, source = choose_results(files, options, hints, problems)
    source = source._replace(keypoints=truth.meta.keypoints, images=len(truth.image_ids))
    return _resolve(read_results(files.path, format, source, problems), truth)


def open_inputs(inputs: Inputs, read: Reader | None = None, mapper: Mapper = map) -> Opened:
    """Read both sides and choose the set. A cluster passes its own `read` and `mapper`."""
    listed = [list_results(path, [os.path.realpath(inputs.truth)]) for path in inputs.detections]
    named = named_sets(stem(name) for one in listed for name in one.listing.with_suffix(".txt"))
    lazy = _LazyTruth(inputs, named, mapper)
    try:
        chosen = [_choose_files(files, inputs.for_detections, lazy) for files in listed]
    except InputError:
        lazy.load_ahead()  # If both sides fail, the error is the ground truth's.
        raise

    # The formats can usually be chosen without the ground truth, which is then read while the results are.
    with ThreadPoolExecutor(1) as background:
        loading = background.submit(lazy.load_ahead)
        read = read or partial(read_results, give_up=lambda: loading.done() and loading.exception() is not None)
        try:
            results = [read(files.path, *choice) for files, choice in zip(listed, chosen, strict=True)]
        finally:
            loading.result()

    for one in results:
        if one.sample.schema.images != "position":
            one.lookup = look_up_images(one, lazy.annotations.catalog)
    image_set = lazy.known_set
    if image_set is None or inputs.split is None:
        image_set = set_after_reading(lazy.annotations, image_set, results, lazy.same_labels)
    truth, problems = lazy.of(image_set)
    return Opened(lazy.annotations, truth, problems, results)


def _resolve(results: Results, truth: GroundTruth) -> Detections:
    """The table of a result set, or an error with all its problems."""
    problems = Problems()
    with problems.catching():
        detections = resolve_results(results, truth, problems)
    problems.raise_errors()
    return detections


def _choose_files(files: ResultFiles, options: Options, lazy: "_LazyTruth") -> tuple[Format, Source, Problems]:
    """The format of a result set and its files, with what its reader must know about the data set."""
    problems = Problems()
    hints = TruthHints(lambda: lazy.dataset.year, lambda: lazy.annotations.catalog.finder, lazy.classes)
    format, source = choose_results(files, options, hints, problems)
    if format.name == "pickle":
        source = source._replace(images=len(lazy.annotations.catalog))
    elif format.name == "yolo":
        source = source._replace(keypoints=lazy.annotations.keypoints)
    return format, source, problems


class _LazyTruth:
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
        """Load the ground truth now, if its set is known without the results' rows."""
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
        """The ground truth of a set, and its problems. They are raised only if they leave no table at all."""
        if image_set.name not in self._loaded:
            problems = Problems()
            with problems.catching():
                self._loaded[image_set.name] = load_truth(self.annotations, image_set, problems), problems
            if image_set.name not in self._loaded:
                problems.raise_errors()
        return self._loaded[image_set.name]

    def same_labels(self, first: ImageSet, second: ImageSet) -> bool:
        return self.of(first)[0].same_as(self.of(second)[0])
