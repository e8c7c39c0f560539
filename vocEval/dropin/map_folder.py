"""Read the folder that `get_map` and `get_coco_map` score."""

from pathlib import Path

from vocEval.core.tables import Detections, GroundTruth
from vocEval.loading.api import load


def read_map_folder(path: Path) -> tuple[GroundTruth, Detections]:
    """The tables of `ground-truth/` and `detection-results/`, with the corners as they are written."""
    return load(path / "ground-truth", path / "detection-results", truth_format="xyxy", detection_format="xyxy")
