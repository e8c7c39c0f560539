"""Show what was read, and what was left out."""

from collections.abc import Sequence

from vocEval.core.metadata import Metadata
from vocEval.output.text import Record, printable


def inputs_text(truth: Metadata, detections: Sequence[Metadata]) -> str:
    """A line on how each input was read, and one on what was left out, if anything was."""
    lines = [f"Ground truth: {truth.reading}", *(f"Detections:   {one.reading}" for one in detections)]
    left_out = [f"{count.number:,} {count.text}" for one in (truth, *detections) for count in one.left_out]
    if left_out:
        lines.append(f"Left out:     {'; '.join(left_out)}")
    return "\n".join(map(printable, lines))


def inputs_record(truth: Metadata, detections: Metadata | None) -> Record:
    """The JSON keys `inputs` and `read`."""
    sides = {"truth": truth} if detections is None else {"truth": truth, "detections": detections}
    return {
        "inputs": {side: one.reading for side, one in sides.items()},
        "read": {side: {"files": one.files, "rows": one.rows, "left_out": one.left_out} for side, one in sides.items()},
    }
