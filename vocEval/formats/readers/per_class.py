"""Detections as the devkit's result files: one file a class, with lines of `image score x1 y1 x2 y2`."""

import os
from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from vocEval.errors import InputError, some
from vocEval.formats.layouts import CORNERS, check_header, refuse_relative, refuse_scores_in_boxes
from vocEval.formats.problems import Problems
from vocEval.formats.reader import Batch, DetectionJob, Format, Plan
from vocEval.formats.result_names import assign_files, ends_in_class, is_result_name
from vocEval.formats.text import gbk_hint
from vocEval.parsing.categorical import Categorical

_PART = 1 << 19  # bytes; smaller files share a part


def holds_detections(job: DetectionJob) -> bool:
    """Whether more files are named after classes than after images."""
    stems = list(job.source.files(".txt"))
    stems = stems[:: len(stems) // 200 + 1]
    of_images = {stem for stem in stems if not is_result_name(stem) and job.images.find(stem) >= 0}
    of_classes = [
        stem for stem in stems if stem not in of_images and (is_result_name(stem) or ends_in_class(stem, job.classes))
    ]
    if stems and all(stem in of_images and job.classes.find(stem) >= 0 for stem in stems):
        raise InputError(
            f"the files in {job.source.path} ({some(stems, 3)}) are named after both classes and images. Pass "
            "--detection-format voc for a file a class, or --detection-format text for a file an image."
        )
    return len(of_classes) > len(of_images)


def _plan(job: DetectionJob, problems: Problems) -> Plan:
    truth = job.truth
    files = assign_files(job.source.files(".txt"), job.classes, truth.meta.split, problems)
    if not files:
        raise InputError(
            f"no result file in {job.source.path} is named after a class of the ground truth. It has "
            f"{some(job.source.names('.txt')) or 'no .txt file'}; the classes are {some(truth.class_names)}. "
            f"Name the files like comp4_det_test_<class>.txt or <class>.txt.{gbk_hint(truth.class_names)}"
        )
    objects = np.bincount(truth.label, minlength=len(truth.class_names))
    missing = [repr(name) for label, name in enumerate(truth.class_names) if objects[label] and label not in files]
    if missing:
        problems.warning("A class has objects but no result file, and scores 0.", *missing)
    return plan_files({path: truth.class_names[label] for label, path in sorted(files.items())}, job)


def plan_files(classes: Mapping[str, str], job: DetectionJob) -> Plan:
    """The plan for some files, given the class of each."""
    shares: list[dict[str, str]] = [{}]
    sizes = [0]
    for path, name in classes.items():
        if sizes[-1] >= _PART:
            shares.append({})
            sizes.append(0)
        shares[-1][path] = name
        sizes[-1] += os.path.getsize(path)
    layout = job.options.layout or CORNERS
    return Plan(
        f"{len(classes):,} per-class files of `image {layout.fields(True)}`, {layout.unit}",
        [partial(_read, share) for share in shares],
        lists_classes=list(classes.values()),
        first_share=(sizes[0] + 1) / (sum(sizes) + 1),
    )


def _read(classes: dict[str, str], job: DetectionJob, problems: Problems) -> Iterator[Batch]:
    from vocEval.formats.rows import LineForm, read_rows

    layout = job.options.layout or CORNERS
    form = LineForm(f"image {layout.fields(True)}", 5, 5, coded=not job.images.short_ids)
    codes = {path: code for code, path in enumerate(classes)}
    for rows in read_rows(list(classes), form, job.options.encoding, problems):
        where = rows.blocks[0].path
        for place, words in rows.headers:
            check_header(place, words, layout, True)
        for block, own in rows.by_block():
            if job.options.layout is None:
                refuse_scores_in_boxes(rows.values[own], block.path)
            refuse_relative(layout.split(rows.values[own])[0], layout, block.path)
        image = job.images.locate(rows.name, rows.place, problems)
        box, score = layout.split(rows.values)
        box = np.ascontiguousarray(job.to_frame(box, image, layout, where))
        yield Batch(image, Categorical(list(classes.values()), rows.per_row(codes.__getitem__)), box, score, rows.place)


FORMAT = Format("voc", 20, holds_detections=holds_detections, plan_detections=_plan)
