"""`voceval eval`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from vocEval.cli import arguments, input_arguments
from vocEval.cli.console import complain, show
from vocEval.errors import warn

if TYPE_CHECKING:
    from vocEval.core.scores import Scores

SUMMARY = "AP for each class, and mAP"
EXAMPLE = "voceval eval fixtures/VOCdevkit fixtures/results/steady --iou 0.5:0.95 --out out"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser)
    arguments.add_scoring(parser, several=True)
    arguments.add_outputs(parser, "<class>_pr.pkl, PR.jpg, a plot for each class, voceval.json and voceval.csv")
    parser.add_argument("--fail-under", type=float, metavar="MAP", help="exit with 1 if the mAP, from 0 to 1, is lower")
    parser.add_argument("--show", action="store_true", help="open the P-R plot in a window")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="do the work on this Dask cluster")


def run(args: Namespace) -> int:
    """Score, write and print."""
    from vocEval.cli.inputs import protect_inputs
    from vocEval.core.checks import fraction
    from vocEval.output.scores import scores_record, scores_text, write_files

    if args.fail_under is not None:
        fraction("--fail-under", args.fail_under)
    if args.out:
        protect_inputs(args, args.out / "voceval.json", args.out / "voceval.csv")
    scores = _score_on_cluster(args) if args.scheduler else _score_here(args)
    # The headline of a range is its mean. The headline of a list is its first threshold.
    headline = scores.by_iou[scores.iou] if isinstance(args.iou, list) else scores

    if args.out:
        write_files(scores, headline, args.out, args.lang)
    show(args, lambda: scores_record(scores, headline), lambda: scores_text(scores, headline))
    if args.show:
        from vocEval.output.plots import show_plot

        show_plot(scores.by_iou[scores.iou], lang=args.lang)
    if args.fail_under is None or headline.map >= args.fail_under:
        return 0
    complain("failed", f"the mAP is {headline.map}, and --fail-under asks for {args.fail_under}")
    return 1


def _score_here(args: Namespace) -> "Scores":
    from vocEval.cli.results import evaluate_inputs

    (result,) = evaluate_inputs(args).values()
    return result


def _score_on_cluster(args: Namespace) -> "Scores":
    from vocEval.cli.inputs import inputs_of
    from vocEval.cli.results import scoring_settings
    from vocEval.cluster.scoring import connect, score_on_cluster

    settings = scoring_settings(args)
    with connect(args.scheduler) as client:
        scores = score_on_cluster(client, inputs_of(args), settings)
    warn(scores.warnings)
    return scores
