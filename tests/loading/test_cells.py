"""Text that needs tidying gives the cells that were written."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocEval.parsing.problems import Problems
from vocEval.parsing.tables import Header, read_table
from vocEval.parsing.text import read_chunks
from vocEval.parsing.words import LineForm, read_rows

TEXT = st.from_regex(r'[a-c猫]([a-c ,;|"\n]{0,4}[a-c])?', fullmatch=True).filter(lambda text: "  " not in text)
ROWS = st.lists(st.tuples(TEXT | st.just(""), st.integers(-999, 999), TEXT | st.just("")) | st.none(), max_size=8)


def read(path, separator):
    problems = Problems()
    pieces = list(read_table([str(path)], Header(["a", "b", "c"], separator), [0, 2], [1], None, problems))
    rows = []
    for cells in pieces:
        first, last = ([column.values[code] for code in column.code] for column in cells.text.values())
        lines = [int(cells.place(row).split(", line ")[1].split(":")[0]) for row in range(cells.rows)]
        rows += zip(first, cells.numbers[1].tolist(), last, lines, strict=True)
    return rows, problems


@given(ROWS, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.sampled_from(".,"))
def test_cells_equal_those_that_were_written(tmp_path_factory, rows, separator, quoting, decimal_mark):
    text = io.StringIO()
    text.write("# A comment keeps the table from being regular.\n")
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    expected = []
    for row in rows:
        if row is None:
            writer.writerow(["", "", ""])
            continue
        first, tenths, last = row
        expected.append((first, tenths / 10, last, text.getvalue().count("\n") + 1))
        writer.writerow([first, str(tenths / 10).replace(".", decimal_mark), last])
    path = tmp_path_factory.mktemp("cells") / "table.csv"
    path.write_bytes(text.getvalue().encode())
    found, problems = read(path, separator)
    assert found == expected
    assert not problems.failed


@pytest.mark.parametrize(
    ("line", "separator", "row"),
    [
        ('"hot dog"  50%  ""', " ", ("hot dog", 0.5, "")),
        (' a , "1,5" , "b, c" ,,', ",", ("a", 1.5, "b, c")),
        ('5" pipe;１２;b', ";", ('5" pipe', 12, "b")),
        ('前\u3000门 " 8.5 " b', " ", ("前\u3000门", 8.5, "b")),
        ('"# hi there",1,b', ",", ("# hi there", 1, "b")),
        ("a \xa00.5 b", " ", ("a", 0.5, "b")),
        (",1,# b", ",", ("", 1, "# b")),
        ("#,1,C# book", ",", ("#", 1, "C# book")),
        ("a\t\tb", "\t", ("a", np.nan, "b")),
    ],
)
def test_lines_as_people_type_them(line, separator, row, tmp_path):
    (tmp_path / "table.csv").write_bytes(f"{line}\n".encode())
    np.testing.assert_equal(read(tmp_path / "table.csv", separator)[0], [(*row, 1)])


@pytest.mark.parametrize("line", ["a,1", "a,1,b,c"])
def test_a_row_of_another_width_is_reported(line, tmp_path):
    (tmp_path / "table.csv").write_bytes(f'"x\ny",2,z\n{line}\n'.encode())
    rows, problems = read(tmp_path / "table.csv", ",")
    assert rows == [("x\ny", 2, "z", 1)]
    assert [problem.places() for problem in problems] == [[f"{tmp_path / 'table.csv'}, line 3: {line!r}"]]


@pytest.mark.parametrize("comment", ["# a,1,b", "#", '"# a, b",,', "  # a", "  # a,1,b", "#,note"])
def test_comments_in_a_table(comment, tmp_path):
    (tmp_path / "table.csv").write_bytes(f"{comment}\nx,2,z\n".encode())
    rows, problems = read(tmp_path / "table.csv", ",")
    assert (rows, problems.failed) == ([("x", 2, "z", 2)], False)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (' "dog"\t1\t2\n', ["dog"]),
        ('cat 1 2\ncat" 1 2\n', ["cat", "cat"]),
        ("cat\t1\t2\n\n#\t1\t2\n", ["cat"]),
        (" 0 1 2\n 3 1 2\n", ["0", "3"]),
        ("cat 7 1 2\n 0 1 2\n", ["cat", "0"]),
    ],
)
def test_lines_of_equal_width_that_still_need_tidying(text, names, tmp_path):
    (tmp_path / "a.txt").write_bytes(text.encode())
    problems = Problems()
    (chunk,) = read_chunks([str(tmp_path / "a.txt")], None, problems)
    name = read_rows(chunk, LineForm("name numbers", 2, 3, lambda words: False), problems).name
    assert ([name.values[code] for code in name.code], problems.failed) == (names, False)


@pytest.mark.parametrize(
    "text",
    [
        'a,1,"open\nb,2,"closed"\n',
        'a,1,"open, too\nb,2,x\nc,3,12"\n',
        'a,1,"\nb,2,"\n',  # ditto marks
        '"a,1,x\n"b,2,x\n',
        pytest.param('a,1,"open\n' + 'a,1,""\n' * 200_000 + 'a,1,b"\n', id="over several blocks"),
    ],
)
def test_an_open_quote_that_swallows_rows_is_reported(text, tmp_path):
    (tmp_path / "table.csv").write_bytes(f"z,0,z\n{text}".encode())
    (problem,) = read(tmp_path / "table.csv", ",")[1]
    assert problem.kind.startswith("A quote is not closed")
    assert ", line 2: " in problem.places()[0]


def test_a_note_of_several_lines_with_commas_is_one_cell(tmp_path):
    (tmp_path / "table.csv").write_bytes(b'a,1,"dark, wet, far\nsee 1, page 2, top"\n')
    rows, problems = read(tmp_path / "table.csv", ",")
    assert (rows, problems.failed) == ([("a", 1, "dark, wet, far\nsee 1, page 2, top", 1)], False)
