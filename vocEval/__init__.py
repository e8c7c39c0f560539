"""Score object detectors the PASCAL VOC way.

Each name is imported when it is first used, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from vocEval.analysis.audit import audit as audit
    from vocEval.analysis.audit.findings import Audit as Audit
    from vocEval.analysis.audit.findings import Box as Box
    from vocEval.analysis.audit.findings import Evidence as Evidence
    from vocEval.analysis.audit.findings import Finding as Finding
    from vocEval.analysis.binary import Binary as Binary
    from vocEval.analysis.binary import BinaryPoint as BinaryPoint
    from vocEval.analysis.binary import Roc as Roc
    from vocEval.analysis.binary import evaluate_binary as evaluate_binary
    from vocEval.analysis.bootstrap import Comparison as Comparison
    from vocEval.analysis.bootstrap import Difference as Difference
    from vocEval.analysis.bootstrap import Model as Model
    from vocEval.analysis.bootstrap import compare as compare
    from vocEval.analysis.breakdown import Breakdown as Breakdown
    from vocEval.analysis.calibration import Calibration as Calibration
    from vocEval.analysis.classification import Classification as Classification
    from vocEval.analysis.classification import ClassRanking as ClassRanking
    from vocEval.analysis.classification import Rocs as Rocs
    from vocEval.analysis.confusion import Confusion as Confusion
    from vocEval.analysis.conventions import Conventions as Conventions
    from vocEval.analysis.conventions import Means as Means
    from vocEval.analysis.error_kinds import ErrorKind as ErrorKind
    from vocEval.analysis.error_kinds import ErrorKinds as ErrorKinds
    from vocEval.analysis.error_kinds import Outcome as Outcome
    from vocEval.analysis.explanation import Explanation as Explanation
    from vocEval.analysis.explanation import analyze as analyze
    from vocEval.analysis.groups import group_means as group_means
    from vocEval.analysis.images import ImageErrors as ImageErrors
    from vocEval.analysis.images import Mistakes as Mistakes
    from vocEval.analysis.intervals import Estimate as Estimate
    from vocEval.analysis.miss_rate import MissRateCurve as MissRateCurve
    from vocEval.analysis.miss_rate import MissRates as MissRates
    from vocEval.analysis.reconcile import Reconciliation as Reconciliation
    from vocEval.analysis.reconcile import Step as Step
    from vocEval.analysis.reconcile import ToolScore as ToolScore
    from vocEval.analysis.reconcile import reconcile as reconcile
    from vocEval.analysis.slices import Slices as Slices
    from vocEval.analysis.thresholds import OperatingPoint as OperatingPoint
    from vocEval.analysis.thresholds import ScoreThresholds as ScoreThresholds
    from vocEval.cluster.scoring import evaluate_on_cluster as evaluate_on_cluster
    from vocEval.core.counting import Counts as Counts
    from vocEval.core.counting import Sweep as Sweep
    from vocEval.core.evaluation import Evaluation as Evaluation
    from vocEval.core.metadata import Count as Count
    from vocEval.core.metadata import Metadata as Metadata
    from vocEval.core.scores import ClassScore as ClassScore
    from vocEval.core.scores import Scores as Scores
    from vocEval.core.tables import Detections as Detections
    from vocEval.core.tables import GroundTruth as GroundTruth
    from vocEval.dropin.chainercv import eval_detection_voc as eval_detection_voc
    from vocEval.dropin.get_coco_map import get_coco_map as get_coco_map
    from vocEval.dropin.get_map import get_map as get_map
    from vocEval.dropin.mmdet import eval_map as eval_map
    from vocEval.dropin.voc import ObjectRecord as ObjectRecord
    from vocEval.dropin.voc import parse_rec as parse_rec
    from vocEval.dropin.voc import voc_ap as voc_ap
    from vocEval.dropin.voc import voc_eval as voc_eval
    from vocEval.errors import DataWarning as DataWarning
    from vocEval.errors import InputError as InputError
    from vocEval.errors import Notice as Notice
    from vocEval.loading.api import load as load
    from vocEval.loading.api import load_detections as load_detections
    from vocEval.loading.api import load_ground_truth as load_ground_truth
    from vocEval.output.paper import paper_table as paper_table
    from vocEval.output.plots import plot as plot
    from vocEval.output.report import write_report as write_report
    from vocEval.output.scores import write_scores as write_scores
    from vocEval.scoring import diagnose as diagnose
    from vocEval.scoring import evaluate as evaluate
    from vocEval.scoring import evaluate_classification as evaluate_classification
    from vocEval.training.evaluator import Evaluator as Evaluator

_MODULES = {
    "Audit": "analysis.audit.findings",
    "Binary": "analysis.binary",
    "BinaryPoint": "analysis.binary",
    "Box": "analysis.audit.findings",
    "Breakdown": "analysis.breakdown",
    "Calibration": "analysis.calibration",
    "ClassRanking": "analysis.classification",
    "ClassScore": "core.scores",
    "Classification": "analysis.classification",
    "Comparison": "analysis.bootstrap",
    "Confusion": "analysis.confusion",
    "Conventions": "analysis.conventions",
    "Count": "core.metadata",
    "Counts": "core.counting",
    "DataWarning": "errors",
    "Detections": "core.tables",
    "Difference": "analysis.bootstrap",
    "ErrorKind": "analysis.error_kinds",
    "ErrorKinds": "analysis.error_kinds",
    "Estimate": "analysis.intervals",
    "Evaluation": "core.evaluation",
    "Evaluator": "training.evaluator",
    "Evidence": "analysis.audit.findings",
    "Explanation": "analysis.explanation",
    "Finding": "analysis.audit.findings",
    "GroundTruth": "core.tables",
    "ImageErrors": "analysis.images",
    "InputError": "errors",
    "Means": "analysis.conventions",
    "Metadata": "core.metadata",
    "MissRateCurve": "analysis.miss_rate",
    "MissRates": "analysis.miss_rate",
    "Mistakes": "analysis.images",
    "Model": "analysis.bootstrap",
    "Notice": "errors",
    "ObjectRecord": "dropin.voc",
    "OperatingPoint": "analysis.thresholds",
    "Outcome": "analysis.error_kinds",
    "Reconciliation": "analysis.reconcile",
    "Roc": "analysis.binary",
    "Rocs": "analysis.classification",
    "ScoreThresholds": "analysis.thresholds",
    "Scores": "core.scores",
    "Slices": "analysis.slices",
    "Step": "analysis.reconcile",
    "Sweep": "core.counting",
    "ToolScore": "analysis.reconcile",
    "analyze": "analysis.explanation",
    "audit": "analysis.audit",
    "compare": "analysis.bootstrap",
    "diagnose": "scoring",
    "eval_detection_voc": "dropin.chainercv",
    "eval_map": "dropin.mmdet",
    "evaluate": "scoring",
    "evaluate_binary": "analysis.binary",
    "evaluate_classification": "scoring",
    "evaluate_on_cluster": "cluster.scoring",
    "get_coco_map": "dropin.get_coco_map",
    "get_map": "dropin.get_map",
    "group_means": "analysis.groups",
    "load": "loading.api",
    "load_detections": "loading.api",
    "load_ground_truth": "loading.api",
    "paper_table": "output.paper",
    "parse_rec": "dropin.voc",
    "plot": "output.plots",
    "reconcile": "analysis.reconcile",
    "voc_ap": "dropin.voc",
    "voc_eval": "dropin.voc",
    "write_report": "output.report",
    "write_scores": "output.scores",
}

if not TYPE_CHECKING:
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
