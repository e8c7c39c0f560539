"""Small scenes: by hand, from a seed, and from Hypothesis."""

import random
from collections import namedtuple

from hypothesis import strategies as st

import vocEval
from tests.reference import Detection, Object

B = (1, 1, 10, 10)
FAR = (300, 300, 320, 320)


class Scene(namedtuple("Scene", "objects detections ids names")):
    def truth(self):
        columns = [[one[at] for one in self.objects] for at in range(5)]
        return vocEval.GroundTruth(
            self.ids, self.names, *columns[:4], truncated=columns[4], image_size=[(512, 384)] * len(self.ids)
        )

    def found(self):
        return vocEval.Detections(*([one[at] for one in self.detections] for at in range(4)))

    def evaluate(self, **settings):
        return vocEval.evaluate(self.truth(), self.found(), **settings)


def scene(objects, detections, ids=("000001", "000002"), names=("dog",)):
    """Bare boxes are of the first class in the first image, and detections are listed by falling score."""
    objects = [one if isinstance(one, Object) else Object(0, 0, one) for one in objects]
    detections = [
        one if isinstance(one, Detection) else Detection(0, 0, one, 0.2 - at / 1000)
        for at, one in enumerate(detections)
    ]
    return Scene(objects, detections, list(ids), list(names))


def spaced(count):
    return [(1 + 20 * (k % 20), 1 + 20 * (k // 20), 10 + 20 * (k % 20), 10 + 20 * (k // 20)) for k in range(count)]


def seeded(seed=0, images=30, names=("cat", "dog", "traffic light"), digits=6):
    """A decent detector, with boxes inside 512 x 384 pictures."""
    dice, objects, detections = random.Random(seed), [], []

    def box():
        x, y = dice.randint(12, 380), dice.randint(12, 250)
        return x, y, x + dice.randint(25, 110), y + dice.randint(25, 110)

    for image in range(images):
        for _ in range(dice.randint(0 if image else 3, 4)):
            one = Object(image, dice.randrange(len(names)), box(), dice.random() < 0.1, dice.random() < 0.3)
            objects.append(one)
            for tries in range(dice.choice([0, 1, 1, 1, 1, 1, 1, 2, 2])):
                near = tuple(corner + dice.randint(-12, 12) / 2 for corner in one.box)
                detections.append(Detection(image, one.label, near, round(dice.uniform(0.3, 1) / (1 + tries), digits)))
        detections.append(Detection(image, dice.randrange(len(names)), box(), round(dice.uniform(0.01, 0.5), digits)))
    return Scene(objects, detections, [f"{image + 1:06d}" for image in range(images)], list(names))


@st.composite
def scenes(draw, most_objects=8, zoom=1):
    """On a coarse grid, so that ties of score and of IoU are common. Some detections are inverted."""
    images, classes = draw(st.integers(1, 3)), draw(st.integers(1, 3))
    corner = st.integers(2, 9)

    def boxes(sides):
        return st.tuples(corner, corner, sides, sides).map(
            lambda b: tuple(zoom * v for v in (b[0], b[1], b[0] + b[2], b[1] + b[3]))
        )

    where = st.integers(0, images - 1), st.integers(0, classes - 1)
    rare = st.sampled_from([False, False, False, True])
    objects = draw(
        st.lists(st.builds(Object, *where, boxes(st.integers(0, 7)), rare, st.booleans()), max_size=most_objects)
    )
    shapes = boxes(st.integers(-3, 7))
    if objects:
        shapes |= st.sampled_from([one.box for one in objects])
    scores = st.sampled_from([0.1, 0.5, 0.5, 0.9]) | st.floats(-2, 2)
    detections = draw(st.lists(st.builds(Detection, *where, shapes, scores), max_size=20))
    return Scene(objects, detections, [f"i{n}" for n in range(images)], [f"c{n}" for n in range(classes)])
