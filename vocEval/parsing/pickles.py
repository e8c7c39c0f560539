"""Read a pickle of lists, numbers and NumPy arrays without running anything that it names.

Even NumPy's own reconstructors are not called, since they trust their arguments. Inert stand-ins
record what the pickle asks for, and an array is made only from bytes that are in the file.
"""

import io
import pickle
import pickletools
import re
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vocEval.errors import InputError

# Each operation can allocate a list, so they are limited to these, and one more for every 32 bytes of the file.
SPARE_OPERATIONS = 16_000_000
OPERATIONS_AN_IMAGE = 4096  # An array takes about 20, so this allows for some 200 classes.

MMDETECTION_3 = (
    "mmdetection 3 pickles its results so. Have it write COCO JSON instead: set test_evaluator to a CocoMetric with "
    'format_only=True and outfile_prefix="results", and score results.bbox.json.'
)

_RUN = 1000  # One match of the regular expression passes over this many operations.
# Dicts and sets hash their keys, and a crafted key takes for ever or overflows the stack.
_DICTS = {"DICT", "EMPTY_DICT", "SETITEM", "SETITEMS"}
_REFUSED = {"EMPTY_SET", "ADDITEMS", "FROZENSET", "EXT1", "EXT2", "EXT4"}
_LENGTH_BYTES = {
    pickletools.TAKEN_FROM_ARGUMENT4: 4,
    pickletools.TAKEN_FROM_ARGUMENT4U: 4,
    pickletools.TAKEN_FROM_ARGUMENT8U: 8,
}
_OPERATIONS = {ord(operation.code): operation for operation in pickletools.opcodes}


class _Dtype:
    def __init__(self, code: object, *_: object) -> None:
        self.code, self.order = code, "="

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.order = state[1]


class _Array:
    shape: Any = None

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.shape, self.dtype, self.fortran, self.data = state[-4:]


def _from_buffer(data: object, dtype: object, shape: object, order: object, *_: object) -> _Array:
    array = _Array()
    array.__setstate__((shape, dtype, order == "F", data))
    return array


def _scalar(dtype: _Dtype, data: bytes | str) -> float:
    return float(np.frombuffer(_as_bytes(data[:16]), _numpy_dtype(dtype.code, dtype.order))[0])


_STAND_INS = {
    "numpy.ndarray": _Array,
    "numpy.dtype": _Dtype,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": lambda text, _: text,  # how protocol 2 spells bytes
    "__builtin__.bytes": lambda: b"",
    "builtins.bytes": lambda: b"",
}


def _stand_in(module: str, name: str) -> Any:
    stand_in = _STAND_INS.get(f"{module.replace('numpy._core', 'numpy.core')}.{name}")
    if stand_in is None:
        raise pickle.UnpicklingError(f"it names {module[:60]}.{name[:60]}, which was refused and not run")
    return stand_in


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _stand_in(module, name)


class _DictUnpickler(pickle._Unpickler):
    """The slower unpickler in Python, whose steps can be replaced: it lets a dict have only text as keys."""

    dispatch = pickle._Unpickler.dispatch.copy()
    stack: list[Any]

    def find_class(self, module: str, name: str) -> Any:
        return _stand_in(module, name)

    def _check_keys_and_load(self, code: int) -> None:
        keys = self.stack[-2:-1] if code == pickle.SETITEM[0] else self.stack[::2]  # The stack starts at the mark.
        if not all(type(key) is str for key in keys):
            raise pickle.UnpicklingError("it holds a dict whose keys are not text, which was refused")
        pickle._Unpickler.dispatch[code](self)  # type: ignore[arg-type]

    for _code in pickle.DICT + pickle.SETITEM + pickle.SETITEMS:
        dispatch[_code] = partial(_check_keys_and_load, code=_code)


