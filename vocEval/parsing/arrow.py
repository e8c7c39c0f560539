"""Move columns between pyarrow and NumPy through their buffers.

pyarrow's own conversions import pandas wherever it is installed, which takes longer than a whole run.
"""

from collections.abc import Iterator, Mapping, Sequence, Sized
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from vocEval.core.arrays import Flags, Floats, Ints, in_threads, offsets
from vocEval.parsing.categorical import Categorical
from vocEval.parsing.numbers import NUMBER

Column: TypeAlias = Any  # a pyarrow array or chunked array; pyarrow has no type stubs

CODED = pa.dictionary(pa.int32(), pa.string())
POOL = pa.system_memory_pool()  # The default pool first clears tens of megabytes for each thread.
_MANY_STRINGS = 100_000  # From so many up, pyarrow's hash table outgrows the CPU's cache.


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
        if chunk.null_count:
            part = np.where(_bits(valid, chunk), part, missing).astype(dtype)
        parts.append(part)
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
    sizes = np.fromiter(map(len, pieces), np.intp, len(pieces))
    return slices(text.encode(errors="backslashreplace"), offsets(sizes))


class Strings(Sequence[str]):
    """An array of strings that become Python objects only when they are looked at.

    Each of a thousand result files may name most of the images. Their names are merged before anyone looks.
    """

    def __init__(self, array: Column) -> None:
        self.array = array

    @cached_property
    def _list(self) -> list[str]:
        return list(self.array.to_pylist())

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self._list[index]

    def __iter__(self) -> Iterator[str]:
        return iter(self._list)


def cuts_of(array: Column) -> Ints:
    """Where each string of an array starts among its bytes, and where the last one ends."""
    return np.frombuffer(array.buffers()[1], np.int32, len(array) + 1, 4 * array.offset)


def has_empty(values: Sequence[str]) -> bool:
    """Whether one of some strings is empty. `Strings` are not decoded for that."""
    if isinstance(values, Strings):
        return not np.diff(cuts_of(values.array)).all()
    return "" in values


def to_categorical(column: Column) -> Categorical:
    """A column of strings as a `Categorical`. A null is the empty string."""
    if column.null_count:
        column = column.cast(pa.string()).fill_null(strings([""])[0])
    coded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    parts = chunks(coded)
    if not parts:
        return Categorical([], np.zeros(0, np.int32))
    if len(parts) > 1:
        parts = pa.chunked_array(parts).unify_dictionaries().chunks
    indices = pa.chunked_array([part.indices for part in parts])
    return Categorical(Strings(parts[0].dictionary), to_numpy(indices, np.int32))


def unify(lists: Sequence[Sequence[str]]) -> tuple[Strings, list[Ints]]:
    """`categorical.unify`, by a hash table."""
    first, *others = (values.array if isinstance(values, Strings) else strings(values) for values in lists)
    if len(first) < _MANY_STRINGS:
        return _unified([first, *others])
    from vocEval.parsing.string_index import StringIndex

    # Most values of the other lists are among the first's, where the index finds them. The rest go to pyarrow.
    codes = list(in_threads(StringIndex(first).find, others))
    missed = [array.filter(from_numpy(code < 0)) for array, code in zip(others, codes, strict=True)]
    values, (own, *codes_of_missed) = _unified([first, *missed])
    for code, late in zip(codes, codes_of_missed, strict=True):
        is_missed = code < 0
        code[:] = own.take(code)
        code[is_missed] = late
    return values, [own, *codes]


def _unified(arrays: Sequence[Column]) -> tuple[Strings, list[Ints]]:
    coded = []
    for array in arrays:
        code = from_numpy(np.arange(len(array), dtype=np.int32))
        coded.append(pa.DictionaryArray.from_arrays(code, array, safe=False))
    unified = pa.chunked_array(coded).unify_dictionaries(POOL).chunks
    return Strings(unified[0].dictionary), [to_numpy(part.indices, np.int32) for part in unified]


def read_csv(data: Any, separator: str, width: int, types: Mapping[int, Any], *, quotes: bool) -> Any:
    """Some columns of text whose lines all have `width` cells; None if a line or a cell does not fit."""
    import pyarrow.csv

    named = {str(column): kind for column, kind in types.items()}
    try:
        return pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(width))), use_threads=False, block_size=len(data) + 1
            ),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char='"' if quotes else False),
            pyarrow.csv.ConvertOptions(
                column_types=named, include_columns=list(named), null_values=[], check_utf8=False
            ),
            memory_pool=POOL,
        )
    except pa.ArrowInvalid:
        return None


def parse_numbers(cells: Column) -> Floats:
    """Numbers from trimmed text, with `nan` for a cell that is not one. A comma is a decimal mark."""
    import pyarrow.compute as pc

    try:
        return to_numpy(cells.cast(pa.float64()), np.float64)
    except pa.ArrowInvalid:
        cells = pc.replace_substring(cells, ",", ".")
        if not pc.all(pc.string_is_ascii(cells)).as_py():  # A Chinese keyboard may type full-width digits.
            cells = pc.utf8_normalize(cells, "NFKC")
        good = to_numpy(pc.match_substring_regex(cells, f"^{NUMBER}$"), bool, False)
        values = np.full(len(cells), np.nan)
        values[good] = to_numpy(cells.filter(from_numpy(good)).cast(pa.float64()), np.float64)
        return values
