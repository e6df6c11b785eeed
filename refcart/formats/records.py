"""A file of delimited text or a workbook as rows of text, or a typed file as its columns."""

import io
import json
import re
import sys
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from refcart import limits
from refcart.errors import InputError, LimitError
from refcart.formats import delimiters, typed
from refcart.formats.files import read_bytes
from refcart.formats.packed import Record, with_line_feeds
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
    missing: tuple[str, ...] | None = None
    formulas_as_text: bool = False
    """Whether a formula with no stored value is read as its text, and not refused."""

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")


@dataclass(frozen=True)
class Records:
    """The non-empty rows of a file or a sheet, with the spaces around their cells removed."""

    source: str
    rows: list[Record]
    delimiter: str | None = None
    """None in a workbook, where a row ends at its last cell."""
    quoted: bool = False
    """Whether the file starts with a quotation mark."""
    comments: Sequence[int] = ()
    """The lines that were skipped as comments."""


class Typed(NamedTuple):
    source: str
    columns: list[typed.TypedColumn]


def read_records(path: str | Path, form: ReadOptions, names: set[str]) -> list[Records] | Typed:
    """One `Records` for a text file, or one for each sheet. The path `-` is standard input.

    `names` are expected in the header, and are casefolded.
    """
    source, data = _contents(path)
    if data.startswith(b"PK\x03\x04"):
        sheets = read_workbook(data, source, form.sheet, form.decimal or ".", form.formulas_as_text)
        return [
            Records(f"{source}, sheet {title}" if len(sheets) > 1 else source, _filled(rows))
            for title, rows in sheets.items()
        ]
    if form.sheet is not None:
        raise InputError(f"{source} is not a workbook, so it has no sheet {form.sheet!r}.")
    if typed.is_arrow(data):
        return Typed(source, typed.read_arrow(data, source, form.decimal or "."))
    text = _decoded(data, source, form.encoding)
    text = with_line_feeds(unicodedata.normalize("NFC", text))
    if typed.is_arff(text):
        return Typed(source, typed.read_arff(text, source, form.decimal or "."))
    return [_delimited(text, source, form, names)]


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
            data = _unpacked(name, data, source)
    if len(data) > limits.DOCUMENT_BYTES:
        raise LimitError(f"{source} holds more than the limit of {limits.DOCUMENT_BYTES:,} bytes.")
    return source, data


def _unpacked(module: str, data: bytes, source: str) -> bytes:
    try:
        with import_module(module).open(io.BytesIO(data)) as file:
            return bytes(file.read(limits.DOCUMENT_BYTES + 1))
    except MemoryError:
        raise
    except Exception as error:  # Each module has errors of its own.
        raise InputError(f"{source} is not a readable {module} file: {error}.") from None


def clean(text: str) -> str:
    """Text in the form in which it is compared: Unicode NFC, with no spaces around it."""
    return unicodedata.normalize("NFC", text).strip()


def _filled(rows: list[Record]) -> list[Record]:
    records = (Record.of(row.line, map(clean, row.cells)) for row in rows)
    return [record for record in records if record.is_filled]


def _decoded(data: bytes, source: str, encoding: str | None) -> str:
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{encoding!r} is not the name of a text encoding.") from None
    except UnicodeError:
        raise InputError(
            f"{source} is not {encoding or 'UTF-8 or UTF-16'} text, nor .xlsx, Parquet or "
            "Feather. Name its encoding, such as --encoding cp1252, shift_jis, cp949 or gb18030."
        ) from None


def _delimited(text: str, source: str, form: ReadOptions, names: set[str]) -> Records:
    named = form.delimiter or delimiters.detect(text, form.decimal, names)
    delimiter = _DELIMITER_NAMES.get(named, named)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"The delimiter must be one character, tab or space, not {delimiter!r}.")
    try:
        rows, comments = delimiters.split(text, delimiter, names, form.header_line)
    except InputError as error:
        raise InputError(f"{source}, {error}") from None
    return Records(source, rows, delimiter, text.startswith('"'), comments)