def load(path: Path, images: int) -> object:
    """What a pickle of results for at most so many images holds, for `as_list` and `as_rows`."""
    data = path.read_bytes()
    if b"pred_instances" in data[: 1 << 16]:
        raise InputError(f"{path} holds a dict of tensors for each image. {MMDETECTION_3}")
    try:
        has_dicts = _check_operations(data, SPARE_OPERATIONS + OPERATIONS_AN_IMAGE * images + len(data) // 32)
        unpickler = _DictUnpickler if has_dicts else _Unpickler
        return unpickler(io.BytesIO(data), encoding="latin1").load()
    except Exception as error:  # pickle documents no closed list of what bad data raises.
        raise InputError(
            f"{path} cannot be read as a pickle of lists and NumPy arrays: {str(error)[:200]}. "
            "Save all_boxes again as plain lists of arrays (tensor.cpu().numpy() for tensors)."
        ) from None


def as_list(value: object) -> list[Any] | tuple[Any, ...] | None:
    """The items of a list, a tuple or an array of objects, or None if it is something else."""
    if isinstance(value, list | tuple):
        return value
    if not isinstance(value, _Array) or type(value.shape) is not tuple or not value.shape:
        return None
    if not isinstance(value.data, list):
        numbers: Any = _numbers(value)
        return list(numbers) if numbers is not None and len(numbers) <= SPARE_OPERATIONS else None
    if len(value.shape) == 1:
        return value.data
    if len(value.shape) == 2 and type(width := value.shape[1]) is int and width > 0:
        return [value.data[start : start + width] for start in range(0, len(value.data), width)]
    return None


def as_rows(value: object, widths: tuple[int, ...]) -> NDArray[Any] | None:
    """An array or a list of rows as numbers with one of these counts of columns, or None if it is something else."""
    if isinstance(value, list | tuple):
        rows: list[Any] = [_numbers(row) if isinstance(row, _Array) else row for row in value]
        if not all(isinstance(row, list | tuple | np.ndarray) and np.shape(row[:0]) == (0,) for row in rows):
            return None
        width = len(rows[0]) if rows and len(rows[0]) in widths else widths[0]
        if not all(len(row) == width and all(isinstance(x, float | int | np.number) for x in row) for row in rows):
            return None
        try:
            return np.array(rows, np.float64).reshape(-1, width)
        except OverflowError:
            return None
    array = _numbers(value) if isinstance(value, _Array) else value
    if not isinstance(array, np.ndarray) or (array.size and (array.ndim > 2 or array.shape[-1] not in widths)):
        return None
    return array.reshape(-1, array.shape[-1] if array.size else widths[0])


def _numbers(array: _Array) -> NDArray[Any] | None:
    try:
        flat = np.frombuffer(_as_bytes(array.data), _numpy_dtype(array.dtype.code, array.dtype.order))
        shaped: NDArray[Any] = flat.reshape(array.shape, order="F" if array.fortran else "C")
    except (AttributeError, TypeError, ValueError, OverflowError):
        return None
    return shaped if shaped.ndim else None


def _as_bytes(data: bytes | str) -> bytes:
    return data.encode("latin1") if isinstance(data, str) else data


def _numpy_dtype(code: object, order: object) -> np.dtype[Any]:
    if type(code) is not str or type(order) is not str:
        raise TypeError("an array's type is not named")
    return _number_type(order + code)


@lru_cache(maxsize=32)
def _number_type(name: str) -> np.dtype[Any]:
    if not re.fullmatch(r"[<>=|](f[248]|[iu][1248])", name):
        raise TypeError("an array does not hold numbers")
    return np.dtype(name)


@cache
def _harmless_run() -> re.Pattern[bytes]:
    """Matches a run of operations that allocate no more than a small object each."""
    forms: dict[bytes, bytes] = {}
    for code, operation in _OPERATIONS.items():
        size = operation.arg.n if operation.arg else 0
        if operation.name in _REFUSED | _DICTS or operation.name == "STOP" or size in _LENGTH_BYTES:
            continue
        if operation.name == "LONG_BINPUT":  # The unpickler's memo grows to twice the index given.
            form = rb"...\0"
        elif operation.name == "PUT":
            form = rb"\d{1,7}\n"
        elif operation.name in ("GLOBAL", "INST"):  # These take a module and a name, each on its own line.
            form = rb"[^\n]*\n[^\n]*\n"
        elif size == pickletools.UP_TO_NEWLINE:
            form = rb"[^\n]*\n"
        elif size == pickletools.TAKEN_FROM_ARGUMENT1:
            form = b"(?:" + b"|".join(rb"\x%02x.{%d}" % (length, length) for length in range(256)) + b")"
        else:
            form = b"." * size
        forms[form] = forms.get(form, b"") + rb"\x%02x" % code
    choices = b"|".join(b"[" + forms[form] + b"]" + form for form in sorted(forms, key=len))
    return re.compile(b"(?:(?:%s){%d}())|(?:%s)*" % (choices, _RUN, choices), re.DOTALL)


def _check_operations(data: bytes, budget: int) -> bool:
    """Refuse a pickle that would allocate out of all proportion, and tell whether it holds a dict."""
    at, left, has_dicts = 0, budget, False
    while left >= 0:
        run = _harmless_run().match(data, at)
        assert run is not None
        left -= min(_RUN, run.end() - at) + 1
        at = run.end()
        if run[1] is not None:  # The run ended only because it was full.
            continue
        operation = _OPERATIONS.get(data[at]) if at < len(data) else None
        if operation is None:
            raise pickle.UnpicklingError(f"it is cut short or is no pickle, at byte {at:,}")
        if operation.name == "STOP":
            return has_dicts
        if operation.name in _REFUSED:
            raise pickle.UnpicklingError("it holds a set or an object, which was refused and not run")
        if operation.name in _DICTS:
            has_dicts = True
            at += 1
            continue
        size = _LENGTH_BYTES.get(operation.arg.n if operation.arg else 0)
        if size is not None:  # The operation is followed by a length, and by that many bytes.
            at += 1 + size + int.from_bytes(data[at + 1 : at + 1 + size], "little")
        elif operation.name == "LONG_BINPUT" and int.from_bytes(data[at + 1 : at + 5], "little") <= min(at, budget):
            at += 5
        else:
            raise pickle.UnpicklingError(f"it is cut short, or asks for memory past the limit, at byte {at:,}")
    raise pickle.UnpicklingError(f"it has more operations than the limit of {budget:,}")
