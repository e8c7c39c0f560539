"""`voceval compare`."""

from argparse import ArgumentParser, Namespace
from functools import cache

from vocEval.cli import arguments, input_arguments, subsets
from vocEval.cli.console import complain, show
from vocEval.errors import InputError

SUMMARY = "intervals for one or more result sets, and whether a difference is real"
EXAMPLE = "voceval compare fixtures/VOCdevkit fixtures/results/steady fixtures/results/hasty"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser, "+")
    arguments.add_scoring(parser)
    subsets.add_slices(parser)
    subsets.add_groups(parser)
    arguments.add_resampling(parser)
    parser.add_argument(
        "--fail-if-worse",
        action="store_true",
        help="exit with 1 if a later result set is significantly below the first",
    )
    subsets.add_format(parser)
    arguments.add_outputs(parser, "comparison.json and the plots")


def run(args: Namespace) -> int:
    """Resample, print and write."""
    from vocEval.analysis.bootstrap import compare
    from vocEval.cli.inputs import protect_inputs
    from vocEval.cli.results import evaluate_inputs
    from vocEval.output.charts import interval_text
    from vocEval.output.comparison import comparison_record, comparison_text, write_comparison
    from vocEval.output.paper import paper_table

    subsets.check_format(args)
    if args.fail_if_worse and len(args.detections) < 2:
        raise InputError("--fail-if-worse needs two result sets or more: first the baseline, then those to test")
    if args.out:
        protect_inputs(args, args.out / "comparison.json")
    results = evaluate_inputs(args)
    choices = subsets.read_subsets(args, next(iter(results.values())).truth)
    # A paper's table alone needs no resampling.
    comparison = cache(lambda: compare(results, replicates=args.replicates, seed=args.seed, **choices))
    record = cache(lambda: comparison_record(comparison()))

    if args.format:
        print(paper_table(results, args.format, choices["groups"]))
    else:
        show(args, record, lambda: comparison_text(comparison()))
    if args.out:
        write_comparison(comparison(), record(), args.out, args.lang)
    if not args.fail_if_worse:
        return 0
    for pair in comparison().regressions:
        complain("failed", f"the mAP of {pair.second} is below that of {pair.first}, by {interval_text(pair.map)}")
    return 1 if comparison().regressions else 0
