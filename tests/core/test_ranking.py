"""Ranking and sorting equal the plain stable sorts, whichever way suits the machine."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vocEval.core import sorting
from vocEval.core.ranking import rank

CLOSE = [np.nextafter(0.5, 1), 0.5, np.nextafter(0.5, 0), 0.0, -0.0, 5e-324]


@pytest.fixture(scope="module", autouse=True, params=["packed", "radix"])
def each_way_of_sorting(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sorting, "is_simd_sort_faster", lambda: request.param == "packed")
        yield


@given(st.lists(st.sampled_from([0, 1, 2**16 - 1, 2**16, 2**32, 2**60]) | st.integers(0, 2**63 - 1)))
def test_stable_order(values):
    order = sorting.stable_order(np.array(values, np.int64))
    assert order.tolist() == sorted(range(len(values)), key=values.__getitem__)


@given(
    st.lists(st.tuples(st.integers(0, 3), st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from(CLOSE)))
)
def test_ranking_is_a_stable_sort(rows):
    group, score = np.array([g for g, _ in rows], int), np.array([s for _, s in rows], float)
    order, bounds = rank(score, group, 4)
    assert order.tolist() == sorted(range(len(rows)), key=lambda row: (rows[row][0], -rows[row][1]))
    assert np.diff(bounds).tolist() == np.bincount(group, minlength=4).tolist()


@pytest.mark.parametrize("part", [1, 7, 100])
@pytest.mark.parametrize("large_group", [2, 1000])
@pytest.mark.parametrize("shuffled", [False, True])
def test_ranking_in_parts(part, large_group, shuffled, monkeypatch):
    monkeypatch.setattr("vocEval.core.ranking._PART", part)
    monkeypatch.setattr("vocEval.core.ranking._LARGE_GROUP", large_group)
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(9, dtype=np.int32), [0, 3, 150, 0, 1, 1, 40, 5, 0])
    if shuffled:
        random.shuffle(group)
    score = random.choice([*CLOSE, -0.3, 0.1, 0.9], len(group))
    order, bounds = rank(score, group, 9)
    assert order.tolist() == np.lexsort((-score, group)).tolist()
    assert bounds.tolist() == [0, 0, 3, 153, 153, 154, 155, 195, 200, 200]


@pytest.mark.parametrize("groups", [1, 20, 3000, 70_000, 2_000_000])
def test_ranking_many_rows(groups):
    random = np.random.default_rng(groups)
    group = random.integers(groups, size=300_000, dtype=np.int32)
    score = 1 / (1 + np.exp(random.normal(0, 15, len(group))))  # Many are very near 0 or 1.
    order, bounds = rank(score, group, groups)
    np.testing.assert_array_equal(order, np.lexsort((-score, group)))
    np.testing.assert_array_equal(np.diff(bounds), np.bincount(group, minlength=groups))


def test_ranking_scores_that_differ_in_the_last_bits_across_blocks():
    score = np.append(1 - np.random.default_rng(0).integers(0, 5000, 200_000) * 2.0**-53, 0)
    np.testing.assert_array_equal(rank(score)[0], np.argsort(-score, kind="stable"))
