"""Make `docs/report.png`: the first screen of a report on generated street scenes.

    python -m tools.make_report_picture [PICTURE]

The scenes are drawn, and the two detectors are simulated with the fixture's habits. It needs Playwright and Chromium.
"""

import io
import random
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from playwright.sync_api import sync_playwright

from tools.make_fixture import Box, Habits, Shape, Thing, detect, draw_thing
from vocEval.cli import main as voceval

WIDTH, HEIGHT, HORIZON = 640, 480, 215
IMAGES = 240
ZOOM = 2  # Scenes are drawn larger and scaled down, for smooth edges.
EYE_LEVEL = 2.0  # metres above the road

# For each class: its width and height in metres, whether it is on the road, and the class that it looks like.
CLASSES = {
    "car": (1.8, 1.45, True, "van"),
    "van": (1.95, 2.1, True, "car"),
    "bus": (2.5, 3.1, True, "van"),
    "person": (0.62, 1.72, False, "cyclist"),
    "cyclist": (0.7, 1.8, True, "person"),
    "cone": (0.45, 0.75, True, "person"),
    "sign": (0.75, 2.7, False, "person"),
}
DETECTORS = {"baseline": Habits(13, 0.085, 0.1, 0.12, 0.35), "finetuned": Habits(12, 0.06, 0.07, 0.05, 0.25)}
PAINTS = ("#b8bcc2", "#e8e8e4", "#2c3138", "#9c2a25", "#27497c", "#5b6770", "#c9a227", "#35604a")
WALLS = ("#b9a68c", "#9c6f57", "#c9c4b8", "#7f8790", "#d3bd9a", "#8a5a4a", "#a9b0b3")
DARK, GLASS, LAMP, PLATE, SKIN = "#1b1d21", "#33424f", "#c4261d", "#ecead8", "#c99872"


def project(x: float, y: float, distance: float) -> tuple[float, float]:
    """The pixel of a point that lies `x` metres to the right, `y` above the road, and some way ahead."""
    return WIDTH / 2 + 620 * x / distance, HORIZON + 620 * (EYE_LEVEL - y) / distance


def street(dice: random.Random) -> list[Thing]:
    """Things on a road and its pavements, from the back to the front. Bins are not labelled."""
    things: list[Thing] = []
    for name in ["bin", *dice.choices(list(CLASSES), weights=(5, 2, 1, 4, 2, 2, 2), k=dice.randint(6, 11))]:
        width, height, on_road, _ = CLASSES.get(name, (0.6, 1.0, False, ""))
        x = dice.uniform(-3.2, 3.2) if on_road else dice.choice([-1, 1]) * dice.uniform(4.6, 6.3)
        distance = dice.uniform(6, 26) if on_road else dice.uniform(12, 28)
        box = (*project(x - width / 2, height, distance), *project(x + width / 2, 0, distance))
        if not any(covers(box, other.box) for other in things):
            things.append(Thing(name, box, dice.choice(PAINTS), (WIDTH, HEIGHT)))
    return sorted(things, key=lambda thing: thing.box[3])


def covers(first: Box, second: Box) -> bool:
    """Whether one box hides more than a quarter of the other's width."""
    shared = min(first[2], second[2]) - max(first[0], second[0])
    return shared > min(first[2] - first[0], second[2] - second[0]) / 4


def vehicle(paint: str, waist: float, taper: float) -> list[Shape]:
    """A vehicle from behind. Its window ends at `waist`, and its roof is narrower by `taper` on each side."""
    lamps = waist + 0.3 * (0.8 - waist)
    return [
        ("rectangle", (0.05, 0.8, 0.21, 1), DARK),
        ("rectangle", (0.79, 0.8, 0.95, 1), DARK),
        ("polygon", mirrored(0.5, 0, taper, 0.02, 0.03, waist, 0, lamps, 0, 0.86), paint),
        ("polygon", (taper + 0.04, 0.08, 0.96 - taper, 0.08, 0.89, waist - 0.03, 0.11, waist - 0.03), GLASS),
        ("polygon", (0.3, 0.08, 0.45, 0.08, 0.33, waist - 0.03, 0.16, waist - 0.03), "#4f6372"),
        ("rectangle", (0.02, lamps, 0.2, lamps + 0.08), LAMP),
        ("rectangle", (0.8, lamps, 0.98, lamps + 0.08), LAMP),
        ("rectangle", (0.38, 0.64, 0.62, 0.72), PLATE),
        ("rectangle", (0.01, 0.78, 0.99, 0.88), "#2a2d33"),
    ]


