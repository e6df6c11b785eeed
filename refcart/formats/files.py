"""Reading and writing files, and parsing JSON and TOML, with errors that name the file."""

import json
import os
import re
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from refcart import limits
from refcart.errors import InputError, LimitError

FORMAT = 1
"""The version of every stored document."""

_Document = TypeVar("_Document")

_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n\w+\n|\x78[\x01\x5e\x9c\xda]")
"""How a pickle starts, or a joblib file with its default compression."""
_PICKLE_NAME = re.compile(r"\.(pkl|pickle|joblib|sav)(\.\w+)?$", re.IGNORECASE)


def read_bytes(path: str | Path, limit: int = limits.DOCUMENT_BYTES) -> bytes:
    try:
        with open(path, "rb") as file:
            # A pipe has no size, so the read is bounded as well.
            too_large = os.fstat(file.fileno()).st_size > limit
            data = b"" if too_large else file.read(limit + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if too_large or len(data) > limit:
        raise LimitError(f"{path} is larger than the limit of {limit:,} bytes.")
    return data


def read_text(path: Path) -> str:
    """The text of a file that people write, such as a claims file or a listing."""
    data = read_bytes(path)
    if len(data) > limits.CLAIMS_BYTES:
        raise LimitError(f"{path} has {len(data):,} bytes; the limit is {limits.CLAIMS_BYTES:,}.")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def refuse_pickle(data: bytes, source: str) -> None:
    if _PICKLE.match(data) or _PICKLE_NAME.search(source):
        raise InputError(
            f"{source} is a pickle or a joblib file. Loading one can run any code, so refcart "
            "never does. If you trust it, load it yourself and call refcart.audit(model, X, y) "
            "or refcart.compare(model, other)."
        ) from None


def parse_json(data: bytes | str, source: str) -> Any:
    def describe(error: ValueError) -> str:
        if isinstance(data, bytes):
            refuse_pickle(data, source)
        return f"JSON: {error}."

    with _parsing(source, describe, " A tree's nodes are one flat list."):
        return json.loads(data)


def parse_toml(text: str, source: object, as_floats: bool = False) -> dict[str, Any]:
    """A decimal stays text, which keeps the last zero of 0.450 [printed.bare], or is a float."""

    def describe(error: ValueError) -> str:
        found = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(found[1]) - 1].strip() if found else ""
        advice = f"\n  {line[:100]}" if line else ""
        if "=" in line and line.count('"') < 2:
            advice += '\nText and fractions need straight quotes: printed = "5/12".'
        return f"TOML: {error}.{advice}"

    def decimal(digits: str) -> float | str:
        return float(digits) if as_floats else digits.replace("_", "")

    with _parsing(source, describe):
        return tomllib.loads(text, parse_float=decimal)


@contextmanager
def _parsing(
    source: object, describe: Callable[[ValueError], str], nesting_advice: str = ""
) -> Iterator[None]:
    """Turn a parser's errors into ours, and let it read integers as long as our limit."""
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(limits.NUMBER_DIGITS)
    try:
        yield
    except RecursionError:
        raise LimitError(f"{source} is nested too deeply.{nesting_advice}") from None
    except ValueError as error:
        if "int_max_str_digits" not in str(error):
            raise InputError(f"{source} is not valid {describe(error)}") from None
        raise LimitError(
            f"{source} has a number of more than the limit of {limits.NUMBER_DIGITS:,} characters."
        ) from None
    finally:
        sys.set_int_max_str_digits(before)


def convert(data: Any, kind: type[_Document], source: str) -> _Document:
    """Parsed JSON as a document of this kind. An unknown `format` number is refused."""
    if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] != FORMAT:
        raise InputError(
            f"{source} has format {data['format']}, and this refcart reads format {FORMAT}. "
            "A newer refcart may read it."
        )
    with suppress(msgspec.ValidationError):
        return msgspec.convert(data, kind)
    try:
        with suppress(RecursionError):
            data = _without_numpy(data)
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{source} is malformed: {error}.") from None


def _without_numpy(data: Any) -> Any:
    """The same data with plain numbers and lists: one built in Python may hold NumPy's."""
    if hasattr(data, "tolist"):
        data = data.tolist()
    if isinstance(data, Mapping):
        return {_without_numpy(key): _without_numpy(value) for key, value in data.items()}
    return list(map(_without_numpy, data)) if isinstance(data, list | tuple) else data


def read_document(path: str | Path, kind: type[_Document]) -> _Document:
    return convert(parse_json(read_bytes(path), str(path)), kind, str(path))


def to_json(document: Any) -> str:
    return indented(msgspec.json.encode(document)).decode()


def indented(encoded: bytes) -> bytes:
    return msgspec.json.format(encoded, indent=1) + b"\n"


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None


def write_whole(path: str | Path, content: str | bytes) -> None:
    """Write all of `content`, or leave the file as it was."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # A device or a pipe cannot be replaced.
            return
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".refcart-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
