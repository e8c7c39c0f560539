"""The `voceval` command. Each subcommand is a module that parses, calls and prints.

Those modules import the library only when they run, so that `--help` is instant. This file imports even less,
because Ctrl-C gives a traceback until `main` has started.
"""

import gc
import os
import signal
import sys
from collections.abc import Sequence

# The modules of this package that are subcommands, in the order of --help.
_COMMANDS = (
    "eval",
    "reval",
    "check",
    "analyze",
    "compare",
    "reconcile",
    "report",
    "audit",
    "binary",
    "classify",
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 0, 1 for a score that fails a given test, or 2 for bad input."""
    try:
        from vocEval.cli.dispatch import run_command

        return run_command(_COMMANDS, sys.argv[1:] if argv is None else argv)
    except KeyboardInterrupt:
        return _interrupted()


def script(argv: Sequence[str] | None = None) -> int:
    """`main` for a process that ends with it, and whose settings are therefore ours to change."""
    interrupts = []

    def interrupt(number: int, frame: object) -> None:
        interrupts.append(number)
        raise KeyboardInterrupt

    # A shell starts its background jobs with Ctrl-C ignored, and they should stay so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    # Nothing here multiplies large matrices, and starting the BLAS threads slows NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Large arrays are used only a few times. In a virtual machine, fresh huge pages cost more than they save.
    os.environ.setdefault("NUMPY_MADVISE_HUGEPAGE", "0")
    # The collector would only rescan the objects that importing makes, and all of them again at exit.
    gc.set_threshold(200_000)
    try:
        return main(argv)
    except Exception:
        # A compiled module that is interrupted while it loads raises an error of its own, such as ImportError.
        if interrupts:
            return _interrupted()
        raise
    finally:
        gc.freeze()


def _interrupted() -> int:
    """Say that Ctrl-C ended the command, and return the shell's status for that."""
    if sys.stderr:
        print("error: interrupted", file=sys.stderr)
    return 130
