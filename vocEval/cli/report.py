"""`voceval report`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from vocEval.cli import arguments, input_arguments, subsets
from vocEval.errors import InputError

SUMMARY = "one HTML file that shows what a detector gets wrong"
EXAMPLE = "voceval report fixtures/VOCdevkit fixtures/results/hasty fixtures/results/steady --out report.html"


def add_arguments(parser: ArgumentParser) -> None:
    """The command's arguments."""
    input_arguments.add_inputs(parser, "+")
    arguments.add_scoring(parser)
    arguments.add_threshold(parser)
    subsets.add_slices(parser)
    subsets.add_groups(parser)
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

    out = args.out
    if out.is_dir() or not out.suffix:
        out = out / "report.html"
    # No input is an HTML file, so this check also keeps the report from replacing one.
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out must be an .html file or a folder; got {out}")
    results = evaluate_inputs(args)
    images = args.images or True
    if args.no_images:
        images = False
    address = write_report(
        results,
        out,
        images=images,
        lang=args.lang,
        threshold=args.threshold,
        replicates=args.replicates,
        seed=args.seed,
        **subsets.read_subsets(args, next(iter(results.values())).truth),
    )
    for name, result in results.items():
        print(printable(f"{name}: {headline_text(result)}"))
    print(printable(f"Wrote {out}"))
    if "#" in address:
        print("To see the photographs whole, open it once with this link. The file does not say where they are.")
        print(address)
