"""The `voceval` command. Each subcommand is a module that parses, calls and prints.

Those modules import the library only when they run, so that `--help` is instant.
"""

import argparse
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

import vocEval
from vocEval import progress
from vocEval.cli import analyze, binary, check, classify, compare, eval, report, reval
from vocEval.cli.arguments import gather_thresholds
from vocEval.cli.console import complain
from vocEval.errors import DataWarning, InputError

_COMMANDS = (eval, reval, check, analyze, compare, report, binary, classify)


def build_parser() -> argparse.ArgumentParser:
    """The parser of all subcommands."""
    parser = argparse.ArgumentParser(
        prog="voceval",
        description="Score object detectors the PASCAL VOC way.",
        epilog="example: voceval eval VOCdevkit/VOC2007 results",
    )
    parser.add_argument("--version", action="version", version=f"vocEval {vocEval.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for command in _COMMANDS:
        sub = commands.add_parser(
            command.__name__.rpartition(".")[2],
            help=command.SUMMARY,
            description=command.SUMMARY[0].upper() + command.SUMMARY[1:] + ".",
            epilog=f"example:\n  {command.EXAMPLE}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        command.add_arguments(sub)
        sub.set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 0, or 2 for bad input."""
    # Nothing here multiplies matrices, and starting the BLAS threads slows NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console that lacks a name's letters must not end the run
            stream.reconfigure(errors="backslashreplace")
    args = build_parser().parse_args(gather_thresholds(sys.argv[1:] if argv is None else argv))
    progress.enabled = sys.stderr.isatty()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        status, failure = _run(args)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        complain("warning", message)
    if failure:
        complain("error", failure)
    return status


def script(argv: Sequence[str] | None = None) -> int:
    """`main`, for a process that ends with it."""
    # The collector would only rescan the objects that importing makes, and all of them again at exit.
    gc.set_threshold(200_000)
    status = main(argv)
    gc.freeze()
    return status


def _run(args: argparse.Namespace) -> tuple[int, str]:
    try:
        status = args.run(args) or 0
        sys.stdout.flush()
    except InputError as error:
        return 2, str(error)
    except BrokenPipeError:  # as under `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1, ""
    except OSError as error:
        return (
            2,
            f"{error.filename or 'a file'}: {error.strerror or error}. Check the path, its permissions and the disk.",
        )
    except MemoryError:
        return (2, "the input does not fit in this machine's memory. `voceval eval --scheduler` can use a cluster.")
    except KeyboardInterrupt:
        return 130, "interrupted"
    return status, ""
