"""The blocks that a document is made of. Each module here writes them in one format."""

from collections.abc import Callable, Iterable, Mapping, Sequence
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
"""What `line` takes."""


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
    head: Sequence[Line]
    sides: str
    """The alignment of each column: `<` or `>`."""
    rows: Sequence[Sequence[Line]]
    marked: frozenset[int] = frozenset()
    """The indices of the rows to highlight."""
    optional: tuple[frozenset[int], ...] = ()
    """Groups of columns that a narrow screen may leave out, the least needed first."""

    @classmethod
    def of(cls, head: Iterable[Part], sides: str, rows: Iterable[Iterable[Part]]) -> "TableBlock":
        return cls(list(map(line, head)), sides, [list(map(line, row)) for row in rows])

    @property
    def width(self) -> int:
        """Its width in a terminal, with two spaces before each column."""
        columns = zip(self.head, *self.rows, strict=True)
        return sum(2 + max(cell_len(plain(cell)) for cell in column) for column in columns)

    def without(self, *groups: frozenset[int]) -> "TableBlock":
        kept = [j for j in range(len(self.sides)) if not any(j in group for group in groups)]
        head, *rows = ([row[j] for j in kept] for row in (self.head, *self.rows))
        return TableBlock(head, "".join(self.sides[j] for j in kept), rows, self.marked)

    def within(self, width: int) -> "TableBlock":
        """Leave out optional columns until the table fits, or none is left."""
        for count in range(len(self.optional)):
            if (narrower := self.without(*self.optional[:count])).width <= width:
                return narrower
        return self.without(*self.optional)


Block: TypeAlias = Heading | Paragraph | Equations | TableBlock | Drawing


def verbatim(text: object) -> Verbatim:
    """Make outside text safe to show. Long text is cut short, and blank text is quoted."""
    shown = clipped(text, _WIDEST_NAME)
    return Verbatim(shown if shown.strip() else f'"{shown}"')


def line(*parts: Part) -> Line:
    """Join parts into a line. A bare string is our own prose, with formulas between `$`."""
    pieces: list[Piece] = []
    for part in parts:
        if isinstance(part, str):
            texts = enumerate(part.split("$"))
            pieces += [Math(text) if k % 2 else text for k, text in texts if text]
        else:
            pieces += part if isinstance(part, tuple) else [part]
    return tuple(pieces)


def heading(level: int, *parts: Part) -> Heading:
    return Heading(level, line(*parts))


def paragraph(*parts: Part) -> Paragraph:
    return Paragraph(line(*parts))


def listed(
    items: Iterable[Part], last: str | None = None, most: int | None = None, between: str = ", "
) -> Line:
    """Join items with commas, and with `last` before the last. Past `most`, count the rest."""
    shown = list(items)
    if most is not None and len(shown) > most + 1:
        shown, last = [*shown[:most], f"{len(shown) - most:,} more"], " and "
    parts = [part for item in shown for part in (between, item)][1:]
    if len(shown) > 1:
        parts[-2] = last or between
    return line(*parts)


def table(
    rows: Iterable[Mapping[str, Part | None]],
    marked: Iterable[bool] = (),
    optional: Iterable[Sequence[str]] = (),
) -> TableBlock:
    """Make a table from one or more rows, each of which maps headings to cells.

    A column of None is left out, and a heading that starts with `>` aligns its column to the right.
    `marked` says for each row whether to highlight it.
    """
    kept = [{head: cell for head, cell in row.items() if cell is not None} for row in rows]
    return TableBlock(
        [line(head.removeprefix(">")) for head in kept[0]],
        "".join(">" if head.startswith(">") else "<" for head in kept[0]),
        [list(map(line, row.values())) for row in kept],
        frozenset(k for k, is_marked in enumerate(marked) if is_marked),
        tuple(frozenset(j for j, head in enumerate(kept[0]) if head in own) for own in optional),
    )


def caption(drawing: Drawing) -> Line:
    """The title and legend of a tree, for the formats whose picture has none of its own."""
    named: list[Part] = [" for ", Verbatim(drawing.target)] if drawing.target else []
    classes = listed(Verbatim(each.text) for each in drawing.legend)
    legend = line(" Counts are (", classes, ").") if classes else ""
    return line(drawing.title, *named, f": {drawing.size}.", legend)


def plain(text: Line) -> str:
    return "".join(piece if isinstance(piece, str) else piece.text for piece in text)


def formatted(
    text: Line,
    prose: Callable[[str], str],
    outside: Callable[[str], str],
    formula: Callable[[str], str],
) -> str:
    """Write a line in one format, given how to write our prose, outside text and formulas."""
    writers = {Verbatim: outside, Math: formula}
    return "".join(prose(p) if isinstance(p, str) else writers[type(p)](p.text) for p in text)
