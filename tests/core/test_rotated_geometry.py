"""The geometry of quadrilaterals, against values worked out by hand and against shapely."""

import numpy as np
import pytest

from vocEval.core.geometry import rotated

SQUARE = [0, 0, 4, 0, 4, 4, 0, 4]
BOW_TIE = [0, 0, 4, 0, 0, 4, 4, 4]
LINE = [0, 0, 1, 1, 2, 2, 3, 3]
COUNT = 1500


def boxes(rng, thinness=1.0):
    box = rng.uniform([-20, -20, 5, 5, -np.pi], [20, 20, 80, 80, np.pi], (COUNT, 5))
    return box * [1, 1, 1, thinness, 1]


def any_rectangles(rng):
    return boxes(rng), boxes(rng)


def identical(rng):
    box = boxes(rng)
    return box, box


def nearly_identical(rng):
    box = boxes(rng)
    return box, box + rng.normal(size=box.shape) * 10 ** rng.uniform(-9, -3, (COUNT, 1))


def nested(rng):
    box = boxes(rng)
    return box, box * [1, 1, 0.5, 0.7, 1]


def thin(rng):
    box = boxes(rng, thinness=1e-3)
    return box, box + rng.normal(size=box.shape) * [0.01, 0.01, 1, 0, 1e-3]


def nearly_upright(rng):
    a, b = boxes(rng).round(), boxes(rng).round()
    a[:, 4], b[:, 4] = rng.integers(-2, 3, (2, COUNT)) * np.pi / 2
    return a, b


def any_quadrilaterals(rng):
    """About a third are concave, and about half cross themselves."""
    return rng.uniform(0, 100, (2, COUNT, 8))


def shared_edges_and_corners(rng):
    """On so small a grid, most pairs share corners or parts of edges, and some shapes are flat."""
    return rng.integers(0, 4, (2, COUNT, 8)).astype(float)


def as_corners(box):
    return rotated.corners_from_angle(box) if box.shape[1] == 5 else box


def respelt(corners, rng):
    """The same shapes, from another corner, and half of them the other way round."""
    order = (rng.integers(0, 4, (len(corners), 1)) + rng.choice([-1, 1], (len(corners), 1)) * np.arange(4)) % 4
    return np.take_along_axis(corners.reshape(-1, 4, 2), order[:, :, None], axis=1).reshape(-1, 8)


@pytest.mark.parametrize("offset", [0, 20_000])
@pytest.mark.parametrize(
    "pairs",
    [
        any_rectangles,
        identical,
        nearly_identical,
        nested,
        thin,
        nearly_upright,
        any_quadrilaterals,
        shared_edges_and_corners,
    ],
)
def test_iou_and_area_equal_shapelys(pairs, offset):
    shapely = pytest.importorskip("shapely")
    rng = np.random.default_rng(0)
    a, b = (respelt(as_corners(box) + offset, rng) for box in pairs(rng))
    shape_a, shape_b = (shapely.make_valid(shapely.polygons(corners.reshape(-1, 4, 2))) for corners in (a, b))
    shared = shapely.area(shapely.intersection(shape_a, shape_b))
    union = shapely.area(shape_a) + shapely.area(shape_b) - shared
    assert rotated.iou(a, b) == pytest.approx(shared / np.maximum(union, 1e-300), abs=1e-9, rel=0)
    assert rotated.area(a) == pytest.approx(shapely.area(shape_a), abs=1e-8, rel=0)


@pytest.mark.parametrize(("shift", "expected"), [(0, 1), (1 / 3, 0.5), (1, 0), (1.01, 0)])
def test_boxes_slid_along_their_edges_give_exact_values(shift, expected):
    rng = np.random.default_rng(1)
    box = boxes(rng)
    slid = box.copy()
    slid[:, :2] += shift * box[:, 2:3] * np.column_stack([np.cos(box[:, 4]), np.sin(box[:, 4])])
    assert (rotated.iou(as_corners(box), respelt(as_corners(slid), rng)) == expected).all()


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (BOW_TIE, BOW_TIE, 1),
        (BOW_TIE, SQUARE, 0.5),
        (LINE, LINE, 0),
        (LINE, SQUARE, 0),
        ([2] * 8, [2] * 8, 0),
        (np.multiply(LINE, [0.1, 0.7] * 4) + 20_000, np.multiply(LINE, [0.1, 0.7] * 4) + 20_000, 0),
        (np.multiply(SQUARE, 1e300), SQUARE, 0),
    ],
)
def test_irregular_shapes(a, b, expected):
    a, b = np.array([a], float), np.array([b], float)
    assert rotated.iou(a, b).tolist() == rotated.iou(b, a).tolist() == [expected]


def test_concave_shapes_and_triangles_are_regular():
    dart, triangle, other_bow_tie = [0, 0, 4, 0, 1, 1, 0, 4], [0, 0, 4, 0, 4, 0, 0, 4], [0, 0, 4, 4, 4, 0, 0, 4]
    corners = np.array([SQUARE, dart, triangle, BOW_TIE, other_bow_tie, LINE], float)
    assert rotated.irregular(corners).tolist() == [False, False, False, True, True, True]
    assert rotated.area(corners).tolist() == [16, 4, 8, 8, 8, 0]


def test_a_crowd_divides_by_the_other_shapes_area():
    crowd, inside = np.array([SQUARE] * 2, float), np.array([SQUARE] * 2) / 2
    assert rotated.iou(crowd, inside, np.array([True, False])).tolist() == [1, 0.25]


def test_no_shapes():
    none = np.zeros((0, 8))
    assert rotated.iou(none, none).shape == rotated.area(none).shape == rotated.irregular(none).shape == (0,)
