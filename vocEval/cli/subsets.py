"""The arguments for slices of the images, for groups of classes, and for a paper's table."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from vocEval.errors import InputError

if TYPE_CHECKING:
    from vocEval.core.tables import GroundTruth


def add_slices(parser: ArgumentParser) -> None:
    """--slices."""
    parser.add_argument(
        "--slices",
        metavar="FILE",
        help="a table of images and attributes, for a score of each value (default: folders)",
    )


def add_groups(parser: ArgumentParser) -> None:
    """--groups."""
    parser.add_argument(
        "--groups", metavar="FILE", help="groups of classes, such as base and novel, for a mean of each"
    )


def add_format(parser: ArgumentParser) -> None:
    """--format."""
    parser.add_argument("--format", choices=("markdown", "latex", "csv"), help="print only a paper's table, in percent")


def check_format(args: Namespace) -> None:
    """Refuse two ways of printing at once."""
    if args.format and args.json:
        raise InputError("--format and --json each replace the text. Give one of them; --out writes the JSON too.")


def read_subsets(args: Namespace, truth: "GroundTruth") -> dict[str, Any]:
    """The keyword arguments `slices` and `groups` of `analyze` and `compare`, from the files that were given."""
    subsets: dict[str, Any] = {"slices": None, "groups": None}
    if getattr(args, "slices", None):
        from vocEval.loading.slices import read_slices

        subsets["slices"] = read_slices(args.slices, truth, args.encoding)
    if args.groups:
        from vocEval.loading.groups import read_groups

        subsets["groups"] = read_groups(args.groups, truth, args.encoding)
    return subsets
