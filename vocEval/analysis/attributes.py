"""The attributes that the images are sliced by, as one text for each image."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from vocEval.core.tables import GroundTruth
from vocEval.errors import InputError, Notice, some, warn

ImageAttributes: TypeAlias = Mapping[str, Iterable[object] | Mapping[Any, object]]

MOST_VALUES = 1000  # One attribute gives at most this many slices.
_FEWEST_MEASUREMENTS = 20  # Fewer distinct numbers than this are taken as they are.


def image_values(truth: GroundTruth, attributes: ImageAttributes | None) -> dict[str, list[str]]:
    """For each attribute, every image's value as text. Without attributes, the folders, if there are several."""
    if attributes is None:
        folders = [image_id.rpartition("/")[0] or "." for image_id in truth.image_ids]
        return {"folder": folders} if 2 <= len(set(folders)) <= MOST_VALUES else {}
    if not isinstance(attributes, Mapping):
        raise InputError(f'slices must be a dict such as {{"camera": values}}; got {type(attributes).__name__}')

    columns = {str(name): _column(truth.image_ids, str(name), values) for name, values in attributes.items()}
    columns = {name: _in_quarters(name, column) for name, column in columns.items()}
    too_fine = [name for name, column in columns.items() if len(set(column)) > MOST_VALUES]
    if too_fine:
        template = "No slices are made by {attributes}: that would be over {most:,}. Give it fewer different values."
        notice = Notice("too_many_slices", template, attributes=some(too_fine), most=MOST_VALUES)
        if len(too_fine) == len(columns):
            raise InputError(notice)
        warn([notice])
    return {name: column for name, column in columns.items() if name not in too_fine}


def _column(image_ids: Sequence[str], attribute: str, values: Any) -> list[str]:
    """Every image's value of an attribute, from a list in the images' order or from a dict by image id."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InputError(
            'slices must name each attribute, as in {"camera": {image id: value}} or {"camera": [each image\'s '
            f"value]}}; got {values!r} for {attribute!r}"
        )
    # A pandas Series is no Mapping, but its index must not be passed over.
    if hasattr(values, "items"):
        by_id = {str(image_id): value for image_id, value in values.items()}
        unknown = sorted(by_id.keys() - set(image_ids))
        if len(unknown) == len(by_id):
            raise InputError(
                f"the keys of {attribute!r} ({some(unknown, 3)}) are none of the image ids ({some(image_ids, 3)}). "
                "Use those, or give a list in the order of truth.image_ids."
            )
        if unknown:
            template = "{count:,} images with a value of {attribute} are not in the ground truth: {images}."
            images = some(unknown, 3)
            warn([Notice("unknown_sliced_images", template, count=len(unknown), attribute=attribute, images=images)])
        values = map(by_id.get, image_ids)
    column = ["" if _is_missing(value) else str(value) for value in values]
    if len(column) != len(image_ids):
        raise InputError(f"{attribute!r} has {len(column):,} values, but there are {len(image_ids):,} images")
    return column


def _is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float | np.floating) and bool(np.isnan(value)))


def _in_quarters(attribute: str, column: list[str]) -> list[str]:
    """A column of measurements as four ranges with equally many images. Any other column stays as it is.

    Numbers are measurements if they are too many for slices, or if they have fractions and seldom repeat.
    """
    known = [value for value in column if value]
    try:
        numbers = np.array(known, float)
    except ValueError:
        return column
    distinct = len(set(known))
    if distinct < _FEWEST_MEASUREMENTS or not np.isfinite(numbers).all():
        return column
    seldom_repeat = 2 * distinct > len(known) and (numbers % 1).any()
    if distinct <= MOST_VALUES and not seldom_repeat:
        return column

    template = "{attribute} has {count:,} different numbers, so its slices are the four quarters of the images."
    warn([Notice("sliced_in_quarters", template, attribute=attribute, count=distinct)])
    quarter = np.searchsorted(np.quantile(numbers, (0.25, 0.5, 0.75)), numbers)
    ranges = {}
    for number in np.unique(quarter).tolist():
        rows = np.flatnonzero(quarter == number)
        lowest, highest = rows[numbers[rows].argmin()], rows[numbers[rows].argmax()]
        ranges[number] = f"{known[lowest]} to {known[highest]}"
    name_of = {value: ranges[number] for value, number in zip(known, quarter.tolist(), strict=True)}
    return [name_of.get(value, "") for value in column]