def mirrored(*points: float) -> tuple[float, ...]:
    """A symmetric outline, from the x y pairs of its left half."""
    pairs = list(zip(points[::2], points[1::2], strict=True))
    return (*points, *(value for x, y in reversed(pairs) for value in (1 - x, y)))


def figure(paint: str, feet: float) -> list[Shape]:
    """Someone whose legs end at `feet`."""
    return [
        ("polygon", mirrored(0.22, 0.48, 0.2, feet, 0.42, feet, 0.5, 0.6), "#2b3550"),
        ("ellipse", (0, 0.47, 0.14, 0.54), SKIN),
        ("ellipse", (0.86, 0.47, 1, 0.54), SKIN),
        ("polygon", mirrored(0.5, 0.13, 0.14, 0.18, 0, 0.48, 0.14, 0.49, 0.2, 0.32, 0.2, 0.52), paint),
        ("ellipse", (0.34, 0.02, 0.66, 0.15), SKIN),
        ("ellipse", (0.33, 0, 0.67, 0.1), "#35261c"),
    ]


def shapes(name: str, paint: str) -> list[Shape]:
    """How to draw a thing, in a unit square."""
    drawings: dict[str, list[Shape]] = {
        "car": vehicle(paint, 0.4, 0.19),
        "van": vehicle(paint, 0.4, 0.08),
        "bus": vehicle(paint, 0.45, 0.02),
        "person": figure(paint, 1),
        "cyclist": [
            *figure(paint, 0.84),
            ("ellipse", (0.43, 0.58, 0.57, 1), DARK),
            ("ellipse", (0.3, 0, 0.7, 0.08), PLATE),
        ],
        "cone": [
            ("polygon", (0.43, 0, 0.57, 0, 0.85, 0.92, 0.15, 0.92), "#e8601c"),
            ("polygon", (0.33, 0.33, 0.67, 0.33, 0.74, 0.56, 0.26, 0.56), PLATE),
            ("rectangle", (0, 0.91, 1, 1), DARK),
        ],
        "sign": [
            ("rectangle", (0.45, 0.2, 0.55, 1), "#70767c"),
            ("ellipse", (0, 0, 1, 0.28), LAMP),
            ("rectangle", (0.17, 0.115, 0.83, 0.165), PLATE),
        ],
        "bin": [("polygon", (0.04, 0.1, 0.96, 0.1, 0.86, 1, 0.14, 1), "#3b5a43"), ("rectangle", (0, 0, 1, 0.13), DARK)],
    }
    return drawings[name]


def draw_street(pen: ImageDraw.ImageDraw, dice: random.Random) -> None:
    """The road, its markings and the houses along it."""

    def face(corners: list[tuple[float, float, float]], colour: str) -> None:
        pen.polygon([ZOOM * value for corner in corners for value in project(*corner)], fill=colour)

    def ground(left: float, right: float, near: float, far: float, colour: str) -> None:
        face([(left, 0, near), (right, 0, near), (right, 0, far), (left, 0, far)], colour)

    def wall(x: float, low: float, high: float, near: float, far: float, colour: str) -> None:
        face([(x, low, near), (x, high, near), (x, high, far), (x, low, far)], colour)

    ground(-400, 400, 2, 900, "#a29d94")
    ground(-4.4, 4.4, 2, 900, "#c4c1ba")
    ground(-4.2, 4.2, 2, 900, dice.choice(["#55585d", "#616266", "#4c5056"]))
    for near in range(dice.randint(2, 5), 120, 6):
        ground(-0.07, 0.07, near, near + 2.6, "#dedbd0")
    for x in (-7, 7):
        for near in range(132, 2, -9):
            floors, colour = dice.randint(2, 5), dice.choice(WALLS)
            top = 3 * floors + 1
            face([(x, 0, near), (x, top, near), (4 * x, top, near), (4 * x, 0, near)], colour)
            wall(x, 0, top, near, near + 9, colour)
            for floor in range(floors):
                for start in (near + 1, near + 3.7, near + 6.4):
                    wall(x, 3 * floor + 0.8, 3 * floor + 2.7, start - 0.12, start + 1.62, "#ddd8cc")
                    wall(x, 3 * floor + 0.95, 3 * floor + 2.6, start, start + 1.5, dice.choice([GLASS, "#55697a"]))


