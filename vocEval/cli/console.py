"""Results go to stdout, and everything else to stderr."""

import errno
import io
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

from vocEval.output.text import Record, printable, to_json

# How a write fails when nobody reads it any more. Windows reports a closed pipe as EINVAL.
_NO_READER = (errno.EPIPE, errno.EINVAL, errno.EBADF)


def show(args: Namespace, record: Callable[[], Record], text: Callable[[], str]) -> None:
    """Print the JSON, in ASCII so that it survives any console, or the text."""
    print(to_json(record(), ascii_only=True) if args.json else text())


def complain(level: str, message: str) -> None:
    """Print a warning or an error."""
    print(f"{level}: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


class ForgivingStream:
    """A standard stream whose failure does not end the command, which may still have files to write.

    Attributes:
        failure: Why text was lost, such as a full disk. It stays empty if the reader just left, as `head` does.
    """

    def __init__(self, stream: TextIO | None) -> None:
        # Python has None for a stream that was closed when it started.
        self._stream = stream or io.StringIO()
        self.failure = ""
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # A console may lack the letters of a name.

    def write(self, text: str) -> int:
        """Write the text, or drop it."""
        with self._forgiving():
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        """Send what was written, or drop it."""
        with self._forgiving():
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno not in _NO_READER:
                self.failure = error.strerror or str(error)
            # The rest goes nowhere, so that Python's own flush at exit does not fail again.
            with open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def forgiving_streams() -> Iterator[ForgivingStream]:
    """Make stdout and stderr forgiving for a while, and give the former."""
    stdout, stderr = ForgivingStream(sys.stdout), ForgivingStream(sys.stderr)
    with redirect_stdout(stdout), redirect_stderr(stderr):
        try:
            yield stdout
        finally:
            stdout.flush()
            stderr.flush()
