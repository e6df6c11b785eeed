"""The rows of a file, as text.

A row or a column is packed into one string: a string for each cell takes 8 times the memory.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

SEPARATOR = "\r"
"""What stands between packed cells. No cell holds it: every line break is read as a line feed."""
HEAD_ROWS = 60
"""The number of rows in which a header is searched for."""

_CHUNK_CELLS = 2**14


class Record(NamedTuple):
    """A row, and the line on which it starts."""

    line: int
    packed: str

    @classmethod
    def of(cls, line: int, cells: Iterable[str]) -> "Record":
        return cls(line, pack(cells))

    @property
    def cells(self) -> list[str]:
        return unpack(self.packed)

    @property
    def width(self) -> int:
        return self.packed.count(SEPARATOR) + 1

    @property
    def is_filled(self) -> bool:
        return bool(self.packed.strip(SEPARATOR))

    def has(self, names: set[str]) -> bool:
        """Whether all these names, which are casefolded, are among its cells."""
        return names <= {cell.casefold() for cell in self.cells}


class Records(NamedTuple):
    """The non-empty rows of a file or a sheet, with the spaces around their cells removed."""

    source: str
    rows: list[Record]
    delimiter: str | None = None
    """None in a workbook, where a row ends at its last cell."""
    starts_with_quote: bool = False
    """Whether the file starts with a quotation mark, as those that R writes do."""
    comments: Sequence[int] = ()
    """The lines that were skipped as comments."""


def clean(text: str) -> str:
    """Text in the form in which it is compared: Unicode NFC, with no spaces around it."""
    return unicodedata.normalize("NFC", text).strip()


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def pack(cells: Iterable[str]) -> str:
    packed = SEPARATOR.join(listed := list(cells))
    if packed.count(SEPARATOR) < len(listed):
        return packed
    return SEPARATOR.join(map(with_line_feeds, listed))


def unpack(packed: str) -> list[str]:
    return packed.split(SEPARATOR)


def columns_of(rows: Sequence[Record], min_width: int) -> list[str]:
    """The rows as packed columns. To save memory, only a few rows are unpacked at a time."""
    widths = [row.width for row in rows]
    width = max(min_width, max(widths))
    pieces: list[list[str]] = [[] for _ in range(width)]
    padded = (row.packed + SEPARATOR * (width - own) for row, own in zip(rows, widths, strict=True))
    while chunk := list(islice(padded, _CHUNK_CELLS // width + 1)):
        cells = unpack(SEPARATOR.join(chunk))
        for j, column in enumerate(pieces):
            column.append(SEPARATOR.join(cells[j::width]))
    return [SEPARATOR.join(column) for column in pieces]