def photograph(things: list[Thing], dice: random.Random) -> Image.Image:
    """The scene with shadows, uneven light and grain."""
    canvas = Image.new("RGB", (WIDTH * ZOOM, HEIGHT * ZOOM), dice.choice(["#bcd5ec", "#d6dde4", "#e9d9c3"]))
    pen = ImageDraw.Draw(canvas, "RGBA")
    draw_street(pen, dice)
    for thing in things:
        x1, _, x2, y2 = (ZOOM * value for value in thing.box)
        width = x2 - x1
        pen.ellipse((x1 - 0.1 * width, y2 - 0.12 * width, x2 + 0.25 * width, y2 + 0.05 * width), fill=(0, 0, 0, 110))
        draw_thing(pen, thing.box, shapes(thing.name, thing.paint), ZOOM)
    pixels = np.asarray(canvas.reduce(ZOOM).filter(ImageFilter.GaussianBlur(0.5)), np.float32)
    noise = np.random.default_rng(dice.getrandbits(32))
    patches = Image.fromarray(noise.uniform(0.82, 1.12, (12, 16)).astype(np.float32))
    light = np.asarray(patches.resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))[..., None]
    return Image.fromarray((pixels * light + noise.normal(0, 3, (HEIGHT, WIDTH, 1))).clip(0, 255).astype(np.uint8))


def write_data_set(root: Path) -> None:
    """Write the photographs, and the labels and each detector's results as tables."""
    dice = random.Random(5)
    (root / "images").mkdir(parents=True)
    tables = {"labels": ["image,class,x1,y1,x2,y2"]}
    tables |= {name: ["image,class,score,x1,y1,x2,y2"] for name in DETECTORS}
    look_alikes = {name: facts[3] for name, facts in CLASSES.items()}
    for number in range(1, IMAGES + 1):
        image, things = f"street_{number:04d}", street(dice)
        photograph(things, dice).save(root / "images" / f"{image}.jpg", quality=88)
        for thing in things:
            if thing.name in CLASSES:
                tables["labels"].append(",".join(map(str, [image, thing.name, *thing.visible])))
        for detector, habits in DETECTORS.items():
            for name, score, box in detect(things, habits, look_alikes, {"bin": ["person", "cone"]}, dice):
                tables[detector].append(",".join([image, name, f"{score:.3f}", *(f"{value:.1f}" for value in box)]))
    for name, lines in tables.items():
        (root / f"{name}.csv").write_text("\n".join(lines), "utf-8")


def main(picture: Path) -> None:
    """Write the data set and its report in a temporary folder, and photograph the page."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        root = Path(folder) / "streets"
        write_data_set(root)
        results = [str(root / f"{name}.csv") for name in DETECTORS]
        voceval(["report", str(root / "labels.csv"), *results, "--images", str(root / "images"), "--out", str(root)])

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1010})
        page.goto((root / "report.html").as_uri())
        page.wait_for_selector(".tile .photo")
        page.wait_for_timeout(500)
        screen = Image.open(io.BytesIO(page.screenshot()))
    # A palette makes the file a third of the size.
    screen.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=300).save(picture, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1] / "docs" / "report.png")
