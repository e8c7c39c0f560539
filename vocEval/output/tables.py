"""Write JSON, CSV and Parquet files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from vocEval.files import replacing, write_file
from vocEval.output.text import Record, spreadsheet_safe, to_json
from vocEval.parsing import arrow
from vocEval.parsing.categorical import Categorical, encode

ColumnValues: TypeAlias = Categorical | NDArray[Any]


def write_json(path: Path, record: Record) -> None:
    """Write UTF-8 JSON."""
    write_file(path, (to_json(record) + "\n").encode(errors="backslashreplace"))


def write_records(path: Path, key: str, records: Mapping[str, Mapping[str, float]]) -> None:
    """Write a CSV row for each record, with its name in the column `key`."""
    fields: Sequence[str] = list(next(iter(records.values()), ()))
    columns = {field: np.array([record[field] for record in records.values()]) for field in fields}
    write_table(path, {key: Categorical(*encode(list(records))), **columns})


def write_table(path: Path, columns: Mapping[str, ColumnValues]) -> None:
    """Write Parquet, or CSV that a spreadsheet opens safely, by the path's extension.

    `nan` is left empty, and so is -1 among whole numbers, which are all counts or rows.
    """
    parquet = path.suffix == ".parquet"
    table = pa.Table.from_arrays([_column(column, not parquet) for column in columns.values()], list(columns))
    with replacing(path) as file:
        if parquet:
            from pyarrow.parquet import write_table as write_parquet

            write_parquet(table, file)
        else:
            from pyarrow.csv import write_csv

            file.write("\ufeff".encode())  # Without this mark, Excel takes UTF-8 for the local code page.
            write_csv(table, file)


def _column(column: ColumnValues, for_spreadsheet: bool) -> arrow.Column:
    if isinstance(column, Categorical):
        names = list(map(spreadsheet_safe, column.values)) if for_spreadsheet else column.values
        code = column.code.astype(np.int32)
        return pa.DictionaryArray.from_arrays(arrow.from_numpy(code, code >= 0), arrow.strings(names))
    valid = ~np.isnan(column) if column.dtype.kind == "f" else column >= 0
    return arrow.from_numpy(column, valid)
