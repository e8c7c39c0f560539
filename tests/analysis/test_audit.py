"""The audit finds faults that a test puts into generated labels, and proposes what was there before."""

import numpy as np
import pytest
from hypothesis import given, settings

import vocEval
from tests.scenes import scenes
from tools.benchmark.audit import with_faults
from vocEval import Detections, GroundTruth, InputError, audit
from vocEval.core.geometry.rotated import corners_from_angle

IMAGES, PER_IMAGE = 100, 3
IDS = [f"{number:06d}" for number in range(IMAGES)]
NAMES = ["cat", "dog", "=cup"]
DELETED, RELABELLED, MOVED, UNSEEN = 3, 30, 60, 90  # These rows of the right labels become faults.
KINDS = {"000001": "missing_object", "000010": "wrong_class", "000020": "bad_box", "000030": "no_object"}


class World:
    """Three objects in each image, far apart, as rows of `cx cy w h radians`."""

    def __init__(self, rotated=False):
        random, count = np.random.default_rng(0), IMAGES * PER_IMAGE
        self.rotated, self.image = rotated, np.arange(count) // PER_IMAGE
        self.label = random.integers(len(NAMES), size=count)
        self.shape = random.uniform([60, 80, 50, 40, -1.5], [90, 250, 90, 70, 1.5], (count, 5)).round(1)
        self.shape[:, 0] += 170 * (np.arange(count) % PER_IMAGE)

    def boxes(self, shape):
        if self.rotated:
            return corners_from_angle(shape)
        return np.hstack([shape[:, :2] - shape[:, 2:4] / 2, shape[:, :2] + shape[:, 2:4] / 2]).round()

    def labels(self, **columns):
        return GroundTruth(IDS, NAMES, self.image, self.label, self.boxes(self.shape), **columns)

    def faulty_labels(self, **columns):
        label, shape = self.label.copy(), self.shape.copy()
        label[RELABELLED] = (label[RELABELLED] + 1) % len(NAMES)
        shape[MOVED, :2] += 0.3 * shape[MOVED, 2:4]
        truth = GroundTruth(
            IDS, NAMES, self.image, label, self.boxes(shape), image_size=[(512, 384)] * IMAGES, **columns
        )
        return truth.select(np.arange(len(truth)) != DELETED)

    def detector(self, seed=1):
        """It finds every object but one, and gives low scores to a stray box in each image."""
        random = np.random.default_rng(seed)
        seen = np.delete(np.arange(len(self.image)), UNSEEN)
        near = self.shape[seen] + random.normal(0, [1, 1, 1, 1, 0.02], (len(seen), 5))
        strays = random.uniform([50, 340, 20, 20, 0], [450, 360, 40, 40, 1], (IMAGES, 5))
        return Detections(
            np.concatenate([self.image[seen], np.arange(IMAGES)]),
            np.concatenate([self.label[seen], random.integers(len(NAMES), size=IMAGES)]),
            self.boxes(np.concatenate([near, strays])),
            np.concatenate([random.uniform(0.6, 1, len(seen)), random.uniform(0, 0.3, IMAGES)]).round(6),
            image_ids=IDS,
            class_names=NAMES,
        )


def kinds(findings):
    return {finding.image: finding.kind for finding in findings}


@pytest.mark.parametrize("rotated", [False, True])
@pytest.mark.parametrize("detectors", [1, 3])
def test_each_kind_of_fault_comes_first_with_its_remedy(rotated, detectors):
    world = World(rotated)
    right, truth = world.labels(), world.faulty_labels()
    tables = {f"seed {seed}": world.detector(seed) for seed in range(detectors)}
    result = audit(truth, tables)
    assert kinds(result.top(4)) == KINDS
    assert sorted(np.argsort(-result.image_scores)[:4]) == [1, 10, 20, 30]

    findings = {finding.kind: finding for finding in result.top(4)}
    for kind, row in (("missing_object", DELETED), ("wrong_class", RELABELLED), ("bad_box", MOVED)):
        proposal, evidence = findings[kind].proposal, findings[kind].evidence
        assert proposal.class_name == NAMES[right.label[row]]
        assert proposal.box == pytest.approx(right.box[row], abs=5)
        assert (proposal.corners is not None) == rotated
        assert [(one.detector, one.row) for one in evidence] == [(name, row) for name in tables]
        assert [one.score for one in evidence] == [table.score[row] for table in tables.values()]
    assert findings["missing_object"].label is None
    assert findings["wrong_class"].label.row == RELABELLED - 1
    assert findings["wrong_class"].proposal.box == findings["wrong_class"].label.box
    assert 0.2 < findings["bad_box"].evidence[0].iou < 0.5
    assert findings["no_object"][3:] == (findings["no_object"].label._replace(row=UNSEEN - 1), None, ())


def test_labels_that_the_detector_agrees_with_have_no_findings():
    truth = World().labels()
    assert audit(truth, Detections(truth.image, truth.label, truth.box, np.ones(len(truth)))).findings == []


