"""Load detections in any format, against a ground truth."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import Ints, blocks, in_threads
from vocEval.core.metadata import Metadata
from vocEval.core.tables import Detections, GroundTruth
from vocEval.dataset.class_lists import BACKGROUND
from vocEval.errors import InputError, some, warn
from vocEval.files import PathLike
from vocEval.formats.options import Options, make_options
from vocEval.formats.problems import Problems
from vocEval.formats.reader import Batch, DetectionJob, Part, Plan
from vocEval.formats.registry import choose_format
from vocEval.formats.result_names import results_in
from vocEval.formats.text import gbk_hint
from vocEval.loading.classes import UNKNOWN_CLASS, name_classes, refuse_twins
from vocEval.parsing.categorical import Vocabulary
from vocEval.progress import track


def load_detections(
    path: PathLike,
    truth: GroundTruth,
    *,
    classes: PathLike | Iterable[str] | None = None,
    format: str | None = None,
    first_class_id: int | None = None,
    encoding: str | None = None,
    images: PathLike | None = None,
) -> Detections:
    """Read a detector's results.

    Args:
        path: A folder of result files, or one file.
        truth: The ground truth that names the images and classes.
        classes: The names of the detector's class ids, if they are not those given with the truth.
        format: A format or a layout, where the default reading is not the right one.
        first_class_id: 0 or 1, for numeric class ids.
        encoding: Of text files; UTF-8 by default.
        images: The folder of pictures, for relative boxes where the annotations give no size.

    Raises:
        InputError: With every problem that was found.
    """
    options = make_options(
        format=format, classes=classes, first_class_id=first_class_id, encoding=encoding, images=images
    )
    detections = require_detections(path, truth, options)
    warn(detections.meta.warnings)
    return detections


def require_detections(path: PathLike, truth: GroundTruth, options: Options) -> Detections:
    """`read_detections`, raising on any error."""
    problems = Problems()
    detections = read_detections(path, truth, options, problems)
    problems.raise_errors()
    assert detections is not None
    return detections


def read_detections(path: PathLike, truth: GroundTruth, options: Options, problems: Problems) -> Detections | None:
    """As many of the detections as can be read."""
    with problems.catching():
        job, plan = plan_reading(path, truth, options, problems)
        return run_plan(job, plan, problems)
    return None


def plan_reading(path: PathLike, truth: GroundTruth, options: Options, problems: Problems) -> tuple[DetectionJob, Plan]:
    """Recognise the format and divide the reading into parts."""
    if not Path(path).exists():
        raise InputError(f"the detections {path} do not exist; check the path")
    source = results_in(Path(path), truth.meta.year)
    job = DetectionJob(source, truth, options)
    chosen = choose_format(source, options.format, True, lambda f: bool(f.holds_detections and f.holds_detections(job)))
    assert chosen.plan_detections is not None
    return job, chosen.plan_detections(job, problems)


def read_part(job: DetectionJob, part: Part) -> tuple[list[Batch], Problems]:
    """The batches of one part, without the rows that were reported."""
    batches, problems = [], Problems()
    with problems.catching():
        for batch in part(job, problems):
            batches.append(batch.checked(problems))
    return batches, problems


class BatchJoiner:
    """Joins batches into one table. It grows in place: joining at the end would need twice the memory."""

    def __init__(self) -> None:
        self._vocabulary, self._rows = Vocabulary(), 0
        self._columns: list[NDArray[Any]] = [
            np.zeros(0, np.int32),
            np.zeros(0, np.int32),
            np.zeros((0, 4)),
            np.zeros(0),
        ]

    @property
    def classes(self) -> list[str]:
        """The classes as written."""
        return list(self._vocabulary)

    def reserve(self, rows: int) -> None:
        """Make room ahead of the first batch. What stays unused is never touched, and takes no memory."""
        self._columns = [np.empty((rows, *column.shape[1:]), column.dtype) for column in self._columns]

    def add(self, batch: Batch) -> None:
        """Append a batch."""
        start, self._rows = self._rows, self._rows + len(batch.score)
        parts = (batch.image, self._vocabulary.add(batch.label), batch.box, batch.score)
        for column, part in zip(self._columns, parts, strict=True):
            if self._rows > len(column):
                column.resize((max(self._rows, start * 17 // 16), *column.shape[1:]), refcheck=False)
            column[start : self._rows] = part

    def table(self, labels: Ints, meta: Metadata) -> Detections:
        """The table, given the label of each of `classes`; -1 leaves a class out. Nothing can be added after."""
        image, label, box, score = columns = [column[: self._rows] for column in self._columns]
        end = 0
        for block in blocks(self._rows):
            label[block] = labels.take(label[block])
            if labels.min(initial=0) >= 0:
                end = block.stop
                continue
            kept = block.start + np.flatnonzero(label[block] >= 0)
            for column in columns:
                column[end : end + len(kept)] = column.take(kept, axis=0)
            end += len(kept)
        return Detections(image[:end], label[:end], box[:end], score[:end], meta=meta)


def run_plan(job: DetectionJob, plan: Plan, problems: Problems) -> Detections:
    """Read the parts on all cores, and join them in order."""
    joiner = BatchJoiner()
    parts = in_threads(partial(read_part, job), plan.parts)
    for number, (batches, found) in enumerate(track(parts, "Reading results", len(plan.parts))):
        problems.merge(found)
        if number == 0:
            joiner.reserve(int(1.05 * sum(len(batch.score) for batch in batches) / plan.first_share))
        for batch in batches:
            joiner.add(batch)
    return joiner.table(settle_classes(job, plan, joiner.classes, problems), describe(job, plan, problems))


def describe(job: DetectionJob, plan: Plan, problems: Problems) -> Metadata:
    """The meta of detections that were read by this plan."""
    return Metadata(str(job.source.path), f"{job.source.path} ({plan.reading})", problems.warnings)


def settle_classes(job: DetectionJob, plan: Plan, written: Sequence[str], problems: Problems) -> Ints:
    """The truth's label for each class as written, or -1. It takes all the parts to tell."""
    truth, where = job.truth, str(job.source.path)
    names = name_classes(
        written,
        plan.numerals,
        where,
        class_names=truth.class_names,
        class_ids=job.class_ids,
        category_ids=truth.meta.category_ids,
        first_id=job.options.first_class_id,
    )
    if truth.meta.path and truth.meta.class_ids is None:
        refuse_twins(job.classes.twins, plan.lists_classes or names, truth.meta.path)
    labels = np.array([job.classes.find(name) for name in names], np.int32)
    unknown = [repr(name) for name, label in zip(names, labels, strict=True) if label < 0 and name != BACKGROUND]
    if unknown and (labels < 0).all():
        problems.error(
            f"No class in {where} is a class of the ground truth, which has {some(truth.class_names) or 'none'}. "
            "Check the names, and that each line has only the fields of its format."
            + gbk_hint([*truth.class_names, *names]),
            *unknown,
        )
    elif unknown:
        problems.warning(UNKNOWN_CLASS, *unknown)
    return labels
