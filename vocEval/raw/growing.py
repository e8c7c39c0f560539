"""Columns that rows are appended to, for inputs whose length is known only once they have been read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


class GrowingArray:
    """An array that grows in place. It takes its type and its width from the first rows.

    >>> numbers = GrowingArray()
    >>> numbers.append(np.array([1, 2]))
    >>> numbers.append(np.array([3]))
    >>> numbers.finish().tolist()
    [1, 2, 3]
    """

    def __init__(self) -> None:
        self._array: NDArray[Any] = np.zeros(0)
        self.length = 0

    def append(self, rows: NDArray[Any]) -> None:
        """Copy some rows to the end."""
        end = self.length + len(rows)
        if not self.length:
            self._array = np.array(rows, order="C")
        else:
            if end > len(self._array):
                self._resize(end + end // 32)
            self._array[self.length : end] = rows
        self.length = end

    def finish(self) -> NDArray[Any]:
        """The rows. Nothing may be appended afterwards."""
        self._resize(self.length)
        return self._array

    def _resize(self, length: int) -> None:
        # No view of the array exists before `finish`, so it is safe to let it move.
        self._array.resize((length, *self._array.shape[1:]), refcheck=False)


class GrowingTable:
    """Named columns. Rows that lack a column get what an empty cell would give."""

    def __init__(self) -> None:
        self._columns: dict[str, GrowingArray] = {}
        self._samples: dict[str, NDArray[Any]] = {}
        self._length = 0

    def append(self, columns: Mapping[str, NDArray[Any]], rows: int) -> None:
        """Copy so many rows to the end."""
        for name, column in columns.items():
            if name not in self._columns:
                self._columns[name], self._samples[name] = GrowingArray(), column[:0].copy()
                self._columns[name].append(self._blank(name, self._length))
        for name, growing in self._columns.items():
            growing.append(columns[name] if name in columns else self._blank(name, rows))
        self._length += rows

    def finish(self) -> dict[str, NDArray[Any]]:
        """The columns. Nothing may be appended afterwards."""
        return {name: growing.finish() for name, growing in self._columns.items()}

    def _blank(self, name: str, rows: int) -> NDArray[Any]:
        sample = self._samples[name]
        value: object = 0
        if sample.dtype == object:
            value = ""
        elif name in ("area", "score"):
            value = np.nan
        return np.full((rows, *sample.shape[1:]), value, sample.dtype)
