"""Read chosen columns of a table, CSV or Parquet, a block of rows at a time."""

from collections.abc import Collection

from vocEval.formats.folders import PARQUET_SUFFIXES
from vocEval.formats.sheets.cells import Cells, Chooser, Sheet

__all__ = ["Cells", "Sheet", "open_sheet"]


def open_sheet(path: str, encoding: str | None, choose: Chooser, text: Collection[str], expected: str) -> Sheet:
    """Find a table's header.

    Args:
        choose: Given a row of names, the column of each role, or None if that is not the header.
        text: The roles that are read as text. The others are numbers.
        expected: The columns, for a message when they are not found.
    """
    if path.lower().endswith(PARQUET_SUFFIXES):
        from vocEval.formats.sheets.parquet import open_parquet

        return open_parquet(path, choose, text, expected)
    from vocEval.formats.sheets.delimited import open_delimited

    return open_delimited(path, encoding, choose, text, expected)
