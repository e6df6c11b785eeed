"""JSON documents to and from files."""

import json
import os
import tempfile
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from refcart import limits
from refcart.errors import InputError, LimitError

FORMAT = 1
"""The version of every stored document."""

_Document = TypeVar("_Document")


def read_bytes(path: str | Path) -> bytes:
    try:
        if (size := os.stat(path).st_size) > limits.DOCUMENT_BYTES:
            raise LimitError(f"{path} has {size:,} bytes; the limit is {limits.DOCUMENT_BYTES:,}.")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def parse_json(data: bytes | str, source: str) -> Any:
    try:
        return json.loads(data)
    except RecursionError:
        raise LimitError(f"{source} is nested too deeply. A tree is a flat list.") from None
    except ValueError as error:
        raise InputError(f"{source} is not valid JSON: {error}.") from None


def convert(data: Any, kind: type[_Document], source: str) -> _Document:
    """Parsed JSON as a document of this kind, in a format that this release knows."""
    if isinstance(data, dict) and data.get("format") not in (None, FORMAT):
        raise InputError(
            f"{source} has format {data['format']!r}, and this refcart reads format {FORMAT}. "
            "A newer refcart may read it."
        )
    try:
        return msgspec.convert(data, kind)
    except msgspec.ValidationError as error:
        raise InputError(f"{source} is malformed: {error}.") from None


def read_document(path: str | Path, kind: type[_Document]) -> _Document:
    return convert(parse_json(read_bytes(path), str(path)), kind, str(path))


def to_json(document: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(document), indent=1).decode() + "\n"


def write_whole(path: str | Path, content: str | bytes) -> None:
    """Write all of `content`, or leave the file as it was."""
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".refcart-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
