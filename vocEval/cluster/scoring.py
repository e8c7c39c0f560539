"""Score on a Dask cluster. Dask schedules, moves and retries; the work is the same code as on one machine."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from operator import getitem
from typing import Any

import numpy as np

from vocEval.analysis import diagnosis
from vocEval.cluster.reading import read_on_cluster, submit
from vocEval.cluster.shards import Job, join_buckets, score_bucket, split_by_class
from vocEval.core.arrays import Flags, Ints
from vocEval.core.details import ScoreDetails
from vocEval.core.protocol import Protocol
from vocEval.core.scores import Scores
from vocEval.core.settings import Settings, Thresholds, make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import InputError, warn
from vocEval.files import PathLike
from vocEval.loading.inputs import Inputs, make_inputs

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
_BUCKET = 8_000_000  # One task ranks about this many detections at most, unless one class has more.
_SAMPLE = -1  # the key, among a part's shards, of its sample for the diagnosis


def evaluate_on_cluster(
    client: Any,
    truth: PathLike,
    detections: PathLike,
    split: PathLike | None = None,
    *,
    iou: Thresholds | None = None,
    protocol: str | Protocol | None = None,
    use_difficult: bool = False,
    metric: str | None = None,
    **reading: Any,
) -> Scores:
    """Score files on a Dask cluster. The client and every worker must see them under the same paths.

    Args:
        client: A `distributed.Client`.
        truth: The labels, in any format that `vocEval.load` reads.
        detections: The result files.
        split: The image set, by name or as a file.
        iou: As for `evaluate`.
        protocol: As for `evaluate`.
        use_difficult: As for `evaluate`.
        metric: As for `evaluate`.
        **reading: The options of `vocEval.load`, such as `classes`.

    Returns:
        Every AP, count and curve of `evaluate`'s result, but not the boxes, which stay on the workers.

    Examples:
        >>> from distributed import Client
        >>> with Client(processes=False, dashboard_address=None) as client:
        ...     scores = evaluate_on_cluster(client, "fixtures/VOCdevkit", "fixtures/results/steady")
        >>> round(scores.map, 4)
        0.7542
    """
    if not hasattr(client, "submit"):
        raise InputError(f"client must be a distributed.Client, such as Client(address); got {client!r}")
    settings = make_settings(iou, protocol, use_difficult, metric)
    scores = score_on_cluster(client, make_inputs(truth, [detections], split, **reading), settings)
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
                "and that it has workers with this version of vocEval, and with enough memory."
            ) from None


def score_on_cluster(client: Any, inputs: Inputs, settings: Settings) -> Scores:
    """Read the parts on the workers, regroup them into buckets of classes, and score each bucket."""
    truth, remote_truth, parts, counts, coverage, meta = read_on_cluster(client, inputs)
    settings = settings.for_truth(truth)
    bucket = _buckets(sum(counts, np.zeros(len(truth.class_names), np.int64)), len(client.nthreads()))
    job = submit(client, partial(Job, settings, bucket))
    sampled = submit(client, partial(np.asarray, diagnosis.sample_images(coverage)))
    pieces = [submit(client, _split, job, remote_truth, part, sampled) for part in parts]
    del parts  # A worker can then free each part's boxes once they are split.

    shards: dict[int, list[Any]] = {}
    for count, piece in zip(counts, pieces, strict=True):
        for number in set(bucket[count > 0].tolist()):
            shards.setdefault(number, []).append(submit(client, getitem, piece, number))
    samples = [submit(client, getitem, piece, _SAMPLE) for piece in pieces]
    buckets = {number: submit(client, score_bucket, job, remote_truth, *shards[number]) for number in sorted(shards)}
    del pieces, shards
    buckets, samples = client.gather([buckets, samples])

    scores = Scores(ScoreDetails(truth, meta, settings, *join_buckets(truth, settings, bucket, buckets)))
    scores.warnings += diagnosis.diagnose_parts(truth, scores, coverage, lambda _: Detections.concatenate(samples))
    return scores


def _buckets(sizes: Ints, workers: int) -> Ints:
    """Cut the classes into runs with about equally many detections."""
    size = max(1, min(_BUCKET, int(sizes.sum()) // (2 * max(workers, 1))))
    starts = np.cumsum(sizes) - sizes
    _, bucket = np.unique(starts // size, return_inverse=True)
    return bucket.astype(np.int32)


def _split(job: Job, truth: GroundTruth, detections: Detections, sampled: Flags) -> dict[int, Any]:
    """A part's shard of each bucket, and its detections in the images that a diagnosis looks at."""
    return {**split_by_class(job, truth, detections), _SAMPLE: diagnosis.in_images(detections, sampled)}
