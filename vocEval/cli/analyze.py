"""`voceval analyze`."""

from argparse import ArgumentParser, Namespace

from vocEval.cli import arguments, input_arguments
from vocEval.cli.console import show

SUMMARY = "explain a score: thresholds, kinds of error, confusion, sizes"
EXAMPLE = "voceval analyze fixtures/VOCdevkit fixtures/results/hasty --precision 0.9 --out out"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser)
    arguments.add_scoring(parser)
    arguments.add_threshold(parser)
    parser.add_argument("--precision", type=float, metavar="P", help="also find the threshold for this precision")
    parser.add_argument("--recall", type=float, metavar="R", help="also find the threshold for this recall")
    arguments.add_outputs(parser, "analysis.json, the plots, and a table of every box's verdict")
    parser.add_argument("--table", choices=("csv", "parquet"), default="csv", help="that table's format (default: csv)")


def run(args: Namespace) -> None:
    """Analyse, print and write."""
    from vocEval.analysis.explanation import analyze
    from vocEval.cli.inputs import protect_inputs
    from vocEval.cli.results import evaluate_inputs
    from vocEval.output.explanation import Wanted, explanation_record, explanation_text, write_explanation

    if args.out:
        protect_inputs(args, args.out / "analysis.json", args.out / f"verdicts.{args.table}")
    (result,) = evaluate_inputs(args).values()
    explanation, wanted = analyze(result, args.threshold), Wanted(args.precision, args.recall)
    show(args, lambda: explanation_record(explanation, wanted), lambda: explanation_text(explanation, wanted))
    if args.out:
        write_explanation(explanation, wanted, args.out, args.table, args.lang)
