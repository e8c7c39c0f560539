"""`voceval report`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from vocEval.cli import arguments, input_arguments
from vocEval.errors import InputError

SUMMARY = "one HTML file that shows what a detector gets wrong"
EXAMPLE = "voceval report fixtures/VOCdevkit fixtures/results/hasty fixtures/results/steady --out report.html"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser, "+")
    arguments.add_scoring(parser)
    arguments.add_threshold(parser)
    arguments.add_resampling(parser)
    parser.add_argument("--out", metavar="FILE", type=Path, default=Path("report.html"), help="default: report.html")
    parser.add_argument("--no-images", action="store_true", help="leave the photographs out")
    arguments.add_language(parser)


def run(args: Namespace) -> None:
    """Score and write."""
    from vocEval.cli.results import evaluate_inputs
    from vocEval.output.report import write_report
    from vocEval.output.scores import headline_text
    from vocEval.output.text import printable

    out = args.out / "report.html" if args.out.is_dir() or not args.out.suffix else args.out
    if out.suffix.lower() not in (".html", ".htm"):  # which also keeps it off every input
        raise InputError(f"--out must be an .html file or a folder; got {out}")
    results = evaluate_inputs(args)
    choices = {name: getattr(args, name) for name in ("lang", "threshold", "replicates", "seed")}
    write_report(results, out, images=not args.no_images, **choices)
    for name, result in results.items():
        print(printable(f"{name}: {headline_text(result)}"))
    print(printable(f"Wrote {out}"))
