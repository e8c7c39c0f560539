"""Generate `fixtures/`: a small devkit of drawn pictures, two imperfect detectors and a classifier.

    python tools/make_fixture.py [FOLDER]

Everything is generated from one seed. `steady` is a fair detector that loses small objects. `hasty`
finds more of them, but places boxes loosely, repeats itself and mixes up classes that look alike.
"""

import random
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw

WIDTH, HEIGHT, HORIZON = 400, 300, 170
IMAGES = 100
DIFFICULT_SIDE = 17  # Smaller objects are labelled as difficult.
ZOOM = 3  # Scenes are drawn larger and scaled down, for smooth edges.

# For each class: its width over its height, whether it flies, and the class that it looks like.
CLASSES = {
    "ball": (1.0, False, "balloon"),
    "balloon": (0.6, True, "ball"),
    "car": (2.0, False, "house"),
    "house": (1.1, False, "tent"),
    "kite": (0.65, True, "balloon"),
    "tent": (1.5, False, "house"),
    "tree": (0.62, False, "tent"),
}
# For each thing that is not labelled: the classes that a detector may take it for.
DECOYS = {"cloud": ["balloon"], "bush": ["tree", "car"]}
PAINTS = ("#d94f3d", "#f2a93b", "#3f7fcf", "#8a5cc2", "#e46fa8", "#2fa6a0")

Box = tuple[float, float, float, float]
Shape = tuple[str, tuple[float, ...], str]  # a method of `ImageDraw`, its points in a unit square, and a colour


class Thing(NamedTuple):
    """Something in a picture. A cloud or a bush is not labelled, but may fool a detector."""

    name: str
    box: Box
    paint: str
    picture_size: tuple[int, int] = (WIDTH, HEIGHT)

    @property
    def visible(self) -> tuple[int, int, int, int]:
        """The part inside the picture, in the devkit's frame."""
        x1, y1, x2, y2 = map(round, self.box)
        return max(x1, 0) + 1, max(y1, 0) + 1, min(x2, self.picture_size[0]), min(y2, self.picture_size[1])

    @property
    def side(self) -> float:
        """The root of its area."""
        x1, y1, x2, y2 = self.visible
        return float(((x2 - x1 + 1) * (y2 - y1 + 1)) ** 0.5)


class Habits(NamedTuple):
    """How a detector errs."""

    sight: float  # the side at which it finds half of the objects
    wobble: float  # of its corners, as a share of the side
    mix_up: float  # the chance that it names the class that looks alike
    repeat: float  # the chance of a second box
    gullible: float  # the chance that it falls for a decoy


DETECTORS = {"steady": Habits(19, 0.055, 0.04, 0.04, 0.2), "hasty": Habits(12, 0.105, 0.13, 0.25, 0.45)}


def scene(dice: random.Random) -> list[Thing]:
    """Things that do not cover each other, from the back to the front."""
    things: list[Thing] = []
    for name in ["cloud", "bush", *dice.choices(list(CLASSES), k=dice.randint(3, 8))]:
        shape, flies, _ = CLASSES.get(name, (1.8, name == "cloud", ""))
        side = dice.choice([dice.uniform(15, 32), dice.uniform(32, 70), dice.uniform(32, 70), dice.uniform(70, 125)])
        side = min(side, 70) if name in ("ball", "cloud", "bush") else side
        width, height = side * shape**0.5, side / shape**0.5
        x = dice.uniform(-0.25 * width, WIDTH - 0.75 * width)
        bottom = dice.uniform(0.85 * height, HORIZON) if flies else dice.uniform(HORIZON + 8 + side / 3, HEIGHT - 4)
        box = (x, bottom - height, x + width, bottom)
        if all(are_apart(box, other.box) for other in things):
            things.append(Thing(name, box, dice.choice(PAINTS)))
    return sorted(things, key=lambda thing: thing.box[3])


def are_apart(first: Box, second: Box) -> bool:
    """Whether two boxes lie side by side, or one above the other with at most a few rows in common."""
    return first[0] > second[2] or first[2] < second[0] or first[1] > second[3] - 6 or first[3] < second[1] + 6


