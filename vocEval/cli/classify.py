"""`voceval classify`."""

from argparse import ArgumentParser, Namespace

from vocEval.cli import arguments, input_arguments
from vocEval.cli.console import show

SUMMARY = "AP and ROC for the devkit's image classification task"
EXAMPLE = "voceval classify fixtures/VOCdevkit fixtures/results/classifier --out out"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    parser.add_argument(
        "truth", metavar="TRUTH", help="a VOC2007-style folder, a devkit, or a folder of <class>_<set>.txt"
    )
    parser.add_argument("results", metavar="RESULTS", help="a folder of comp1_cls_<set>_<class>.txt, or one such file")
    parser.add_argument("--split", help="the image set (default: the one that the results name, else test)")
    input_arguments.add_encodings(parser, xml=False)
    arguments.add_scoring(parser, boxes=False)
    arguments.add_outputs(parser, "classification.json, classification.csv, and plots of both curves")


def run(args: Namespace) -> None:
    """Score, print and write."""
    from vocEval.output.classification import classification_record, classification_text, write_classification
    from vocEval.scoring import evaluate_classification

    result = evaluate_classification(
        args.truth, args.results, args.split, protocol=args.protocol, metric=args.metric, encoding=args.encoding
    )
    show(args, lambda: classification_record(result), lambda: classification_text(result))
    if args.out:
        write_classification(result, args.out, args.lang)
