"""Recognise the format of an input, and choose the files that hold it. The other files are counted."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from vocEval.dataset.class_lists import CLASS_LIST_STEMS
from vocEval.dataset.folders import PICTURE_SUFFIXES, Listing, list_files, stem
from vocEval.dataset.image_sets import is_set_name
from vocEval.errors import InputError, some
from vocEval.formats import FORMATS, Format, format_named
from vocEval.parsing.numbers import is_number
from vocEval.parsing.problems import Problems, Reason
from vocEval.parsing.text import read_head
from vocEval.raw.columns import box_roles, header_roles
from vocEval.raw.layouts import LAYOUTS, YOLO, format_option
from vocEval.raw.options import Options

_HIDDEN = Reason("files", "hidden", "file", "or folder that is hidden")
OTHER_FILES = Reason("files", "other_kind", "file", "of another kind")

_SAMPLE = 12  # This many files decide the format of a folder.
_OWN_OUTPUT = re.compile(
    r"(.*/)?((voceval|analysis|verdicts|comparison|audit)\.(json|csv|parquet)|.*_pr\.pkl)"
    r"|results/VOC\w+/Main/.*"  # `reval --comp` writes here, so that it replaces no input.
)
_WORD_START = re.compile(r"[,;\s|，\"][A-Za-z]")
_USUAL_PICKLES = r"(.*/)?(detections|results?)\.pkl"
_ABOUT_THE_DATA = re.compile(
    rf"{'|'.join(CLASS_LIST_STEMS)}|readme.*|licen[cs]e|notes?|log|requirements", re.IGNORECASE
)


def files_by_format(listing: Listing, options: Options, scored: bool) -> dict[Format, list[str]]:
    """Each format that some of the files are in, with those files. An option leaves at most one."""
    if {".parquet", ".json"} <= listing.suffixes and any("_delta_log/" in name for name in listing.names):
        raise InputError(
            f"{listing.folder} holds a Delta table, whose folder also keeps rows that were overwritten or deleted. "
            "Write the table to a new folder as plain Parquet."
        )
    if scored and len(listing.names) > 1:
        listing = listing.keep(name for name in listing.names if not _OWN_OUTPUT.fullmatch(name))
    if options.fields or options.format:
        chosen = _as_told(options, scored)
        files = max((_data_files(listing, (suffix,), options) for suffix in chosen.suffixes), key=len)
        if len(listing.names) == 1:  # A single file may have any extension.
            files = listing.names
        return {chosen: files} if files else {}
    able = [one for one in FORMATS if scored in one.sides]
    recognised: dict[Format, list[str]] = {}
    fallback: dict[Format, list[str]] = {}
    for suffixes in dict.fromkeys(one.suffixes for one in able):
        if files := _data_files(listing, suffixes, options):
            formats = [one for one in able if one.suffixes == suffixes]
            for format, names in _recognise(listing.keep(files), formats, options, scored).items():
                recognised.setdefault(format, []).extend(names)
            # Where nothing is recognised, the commonest format of that extension can say what is wrong.
            commonest = next(one for one in formats if one.name in ("voc", "coco", "pickle", "table", "text"))
            fallback[commonest] = files
    return recognised or fallback


def format_of_labels(options: Options) -> Format:
    """The format of the label files that a `data.yaml` leads to. Unless an option says otherwise, it is YOLO's."""
    if not (options.fields or options.format):
        options = options._replace(format="text", layout=options.layout or YOLO)
    return _as_told(options, scored=False)


def nothing_found(path: Path, listing: Listing, scored: bool) -> InputError:
    """The error for an input in no known format."""
    what = "detection results" if scored else "annotations"
    option = format_option(scored)
    if path.is_file():
        remedy = f"Name its format with {option}: {_format_names(scored)}."
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            remedy = "Save the sheet as CSV."
        elif path.suffix.lower() in (".gz", ".zip", ".bz2", ".xz", ".7z", ".rar", ".tar", ".zst"):
            remedy = "Unpack it first."
        elif path.suffix.lower() in (".jsonl", ".ndjson", ".npy", ".npz", ".pt", ".mat"):
            remedy = "Save the boxes as CSV, with the columns image, class, score, x1, y1, x2 and y2."
        return InputError(f"{path} does not look like {what}. {remedy}")
    if not listing.names and list_files(path).names:
        return InputError(f"found no {what} in {path}. It holds only pictures; name the folder or file of the {what}.")
    if not listing.names:
        return InputError(f"found no {what} in {path}. It is empty; check the path.")
    return InputError(f"found no {what} in {path}. It holds {some(listing.names)}; name the file or folder itself.")


def count_other_files(listing: Listing, used: Sequence[str], problems: Problems) -> None:
    """Count what is in the folder but is not read. Pictures are accounted for with their images."""
    problems.leave_out(_HIDDEN, len(listing.hidden), listing.hidden)
    if len(used) < len(listing.names):
        kept = set(used)
        others = [name for name in listing.names if name not in kept]
        problems.leave_out(OTHER_FILES, len(others), others)


def without_pictures(listing: Listing) -> Listing:
    """The listing of everything but pictures."""
    if listing.suffixes.isdisjoint(PICTURE_SUFFIXES):
        return listing
    return replace(listing, names=[name for name in listing.names if not name.lower().endswith(PICTURE_SUFFIXES)])


