"""Generated data sets on disk, each with a right answer."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from tests import writers
from tools.benchmark.inputs import Inputs, Shape, generate, literal_ap
from tools.benchmark.timing import check
from vocEval import Detections, GroundTruth

ONE_IMAGE = Shape(1, 1, 5000, 50_000, near=0.9)
ROWS_IN_A_PART = 1_000_000


class Sample(NamedTuple):
    """A data set's files, and one class's area AP by the literal reference."""

    voc: Path
    class_files: Path
    parquet_parts: Path
    class_name: str
    ap_area: float

    def check(self, record: dict[str, Any]) -> None:
        """Fail the row unless this result JSON has the right AP."""
        check(record["classes"][self.class_name]["ap_area"], self.ap_area)


def write_class_files(folder: Path, truth: GroundTruth, detections: Detections) -> None:
    """The devkit's result files. The tests' writer would take minutes for 50 million rows."""
    folder.mkdir(parents=True, exist_ok=True)
    image_ids = pa.array(truth.image_ids)
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    for name, rows in zip(truth.class_names, writers.groups(detections.label, len(truth.class_names)), strict=True):
        columns = [image_ids.take(detections.image[rows]), detections.score[rows], *detections.box[rows].T]
        table = pa.table(columns, names=["image", "score", "x1", "y1", "x2", "y2"])
        pyarrow.csv.write_csv(table, folder / f"comp4_det_test_{name}.txt", options)


def generated(inputs: Inputs, shape: Shape) -> Sample:
    """A data set of this shape, written now or in an earlier run."""

    def write(folder: Path) -> None:
        truth, detections = generate(shape)
        writers.voc_truth(folder / "VOC", truth)
        write_class_files(folder / "results", truth, detections)
        parts = np.array_split(np.arange(len(detections)), len(detections) // ROWS_IN_A_PART + 1)
        for number, rows in enumerate(parts):
            writers.table(folder / "parts" / f"part-{number:03d}.parquet", truth, detections.select(rows))
        label = int(truth.label[0])
        right = truth.class_names[label], literal_ap(truth, detections, label)
        (folder / "right.json").write_text(json.dumps(right), "utf-8")

    folder = inputs.written("sample-" + "-".join(map(str, shape)), write)
    return Sample(
        folder / "VOC", folder / "results", folder / "parts", *json.loads((folder / "right.json").read_bytes())
    )
