"""`voceval eval`."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from vocEval.cli import arguments, input_arguments, subsets
from vocEval.cli.console import complain, show
from vocEval.errors import warn

if TYPE_CHECKING:
    from vocEval.analysis.groups import Groups
    from vocEval.core.scores import Scores
    from vocEval.output.text import Record

SUMMARY = "AP for each class, and mAP"
EXAMPLE = "voceval eval fixtures/VOCdevkit fixtures/results/steady --iou 0.5:0.95 --out out"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser)
    arguments.add_scoring(parser, several=True)
    arguments.add_outputs(parser, "<class>_pr.pkl, PR.jpg, a plot for each class, voceval.json and voceval.csv")
    subsets.add_format(parser)
    subsets.add_groups(parser)
    parser.add_argument("--fail-under", type=float, metavar="MAP", help="exit with 1 if the mAP, from 0 to 1, is lower")
    parser.add_argument("--show", action="store_true", help="open the P-R plot in a window")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="do the work on this Dask cluster")


def run(args: Namespace) -> int:
    """Score, write and print."""
    from vocEval.cli.inputs import protect_inputs
    from vocEval.core.checks import fraction
    from vocEval.output.scores import write_files

    subsets.check_format(args)
    if args.fail_under is not None:
        fraction("--fail-under", args.fail_under)
    if args.out:
        protect_inputs(args, args.out / "voceval.json", args.out / "voceval.csv")
    scores = _score_on_cluster(args) if args.scheduler else _score_here(args)
    # The headline of a range is its mean. The headline of a list is its first threshold.
    headline = scores.by_iou[scores.iou] if isinstance(args.iou, list) else scores
    groups = subsets.read_subsets(args, scores.details.truth)["groups"]

    if args.out:
        write_files(scores, headline, _record(scores, headline, groups), args.out, args.lang)
    show(args, lambda: _record(scores, headline, groups), lambda: _text(args, scores, headline, groups))
    if args.show:
        from vocEval.output.plots import show_plot

        show_plot(scores.by_iou[scores.iou], lang=args.lang)
    if args.fail_under is None or headline.map >= args.fail_under:
        return 0
    complain("failed", f"the mAP is {headline.map}, and --fail-under asks for {args.fail_under}")
    return 1


def _record(scores: "Scores", headline: "Scores", groups: "Groups | None") -> "Record":
    from vocEval.output.scores import scores_record

    if groups is None:
        return scores_record(scores, headline)
    from vocEval.output.sections.groups import groups_record

    return scores_record(scores, headline) | groups_record(headline, groups)


def _text(args: Namespace, scores: "Scores", headline: "Scores", groups: "Groups | None") -> str:
    from vocEval.output.scores import scores_text

    if args.format:
        from vocEval.cli.inputs import short_names
        from vocEval.output.paper import paper_table

        return paper_table({short_names(args.detections)[0]: headline}, args.format, groups)
    if groups is None:
        return scores_text(scores, headline)
    from vocEval.output.sections.groups import groups_text

    return f"{scores_text(scores, headline)}\n\n{groups_text(headline, groups)}"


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
