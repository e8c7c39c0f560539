"""Ground truth as VOC XML, one file an image."""

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.core.arrays import blocks
from vocEval.files import to_system
from vocEval.formats.cache import CacheEntry
from vocEval.formats.image_sets import read_listing
from vocEval.formats.options import Options
from vocEval.formats.problems import Problems
from vocEval.formats.reader import Annotations, Format, Mapper, TruthJob
from vocEval.parsing.categorical import Categorical, encode, join
from vocEval.progress import track

_FILES_AT_A_TIME = 5000

_Parsed = tuple[list[str], dict[str, NDArray[Any]]]


def _read_truth(job: TruthJob, problems: Problems) -> Annotations:
    source, image_set = job.dataset.source, job.dataset.image_set
    if image_set is None:
        files = source.files(".xml")
        return read_annotations(list(files), list(files.values()), job.options, problems, job.map)

    # A large folder is listed only if some file is not simply `<id>.xml`.
    folder, listed = os.path.join(source.path, ""), cache(lambda: source.files(".xml"))

    def path_of(image_id: str) -> str:
        path = f"{folder}{to_system(image_id)}.xml"
        return path if os.path.isfile(path) else listed().get(image_id, path)

    def exists(image_id: str) -> bool:
        return os.path.isfile(path_of(image_id))

    listing = read_listing(image_set, job.options.encoding, exists, problems)
    ids = list(dict.fromkeys(listing))
    # labelImg writes nothing for a picture without objects. In a list file, a missing one is a mistake.
    unlabelled = [name for name in ids if not exists(name)] if image_set.is_dir() and any(map(exists, ids)) else []
    if unlabelled:
        problems.warning("A picture has no annotation, and counts as an image without objects.", *map(repr, unlabelled))
        ids = list(filter(exists, ids))
    found = read_annotations(ids, [f"{folder}{name}.xml" for name in ids], job.options, problems, job.map, path_of)
    assert found.image_size is not None
    return found._replace(
        image_ids=ids + unlabelled,
        image_size=np.pad(found.image_size, ((0, len(unlabelled)), (0, 0))) if unlabelled else found.image_size,
        listing=tuple(listing) if len(listing) > len(ids + unlabelled) else (),
    )


def read_annotations(
    ids: Sequence[str],
    paths: Sequence[str],
    options: Options,
    problems: Problems,
    mapper: Mapper = map,
    find: Callable[[str], str] | None = None,
) -> Annotations:
    """The annotation of each image, from the cache if no file has changed.

    If a file is not at its path, `find` is asked for the path of each id.
    """
    entry = CacheEntry(paths, options.xml_encoding or "", options.cache_dir)
    if find and not entry.complete:
        return read_annotations(ids, list(map(find, ids)), options, problems, mapper)
    parsed = entry.load()
    if parsed is None:
        shares = [paths[block] for block in blocks(len(paths), _FILES_AT_A_TIME)]
        results = mapper(partial(_parse_files, options.xml_encoding), shares)
        parts = []
        for part, found in track(results, "Reading annotations", len(shares)):
            problems.merge(found)
            parts.append(part)
        label = join(Categorical(names, arrays["code"]) for names, arrays in parts)
        joined = {key: np.concatenate([arrays[key] for _, arrays in parts]) for key in parts[0][1]}
        parsed = label.values, joined | {"code": label.code}
        if not problems.failed:
            entry.save(*parsed)

    names, arrays = parsed
    image = np.repeat(np.arange(len(ids), dtype=np.int32), arrays["count"])
    return Annotations(
        "VOC XML",
        ids,
        image,
        Categorical(names, arrays["code"]),
        arrays["box"],
        arrays["difficult"],
        lambda row: f"{paths[image[row]]}, object {row - np.searchsorted(image, image[row]) + 1}",
        truncated=arrays["truncated"],
        image_size=arrays["size"],
    )


def _parse_files(xml_encoding: str | None, paths: Sequence[str]) -> tuple[_Parsed, Problems]:
    from vocEval.formats.annotation import parse_annotations

    # Flat lists of numbers and strings give the garbage collector nothing to do.
    problems = Problems()
    sizes: list[float] = []
    counts: list[int] = []
    fields: list[Any] = []
    for size, objects in parse_annotations(paths, xml_encoding, problems):
        sizes += size
        counts.append(len(objects))
        for found in objects:
            fields += found
    names, code = encode(fields[0::8])
    arrays = {
        "code": code,
        "count": np.array(counts, np.int32),
        "size": np.array(sizes, np.float64).reshape(-1, 2),
        "truncated": np.array(fields[2::8], bool),
        "difficult": np.array(fields[3::8], bool),
        "box": np.column_stack([np.array(fields[at::8], np.float64) for at in range(4, 8)]),
    }
    return (names, arrays), problems


FORMAT = Format("voc", 10, holds_truth=lambda source: source.has(".xml"), read_truth=_read_truth)
