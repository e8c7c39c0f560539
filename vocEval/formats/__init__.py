"""One module a format. Each has `read(source, problems)`, which yields raw columns and has no opinion on them.

A module may also have `split(source)`, which cuts its files into parts that can be read side by side.
"""

import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import NamedTuple

from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import RawBoxes, Source

TRUTH, DETECTIONS, BOTH = (False,), (True,), (False, True)

_GAP = r"[ \t,;\"，；\u3000\xa0]+"
_NUMBER = r"[-+]?[\d.]+(?:[eE][-+]?\d+)?"
_NAME_AND_BOX = rf"[^\s,;](?:{_GAP}{_NUMBER}){{4}}"
_TABLES = (".csv", ".tsv", ".parquet", ".pq")
# What tells one part of a table from the next, as Spark, Dask, Hive, pyarrow and Hugging Face name them.
_PART = (
    r"(?i)([^/]+=[^/]*/)+[^/]*$"
    r"|(?<![a-z])((part|shard|chunk|batch|rank)[-_.]?\d|data_\d|\d+-of-\d|[\da-f]{32}|[\da-f]{8}-[\da-f]{4}-)[^/]*$"
    r"|(?<![^/])0\d{4}[^/]*\.parquet$"
)


class Format(NamedTuple):
    """A format, and how to recognise it."""

    name: str  # as the format options spell it
    module: str
    sides: tuple[bool, ...]  # whether it can hold ground truth (False) and detections (True)
    suffixes: tuple[str, ...]
    signature: str  # a regular expression that the start of such a file matches
    per_file: str = ""  # "image" or "class", if each has a file of its own

    def read(self, source: Source, problems: Problems) -> Iterator[RawBoxes]:
        """The raw columns of some files, in one piece or several."""
        pieces: Iterator[RawBoxes] = import_module(f"{__name__}.{self.module}").read(source, problems)
        return pieces

    def split(self, source: Source) -> Sequence[Source]:
        """The parts in which the files can be read."""
        module = import_module(f"{__name__}.{self.module}")
        return list(module.split(source)) if hasattr(module, "split") else [source]


# The first format that fits a file is its format. Files of detections that fit "text" or "yolo" are per-class
# files if they are named after classes.
FORMATS = (
    Format("cvat", "cvat_xml", TRUTH, (".xml",), r"(?s)<annotations[\s>].*<(?:meta|image|track)[\s>]"),
    Format("voc", "voc_xml", TRUTH, (".xml",), r"(?i)<(?:annotation|HRSC_Image)", "image"),
    Format("labelme", "labelme", TRUTH, (".json",), r'"(?:shapes|imageData|imagePath)"\s*:', "image"),
    Format(
        "darknet",
        "darknet_json",
        DETECTIONS,
        (".json",),
        r'"(?:frame_id|relative_coordinates)"\s*:[^\0]*"objects"|"relative_coordinates"',
    ),
    Format(
        "coco", "coco", BOTH, (".json",), r'"(?:annotations|categories|licenses|image_id|file_name)"\s*:|^\s*\[\s*\]'
    ),
    Format("pickle", "all_boxes", DETECTIONS, (".pkl", ".pickle"), ""),
    Format("table", "table", BOTH, _TABLES, ""),  # It is known by its header.
    Format(
        "dota",
        "dota",
        TRUTH,
        (".txt",),
        rf"(?m)^imagesource:|^\s*{_NUMBER}(?:{_GAP}{_NUMBER}){{7}}{_GAP}[^\W\d]",
        "image",
    ),
    Format(
        "lines",
        "annotation_lines",
        TRUTH,
        (".txt",),
        rf"(?m)\.\w{{3,4}}[ \t]+{_NUMBER}(?:,{_NUMBER}){{3}},[^\s,]+(?:\s|$)",
    ),
    Format("yolo", "yolo", BOTH, (".txt",), _NAME_AND_BOX, "image"),
    Format("text", "per_image", BOTH, (".txt",), _NAME_AND_BOX, "image"),
    Format("voc", "per_class", DETECTIONS, (".txt",), _NAME_AND_BOX, "class"),
)


def format_named(name: str, scored: bool) -> Format:
    """The format of that name for detections (`scored`) or for ground truth."""
    return next(one for one in FORMATS if one.name == name and scored in one.sides)


def is_in_parts(format: Format, names: Sequence[str]) -> bool:
    """Whether several such files make one input. Tables do only if they are named as the parts of one."""
    if format.per_file or (".txt" in format.suffixes and names[0].lower().endswith(".txt")):
        return True
    return format.name == "table" and len({re.sub(_PART, "", name) for name in names}) == 1
