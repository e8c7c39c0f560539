"""AP by IoU threshold, and by the objects' size, shape and truncation."""

from dataclasses import dataclass, replace

import numpy as np

from vocEval.core.arrays import Flags, Floats, Ints, defined_mean, offsets
from vocEval.core.evaluation import Evaluation
from vocEval.core.geometry import shapes, upright
from vocEval.core.matching import Assignment, reaches
from vocEval.core.protocol import TEN_THRESHOLDS
from vocEval.core.settings import object_area

SIZES = ("small", "medium", "large")
SHAPES = ("tall", "square", "wide")
ROTATED_SHAPES = ("square", "long")
TRUNCATIONS = ("whole", "truncated")
COCO_SIZE_METRICS = ("APs", "APm", "APl")

_SIZE_LIMITS = (32**2, 96**2)  # COCO's, in pixels


@dataclass(frozen=True, eq=False)
class Breakdown:
    """AP by the headline's formula, under each of several conditions.

    Attributes:
        by: What the groups differ in: `IoU`, `size`, `shape` or `truncation`.
        groups: Their names.
        objects: Shape (groups,), how many objects count in each.
        ap: Shape (groups, classes); `nan` where a class has no object in a group.

    Examples:
        >>> import vocEval
        >>> result = vocEval.evaluate(*vocEval.load("fixtures/VOCdevkit", "fixtures/results/hasty"))
        >>> sizes = vocEval.analyze(result).by_size
        >>> sizes.groups, sizes.map.round(2).tolist()
        (('small', 'medium', 'large'), [0.54, 0.6, 0.79])
    """

    by: str
    groups: tuple[str, ...]
    objects: Ints
    ap: Floats

    @property
    def map(self) -> Floats:
        """Shape (groups,): the mean over the classes that have objects in the group."""
        return defined_mean(self.ap)

    @property
    def mean(self) -> float:
        """The mean over the groups."""
        return float(defined_mean(self.map))


def by_iou(result: Evaluation) -> Breakdown:
    """AP at each IoU threshold from 0.5 to 0.95."""
    if result.thresholds != TEN_THRESHOLDS:
        result = result.at(TEN_THRESHOLDS)
    groups = tuple(f"{iou:.2f}" for iou in TEN_THRESHOLDS)
    return Breakdown("IoU", groups, np.full(len(groups), result.details.objects.sum()), result.details.ap())


def size_groups(area: Floats) -> Ints:
    """The index into SIZES of each area."""
    return _limits_passed(area >= _SIZE_LIMITS[0], area >= _SIZE_LIMITS[1])


def _limits_passed(lower: Flags, upper: Flags) -> Ints:
    """0 where a value passes neither of two limits, 1 where it passes the lower, and 2 where it passes both."""
    return np.add(lower, upper, dtype=np.int8)


def shape_groups(table: shapes.Table) -> Ints:
    """The index of each box into SHAPES, or into ROTATED_SHAPES. A box is square below a ratio of 3 to 2."""
    with np.errstate(all="ignore"):
        if table.corners is None:
            width, height = upright.sides(table.box)
            return _limits_passed(3 * width > 2 * height, 2 * width >= 3 * height)
        corners = shapes.outline(table)
        edges = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)
        sides = edges[:, :2] + edges[:, 2:]
        is_long: Flags = 2 * sides.max(axis=1) >= 3 * sides.min(axis=1)
    return is_long.astype(np.int8)


def object_traits(result: Evaluation) -> dict[str, tuple[tuple[str, ...], Ints]]:
    """For size, shape and truncation, where known: the names of the groups, and each object's index into them."""
    truth = result.truth
    traits: dict[str, tuple[tuple[str, ...], Ints]] = {}
    if truth.in_pixels:
        # COCO's rule goes by the area that the annotation states.
        is_coco = result.details.settings.protocol.area_range is not None
        area = object_area(truth) if is_coco else shapes.area(truth)
        shape_names = SHAPES if truth.corners is None else ROTATED_SHAPES
        traits["size"] = SIZES, size_groups(area)
        traits["shape"] = shape_names, shape_groups(truth)
    traits["truncation"] = TRUNCATIONS, truth.truncated.astype(np.int8)
    return traits


