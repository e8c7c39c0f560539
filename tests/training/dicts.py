"""Scenes as the dicts that a training loop has."""

import numpy as np


def as_dicts(case, ids=None):
    predictions, targets = [], []
    for image in range(len(case.ids)):
        detections, objects = (
            [one for one in boxes if one.image == image] for boxes in (case.detections, case.objects)
        )
        named = {} if ids is None else {"image_id": ids[image]}
        predictions.append(
            {
                "boxes": [d.box for d in detections],
                "labels": [d.label for d in detections],
                "scores": [d.score for d in detections],
                **named,
            }
        )
        targets.append(
            {
                "boxes": [o.box for o in objects],
                "labels": [o.label for o in objects],
                "difficult": [o.difficult for o in objects],
                **named,
            }
        )
    return predictions, targets


def crowded(seed, images=12, dtype=np.float64):
    """Predictions and targets in `xywh`, with crowds, areas on the ranges' borders, ties, and IoUs on thresholds."""
    random = np.random.default_rng(seed)
    predictions, targets = [], []
    for image in range(images):
        count = int(random.integers(0 if image else 4, 7))
        size = random.choice([8, 20, 32, 60, 96, 140], (count, 2))
        box = np.hstack([random.integers(0, 900, (count, 2)) / 10, size])
        label = random.integers(3, size=count)
        area = np.where(random.random(count) < 0.3, random.choice([32**2, 96**2], count), size.prod(axis=1) * 0.75)
        crowd = (random.random(count) < 0.15).astype(np.int64)
        targets.append({"boxes": box.astype(dtype), "labels": label, "iscrowd": crowd, "area": area.astype(dtype)})

        # A box that is cut to k / 20 of its width has an IoU of k / 20, but for the last digit.
        source = random.integers(count, size=4 * count) if count else np.zeros(0, int)
        detections = box[source]
        detections[:, 2] *= random.integers(8, 21, len(source)) / 20
        strays = 330 if image == 1 else int(random.integers(3))
        detections = np.vstack(
            [detections, np.hstack([random.uniform(0, 90, (strays, 2)), random.uniform(5, 99, (strays, 2))])]
        )
        labels = np.concatenate([label[source], random.integers(3, size=strays)])
        scores = np.concatenate([random.uniform(0.2, 1, len(source)), random.uniform(0, 0.5, strays)]).round(1)
        predictions.append({"boxes": detections.astype(dtype), "labels": labels, "scores": scores.astype(dtype)})
    return predictions, targets
