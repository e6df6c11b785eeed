"""A solution as blocks of words, formulas and tables, which each format writes in its own way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from rich.cells import cell_len

from refcart.render.drawing import Drawing
from refcart.render.text import clipped

INDENT = "\N{EM SPACE}"

_WIDEST_NAME = 80


@dataclass(frozen=True)
class Verbatim:
    """A user's text, or the name of a setting. Every format shows it as it is, never as markup."""

    text: str


@dataclass(frozen=True)
class Math:
    """A formula in the notation of cart/criteria/symbols.py. It never holds a user's text."""

    text: str


Piece: TypeAlias = str | Verbatim | Math
Line: TypeAlias = tuple[Piece, ...]
Part: TypeAlias = Piece | Line


@dataclass(frozen=True)
class Heading:
    level: int
    text: Line


@dataclass(frozen=True)
class Paragraph:
    text: Line


@dataclass(frozen=True)
class Equations:
    lines: Sequence[Line]


@dataclass(frozen=True)
class TableBlock:
    """`sides` has `<` or `>` for each column. The rows whose indices are `marked` stand out."""

    head: Sequence[Line]
    sides: str
    rows: Sequence[Sequence[Line]]
    marked: frozenset[int] = frozenset()
    spare: tuple[frozenset[int], ...] = ()
    """Groups of columns that a narrow terminal may leave out, the least needed first."""

    @property
    def width(self) -> int:
        """In a terminal's cells."""
        columns = zip(self.head, *self.rows, strict=True)
        return sum(2 + max(cell_len(plain(cell)) for cell in column) for column in columns)

    def without(self, *groups: frozenset[int]) -> "TableBlock":
        kept = [j for j in range(len(self.sides)) if not any(j in group for group in groups)]
        head, *rows = ([row[j] for j in kept] for row in (self.head, *self.rows))
        return TableBlock(head, "".join(self.sides[j] for j in kept), rows, self.marked)


Block: TypeAlias = Heading | Paragraph | Equations | TableBlock | Drawing


def verbatim(text: object) -> Verbatim:
    shown = clipped(text, _WIDEST_NAME)
    return Verbatim(shown if shown.strip() else f'"{shown}"')


def line(*parts: Part) -> Line:
    """A bare string is our own words, with any formula between dollar signs."""
    pieces: list[Piece] = []
    for part in parts:
        if isinstance(part, str):
            texts = enumerate(part.split("$"))
            pieces += [Math(text) if k % 2 else text for k, text in texts if text]
        else:
            pieces += part if isinstance(part, tuple) else [part]
    return tuple(pieces)


def paragraph(*parts: Part) -> Paragraph:
    return Paragraph(line(*parts))


def listed(
    items: Iterable[Part], last: str | None = None, most: int | None = None, between: str = ", "
) -> Line:
    """The items with commas between them, or `last` before the last. Past `most`, only a count."""
    shown = list(items)
    if most is not None and len(shown) > most + 1:
        shown, last = [*shown[:most], f"{len(shown) - most:,} more"], " and "
    parts = [part for item in shown for part in (between, item)][1:]
    if len(shown) > 1:
        parts[-2] = last or between
    return line(*parts)


def table(
    columns: dict[str, Sequence[Part] | None],
    marked: Iterable[int] = (),
    spare: Iterable[Sequence[str]] = (),
) -> TableBlock:
    """A table from its columns, keyed by heading. A column that is None is left out.

    A heading that starts with `>` aligns its column to the right.
    """
    kept = {head: cells for head, cells in columns.items() if cells is not None}
    return TableBlock(
        head=[line(head.removeprefix(">")) for head in kept],
        sides="".join(">" if head.startswith(">") else "<" for head in kept),
        rows=[[line(cell) for cell in row] for row in zip(*kept.values(), strict=True)],
        marked=frozenset(marked),
        spare=tuple(frozenset(j for j, head in enumerate(kept) if head in own) for own in spare),
    )


def caption(drawing: Drawing) -> Line:
    """For the formats whose picture has no title and no legend of its own."""
    named: list[Part] = [" for ", Verbatim(drawing.target)] if drawing.target else []
    classes = listed(Verbatim(each.text) for each in drawing.legend)
    legend = line(" Counts are (", classes, ").") if classes else ""
    return line(drawing.title, *named, f": {drawing.size}.", legend)


def plain(text: Line) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in text)
