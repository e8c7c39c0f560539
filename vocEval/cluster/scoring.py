"""Score on a Dask cluster. Dask schedules, moves and retries; the work is the same code as on one machine."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from operator import getitem
from typing import Any

import numpy as np

from vocEval.analysis import diagnosis
from vocEval.cluster.reading import read_on_cluster, submit
from vocEval.cluster.shards import Shard, assign_bucket, join_buckets, split_by_class
from vocEval.core.arrays import Flags, Ints
from vocEval.core.matching import index_objects
from vocEval.core.protocol import Protocol
from vocEval.core.scores import Scores
from vocEval.core.settings import Settings, make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import InputError, warn
from vocEval.files import PathLike
from vocEval.loading.inputs import Inputs, make_inputs
from vocEval.scoring import diagnose_parts

_CONNECT_SECONDS = 5
_WORKER_SECONDS = 30
_BUCKET = 8_000_000  # detections that one task ranks, unless one class has more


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
    **reading: Any,
) -> Scores:
    """Score files that the client and every worker of a `distributed.Client` see under the same paths.

    The options are those of `voceval eval`. The result has every AP, count and curve of `evaluate`'s,
    but not the boxes, which stay on the workers.
    """
    if not hasattr(client, "submit"):
        raise InputError(f"client must be a distributed.Client, such as Client(address); got {client!r}")
    settings = [make_settings(iou, protocol, use_difficult, metric)]
    (scores,) = score_on_cluster(client, make_inputs(truth, [detections], split, **reading), settings)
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


def score_on_cluster(client: Any, inputs: Inputs, settings: Sequence[Settings]) -> list[Scores]:
    """The scores under each of the settings."""
    truth, remote, parts, counts, coverage, meta = read_on_cluster(client, inputs)
    bucket = _buckets(sum(counts, np.zeros(len(truth.class_names), np.int64)), len(client.nthreads()))
    index = submit(client, index_objects, remote)
    choices = submit(client, partial(tuple, (bucket, diagnosis.sample_images(coverage))))
    match = partial(_match, min(one.iou for one in settings))
    matched = [submit(client, match, remote, index, part, choices) for part in parts]
    del parts  # so that a worker frees each part's boxes once they are matched

    shards: dict[int, list[Any]] = {}
    for count, part in zip(counts, matched, strict=True):
        for number in set(bucket[count > 0].tolist()):
            shards.setdefault(number, []).append(submit(client, getitem, part, number))
    samples = [submit(client, getitem, part, -1) for part in matched]
    assigned = [submit(client, partial(_assign, settings), remote, *shards[number]) for number in sorted(shards)]
    del matched, shards
    assignments, samples = client.gather([assigned, samples])

    results = []
    for at, one in enumerate(settings):
        joined = join_buckets([of_bucket[at] for of_bucket in assignments], len(truth.class_names))
        results.append(Scores(truth.class_names, one.objects(truth), joined, one, one.headline(truth)))
    notes = diagnose_parts(truth, results[0], coverage, lambda _: Detections.concatenate(samples))
    for scores in results:
        scores.warnings = truth.meta.warnings + meta.warnings + notes
        scores.inputs = (truth.meta, meta)
    return results


def _buckets(sizes: Ints, workers: int) -> Ints:
    """Cut the classes into runs with about equally many detections."""
    size = max(1, min(_BUCKET, int(sizes.sum()) // (2 * max(workers, 1))))
    return np.unique((np.cumsum(sizes) - sizes) // size, return_inverse=True)[1].astype(np.int32)


def _match(
    min_iou: float, truth: GroundTruth, index: Any, detections: Detections, choices: tuple[Ints, Flags]
) -> dict[int, Any]:
    """A part's shard of each bucket, and under -1 its detections in the images that a diagnosis looks at."""
    bucket, sampled = choices
    return {**split_by_class(truth, index, detections, bucket, min_iou), -1: diagnosis.in_images(detections, sampled)}


def _assign(settings: Sequence[Settings], truth: GroundTruth, *shards: Shard) -> Any:
    return assign_bucket(truth, shards, settings)
