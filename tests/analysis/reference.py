"""The analyses, literally and slowly, under VOC's rule. Nothing here comes from the package."""

import math

from tests.reference import Object, assign, best, curve, enough, mean


def mean_ap_of(entries, objects, classes):
    """Area mAP of (label, score, outcome) entries whose outcomes are given. Ties stay in their order."""
    ranked = sorted(entries, key=lambda entry: -entry[1])
    counted = [one.label for one in objects if not one.difficult]
    return mean(
        curve([e[2] for e in ranked if e[0] == label], counted.count(label)).ap_area for label in range(classes)
    )


def error_kinds(objects, detections, threshold=0.5):
    """The kind and the object of each detection, by falling score, and the rows of the missed objects."""
    kinds = {}
    for row, outcome, target, _ in assign(objects, detections, threshold):
        one = detections[row]
        counted = [at for at, other in enumerate(objects) if other.image == one.image and not other.difficult]
        own, own_iou = best(one, objects, [at for at in counted if objects[at].label == one.label])
        other, other_iou = best(one, objects, [at for at in counted if objects[at].label != one.label])
        if outcome != "fp":
            kinds[row] = ("hit" if outcome == "tp" else "ignored", target)
        elif 0.1 <= own_iou <= threshold:
            kinds[row] = ("badly_placed", own)
        elif enough(other_iou, threshold):
            kinds[row] = ("wrong_class", other)
        elif enough(own_iou, threshold):
            kinds[row] = ("duplicate", own)
        else:
            kinds[row] = ("background", None) if other_iou <= 0.1 else ("both", other)
    covered = {target for kind, target in kinds.values() if kind in ("hit", "badly_placed", "wrong_class")}
    return kinds, [row for row, one in enumerate(objects) if not one.difficult and row not in covered]


def map_when_fixed(objects, detections, classes, fixed, threshold=0.5):
    kinds, missed = error_kinds(objects, detections, threshold)
    taken = {target for kind, target in kinds.values() if kind == "hit"}
    promoted = set()
    for row, (kind, target) in kinds.items():
        if kind in ("badly_placed", "wrong_class") and target not in taken:
            taken.add(target)
            promoted.add(row)

    entries = []
    for row in sorted(kinds, key=lambda row: (detections[row].label, row)):
        (kind, target), one = kinds[row], detections[row]
        if kind != fixed:
            entries.append((one.label, one.score, {"hit": "tp", "ignored": "ignored"}.get(kind, "fp")))
        elif row in promoted:
            entries.append((objects[target].label, one.score, "tp"))
    kept = [one for row, one in enumerate(objects) if fixed != "missed" or row not in missed]
    for label in {objects[row].label for row in missed} - {one.label for one in kept if not one.difficult}:
        kept.append(Object(None, label, None))  # A class with nothing left to find is perfect.
        entries.append((label, math.inf, "tp"))
    return mean_ap_of(entries, kept, classes)


def confusion(objects, detections, classes, score):
    matrix = [[0] * (classes + 1) for _ in range(classes + 1)]
    kept = [one for one in detections if one.score >= score]
    outcomes = assign(objects, kept, by_class=False)
    excused = {row for row, outcome, _, _ in assign(objects, kept) if outcome == "ignored"}
    for row, outcome, target, _ in outcomes:
        if outcome == "tp" or (outcome == "fp" and row not in excused):
            matrix[objects[target].label if outcome == "tp" else classes][kept[row].label] += 1
    found = {target for _, outcome, target, _ in outcomes if outcome == "tp"}
    for row, one in enumerate(objects):
        matrix[one.label][classes] += not one.difficult and row not in found
    return matrix


def counts_at(objects, detections, score):
    """TP, FP and FN of what passes a score threshold, matched afresh."""
    outcomes = [outcome for _, outcome, _, _ in assign(objects, [one for one in detections if one.score >= score])]
    return (
        outcomes.count("tp"),
        outcomes.count("fp"),
        sum(not one.difficult for one in objects) - outcomes.count("tp"),
    )


def log_average_miss_rate(objects, detections, images):
    points = [counts_at(objects, detections, score) for score in [math.inf, *(one.score for one in detections)]]
    product = 1.0
    for step in range(9):
        lowest = min(fn / (tp + fn) for tp, fp, fn in points if fp / images <= 10 ** (step / 4 - 2) + 1e-12)
        product *= max(lowest, 1e-10)
    return product ** (1 / 9)


def map_of_group(objects, detections, classes, belongs):
    """Objects outside the group are difficult, and stray detections outside it are left out."""
    marked = [one._replace(difficult=one.difficult or not belongs(one)) for one in objects]
    entries = [
        (detections[row].label, detections[row].score, outcome)
        for row, outcome, _, overlap in assign(marked, detections)
        if enough(overlap, 0.5) or belongs(detections[row])
    ]
    return mean_ap_of(entries, marked, classes)


def normalised_map(objects, detections, classes, belongs):
    """Hoiem's precision is R N / (R N + F): the group's recall, and the class's objects and false positives."""
    aps = []
    for label in range(classes):
        own = [one for one in objects if one.label == label]
        counted = [one for one in own if not one.difficult]
        members = sum(map(belongs, counted))
        found, false, precisions = 0, 0, []
        for _, outcome, target, _ in assign(own, [one for one in detections if one.label == label]):
            false += outcome == "fp"
            if outcome == "tp" and belongs(own[target]):
                found += 1
                scaled = found / members * len(counted)
                precisions.append(scaled / (scaled + false))
        aps.append(sum(max(precisions[at:]) for at in range(found)) / members if members else math.nan)
    return mean(aps)
