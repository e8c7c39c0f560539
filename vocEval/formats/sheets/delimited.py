"""CSV and its relatives, as programs and spreadsheets save them."""

import csv
import io
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from vocEval.core.arrays import Floats, Ints
from vocEval.errors import InputError, quoted
from vocEval.formats.decimals import has_decimal_commas
from vocEval.formats.problems import SHOWN, Problems, Refusal
from vocEval.formats.sheets.cells import Cells, Chooser, Sheet, no_header
from vocEval.formats.text import BLOCK_SIZE, Block, read_blocks
from vocEval.formats.titles import MOST_TITLE_LINES
from vocEval.parsing import arrow

_DELIMITERS = ",;\t|， "
_TOP = 1 << 16  # characters in which the header must stand


@dataclass
class _Delimited(Sheet):
    encoding: str | None
    delimiter: str
    header_line: int
    header_text: str

    def read(self, problems: Problems) -> Iterator[Cells]:
        for block in self._blocks():
            data = block.data
            if block.first_line == 1:  # lines are blanked, not removed, so that the others keep their numbers
                data = b"\n" * self.header_line + data.split(b"\n", self.header_line)[-1]
            # Tables joined with `cat` repeat the header.
            data = data.replace(b"\n%s\n" % self.header_text.encode(), b"\n\n")
            if self.delimiter == " ":
                data = _single_spaces(data)
            elif self.delimiter == "，":
                data = data.replace("，".encode(), b",")
            if not data.isspace():
                yield self._parse(block._replace(data=data), problems)

    @property
    def _separator(self) -> str:
        return "," if self.delimiter == "，" else self.delimiter

    def _blocks(self) -> Iterator[Block]:
        """Blocks that do not end inside a quoted cell."""
        held = None
        for block in read_blocks(self.path, self.encoding):
            held = block if held is None else held._replace(data=held.data + block.data)
            if b'"' not in held.data or held.data.count(b'"') % 2 == 0 or len(held.data) > 16 * BLOCK_SIZE:
                yield held
                held = None
        if held is not None:
            yield held

    def _parse(self, block: Block, problems: Problems) -> Cells:
        # Rows may all end in a separator that the header lacks, or the other way round.
        sample = [cells for _, cells in islice(self._records(block), 20) if not _is_blank(cells)]
        width = len(self.header)
        if sample and all(len(cells) == len(sample[0]) for cells in sample):
            common = min(width, len(sample[0]))
            if not any(cell.strip() for cells in (self.header, *sample) for cell in cells[common:]):
                width = len(sample[0])
        try:
            table = self._table(block.data, width, pa.float64(), None)
            numbers = {role: arrow.to_numpy(table[role], np.float64) for role in self.columns if role not in self.text}
        except pa.ArrowInvalid:
            table = self._untidy_table(block, width, problems)
            numbers = {role: table[role] for role in self.columns if role not in self.text}
            numbers = dict(zip(numbers, self._numbers(list(numbers.values())), strict=True))
        text = {role: table[role] for role in self.columns if role in self.text}
        cells = Cells(text, numbers, partial(self._place, block, width, None))

        blank = np.logical_and.reduce([np.isnan(column) for column in numbers.values()])
        if not blank.any():
            return cells
        for role in text:
            blank &= cells.names(role).where(lambda name: not name)
        kept = arrow.from_numpy(~blank)
        return Cells(
            {role: column.filter(kept) for role, column in text.items()},
            {role: column[~blank] for role, column in numbers.items()},
            partial(self._place, block, width, np.flatnonzero(~blank)),
        )

    def _table(self, data: bytes, width: int, number_type: Any, on_bad_row: Any) -> dict[str, arrow.Column]:
        types = {str(column): arrow.NAME if role in self.text else number_type for role, column in self.columns.items()}
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(width))), block_size=1 << 19, use_threads=on_bad_row is None
            ),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator, newlines_in_values=b'"' in data, invalid_row_handler=on_bad_row
            ),
            pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[""]),
        )
        return {role: table.column(str(column)) for role, column in self.columns.items()}

    def _untidy_table(self, block: Block, width: int, problems: Problems) -> dict[str, arrow.Column]:
        """The table with its numbers as text, without the rows that have too few or too many cells."""
        bad = 0

        def on_bad_row(row: Any) -> str:
            nonlocal bad
            bad += not _is_blank(row.text.split(self._separator))
            return "skip"

        try:
            table = self._table(block.data, width, pa.string(), on_bad_row)
        except pa.ArrowInvalid as error:
            raise Refusal(
                "A table cannot be split into cells. Check its quotes.", f"{self.path}: {error}"[:300]
            ) from None
        places = (
            self._describe(line, cells)
            for line, cells in self._records(block)
            if len(cells) != width and not _is_blank(cells)
        )
        kind = f"A row is cut short, or has more cells than the header's {width}. Complete it, or quote its commas."
        problems.add(kind, islice(places, SHOWN), bad, fatal=True)
        return table

    def _numbers(self, columns: list[arrow.Column]) -> list[Floats]:
        import pyarrow.compute as pc

        columns = [pc.utf8_trim(column, ' \t\xa0\u3000"') for column in columns]
        with_comma = (column.filter(pc.match_substring(column, ",")).slice(0, 200) for column in columns)
        if has_decimal_commas([cell for column in with_comma for cell in column.to_pylist()], self.path):
            columns = [pc.replace_substring(column, ",", ".") for column in columns]
        return [arrow.parse_numbers(column) for column in columns]

    def _records(self, block: Block) -> Iterator[tuple[int, list[str]]]:
        """Each record with its line number. Slow, and so only for samples and messages."""
        reader = csv.reader(io.TextIOWrapper(io.BytesIO(block.data), "utf-8"), delimiter=self._separator)
        try:
            for cells in reader:
                if cells:
                    yield block.first_line + reader.line_num - 1, cells
        except csv.Error as error:
            raise InputError(f"{self.path}, line {block.first_line + reader.line_num - 1}: {error}") from None

    def _place(self, block: Block, width: int, kept: Ints | None, row: int) -> str:
        records = (record for record in self._records(block) if len(record[1]) == width)
        found = next(islice(records, row if kept is None else int(kept[row]), None), None)
        return self._describe(*found) if found else self.path

    def _describe(self, line: int, cells: list[str]) -> str:
        return f"{self.path}, line {line}: {quoted(self._separator.join(cells))}"


