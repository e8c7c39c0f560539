"""`voceval eval`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from vocEval.cli import arguments, input_arguments
from vocEval.cli.console import show
from vocEval.errors import warn

if TYPE_CHECKING:
    from vocEval.core.scores import Scores

SUMMARY = "AP for each class, and mAP"
EXAMPLE = "voceval eval fixtures/VOCdevkit fixtures/results/steady --iou 0.5 0.75 --out out"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser)
    arguments.add_scoring(parser, several=True)
    arguments.add_outputs(parser, "<class>_pr.pkl, PR.jpg, a plot for each class, voceval.json and voceval.csv")
    parser.add_argument("--show", action="store_true", help="open the P-R plot in a window")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="do the work on this Dask cluster")


def run(args: Namespace) -> None:
    """Score, print and write."""
    from vocEval.cli.inputs import protect_inputs
    from vocEval.cli.results import evaluate_inputs
    from vocEval.output.scores import scores_record, scores_text, write_scores

    if args.out:
        protect_inputs(args, args.out / "voceval.json", args.out / "voceval.csv")
    if args.scheduler:
        first, *more = _on_cluster(args)
    else:
        (result,) = evaluate_inputs(args).values()
        lowest = result.at(min(args.iou)) if args.iou[1:] else result
        first, more = result, [lowest.at(iou) for iou in args.iou[1:]]
    show(args, lambda: scores_record(first, more), lambda: scores_text(first, more))
    if args.out:
        write_scores(first, args.out, lang=args.lang, more=more)
    if args.show:
        from vocEval.output.plots import show_plot

        show_plot(first, lang=args.lang)


def _on_cluster(args: Namespace) -> list["Scores"]:
    from vocEval.cli.inputs import inputs_of
    from vocEval.cli.results import scoring_settings
    from vocEval.cluster.scoring import connect, score_on_cluster

    settings = scoring_settings(args)
    with connect(args.scheduler) as client:
        scores = score_on_cluster(client, inputs_of(args), settings)
    warn(scores[0].warnings)
    return scores
