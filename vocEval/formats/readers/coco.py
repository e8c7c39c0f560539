"""Ground truth and detections as COCO JSON: a data set, or a list of results."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from vocEval.core.checks import repeated
from vocEval.core.geometry.upright import to_corners
from vocEval.dataset.pictures import scale_up
from vocEval.errors import InputError
from vocEval.formats.folders import OWN_OUTPUT, Source
from vocEval.formats.image_sets import read_image_set
from vocEval.formats.layouts import Layout, refuse_relative
from vocEval.formats.problems import Problems
from vocEval.formats.reader import Annotations, Batch, DetectionJob, Format, Plan, TruthJob, ready
from vocEval.loading.images import ImageFinder, without_suffix
from vocEval.parsing.categorical import Categorical, encode

_XYWH = Layout("xywh")


def _find(source: Source) -> Path | None:
    return source.only(".json", but=OWN_OUTPUT)


def _read_truth(job: TruthJob, problems: Problems) -> Annotations:
    from vocEval.formats import coco_json

    path = _find(job.dataset.source) or job.dataset.source.path
    dataset = coco_json.read_dataset(path, job.options.encoding)
    objects, keys = dataset.annotations, [str(image.id) for image in dataset.images]
    if objects and objects[0].score is not None and all(found.score is not None for found in objects):
        problems.warning(f"The ground truth {path} has scores. Check that it comes first and the detections second.")
    ids = _image_ids([image.file_name or key for image, key in zip(dataset.images, keys, strict=True)], path)
    categories = coco_json.category_names(dataset, path)
    size = np.array([image.size for image in dataset.images]).reshape(-1, 2)

    def place(row: int) -> str:
        return f"{path}: annotations[{row}]"

    index = {key: image for image, key in enumerate(keys)}
    if len(index) < len(keys):
        problems.error("Two images have one id. Give each its own.", *(f"{path}: id {key}" for key in repeated(keys)))
    image = np.array([index.get(str(found.image_id), -1) for found in objects], np.int32)
    problems.rows("An annotation's image_id is not in `images`. Add the image, or remove it.", image < 0, place)
    used, code = encode([str(found.category_id) for found in objects])
    if categories:
        unlisted = Categorical(used, code).where(lambda key: key not in categories)
        problems.rows("An annotation's category_id is not in `categories`. Add it there.", unlisted, place)

    layout, box = job.options.layout or _XYWH, coco_json.boxes(objects)
    refuse_relative(box, layout, str(path), False)
    if layout.relative and len(size):
        box = scale_up(box, size[image])
    if job.dataset.image_set is not None:
        finder = ImageFinder(ids)
        chosen = read_image_set(job.dataset.image_set, job.options.encoding, lambda n: finder.find(n) >= 0, problems)
        if absent := [repr(name) for name in chosen if finder.find(name) < 0]:
            problems.error(f"The split has an image that {path} lacks. Choose another split.", *absent)
        kept = list(dict.fromkeys(at for at in map(finder.find, chosen) if at >= 0))
        moved = np.full(len(ids) + 1, -1, np.int32)
        moved[kept] = np.arange(len(kept))
        ids, keys, size, image = [ids[at] for at in kept], [keys[at] for at in kept], size[kept], moved[image]

    numbered = {int(key): name for key, name in categories.items() if key.lstrip("-").isdecimal()}
    corners = to_corners(box, layout.shape)
    return Annotations(
        f"COCO data set of `{layout.fields(False)}`, {layout.unit}",
        ids,
        image,
        Categorical([categories.get(key, key) for key in used], code),
        corners,
        np.array([bool(found.iscrowd or found.ignore or found.difficult) for found in objects], bool),
        place,
        image_size=size,
        numerals="name" if categories else "category",
        class_ids=dict(enumerate(categories.values())) or None,
        category_ids=numbered or None,
        coco_ids=tuple(keys),
        unscaled=layout.relative,
        continuous=True,
    )


def _plan(job: DetectionJob, problems: Problems) -> Plan:
    from vocEval.formats import coco_json

    path = _find(job.source) or job.source.path
    results = coco_json.read_results(path, job.options.encoding)
    (keys, code), categories = results.image, coco_json.category_names(results.header, path)
    # A file's name is surer than a number: the results' own `images` have it, and so do Ultralytics' rows.
    files = results.files or {image.id: image.file_name for image in results.header.images}
    images = [job.images.find(files[key] or "") if files.get(key) else job.images.find_key(key) for key in keys]
    image = np.array(images, np.int32)[code]
    problems.rows(
        job.images.outside([key for key, at in zip(keys, images, strict=True) if at < 0 and isinstance(key, str)][:1]),
        image < 0,
        lambda row: f"{path}: result {row + 1:,} has image_id {keys[code[row]]!r}",
    )

    used, label = results.category
    names = Categorical(
        [categories.get(str(key), f"category {key}") if categories else str(key) for key in used], label
    )
    layout = job.options.layout or _XYWH
    box = job.to_frame(results.box, image, layout, str(path), continuous=True)
    return Plan(
        f"COCO results of `{layout.fields(False)}`, {layout.unit}",
        ready(Batch(image, names, box, results.score, lambda row: f"{path}: result {row + 1:,}"), problems),
        "name" if categories else "category",
    )


def _image_ids(files: Sequence[str], path: Path) -> list[str]:
    """The shortest form of the pictures' names that keeps them distinct, so that other formats can pair."""
    whole = [name.replace("\\", "/") for name in files]
    stems = [without_suffix(name) for name in whole]
    for ids in ([stem.rpartition("/")[2] for stem in stems], stems, whole):
        if len(set(ids)) == len(ids):
            return ids
    raise InputError(f"{path} lists the picture {repeated(whole)[0]!r} twice; merge or rename the two entries")


FORMAT = Format(
    "coco",
    40,
    holds_truth=lambda source: _find(source) is not None,
    read_truth=_read_truth,
    holds_detections=lambda job: _find(job.source) is not None,
    plan_detections=_plan,
)
