"""A table's file, of whichever kind its first bytes show, as rows of text or as typed columns."""

import io
import json
import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from refcart import limits
from refcart.errors import InputError, LimitError
from refcart.formats.delimiters import detect_delimiter
from refcart.formats.files import read_bytes
from refcart.formats.records import Records, with_line_feeds
from refcart.formats.splitting import split
from refcart.formats.typed import ARFF_START, ARROW_START, TypedFile, read_arff, read_arrow
from refcart.formats.workbooks import read_workbook

_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_COMPRESSIONS = {"gzip": rb"\x1f\x8b", "bz2": rb"BZh[1-9]1AY&SY", "lzma": rb"\xfd7zXZ\0"}
"""Modules of the standard library, and how their files start."""


@dataclass(frozen=True)
class ReadOptions:
    """The options for reading a file. What is None is detected, or has its default."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    na: Sequence[str] | None = None
    formulas_as_text: bool = False
    """Whether a formula with no stored value is read as its text, and not refused."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")


def read_records(
    path: str | Path, options: ReadOptions, names: set[str]
) -> list[Records] | TypedFile:
    """One `Records` for a text file, or one for each sheet. The path `-` is standard input.

    `names` are expected in the header, and are casefolded.
    """
    source, data = _contents(path)
    mark = options.decimal or "."
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, source, options.sheet, mark, options.formulas_as_text)
    if options.sheet is not None:
        raise InputError(f"{source} is not a workbook, so it has no sheet {options.sheet!r}.")
    if ARROW_START.match(data):
        return read_arrow(data, source, mark)
    text = with_line_feeds(unicodedata.normalize("NFC", _decoded(data, source, options.encoding)))
    if ARFF_START.match(text):
        return read_arff(text, source, mark)
    return [_delimited(text, source, options, names)]


def _contents(path: str | Path) -> tuple[str, bytes]:
    """What to call the file, and its bytes once any compression is undone."""
    if str(path) == "-":
        if sys.stdin is None:
            raise InputError("Standard input is closed.")
        source, data = "standard input", sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1)
    else:
        source, data = str(path), read_bytes(path)
    for name, start in _COMPRESSIONS.items():
        if re.match(start, data):
            data = _decompressed(name, data, source)
    if len(data) > limits.DOCUMENT_BYTES:
        raise LimitError(f"{source} holds more than the limit of {limits.DOCUMENT_BYTES:,} bytes.")
    return source, data


def _decompressed(module: str, data: bytes, source: str) -> bytes:
    try:
        with import_module(module).open(io.BytesIO(data)) as file:
            return bytes(file.read(limits.DOCUMENT_BYTES + 1))
    except MemoryError:
        raise
    except Exception as error:  # Each module has errors of its own.
        raise InputError(f"{source} is not a readable {module} file: {error}.") from None


def _decoded(data: bytes, source: str, encoding: str | None) -> str:
    # `json.detect_encoding` tells UTF-8 from UTF-16, which is what Excel's "Unicode text" is.
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{encoding!r} is not the name of a text encoding.") from None
    except UnicodeError:
        raise InputError(
            f"{source} is not {encoding or 'UTF-8 or UTF-16'} text, nor .xlsx, Parquet or "
            "Feather. Name its encoding, such as --encoding cp1252, shift_jis, cp949 or gb18030."
        ) from None


def _delimited(text: str, source: str, options: ReadOptions, names: set[str]) -> Records:
    named = options.delimiter or detect_delimiter(text, options.decimal, names)
    delimiter = _DELIMITER_NAMES.get(named, named)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"The delimiter must be one character, tab or space, not {delimiter!r}.")
    try:
        rows, comments = split(text, delimiter, names, options.header_line)
    except InputError as error:
        raise InputError(f"{source}, {error}") from None
    return Records(source, rows, delimiter, text.startswith('"'), comments)