def sample_heads(files: Listing, encoding: str | None) -> list[str]:
    """The starts of a few files from all over a folder, without the empty ones."""
    step = len(files.names) // _SAMPLE + 1
    spread = (files.folder / name for start in range(step) for name in files.names[start::step])
    return list(islice(filter(str.strip, (read_head(path, encoding) for path in spread)), _SAMPLE))


def first_rows(head: str) -> list[tuple[str, list[float]]]:
    """The first word and the closing numbers of the first lines that end in a box. It is only for recognising."""
    rows = []
    for line in head.split("\n", 60)[:60]:
        if len(re.split(r"[\s;]+", line.strip())) > 4:
            line = re.sub(r"(?<=\d),(?=\d)", ".", line)
        first, *words = re.split(r'[\s,;"，；]+', line.strip(' \t,;"'))
        count = next((at for at, word in enumerate(reversed(words)) if not is_number(word)), len(words))
        if count >= 4:
            rows.append((first, [float(word) for word in words[len(words) - count :]]))
        if len(rows) == 5:
            break
    return rows


def _recognise(files: Listing, formats: Sequence[Format], options: Options, scored: bool) -> dict[Format, list[str]]:
    """Sort files of one extension by format. If most of a sample hold one image or class each, all are taken to."""
    heads = sample_heads(files, options.encoding)
    votes = Counter(filter(None, (_format_of(head, formats, options, scored) for head in heads)))
    if not votes:
        return {}
    usual = votes.most_common(1)[0][0]
    if usual.per_file:
        return {usual: files.names}
    found: dict[Format, list[str]] = {}
    for name, path in zip(files.names, files.paths(files.names), strict=True):
        format = _format_of(read_head(path, options.encoding), formats, options, scored)
        if format is not None and (format.name != "pickle" or re.fullmatch(_USUAL_PICKLES, name)):
            found.setdefault(format, []).append(name)
    return found


def _format_of(head: str, formats: Sequence[Format], options: Options, scored: bool) -> Format | None:
    """The first of some formats with the same extensions that the start of a file fits."""
    suffix = formats[0].suffixes[0]
    if suffix in (".txt", ".csv") and _has_table_header(head, suffix == ".csv"):
        return format_named("table", scored)
    for one in formats:
        if one.name == "table" and not head.startswith("PAR1"):
            continue
        if one.name == "yolo" and not _is_relative(head, options):
            continue
        if re.search(one.signature, head):
            return one
    return None


def _has_table_header(head: str, is_csv: bool) -> bool:
    """Whether a line near the top names a box. Other text may have a header too, but not with image and class."""
    for line in head.split("\n", 50)[:50]:
        if len(_WORD_START.findall(line)) >= 3:
            for words in (re.split(r"[,;\t|，]", line), line.split()):
                roles = header_roles(words)
                if box_roles(roles) and (is_csv or {"image", "class"} <= set(roles)):
                    return True
    return False


def _is_relative(head: str, options: Options) -> bool:
    """Whether most of the first boxes are fractions of the image's size, as YOLO's are."""
    if options.layout is not None:
        return options.layout == YOLO
    boxes = [numbers[-5:-1] if len(numbers) > 6 else numbers[:4] for _, numbers in first_rows(head)]
    relative = [box for box in boxes if max(map(abs, box)) <= 1.5 and any(value % 1 for value in box)]
    return len(relative) > len(boxes) / 2


def _data_files(listing: Listing, suffixes: tuple[str, ...], options: Options) -> list[str]:
    """The files with these extensions, without class lists, lists of images and notes."""
    names = listing.with_suffix(*suffixes)
    if suffixes != (".txt",) or len(listing.names) == 1:
        return names

    def is_about_the_data(name: str) -> bool:
        last = stem(name).rpartition("/")[2]
        if last.lower().partition(".")[0] == "readme":
            return True
        if not (_ABOUT_THE_DATA.fullmatch(last) or (is_set_name(last) and last.isalpha())):
            return False
        head = read_head(listing.folder / name, options.encoding)
        # "train" is a class, and an image may have any name: a line with several numbers shows data.
        has_numbers = re.search(r"\d[\s,;]+[-\d.]+[\s,;]+[-\d.]", head) is not None
        return not has_numbers and (bool(head.strip()) or not is_set_name(last))

    return [name for name in names if not is_about_the_data(name)]


def _as_told(options: Options, scored: bool) -> Format:
    """The format that an option names, or spells out as fields."""
    if options.fields:
        roles = header_roles(options.fields)
        per_file = ""
        if "image" not in roles:
            per_file = "image"
        elif scored and "class" not in roles:
            per_file = "class"
        table = format_named("table", scored)
        return table._replace(suffixes=(".txt", *table.suffixes), per_file=per_file)
    name = "yolo" if options.format == "text" and options.layout == YOLO else str(options.format)
    if not any(one.name == name and scored in one.sides for one in FORMATS):
        raise InputError(
            f"{format_option(scored)} must be a format ({_format_names(scored)}), a layout ({', '.join(LAYOUTS)}), "
            f"one of each with a comma between, or fields such as class,x1,y1,x2,y2; got {options.format!r}"
        )
    return format_named(name, scored)


def _format_names(scored: bool) -> str:
    return ", ".join(one.name for one in FORMATS if scored in one.sides)
