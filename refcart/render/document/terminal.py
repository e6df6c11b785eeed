"""Blocks as lines for a terminal."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from rich.cells import cell_len

from refcart.render import document as doc
from refcart.render.document import Block, Line, Math, TableBlock, caption, plain
from refcart.render.drawing import Drawing
from refcart.render.drawing.text import text_lines
from refcart.render.text import aligned

_GLUE = "\0"
"""A space at which no line breaks. Users' text has been made safe, and so holds none."""


def terminal_lines(
    blocks: Iterable[Block], width: int, screen: int | None = None
) -> Iterator[tuple[str, str]]:
    """Each line with its Rich style.

    Prose and equations wrap at `width`. Tables never wrap, but drop optional columns to fit a
    `screen` of that many cells.
    """
    before = None
    for block in blocks:
        if before and not (isinstance(before, doc.Paragraph) and isinstance(block, doc.Equations)):
            yield "", ""
        before = block
        if isinstance(block, doc.Heading):
            text = plain(block.text)
            yield text, "bold"
            yield ("=" if block.level == 1 else "-") * min(cell_len(text), width), "dim"
        elif isinstance(block, doc.Paragraph):
            yield from _wrapped(block.text, width, "", "")
        elif isinstance(block, doc.Equations):
            for each in block.lines:
                yield from _wrapped(each, width, " " * 4, " " * 8)
        elif isinstance(block, Drawing):
            yield from _wrapped(caption(block), width, "", "")
            yield from ((f"  {text}", "") for text in text_lines(block, width - 2))
        else:
            for row, text in enumerate(_table(block.within(screen) if screen else block), start=-1):
                yield f"  {text}", "bold" if row < 0 else "green" if row in block.marked else ""


def _table(table: TableBlock) -> list[str]:
    rows = ([plain(c).replace(doc.INDENT, "  ") for c in row] for row in (table.head, *table.rows))
    return aligned(rows, table.sides)


def _wrapped(text: Line, width: int, first: str, later: str) -> Iterator[tuple[str, str]]:
    glued = tuple(
        Math(_glued(piece.text, width // 2)) if isinstance(piece, Math) else piece for piece in text
    )
    whole = plain(glued)
    # textwrap counts characters, so leave room for those that take two cells.
    room = width - min(max(cell_len(whole) - len(whole), 0), width // 3)
    wrapper = textwrap.TextWrapper(
        room, first, later, break_long_words=False, break_on_hyphens=False
    )
    for piece in wrapper.wrap(whole):
        yield piece.replace(_GLUE, " "), ""


def _glued(formula: str, room: int) -> str:
    """A short formula stays whole. A long one may break before a sign, outside a squared term."""
    if len(formula) <= room:
        return formula.replace(" ", _GLUE)
    formula = re.sub(r"\([^()]{,24}\)", lambda term: term[0].replace(" ", _GLUE), formula)
    return re.sub(r" (?![=≈+·-] )", _GLUE, formula)
