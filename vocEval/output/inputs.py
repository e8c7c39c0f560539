"""Show what was read, what was left out, and the warnings about it."""

from collections.abc import Mapping, Sequence

from vocEval.core.metadata import Count, Metadata
from vocEval.errors import Notice, some
from vocEval.output.text import Record, printable


def inputs_text(truth: Metadata, detections: Sequence[Metadata]) -> str:
    """A line on how each input was read, and one on what was left out, if anything was."""
    lines = [f"Ground truth: {truth.reading}", *(f"Detections:   {one.reading}" for one in detections)]
    # The files and the objects outside the set go with its images, so only the JSON counts them as well.
    counts = [count for count in truth.left_out if count.reason != "outside_set" or count.unit == "images"]
    counts += [count for one in detections for count in one.left_out]
    left_out = [_count_text(count) for count in counts]
    if left_out:
        lines.append(f"Left out:     {'; '.join(left_out)}")
    return "\n".join(map(printable, lines))


def _count_text(count: Count) -> str:
    text = f"{count.number:,} {count.text}"
    examples = f" ({some(count.examples, 2)})"
    if count.examples and count.reason != "outside_set" and len(examples) <= 60:
        text += examples
    return text


def inputs_record(truth: Metadata, detections: Metadata | None) -> Record:
    """The JSON keys `inputs` and `read`."""
    sides = {"truth": truth} if detections is None else {"truth": truth, "detections": detections}
    return {
        "inputs": {side: one.reading for side, one in sides.items()},
        "read": {side: {"files": one.files, "rows": one.rows, "left_out": one.left_out} for side, one in sides.items()},
    }


def joined_warnings(truth: Metadata, of_result_sets: Mapping[str, Sequence[str]]) -> list[str]:
    """The ground truth's warnings once, and then each result set's. If there are several sets, each is named."""
    warnings = list(truth.warnings)
    for name, messages in of_result_sets.items():
        own = [message for message in messages if message not in truth.warnings]
        if len(of_result_sets) > 1:
            own = [Notice("of_result_set", "{name}: {warning}", name=name, warning=message) for message in own]
        warnings += own
    return warnings
