"""Rows of text as named columns: where the header is, and which cells lie under it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise, zip_longest
from pathlib import Path

from refcart.errors import InputError, unknown_name
from refcart.formats.records import (
    HEAD_ROWS,
    SEPARATOR,
    Record,
    Records,
    clean,
    columns_of,
    pack,
    unpack,
)
from refcart.formats.table_files import ReadOptions, read_records
from refcart.formats.typed import TypedColumn, TypedFile

_NUMBER = re.compile(r"[-+]?[.,]?\d[-+.,/\deE]*")
_ROW_NAMES = re.compile(r"(Unnamed: 0(\.\d+)?)?")
"""The header of a column of row names. pandas adds one each time it reads and saves a table."""


@dataclass(frozen=True)
class Sheet:
    """A table whose cells are still text."""

    source: str
    names: list[str]
    columns: list[str]
    """The cells of each column, packed into one string."""
    lines: list[int]
    """The line of the file on which each row starts."""
    delimiter: str | None = None
    notes: Sequence[str] = ()
    unnamed: Collection[int] = ()
    """The columns that had no name, and were given one such as `column2`."""
    comments: Collection[int] = ()
    """The lines that were skipped as comments."""
    types: Sequence[TypedColumn] = ()
    """What a Parquet, Feather or ARFF file declares about each column."""

    def find(self, name: str) -> int | None:
        """The index of the column of this name. If none has it exactly, case is ignored."""
        wanted = clean(name)
        alike = self._by_folded_name.get(wanted.casefold(), [])
        indices = [j for j in alike if self.names[j] == wanted] or alike
        if len(indices) > 1:
            raise InputError(
                f"{self.source} has {len(indices)} columns named {name!r}. Give each its own name."
            )
        return indices[0] if indices else None

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        indices: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            indices.setdefault(name.casefold(), []).append(j)
        return indices

    def index_of(self, name: str) -> int:
        if (index := self.find(name)) is not None:
            return index
        message = f"{self.source}: {unknown_name('column', name, self.names)}"
        if self.types:
            raise InputError(message)
        heads = (column.split(SEPARATOR, HEAD_ROWS) for column in self.columns)
        rows = zip(self.lines[:HEAD_ROWS], zip(*heads, strict=True), strict=False)
        if line := next((line for line, row in rows if name in row), None):
            message += f" If line {line} is the header, say --header-line {line}."
        elif self._lacks_header():
            message += " If the file has no header, say --header-line 0."
        elif len(self.names) == 1 and " " in self.names[0]:
            message += " If the file uses another delimiter, name it, as in --delimiter space."
        raise InputError(message)

    def require_header(self) -> None:
        if not self.types and self._lacks_header():
            raise InputError(f"{self.source} seems to have no header: say --header-line 0.")

    def _lacks_header(self) -> bool:
        """Whether most names are numbers, other than pandas' default names 0, 1, 2, ..."""
        numbers = [name for name in self.names if _NUMBER.fullmatch(name)]
        return 2 * len(numbers) > len(self.names) and numbers != list(map(str, range(len(numbers))))

    def first_empty_line(self) -> int | None:
        """The first empty line between two rows. A line break inside a cell does not count."""
        ends = [line + 1 for line in self.lines]
        for cells in (unpack(column) for column in self.columns if "\n" in column):
            ends = [end + cell.count("\n") for end, cell in zip(ends, cells, strict=True)]
        between = chain.from_iterable(map(range, ends, self.lines[1:]))
        return next((line for line in between if line not in self.comments), None)

    def cell(self, row: int, column: int) -> str:
        """Where a cell is, for a message."""
        where = f"row {row + 1}" if self.types else f"line {self.lines[row]} (row {row + 1})"
        return f"{self.source}, {where}, column {self.names[column]}"


def read_sheet(path: str | Path, options: ReadOptions, wanted: Sequence[str]) -> Sheet:
    """The table in a file. `wanted` are names that its header is expected to have."""
    names = {clean(name).casefold() for name in wanted}
    read = read_records(path, options, names)
    if isinstance(read, TypedFile):
        return _typed(*read)
    filled = [records for records in read if records.rows]
    if not filled:
        raise InputError(f"{'Standard input' if str(path) == '-' else path} is empty.")
    if options.header_line == 0:
        return _under_header(_with_default_header(filled[0]), 0)
    headers = [(records, _header(records, names, options.header_line)) for records in filled]
    suitable = (pair for pair in headers if pair[0].rows[pair[1]].has(names))
    return _under_header(*next(suitable, headers[0]))


