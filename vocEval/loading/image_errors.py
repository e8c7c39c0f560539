"""The errors for results on images that the set lacks, with their likely causes."""

import re
from collections.abc import Sequence
from itertools import compress
from pathlib import Path

from vocEval.core.arrays import Flags
from vocEval.dataset.catalog import Catalog
from vocEval.dataset.folders import PICTURE_SUFFIXES, list_files, stems, without_suffix
from vocEval.dataset.image_sets import is_set_name
from vocEval.dataset.images import ImageFinder
from vocEval.errors import some
from vocEval.loading.images import ImageLookup
from vocEval.parsing.numbers import is_number
from vocEval.raw.boxes import NUMBERS_BESIDE_PATHS

_PATCH = r"(.+?)(?:__[\d.]+__\d+___\d+|(?:_+\d+){2,3})"  # such as P0004__1__0___512


def explain_unknown(lookup: ImageLookup, unknown: Flags, ids: Sequence[str]) -> str:
    """The error for the names that the data set lacks, with the likely cause of the first."""
    finder = lookup.catalog.finder
    name = next(filter(None, map(str.strip, compress(lookup.names, unknown))), "")
    if folder := _folder_of_picture(lookup.catalog, name):
        return (
            "Results name a picture that has no annotation. If such pictures have no objects, pass "
            f"--split {folder} to score every picture there. If they are not labelled yet, remove their results."
        )
    start, _, last = name.rpartition(" ")
    patch = re.fullmatch(_PATCH, without_suffix(name))
    if lookup.schema.images != "number" and name.isdecimal() and name.lstrip("0") in {one.lstrip("0") for one in ids}:
        cause = (
            "the ids lost or gained leading zeros, as when a spreadsheet takes them for numbers. "
            "Write them as the ground truth does"
        )
    elif is_number(last) and any(finder.candidates(start.rsplit(" ", cut)[0]) for cut in range(9)):
        cause = "the lines have one number too many, or more. Spell their fields with --detection-format"
    elif patch and finder.candidates(patch[1]):
        cause = (
            "the results are on patches, and the labels are of whole images. Merge the patches first, as the "
            "DOTA devkit's ResultMerge does, or score against the patches' labels"
        )
    elif finder.candidates(name.replace("\\", "/").rpartition("/")[2]):
        cause = "the results are of pictures in another folder. If they are the same, write the truth's paths"
    elif NUMBERS_BESIDE_PATHS in lookup.schema.notes and not lookup.any_known:
        cause = "the truth does not go by the table's paths. To use its image ids, pass --detection-format by-id"
    elif lookup.catalog.passed_over and not lookup.any_known:
        cause = f"the results are for other annotations. Give those as TRUTH: {some(lookup.catalog.passed_over)}"
    else:
        cause = (
            "the results are for another split or data set, or the ground truth leaves out pictures without "
            "objects (give --split the folder of pictures)"
        )
    example = f", whose ids look like {ids[0]!r}" if ids else ""
    return f"Results name an image outside the set of {len(ids):,}{example}. Likely cause: {cause}."


def explain_all_outside(lookup: ImageLookup, split: str | None) -> str:
    """The error for results of which none is in the set, with the sets that would fit."""
    sets = sorted(lookup.catalog.sets.values(), key=lambda one: len(one.images))
    fitting = [one.name for one in sets if lookup.held_by(one)]
    remedy = f"They fit the set {fitting[0]!r}: pass --split {fitting[0]}." if fitting else "Choose another split."
    return f"All the detections are on images outside the set {split!r}, such as {some(lookup.names, 2)}. {remedy}"


def _folder_of_picture(catalog: Catalog, name: str) -> Path | None:
    """The folder of the set's pictures, if it has one of that name. Sets that are lists have no such folder."""
    if any(one.path for one in catalog.sets.values()):
        return None
    for folder in filter(Path.is_dir, catalog.picture_folders):
        pictures = list_files(folder).with_suffix(*PICTURE_SUFFIXES)
        for at in ImageFinder(stems(pictures)).candidates(name):
            first = pictures[at].partition("/")[0]
            return folder / first if is_set_name(first) and "/" in pictures[at] else folder
    return None
