"""Detections or ground truth as a table with named columns: CSV, or Parquet in one file or many parts."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from vocEval.core.arrays import Floats
from vocEval.core.geometry.upright import looks_relative, to_corners
from vocEval.dataset.pictures import Pictures, scale_up
from vocEval.errors import InputError
from vocEval.formats.columns import BOX_COLUMNS, box_roles, find_roles, plain
from vocEval.formats.folders import OWN_OUTPUT, PARQUET_SUFFIXES, Source, subfolders
from vocEval.formats.image_sets import read_image_set
from vocEval.formats.layouts import Layout, refuse_relative
from vocEval.formats.options import Options
from vocEval.formats.problems import Problems, across
from vocEval.formats.reader import Annotations, Batch, DetectionJob, Format, Plan, TruthJob
from vocEval.loading.images import ImageFinder, without_suffix
from vocEval.parsing.categorical import join

if TYPE_CHECKING:
    from vocEval.formats.sheets import Cells, Sheet

_TEXT = ("image", "label", "difficult", "truncated")
_NO_CLASS = "A row has no class. Fill it in, or remove the row."
_EXPECTED = "image, class, {}x1, y1, x2, y2 (or x, y, w, h; or cx, cy, w, h)"


def _files(source: Source) -> list[str]:
    if not source.is_folder:
        return list(source.files(".csv", ".tsv", ".txt", *PARQUET_SUFFIXES).values())
    only = source.only(".csv", ".tsv", but=OWN_OUTPUT)
    partitioned = any("=" in folder.name for folder in subfolders(source.path))
    parts = Source(source.path, deep=partitioned).files(*PARQUET_SUFFIXES)
    return list(parts.values()) or ([str(only)] if only else [])


def _choose_columns(scored: bool, header: Sequence[str]) -> dict[str, int] | None:
    roles = find_roles(header, BOX_COLUMNS)
    found = box_roles(roles)
    needed = ["image", "label", *["score"] * scored]
    if found is None or not all(role in roles for role in needed):
        return None
    optional = [] if scored else [role for role in ("difficult", "truncated") if role in roles]
    return {role: roles[role] for role in (*needed, *found[1], *optional)}


def _open(source: Source, options: Options, scored: bool) -> tuple[list["Sheet"], Layout]:
    """The sheets, and the layout of their boxes."""
    from vocEval.formats.sheets import open_sheet

    if source.is_folder and not _files(source):
        raise InputError(f"{source.path} holds neither Parquet parts nor exactly one CSV file; name the file itself")
    choose, expected = partial(_choose_columns, scored), _EXPECTED.format("score, " * scored)
    sheets = [
        open_sheet(path, options.encoding, choose, _TEXT, expected) for path in _files(source) or [str(source.path)]
    ]
    if other := next((sheet for sheet in sheets if sheet.names != sheets[0].names), None):
        raise InputError(f"{sheets[0].path} and {other.path} have different columns; keep one table in the folder")
    shape = (box_roles(sheets[0].columns) or ("xyxy", ()))[0]
    if options.layout is not None:
        return sheets, options.layout
    relative = False
    if shape == "cxcywh":  # named centres are YOLO's, so they may well be relative
        first = next((cells for sheet in sheets for cells in sheet.read(Problems()) if len(cells)), None)
        relative = first is not None and looks_relative(np.nan_to_num(_boxes(first)))
    return sheets, Layout(shape, relative)


def _boxes(cells: "Cells") -> Floats:
    four = (box_roles(dict.fromkeys(cells.numbers, 0)) or ("", ()))[1]
    return np.stack([cells.numbers[role] for role in four], axis=1, dtype=np.float64)


def _reading(sheets: list["Sheet"], layout: Layout) -> str:
    return f"table of `{', '.join(sheets[0].names.values())}` as `{layout.fields(False)}`, {layout.unit}"


def _plan(job: DetectionJob, problems: Problems) -> Plan:
    sheets, layout = _open(job.source, job.options, True)
    parts = [partial(_read_detections, share, layout) for sheet in sheets for share in sheet.shares()]
    by_category = plain(sheets[0].names["label"]) == "categoryid"
    return Plan(
        _reading(sheets, layout),
        parts,
        "category" if by_category else "either",
        first_share=1 / max(len(parts), 1),
    )


def _read_detections(sheet: "Sheet", layout: Layout, job: DetectionJob, problems: Problems) -> Iterator[Batch]:
    for cells in sheet.read(problems):
        whole = "image" in sheet.whole_numbers
        if whole or (job.truth.meta.coco_ids and plain(sheet.names["image"]).endswith("id")):
            keys, code = cells.names("image")
            image = np.array([job.images.find_key(int(key) if whole and key else key) for key in keys], np.int32)[code]
            problems.rows(job.images.outside([]), image < 0, cells.place)
        else:
            image = job.images.locate(cells.text["image"], cells.place, problems)
        box = job.to_frame(_boxes(cells), image, layout, sheet.path, continuous=layout.shape != "xyxy")
        label = cells.names("label")
        problems.rows(_NO_CLASS, ~label.where(bool), cells.place)
        yield Batch(image, label, box, cells.numbers["score"], cells.place)


def _read_truth(job: TruthJob, problems: Problems) -> Annotations:
    sheets, layout = _open(job.dataset.source, job.options, False)
    parts = [cells for sheet in sheets for cells in sheet.read(problems)]
    box = np.concatenate([np.zeros((0, 4)), *map(_boxes, parts)])
    place = across([cells.place for cells in parts], map(len, parts))
    written = join(cells.names("image") for cells in parts)
    problems.rows("A row has no image. Fill it in, or remove the row.", ~written.where(bool), place)
    stems = [without_suffix(name.replace("\\", "/").rpartition("/")[2]) for name in written.values]
    ids = stems if len(set(stems)) == len(stems) else written.values
    image = written.code
    if job.dataset.image_set is not None:
        known = set(ids)
        ids = read_image_set(job.dataset.image_set, job.options.encoding, known.__contains__, problems)
        image = np.array(list(map(ImageFinder(ids).find, written.values)), np.int32)[image]

    # A row with only an image stands for an image without objects.
    label = join(cells.names("label") for cells in parts)
    problems.rows(_NO_CLASS, ~label.where(bool) & ~np.isnan(box).all(axis=1), place)
    rows = np.flatnonzero(label.where(bool))
    box, image, size = box[rows], image[rows], None
    refuse_relative(np.nan_to_num(box), layout, sheets[0].path, False)
    if layout.relative:
        size = Pictures(job.picture_folders).fill_sizes(np.zeros((len(ids), 2)), ids, np.arange(len(ids)))
        box = scale_up(box, size[image])
    corners = to_corners(box, layout.shape)
    difficult, truncated = (
        np.concatenate([np.zeros(0, bool), *(cells.flags(role, problems) for cells in parts)])[rows]
        for role in ("difficult", "truncated")
    )
    return Annotations(
        _reading(sheets, layout),
        ids,
        image,
        label.select(rows),
        corners,
        difficult,
        lambda row: place(int(rows[row])),
        truncated=truncated,
        image_size=size,
        numerals="either",
        unscaled=layout.relative,
        continuous=layout.relative or layout.shape != "xyxy",
    )


FORMAT = Format(
    "table",
    50,
    holds_truth=lambda source: bool(_files(source)),
    read_truth=_read_truth,
    holds_detections=lambda job: bool(_files(job.source)),
    plan_detections=_plan,
)
