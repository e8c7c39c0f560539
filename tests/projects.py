"""Small projects on disk, written from a dict of paths and contents."""

import json
import pickle

from PIL import Image

from tests.writers import write, xml_object

# Two boxes in a picture of 200 x 100, in the devkit's frame and as YOLO writes them.
LEFT, RIGHT = (21, 11, 60, 50), (121, 11, 160, 50)
LEFT_YOLO, RIGHT_YOLO = "0.2 0.3 0.2 0.4", "0.7 0.3 0.2 0.4"
PICTURE = object()


def xml(*objects, size=(200, 100)):
    """An annotation of (name, box) or (name, box, extra) objects."""
    body = "".join(xml_object(*one) for one in objects)
    return "<annotation><size><width>{}</width><height>{}</height></size>{}</annotation>".format(*size, body)


def coco(images, categories, objects, **more):
    """A data set from {id: file name}, {id: name}, and (image id, category id, bbox) objects."""
    return {
        "images": [{"id": key, "file_name": name, "width": 200, "height": 100} for key, name in images.items()],
        "categories": [{"id": key, "name": name, **more} for key, name in categories.items()],
        "annotations": [dict(zip(("image_id", "category_id", "bbox"), one, strict=True)) for one in objects],
    }


def results(*rows, **more):
    """COCO results from (image id, category id, bbox) rows."""
    return [dict(zip(("image_id", "category_id", "bbox"), one, strict=True), score=0.2, **more) for one in rows]


def build(root, files):
    for name, content in files.items():
        path = root / name
        if content is PICTURE or isinstance(content, tuple):
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.new("L", (200, 100) if content is PICTURE else content).save(path, "png")
        elif name.endswith(".pkl"):
            write(path, pickle.dumps(content))
        else:
            write(path, content if isinstance(content, str | bytes) else json.dumps(content))
    return root


def left_out(record, side):
    """The counts in a command's JSON, by unit and reason."""
    return {(one["unit"], one["reason"]): one["number"] for one in record["read"][side]["left_out"]}
