"""Generate `fixtures/rotated`: drawn aerial pictures, their labels in DOTA's format, and two detectors.

    python tools/make_rotated_fixture.py [FOLDER]

Everything is generated from one seed. `steady` is a fair detector. `askew` is less sure of the angles.
"""

import math
import random
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

SIDE = 384
IMAGES = 20
ZOOM = 3  # A picture is drawn larger and scaled down, for smooth edges.

Points = Sequence[tuple[float, float]]
RECTANGLE = ((-1, -1), (1, -1), (1, 1), (-1, 1))
HULL = ((-1, -0.8), (0.4, -1), (1, 0), (0.4, 1), (-1, 0.8))
# Each class has a length, a width, an outline and a cabin. The last two are in halves of the first two.
CLASSES: dict[str, tuple[int, int, Points, Points]] = {
    "large-vehicle": (58, 15, RECTANGLE, ((0.6, -1), (1, -1), (1, 1), (0.6, 1))),
    "ship": (70, 20, HULL, ((-0.7, -0.5), (0, -0.5), (0, 0.5), (-0.7, 0.5))),
    "small-vehicle": (28, 13, RECTANGLE, ((-0.5, -0.7), (0.4, -0.7), (0.4, 0.7), (-0.5, 0.7))),
}
PAINTS = ("#f4f1e8", "#d94f3d", "#f2a93b", "#c9d4de")
ANGLE_ERRORS = {"steady": 0.04, "askew": 0.14}  # These are standard deviations, in radians.


class Thing(NamedTuple):
    """An object or a detection."""

    name: str
    x: float
    y: float
    length: float
    width: float
    angle: float

    def place(self, points: Points) -> Points:
        """Points of its own frame, in pixels of the picture."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        offsets = [(along * self.length / 2, across * self.width / 2) for along, across in points]
        return [(self.x + dx * cos - dy * sin, self.y + dx * sin + dy * cos) for dx, dy in offsets]

    def corners(self) -> str:
        """Its eight coordinates, as a line of a file has them."""
        return " ".join(f"{value:.1f}" for point in self.place(RECTANGLE) for value in point)


def make_things(dice: random.Random) -> Iterator[Thing]:
    """Two rows of ships in the upper half, and two rows of vehicles in the lower half."""
    for x, y, name in ((96, 96, "ship"), (288, 96, "ship"), (96, 288, "large-vehicle"), (288, 288, "small-vehicle")):
        length, width = CLASSES[name][:2]
        angle, count = dice.uniform(-math.pi, math.pi), dice.randint(1, 5)
        for number in range(count):
            across, size = (number - (count - 1) / 2) * width * 1.35, dice.uniform(0.8, 1.15)
            centre = x - across * math.sin(angle), y + across * math.cos(angle)
            yield Thing(name, *centre, length * size, width * size, angle + dice.gauss(0, 0.02))


def draw(things: Sequence[Thing], dice: random.Random) -> Image.Image:
    """A quay seen from above."""
    picture = Image.new("RGB", (SIDE * ZOOM, SIDE * ZOOM), "#777a78")
    canvas = ImageDraw.Draw(picture)
    canvas.rectangle((0, 0, SIDE * ZOOM, SIDE * ZOOM // 2), "#2f6485")
    for thing in things:
        outline, cabin = CLASSES[thing.name][2:]
        for points, paint in ((outline, dice.choice(PAINTS)), (cabin, "#2b3038")):
            canvas.polygon([(x * ZOOM, y * ZOOM) for x, y in thing.place(points)], paint)
    return picture.resize((SIDE, SIDE), Image.Resampling.LANCZOS)


def detect(things: Sequence[Thing], angle_error: float, dice: random.Random) -> Iterator[tuple[Thing, float]]:
    """A detector's boxes and scores. It misses some objects, reports some twice, and sees things on the road."""
    for thing in things:
        for attempt in range(dice.choices((0, 1, 2), (1, 10, 2))[0]):
            x, y, length, width = (value + dice.gauss(0, 1.3) for value in thing[1:5])
            name = "large-vehicle" if thing.name == "small-vehicle" and dice.random() < 0.06 else thing.name
            seen = Thing(name, x, y, length, width, thing.angle + dice.gauss(0, angle_error))
            yield seen, dice.uniform(0.35, 1) / (1 + attempt)
    for name in dice.choices(list(CLASSES), k=2):
        x, y, angle = dice.uniform(40, SIDE - 40), dice.uniform(170, 215), dice.uniform(0, math.pi)
        yield Thing(name, x, y, *CLASSES[name][:2], angle), dice.uniform(0.01, 0.55)


def write_lines(path: Path, lines: Sequence[str]) -> None:
    """Write a text file, with the same bytes on every system."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())


def main(folder: Path) -> None:
    """Write the pictures, the labels, the list of images and the results."""
    dice = random.Random(2018)
    ids = [f"P{number:04d}" for number in range(1, IMAGES + 1)]
    results: dict[tuple[str, str], list[str]] = {(detector, name): [] for detector in ANGLE_ERRORS for name in CLASSES}
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for image in ids:
        things = list(make_things(dice))
        draw(things, dice).save(folder / "images" / f"{image}.jpg", quality=60)
        labels = [f"{thing.corners()} {thing.name} {int(dice.random() < 0.05)}" for thing in things]
        write_lines(folder / "labelTxt" / f"{image}.txt", ["imagesource:generated", "gsd:0.2", *labels])
        for detector, angle_error in ANGLE_ERRORS.items():
            for seen, score in detect(things, angle_error, dice):
                results[detector, seen.name].append(f"{image} {score:.5f} {seen.corners()}")
    write_lines(folder / "images.txt", ids)
    for (detector, name), lines in results.items():
        write_lines(folder / "results" / detector / f"Task1_{name}.txt", lines)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "fixtures" / "rotated")
