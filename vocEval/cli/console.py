"""Results go to stdout, and everything else to stderr."""

import sys
from argparse import Namespace
from collections.abc import Callable

from vocEval.output.text import Record, printable, to_json


def show(args: Namespace, record: Callable[[], Record], text: Callable[[], str]) -> None:
    """Print the JSON, in ASCII so that it survives any console, or the text."""
    print(to_json(record(), ascii_only=True) if args.json else text())


def complain(level: str, message: str) -> None:
    """Print a warning or an error."""
    print(f"{level}: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
