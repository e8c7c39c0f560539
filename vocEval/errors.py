"""The one exception and the one warning that the package raises about users' data."""

import warnings
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """The input cannot be scored. The message gives the place, the cause and the remedy."""


class DataWarning(UserWarning):
    """The input was scored, but something about it deserves a look."""


def warn(messages: Iterable[str]) -> None:
    """Issue each message as a `DataWarning`, on behalf of whoever called the public function."""
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=3)


def some(names: Sequence[object], most: int = 8) -> str:
    """List the first few of `names` for a message.

    >>> some(["a", "b", "c"], most=2)
    'a, b and 1 more'
    """
    listed = ", ".join(str(name) for name in names[:most])
    return listed if len(names) <= most else f"{listed} and {len(names) - most:,} more"


def quoted(text: str, most: int = 80) -> str:
    """Quote a piece of a user's file for a message, cut to a readable length."""
    return repr(text if len(text) <= most else text[:most] + "...")
