"""`voceval binary`."""

from argparse import ArgumentParser, Namespace

from vocEval.cli import arguments, input_arguments
from vocEval.cli.console import show
from vocEval.errors import warn

SUMMARY = "confusion matrix, P-R and ROC for a table of labels and scores"
EXAMPLE = "voceval binary fixtures/melons.csv --threshold 0.5 --out out"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    add = parser.add_argument
    add("scores", metavar="SCORES", help="a CSV or Parquet table with a label and a score column")
    add("--threshold", type=float, default=0.5, metavar="SCORE", help="positive is from here up (default: 0.5)")
    add("--positive", metavar="LABEL", help="the positive label, if it is not 1, true or yes")
    add("--label-column", metavar="NAME", help="if it is not called label")
    add("--score-column", metavar="NAME", help="if it is not called score")
    input_arguments.add_encodings(parser, xml=False)
    arguments.add_outputs(parser, "binary.json, curve.csv, and plots of the matrix and both curves")


def run(args: Namespace) -> None:
    """Score, print and write."""
    from vocEval.analysis.binary import evaluate_binary
    from vocEval.cli.inputs import protect_inputs
    from vocEval.loading.binary_table import read_scored_labels
    from vocEval.output.binary import binary_record, binary_text, write_binary

    if args.out:
        protect_inputs(args, args.out / "curve.csv")
    labels, scores, reading = read_scored_labels(
        args.scores,
        label_column=args.label_column,
        score_column=args.score_column,
        positive=args.positive,
        encoding=args.encoding,
    )
    result = evaluate_binary(labels, scores, threshold=args.threshold)
    warn(result.undefined)
    show(args, lambda: binary_record(result, reading), lambda: binary_text(result, reading))
    if args.out:
        write_binary(result, reading, args.out, args.lang)
