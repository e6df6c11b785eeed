"""The sheets of an .xlsx workbook, as rows of text."""

import datetime
import io
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any

from refcart import limits
from refcart.errors import InputError, LimitError, unknown_name
from refcart.formats.records import Record, Records, clean


def read_workbook(
    data: bytes, source: str, name: str | None, mark: str, formulas_as_text: bool
) -> list[Records]:
    """The sheet of this name, or every visible one. Numbers are written with the decimal `mark`."""
    try:
        with warnings.catch_warnings(action="ignore"):
            values, formulas = _opened(data, source)
            if name is not None and name not in values.sheetnames:
                raise unknown_name("sheet", name, values.sheetnames)
            visible = [each.title for each in values.worksheets if each.sheet_state == "visible"]
            titles = visible if name is None else [name]
            return [
                Records(
                    f"{source}, sheet {title}" if len(titles) > 1 else source,
                    _rows(values[title], formulas[title], source, mark, formulas_as_text),
                )
                for title in titles
            ]
    except (InputError, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise InputError(f"{source} is not a readable .xlsx workbook: {error}") from None


def _opened(data: bytes, source: str) -> list[Any]:
    """The workbook twice: with its formulas' stored values, and with the formulas themselves."""
    from zipfile import ZipFile

    from openpyxl import load_workbook

    if sum(part.file_size for part in ZipFile(io.BytesIO(data)).filelist) > limits.DOCUMENT_BYTES:
        raise LimitError(f"{source} unpacks to more than {limits.DOCUMENT_BYTES:,} bytes.")
    return [
        load_workbook(io.BytesIO(data), read_only=True, data_only=stored)
        for stored in (True, False)
    ]


def _rows(
    values: Any, formulas: Any, source: str, mark: str, formulas_as_text: bool
) -> list[Record]:
    """The rows of one sheet. Its stored `values` are read only if it has a formula."""
    # Some programs store too small a size for the sheet, and openpyxl would stop there.
    values.reset_dimensions()
    formulas.reset_dimensions()
    rows = dict(_filled_rows(formulas))
    if any(_may_be_formula(value) for row in rows.values() for value in row):
        stored = values.iter_rows(max_row=max(rows), max_col=max(map(len, rows.values())))
        for line, cells in enumerate(stored, start=1):
            for j, cell in enumerate(cells[: len(rows.get(line, ()))]):
                if rows[line][j] is None or cell.value is not None or cell.data_type != "n":
                    rows[line][j] = cell.value
                elif not formulas_as_text:
                    raise InputError(
                        f"{source}: the formula in {values.title}!{cell.coordinate} has no stored "
                        "value. Open the workbook in a spreadsheet program, and save it."
                    )
    records = (Record.of(line, [_text(each, mark) for each in row]) for line, row in rows.items())
    return [record for record in records if record.is_filled]


def _filled_rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    """Each row up to its last value. Formatted empty cells may follow, out to column 16,384."""
    for line, row in enumerate(sheet.values, start=1):
        if count := len(row) - row.count(None):
            filled = (j for j, value in enumerate(row) if value is not None)
            yield line, list(row[: next(islice(filled, count - 1, None)) + 1])


def _may_be_formula(value: object) -> bool:
    return value.startswith("=") if isinstance(value, str) else "Formula" in type(value).__name__


def _text(value: object, mark: str) -> str:
    if isinstance(value, float):
        # The shortest decimal that gives this double is the one that was typed.
        return repr(value).removesuffix(".0").replace(".", mark)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return "" if value is None else clean(str(value))
