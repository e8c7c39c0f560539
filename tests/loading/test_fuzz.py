"""Any bytes give a result or an InputError."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocEval
from tests import writers
from tests.scenes import seeded
from vocEval.loading.binary_table import read_scored_labels
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import read_chunks
from vocEval.parsing.words import LineForm, read_rows

# Damaged files may well deserve a warning.
pytestmark = pytest.mark.filterwarnings("ignore::vocEval.errors.DataWarning")

CASE = seeded(images=2)
PIECES = [
    b"\n",
    b" ",
    b",",
    b";",
    b'"',
    b"-",
    b".",
    b"e9",
    b"e999",
    b"nan",
    b"0",
    b"9" * 25,
    b"\t",
    b"#",
    b"<",
    b"[",
    b"\xff",
    "，".encode(),
    b"null",
    b"/",
    b"\\u0000",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 5000), st.integers(0, 12), st.sampled_from([b"", *PIECES]) | st.binary(max_size=4)),
    min_size=1,
    max_size=4,
)


def mutated(data, edits):
    for at, dropped, added in edits:
        at %= len(data) + 1
        data = data[:at] + added + data[at + dropped :]
    return data


def fuzz(path, read):
    clean = path.read_bytes()
    assert read() is not None

    @given(EDITS.map(lambda edits: mutated(clean, edits)) | st.binary(max_size=40))
    def survives(data):
        path.write_bytes(data)
        try:
            result = read()
        except vocEval.InputError as error:
            assert len(str(error)) > 20
        else:
            assert result is not None

    survives()


def first_file(path):
    return path if path.is_file() else min(file for file in path.rglob("*") if file.is_file() and file.stat().st_size)


@pytest.mark.parametrize("form", writers.RESULTS)
def test_results(form, tmp_path):
    truth = CASE.truth()
    path = writers.RESULTS[form](tmp_path, truth, CASE.found())
    fuzz(
        first_file(path),
        lambda: vocEval.evaluate(
            truth, vocEval.load_detections(path, truth, classes=CASE.names, first_class_id=int(form == "coco"))
        ),
    )


@pytest.mark.parametrize("form", writers.TRUTHS)
def test_truth(form, tmp_path):
    path = writers.TRUTHS[form](tmp_path, CASE.truth())
    fuzz(first_file(path), lambda: vocEval.load_ground_truth(path))


@pytest.mark.parametrize(("name", "option"), [("list.txt", "split"), ("a.names", "classes"), ("a.yaml", "classes")])
def test_lists(name, option, tmp_path):
    voc = writers.TRUTHS["voc"](tmp_path, CASE.truth())
    path = writers.write(
        tmp_path / name,
        {"list.txt": "000001\n000002 -1\n", "a.names": "cat\ndog\n", "a.yaml": "names:\n  0: dog\n"}[name],
    )
    fuzz(path, lambda: vocEval.load_ground_truth(voc, **{option: path}))


def test_data_yaml(tmp_path):
    shutil.move(writers.TRUTHS["yolo"](tmp_path, CASE.truth()), tmp_path / "labels")
    path = writers.write(tmp_path / "data.yaml", "path: .\ntest: images\nnames: [a, b, c]\n")
    fuzz(path, lambda: vocEval.load_ground_truth(path))


def test_scored_labels(tmp_path):
    path = writers.write(tmp_path / "a.csv", "label,score\n1,0.5\n0,0.25\n")
    fuzz(path, lambda: read_scored_labels(path, label_column=None, score_column=None, positive=None, encoding=None))


@pytest.mark.parametrize("name", ["dog_test.txt", "r/dog.txt"])
def test_classification(name, tmp_path):
    writers.write(tmp_path / "dog_test.txt", "a 1\nb -1\nc 0\n")
    writers.write(tmp_path / "r" / "dog.txt", "a 0.5\nb 0.25\n")
    fuzz(tmp_path / name, lambda: vocEval.evaluate_classification(tmp_path, tmp_path / "r"))


NUMBERS = st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3, max_size=3)
NAMES = st.from_regex(r"[a猫0-9(]([a-z0-9 .#]{0,6}[a-z0-9)])?", fullmatch=True)


@given(st.lists(st.tuples(NAMES, NUMBERS, st.sampled_from([" ", "\t", "  ", ", ", ";", "\u3000"])), min_size=1))
def test_reading_inverts_any_way_of_joining(tmp_path_factory, lines):
    text = "".join(gap.join([name, *map(repr, numbers)]) + "\n" for name, numbers, gap in lines)
    path, problems = writers.write(tmp_path_factory.getbasetemp() / "joined.txt", text), Problems()
    (chunk,) = read_chunks([str(path)], None, problems)
    rows = read_rows(chunk, LineForm("", 3, 3, lambda words: False), problems)
    assert [rows.name.values[code] for code in rows.name.code] == [name for name, _, _ in lines]
    np.testing.assert_array_equal(rows.matrix(3), [numbers for _, numbers, _ in lines])


@pytest.mark.parametrize("extra", [{}, {"note": "}, {", "parts": [{"a": 1}, {"b": 2}]}])
def test_json_cut_into_pieces(extra, tmp_path, monkeypatch):
    monkeypatch.setattr("vocEval.parsing.json_rows._PIECE", 10)
    rows = [{"image_id": 1, "category_id": "dog", "bbox": [0, 0, 9, n], "score": n, **extra} for n in range(5, 25)]
    found = vocEval.load_detections(writers.write(tmp_path / "r.json", json.dumps(rows, indent=1)), CASE.truth())
    assert found.score.tolist() == found.box[:, 3].tolist() == list(range(5, 25))
