"""One generated scene in random formats, folder trees and splits: the score is right and the counts balance."""

import json
import random

import pytest

import vocEval
from tests import reference
from tests.projects import build, xml
from tests.scenes import seeded
from vocEval.core.evaluation import Evaluation
from vocEval.core.settings import make_settings

SIZE = (512, 384)
NAMES = ["cat", "dog", "traffic light"]
STRAYS = {"Thumbs.db": "x", ".DS_Store": "x", "README.txt": "Notes on the data", ".ipynb_checkpoints/i0.txt": "x"}


def on_plane(box):
    return box[0] - 1, box[1] - 1, box[2], box[3]


def xywh(box):
    return [box[0] - 1, box[1] - 1, box[2] - box[0] + 1, box[3] - box[1] + 1]


def relative(box):
    x, y, w, h = xywh(box)
    return [(x + w / 2) / SIZE[0], (y + h / 2) / SIZE[1], w / SIZE[0], h / SIZE[1]]


def words(*values):
    return " ".join(map(str, values)) + "\n"


def write_truth(form, images):
    """The files for {path: objects}, the path to give, and whether the frame is continuous."""
    if form == "voc":
        return (
            {f"gt/{path}.xml": xml(*((NAMES[o.label], o.box) for o in own), size=SIZE) for path, own in images.items()},
            "gt",
            False,
        )
    if form == "text":
        return (
            {f"gt/{path}.txt": "".join(words(NAMES[o.label], *o.box) for o in own) for path, own in images.items()},
            "gt",
            False,
        )
    if form == "labelme":
        shapes = {
            path: [{"label": NAMES[o.label], "points": [on_plane(o.box)[:2], o.box[2:]]} for o in own]
            for path, own in images.items()
        }
        return (
            {f"gt/{path}.json": {"shapes": own, "imageWidth": 512, "imageHeight": 384} for path, own in shapes.items()},
            "gt",
            True,
        )
    if form in ("yolo", "yaml"):
        files = {
            f"gt/labels/{path}.txt": "".join(words(o.label, *relative(o.box)) for o in own)
            for path, own in images.items()
            if own
        }
        sets = "".join(f"{name}: images/{name}\n" for name in ("train", "val")) if form == "yaml" else ""
        return (
            files | {f"gt/images/{path}.jpg": SIZE for path in images} | {"gt/data.yaml": f"{sets}names: {NAMES}"},
            "gt",
            True,
        )
    if form == "coco":
        entries = [
            {"id": 100 + key, "file_name": f"{path}.jpg", "width": 512, "height": 384}
            for key, path in enumerate(images)
        ]
        rows = [
            {"image_id": 100 + key, "category_id": o.label + 1, "bbox": xywh(o.box)}
            for key, own in enumerate(images.values())
            for o in own
        ]
        categories = [{"id": key, "name": name} for key, name in enumerate(NAMES, 1)]
        return {"gt.json": {"images": entries, "annotations": rows, "categories": categories}}, "gt.json", True
    if form == "cvat":
        box = '<box label="{}" xtl="{}" ytl="{}" xbr="{}" ybr="{}"/>'
        inside = {
            path: "".join(box.format(NAMES[o.label], *on_plane(o.box)) for o in own) for path, own in images.items()
        }
        body = "".join(
            f'<image name="{path}.jpg" width="512" height="384">{own}</image>' for path, own in inside.items()
        )
        return {"gt.xml": f"<annotations>{body}</annotations>"}, "gt.xml", True
    if form == "lines":
        lines = (
            words(f"/data/{path}.jpg", *(",".join(map(str, [*o.box, o.label])) for o in own))
            for path, own in images.items()
        )
        return {"gt.txt": "".join(lines)}, "gt.txt", False
    rows = [
        f"{path}.jpg,512,384,{NAMES[o.label]},{','.join(map(str, o.box))}\n"
        for path, own in images.items()
        for o in own
    ]
    rows += [f"{path}.jpg,512,384,,,,,\n" for path, own in images.items() if not own]
    return {"gt.csv": "filename,width,height,class,xmin,ymin,xmax,ymax\n" + "".join(rows)}, "gt.csv", False


