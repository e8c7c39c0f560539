"""`voceval compare`."""

from argparse import ArgumentParser, Namespace

from vocEval.cli import arguments, input_arguments
from vocEval.cli.console import show

SUMMARY = "intervals for one or more result sets, and whether a difference is real"
EXAMPLE = "voceval compare fixtures/VOCdevkit fixtures/results/steady fixtures/results/hasty"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser, "+")
    arguments.add_scoring(parser)
    arguments.add_resampling(parser)
    arguments.add_outputs(parser, "comparison.json and the plots")


def run(args: Namespace) -> None:
    """Resample, print and write."""
    from vocEval.analysis.bootstrap import compare
    from vocEval.cli.inputs import protect_inputs
    from vocEval.cli.results import evaluate_inputs
    from vocEval.output.comparison import comparison_record, comparison_text, write_comparison

    if args.out:
        protect_inputs(args, args.out / "comparison.json")
    comparison = compare(evaluate_inputs(args), replicates=args.replicates, seed=args.seed)
    show(args, lambda: comparison_record(comparison), lambda: comparison_text(comparison))
    if args.out:
        write_comparison(comparison, args.out, args.lang)
