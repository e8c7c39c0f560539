"""JSON files as typed objects, checked by msgspec."""

import codecs
import json
from pathlib import Path
from typing import Any

import msgspec

from vocEval.errors import InputError, quoted
from vocEval.parsing.text import wrong_encoding


def read_bytes(path: str, encoding: str | None) -> bytes:
    """A JSON file in UTF-8. As the standard has it, JSON tells UTF-8, UTF-16 and UTF-32 apart by itself."""
    data = Path(path).read_bytes()
    own: str = json.detect_encoding(data)
    if own == "utf-8" and encoding is not None and not codecs.lookup(encoding).name.startswith("utf"):
        own = encoding
    try:
        return data if own == "utf-8" else data.decode(own).encode()
    except UnicodeError:
        raise wrong_encoding(path, encoding) from None


def read_json(path: str, encoding: str | None, schema: Any, expected: str) -> Any:
    """The file's contents as an instance of `schema`, which `expected` describes for people."""
    return decode_json(read_bytes(path, encoding), path, encoding, schema, expected)


def decode_json(data: bytes, path: str, encoding: str | None, schema: Any, expected: str) -> Any:
    """`read_json`, from the file's bytes."""
    try:
        try:
            return msgspec.json.decode(data, type=schema, strict=False)  # "0.9" and 3.0 are accepted for numbers.
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:  # Python writes NaN and Infinity, which only its own parser reads.
            if b"\0" in data:
                raise wrong_encoding(path, encoding) from None
            return msgspec.convert(json.loads(data.decode()), schema, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {error}. It should be {expected}.") from None
    except UnicodeError:
        raise wrong_encoding(path, encoding) from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply. It should be {expected}.") from None
    except json.JSONDecodeError as error:
        near = quoted(error.doc[max(error.pos - 30, 0) : error.pos + 30])
        raise InputError(
            f"{path}, line {error.lineno}: {error.msg}, near {near}. The file must be one complete document; "
            "write it again."
        ) from None