def test_weak_stray_detections_score_far_below_faults():
    world = World()
    scores = [finding.score for finding in audit(world.faulty_labels(), world.detector()).findings]
    assert scores[2] > 4 * max(scores[4:], default=0.02)


def test_only_the_order_of_a_detectors_scores_matters():
    world = World()
    truth, detections, logits = world.faulty_labels(), world.detector(), world.detector()
    logits.score = 40 * detections.score - 35
    assert audit(truth, detections).image_scores.tolist() == audit(truth, logits).image_scores.tolist()


def test_the_tables_are_not_changed():
    world = World()
    truth, detections = world.faulty_labels(), world.detector()
    audit(truth, detections)
    assert truth.same_as(world.faulty_labels())
    assert (detections.score == world.detector().score).all() and detections.attributes == {}


def test_a_fault_that_runs_through_a_class_is_not_taken_for_the_detectors_habit():
    world = World()
    truth = world.labels()
    forgotten = np.flatnonzero(truth.label == 0)[::2]
    result = audit(truth.select(np.delete(np.arange(len(truth)), forgotten)), world.detector())
    seen = forgotten[forgotten != UNSEEN]
    assert sorted(int(finding.image) for finding in result.top(len(seen))) == truth.image[seen].tolist()
    assert result.counts(0.5)["missing_object"] > len(seen) / 2


def test_a_detector_whose_scores_mean_nothing_gets_a_warning():
    world = World()
    truth, detections = world.labels(), world.detector()
    assert audit(truth, detections).warnings == ()
    detections.score = -detections.score
    assert [warning.code for warning in audit(truth, detections).warnings] == ["audit_disagreement"]


def test_difficult_labels_are_not_doubted():
    world = World()
    truth = world.faulty_labels(difficult=np.isin(np.arange(len(world.image)), [RELABELLED, MOVED, UNSEEN]))
    assert not [finding for finding in audit(truth, world.detector()).findings if finding.label]


def test_an_object_in_a_crowd_is_not_missing():
    world = World()
    box = world.boxes(world.shape)
    box[DELETED] = (1, 1, 512, 384)
    truth = GroundTruth(IDS, NAMES, world.image, world.label, box, crowd=np.arange(len(box)) == DELETED)
    assert "000001" not in kinds(audit(truth, world.detector()).top(2))
    assert "000001" in kinds(audit(truth.select(~truth.crowd), world.detector()).top(2))


def test_a_detector_has_no_say_on_classes_that_it_lacks():
    world = World()
    truth, detections = world.faulty_labels(), world.detector()
    own = NAMES[world.label[MOVED]]
    result = audit(truth, detections.subset(classes=[own]))
    assert {finding.label.class_name for finding in result.findings if finding.label} == {own}
    moved = next(finding for finding in result.findings if finding.kind == "bad_box")
    assert (moved.image, moved.label.row, moved.proposal.class_name) == ("000020", MOVED - 1, own)
    specialists = [detections.subset(classes=[name]) for name in NAMES]
    assert kinds(audit(truth, specialists).top(4)) == KINDS


@settings(max_examples=25)
@given(scenes())
def test_any_scene_gives_a_ranking_with_each_label_once(scene):
    result = audit(scene.truth(), scene.found())
    scores = [finding.score for finding in result.findings]
    assert scores == sorted(scores, reverse=True) and all(0 < score <= 1 for score in scores)
    rows = [finding.label.row for finding in result.findings if finding.label]
    assert len(rows) == len(set(rows))
    assert [warning.code for warning in result.warnings] == ["audit_few_labels"]


def test_wild_boxes_do_not_spoil_the_ranking():
    world = World()
    detections = world.detector()
    box = detections.box.copy()
    box[-4:] = [(9, 9, 1, 1), (9, 1, 1, 9), (-1e300, -1e300, 1e300, 1e300), (5, 5, 4, 4)]
    assert kinds(audit(world.faulty_labels(), detections.with_boxes(box)).top(4)) == KINDS


@pytest.mark.parametrize(("detections", "message"), [([], "at least one"), ("results", "Detections table")])
def test_wrong_arguments(detections, message):
    with pytest.raises(InputError, match=message):
        audit(World().labels(), detections)


@pytest.mark.filterwarnings("ignore::vocEval.DataWarning")  # These real results have stray files and inverted boxes.
@pytest.mark.parametrize(
    ("names", "least"), [(["yolov2-epoch260"], 0.6), (["yolov2-epoch260", "rounded-495k", "darknet-inverted"], 0.7)]
)
def test_faults_in_voc2007_are_found_with_detectors_that_the_benchmark_does_not_use(data, names, least):
    truth = vocEval.load_ground_truth(data / "VOCdevkit")
    detections = [vocEval.load_detections(data / "detections" / name, truth) for name in names]
    changed, faulty = with_faults(truth)
    ranked = faulty[np.argsort(-audit(changed, detections).image_scores, kind="stable")]
    precision = np.cumsum(ranked) / np.arange(1, len(ranked) + 1)
    assert precision[ranked].mean() > least
