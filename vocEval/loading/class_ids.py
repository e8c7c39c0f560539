"""Which class name a numeric id in a file stands for."""

from collections.abc import Iterable, Mapping, Sequence

from vocEval.dataset.class_lists import BACKGROUND
from vocEval.dataset.known_classes import COCO_CLASSES, COCO_IDS, VOC_CLASSES
from vocEval.errors import InputError, some
from vocEval.loading.class_names import fold, loose
from vocEval.parsing.numbers import whole_number
from vocEval.raw.boxes import DROPS_FOLDERS, FROM_ONE, ONLY_BOXES, Schema

NEEDS_CLASSES = "pass --classes FILE (classes= in Python) with the class names in id order"


def implied_ids(names: Iterable[str]) -> dict[int, str] | None:
    """VOC's twenty classes have a known order. No other set of names has."""
    return dict(enumerate(VOC_CLASSES)) if sorted(map(fold, names)) == list(VOC_CLASSES) else None


def are_ids(values: Sequence[str]) -> bool:
    """Whether all the values of a class column are whole numbers."""
    return bool(values) and all(whole_number(value) is not None for value in values)


def name_classes(
    values: Sequence[str],
    schema: Schema,
    where: str,
    *,
    class_ids: Mapping[int, str] | None,
    first_id: int | None,
    truth_names: Sequence[str] | None = None,
    category_ids: Mapping[int, str] | None = None,
) -> list[str]:
    """The names that the distinct values of a class column stand for.

    Args:
        class_ids: The class list, if there is one.
        first_id: What the user said that the ids count from.
        truth_names: The ground truth's classes, when the values are those of detections.
        category_ids: The ids of COCO ground truth.
    """
    if schema.classes == "single":
        names = [name for name in (class_ids or {}).values() if name != BACKGROUND] or list(truth_names or ())
        if len(names) != 1:
            raise InputError(
                f"{where} has no class column. Add one, or if all its boxes are of one class, pass --classes with "
                "a file that holds that name."
            )
        return names * len(values)
    if not are_ids(values) or schema.categories:
        return [value.strip() for value in values]
    numbers = [whole_number(value) or 0 for value in values]
    if category_ids and first_id is None and _are_category_ids(numbers, schema, category_ids, class_ids, where):
        return [category_ids.get(number, f"category {number}") for number in numbers]
    as_names = list(map(str, numbers))
    known = {*(class_ids or {}).values(), *(truth_names or ())}
    may_be_names = schema.classes == "name" and first_id is None
    if may_be_names and _differ_in_zeros(known or values):  # A truth without a list has only its own values.
        as_names = [value.strip() for value in values]
        if class_ids is None:
            return as_names
    if class_ids is not None:
        if may_be_names and known.issuperset(as_names):
            return as_names
        return _by_list(numbers, schema, class_ids, first_id, where)
    if truth_names is None and (schema.classes != "index" or _is_table(schema)):
        return as_names
    if truth_names and are_ids(truth_names):
        return _by_truths_numbers(numbers, schema, truth_names, first_id, where)
    raise InputError(f"{where} gives classes as numeric ids ({some(sorted(numbers))}); {NEEDS_CLASSES}")


def _differ_in_zeros(names: Iterable[str]) -> bool:
    """Whether some names, such as `0` and `00`, would become one if they were read as numbers."""
    digits = {name.strip() for name in names if name.strip().isdecimal()}
    return len({name.lstrip("0") for name in digits}) < len(digits)


def _by_truths_numbers(
    numbers: Sequence[int], schema: Schema, truth_names: Sequence[str], first_id: int | None, where: str
) -> list[str]:
    """Where both sides have only numbers, these are the names. The truth's count from 1 unless it has a class 0."""
    known = {whole_number(name) or 0 for name in truth_names}
    truths_first = 0 if 0 in known else 1
    other_first = 1 - truths_first
    if first_id is None and FROM_ONE in schema.notes and truths_first == 0:
        first_id = 1
    fits_shifted = known.issuperset(number - other_first + truths_first for number in numbers)
    if first_id is None and fits_shifted and not known.issuperset(numbers):
        raise InputError(
            f"{where} has the class ids {some(sorted(numbers))}, and the ground truth {some(sorted(known))}. If they "
            f"are off by one, pass --first-class-id {other_first}. If a number means the same class on both sides, "
            f"pass --first-class-id {truths_first}."
        )
    shift = 0 if first_id is None else first_id - truths_first
    return [str(number - shift) for number in numbers]


