"""From the shared arguments to scored results."""

from argparse import Namespace

from vocEval.cli.inputs import load_inputs
from vocEval.core.evaluation import Evaluation
from vocEval.core.settings import Settings, make_settings
from vocEval.core.tables import Detections, GroundTruth
from vocEval.errors import warn
from vocEval.output.inputs import joined_warnings
from vocEval.scoring import diagnose


def scoring_settings(args: Namespace) -> Settings:
    """The settings that the arguments of `add_scoring` choose."""
    return make_settings(args.iou, args.protocol, args.use_difficult, args.metric)


def evaluate_inputs(args: Namespace) -> dict[str, Evaluation]:
    """Read and score each result set, by a short name."""
    settings = scoring_settings(args)
    truth, result_sets = load_inputs(args)
    results = {name: evaluate_and_diagnose(truth, detections, settings) for name, detections in result_sets.items()}
    warn(joined_warnings(truth.meta, {name: result.warnings for name, result in results.items()}))
    return results


def evaluate_and_diagnose(truth: GroundTruth, detections: Detections, settings: Settings) -> Evaluation:
    """A result whose warnings include the likely causes of a low score. None of them is issued yet."""
    result = Evaluation(truth, detections, settings)
    result.warnings += diagnose(result)
    return result
