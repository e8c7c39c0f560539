"""Read result files on the workers of a cluster, where their boxes stay."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from vocEval.analysis import diagnosis
from vocEval.core.arrays import Ints
from vocEval.core.metadata import Metadata
from vocEval.core.tables import Detections, GroundTruth
from vocEval.formats.detections import BatchJoiner, describe, plan_reading, read_part, settle_classes
from vocEval.formats.problems import Problems
from vocEval.formats.reader import Batch, DetectionJob
from vocEval.formats.result_names import named_sets
from vocEval.formats.truth import require_truth
from vocEval.loading.inputs import Inputs

_Read = tuple[list[Batch], Problems]


class RemoteDetections(NamedTuple):
    """Detections that lie on the workers, in parts, and what the client knows about them."""

    truth: GroundTruth
    remote_truth: Any  # a future of `truth`
    parts: list[Any]  # futures of `Detections`, in input order
    counts: list[Ints]  # for each part, its detections of each class
    coverage: diagnosis.Coverage
    meta: Metadata


class _Survey(NamedTuple):
    """What the client must learn about a part before the classes can be settled and shared out."""

    problems: Problems
    counts: Counter[str]  # of each class as written
    images: Ints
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
    path = os.path.abspath(inputs.detections[0])
    truth = require_truth(os.path.abspath(inputs.truth), inputs.split, inputs.for_truth, named_sets([path]), on_workers)
    problems = Problems()
    with problems.catching():
        job, plan = plan_reading(path, truth, inputs.for_detections, problems)
        remote = submit(client, partial(replace, replace(job)))
        reads = [submit(client, partial(read_part, part=part), remote) for part in plan.parts]
        surveys: list[_Survey] = client.gather([submit(client, _survey, read) for read in reads])
        written: Counter[str] = Counter()
        seen = np.zeros(len(truth.image_ids), bool)
        for survey in surveys:
            problems.merge(survey.problems)
            written.update(survey.counts)
            seen[survey.images] = True
        labels = dict(zip(written, settle_classes(job, plan, list(written), problems).tolist(), strict=True))
    problems.raise_errors()
    counts = []
    for survey in surveys:
        count = np.zeros(len(truth.class_names) + 1, np.int64)
        np.add.at(count, [labels[name] for name in survey.counts], list(survey.counts.values()))
        counts.append(count[:-1])
    return RemoteDetections(
        truth,
        submit(client, getattr, remote, "truth"),
        [submit(client, partial(_table, labels), remote, read) for read in reads],
        counts,
        diagnosis.Coverage(seen, min((survey.lowest for survey in surveys), default=np.inf)),
        describe(job, plan, problems),
    )


def _table(labels: dict[str, int], job: DetectionJob, read: _Read) -> Detections:
    joiner = BatchJoiner()
    for batch in read[0]:
        joiner.add(batch)
    return joiner.table(np.array([labels[name] for name in joiner.classes], np.int32), job.truth.meta)


def _survey(read: _Read) -> _Survey:
    batches, problems = read
    counts: Counter[str] = Counter()
    for label in (batch.label for batch in batches):
        for name, count in zip(
            label.values, np.bincount(label.code, minlength=len(label.values)).tolist(), strict=True
        ):
            counts[name.strip()] += count
    images = np.unique(np.concatenate([np.zeros(0, np.int32), *(batch.image for batch in batches)]))
    return _Survey(problems, counts, images, min((float(b.score.min(initial=np.inf)) for b in batches), default=np.inf))
