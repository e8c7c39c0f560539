"""Detections as the `result.json` of AlexeyAB's darknet: `darknet detector test ... -out result.json`."""

import re
from collections.abc import Iterator

import msgspec
import numpy as np

from vocEval.parsing.categorical import Categorical, encode
from vocEval.parsing.json import decode_json, read_bytes
from vocEval.parsing.problems import Problems
from vocEval.raw.boxes import LISTS_IMAGES, RawBoxes, Schema, Source
from vocEval.raw.layouts import YOLO
from vocEval.raw.objects import object_place

_EXPECTED = "a list of {filename, objects: [{name, relative_coordinates, confidence}]}"
_FILE_NAME = re.compile(rb'"filename"\s*:\s*"[^"\n]*"')


class _Box(msgspec.Struct, forbid_unknown_fields=True):
    center_x: float
    center_y: float
    width: float
    height: float


class _Object(msgspec.Struct):
    name: str
    relative_coordinates: _Box
    confidence: float


class _Frame(msgspec.Struct):
    filename: str
    objects: list[_Object]


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """Each object names its class, so no class list is needed."""
    for path in source.paths:
        data = _FILE_NAME.sub(_with_slashes, read_bytes(path, source.options.encoding))
        frames: list[_Frame] = decode_json(data, path, source.options.encoding, list[_Frame], _EXPECTED)
        objects = [one for frame in frames for one in frame.objects]
        frame_of_row = np.repeat(np.arange(len(frames)), [len(frame.objects) for frame in frames])
        files = encode([frame.filename for frame in frames])
        yield RawBoxes(
            Schema("darknet JSON of `cx cy w h`", YOLO, "continuous", notes=frozenset({LISTS_IMAGES})),
            Categorical(files.values, files.code.take(frame_of_row)),
            encode([one.name for one in objects]),
            np.array([msgspec.structs.astuple(one.relative_coordinates) for one in objects], float).reshape(-1, 4),
            object_place([f"{path}, image {frame.filename!r}" for frame in frames], frame_of_row),
            {"score": np.array([one.confidence for one in objects], float)},
        )


def _with_slashes(file_name: re.Match[bytes]) -> bytes:
    """On Windows, darknet writes a path's backslashes without escaping them."""
    return re.sub(rb"\\\\|\\(?!u[0-9a-fA-F]{4})/?", b"/", file_name[0])