def write_results(form, rows, continuous):
    """The files for (image's name, detection) rows, and the path to give."""
    names, files = [*NAMES, "cup"], {}
    if form == "coco":
        entries = [
            {"image_id": name, "category_id": names[d.label], "bbox": xywh(d.box), "score": d.score} for name, d in rows
        ]
        return {"det/r.json": entries}, "det"
    if form == "darknet":
        keys = ("center_x", "center_y", "width", "height")
        objects = [
            {
                "name": names[d.label],
                "confidence": d.score,
                "relative_coordinates": dict(zip(keys, relative(d.box), strict=True)),
            }
            for _, d in rows
        ]
        return {
            "result.json": json.dumps(
                [{"filename": f"{name}.jpg", "objects": [one]} for (name, _), one in zip(rows, objects, strict=True)]
            )
        }, "result.json"
    for name, d in rows:
        bare = on_plane(d.box) if continuous else d.box
        path, line = {
            "voc": (f"det/{names[d.label]}.txt", words(name, d.score, *d.box)),
            "text": (f"det/{name}.txt", words(names[d.label], d.score, *bare)),
            "yolo": (f"det/labels/{name}.txt", words(d.label, *relative(d.box), d.score)),
            "csv": ("det/r.csv", f"{name}.jpg,{names[d.label]},{d.score},{','.join(map(str, bare))}\n"),
        }[form]
        files[path] = files.get(path, "image,class,score,x1,y1,x2,y2\n" if form == "csv" else "") + line
    return files, "det"


def counted(meta, unit):
    return sum(count.number for count in meta.left_out if count.unit == unit)


def try_layout(root, seed):
    """True if the layout was scored, and False if it was refused."""
    dice, case = random.Random(seed), seeded(seed, images=12, digits=12)
    clashing, nested = dice.random() < 0.5, dice.random() < 0.5
    folders = [
        ("val" if image % 2 else "train") + (dice.choice(["/", "/night/"]) if nested else "/") for image in range(12)
    ]
    paths = [
        folder + f"i{folders[:image].count(folder) if clashing else image}" for image, folder in enumerate(folders)
    ]
    objects = [one._replace(difficult=False) for one in case.objects]
    truth_form = dice.choice(["voc", "text", "labelme", "yolo", "yaml", "coco", "cvat", "lines", "csv"])
    files, truth_path, continuous = write_truth(
        truth_form, {path: [o for o in objects if o.image == at] for at, path in enumerate(paths)}
    )

    # The detector ran on val or on everything, names its images more or less fully, and knows one class more.
    everything, spelling = dice.random() < 0.4, dice.choice(["path", "path", "longer", "stem"])
    detections = [d for d in case.detections if everything or d.image % 2]
    detections += [detections[0]._replace(label=3, score=0.99)]
    spell = {"path": str, "longer": "run/{}".format, "stem": lambda path: path.rpartition("/")[2]}[spelling]
    result_form = dice.choice(["voc", "text", "yolo", "coco", "darknet", "csv"])
    if everything and clashing and spelling == "stem":
        return False  # The files themselves no longer say which image is meant.
    result_files, results_path = write_results(
        result_form, [(spell(paths[d.image]), d) for d in detections], continuous
    )
    result_files |= {
        f"det/{name}": text for name, text in STRAYS.items() if results_path == "det" and dice.random() < 0.5
    }
    if truth_form in ("voc", "text", "labelme"):
        files |= {f"gt/{name}": text for name, text in STRAYS.items() if dice.random() < 0.5}
    build(root, files | result_files | {"list.txt": "".join(f"{path}.jpg\n" for path in paths[1::2])})
    has_sets = truth_path == "gt"
    split = dice.choice(
        [root / "list.txt", *(["val"] if has_sets else []), *([None] if has_sets and not everything else [])]
    )
    try:
        truth, found = vocEval.load(root / truth_path, root / results_path, split, classes=[*NAMES, "cup"])
    except vocEval.InputError as error:
        unsized = truth_form in ("text", "lines") and result_form in ("yolo", "darknet")
        assert (clashing and spelling == "stem") or unsized, error
        return False

    scored = [d for d in detections if d.image % 2 and d.label < 3]
    right = reference.mean_ap([o for o in objects if o.image % 2], scored, 3)
    assert Evaluation(truth, found, make_settings()).map_area == pytest.approx(right, abs=1e-9)
    assert (len(truth.image_ids), counted(truth.meta, "images")) == (6, 6)
    assert len(truth) + counted(truth.meta, "rows") == truth.meta.rows == (len(truth) if has_sets else len(objects))
    assert len(found) + counted(found.meta, "rows") == found.meta.rows == len(detections)
    assert found.meta.files + counted(found.meta, "files") == len(result_files)
    annotations = [name for name in files if not name.endswith((".jpg", ".yaml"))]
    assert truth.meta.files + counted(truth.meta, "files") == len(annotations)
    return True


# A class may have no result file here, which has its own test.
@pytest.mark.filterwarnings("ignore:A class has objects but no result file")
@pytest.mark.parametrize("batch", range(8))
def test_the_score_is_right_or_the_input_is_refused(batch, tmp_path):
    scored = [try_layout(tmp_path / str(seed), seed) for seed in range(30 * batch, 30 * batch + 30)]
    assert sum(scored) >= 20
