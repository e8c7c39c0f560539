"""The devkit's image classification task: does this image show that class?"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from vocEval.analysis.binary import Roc, roc_of
from vocEval.core.ap import ap_of_counts
from vocEval.core.arrays import Floats, Ints, defined_mean
from vocEval.core.counting import Counts, count, sweep
from vocEval.core.metadata import Metadata
from vocEval.core.protocol import metric_of_year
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
    rankings = {}
    for name, (label, score) in classes.items():
        positives, negatives = int((label > 0).sum()), int((label < 0).sum())
        counted = (label != 0) & ~np.isnan(score).all()  # a class without results ranks nothing, and scores 0
        true, score = label[counted] > 0, np.nan_to_num(score[counted], nan=np.finfo(float).min)
        order, _ = rank(score)
        counts = count(true[order], ~true[order], positives)
        aps = ap_of_counts(counts, settings.protocol.recall_levels)
        roc = roc_of(sweep(counts, score[order]), negatives if len(order) else 0)
        ap, ap_11point, ap_area = (float(column[0]) for column in (aps.of(metric), *aps))
        rankings[name] = ClassRanking(name, counts, negatives, ap, ap_11point, ap_area, roc)
    table = np.array([[one.ap, one.ap_11point, one.ap_area, one.roc.auc] for one in rankings.values()])
    mean, map_11point, map_area, mean_auc = defined_mean(table.T).tolist()
    return Classification(rankings, metric, settings.protocol.name, mean, map_11point, map_area, mean_auc, meta)
