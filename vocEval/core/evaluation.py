"""Scores together with the matches behind them, which every analysis starts from."""

from vocEval.core.ap import ap_of_assignment
from vocEval.core.arrays import Flags, Floats, Ints
from vocEval.core.matching import Assignment, Matches, assign, match
from vocEval.core.protocol import Protocol
from vocEval.core.scores import Scores
from vocEval.core.settings import Settings, make_settings
from vocEval.core.tables import Detections, GroundTruth, pair


class Evaluation(Scores):
    """`Scores` that keep their two tables and their matches."""

    def __init__(
        self, truth: GroundTruth, detections: Detections, settings: Settings, matches: Matches | None = None
    ) -> None:
        truth, detections = pair(truth, detections)
        self.truth, self.detections = truth, detections
        self.matches = (
            matches if matches and matches.min_iou <= settings.iou else match(truth, detections, settings.iou)
        )
        self.uncounted: Flags = settings.uncounted(truth)
        assignment = assign(self.matches.targets, self.matches.bounds, self.uncounted, settings.iou, settings.protocol)
        super().__init__(truth.class_names, settings.objects(truth), assignment, settings, settings.headline(truth))
        self.warnings = truth.meta.warnings + detections.meta.warnings
        self.inputs = (truth.meta, detections.meta)

    def at(
        self, iou: float | None = None, *, protocol: str | Protocol | None = None, use_difficult: bool | None = None
    ) -> "Evaluation":
        """The same detections under other settings. Overlaps are computed again only for a lower threshold."""
        settings = make_settings(
            self.iou if iou is None else iou,
            protocol or self.settings.protocol,
            self.use_difficult if use_difficult is None else use_difficult,
            self.metric,
        )
        other = Evaluation(self.truth, self.detections, settings, self.matches)
        other.warnings = self.warnings
        return other

    def ap_if(self, assignment: Assignment, objects: Ints) -> Floats:
        """Each class's headline AP under other verdicts and counts of objects."""
        return ap_of_assignment(assignment, objects, self.settings.protocol.recall_levels).of(self.metric)

    def ranked_scores(self) -> Floats:
        """The detections' scores, by class and then by rank."""
        return self.detections.score.take(self.matches.order)
