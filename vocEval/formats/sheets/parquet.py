"""Parquet."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from vocEval.core.arrays import Floats
from vocEval.errors import InputError
from vocEval.formats.problems import Problems
from vocEval.formats.sheets.cells import Cells, Chooser, Sheet, no_header
from vocEval.parsing import arrow

_SHARE = 1 << 19  # rows
_ROWS_AT_A_TIME = 1 << 17


@dataclass
class _Parquet(Sheet):
    groups: list[tuple[int, int, int]]  # each row group's number, first row and size
    constants: dict[str, str]  # the columns that folders such as `class=dog` stand for

    def shares(self) -> Sequence[Sheet]:
        shares: dict[int, list[tuple[int, int, int]]] = {}
        for group in self.groups:
            shares.setdefault(group[1] // _SHARE, []).append(group)
        return [replace(self, groups=groups) for groups in shares.values()]

    def read(self, problems: Problems) -> Iterator[Cells]:
        if not self.groups:
            return
        names = {role: self.header[column] for role, column in self.columns.items()}
        first = self.groups[0][1]
        with _opened(self.path) as file:
            numbers = [group[0] for group in self.groups]
            for batch in file.iter_batches(
                _ROWS_AT_A_TIME, numbers, list({*names.values()} - {*self.constants}), use_threads=False
            ):
                columns = {role: self._column(batch, name) for role, name in names.items()}
                yield Cells(
                    {role: _as_names(column) for role, column in columns.items() if role in self.text},
                    {role: _as_numbers(column) for role, column in columns.items() if role not in self.text},
                    partial(self._place, first),
                )
                first += len(batch)

    def _column(self, batch: Any, name: str) -> arrow.Column:
        if name not in self.constants:
            return batch.column(name)
        code = arrow.from_numpy(np.zeros(len(batch), np.int32))
        return pa.DictionaryArray.from_arrays(code, arrow.strings([self.constants[name]]))

    def _place(self, first: int, row: int) -> str:
        return f"{self.path}, row {first + row + 1:,}"


def open_parquet(path: str, choose: Chooser, text: Collection[str], expected: str) -> Sheet:
    """Read the schema."""
    with _opened(path) as file:
        schema = file.schema_arrow
        header = schema.names
        sizes = [file.metadata.row_group(number).num_rows for number in range(file.num_row_groups)]
    folders = takewhile(lambda name: "=" in name, reversed(Path(path).parts[:-1]))
    constants = {
        key: unquote(value) for key, _, value in (name.partition("=") for name in folders) if key not in header
    }
    integers = [name for name, kind in zip(header, schema.types, strict=True) if pa.types.is_integer(kind)]
    header = [*header, *constants]
    columns = choose(header)
    if columns is None:
        raise no_header(path, header, expected)
    whole = [role for role in columns if role in text and header[columns[role]] in integers]
    starts = np.cumsum([0, *sizes]).tolist()
    groups = [(number, starts[number], size) for number, size in enumerate(sizes) if size]
    return _Parquet(path, header, columns, text, whole, groups, constants)


@contextmanager
def _opened(path: str) -> Iterator[pyarrow.parquet.ParquetFile]:
    with open(path, "rb") as file:
        try:
            yield pyarrow.parquet.ParquetFile(file)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(f"{path} cannot be read as Parquet with text and number columns: {error}") from None


def _as_names(column: arrow.Column) -> arrow.Column:
    coded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    coded = coded.cast(arrow.NAME)
    coded.validate(full=True)
    return coded


def _as_numbers(column: arrow.Column) -> Floats:
    if pa.types.is_floating(column.type):
        return arrow.to_numpy(column, f"f{column.type.bit_width // 8}")
    return arrow.to_numpy(column.cast(pa.float64(), safe=False), np.float64)
