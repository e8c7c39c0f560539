"""`voceval reconcile`."""

from argparse import ArgumentParser, Namespace

from vocEval.cli import arguments, input_arguments
from vocEval.cli.console import show

SUMMARY = "give the number that each other tool would print, and what separates it from ours"
EXAMPLE = "voceval reconcile fixtures/VOCdevkit fixtures/results/hasty --to coco"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser)
    arguments.add_scoring(parser)
    parser.add_argument(
        "--to", metavar="TOOL", help="explain the gap to this tool of the table, such as coco or ultralytics"
    )
    arguments.add_json(parser)


def run(args: Namespace) -> None:
    """Score as every tool would, and print."""
    from vocEval.analysis.reconcile import reconcile
    from vocEval.cli.results import evaluate_inputs
    from vocEval.output.reconcile import reconciliation_record, reconciliation_text

    (result,) = evaluate_inputs(args).values()
    reconciled = reconcile(result, args.to)
    show(args, lambda: reconciliation_record(reconciled), lambda: reconciliation_text(reconciled))
