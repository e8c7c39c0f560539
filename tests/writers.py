"""Write a ground truth and its detections in every format. The benchmark uses these too."""

import json
import pickle
from xml.sax.saxutils import escape

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet


def write(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def xml_object(name, box, extra=""):
    corners = "".join(
        f"<{tag}>{value}</{tag}>" for tag, value in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    )
    return f"<object><name>{escape(name)}</name>{extra}<bndbox>{corners}</bndbox></object>"


def groups(key, count):
    order = np.argsort(key, kind="stable")
    return np.split(order, np.searchsorted(key[order], np.arange(1, count)))


def shaped(truth, table, layout):
    x1, y1, x2, y2 = table.box.T
    width, height = truth.image_size[table.image].T
    w, h = x2 - x1 + 1, y2 - y1 + 1
    return np.column_stack(
        {
            "xyxy": lambda: (x1, y1, x2, y2),
            "xywh": lambda: (x1, y1, x2 - x1, y2 - y1),
            "coco": lambda: (x1 - 1, y1 - 1, w, h),
            "yolo": lambda: ((x1 - 1 + w / 2) / width, (y1 - 1 + h / 2) / height, w / width, h / height),
        }[layout]()
    )


def numbers(values):
    return " ".join([str(value).removesuffix(".0") for value in values])


def voc_truth(folder, truth, split="test"):
    for image, rows in enumerate(groups(truth.image, len(truth.image_ids))):
        body = "<size><width>{:.0f}</width><height>{:.0f}</height></size>".format(*truth.image_size[image])
        for row in rows:
            flags = f"<truncated>{truth.truncated[row]:d}</truncated><difficult>{truth.difficult[row]:d}</difficult>"
            body += xml_object(truth.class_names[truth.label[row]], numbers(truth.box[row].tolist()).split(), flags)
        write(folder / "Annotations" / f"{truth.image_ids[image]}.xml", f"<annotation>{body}</annotation>")
    write(folder / "ImageSets" / "Main" / f"{split}.txt", "\n".join(truth.image_ids) + "\n")
    return folder


def text_truth(folder, truth, layout="xyxy"):
    box = shaped(truth, truth, layout).tolist()
    names = list(map(str, range(len(truth.class_names)))) if layout == "yolo" else truth.class_names
    flag = ["", "" if layout == "yolo" else " difficult"]
    for name, rows in zip(truth.image_ids, groups(truth.image, len(truth.image_ids)), strict=True):
        lines = (f"{names[truth.label[row]]} {numbers(box[row])}{flag[int(truth.difficult[row])]}\n" for row in rows)
        write(folder / f"{name}.txt", "".join(lines))
    if layout == "yolo":
        write(folder / "classes.txt", "\n".join(truth.class_names))
    return folder


def coco_truth(path, truth):
    images = [
        {"id": image + 1, "file_name": f"{name}.jpg", "width": int(width), "height": int(height)}
        for image, (name, (width, height)) in enumerate(zip(truth.image_ids, truth.image_size, strict=True))
    ]
    columns = (
        truth.image.tolist(),
        truth.label.tolist(),
        shaped(truth, truth, "coco").tolist(),
        truth.difficult.tolist(),
    )
    annotations = [
        {
            "id": at,
            "image_id": image + 1,
            "category_id": label + 1,
            "bbox": box,
            "area": box[2] * box[3],
            "iscrowd": int(hard),
        }
        for at, (image, label, box, hard) in enumerate(zip(*columns, strict=True), 1)
    ]
    categories = [{"id": label, "name": name} for label, name in enumerate(truth.class_names, 1)]
    return write(path, json.dumps({"images": images, "annotations": annotations, "categories": categories}))


def class_files(folder, truth, found, pattern="comp4_det_test_{}.txt"):
    for name, rows in zip(truth.class_names, groups(found.label, len(truth.class_names)), strict=True):
        values = np.column_stack([found.score[rows], found.box[rows]]).tolist()
        lines = (
            f"{truth.image_ids[at]} {numbers(row)}\n"
            for at, row in zip(found.image[rows].tolist(), values, strict=True)
        )
        write(folder / pattern.format(name), "".join(lines))
    return folder


def image_files(folder, truth, found, layout="xyxy", ids=False):
    columns = (
        [shaped(truth, found, layout), found.score] if layout == "yolo" else [found.score, shaped(truth, found, layout)]
    )
    values = np.column_stack(columns)
    names = range(len(truth.class_names)) if ids or layout == "yolo" else truth.class_names
    for name, rows in zip(truth.image_ids, groups(found.image, len(truth.image_ids)), strict=True):
        if len(rows):
            lines = (
                f"{names[label]} {numbers(row)}\n"
                for label, row in zip(found.label[rows].tolist(), values[rows].tolist(), strict=True)
            )
            write(folder / f"{name}.txt", "".join(lines))
    return folder


def coco_results(path, truth, found, by_name=False, first_id=1, digits=None):
    keys = truth.image_ids if by_name else range(1, len(truth.image_ids) + 1)
    box = shaped(truth, found, "coco")
    columns = (
        found.image.tolist(),
        found.label.tolist(),
        (box if digits is None else box.round(digits)).tolist(),
        found.score.tolist(),
    )
    rows = [
        {"image_id": keys[image], "category_id": label + first_id, "bbox": box, "score": score}
        for image, label, box, score in zip(*columns, strict=True)
    ]
    return write(path, json.dumps(rows))


def table(path, truth, boxes):
    columns = {
        "image": pa.array(truth.image_ids).take(boxes.image),
        "class": pa.array(truth.class_names).take(boxes.label),
    }
    columns |= {"difficult": truth.difficult} if boxes is truth else {"score": boxes.score}
    columns |= dict(zip(("x1", "y1", "x2", "y2"), boxes.box.T, strict=True))
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        pyarrow.parquet.write_table(pa.table(columns), path)
    else:
        pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))
    return path


def all_boxes(truth, found):
    images = len(truth.image_ids)
    values = np.column_stack([found.box - 1, found.score])
    cells = groups(found.label.astype(np.int64) * images + found.image, images * len(truth.class_names))
    cells = [values[rows] if len(rows) else [] for rows in cells]
    return [[[] for _ in range(images)], *(cells[start : start + images] for start in range(0, len(cells), images))]


TRUTHS = {
    "voc": lambda root, truth: voc_truth(root / "VOC2007", truth),
    "text": lambda root, truth: text_truth(root / "text-truth", truth),
    "yolo": lambda root, truth: text_truth(root / "yolo-truth", truth, "yolo"),
    "coco": lambda root, truth: coco_truth(root / "truth.json", truth),
    "csv": lambda root, truth: table(root / "truth.csv", truth, truth),
}
RESULTS = {
    "voc": lambda root, *both: class_files(root / "per-class", *both),
    "pickle": lambda root, *both: write(root / "pickled" / "detections.pkl", pickle.dumps(all_boxes(*both))),
    "text": lambda root, *both: image_files(root / "per-image", *both),
    "yolo": lambda root, *both: image_files(root / "predictions", *both, "yolo"),
    "coco": lambda root, *both: coco_results(root / "results.json", *both, by_name=True),
    "csv": lambda root, *both: table(root / "results.csv", *both),
    "parquet": lambda root, *both: table(root / "results.parquet", *both),
}
