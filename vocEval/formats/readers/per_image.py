"""Ground truth and detections as one text file an image, which includes YOLO's labels and predictions."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.geometry.upright import fractional, looks_relative, to_corners
from vocEval.dataset.class_lists import CLASS_LIST_STEMS, find_class_list, read_class_list
from vocEval.dataset.pictures import Pictures, scale_up
from vocEval.errors import InputError
from vocEval.formats.folders import PICTURE_SUFFIXES, Source
from vocEval.formats.image_sets import read_image_set
from vocEval.formats.layouts import YOLO, Layout, check_header, default_layout, refuse_relative
from vocEval.formats.options import Options
from vocEval.formats.problems import UNREADABLE, Place, Problems, Refusal, across
from vocEval.formats.reader import Annotations, Batch, DetectionJob, Format, Plan, TruthJob, ready
from vocEval.loading.classes import Numerals, as_id
from vocEval.parsing.categorical import Categorical, encode, join
from vocEval.progress import track

_NOT_IMAGES = (*CLASS_LIST_STEMS, "readme", "readme.dataset", "readme.roboflow")
_DIFFICULT = re.compile(rb'[ \t,;"]difficult[ \t,;"]*$', re.IGNORECASE | re.MULTILINE)
_MOST = 6  # numbers after the class: a box, a score and a track id

_NO_SCORE = (
    "Detections have no score, or a track id in its place. With Ultralytics, predict with save_conf=True "
    "(--save-conf in YOLOv5); otherwise write `class score x1 y1 x2 y2`."
)
_TOO_MANY = (
    "A line has more numbers than a box. Polygons, key points and rotated boxes cannot be scored the VOC way; "
    "export upright boxes."
)


class _Lines(NamedTuple):
    """The lines of all the files."""

    image: Ints
    label: Categorical
    values: Floats  # shape (n, _MOST), padded with nan
    place: Place
    headers: list[tuple[str, list[str]]]

    @property
    def width(self) -> Ints:
        """How many numbers each line has."""
        count: Ints = np.isfinite(self.values).sum(axis=1)
        return count

    @property
    def by_id(self) -> Flags:
        """Which lines give their class as a number."""
        return self.label.where(lambda name: as_id(name) is not None)


def _files(source: Source) -> dict[str, str]:
    return {
        stem: path for stem, path in source.files(".txt").items() if stem.rpartition("/")[2].lower() not in _NOT_IMAGES
    }


def _read_truth(job: TruthJob, problems: Problems) -> Annotations:
    dataset, options = job.dataset, job.options
    files, pictures = _files(dataset.source), Pictures(job.picture_folders)
    ids = list(files)
    if dataset.image_set is not None:
        ids = read_image_set(dataset.image_set, options.encoding, files.__contains__, problems)
    index = {files[name]: image for image, name in enumerate(ids) if name in files}
    if not index:
        raise InputError(f"{dataset.source.path} has no label file for any image of the split; check both paths")
    lines = _read_lines(index, "class x1 y1 x2 y2 [difficult]", options, problems, _flag_as_number)

    lines = _join_names(lines, _more_than_a_flag(lines))
    problems.rows(
        "A line of ground truth has a score or another extra number. Check that the ground truth comes first "
        "and the detections second.",
        _more_than_a_flag(lines),
        lines.place,
    )
    where, box = str(dataset.source.path), lines.values[:, :4]
    layout = _layout(lines, box, options, where, False)
    refuse_relative(box, layout, where, False)

    size = None
    if layout.relative:
        if dataset.image_set is None and dataset.source.is_folder:  # a picture without labels is background
            shown = (
                Source(Path(folder), deep=dataset.source.deep).files(*PICTURE_SUFFIXES)
                for folder in job.picture_folders
            )
            stems = next(filter(None, shown), {})
            ids += [name for name in stems if name not in files]
            if stems and (orphans := [path for name, path in files.items() if name not in stems]):
                problems.warning("A label file has no picture, and is scored all the same; see --split.", *orphans)
        size = pictures.fill_sizes(np.zeros((len(ids), 2)), ids, np.arange(len(ids)))
        box = scale_up(box, size[lines.image])
    elif missing := [f"{Path(where, name)}.txt" for name in ids if name not in files and not pictures.find(name)]:
        problems.error(UNREADABLE, *missing)
    corners = to_corners(box, layout.shape)
    by_id = lines.by_id.all() and options.classes is None
    named = find_class_list(dataset.class_file or dataset.source.path, options.encoding) if by_id else None
    return Annotations(
        _reading(layout, False) + (f", with the names in {named}" if named else ""),
        ids,
        lines.image,
        lines.label,
        corners,
        lines.values[:, 4] == 1,
        lines.place,
        image_size=size,
        numerals=_numerals(layout),
        class_ids=read_class_list(named, options.encoding) if named else None,
        unscaled=layout.relative,
        continuous=layout.relative,
    )


def _plan(job: DetectionJob, problems: Problems) -> Plan:
    files, where = _files(job.source), str(job.source.path)
    if not files:
        raise InputError(f"found no .txt file in {where}; check the path and the format")
    images = {path: job.images.find(stem) for stem, path in files.items()}
    lines = _read_lines(images, "class score x1 y1 x2 y2", job.options, problems)
    strays = [stem for stem, path in files.items() if images[path] < 0]
    problems.rows(job.images.outside(strays[:1]), lines.image < 0, lines.place)
    seen: dict[int, str] = {}
    for path, image in images.items():
        if image >= 0 and seen.setdefault(image, path) != path:
            problems.error("One image has several result files. Keep one.", f"{seen[image]} and {path}")

    lines = _join_names(lines, lines.width == 6)
    scored = lines.width >= 5
    if len(scored) and not scored.any():
        raise Refusal(_NO_SCORE, lines.place(0))
    problems.rows("A line is cut short: it lacks a score or a corner. Complete or remove it.", ~scored, lines.place)
    values = lines.values[:, :5]
    last = values[scored, 4]
    if len(last) and lines.by_id.all() and (last % 1 == 0).all() and looks_relative(values[:, :4]):
        if last.max() > 1:
            raise Refusal(_NO_SCORE, lines.place(0))
        problems.warning("Every score is 1 or 0. If these are track ids, predict again with save_conf=True.")
    layout = _layout(lines, values[scored], job.options, where, True)
    # Ultralytics' tracker writes a track id after the score. Any other sixth number is a mystery.
    problems.rows(_TOO_MANY, (lines.width == 6) & ((layout != YOLO) | (lines.values[:, 5] % 1 != 0)), lines.place)

    image_of_row = np.where(scored, lines.image, -1)
    box, score = layout.split(np.nan_to_num(values))
    if not layout.relative:
        in_pixels = np.bincount(lines.image[~fractional(box)] + 1, minlength=len(job.truth.image_ids) + 1)
        for row in np.flatnonzero(in_pixels[lines.image + 1] == 0)[:1]:  # one file among the others may be relative
            refuse_relative(box[row : row + 1], layout, lines.place(row))
    batch = Batch(image_of_row, lines.label, job.to_frame(box, image_of_row, layout, where), score, lines.place)
    return Plan(_reading(layout, True), ready(batch, problems), _numerals(layout))


def _read_lines(
    images: Mapping[str, int],
    description: str,
    options: Options,
    problems: Problems,
    rewrite: Callable[[bytes], bytes] | None = None,
) -> _Lines:
    from vocEval.formats.rows import LineForm, read_rows
    from vocEval.parsing.arrow import is_number, to_names

    paths = track(images, "Reading text files", len(images))
    parts = list(read_rows(paths, LineForm(description, 4, _MOST, rewrite), options.encoding, problems))
    place = across([part.place for part in parts], [len(part.line) for part in parts])
    label = join(to_names(part.name) for part in parts)
    for code, words in enumerate(map(str.split, label.values)):
        if len(words) > 1 and all(map(is_number, words)):
            raise Refusal(_TOO_MANY, place(int(np.argmax(label.code == code))))
    problems.rows("A line has no class. Add it.", label.where(lambda name: not name), place)
    return _Lines(
        np.concatenate([np.zeros(0, np.int32), *(part.per_row(images.__getitem__) for part in parts)]),
        label,
        np.concatenate([np.zeros((0, _MOST)), *(part.values for part in parts)]),
        place,
        [header for part in parts for header in part.headers],
    )


def _more_than_a_flag(lines: _Lines) -> Flags:
    fifth = lines.values[:, 4]
    result: Flags = (lines.width == 6) | ((lines.width == 5) & (fifth != 0) & (fifth != 1))
    return result


def _flag_as_number(data: bytes) -> bytes:
    return _DIFFICULT.sub(b" 1", data) if b"difficult" in data.lower() else data


def _join_names(lines: _Lines, too_wide: Flags) -> _Lines:
    """Give a class such as `Boeing 747` its number back."""
    rows = np.flatnonzero(too_wide & ~lines.by_id & (lines.values[:, 0] % 1 == 0))
    if not len(rows):
        return lines
    pairs, code = encode(list(zip(lines.label.code[rows].tolist(), lines.values[rows, 0].tolist(), strict=True)))
    names = lines.label.values + [f"{lines.label.values[old]} {number:.0f}" for old, number in pairs]
    lines.label.code[rows] = len(lines.label.values) + code
    lines.values[rows, :-1], lines.values[rows, -1] = lines.values[rows, 1:], np.nan
    return lines._replace(label=join([Categorical(names, lines.label.code).select()]))


def _layout(lines: _Lines, values: Floats, options: Options, where: str, scored: bool) -> Layout:
    layout = options.layout or default_layout(values, where, scored)
    if layout.relative and len(values) and np.median(np.abs(values[:, 1:4])) > 3:
        raise Refusal(
            f"The boxes are in pixels, but the layout {layout.name(scored)} is relative. Choose another.", where
        )
    for place, words in lines.headers if len(values) else []:
        check_header(place, words, layout, scored)
    return layout


def _numerals(layout: Layout) -> Numerals:
    return "index" if layout.relative else "either"


def _reading(layout: Layout, scored: bool) -> str:
    kind = "YOLO text" if layout.name(scored) == "yolo" else "per-image text"
    return f"{kind} of `class {layout.fields(scored)}`, {layout.unit}"


FORMAT = Format(
    "text",
    30,
    holds_truth=lambda source: source.is_folder and bool(_files(source)),
    read_truth=_read_truth,
    holds_detections=lambda job: any(job.source.is_folder or job.images.find(stem) >= 0 for stem in _files(job.source)),
    plan_detections=_plan,
)
