"""Writing rows as a CSV file or a workbook, in which no text runs as a formula [mark.text]."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

# A spreadsheet runs a cell that starts with one of these, unless it is a number or only signs.
_FORMULA = re.compile(r"(?![+-]?\d+(?:\.\d+)?\Z|[+-]+\Z)\s*[=+\-@＝＋－＠]|[\t\r]")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_WIDEST_COLUMN = 60


def csv_text(rows: Iterable[Sequence[object]], is_data: bool = False) -> str:
    """Text that looks like a formula gets an apostrophe, unless it `is_data` to be read again."""
    text = io.StringIO()
    cells = rows if is_data else ([escape_formula(cell) for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


def escape_formula(cell: object) -> object:
    """The cell, with an apostrophe before it if a spreadsheet would run it."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def workbook_bytes(sheets: Mapping[str, Sequence[Sequence[object]]], blank_rows: int = 0) -> bytes:
    """Each sheet's first row is its header. The `blank_rows` below keep what is typed as text."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book = Workbook()
    book.remove(book.worksheets[0])
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "B2"
        for i, row in enumerate([*rows, *[[""] * len(rows[0])] * blank_rows], 1):
            for j, value in enumerate(row, 1):
                cell = sheet.cell(i, j)
                if isinstance(value, str):
                    cell.value = _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", value) or None
                    cell.data_type, cell.number_format = "s" if value else "n", "@"
                else:
                    cell.value = value
        for head, *cells in sheet.columns:
            head.font = Font(bold=True)
            longest = max(len(str(cell.value or "")) for cell in (head, *cells))
            sheet.column_dimensions[head.column_letter].width = min(
                max(longest, 8) + 2, _WIDEST_COLUMN
            )
    book.save(data := io.BytesIO())
    return data.getvalue()
