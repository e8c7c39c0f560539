"""What an audit returns."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from vocEval.analysis.audit.ensemble import Ensemble, maximum_by
from vocEval.analysis.audit.suspects import KINDS
from vocEval.core.arrays import Floats, Ints
from vocEval.core.geometry.shapes import Table, paired_iou
from vocEval.core.tables import Detections, GroundTruth


class Box(NamedTuple):
    """A label, or what is proposed in its place.

    Attributes:
        class_name: Its class.
        box: `(x1, y1, x2, y2)`, in the same frame as `GroundTruth.box`. For a rotated box, the enclosing one.
        corners: The eight coordinates of a rotated box, else None.
        row: A label's row in the ground truth. None for a proposal.

    Examples:
        >>> Box("dog", (1, 1, 10, 10), None, None).class_name
        'dog'
    """

    class_name: str
    box: tuple[float, ...]
    corners: tuple[float, ...] | None
    row: int | None


class Evidence(NamedTuple):
    """One detector's detection of a proposed object.

    Attributes:
        detector: The detector's name.
        row: The detection's row in that detector's table.
        class_name: The detection's class.
        score: The detection's own score.
        iou: Its overlap with the label in doubt, or 0 if there is no label.

    Examples:
        >>> Evidence("steady", 7, "dog", 0.98, 0.31).score
        0.98
    """

    detector: str
    row: int
    class_name: str
    score: float
    iou: float


class Finding(NamedTuple):
    """A likely fault in the labels.

    Attributes:
        image: The image's id.
        kind: `missing_object`, `wrong_class`, `bad_box` or `no_object`.
        score: From 0 to 1, higher for a more likely fault.
        label: The label in doubt. None for a missing object.
        proposal: The label to add, or to put in its place. None if the label is to be deleted.
        evidence: An entry for each detector that sees the proposed object.

    Examples:
        >>> Finding("000001", "no_object", 0.2, Box("dog", (1, 1, 10, 10), None, 0), None, ()).kind
        'no_object'
    """

    image: str
    kind: str
    score: float
    label: Box | None
    proposal: Box | None
    evidence: tuple[Evidence, ...]


class FindingColumns(NamedTuple):
    """Findings as columns, most likely first."""

    kind: Ints  # This is an index into `KINDS`.
    score: Floats
    gt_index: Ints  # These two are as in `Suspects`.
    proposal: Ints


class Audit:
    """The likely faults in a data set's labels, as `audit` returns them. `len` counts them.

    Attributes:
        truth: The labels, unchanged.
        detections: Each detector's table, by its name.
        warnings: Reasons to trust the findings less.

    Examples:
        >>> import vocEval
        >>> truth = vocEval.load_ground_truth("fixtures/VOCdevkit")
        >>> result = vocEval.audit(truth, vocEval.load_detections("fixtures/results/steady", truth))
        >>> result.top(3) == result.findings[:3]
        True
    """

    def __init__(
        self,
        truth: GroundTruth,
        detections: Mapping[str, Detections],
        ensemble: Ensemble,
        columns: FindingColumns,
        warnings: tuple[str, ...],
    ) -> None:
        self.truth = truth
        self.detections = dict(detections)
        self.warnings = warnings
        self._ensemble, self._columns = ensemble, columns

    def __len__(self) -> int:
        return len(self._columns.score)

    def __repr__(self) -> str:
        return f"<Audit: {len(self):,} findings among {len(self.truth):,} labels>"

    @cached_property
    def findings(self) -> list[Finding]:
        """All findings, most likely first."""
        return self.top(len(self))

    @property
    def image_scores(self) -> Floats:
        """Shape (images,): the score of each image's most likely finding, or 0, in the order of `truth.image_ids`."""
        return maximum_by(self._images(self._columns), self._columns.score, len(self.truth.image_ids))

    def counts(self, min_score: float = 0) -> dict[str, int]:
        """Count the findings.

        Args:
            min_score: Findings that score less are not counted.

        Returns:
            The number of each kind.
        """
        kinds = self._columns.kind[self._columns.score >= min_score]
        return dict(zip(KINDS, np.bincount(kinds, minlength=len(KINDS)).tolist(), strict=True))

    def top(self, count: int) -> list[Finding]:
        """The start of `findings`, without building the rest.

        Args:
            count: How many to return at most.

        Returns:
            The most likely findings, in order.
        """
        columns = FindingColumns._make(column[:count] for column in self._columns)
        lists = [column.tolist() for column in (self._images(columns), *columns)]
        findings = []
        for image, kind, score, gt_index, proposal, evidence in zip(*lists, self._evidence(columns), strict=True):
            label = None if gt_index < 0 else _box(self.truth, gt_index)._replace(row=gt_index)
            proposed = None if proposal < 0 else _box(self._ensemble.proposals, proposal)
            if label and proposed and KINDS[kind] == "wrong_class":
                proposed = label._replace(class_name=proposed.class_name, row=None)
            findings.append(Finding(self.truth.image_ids[image], KINDS[kind], score, label, proposed, tuple(evidence)))
        return findings

    def _images(self, columns: FindingColumns) -> Ints:
        has_label = columns.gt_index >= 0
        image = np.zeros(len(columns.score), np.intp)
        image[has_label] = self.truth.image[columns.gt_index[has_label]]
        image[~has_label] = self._ensemble.proposals.image[columns.proposal[~has_label]]
        return image

    def _evidence(self, columns: FindingColumns) -> list[list[Evidence]]:
        evidence: list[list[Evidence]] = [[] for _ in columns.score]
        proposing = np.flatnonzero(columns.proposal >= 0)
        for (name, table), detector, members in zip(
            self.detections.items(), self._ensemble.detectors, self._ensemble.members, strict=True
        ):
            seen = proposing[members[columns.proposal[proposing]] >= 0]
            det_index, gt_index = members[columns.proposal[seen]], columns.gt_index[seen]
            has_label = gt_index >= 0
            iou = np.zeros(len(seen))
            iou[has_label] = paired_iou(self.truth, gt_index[has_label], detector.detections, det_index[has_label])
            arrays = seen, detector.rows[det_index], detector.detections.label[det_index], iou
            for finding, row, label, overlap in zip(*(array.tolist() for array in arrays), strict=True):
                class_name = self.truth.class_names[label]
                evidence[finding].append(Evidence(name, row, class_name, float(table.score[row]), overlap))
        return evidence


def _box(table: Table, row: int) -> Box:
    corners = None if table.corners is None else tuple(table.corners[row].tolist())
    return Box(table.class_names[table.label[row]], tuple(table.box[row].tolist()), corners, None)