def open_delimited(path: str, encoding: str | None, choose: Chooser, text: Collection[str], expected: str) -> Sheet:
    """Find the header below any title, and the separator that makes it one."""
    first = next(read_blocks(path, encoding), None)
    lines = first.data[:_TOP].decode(errors="ignore").split("\n")[:MOST_TITLE_LINES] if first else []
    widest: list[str] = []
    for number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            tidy = " ".join(line.split()) if delimiter == " " else line
            header = next(csv.reader([tidy], delimiter=delimiter, skipinitialspace=True), [])
            try:
                columns = choose(header)
            except InputError as error:
                if delimiter != " ":  # a title may repeat a word
                    raise InputError(f"{path}, line {number}: {error}") from None
                continue
            if columns is not None:
                return _Delimited(path, header, columns, text, (), encoding, delimiter, number, line)
            widest = header if len(header) > len(widest) and number <= 3 else widest
    raise no_header(path, widest, expected)


def _single_spaces(data: bytes) -> bytes:
    """Aligned columns, with one space between them and none around."""
    data = data.replace(b"\t", b" ")
    while b"  " in data:
        data = data.replace(b"  ", b" ")
    return data.replace(b"\n ", b"\n").replace(b" \n", b"\n").removeprefix(b" ")


def _is_blank(cells: list[str]) -> bool:
    """An empty row, or a comment."""
    return not any(cell.strip() for cell in cells) or cells[0].startswith("# ")
