"""How a file was read, and tables of exact numbers that fit a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import TypeAlias, cast

from rich.cells import cell_len
from rich.text import Text

from refcart.cart.settings import Settings
from refcart.data.table import Cells, Column, is_missing
from refcart.exact import Number, exact_text
from refcart.exact.sums import exactly, if_short
from refcart.formats.tables import Data
from refcart.formats.writing import settings_document
from refcart.render.text import aligned, clipped, counted, number_text, safe

Lines: TypeAlias = Iterator[str | Text]
Cell: TypeAlias = str | Number

WIDTH = 100
"""That of a table where there is no terminal."""

_NAME_WIDTH = 40
_LEVELS_WIDTH = 56
_MOST_NUMERIC_ROWS = 8
_SHORT_FRACTION = 9
_SHORT_CLOSED_FORM = 16
_LEAST_CLIPPED = 16


@dataclass
class Page:
    """With `exact`, every number is given exactly, and a long form goes into a footnote."""

    width: int = WIDTH
    exact: bool = False
    is_command: bool = True
    """Whether options can be suggested."""
    abridged: bool = False
    """Whether some number was shown only as a rounded decimal."""
    notes: dict[str, int] = field(default_factory=dict)

    def table(
        self, headings: Sequence[str], rows: Sequence[Sequence[Cell]], optional: Sequence[str] = ()
    ) -> Lines:
        """Each number as a decimal, and as a fraction too if that is short.

        A heading that starts with `>` aligns its column to the right. Empty columns are left out.
        To fit the width, the `optional` ones go, then the fractions, and then the middle of text.
        """
        filled = [j for j in range(len(headings)) if any(_is_filled(row[j]) for row in rows)]
        needed = [j for j in filled if headings[j] not in optional]

        @cache
        def cells(j: int, fractions: bool) -> list[str]:
            if fractions:
                return [self.cell(row[j]) for row in rows]
            pairs = zip(rows, cells(j, True), strict=True)
            return [text if text[:1] == "≈" else self.cell(row[j], False) for row, text in pairs]

        for shown, fractions in ((filled, True), (needed, True), (filled, False), (needed, False)):
            texts = [[headings[j].removeprefix(">"), *cells(j, fractions)] for j in shown]
            widths = [max(map(cell_len, column)) for column in texts]
            if self.exact or sum(widths) + 2 * (len(widths) - 1) <= self.width:
                break
        else:
            self._narrow(texts, widths)
        self.abridged |= any(text.startswith("≈") for column in texts for text in column)
        sides = "".join(">" if headings[j].startswith(">") else "<" for j in shown)
        first, *others = aligned(zip(*texts, strict=True), sides)
        yield Text(first, "dim")
        yield from others

    def _narrow(self, texts: list[list[str]], widths: list[int]) -> None:
        """Shorten the widest columns. The end of a condition, which has its threshold, stays."""
        while sum(widths) + 2 * (len(widths) - 1) > self.width and max(widths) > _LEAST_CLIPPED:
            widths[widths.index(max(widths))] -= 1
        for column, width in zip(texts, widths, strict=True):
            column[:] = [_without_middle(text, width) for text in column]

    def cell(self, value: Cell, fractions: bool = True) -> str:
        if isinstance(value, str):
            return value
        value = cast(Number, exactly(value) if self.exact else if_short(value))
        if not self.exact:
            short = _SHORT_FRACTION if isinstance(value, Fraction | int) else _SHORT_CLOSED_FORM
            return number_text(value, short if fractions else 0)
        if not (text := number_text(value)).startswith("≈"):
            return text
        return f"{text} [{self.notes.setdefault(exact_text(value), len(self.notes) + 1)}]"

    def hint(self, fact: str, options: str) -> str:
        return f"{fact}: use {options}." if self.is_command else f"{fact}."

    def ending(self) -> Lines:
        if self.notes:
            yield from section("Exact forms")
            yield from (f"[{mark}] {exact}" for exact, mark in self.notes.items())
        elif self.abridged and self.is_command:
            yield ""
            yield Text("A value with only ≈ is rounded. --exact gives them all exactly.", "dim")


def _is_filled(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(cell)


def _without_middle(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    comparison = re.search(r" [<>]=? \S+( or missing)?( …)?$", text)
    end = comparison[0] if comparison and len(comparison[0]) < width - 2 else ""
    return clipped(text.removesuffix(end), width - cell_len(end)) + end


def section(title: str) -> Lines:
    yield ""
    yield Text(title, "bold")


def listed(items: Iterable[object], width: int, between: str = ", ") -> str:
    return clipped(between.join(map(str, items)), width)


def reading_lines(data: Data) -> Lines:
    """How each column was read, so that the user can spot a mistake."""
    table = data.table
    yield Text(f"{safe(data.source)}: {counted(table.n_rows, 'row')}", "bold")
    longest = max(cell_len(column.name) for column in (*table.columns, *table.targets))
    room = max(_LEVELS_WIDTH - min(longest, _NAME_WIDTH), 20)
    rows = [
        _reading(column, cells, "", room)
        for column, cells in zip(table.columns, table.X, strict=True)
    ]
    plain = [row[0] for row in rows if row[1:] == ["numeric", ""]]
    if len(plain) > _MOST_NUMERIC_ROWS:
        rows = [row for row in rows if row[1:] != ["numeric", ""]]
        rows.insert(0, [counted(len(plain), "column"), "numeric", listed(plain, room)])
    rows += [_reading(*pair, "target, ", room) for pair in zip(table.targets, table.y, strict=True)]
    yield from ("  " + clipped(line, WIDTH - 2) for line in aligned(rows, "<<<"))
    yield from ("  " + clipped(note, 300) for note in data.notes)


def _reading(column: Column, cells: Cells, role: str, room: int) -> list[str]:
    details = []
    if column.levels:
        count = counted(len(column.levels), *(("class", "classes") if role else ("level",)))
        between = " < " if column.kind == "ordered" else ", "
        details.append(f"{count}: {listed(column.levels[:room], room, between)}")
    if missing := int(is_missing(cells).sum()):
        details.append(f"{missing:,} missing")
    return [clipped(column.name, _NAME_WIDTH), role + column.kind, "; ".join(details)]


def settings_line(settings: Settings, named: bool) -> str:
    """The criterion, why it was chosen unless it was `named`, and each non-default setting."""
    given = settings_document(settings)
    kind = "a numeric target" if settings.task == "regression" else "a target of classes"
    criterion = given.pop("criterion") + ("" if named else f", the default for {kind}")
    others = (f"{name} {clipped(value, 60)}".replace("'", "") for name, value in given.items())
    return "; ".join([f"Criterion: {criterion}", *others])
