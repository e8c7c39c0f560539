"""Large inputs are read in pieces. However they are cut, the table is that of the rows as written."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vocEval
from vocEval import InputError
from vocEval.core.arrays import compress_in_place
from vocEval.parsing import arrow, categorical, string_index
from vocEval.parsing.categorical import Categorical, encode, join
from vocEval.parsing.growing import GrowingArray, GrowingTable
from vocEval.parsing.words import read_rows
from vocEval.raw.boxes import RawBoxes, Schema, concatenate, of_one_shape
from vocEval.raw.layouts import CORNERS


@given(st.lists(st.integers(0, 200), min_size=1, max_size=12), st.integers(0, 1000))
def test_a_growing_array_equals_its_pieces(lengths, room):
    rows = np.arange(3.0 * sum(lengths)).reshape(-1, 3)
    growing = GrowingArray(room)
    for piece in np.split(rows, np.cumsum(lengths)[:-1]):
        growing.append(piece[:, 1:])
    assert growing.finish().tolist() == rows[:, 1:].tolist()


def test_a_wild_guess_at_the_rows_asks_for_no_more_memory_than_there_is():
    growing = GrowingArray(room=10**15)
    growing.append(np.array([1], np.int8))
    growing.append(np.array([2], np.int8))
    assert growing.finish().tolist() == [1, 2]


def test_a_column_that_only_some_pieces_have():
    table = GrowingTable({"area": np.nan})
    table.append({"difficult": np.array([True])}, 1)
    table.append({"area": np.array([5.0]), "camera": np.array(["a"], object)}, 1)
    table.append({}, 1)
    columns = table.finish()
    assert (columns["difficult"].tolist(), columns["camera"].tolist()) == ([True, False, False], ["", "a", ""])
    np.testing.assert_array_equal(columns["area"], [np.nan, 5, np.nan])


@given(st.lists(st.lists(st.sampled_from(["a", "bb", "猫", ""]), max_size=40), max_size=8))
def test_names_keep_their_rows_across_merges(pieces):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(categorical, "_BATCH", 1)
        values, code = join(map(encode, pieces))
    words = [word for piece in pieces for word in piece]
    assert [values[at] for at in code] == words
    assert list(values) == list(dict.fromkeys(words))


@pytest.mark.parametrize("rotated_at", range(3))
def test_upright_pieces_become_corners_beside_a_rotated_one(rotated_at):
    def piece(number):
        name = Categorical([str(number)], np.zeros(1, np.int32))
        schema, box = Schema("test"), [number, 0, 9, 5]
        if number == rotated_at:
            schema, box = schema._replace(layout=CORNERS), [number, 0, 9, 0, 9, 5, number, 5]
        return RawBoxes(schema, name, name, np.array([box], float), lambda row: f"piece {number}")

    whole = concatenate(of_one_shape([piece(number) for number in range(3)]))
    assert whole.schema.layout == CORNERS
    assert whole.box.tolist() == [[number, 0, 9, 0, 9, 5, number, 5] for number in range(3)]
    assert [whole.place(row) for row in range(3)] == ["piece 0", "piece 1", "piece 2"]


def test_rows_are_moved_up_across_blocks():
    keep = np.random.default_rng(0).random(100_000) < 0.7
    keep[20_000:60_000] = True
    rows = np.arange(200_000).reshape(-1, 2)
    expected = rows[keep]
    np.testing.assert_array_equal(compress_in_place(rows, keep), expected)


def test_many_pieces_with_rows_that_are_left_out(project, monkeypatch):
    monkeypatch.setattr("vocEval.parsing.text.BLOCK_SIZE", 300)
    monkeypatch.setattr(categorical, "_BATCH", 20)
    dice = np.random.default_rng(1)
    rows = {
        name: [(int(dice.integers(9)), at / 1000, at + 1, 2, at + 30, 40) for at in range(300)]
        for name in ("bird", "cat", "dog")
    }
    files = {
        f"res/comp4_det_test_{name}.txt": "".join(" ".join(map(str, row)) + "\n" for row in own)
        for name, own in rows.items()
    }
    truth = vocEval.GroundTruth(range(9), ["bird", "dog"], [], [], [])
    with pytest.warns(vocEval.DataWarning, match="'cat'"):
        detections = vocEval.load_detections(project(files).root / "res", truth)
    table = np.column_stack([detections.image, detections.score, detections.box])
    assert table.tolist() == [list(row) for row in rows["bird"] + rows["dog"]]
    assert detections.label.tolist() == [0] * 300 + [1] * 300
    assert detections.meta.other_classes == {"cat": 300}


def test_if_both_sides_fail_the_error_is_the_ground_truths(project):
    project({"gt.json": '{"annotations": [', "res/comp4_det_test_dog.txt": "a 0.5 1 2\n"})
    with pytest.raises(InputError, match=r"gt\.json"):
        vocEval.load("gt.json", "res")


def test_reading_stops_when_the_ground_truth_has_failed(project, monkeypatch):
    monkeypatch.setattr("vocEval.parsing.text.BLOCK_SIZE", 100)
    project({"res/comp4_det_test_dog.txt": "a 0.5 1 2 30 40\n" * 70_000})
    with mock.patch("vocEval.raw.lines.read_rows", wraps=read_rows) as parse, pytest.raises(InputError, match="gone"):
        vocEval.load("gone", "res")
    assert parse.call_count < 5000  # The file has 10,000 pieces.


NAMES = st.text("ab猫\0", max_size=20) | st.sampled_from(["x" * 256, "x" * 257, "x" * 256 + "y"])


@given(st.lists(st.lists(NAMES, max_size=40), min_size=2, max_size=5), st.sampled_from([1, 8]))
def test_the_index_of_many_names_numbers_them_as_a_dict_does(lists, slots):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrow, "_MANY_STRINGS", 1)
        patch.setattr(string_index, "_SLOTS_PER_STRING", slots)
        values, codes = arrow.unify(lists)
    assert list(values) == list(dict.fromkeys(name for own in lists for name in own))
    assert [[values[at] for at in code] for code in codes] == lists


def test_the_index_finds_nearly_all_names():
    names = [f"{number:012d}" for number in range(20_000)]
    found = string_index.StringIndex(arrow.strings(names)).find(arrow.strings([*names, "0", "x" * 12]))
    assert found[-2:].tolist() == [-1, -1]
    assert (found[:-2] == np.arange(len(names))).mean() > 0.9
