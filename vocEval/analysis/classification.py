"""The devkit's image classification task: does this image show that class?"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vocEval.analysis.binary import Roc, roc_of
from vocEval.core.ap import ap_of_counts
from vocEval.core.arrays import Floats, Ints, defined_mean
from vocEval.core.counting import Counts, count, sweep
from vocEval.core.metadata import Metadata
from vocEval.core.protocol import Protocol, metric_of_year
from vocEval.core.ranking import rank
from vocEval.core.settings import Settings


@dataclass(frozen=True, eq=False)
class ClassRanking:
    """One class's scores in the classification task.

    Attributes:
        name: The class.
        counts: One point for each image that is not ignored. Ties rank in the order of the image set.
        negatives: How many images do not show the class.
        ap: Its AP by the headline's formula.
        ap_11point: Its 11-point AP.
        ap_area: Its area AP.
        roc: Its ROC curve.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate_classification("fixtures/VOCdevkit", "fixtures/results/classifier")
        >>> round(result["car"].roc.auc, 3)
        0.918
    """

    name: str
    counts: Counts
    negatives: int
    ap: float
    ap_11point: float
    ap_area: float
    roc: Roc


class Rocs(dict[str, Roc]):
    """ROC curves by class, which `vocEval.plot` draws together.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate_classification("fixtures/VOCdevkit", "fixtures/results/classifier")
        >>> result.rocs["car"] is result["car"].roc
        True
    """


@dataclass(frozen=True, eq=False)
class Classification:
    """AP and ROC for each class. `result["car"]` is a `ClassRanking`.

    Attributes:
        classes: The scores of each class, by name.
        metric: The headline's AP formula.
        protocol: The name of the protocol.
        map: The headline: the mean AP of the classes that have a positive image.
        map_11point: The mean by the 11-point formula.
        map_area: The mean by the area formula.
        mean_auc: The mean area under the ROC curves.
        meta: How the files were read.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate_classification("fixtures/VOCdevkit", "fixtures/results/classifier")
        >>> round(result.map, 4)
        0.8806
    """

    classes: dict[str, ClassRanking]
    metric: str
    protocol: str
    map: float
    map_11point: float
    map_area: float
    mean_auc: float
    meta: Metadata

    @property
    def rocs(self) -> Rocs:
        """Each class's ROC curve, for one plot."""
        return Rocs({name: one.roc for name, one in self.classes.items()})

    def __getitem__(self, name: str) -> ClassRanking:
        return self.classes[name]


def classify(classes: Mapping[str, tuple[Ints, Floats]], meta: Metadata, settings: Settings) -> Classification:
    """Score each class's labels (1, -1, or 0 for ignored) and scores (`nan` ranks last)."""
    metric = settings.metric or metric_of_year(meta.year)
    rankings = {name: _rank_images(name, *columns, metric, settings.protocol) for name, columns in classes.items()}
    table = np.array([[one.ap, one.ap_11point, one.ap_area, one.roc.auc] for one in rankings.values()])
    mean, map_11point, map_area, mean_auc = defined_mean(table.T).tolist()
    return Classification(rankings, metric, settings.protocol.name, mean, map_11point, map_area, mean_auc, meta)


def _rank_images(name: str, label: Ints, score: Floats, metric: str, protocol: Protocol) -> ClassRanking:
    positives, negatives = int((label > 0).sum()), int((label < 0).sum())
    # A class without any result ranks nothing, and scores 0.
    has_results = not np.isnan(score).all()
    ranked = np.flatnonzero(label) if has_results else np.zeros(0, np.intp)
    true = label[ranked] > 0
    score = np.nan_to_num(score[ranked], nan=np.finfo(float).min)
    order, _ = rank(score)
    counts = count(true[order], ~true[order], positives)
    roc = roc_of(sweep(counts, score[order]), negatives if has_results else 0)
    ap_11point, ap_area = (float(aps[0]) for aps in ap_of_counts(counts, protocol.recall_levels))
    ap = ap_11point if metric == "11point" else ap_area
    return ClassRanking(name, counts, negatives, ap, ap_11point, ap_area, roc)
