"""Show and store the likely faults in the labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vocEval.analysis.audit import LOWEST_SCORE, Audit, Box, Finding
from vocEval.core.tables import GroundTruth
from vocEval.dataset.pictures import NOMINAL_SIDE
from vocEval.output import text
from vocEval.output.coordinates import first_pixel, without_size
from vocEval.output.inputs import inputs_record, inputs_text
from vocEval.output.text import Record

KIND_WORDS = {
    "missing_object": "missing object",
    "wrong_class": "wrong class",
    "bad_box": "badly drawn box",
    "no_object": "label on nothing",
}
CAVEAT = (
    "Look at each picture before you change a label. Correcting test labels from one model's proposals "
    "favours that model."
)
_LIKELY = 0.5


def audit_record(result: Audit, warnings: Sequence[str]) -> Record:
    """The JSON of `voceval audit`."""
    truth = result.truth
    return {
        "format": text.FORMAT,
        **inputs_record(truth.meta, None),
        "detectors": [
            {"name": name, "input": table.meta.reading, "left_out": table.meta.left_out}
            for name, table in result.detections.items()
        ],
        "images": len(truth.image_ids),
        "labels": len(truth),
        "first_pixel": first_pixel(truth),
        "lowest_score": LOWEST_SCORE,
        "counts": result.counts(),
        "findings": _finding_records(result.findings, truth),
        "warnings": list(warnings),
    }


def audit_text(result: Audit, top: int) -> str:
    """What `voceval audit` prints: the counts, and the `top` most likely findings."""
    truth = result.truth
    likely, counts = result.counts(_LIKELY), result.counts()
    parts = [inputs_text(truth.meta, [table.meta for table in result.detections.values()])]
    if not len(result):
        return f"{parts[0]}\n\nNo likely fault among {len(truth):,} labels."

    rows = [["kind of fault", f"score >= {_LIKELY}", f"score >= {LOWEST_SCORE}"]]
    rows += [[words, f"{likely[kind]:,}", f"{counts[kind]:,}"] for kind, words in KIND_WORDS.items()]
    parts.append(f"Findings among {len(truth):,} labels\n{text.table(rows)}")
    findings = _finding_records(result.top(top), truth)
    heading = f"The most likely, {len(findings):,} of {len(result):,}"
    if len(findings) < len(result):
        heading += " (--top shows more; --json and --out have all)"
    lines = [line for finding in findings for line in _finding_lines(finding, len(result.detections))]
    parts += ["\n".join([heading, *map(text.printable, lines)]), CAVEAT]
    return "\n\n".join(parts)


def write_audit(record: Record, folder: Path, rotated: bool) -> None:
    """Write an `audit_record` as `audit.json`, and its findings as `audit.csv`."""
    from vocEval.output.tables import ColumnValues, write_json, write_table
    from vocEval.parsing.categorical import Categorical, encode

    findings = record["findings"]
    columns: dict[str, ColumnValues] = {
        key: Categorical(*encode([one[key] for one in findings])) for key in ("image", "kind")
    }
    columns["score"] = np.array([one["score"] for one in findings], float)
    if rotated:
        key = "corners"
        names = ["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"]
    else:
        key, names = "box", ["x1", "y1", "x2", "y2"]
    for side in ("label", "proposal"):
        boxes = [one[side] or {"class": "", key: [np.nan] * len(names)} for one in findings]
        columns[f"{side}_class"] = Categorical(*encode([box["class"] for box in boxes]))
        for number, name in enumerate(names):
            columns[f"{side}_{name}"] = np.array([box[key][number] for box in boxes], float)
    columns["evidence"] = Categorical(*encode([_evidence_text(one, len(record["detectors"])) for one in findings]))
    write_json(folder / "audit.json", record)
    write_table(folder / "audit.csv", columns)


def _finding_records(findings: Sequence[Finding], truth: GroundTruth) -> list[Record]:
    # Where a picture's size is unknown, relative boxes are shown as they were written: as shares of it.
    units = dict(zip(truth.image_ids, np.where(without_size(truth), NOMINAL_SIDE, 1).tolist(), strict=True))
    shift = 1 - first_pixel(truth)
    return [_finding_record(finding, shift, units[finding.image]) for finding in findings]


def _finding_record(finding: Finding, shift: int, unit: float) -> Record:
    return {
        "image": finding.image,
        "kind": finding.kind,
        "score": finding.score,
        "label": None if finding.label is None else _box_record(finding.label, shift, unit),
        "proposal": None if finding.proposal is None else _box_record(finding.proposal, shift, unit),
        "evidence": [
            {"detector": one.detector, "row": one.row, "class": one.class_name, "score": one.score, "iou": one.iou}
            for one in finding.evidence
        ],
    }


def _box_record(box: Box, shift: int, unit: float) -> Record:
    """A box whose first corner is moved back by `shift` pixels, and whose numbers are divided by `unit`."""
    x1, y1, x2, y2 = box.box
    record: Record = {"class": box.class_name, "box": [round(x / unit, 6) for x in (x1 - shift, y1 - shift, x2, y2)]}
    if box.corners is not None:
        record["corners"] = [round(x / unit, 6) for x in box.corners]
    if box.row is not None:
        record["row"] = box.row
    return record


def _finding_lines(finding: Record, detectors: int) -> list[str]:
    label, proposal = finding["label"], finding["proposal"]
    lines = [f"{finding['score']:.2f}  {finding['image']}: {KIND_WORDS[finding['kind']]}"]
    if label:
        lines.append(f"      label:    {_box_text(label)}")
    lines.append(f"      proposal: {_box_text(proposal) if proposal else 'delete the label'}")
    lines.append(f"      evidence: {_evidence_text(finding, detectors)}")
    return lines


def _box_text(box: Record) -> str:
    numbers = box.get("corners") or box["box"]
    digits = 4 if max(map(abs, numbers)) < 2 else 1
    return f"{box['class']} at " + " ".join(f"{number:.{digits}f}".removesuffix(".0") for number in numbers)


def _evidence_text(finding: Record, detectors: int) -> str:
    if not finding["evidence"]:
        return "no detector finds this object"
    parts = []
    for one in finding["evidence"]:
        overlap = f", IoU {one['iou']:.2f} with the label" if finding["label"] else ""
        parts.append(f"{one['detector']} scores it {one['score']:#.3g}{overlap}")
    if len(parts) < detectors:
        parts.append(f"not seen by {detectors - len(parts)} of {detectors} detectors")
    return "; ".join(parts)
