"""From the shared arguments to scored results."""

from argparse import Namespace

from vocEval.cli.inputs import load_inputs
from vocEval.core.evaluation import Evaluation
from vocEval.core.settings import Settings, make_settings
from vocEval.errors import warn
from vocEval.scoring import diagnose


def scoring_settings(args: Namespace) -> Settings:
    """The settings that the arguments of `add_scoring` choose."""
    return make_settings(args.iou, args.protocol, args.use_difficult, args.metric)


def evaluate_inputs(args: Namespace) -> dict[str, Evaluation]:
    """Read and score each result set, by a short name."""
    settings = scoring_settings(args)
    truth, found = load_inputs(args)
    warn(truth.meta.warnings)
    results = {}
    for name, detections in found.items():
        result = Evaluation(truth, detections, settings)
        result.warnings += diagnose(result)
        results[name] = result
        prefix = f"{name}: " if len(found) > 1 else ""
        warn(prefix + message for message in result.warnings[len(truth.meta.warnings) :])
    return results
