"""The `voceval` command. Each subcommand is a module that parses, calls and prints.

Those modules import the library only when they run, so that `--help` is instant. This file imports even less,
because Ctrl-C gives a traceback until `main` has started.
"""

import atexit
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
    _tune_for_a_short_run()
    statuses: list[int] = []
    atexit.register(_leave_quickly, statuses)  # It is registered before any library's handler, so it runs after them.
    try:
        statuses.append(main(argv))
        return statuses[0]
    except Exception:
        # A compiled module that is interrupted while it loads raises an error of its own, such as ImportError.
        if interrupts:
            return _interrupted()
        raise


def _tune_for_a_short_run() -> None:
    """Change Python's and the libraries' defaults where they suit a long program better."""
    # Nothing here multiplies large matrices, and starting the BLAS threads slows NumPy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # The collector would only rescan the objects that importing makes.
    gc.set_threshold(200_000)
    # The threads that parse need the interpreter only for moments, and should not wait 5 ms for each.
    sys.setswitchinterval(0.0005)
    # Once it has freed a block this large, glibc reuses smaller ones instead of fetching fresh pages for each.
    # See the dynamic mmap threshold in mallopt(3). The block is never written to, so it costs nothing.
    bytes(30 << 20)


def _leave_quickly(statuses: list[int]) -> None:
    """End a command that has finished without taking its modules apart, which is a twentieth of a short run."""
    if statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(statuses[0])


def _interrupted() -> int:
    """Say that Ctrl-C ended the command, and return the shell's status for that."""
    if sys.stderr:
        print("error: interrupted", file=sys.stderr)
    return 130
