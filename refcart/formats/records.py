"""A file of delimited text, or a workbook, as rows of text."""

import csv
import datetime
import io
import json
import sys
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from refcart import limits
from refcart.errors import InputError, LimitError, unknown_name
from refcart.formats.files import read_bytes

_DELIMITERS = ",;\t|"
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_SNIFFED_CHARACTERS = 20_000


@dataclass(frozen=True)
class Form:
    """How a file was saved. None leaves it to the file."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    missing: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise InputError(f"The decimal mark must be '.' or ',', not {self.decimal!r}.")


class Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Records:
    """The rows that are not empty, with no spaces around their cells."""

    source: str
    rows: list[Record]
    delimiter: str | None = None
    """None in a workbook, where a row ends at its last cell."""
    quoted: bool = False
    """Whether the file starts with a quotation mark."""


def read_records(path: str | Path, form: Form) -> Iterator[Records]:
    """One `Records` for a text file, or one for each sheet. The path `-` is standard input."""
    if str(path) == "-":
        source, data = "standard input", sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1)
        _check_size(len(data), source)
    else:
        source, data = str(path), read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        yield from _workbook(data, source, form.sheet)
    elif form.sheet is not None:
        raise InputError(f"{source} is not a workbook, so it has no sheet {form.sheet!r}.")
    else:
        yield _delimited(_decoded(data, source, form.encoding), source, form.delimiter)


def clean(text: str) -> str:
    """Text as it is compared: accents composed, and no spaces around it."""
    return unicodedata.normalize("NFC", text).strip()


def _check_size(size: int, source: str) -> None:
    if size > limits.DOCUMENT_BYTES:
        raise LimitError(f"{source} holds more than the limit of {limits.DOCUMENT_BYTES:,} bytes.")


def _decoded(data: bytes, source: str, encoding: str | None) -> str:
    try:
        return data.decode(encoding or json.detect_encoding(data)).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{encoding!r} is not the name of a text encoding.") from None
    except UnicodeError:
        raise InputError(
            f"{source} is not {encoding or 'UTF-8 or UTF-16'} text, nor an .xlsx workbook. Name "
            "its encoding, such as --encoding cp1252, shift_jis, cp949 or gb18030."
        ) from None


def _delimited(text: str, source: str, delimiter: str | None) -> Records:
    # The empty line at the end comes out as an empty row, unless a quotation swallows it.
    text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n") + "\n\n"
    delimiter = _DELIMITER_NAMES.get(delimiter, delimiter) if delimiter else _sniffed(text)
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"The delimiter must be one character, tab or space, not {delimiter!r}.")
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows, line, start, cells = [], 1, 1, []
    for cells in reader:
        start, line = line, reader.line_num + 1
        if any(stripped := [cell.strip() for cell in cells]):
            rows.append(Record(start, stripped))
    if cells:
        raise InputError(f"{source}, line {start}: a quotation mark is never closed.")
    return Records(source, rows, delimiter, text.startswith('"'))


def _sniffed(text: str) -> str:
    sample = text[:_SNIFFED_CHARACTERS]
    present = [delimiter for delimiter in _DELIMITERS if delimiter in sample] or [","]
    if len(present) > 1:
        # It takes longer to import than NumPy, so it is asked only when there is a choice.
        from clevercsv import Detector

        dialect = Detector().detect(sample.rpartition("\n")[0] or sample, delimiters=present)
        return str(getattr(dialect, "delimiter", None) or present[0])
    return present[0]


def _workbook(data: bytes, source: str, name: str | None) -> Iterator[Records]:
    try:
        with warnings.catch_warnings(action="ignore"):
            sheets = _sheets(data, source, name)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise InputError(f"{source} is not a readable .xlsx workbook: {error}") from None
    yield from sheets


def _sheets(data: bytes, source: str, name: str | None) -> list[Records]:
    from openpyxl import load_workbook

    _check_size(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).filelist), source)
    book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    titles = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if name is not None and name not in book.sheetnames:
        raise unknown_name("sheet", name, book.sheetnames)
    formulas = load_workbook(io.BytesIO(data), read_only=True)
    return [
        _sheet(
            book[title], formulas[title], f"{source}, sheet {title}" if len(titles) > 1 else source
        )
        for title in (titles if name is None else [name])
    ]


def _sheet(values: Any, formulas: Any, source: str) -> Records:
    # Some programs store a wrong size, past which rows would be lost.
    values.reset_dimensions()
    formulas.reset_dimensions()
    rows = []
    for line, (row, written) in enumerate(zip(values.rows, formulas.rows, strict=True), start=1):
        for cell, formula in zip(row, written, strict=True):
            if formula.data_type == "f" and cell.value is None and cell.data_type == "n":
                raise InputError(
                    f"{source}: the formula in {cell.coordinate} has no stored value. "
                    "Open the workbook in a spreadsheet program, and save it."
                )
        if any(cells := [_cell_text(cell.value) for cell in row]):
            rows.append(Record(line, cells))
    return Records(source, rows)


def _cell_text(value: object) -> str:
    """A number is its shortest decimal, which is what was typed."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else clean(str(value))
