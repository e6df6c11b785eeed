"""Tables of exact numbers that fit a terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import TypeAlias, cast

from rich.cells import cell_len
from rich.text import Text

from refcart.exact import Number, exact_text
from refcart.exact.sums import exactly, if_short
from refcart.render.text import WIDTH, aligned, clipped, number_text

Lines: TypeAlias = Iterator[str | Text]
Cell: TypeAlias = str | Number
Row: TypeAlias = dict[str, Cell]
"""The cells of one row, by heading."""

_SHORT_FRACTION = 9
_SHORT_CLOSED_FORM = 16
_LEAST_CLIPPED = 16


@dataclass
class TableWriter:
    """Writes the tables of one report, and remembers what its footer must say.

    With `exact`, every number is given exactly, and a long form goes into a footnote.
    """

    width: int = WIDTH
    exact: bool = False
    is_command: bool = True
    """Whether options can be suggested."""
    has_rounded: bool = False
    """Whether some number was shown only as a rounded decimal."""
    notes: dict[str, int] = field(default_factory=dict)

    def table(self, rows: Sequence[Row], optional: Sequence[str] = ()) -> Lines:
        """Write each number as a decimal, and as a fraction too if that is short.

        A heading that starts with `>` aligns its column to the right. Empty columns are left out.
        To fit the width, the `optional` ones go, then the fractions, and then the middle of text.
        """
        filled = [head for head in rows[0] if any(row[head] != "" for row in rows)]
        needed = [head for head in filled if head not in optional]

        @cache
        def cells(head: str, fractions: bool) -> list[str]:
            if fractions:
                return [self.cell(row[head]) for row in rows]
            pairs = zip(rows, cells(head, True), strict=True)
            return [text if text[:1] == "≈" else self.cell(row[head], False) for row, text in pairs]

        for shown, fractions in ((filled, True), (needed, True), (filled, False), (needed, False)):
            texts = [[head.removeprefix(">"), *cells(head, fractions)] for head in shown]
            widths = [max(map(cell_len, column)) for column in texts]
            if self.exact or sum(widths) + 2 * (len(widths) - 1) <= self.width:
                break
        else:
            self._narrow(texts, widths)
        self.has_rounded |= any(text.startswith("≈") for column in texts for text in column)
        sides = "".join(">" if head.startswith(">") else "<" for head in shown)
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

    def footer(self) -> Lines:
        if self.notes:
            yield from section("Exact forms")
            yield from (f"[{mark}] {exact}" for exact, mark in self.notes.items())
        elif self.has_rounded and self.is_command:
            yield ""
            yield Text("A value with only ≈ is rounded. --exact gives them all exactly.", "dim")


def _without_middle(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    comparison = re.search(r" [<>]=? \S+( or missing)?( …)?$", text)
    end = comparison[0] if comparison and len(comparison[0]) < width - 2 else ""
    return clipped(text.removesuffix(end), width - cell_len(end)) + end


def section(title: str) -> Lines:
    yield ""
    yield Text(title, "bold")


def joined(items: Iterable[object], width: int, between: str = ", ") -> str:
    return clipped(between.join(map(str, items)), width)
