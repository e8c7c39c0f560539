"""Open an image's photograph as it was labelled."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageOps

from vocEval.core.arrays import Floats


def read_photograph(
    path: str, stated_size: Floats, longest_side: Callable[[Floats], float]
) -> tuple[Image.Image, Floats] | None:
    """The photograph in RGB, with its width and height in the boxes' units; None if it cannot be read.

    Args:
        path: Its file.
        stated_size: Shape (2,), the width and height in the annotation, 0 if unknown.
        longest_side: From the width and height in the boxes' units, how many pixels are needed along the longer one.
            A JPEG decodes faster at a part of its size.
    """
    try:
        with Image.open(path) as opened:
            stored_size = np.array(opened.size, float)
            size = stated_size if stated_size.all() else stored_size
            share = min(longest_side(size) / stored_size.max(), 1)
            width, height = (stored_size * share + 1).astype(int).tolist()
            opened.draft("RGB", (width, height))

            upright = ImageOps.exif_transpose(opened) or opened
            if upright.size == opened.size:
                return _as_rgb(upright), size
            if not stated_size.all():
                return _as_rgb(upright), size[::-1]
            # Some labelling tools ignore the EXIF orientation. The size in the annotation tells whether this one did.
            labelled_as_stored = (size[0] > size[1]) == (stored_size[0] > stored_size[1])
            return _as_rgb(opened if labelled_as_stored else upright), size
    except Exception:  # Pillow has no closed list of what a damaged file raises.
        return None


def _as_rgb(picture: Image.Image) -> Image.Image:
    # A plain conversion would clip 16-bit X-rays and thermal pictures to white.
    if picture.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(picture, np.float32))
        scale = 255 / max(float(np.ptp(values)), 1e-9)
        picture = Image.fromarray(((values - values.min()) * scale).astype(np.uint8))
    return picture.convert("RGB")
