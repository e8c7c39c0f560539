"""Check the shapes and types of one image's prediction or target, and keep a copy of it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray
from numpy.typing import NDArray

from vocEval.core import checks
from vocEval.core.arrays import Floats
from vocEval.core.tensors import on_host
from vocEval.errors import InputError
from vocEval.training.box_formats import check_width, to_pixels
from vocEval.training.frameworks import Entry, SupervisionEntry

_FLOAT64, _INT64 = np.dtype(np.float64), np.dtype(np.int64)
_NAN = np.float64(np.nan).tobytes()


@dataclass(slots=True)
class Boxes:
    """One image's predictions or targets.

    The columns are kept as the bytes of their arrays. An epoch has tens of thousands of these small columns, and
    bytes are several times quicker to copy, to join and to send to another process.
    """

    rows: int
    box_format: str  # as given; "" for corners whose frame nobody has named
    width: int  # 4, or for rotated boxes 5 or 8
    float32: bool  # whether the boxes were given in single precision
    box: bytes  # float64; in pixels, also if they were given relative
    label: bytes  # int64
    score: bytes = b""  # float64
    difficult: bytes = b""  # bool
    crowd: bytes = b""  # bool
    area: bytes = b""  # float64, if the protocol uses it; nan where it is the box's own
    names: tuple[tuple[int, str], ...] = ()  # the labels that occur, with the names that supervision gave them


NO_BOXES = Boxes(0, "", 4, False, b"", b"")


def read_prediction(entry: Entry, box_format: str, image_size: Floats | None) -> Boxes:
    """Copy a prediction's `boxes`, `labels` and `scores`.

    Args:
        entry: The prediction.
        box_format: The format that the user named, or "".
        image_size: The image's height and width if the format is relative, and otherwise None.

    Raises:
        KeyError: If the entry lacks one of the three.
    """
    boxes = _read_boxes(entry, "labels", box_format, image_size)
    boxes.score = _read_floats("scores", entry["scores"], boxes.rows)
    return boxes


def read_target(entry: Entry, box_format: str, image_size: Floats | None, with_area: bool) -> Boxes:
    """Copy a target's `boxes`, `labels` or `class_labels`, `difficult`, `iscrowd` and `area`.

    The arguments are those of `read_prediction`. `area` is read only `with_area`: transforms often leave it stale,
    which must not stop a protocol that has no use for it.
    """
    label_key = "class_labels" if "class_labels" in entry and "labels" not in entry else "labels"
    boxes = _read_boxes(entry, label_key, box_format, image_size)
    boxes.difficult = boxes.crowd = _read_flags("difficult", entry.get("difficult"), boxes.rows)
    if entry.get("iscrowd") is not None:
        boxes.crowd = _read_flags("iscrowd", entry["iscrowd"], boxes.rows)
        boxes.difficult = _either(boxes.difficult, boxes.crowd)
    if with_area:
        boxes.area = _read_area(entry, boxes.rows, image_size)
    return boxes


def check_values(boxes: Boxes, classes: int | None) -> None:
    """Check that the numbers are finite, and that the labels run from 0 to below `classes`."""
    checks.finite("boxes", np.frombuffer(boxes.box).reshape(-1, boxes.width), (None, boxes.width))
    checks.finite("scores", np.frombuffer(boxes.score), (None,))
    label = checks.indices("labels", np.frombuffer(boxes.label, np.int64), None)
    if classes is not None and not boxes.names:  # Labels that have names of their own are matched by those.
        checks.within("labels", label, "class_names", classes)


def _read_boxes(entry: Entry, label_key: str, box_format: str, image_size: Floats | None) -> Boxes:
    """The columns that predictions and targets share.

    Here and below, the usual arrays pass a short test. That is far quicker than the checks that say what is wrong.
    """
    box, label = entry["boxes"], entry[label_key]
    if type(box) is not ndarray or type(label) is not ndarray:
        box, label = on_host(box), on_host(label)
    class_names = None
    if type(entry) is SupervisionEntry:
        box_format, image_size, class_names = "xyxy", None, entry.class_names
    usual_label = type(label) is ndarray and label.ndim == 1 and label.dtype.kind == "i"
    if not (usual_label and type(box) is ndarray and box.shape == (len(label), 4) and box.dtype.kind in "fi"):
        box = _checked_boxes(box, box_format)
        label = checks.indices(label_key, label, len(box))
    rows, width = box.shape
    if image_size is not None and rows:
        box = to_pixels(box, image_size)
    float32 = box.dtype.type is np.float32
    if box.dtype is not _FLOAT64:
        box = box.astype(_FLOAT64)
    if label.dtype is not _INT64:
        label = label.astype(_INT64)
    boxes = Boxes(rows, box_format, width, float32, box.tobytes(), label.tobytes())
    if class_names is not None:
        boxes.names = tuple(set(zip(label.tolist(), map(str, class_names), strict=True)))
    return boxes


def _checked_boxes(box: Any, box_format: str) -> NDArray[Any]:
    if getattr(box, "shape", ())[1:] == (4, 2):  # Ultralytics and supervision keep corners as pairs.
        box = box.reshape(-1, 8)
    width = checks.width(box)
    given = checks.numbers("boxes", box, (None, width if width in (5, 8) else 4))
    if len(given):
        check_width(given, box_format)
    return given


def _read_floats(key: str, values: Any, rows: int) -> bytes:
    if type(values) is not ndarray:
        values = on_host(values)
    if type(values) is not ndarray or values.shape != (rows,) or values.dtype.kind != "f":
        values = checks.numbers(key, values, (rows,))
    if values.dtype is not _FLOAT64:
        values = values.astype(_FLOAT64)
    content: bytes = values.tobytes()
    return content


def _read_flags(key: str, flags: Any, rows: int) -> bytes:
    if flags is None:
        return bytes(rows)
    if type(flags) is not ndarray:
        flags = on_host(flags)
    if type(flags) is ndarray and flags.shape == (rows,):
        if flags.dtype.kind == "b":
            return flags.tobytes()
        if flags.dtype.kind in "iu" and not np.count_nonzero(flags):
            return bytes(rows)
    return checks.flags(key, flags, rows).tobytes()


def _either(first: bytes, second: bytes) -> bytes:
    """The logical or of two columns of flags."""
    if not any(first):
        return second
    return bytes(map(max, first, second))


def _read_area(entry: Entry, rows: int, image_size: Floats | None) -> bytes:
    if entry.get("area") is None:
        return _NAN * rows
    area = _read_floats("area", entry["area"], rows)
    if image_size is not None and "size" in entry and rows:
        # Hugging Face and DETR measure areas in the resized image, but the boxes are now in the original.
        scale = image_size.prod() / read_size("size", entry["size"]).prod()
        area = np.multiply(np.frombuffer(area), scale).tobytes()
    return area


def read_size(name: str, given: Any) -> Floats:
    """Check an image's height and width."""
    size = checks.finite(name, on_host(given), (2,))
    if size.min() <= 0:
        raise InputError(f"{name} must be a height and a width in pixels; got {size.tolist()}")
    return size
