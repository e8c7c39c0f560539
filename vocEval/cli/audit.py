"""`voceval audit`."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from functools import cache
from pathlib import Path

from vocEval.cli import arguments, input_arguments
from vocEval.cli.console import show

SUMMARY = "likely faults in the labels, going by one or more result sets"
EXAMPLE = "voceval audit fixtures/VOCdevkit fixtures/results/steady fixtures/results/hasty"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser, "+")
    parser.add_argument("--top", type=_count, default=10, metavar="N", help="findings in the text (default: 10)")
    arguments.add_json(parser)
    parser.add_argument("--out", metavar="DIR", type=Path, help="also write audit.json and audit.csv")


def run(args: Namespace) -> None:
    """Audit, print and write."""
    from vocEval.analysis.audit import audit
    from vocEval.cli.inputs import load_inputs, protect_inputs
    from vocEval.cli.results import evaluate_and_diagnose
    from vocEval.core.settings import make_settings
    from vocEval.errors import warn
    from vocEval.output.audit import audit_record, audit_text, write_audit
    from vocEval.output.inputs import joined_warnings

    if args.out:
        protect_inputs(args, args.out / "audit.json", args.out / "audit.csv")
    truth, result_sets = load_inputs(args)
    # Results that were misread would put good labels in doubt, so the tests for a low score run here too.
    of_result_sets = {
        name: evaluate_and_diagnose(truth, detections, make_settings()).warnings
        for name, detections in result_sets.items()
    }
    result = audit(truth, result_sets)
    warnings = [*joined_warnings(truth.meta, of_result_sets), *result.warnings]
    warn(warnings)

    record = cache(lambda: audit_record(result, warnings))
    show(args, record, lambda: audit_text(result, args.top))
    if args.out:
        write_audit(record(), args.out, rotated=truth.corners is not None)


def _count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"takes a whole number from 0 up; got {text!r}")
    return int(text)