def shapes(name: str, paint: str) -> list[Shape]:
    """How to draw a thing, in a unit square."""
    dark, pale, wood, leaf = "#30343b", "#fdf6e3", "#7a5230", "#2e7d46"
    drawings: dict[str, list[Shape]] = {
        "ball": [
            ("ellipse", (0, 0, 1, 1), paint),
            ("ellipse", (0.3, 0, 0.7, 1), pale),
            ("ellipse", (0.43, 0, 0.57, 1), paint),
        ],
        "balloon": [
            ("rectangle", (0.48, 0.6, 0.52, 1), dark),
            ("ellipse", (0, 0, 1, 0.68), paint),
            ("ellipse", (0.2, 0.1, 0.36, 0.24), pale),
        ],
        "car": [
            ("polygon", (0, 0.8, 0, 0.42, 0.18, 0.36, 0.3, 0, 0.68, 0, 0.82, 0.36, 1, 0.46, 1, 0.8), paint),
            ("polygon", (0.26, 0.36, 0.34, 0.1, 0.64, 0.1, 0.74, 0.36), pale),
            ("ellipse", (0.12, 0.6, 0.32, 1), dark),
            ("ellipse", (0.68, 0.6, 0.88, 1), dark),
        ],
        "house": [
            ("rectangle", (0.1, 0.42, 0.9, 1), pale),
            ("polygon", (0, 0.45, 0.5, 0, 1, 0.45), paint),
            ("rectangle", (0.22, 0.62, 0.42, 1), wood),
            ("rectangle", (0.56, 0.58, 0.78, 0.8), "#7db8e8"),
        ],
        "kite": [
            ("rectangle", (0.48, 0.7, 0.52, 1), dark),
            ("polygon", (0.5, 0, 1, 0.28, 0.5, 0.8, 0, 0.28), paint),
            ("polygon", (0.5, 0, 1, 0.28, 0.5, 0.28), pale),
        ],
        "tent": [("polygon", (0, 1, 0.5, 0, 1, 1), paint), ("polygon", (0.36, 1, 0.5, 0.35, 0.64, 1), dark)],
        "tree": [
            ("rectangle", (0.42, 0.75, 0.58, 1), wood),
            ("polygon", (0, 0.8, 0.5, 0.22, 1, 0.8), leaf),
            ("polygon", (0.14, 0.48, 0.5, 0, 0.86, 0.48), leaf),
        ],
    }
    fluff = "#ffffff" if name == "cloud" else "#4f9a52"
    lumps = ((0, 0.35, 0.5, 1), (0.22, 0, 0.76, 1), (0.52, 0.3, 1, 1))
    return drawings.get(name) or [("ellipse", lump, fluff) for lump in lumps]


def draw_thing(pen: ImageDraw.ImageDraw, box: Box, parts: Sequence[Shape], zoom: int) -> None:
    """Draw shapes of the unit square so that they fill a box."""
    x1, y1, x2, y2 = box
    for method, unit, colour in parts:
        corners = zip(unit[::2], unit[1::2], strict=True)
        points = [(zoom * (x1 + x * (x2 - x1)), zoom * (y1 + y * (y2 - y1))) for x, y in corners]
        getattr(pen, method)(points, fill=colour)


def picture(things: list[Thing], dice: random.Random) -> Image.Image:
    """The scene under some sky."""
    sky, grass = dice.choice([("#bfe1f7", "#9ccc7a"), ("#fbdcb8", "#b5c26f"), ("#cfd8e6", "#8fbf8a")])
    canvas = Image.new("RGB", (WIDTH * ZOOM, HEIGHT * ZOOM), sky)
    pen = ImageDraw.Draw(canvas)
    pen.rectangle((0, HORIZON * ZOOM, WIDTH * ZOOM, HEIGHT * ZOOM), grass)
    for thing in things:
        draw_thing(pen, thing.box, shapes(thing.name, thing.paint), ZOOM)
    return canvas.reduce(ZOOM)


def annotation(image_id: str, things: list[Thing]) -> str:
    """The VOC XML of the labelled things."""
    lines = [f"<annotation>\n  <filename>{image_id}.jpg</filename>"]
    lines.append(f"  <size><width>{WIDTH}</width><height>{HEIGHT}</height><depth>3</depth></size>")
    for thing in things:
        truncated = thing.box[0] < 0 or thing.box[1] < 0 or thing.box[2] > WIDTH
        corners = "".join(
            f"<{tag}>{value}</{tag}>"
            for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), thing.visible, strict=True)
        )
        lines.append(
            f"  <object>\n    <name>{thing.name}</name>\n    <truncated>{truncated:d}</truncated>\n"
            f"    <difficult>{thing.side < DIFFICULT_SIDE:d}</difficult>\n    <bndbox>{corners}</bndbox>\n  </object>"
        )
    return "\n".join([*lines, "</annotation>"])


