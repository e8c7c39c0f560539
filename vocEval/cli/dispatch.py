"""Parse a command line, run its subcommand, and turn what goes wrong into a message and an exit status."""

import argparse
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module

import vocEval
from vocEval import progress
from vocEval.cli.arguments import gather_thresholds
from vocEval.cli.console import complain, forgiving_streams
from vocEval.errors import DataWarning, InputError

_BAD_INPUT = 2
# argparse makes a formatter for each argument that is added. One that has a width imports nothing to find it.
_WHILE_BUILDING = partial(argparse.HelpFormatter, width=120)


def build_parser(commands: Sequence[str]) -> argparse.ArgumentParser:
    """The parser of these subcommands."""
    parser = argparse.ArgumentParser(
        prog="voceval",
        description="Score object detectors the PASCAL VOC way.",
        epilog="example: voceval eval VOCdevkit/VOC2007 results",
        formatter_class=_WHILE_BUILDING,
    )
    parser.add_argument("--version", action="version", version=f"vocEval {vocEval.__version__}")
    subparsers = parser.add_subparsers(metavar="COMMAND", required=True)
    for name in commands:
        command = import_module(f"vocEval.cli.{name}")
        subparser = subparsers.add_parser(
            name,
            help=command.SUMMARY,
            description=command.SUMMARY[0].upper() + command.SUMMARY[1:] + ".",
            epilog=f"example:\n  {command.EXAMPLE}",
            formatter_class=_WHILE_BUILDING,
        )
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run)
        subparser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.formatter_class = argparse.HelpFormatter
    return parser


def run_command(commands: Sequence[str], argv: Sequence[str]) -> int:
    """Run the subcommand that `argv` names, print its warnings after its results, and return its exit status."""
    if argv and argv[0] in commands:
        commands = argv[:1]  # Building the other subcommands' parsers would take a noticeable part of a short run.
    with forgiving_streams() as stdout:
        args = build_parser(commands).parse_args(gather_thresholds(argv))
        progress.enabled = sys.stderr.isatty()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            status, failure = _run(args)
        stdout.flush()
        if stdout.failure and not failure:
            status, failure = _BAD_INPUT, f"the results could not be printed: {stdout.failure}."
        for message in dict.fromkeys(str(warning.message) for warning in caught):
            complain("warning", message)
        if failure:
            complain("error", failure)
    return status


def _run(args: argparse.Namespace) -> tuple[int, str]:
    """The subcommand's exit status, and its error message if it has one."""
    try:
        with _backend_set_aside(needs_window=getattr(args, "show", False)):
            return args.run(args) or 0, ""
    except InputError as error:
        return _BAD_INPUT, str(error)
    except OSError as error:
        remedy = "Check the path, its permissions and the disk."
        if isinstance(error, PermissionError) and sys.platform == "win32":
            remedy = "If another program, such as Excel, has it open, close it there. Otherwise check its permissions."
        return _BAD_INPUT, f"{error.filename or 'a file'}: {error.strerror or error}. {remedy}"
    except MemoryError:
        remedy = "`voceval eval --scheduler` can use a cluster."
        return _BAD_INPUT, f"the input does not fit in this machine's memory. {remedy}"


@contextmanager
def _backend_set_aside(needs_window: bool) -> Iterator[None]:
    """Hide MPLBACKEND from matplotlib, whose import fails if that backend is not installed.

    Jupyter passes its own backend to every `!command`, also to those of another environment. Files need no backend.
    A window gets the named one if it loads, and otherwise matplotlib's choice.
    """
    backend = os.environ.pop("MPLBACKEND", "")
    try:
        if backend and needs_window:
            from matplotlib import pyplot

            with suppress(ImportError, ValueError, RuntimeError):
                pyplot.switch_backend(backend)
        yield
    finally:
        if backend:
            os.environ["MPLBACKEND"] = backend
