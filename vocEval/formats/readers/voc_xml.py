"""Ground truth as VOC XML, one file an image."""

import os
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import blocks
from vocEval.core.boxes import looks_relative
from vocEval.files import to_system
from vocEval.formats.cache import CacheEntry
from vocEval.formats.image_sets import read_image_set
from vocEval.formats.names import Names, encode, join
from vocEval.formats.options import Options
from vocEval.formats.problems import UNREADABLE, Problems, Refusal
from vocEval.formats.reader import Annotations, Format, Mapper, TruthJob
from vocEval.formats.text import gbk_hint
from vocEval.progress import track

_FILES_AT_A_TIME = 1000

_Parsed = tuple[list[str], dict[str, NDArray[Any]]]


def _read_truth(job: TruthJob, problems: Problems) -> Annotations:
    source, image_set = job.dataset.source, job.dataset.image_set
    files = source.files(".xml")
    if image_set is None:
        return read_annotations(list(files), list(files.values()), job.options, problems, job.map)

    def path_of(image_id: str) -> str:
        return os.path.join(source.path, "") + to_system(image_id) + ".xml"

    def exists(image_id: str) -> bool:
        return image_id in files or ("/" in image_id and os.path.isfile(path_of(image_id)))

    ids = read_image_set(image_set, job.options.encoding, exists, problems)
    return read_annotations(ids, [files.get(name) or path_of(name) for name in ids], job.options, problems, job.map)


def read_annotations(
    ids: Sequence[str], paths: Sequence[str], options: Options, problems: Problems, mapper: Mapper = map
) -> Annotations:
    """The annotation of each image, from the cache if no file has changed."""
    entry = CacheEntry(paths, options.xml_encoding or "", options.cache_dir)
    parsed = entry.load()
    if parsed is None:
        shares = [paths[block] for block in blocks(len(paths), _FILES_AT_A_TIME)]
        results = mapper(partial(_parse_files, options.xml_encoding), shares)
        parts = []
        for part, found in track(results, "Reading annotations", len(shares)):
            problems.merge(found)
            parts.append(part)
        label = join(Names(names, arrays["code"]) for names, arrays in parts)
        joined = {key: np.concatenate([arrays[key] for _, arrays in parts]) for key in parts[0][1]}
        parsed = label.values, joined | {"code": label.code}
        if not problems.failed:
            entry.save(*parsed)

    names, arrays = parsed
    image = np.repeat(np.arange(len(ids), dtype=np.int32), arrays["count"])
    if looks_relative(arrays["box"]):
        problems.error(
            "Corners lie in 0..1, but VOC XML is in pixels. Multiply them by the image's size.", paths[image[0]]
        )
    return Annotations(
        "VOC XML",
        ids,
        image,
        Names(names, arrays["code"]),
        arrays["box"],
        arrays["difficult"],
        lambda row: f"{paths[image[row]]}, object {row - np.searchsorted(image, image[row]) + 1}",
        truncated=arrays["truncated"],
        image_size=arrays["size"],
    )


def _parse_files(xml_encoding: str | None, paths: Sequence[str]) -> tuple[_Parsed, Problems]:
    from vocEval.formats.annotation import AnnotationParser

    parser, problems = AnnotationParser(xml_encoding), Problems()
    files = []
    for path in paths:
        try:
            files.append(parser.parse(path))
            continue
        except Refusal as refusal:
            problems.error(refusal.kind, refusal.place)
        except OSError as error:
            problems.error(UNREADABLE, f"{path}: {error.strerror}{gbk_hint([os.path.basename(path)])}")
        files.append(((0.0, 0.0), []))
    objects = [found for _, found_in_file in files for found in found_in_file]
    names, code = encode([found.name for found in objects])
    arrays = {
        "code": code,
        "count": np.array([len(found) for _, found in files], np.int32),
        "size": np.array([size for size, _ in files], np.float64).reshape(-1, 2),
        "box": np.fromiter(chain.from_iterable(found.box for found in objects), np.float64).reshape(-1, 4),
        "difficult": np.array([found.difficult for found in objects], bool),
        "truncated": np.array([found.truncated for found in objects], bool),
    }
    return (names, arrays), problems


FORMAT = Format("voc", 10, holds_truth=lambda source: bool(source.names(".xml")), read_truth=_read_truth)