def _typed(source: str, types: list[TypedColumn]) -> Sheet:
    if not (types and types[0].cells):
        raise InputError(f"{source} has no rows.")
    names = [clean(each.name) or f"column{j + 1}" for j, each in enumerate(types)]
    columns = [pack(map(clean, each.cells) if each.is_text else each.cells) for each in types]
    lines = list(range(1, len(types[0].cells) + 1))
    return Sheet(source, names, columns, lines, types=types)


def _with_default_header(records: Records) -> Records:
    names = [f"column{j + 1}" for j in range(records.rows[0].width)]
    return records._replace(rows=[Record.of(0, names), *records.rows])


def _header(records: Records, names: set[str], line: int | None) -> int:
    """The index of the header: the first row that could start a table and has the wanted names.

    Titles and notes may stand above it, so a table could start after an empty line or where the
    rows become wider. No other row is tried, because a mistyped name might equal a value in it.
    """
    if line is not None:
        index = next((k for k, row in enumerate(records.rows) if row.line == line), None)
        if index is None:
            raise InputError(f"{records.source} has no header on line {line}.")
        return index
    head = records.rows[:HEAD_ROWS]
    widths = [sum(map(bool, row.cells)) for row in head]
    most = max(widths)
    first = next(k for k, width in enumerate(widths) if width >= min(2, most))
    # The header of a table with row names is one cell short.
    wide = next(k for k in range(first, len(head)) if widths[k] >= most - 1)
    widest = widths.index(most)
    starts = {first, wide, wide if widest == wide + 1 else widest}
    starts |= {k for k, (a, b) in enumerate(pairwise(head), 1) if b.line > a.line + 1 and k > first}
    # R's write.table of one column has a header of one cell, like a title.
    tried = [*sorted(starts), *([0] if records.starts_with_quote else [])]
    return next((k for k in tried if head[k].has(names)), wide)


def _under_header(records: Records, index: int) -> Sheet:
    header, *rows = records.rows[index:]
    if not rows:
        raise InputError(f"{records.source} has a header on line {header.line}, but no rows.")
    names = ["", *header.cells] if _has_row_names(records, header, rows) else header.cells
    _check_rows(records, names, rows)
    notes = [f"The header is on line {header.line}. What is above it was skipped."] if index else []
    if comments := records.comments:
        lines = ", ".join(map(str, comments[:5])) + (", ..." if len(comments) > 5 else "")
        notes.append(f"Lines skipped as comments: {lines}.")
    columns = [
        (j, name or "", column)
        for j, (name, column) in enumerate(zip_longest(names, columns_of(rows, len(names))))
        if name or column.strip(SEPARATOR)
    ]
    while _ROW_NAMES.fullmatch(columns[0][1]) and len(set(unpack(columns[0][2]))) == len(rows):
        which = f"Column {columns[0][0] + 1}" if columns[0][0] else "The first column"
        notes.append(f"{which} has no name: it was taken for row names, and left out.")
        del columns[0]
        if not columns:
            raise InputError(f"{records.source} has no column with a name.")
    return Sheet(
        records.source,
        [name or f"column{j + 1}" for j, name, _ in columns],
        [column for _, _, column in columns],
        [row.line for row in rows],
        records.delimiter,
        notes,
        [index for index, (_, name, _) in enumerate(columns) if not name],
        frozenset(comments),
    )


def _has_row_names(records: Records, header: Record, rows: Sequence[Record]) -> bool:
    """Whether the header is one cell short, as R's write.table leaves it above row names."""
    # Between commas, one more cell in every row could as well be a decimal comma.
    return (
        records.delimiter is not None
        and (records.delimiter != "," or records.starts_with_quote)
        and all(row.width == header.width + 1 for row in rows)
        and any(row.cells[-1] for row in rows)
    )


def _check_rows(records: Records, names: list[str], rows: Sequence[Record]) -> None:
    width = max(j for j, name in enumerate(names, start=1) if name)
    header = SEPARATOR.join(names)
    for row in rows:
        if row.packed == header:
            raise InputError(f"{records.source}, line {row.line}: the header is repeated.")
        own = row.width
        short, long = own < width, own > len(names) and any(row.cells[len(names) :])
        if records.delimiter and (short or long):
            hint = " A cell that holds the delimiter needs quotation marks." if long else ""
            raise InputError(
                f"{records.source}, line {row.line}: the header has {width} cells, "
                f"and this line has {own}.{hint}"
            )
