"""Move columns between pyarrow and NumPy through their buffers.

pyarrow's own conversions import pandas wherever it is installed, which takes longer than a whole run.
"""

import re
from collections.abc import Sequence, Sized
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from vocEval.core.arrays import Flags, Floats, Ints, offsets
from vocEval.parsing.categorical import Categorical

Column: TypeAlias = Any  # a pyarrow array or chunked array; pyarrow has no type stubs

NAME = pa.dictionary(pa.int32(), pa.string())
NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_IS_NUMBER = re.compile(NUMBER, re.ASCII)


def is_number(text: str) -> bool:
    """Whether `text` is a plain, finite number."""
    return _IS_NUMBER.fullmatch(text) is not None


def chunks(column: Column) -> list[Column]:
    """The arrays that a column consists of, without the empty ones."""
    return [chunk for chunk in getattr(column, "chunks", [column]) if len(chunk)]


def _bits(buffer: Any, chunk: Column) -> Flags:
    bits = np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little")
    return bits[chunk.offset : chunk.offset + len(chunk)].view(bool)


def to_numpy(column: Column, dtype: DTypeLike, missing: float = np.nan) -> NDArray[Any]:
    """A column whose values are stored as `dtype`, with `missing` for its nulls."""
    parts = []
    for chunk in chunks(column):
        valid, data = chunk.buffers()[:2]
        if dtype is bool:
            part: NDArray[Any] = _bits(data, chunk)
        else:
            part = np.frombuffer(data, dtype, len(chunk), chunk.offset * np.dtype(dtype).itemsize)
        parts.append(np.where(_bits(valid, chunk), part, missing).astype(dtype) if chunk.null_count else part)
    return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, dtype), *parts])


def from_numpy(values: NDArray[Any], valid: Flags | None = None) -> Column:
    """An array of numbers or booleans as a column, with nulls where it is not `valid`."""
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    mask = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [mask, pa.py_buffer(data)])


def slices(data: bytes, cuts: Ints) -> Column:
    """The pieces of UTF-8 text between consecutive cuts, uncopied."""
    buffers = [None, pa.py_buffer(cuts.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), max(len(cuts) - 1, 0), buffers)


def strings(values: Sequence[str]) -> Column:
    """Python strings as a column."""
    text = "".join(values)
    pieces: Sequence[Sized] = values if text.isascii() else [one.encode(errors="backslashreplace") for one in values]
    return slices(text.encode(errors="backslashreplace"), offsets(np.fromiter(map(len, pieces), np.intp, len(pieces))))


def cuts(column: Column) -> tuple[NDArray[np.uint8], Ints]:
    """The reverse of `slices`: an array of strings as its bytes, and where each string starts and the last ends."""
    _, bounds, data = column.buffers()
    if not len(column):
        return np.zeros(0, np.uint8), np.zeros(1, np.int32)
    return np.frombuffer(data or b"", np.uint8), np.frombuffer(bounds, np.int32, len(column) + 1, 4 * column.offset)


def to_names(column: Column) -> Categorical:
    """A column of strings as `Categorical`; a null has the code -1."""
    coded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    if not len(coded):
        return Categorical([], np.zeros(0, np.int32))
    unified = pa.chunked_array(chunks(coded)).unify_dictionaries()
    code = to_numpy(pa.chunked_array([chunk.indices for chunk in unified.chunks]), np.int32, -1)
    return Categorical(unified.chunk(0).dictionary.to_pylist(), code)


def parse_numbers(cells: Column) -> Floats:
    """Numbers from trimmed text, with `nan` for a cell that is not one."""
    import pyarrow.compute as pc

    try:
        return to_numpy(cells.cast(pa.float64()), np.float64)
    except pa.ArrowInvalid:
        if not pc.all(pc.string_is_ascii(cells)).as_py():  # a Chinese keyboard's full-width digits
            cells = pc.utf8_normalize(cells, "NFKC")
        good = to_numpy(pc.match_substring_regex(cells, f"^{NUMBER}$"), bool, False)
        values = np.full(len(cells), np.nan)
        values[good] = to_numpy(cells.filter(from_numpy(good)).cast(pa.float64()), np.float64)
        return values
