"""Ground truth as one line an image, `path x1,y1,x2,y2,class ...`, as keras-yolo3 and its many forks have it."""

import re
from collections.abc import Iterator

from vocEval.dataset.folders import PICTURE_SUFFIXES
from vocEval.errors import quoted
from vocEval.parsing.numbers import NUMBER
from vocEval.parsing.problems import Problems
from vocEval.parsing.text import read_text
from vocEval.raw.boxes import RawBoxes, Schema, Source
from vocEval.raw.objects import ObjectList

_BOX = re.compile(rf"({NUMBER}),({NUMBER}),({NUMBER}),({NUMBER}),([^,]+)")


def read(source: Source, problems: Problems) -> Iterator[RawBoxes]:
    """A line with only a path is an image without objects."""
    for path in source.paths:
        objects = ObjectList()
        for number, line in enumerate(read_text(path, source.options.encoding).split("\n"), 1):
            words, boxes = line.split(), []
            while words and (box := _BOX.fullmatch(words[-1])):
                boxes.append(box)
                words.pop()
            picture = " ".join(words).strip('"')
            if picture.lower().endswith(PICTURE_SUFFIXES):
                objects.add_image(picture, f"{path}, line {number}")
                for box in reversed(boxes):
                    objects.add(box[5], [float(corner) for corner in box.groups()[:4]])
            elif line.strip() and not line.startswith("#"):
                kind = "A line is not a picture's path followed by boxes of `x1,y1,x2,y2,class`. Correct it."
                problems.error(kind, f"{path}, line {number}: {quoted(line.strip())}")
        yield objects.raw(Schema("one line an image of `path x1,y1,x2,y2,class ...`"))