def detect(
    things: list[Thing],
    habits: Habits,
    look_alikes: Mapping[str, str],
    decoys: Mapping[str, list[str]],
    dice: random.Random,
) -> Iterator[tuple[str, float, list[float]]]:
    """A detector's classes, scores and boxes for one picture."""

    def near(thing: Thing, wobble: float) -> list[float]:
        x1, y1, x2, y2 = thing.visible
        sides = (x2 - x1, y2 - y1) * 2
        return [corner + dice.gauss(0, wobble * side + 0.4) for corner, side in zip(thing.visible, sides, strict=True)]

    for thing in things:
        if thing.name in decoys:
            if dice.random() < habits.gullible:
                names = decoys[thing.name]
                name = dice.choice(names) if len(names) > 1 else names[0]
                yield name, dice.betavariate(2, 3), near(thing, 0.08)
            continue
        clarity = 1 / (1 + (habits.sight / thing.side) ** 4)
        if dice.random() > clarity:
            continue
        alike, score = look_alikes[thing.name], clarity * dice.betavariate(5, 1.6)
        name = alike if dice.random() < habits.mix_up else thing.name
        yield name, score, near(thing, habits.wobble * dice.choice([1, 1, 1, 2.2]))
        if dice.random() < habits.repeat:
            yield thing.name, score * dice.uniform(0.5, 1), near(thing, 1.3 * habits.wobble)
        if dice.random() < 0.5:
            yield dice.choice([alike, thing.name]), dice.betavariate(1.2, 7), near(thing, 0.22)


def presence(largest_side: float) -> int:
    """An image's label in a class's image set: 1 if it has the class, 0 if only as difficult objects, else -1."""
    if largest_side >= DIFFICULT_SIDE:
        return 1
    return 0 if largest_side else -1


def melons(dice: random.Random) -> list[str]:
    """The lines of a table of 100 scored melons. 80 are good; at 0.5, 60 are picked and 50 of those are good."""
    # Each group has its label, its size, and the lowest, highest and likeliest score.
    groups = ((1, 50, 0.5, 1, 0.85), (0, 10, 0.5, 0.8, 0.5), (1, 30, 0.15, 0.49, 0.49), (0, 10, 0, 0.45, 0.1))
    rows = [f"{good},{dice.triangular(*spread):.3f}" for good, count, *spread in groups for _ in range(count)]
    return ["label,score", *dice.sample(rows, len(rows))]


def main(root: Path) -> None:
    """Write all the files."""
    dice, voc = random.Random(2007), root / "VOCdevkit" / "VOC2007"
    look_alikes = {name: alike for name, (_, _, alike) in CLASSES.items()}
    texts: dict[Path, list[str]] = {}

    def add(path: Path, line: str) -> None:
        texts.setdefault(path, []).append(line)

    (voc / "JPEGImages").mkdir(parents=True, exist_ok=True)
    for image_id in (f"{number:06d}" for number in range(1, IMAGES + 1)):
        things = scene(dice)
        picture(things, dice).save(voc / "JPEGImages" / f"{image_id}.jpg", quality=72, optimize=True)
        labelled = [thing for thing in things if thing.name in CLASSES]
        add(voc / "Annotations" / f"{image_id}.xml", annotation(image_id, labelled))
        add(voc / "ImageSets" / "Main" / "test.txt", image_id)
        for name in CLASSES:
            largest = max((thing.side for thing in labelled if thing.name == name), default=0)
            label = presence(largest)
            add(voc / "ImageSets" / "Main" / f"{name}_test.txt", f"{image_id} {label:2d}")
            score = dice.gauss(min(largest, 60) / 22, 1)
            add(root / "results" / "classifier" / f"comp1_cls_test_{name}.txt", f"{image_id} {score:.3f}")
        for detector, habits in DETECTORS.items():
            for name, score, box in detect(things, habits, look_alikes, DECOYS, dice):
                line = f"{image_id} {score:.4f} " + " ".join(f"{corner:.1f}" for corner in box)
                add(root / "results" / detector / f"comp4_det_test_{name}.txt", line)

    texts[root / "melons.csv"] = melons(dice)
    for path, lines in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "fixtures")