def _is_table(schema: Schema) -> bool:
    """Whether ids are a table's, which may be anything. YOLO's are always places in a class list."""
    # Both list only boxes, and of the two only YOLO's files drop the images' folders.
    return ONLY_BOXES in schema.notes and DROPS_FOLDERS not in schema.notes


def _are_category_ids(
    numbers: Sequence[int],
    schema: Schema,
    category_ids: Mapping[int, str],
    class_ids: Mapping[int, str] | None,
    where: str,
) -> bool:
    """Whether the numbers are the COCO truth's own ids, and not places in the class list. If both fit, ask."""
    all_known = set(numbers) <= set(category_ids)
    if schema.classes != "category":
        if not _is_table(schema) or not all_known or are_ids(list(category_ids.values())):
            return False
        class_list = class_ids or dict(enumerate(category_ids.values()))
        as_places = [class_list.get(number) for number in numbers]
        if None in as_places or as_places == [category_ids[number] for number in numbers]:
            return True
        raise InputError(
            f"{where} has the class ids {some(sorted(numbers))}, which may be the ground truth's category ids or "
            "count from 0. Name the column `category_id`, or pass --first-class-id 0."
        )
    if all_known:
        return not (FROM_ONE in schema.notes and 0 in category_ids)
    for first in (0, 1):
        if all(first <= number < first + len(category_ids) for number in numbers):
            if FROM_ONE in schema.notes:
                return False
            raise InputError(
                f"{where} has the category ids {some(sorted(numbers))}, but the ground truth's are "
                f"{some(list(category_ids))}. If they count along the detector's classes, pass --first-class-id "
                f"{first}, and --classes FILE if those are not the truth's in its order."
            )
    return True


def _by_list(
    numbers: Sequence[int], schema: Schema, class_ids: Mapping[int, str], first_id: int | None, where: str
) -> list[str]:
    """The names that a class list gives the numbers. If they may count from 0 or from 1, ask."""
    low, high = min(class_ids), max(class_ids)
    may_be_cocos = (
        schema.classes == "category"
        and list(map(loose, class_ids.values())) == list(map(loose, COCO_CLASSES))
        and set(numbers) <= set(COCO_IDS)
    )
    first_class = min((number for number, name in class_ids.items() if name != BACKGROUND), default=low)
    shift = 0
    if first_id is not None:
        shift = first_id - first_class
    elif may_be_cocos and max(numbers) > len(COCO_CLASSES):
        class_ids = dict(zip(COCO_IDS, class_ids.values(), strict=True))
    elif schema.classes == "category" and low == 0 and class_ids[0] != BACKGROUND and min(numbers) > 0:
        if FROM_ONE not in schema.notes and (max(numbers) <= high or may_be_cocos):
            cocos = " If they are COCO's own ids, which run to 90, pass --classes coco91." if may_be_cocos else ""
            raise InputError(
                f"{where} has the category ids {some(sorted(numbers))}, which fit the {len(class_ids)} classes "
                f"whether they count from 0 or from 1. Pass --first-class-id 0 or --first-class-id 1.{cocos}"
            )
        shift = 1
    elif class_ids[low] == BACKGROUND and low in numbers and all(number + 1 in class_ids for number in numbers):
        raise InputError(
            f"{where} has the class id {low}, which is the background's in the class list. If the ids do not count the "
            "background, as YOLO's do not, remove it from the list. If they do, pass --first-class-id 1."
        )
    strays = sorted({number for number in numbers if number - shift not in class_ids})
    if strays:
        remedy = "Check that --classes lists all the detector's classes, in its order; COCO's are --classes coco."
        for first in (0, 1):
            if all(number - first + first_class in class_ids for number in numbers):
                remedy = (
                    f"The class ids seem to be off by one: if they count from {first}, pass --first-class-id {first}."
                )
        raise InputError(
            f"{where} has the class id {some(strays)}, but the ids of the {len(class_ids)} classes run from "
            f"{low + shift} to {high + shift}. {remedy}"
        )
    return [class_ids[number - shift] for number in numbers]