def by_size(result: Evaluation) -> Breakdown | None:
    """AP on small, medium and large objects; None if their sizes in pixels are unknown."""
    if not result.truth.in_pixels:
        return None
    sizes = _by_box(result, "size", size_groups(shapes.area(result.detections)))
    # COCO's rule matches again for each size. Where it has given its own three numbers, these must not differ.
    metrics = result.details.class_metrics()
    if result.metric == "101point" and all(name in metrics for name in COCO_SIZE_METRICS):
        return replace(sizes, ap=np.array([metrics[name] for name in COCO_SIZE_METRICS]))
    return sizes


def by_shape(result: Evaluation) -> Breakdown | None:
    """AP by the ratio of the objects' sides; None if their sizes in pixels are unknown."""
    if not result.truth.in_pixels:
        return None
    return _by_box(result, "shape", shape_groups(result.detections))


def by_truncation(result: Evaluation) -> Breakdown:
    """Normalised AP on whole and on truncated objects."""
    members = (~result.truth.truncated, result.truth.truncated)
    objects = np.array([_count_objects(result, member).sum() for member in members])
    ap = np.array([normalised_ap(result, member) for member in members])
    return Breakdown("truncation", TRUNCATIONS, objects, ap)


def normalised_ap(result: Evaluation, member: Flags) -> Floats:
    """Shape (classes,): the AP on some objects, for groups that a false positive cannot be put in.

    All false positives count against the group, so plain precision would fall with the group's size. Following
    Hoiem et al. (2012), its true positives are scaled as if it had all the objects of the class.
    """
    details = result.details
    objects = _count_objects(result, member)
    aps = []
    for assignment in details.assignments:
        own = member[assignment.gt_index]
        tp_index, label = assignment.tp_index[own], result.truth.label[assignment.gt_index[own]]
        tp = np.arange(1, len(tp_index) + 1) - np.searchsorted(tp_index, details.bounds)[label]
        _, false = assignment.flags()
        false_before = offsets(false)
        fp = false_before[tp_index] - false_before[details.bounds[label]]
        scaled_tp = tp * (details.objects[label] / objects[label])
        aps.append(details.ap_of_points(label, tp, scaled_tp / (scaled_tp + fp), objects))
    ap: Floats = np.mean(aps, axis=0)
    return ap


def _count_objects(result: Evaluation, member: Flags) -> Ints:
    """Shape (classes,): how many of some objects count."""
    return np.bincount(result.truth.label[member & ~result.details.uncounted], minlength=len(result))


def _by_box(result: Evaluation, by: str, det_group: Ints) -> Breakdown:
    """AP within each group. A detection on an object is in that object's group, and any other in its own box's."""
    details, targets = result.details, result.details.targets
    groups, gt_group = object_traits(result)[by]
    objects = np.array([_count_objects(result, gt_group == number) for number in range(len(groups))])
    ranked_group = det_group.take(details.order)
    total = np.zeros(objects.shape)
    for threshold, assignment in zip(result.thresholds, details.assignments, strict=True):
        bounds, tp_index, gt_index, ignored_index = assignment
        group = ranked_group.copy()
        on_object = reaches(targets.iou, threshold, details.settings.protocol)
        group[targets.det_index[on_object]] = gt_group[targets.gt_index[on_object]]
        group[tp_index] = gt_group[gt_index]
        group[ignored_index] = -1
        for number in range(len(groups)):
            own = gt_group[gt_index] == number
            within = Assignment(bounds, tp_index[own], gt_index[own], np.flatnonzero(group != number))
            total[number] += details.ap_if(within, objects[number])
    return Breakdown(by, groups, objects.sum(axis=1), total / len(result.thresholds))
