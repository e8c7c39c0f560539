"""Read result files on the workers of a cluster, where their boxes stay. The client resolves their names."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vocEval.analysis.coverage import Coverage
from vocEval.core.arrays import Ints
from vocEval.core.metadata import Metadata
from vocEval.core.tables import Detections, GroundTruth
from vocEval.formats import Format
from vocEval.loading.detection_classes import check_renames
from vocEval.loading.detections import Plan, convert, describe, plan
from vocEval.loading.inputs import Inputs, open_inputs
from vocEval.loading.pickle_lists import refuse_unproven_order
from vocEval.loading.reading import Results, ResultSummary, read_part, summarize
from vocEval.loading.truth_classes import with_classes_of
from vocEval.parsing.categorical import Categorical, unify
from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import RawBoxes, Source, concatenate

_SMALLEST_PART = 1 << 19  # bytes


class RemoteDetections(NamedTuple):
    """Detections that lie on the workers, in parts, and what the client knows about them."""

    truth: GroundTruth
    remote_truth: Any  # a future of `truth`
    parts: list[Any]  # futures of `Detections`, in input order
    counts: list[Ints]  # for each part, its detections of each class
    coverage: Coverage
    meta: Metadata


class _Part(NamedTuple):
    """Raw results on a worker."""

    raw: Any  # their future
    images: Ints  # where their distinct images stand among those of all the parts
    classes: Ints


class _Tally(NamedTuple):
    """What the client learns about a part that has been converted."""

    problems: Problems
    per_class: Ints
    images: Ints  # those with detections
    per_image: Ints
    lowest: float


def submit(client: Any, work: Callable[..., Any], *arguments: Any) -> Any:
    """Start a task, and return its future."""
    # Data goes into the graph, not through `scatter`: Dask cannot recover scattered data from a dead worker.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(work, *arguments, pure=False)


def read_on_cluster(client: Any, inputs: Inputs) -> RemoteDetections:
    """Load the ground truth, and have the workers read the detections."""

    def on_workers(work: Callable[[Any], Any], items: Sequence[Any]) -> Iterable[Any]:
        return list(client.gather([submit(client, partial(work, item)) for item in items]))

    # Workers have another working directory.
    absolute = inputs._replace(truth=os.path.abspath(inputs.truth), detections=[os.path.abspath(inputs.detections[0])])
    opened = open_inputs(absolute, partial(_read_on_workers, client), on_workers)
    problems = Problems()
    opened.problems.raise_errors()
    (results,) = opened.results
    with problems.catching():
        whole = plan(results, opened.truth, problems)
        if whole.assumes_order:
            refuse_unproven_order(opened.truth, None, str(results.path))
        truth = with_classes_of(opened.truth, [whole.classes])
        check_renames(truth, [results])
        labels = {name: label for label, name in enumerate(truth.class_names)}
        renumbered = np.array([labels.get(name, -1) for name in opened.truth.class_names], np.int32)
        whole = whole._replace(label=np.where(whole.label >= 0, renumbered.take(whole.label, mode="clip"), whole.label))
        converted = [
            submit(client, partial(_convert, _plan_of_part(whole, part), len(labels)), part.raw) for part in results.raw
        ]
        results.raw = None  # A worker can then free each part's raw columns once they are converted.
        bare = copy(truth)
        bare.meta = truth.meta._replace(catalog=None, catalog_index=())  # The workers need no list of files.
        remote_truth = submit(client, partial(getitem, [bare], 0))
        tallies: list[_Tally] = client.gather([submit(client, getitem, part, 1) for part in converted])
        per_image = np.zeros(len(truth.image_ids), np.int64)
        for tally in tallies:
            problems.merge(tally.problems)
            per_image[tally.images] += tally.per_image
        meta = describe(results, whole, int(per_image.sum()), problems)
    problems.raise_errors()

    return RemoteDetections(
        truth,
        remote_truth,
        [submit(client, getitem, part, 0) for part in converted],
        [tally.per_class for tally in tallies],
        Coverage(per_image, min(tally.lowest for tally in tallies)),
        meta,
    )


def _read_on_workers(client: Any, path: Path, format: Format, source: Source, problems: Problems) -> Results:
    reads = [submit(client, partial(_read, format, part)) for part in _split(format, source)]
    parts, summaries = [], []
    reports = client.gather([submit(client, getitem, read, 1) for read in reads])
    for read, (found, own) in zip(reads, reports, strict=True):
        problems.merge(own)
        if found is not None:
            parts.append(submit(client, getitem, read, 0))
            summaries.append(found)
    if not summaries:
        problems.raise_errors()

    images, image_codes = unify([one.sample.image.values for one in summaries])
    classes, class_codes = unify([one.sample.label.values for one in summaries])
    class_rows = np.zeros(len(classes), np.int64)
    samples = []
    for (sample, rows, _), own_images, own_classes in zip(summaries, image_codes, class_codes, strict=True):
        class_rows[own_classes] += rows
        image, label = own_images.take(sample.image.code), own_classes.take(sample.label.code)
        samples.append(replace(sample, image=Categorical(images, image), label=Categorical(classes, label)))
    remote = list(map(_Part, parts, image_codes, class_codes))
    turned = any(one.turned for one in summaries)
    return Results(path, format, source, problems, remote, concatenate(samples), class_rows, turned)


def _split(format: Format, source: Source) -> Iterator[Source]:
    """The format's own parts. Per-class files have a part each, or one for a run of small ones."""
    if format.per_file != "class":
        yield from format.split(source)
        return
    start = held = 0
    for stop, path in enumerate(source.paths, 1):
        held += os.path.getsize(path) if os.path.isfile(path) else 0
        if held >= _SMALLEST_PART or stop == len(source.paths):
            yield source.part(slice(start, stop))
            start, held = stop, 0


def _plan_of_part(whole: Plan, part: _Part) -> Plan:
    """The plan in terms of one part's own distinct images and classes."""
    images, classes = (part.classes, part.images) if whole.transposed else (part.images, part.classes)
    written = [whole.written[code] for code in classes.tolist()]
    return whole._replace(image=whole.image[images], label=whole.label[classes], written=written)


def _read(format: Format, source: Source) -> tuple[RawBoxes | None, tuple[ResultSummary | None, Problems]]:
    pieces, problems = read_part(format, source)
    if not pieces:
        return None, (None, problems)
    raw = concatenate(pieces, sum(map(len, pieces)))
    return raw, (summarize(raw), problems)


def _convert(part_plan: Plan, classes: int, raw: RawBoxes) -> tuple[Detections, _Tally]:
    problems = Problems()
    detections = convert(raw, part_plan, problems)  # Dask may run a task again, so this is not done in place.
    per_image = np.bincount(detections.image)
    images = np.flatnonzero(per_image)
    per_class = np.bincount(detections.label, minlength=classes)
    lowest = float(detections.score.min(initial=np.inf))
    return detections, _Tally(problems, per_class, images, per_image[images], lowest)
