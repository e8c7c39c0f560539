"""Recognise the containers and image ids of other libraries by their fields, so that none need be imported."""

import os
from collections.abc import Mapping
from typing import Any, TypeAlias, cast

import numpy as np

from vocEval.core.tensors import on_host
from vocEval.errors import InputError

Entry: TypeAlias = Mapping[str, Any]  # one image's prediction or target

# The keys of supervision's `data` that bear on a score, and our names for them.
_SUPERVISION_DATA = {"iscrowd": "iscrowd", "ignore": "difficult", "area": "area"}


class SupervisionEntry(dict[str, Any]):
    """The fields of supervision's `Detections` under our keys. Its boxes are always on a continuous plane."""

    def __init__(self, detections: Any, with_names: bool) -> None:
        data = detections.data
        super().__init__({ours: data[theirs] for theirs, ours in _SUPERVISION_DATA.items() if theirs in data})
        self.class_names = data.get("class_name") if with_names else None
        self["boxes"] = data.get("xyxyxyxy", detections.xyxy)
        for key, column in (("labels", detections.class_id), ("scores", detections.confidence)):
            if column is not None:
                self[key] = column
            elif not len(detections.xyxy):
                self[key] = []

    def __missing__(self, key: str) -> None:
        raise InputError(f"these Detections have no {'confidence' if key == 'scores' else 'class_id'}")


def is_supervision(given: Any) -> bool:
    """Whether this is supervision's `Detections`."""
    return hasattr(given, "xyxy") and hasattr(given, "class_id")


def is_hugging_face(target: Entry) -> bool:
    """Whether a target comes from a Hugging Face image processor."""
    return "class_labels" in target and "orig_size" in target and "labels" not in target


def as_entry(given: Any, with_names: bool) -> Entry:
    """A dict as it is, or supervision's `Detections` as a dict, with or without their class names."""
    if is_supervision(given):
        return SupervisionEntry(given, with_names)
    if not hasattr(given, "get"):
        raise InputError(f"each image needs a dict, or supervision's Detections; got {type(given).__name__}")
    return cast(Entry, given)


def read_image_id(value: Any) -> int | str | None:
    """An id as a plain number or string, from a path, a NumPy scalar or a tensor of one element."""
    if value is None or type(value) is int or type(value) is str:
        return value
    if isinstance(value, os.PathLike):
        return str(value)
    array = np.asarray(on_host(value))
    plain = array.item() if array.size == 1 else array.tolist()
    if type(plain) is float and plain.is_integer():
        return int(plain)
    if type(plain) is int or type(plain) is str:
        return plain
    raise InputError(f"image_id must be one whole number or a string; got {plain!r}")
