"""The scores of a run: AP, counts and a curve for each class, and how they were made."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from vocEval.core.arrays import Floats, Ints, defined_mean
from vocEval.core.details import ScoreDetails
from vocEval.core.matching import true_and_false
from vocEval.core.protocol import METRICS
from vocEval.core.settings import describe_thresholds
from vocEval.errors import some

if TYPE_CHECKING:
    from vocEval.core.counting import Counts

VOC_METRICS = ("11point", "area")


@dataclass(frozen=True, eq=False, repr=False)
class ClassScore:
    """One class's scores, as `result["dog"]` gives them.

    With several IoU thresholds, the APs are means over them, and the counts and the curve are those of the first.

    Attributes:
        name: The class.
        ap: Its AP by the headline's formula. Every AP is `nan` if the class has no countable object.
        ap_11point: Its 11-point AP.
        ap_area: Its area AP.
        objects: How many objects recall divides by.
        detections: How many detections it has.
        hits: The ranks of its true positives, from 0.
        ignored: The ranks of the detections that are neither true nor false, such as those on difficult objects.

    Examples:
        >>> import vocEval
        >>> truth = vocEval.GroundTruth(["a"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
        >>> detections = vocEval.Detections([0, 0], [0, 0], box=[[50, 50, 60, 60], [1, 1, 10, 9]], score=[0.9, 0.8])
        >>> dog = vocEval.evaluate(truth, detections)["dog"]
        >>> dog.ap, dog.tp, dog.fp, dog.recall.tolist()
        (0.5, 1, 1, [0.0, 1.0])
    """

    name: str
    ap: float
    ap_11point: float
    ap_area: float
    objects: int
    detections: int
    hits: Ints
    ignored: Ints

    @property
    def tp(self) -> int:
        """The number of true positives."""
        return len(self.hits)

    @property
    def fp(self) -> int:
        """The number of false positives."""
        return self.detections - len(self.hits) - len(self.ignored)

    @cached_property
    def counts(self) -> "Counts":
        """The running counts, with one point a detection, by falling score."""
        from vocEval.core.counting import count

        return count(*true_and_false(self.detections, self.hits, self.ignored), self.objects)

    @property
    def precision(self) -> Floats:
        """The precision after each detection, by falling score. Shape (detections,)."""
        return self.counts.precision

    @property
    def recall(self) -> Floats:
        """The recall after each detection, by falling score. Shape (detections,)."""
        return self.counts.recall

    def __repr__(self) -> str:
        return f"<ClassScore {self.name!r}: AP {self.ap:.4f}, {self.objects:,} objects, {self.detections:,} detections>"


class Scores:
    """The mAP and each class's AP. `scores["dog"]` is a `ClassScore`, and iterating gives the class names.

    With several IoU thresholds, every AP and mAP is the mean over them.

    Attributes:
        map: The headline: the mean AP of the classes that have a countable object.
        class_ap: Shape (classes,), each class's AP by the headline's formula, or `nan`.
        class_names: The classes that were scored.
        thresholds: The IoU thresholds.
        iou: The first of them.
        protocol: The name of the protocol.
        metric: The headline's AP formula.
        use_difficult: Whether difficult objects were counted like any other.
        warnings: What deserves a look in the input.
        details: What the package's own analyses read. It may change in any release.

    Examples:
        >>> import vocEval
        >>> truth = vocEval.GroundTruth(["a"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
        >>> detections = vocEval.Detections(image=[0], label=[0], box=[[1, 1, 10, 7]], score=[0.9])
        >>> scores = vocEval.evaluate(truth, detections, iou=[0.5, 0.75])
        >>> scores.map, scores.by_iou[0.5].map, scores["dog"].ap
        (0.5, 1.0, 0.5)
    """

    def __init__(self, details: ScoreDetails) -> None:
        settings = details.settings
        self.details = details
        self.class_names, self.metric = details.truth.class_names, details.metric
        self.thresholds, self.iou = settings.thresholds, settings.iou
        self.protocol, self.use_difficult = settings.protocol.name, settings.use_difficult
        self.class_ap: Floats = details.ap().mean(axis=0)
        self.map = float(defined_mean(self.class_ap))
        self.warnings = details.inputs[0].warnings + details.inputs[1].warnings

    @property
    def map_11point(self) -> float:
        """The mAP by the 11-point formula."""
        return float(defined_mean(self._voc_aps[0]))

    @property
    def map_area(self) -> float:
        """The mAP by the area formula."""
        return float(defined_mean(self._voc_aps[1]))

    @property
    def metrics(self) -> dict[str, float]:
        """The numbers that the protocol's own tool prints, such as COCO's twelve, by name; `nan` if undefined.

        It is empty under VOC's rule, and under other IoU thresholds than the protocol's own.
        """
        return {name: float(defined_mean(values)) for name, values in self.details.class_metrics().items()}

    @property
    def by_iou(self) -> dict[float, "Scores"]:
        """The scores at each IoU threshold alone."""
        return {self.iou: self} if len(self.thresholds) == 1 else self._parts

    @cached_property
    def _parts(self) -> dict[float, "Scores"]:
        parts = {iou: Scores(self.details.of_threshold(number)) for number, iou in enumerate(self.thresholds)}
        for part in parts.values():
            part.warnings = self.warnings
        return parts

    @property
    def undefined(self) -> list[str]:
        """The classes without a countable object. They have no AP and are left out of the mean."""
        return [self.class_names[label] for label in np.flatnonzero(self.details.objects == 0)]

    @property
    def method(self) -> str:
        """How the headline was made, such as `11-point, IoU >= 0.5, protocol voc`."""
        return ", ".join(method_parts(self))

    def classes(self) -> Iterator[ClassScore]:
        """Go through the classes.

        Returns:
            Each class's scores, in the order of `class_names`.
        """
        return map(self.__getitem__, self.class_names)

    def as_dict(self, prefix: str = "") -> dict[str, float]:
        """The numbers as a flat dict, for loggers.

        Args:
            prefix: What every key starts with, such as `val/`.

        Returns:
            `map`, `map_11point`, `map_area`, and where they are defined the protocol's `metrics` and `ap/<class>`.
        """
        flat = {"map": self.map, "map_11point": self.map_11point, "map_area": self.map_area}
        class_aps = {f"ap/{name}": ap for name, ap in zip(self.class_names, self.class_ap.tolist(), strict=True)}
        flat |= {key: value for key, value in (self.metrics | class_aps).items() if not math.isnan(value)}
        return {prefix + key: value for key, value in flat.items()}

    @cached_property
    def _labels(self) -> dict[str, int]:
        return {name: label for label, name in enumerate(self.class_names)}

    @cached_property
    def _voc_aps(self) -> tuple[Floats, Floats]:
        return self.details.ap("11point").mean(axis=0), self.details.ap("area").mean(axis=0)

    def __getitem__(self, name: str) -> ClassScore:
        if name not in self._labels:
            raise KeyError(f"no class {name!r} among {some(self.class_names)}")
        label, assignment = self._labels[name], self.details.assignment
        start, stop = assignment.bounds[label : label + 2].tolist()

        def ranks(det_index: Ints) -> Ints:
            first, last = det_index.searchsorted((start, stop))
            own: Ints = det_index[first:last] - start
            return own

        ap, ap_11point, ap_area = (float(column[label]) for column in (self.class_ap, *self._voc_aps))
        hits, ignored = ranks(assignment.tp_index), ranks(assignment.ignored_index)
        return ClassScore(name, ap, ap_11point, ap_area, int(self.details.objects[label]), stop - start, hits, ignored)

    def __iter__(self) -> Iterator[str]:
        return iter(self.class_names)

    def __len__(self) -> int:
        return len(self.class_names)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: mAP {self.map:.4f} ({self.method}), {len(self):,} classes>"

    def _repr_html_(self) -> str:
        from html import escape

        header, *rows = score_table(self)
        head = "".join(f"<th>{cell}</th>" for cell in header)
        body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
        # The two classes keep a notebook from typesetting a name such as "$5 or $6".
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<caption>mAP {self.map:.4f} ({escape(self.method)})</caption>"
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        )


def method_parts(scores: Scores, words: Callable[..., str] = str.format) -> list[str]:
    """How the headline was made: its formula first, then its other choices. `words` may translate each phrase."""
    details, settings = scores.details, scores.details.settings
    test = ">" if settings.protocol.strict else ">="
    parts = [
        words(METRICS[scores.metric]),
        f"IoU {test} {describe_thresholds(scores.thresholds)}",
        words("protocol {protocol}", protocol=scores.protocol),
    ]
    if scores.use_difficult:
        parts.append(words("difficult objects counted"))
    elif settings.difficult == "dropped" and settings.exempt(details.truth).any():
        parts.append(words("difficult objects and crowds dropped"))
    scored = np.count_nonzero(details.objects)
    if scored < details.class_total:
        parts.append(words("{scored} of {total} classes", scored=f"{scored:,}", total=f"{details.class_total:,}"))
    return parts


def ap_columns(scores: Scores) -> dict[str, Floats]:
    """The APs that a table of classes shows, by their headings. Each column has shape (classes,)."""
    details = scores.details
    if len(scores.thresholds) > 1:
        by_threshold = {f"AP@{iou:g}": ap for iou, ap in zip(scores.thresholds, details.ap(), strict=True)}
        return by_threshold | {"mean": scores.class_ap}
    formulas = VOC_METRICS if scores.metric in VOC_METRICS else (scores.metric,)
    return {f"AP {METRICS[formula]}": details.ap(formula)[0] for formula in formulas}


def class_counts(scores: Scores, threshold_index: int = 0) -> dict[str, Ints]:
    """Each class's objects and detections, and its true and false positives at one of the IoU thresholds."""
    bounds, tp_index, _, ignored_index = scores.details.assignments[threshold_index]
    detections = np.diff(bounds)
    tp, ignored = np.diff(np.searchsorted(tp_index, bounds)), np.diff(np.searchsorted(ignored_index, bounds))
    return {"objects": scores.details.objects, "detections": detections, "tp": tp, "fp": detections - tp - ignored}


def score_table(scores: Scores) -> list[list[str]]:
    """The scores as text cells: a header, a row for each class, and the mean."""
    counts = dict(zip(("objects", "detections", "TP", "FP"), class_counts(scores).values(), strict=True))
    if len(scores.thresholds) > 1:
        counts = {"objects": counts["objects"]}
    columns = [["class", *scores.class_names, "mean"]]
    for heading, numbers in counts.items():
        columns.append([heading, *(f"{number:,}" for number in numbers.tolist()), ""])
    for heading, aps in ap_columns(scores).items():
        values = np.append(aps, defined_mean(aps)).tolist()
        columns.append([heading, *("n/a" if math.isnan(ap) else f"{ap:.4f}" for ap in values)])
    return [list(row) for row in zip(*columns, strict=True)]
