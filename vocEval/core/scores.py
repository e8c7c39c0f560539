"""The scores of a run: AP, counts and a curve for each class, and how they were made."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from html import escape

import numpy as np

from vocEval.core.ap import ap_of_assignment
from vocEval.core.arrays import Floats, Ints, defined_mean
from vocEval.core.counting import Counts, count
from vocEval.core.matching import Assignment, true_and_false
from vocEval.core.metadata import Metadata
from vocEval.core.protocol import METRICS
from vocEval.core.settings import Settings
from vocEval.errors import some


@dataclass(frozen=True, eq=False, repr=False)
class ClassScore:
    """One class's scores. The APs are `nan` if it has no countable object."""

    name: str
    ap: float  # the headline metric
    ap_11point: float
    ap_area: float
    objects: int
    detections: int
    hits: Ints  # the ranks of its true positives, from 0
    ignored: Ints  # the ranks of its detections on difficult objects

    @property
    def tp(self) -> int:
        """True positives."""
        return len(self.hits)

    @property
    def fp(self) -> int:
        """False positives."""
        return self.detections - len(self.hits) - len(self.ignored)

    @cached_property
    def counts(self) -> Counts:
        """The running counts, with one point a detection, by falling score."""
        return count(*true_and_false(self.detections, self.hits, self.ignored), self.objects)

    @property
    def precision(self) -> Floats:
        """Shape (detections,), by falling score."""
        return self.counts.precision

    @property
    def recall(self) -> Floats:
        """Shape (detections,), by falling score."""
        return self.counts.recall

    def __repr__(self) -> str:
        return f"<ClassScore {self.name!r}: 11-point AP {self.ap_11point:.4f}, area AP {self.ap_area:.4f}>"


class Scores:
    """AP for each class. `scores["dog"]` is a `ClassScore`, and iterating gives the class names."""

    def __init__(
        self, class_names: tuple[str, ...], objects: Ints, assignment: Assignment, settings: Settings, metric: str
    ) -> None:
        self.class_names, self.objects, self.assignment, self.settings = class_names, objects, assignment, settings
        self.iou, self.protocol, self.use_difficult = settings.iou, settings.protocol.name, settings.use_difficult
        self.metric = metric
        self.aps = ap_of_assignment(assignment, objects, settings.protocol.recall_levels)
        self.class_ap = self.aps.of(metric)  # of the headline's metric
        self.map_11point, self.map_area = defined_mean(np.array(self.aps)).tolist()
        self.map: float = self.map_11point if metric == "11point" else self.map_area
        self.warnings: tuple[str, ...] = ()
        self.inputs = (Metadata(), Metadata())  # how the ground truth and the detections were read

    @property
    def undefined(self) -> list[str]:
        """The classes without a countable object. They have no AP and are left out of the mean."""
        return [self.class_names[label] for label in np.flatnonzero(self.objects == 0)]

    @cached_property
    def _labels(self) -> dict[str, int]:
        return {name: label for label, name in enumerate(self.class_names)}

    def __getitem__(self, name: str) -> ClassScore:
        if name not in self._labels:
            raise KeyError(f"no class {name!r} among {some(self.class_names)}")
        label = self._labels[name]
        start, stop = self.assignment.bounds[label : label + 2].tolist()
        hits, ignored = (
            places[slice(*np.searchsorted(places, (start, stop)))] - start
            for places in (self.assignment.tp_index, self.assignment.ignored_index)
        )
        aps = (float(column[label]) for column in (self.class_ap, *self.aps))
        ap, ap_11point, ap_area = aps
        return ClassScore(name, ap, ap_11point, ap_area, int(self.objects[label]), stop - start, hits, ignored)

    def __iter__(self) -> Iterator[str]:
        return iter(self.class_names)

    def __len__(self) -> int:
        return len(self.class_names)

    def classes(self) -> Iterator[ClassScore]:
        """Each class's scores, in order."""
        return map(self.__getitem__, self.class_names)

    def as_dict(self, prefix: str = "") -> dict[str, float]:
        """A flat dict for loggers: `map`, `map_11point`, `map_area`, and `ap/<class>` where it is defined."""
        flat = {"map": self.map, "map_11point": self.map_11point, "map_area": self.map_area}
        aps = zip(self.class_names, self.class_ap.tolist(), self.objects, strict=True)
        flat.update((f"ap/{name}", ap) for name, ap, objects in aps if objects)
        return {prefix + key: value for key, value in flat.items()}

    @property
    def method(self) -> str:
        """How the headline was made, such as `11-point, IoU >= 0.5, protocol voc`."""
        test = ">" if self.settings.protocol.strict else ">="
        counted = ", difficult objects counted" if self.use_difficult else ""
        return f"{METRICS[self.metric]}, IoU {test} {self.iou:g}, protocol {self.protocol}{counted}"

    def table(self) -> list[list[str]]:
        """The scores as text cells: a header, a row for each class, and the mean."""

        def cells(*aps: float) -> list[str]:
            return ["n/a" if np.isnan(ap) else f"{ap:.4f}" for ap in aps]

        rows = [["class", "objects", "detections", "TP", "FP", "AP 11-point", "AP area"]]
        for one in self.classes():
            counts = [f"{number:,}" for number in (one.objects, one.detections, one.tp, one.fp)]
            rows.append([one.name, *counts, *cells(one.ap_11point, one.ap_area)])
        return [*rows, ["mean", "", "", "", "", *cells(self.map_11point, self.map_area)]]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: mAP {self.map:.4f} ({self.method}), {len(self):,} classes>"

    def _repr_html_(self) -> str:
        header, *rows = self.table()
        head = "".join(f"<th>{cell}</th>" for cell in header)
        body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in rows)
        # The two classes keep a notebook from typesetting a name such as "$5 or $6".
        return (
            '<table class="tex2jax_ignore mathjax_ignore">'
            f"<caption>mAP {self.map:.4f} ({escape(self.method)})</caption>"
            f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
        )
