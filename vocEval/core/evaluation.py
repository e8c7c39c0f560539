"""Scores together with the boxes behind them, which every analysis starts from."""

from vocEval.core.details import Candidates, MatchDetails
from vocEval.core.protocol import Protocol
from vocEval.core.scores import Scores
from vocEval.core.settings import Settings, Thresholds, make_settings
from vocEval.core.tables import Detections, GroundTruth, pair


class Evaluation(Scores):
    """`Scores` that keep their boxes, so that they can be analysed, compared, or scored in another way.

    `vocEval.evaluate` and `Evaluator.compute` return one.

    Attributes:
        truth: The ground truth, with the classes that were scored.
        detections: The detections, over the same images and classes.

    Examples:
        >>> import vocEval
        >>> truth = vocEval.GroundTruth(["a"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
        >>> found = vocEval.Detections(image=[0], label=[0], box=[[1, 1, 10, 7]], score=[0.9])
        >>> vocEval.evaluate(truth, found)
        <Evaluation: mAP 1.0000 (area, IoU >= 0.5, protocol voc), 1 classes>
    """

    details: MatchDetails

    def __init__(
        self, truth: GroundTruth, detections: Detections, settings: Settings, candidates: Candidates | None = None
    ) -> None:
        self.truth, self.detections = pair(truth, detections)
        super().__init__(MatchDetails(self.truth, self.detections, settings.for_truth(self.truth), candidates))

    def at(
        self,
        iou: Thresholds | None = None,
        *,
        protocol: str | Protocol | None = None,
        use_difficult: bool | None = None,
        metric: str | None = None,
    ) -> "Evaluation":
        """Score the same detections under other settings. A higher threshold reuses the overlaps, and is quick.

        What is not given stays as it was chosen. What was never chosen follows the protocol.

        Args:
            iou: One threshold, a list, or a range such as `"0.5:0.95"`.
            protocol: Whose rule to follow.
            use_difficult: Count difficult objects like any other.
            metric: The AP formula of the headline.

        Returns:
            A new result. This one is unchanged.

        Examples:
            >>> import vocEval
            >>> truth = vocEval.GroundTruth(["a"], ["dog"], image=[0], label=[0], box=[[1, 1, 10, 10]])
            >>> found = vocEval.Detections(image=[0], label=[0], box=[[1, 1, 10, 7]], score=[0.9])
            >>> result = vocEval.evaluate(truth, found)
            >>> result.map, result.at(0.75).map, result.at(protocol="coco").map
            (1.0, 0.0, 0.5)
        """
        old = self.details.settings
        settings = make_settings(
            old.chosen_thresholds if iou is None else iou,
            protocol or old.protocol,
            old.use_difficult if use_difficult is None else use_difficult,
            metric or old.metric,
        )
        other = Evaluation(self.truth, self.detections, settings, self.details.candidates)
        other.warnings = self.warnings
        return other
