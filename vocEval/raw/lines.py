"""What the formats with lines of a name and numbers have in common."""

from collections.abc import Callable, Iterator

from vocEval.core.arrays import in_threads
from vocEval.errors import Notice
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import Block, Chunk, read_chunks
from vocEval.parsing.words import LineForm, Rows, read_rows
from vocEval.progress import track
from vocEval.raw.boxes import Source
from vocEval.raw.columns import names_columns

_TAIL = 8192  # This many bytes at the end of a file show how long its lines usually are.

CUT_OFF = Notice(
    "cut_off", "The last line of a result file has no line end and is shorter than the others; it may be cut off."
)
CUT_SHORT = "A line is cut short: it lacks a score or a corner. Complete or remove it."
NO_SCORE = (
    "Detections have no score, or a track id in its place. With Ultralytics, predict with save_conf=True "
    "(--save-conf in YOLOv5); otherwise write `class score x1 y1 x2 y2`."
)
HAS_SCORE = (
    "A line of ground truth has a score or another extra number. Check that the ground truth comes first and the "
    "detections second, or spell the fields with --truth-format, such as class,x1,y1,x2,y2,_."
)


def rows_of(
    source: Source,
    description: str,
    least: int,
    most: int,
    problems: Problems,
    rewrite: Callable[[bytes], bytes] | None = None,
) -> Iterator[Rows]:
    """The rows of all the files, a chunk at a time. `rewrite` is applied to the text first, and keeps its lines."""
    form = LineForm(description, least, most, names_columns)
    paths = track(source.paths, "Reading results" if source.scored else "Reading annotations", len(source.paths))
    files = unfinished = 0
    short = []

    def parse(chunk: Chunk) -> tuple[list[Block], Rows | None, Problems]:
        own, rows = Problems(), None
        with own.catching():
            rows = read_rows(chunk._replace(data=rewrite(chunk.data)) if rewrite else chunk, form, own)
        return chunk.blocks, rows, own

    for blocks, rows, own in in_threads(parse, read_chunks(paths, source.options.encoding, problems)):
        files += sum(block.first_line == 1 for block in blocks)
        unfinished += sum(block.unfinished for block in blocks)
        short += [block.path for block in blocks if block.unfinished and _ends_short(block)]
        problems.merge(own)
        if rows is not None:
            yield rows
    # A program that leaves the last line end out does so in every file.
    if source.scored and unfinished <= (files + 1) // 2:
        for path in short:
            problems.warning(CUT_OFF, path, file=path)


def _ends_short(block: Block) -> bool:
    """Whether the last line is shorter than all the lines before it, or its last number has fewer decimals."""
    lines = block.data[-_TAIL:].split(b"\n")[:-1]
    if len(block.data) > _TAIL:
        lines = lines[1:]  # The first may be only the end of a line.
    others = [line.rstrip() for line in lines[:-1] if line.strip()]
    if not others:
        return False
    last = lines[-1]
    if len(last) < min(map(len, others)):
        return True
    decimals = {_decimals(line) for line in others}
    return len(others) > 2 and len(decimals) == 1 and _decimals(last) < min(decimals)


def _decimals(line: bytes) -> int:
    """How many digits the line's last number has after its point."""
    tail = line.rpartition(b".")[2]
    return len(tail) if tail.isdigit() else 0
