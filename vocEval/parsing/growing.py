"""Columns that rows are appended to, for inputs whose length is known only once they have been read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_ROOM = 1 << 26  # rows. A guess may be far too high, and the system refuses to promise more than it has.
_GROWTH = 1.03  # The steps are small, because resizing fills the new rows with zeros and so takes their memory.


class GrowingArray:
    """An array that grows in place. It takes its type and its width from the first rows.

    Args:
        room: A generous guess at the number of rows. Room that is never written to costs nothing, and one large array
            fills faster than a growing one.

    >>> numbers = GrowingArray()
    >>> numbers.append(np.array([1, 2]))
    >>> numbers.append(np.array([3]))
    >>> numbers.finish().tolist()
    [1, 2, 3]
    """

    def __init__(self, room: int = 0) -> None:
        self._room = min(room, _MOST_ROOM)
        self._array: NDArray[Any] = np.zeros(0)
        self._is_borrowed = True  # The first rows are not copied unless more follow.
        self.length = 0

    def append(self, rows: NDArray[Any]) -> None:
        """Add some rows to the end."""
        end = self.length + len(rows)
        if not self.length:
            self._array = rows
        elif len(rows):
            self._make_room(end)
            self._array[self.length : end] = rows
        self.length = end

    def finish(self) -> NDArray[Any]:
        """The rows, as an array that can be written to. Nothing may be appended afterwards."""
        if self._is_borrowed:
            return np.require(self._array, requirements=["C_CONTIGUOUS", "WRITEABLE"])
        self._resize(self.length)
        return self._array

    def _make_room(self, rows: int) -> None:
        if self._is_borrowed:
            first = self._array
            self._array = np.empty((max(rows, self._room), *first.shape[1:]), first.dtype)
            self._array[: len(first)] = first
            self._is_borrowed = False
        elif rows > len(self._array):
            self._resize(int(rows * _GROWTH))

    def _resize(self, rows: int) -> None:
        # No view of the array exists before `finish`, so it is safe to let it move.
        self._array.resize((rows, *self._array.shape[1:]), refcheck=False)


class GrowingTable:
    """Named columns. Rows that lack a column get its value in `blanks`, or else 0 or an empty text."""

    def __init__(self, blanks: Mapping[str, object] | None = None, room: int = 0) -> None:
        self._room = room
        self._blanks = blanks or {}
        self._columns: dict[str, GrowingArray] = {}
        self._samples: dict[str, NDArray[Any]] = {}
        self._length = 0

    def append(self, columns: Mapping[str, NDArray[Any]], rows: int) -> None:
        """Add so many rows to the end."""
        for name, column in columns.items():
            if name not in self._columns:
                self._columns[name], self._samples[name] = GrowingArray(self._room), column[:0].copy()
                self._columns[name].append(self._blank(name, self._length))
        for name, growing in self._columns.items():
            growing.append(columns[name] if name in columns else self._blank(name, rows))
        self._length += rows

    def finish(self) -> dict[str, NDArray[Any]]:
        """The columns. Nothing may be appended afterwards."""
        return {name: growing.finish() for name, growing in self._columns.items()}

    def _blank(self, name: str, rows: int) -> NDArray[Any]:
        sample = self._samples[name]
        value = self._blanks.get(name, "" if sample.dtype == object else 0)
        return np.full((rows, *sample.shape[1:]), value, sample.dtype)
