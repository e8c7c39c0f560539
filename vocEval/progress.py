"""A progress bar for long work. It is off until the command line turns it on, on a terminal."""

import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

# Work that takes fewer seconds than this gets no bar, and does not pay for importing tqdm.
_PATIENCE = 0.5

enabled = False


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`, with a bar on stderr once they have taken a while."""
    rest = iter(items)
    deadline = time.monotonic() + _PATIENCE
    for done, item in enumerate(rest, 1):
        yield item
        if enabled and time.monotonic() > deadline:
            from tqdm import tqdm

            yield from tqdm(rest, desc=description, total=total, initial=done, leave=False)
            return
