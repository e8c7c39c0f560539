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
    from vocEval.analysis.binary import evaluate_binary as evaluate_binary
    from vocEval.analysis.bootstrap import compare as compare
    from vocEval.analysis.explanation import analyze as analyze
    from vocEval.cluster.scoring import evaluate_on_cluster as evaluate_on_cluster
    from vocEval.core.counting import Counts as Counts
    from vocEval.core.evaluation import Evaluation as Evaluation
    from vocEval.core.scores import ClassScore as ClassScore
    from vocEval.core.scores import Scores as Scores
    from vocEval.core.tables import Detections as Detections
    from vocEval.core.tables import GroundTruth as GroundTruth
    from vocEval.dropin.chainercv import eval_detection_voc as eval_detection_voc
    from vocEval.dropin.mmdet import eval_map as eval_map
    from vocEval.dropin.voc import parse_rec as parse_rec
    from vocEval.dropin.voc import voc_ap as voc_ap
    from vocEval.dropin.voc import voc_eval as voc_eval
    from vocEval.errors import DataWarning as DataWarning
    from vocEval.errors import InputError as InputError
    from vocEval.loading.api import load_detections as load_detections
    from vocEval.loading.api import load_ground_truth as load_ground_truth
    from vocEval.output.plots import plot as plot
    from vocEval.output.report import write_report as write_report
    from vocEval.output.scores import write_scores as write_scores
    from vocEval.scoring import diagnose as diagnose
    from vocEval.scoring import evaluate as evaluate
    from vocEval.scoring import evaluate_classification as evaluate_classification
    from vocEval.training.evaluator import Evaluator as Evaluator

_MODULES = {
    "Audit": "analysis.audit.findings",
    "Box": "analysis.audit.findings",
    "ClassScore": "core.scores",
    "Counts": "core.counting",
    "DataWarning": "errors",
    "Detections": "core.tables",
    "Evaluation": "core.evaluation",
    "Evaluator": "training.evaluator",
    "Evidence": "analysis.audit.findings",
    "Finding": "analysis.audit.findings",
    "GroundTruth": "core.tables",
    "InputError": "errors",
    "Scores": "core.scores",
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
    "load_detections": "loading.api",
    "load_ground_truth": "loading.api",
    "parse_rec": "dropin.voc",
    "plot": "output.plots",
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
