"""Score on a Dask cluster. Dask schedules, moves and retries; the work is the same code as on one machine."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from operator import getitem
from typing import Any, NamedTuple

import numpy as np

from vocEval.analysis import diagnosis
from vocEval.core.arrays import Flags, Ints
from vocEval.core.matching import index_objects
from vocEval.core.protocol import Protocol
from vocEval.core.scores import Scores
from vocEval.core.settings import Settings, make_settings
from vocEval.core.shares import Share, join_buckets, judge_bucket, split_by_class
from vocEval.core.tables import Detections
from vocEval.errors import InputError, warn
from vocEval.files import PathLike
from vocEval.formats.detections import BatchJoiner, describe, plan_reading, read_part, settle_classes
from vocEval.formats.options import Options, make_options
from vocEval.formats.problems import Problems
from vocEval.formats.reader import Batch, DetectionJob
from vocEval.formats.result_names import named_sets
from vocEval.formats.truth import require_truth
from vocEval.scoring import diagnose_parts

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
_BUCKET = 8_000_000  # detections that one task ranks, unless one class has more

_Read = tuple[list[Batch], Problems]


class _Survey(NamedTuple):
    """What the client must learn about a part before the classes can be settled and shared out."""

    problems: Problems
    counts: Counter[str]  # of each class as written
    images: Ints
    lowest: float


def evaluate_on_cluster(
    client: Any,
    truth: PathLike,
    detections: PathLike,
    split: PathLike | None = None,
    *,
    iou: float = 0.5,
    protocol: str | Protocol = "voc",
    use_difficult: bool = False,
    metric: str | None = None,
    classes: PathLike | Iterable[str] | None = None,
    truth_format: str | None = None,
    detection_format: str | None = None,
    first_class_id: int | None = None,
    encoding: str | None = None,
    xml_encoding: str | None = None,
    images: PathLike | None = None,
) -> Scores:
    """Score files that the client and every worker of a `distributed.Client` see under the same paths.

    The options are those of `voceval eval`. The result has every AP, count and curve of `evaluate`'s,
    but not the boxes, which stay on the workers.
    """
    if not hasattr(client, "submit"):
        raise InputError(f"client must be a distributed.Client, such as Client(address); got {client!r}")
    shared = partial(make_options, encoding=encoding, images=images)
    for_truth = shared(format=truth_format, classes=classes, xml_encoding=xml_encoding)
    for_detections = shared(format=detection_format, first_class_id=first_class_id)
    settings = [make_settings(iou, protocol, use_difficult, metric)]
    (scores,) = score_on_cluster(client, truth, detections, split, for_truth, for_detections, settings)
    warn(scores.warnings)
    return scores


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of a running scheduler that has a worker. It never starts a cluster."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError('--scheduler needs Dask: pip install "dask[distributed]", or the extra `cluster`') from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}. Check that it runs there.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_WORKER_SECONDS)
            yield client
        except (TimeoutError, KilledWorker, ImportError, CancelledError) as error:
            raise InputError(
                f"the cluster at {address} could not do the work: {error}. Check that the scheduler still runs, "
                "and that it has workers with this version "
                "of vocEval, and with enough memory."
            ) from None


def score_on_cluster(
    client: Any,
    truth_path: PathLike,
    detections_path: PathLike,
    split: PathLike | None,
    for_truth: Options,
    for_detections: Options,
    settings: Sequence[Settings],
) -> list[Scores]:
    """The scores under each of the settings."""

    def submit(work: Callable[..., Any], *arguments: Any) -> Any:
        # Data goes into the graph, not through `scatter`: Dask cannot recover scattered data from a dead worker.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(work, *arguments, pure=False)

    def on_workers(work: Callable[[Any], Any], items: Sequence[Any]) -> Iterable[Any]:
        return list(client.gather([submit(partial(work, item)) for item in items]))

    # Workers have another working directory.
    truth = require_truth(os.path.abspath(truth_path), split, for_truth, named_sets([detections_path]), on_workers)
    problems = Problems()
    with problems.catching():
        job, plan = plan_reading(os.path.abspath(detections_path), truth, for_detections, problems)
        remote = submit(partial(replace, replace(job)))
        reads = [submit(partial(read_part, part=part), remote) for part in plan.parts]
        surveys: list[_Survey] = client.gather([submit(_survey, read) for read in reads])
        counts: Counter[str] = Counter()
        seen = np.zeros(len(truth.image_ids), bool)
        for survey in surveys:
            problems.merge(survey.problems)
            counts.update(survey.counts)
            seen[survey.images] = True
        labels = dict(zip(counts, settle_classes(job, plan, list(counts), problems).tolist(), strict=True))
    problems.raise_errors()

    glance = diagnosis.Glance(seen, min((survey.lowest for survey in surveys), default=np.inf))
    bucket = _buckets(counts, labels, len(truth.class_names), len(client.nthreads()))
    index = submit(_index, remote)
    choices = submit(partial(tuple, (labels, bucket, diagnosis.sample_images(glance))))
    matched = [
        submit(partial(_match, min(one.iou for one in settings)), remote, index, read, choices) for read in reads
    ]
    del reads  # so that a worker frees each part's boxes once they are matched

    shares: dict[int, list[Any]] = {}
    for survey, part in zip(surveys, matched, strict=True):
        for number in {
            int(bucket[labels[name]]) for name, count in survey.counts.items() if count and labels[name] >= 0
        }:
            shares.setdefault(number, []).append(submit(getitem, part, number))
    samples = [submit(getitem, part, -1) for part in matched]
    judged = [submit(partial(_judge, settings), remote, *shares[number]) for number in sorted(shares)]
    del matched, shares
    verdicts, samples = client.gather([judged, samples])

    origin, results = describe(job, plan, problems), []
    for at, one in enumerate(settings):
        joined = join_buckets([bucket_verdicts[at] for bucket_verdicts in verdicts], len(truth.class_names))
        results.append(Scores(truth.class_names, one.objects(truth), joined, one, one.headline(truth)))
    columns = ([getattr(sample, name) for sample in samples] for name in ("image", "label", "box", "score"))
    notes = diagnose_parts(
        truth, results[0], glance, lambda _: Detections(*map(np.concatenate, columns), origin=origin)
    )
    for scores in results:
        scores.warnings = truth.origin.warnings + origin.warnings + notes
        scores.readings = (truth.origin.reading, origin.reading)
    return results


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


def _buckets(counts: Mapping[str, int], labels: Mapping[str, int], classes: int, workers: int) -> Ints:
    """Cut the classes into runs with about equally many detections."""
    sizes = np.zeros(classes + 1, np.int64)
    np.add.at(sizes, [labels[name] for name in counts], list(counts.values()))
    sizes = sizes[:-1]
    size = max(1, min(_BUCKET, int(sizes.sum()) // (2 * max(workers, 1))))
    return np.unique((np.cumsum(sizes) - sizes) // size, return_inverse=True)[1].astype(np.int32)


def _index(job: DetectionJob) -> Any:
    return index_objects(job.truth)


def _match(
    floor: float, job: DetectionJob, index: Any, read: _Read, choices: tuple[dict[str, int], Ints, Flags]
) -> dict[int, Any]:
    """A part's share of each bucket, and under -1 its detections in the images that a diagnosis looks at."""
    labels, bucket, sampled = choices
    joiner = BatchJoiner()
    for batch in read[0]:
        joiner.add(batch)
    detections = joiner.table(np.array([labels[name] for name in joiner.classes], np.int32), job.truth.origin)
    return {**split_by_class(job.truth, index, detections, bucket, floor), -1: diagnosis.in_images(detections, sampled)}


def _judge(settings: Sequence[Settings], job: DetectionJob, *shares: Share) -> Any:
    return judge_bucket(job.truth, shares, settings)
