"""Tables in Parquet files."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from vocEval.core.arrays import Floats
from vocEval.errors import InputError
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical
from vocEval.parsing.cells import Cells
from vocEval.parsing.tables import Header

_ROWS_IN_A_PART = 1 << 19
_ROWS_AT_A_TIME = 1 << 17


def read_header(path: str) -> Header:
    """The file's own columns."""
    with _opened(path) as file:
        schema = file.schema_arrow
    return Header(schema.names, integers=[at for at, kind in enumerate(schema.types) if pa.types.is_integer(kind)])


def split_row_groups(path: str) -> list[list[int]]:
    """The file's row groups, in runs that are worth a task of their own."""
    runs: dict[int, list[int]] = {}
    for group, start in enumerate(_starts(path)[:-1]):
        runs.setdefault(start // _ROWS_IN_A_PART, []).append(group)
    return list(runs.values()) or [[]]


def read_parquet(
    path: str, header: Header, text: Collection[int], numbers: Collection[int], groups: Sequence[int] | None = None
) -> Iterator[Cells]:
    """Some columns of the consecutive row groups `groups`, or of all."""
    names = [header.names[column] for column in (*text, *numbers)]
    first = _starts(path)[groups[0]] if groups else 0
    with _opened(path) as file:
        if not file.metadata.num_rows:
            return
        for batch in file.iter_batches(_ROWS_AT_A_TIME, groups, names, use_threads=False):
            yield Cells(
                {column: _as_text(batch.column(header.names[column])) for column in text},
                {column: _as_numbers(batch.column(header.names[column])) for column in numbers},
                partial(_place, path, first),
                len(batch),
            )
            first += len(batch)


def _starts(path: str) -> list[int]:
    with _opened(path) as file:
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
    return list(np.cumsum([0, *sizes]).tolist())


def _place(path: str, first: int, row: int) -> str:
    return f"{path}, row {first + row + 1:,}"


@contextmanager
def _opened(path: str) -> Iterator[pyarrow.parquet.ParquetFile]:
    with open(path, "rb") as file:
        try:
            yield pyarrow.parquet.ParquetFile(file)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"{path} cannot be read as Parquet with text and number columns: {error}") from None


def _as_text(column: arrow.Column) -> Categorical:
    if pa.types.is_nested(column.type) or pa.types.is_binary(column.type):
        return arrow.to_categorical(arrow.strings([str(cell) for cell in column.to_pylist()]))
    coded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    coded = coded.cast(arrow.CODED)
    coded.validate(full=True)
    categorical = arrow.to_categorical(coded)
    # A stored dictionary may list values that no row has.
    return categorical.select() if pa.types.is_dictionary(column.type) else categorical


def _as_numbers(column: arrow.Column) -> Floats:
    if pa.types.is_floating(column.type):
        return arrow.to_numpy(column, f"f{column.type.bit_width // 8}")
    return arrow.to_numpy(column.cast(pa.float64(), safe=False), np.float64)
