"""`voceval analyze`."""

from argparse import ArgumentParser, Namespace
from functools import cache

from vocEval.cli import arguments, input_arguments, subsets
from vocEval.cli.console import show
from vocEval.errors import InputError

SUMMARY = "explain a score: what to fix first, thresholds, slices, confusion, calibration"
EXAMPLE = "voceval analyze fixtures/VOCdevkit fixtures/results/hasty --precision 0.9 --out out"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    add = parser.add_argument
    input_arguments.add_inputs(parser)
    arguments.add_scoring(parser)
    add("--details", action="store_true", help="print every table, and not only the first screen")
    add("--section", action="append", default=[], metavar="NAME", help="print this table; the first screen lists them")
    arguments.add_threshold(parser)
    add("--precision", type=float, metavar="P", help="also find the threshold for this precision")
    add("--recall", type=float, metavar="R", help="also find the threshold for this recall")
    subsets.add_slices(parser)
    subsets.add_groups(parser)
    arguments.add_resampling(parser)
    arguments.add_outputs(parser, "analysis.json, the plots, and verdicts.csv, with every box's outcome")
    add("--table", choices=("csv", "parquet"), default="csv", help="that file's format (default: csv)")


def run(args: Namespace) -> None:
    """Analyse, print and write."""
    from vocEval.analysis.explanation import analyze
    from vocEval.cli.inputs import protect_inputs
    from vocEval.cli.results import evaluate_inputs
    from vocEval.output.explanation import explanation_record, explanation_text, write_explanation
    from vocEval.output.sections import ANALYSES
    from vocEval.output.sections.thresholds import wanted_searches

    for key in args.section:
        if key not in ANALYSES:
            raise InputError(f"--section takes one of {', '.join(ANALYSES)}; got {key!r}")
    if args.out:
        protect_inputs(args, args.out / "analysis.json", args.out / f"verdicts.{args.table}")
    (result,) = evaluate_inputs(args).values()
    choices = subsets.read_subsets(args, result.truth)
    answers = analyze(result, args.threshold, replicates=args.replicates, seed=args.seed, **choices)

    wanted = wanted_searches(answers, args.precision, args.recall)
    record = cache(lambda: explanation_record(answers, wanted))
    show(args, record, lambda: explanation_text(answers, wanted, args.section, details=args.details))
    if args.out:
        write_explanation(answers, record(), args.out, args.table, args.lang)
