"""Read the folder that `get_map` and `get_coco_map` score."""

import locale
from pathlib import Path

from vocEval.core.tables import Detections, GroundTruth
from vocEval.loading.api import load


def folder_encoding(encoding: str | None) -> str:
    """The scripts that fill the folder write in the system's encoding, which is GBK on a Chinese Windows."""
    return encoding or locale.getpreferredencoding(False)


def read_map_folder(path: Path, encoding: str | None) -> tuple[GroundTruth, Detections]:
    """The tables of `ground-truth/` and `detection-results/`, with the corners as they are written."""
    truth, detections = path / "ground-truth", path / "detection-results"
    return load(truth, detections, truth_format="xyxy", detection_format="xyxy", encoding=folder_encoding(encoding))
