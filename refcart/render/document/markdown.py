"""Blocks as Markdown, with pipe tables and formulas between dollar signs."""

import re
from collections.abc import Iterable, Sequence

from refcart.render.document.blocks import (
    INDENT,
    Block,
    Equations,
    Heading,
    Line,
    Paragraph,
    caption,
    formatted,
)
from refcart.render.document.tex_math import tex_math
from refcart.render.drawing import Drawing
from refcart.render.drawing.mermaid import mermaid


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"{'#' * (block.level + 1)} {_line(block.text)}"
    if isinstance(block, Paragraph):
        return _line(block.text)
    if isinstance(block, Equations):
        return "\n".join(f"- {_line(each)}" for each in block.lines)
    if isinstance(block, Drawing):
        return f"{_line(caption(block))}\n\n{mermaid(block)}"
    rule = "".join("|--:" if side == ">" else "|:--" for side in block.sides) + "|"
    return "\n".join([_row(block.head), rule, *map(_row, block.rows)])


def _row(cells: Sequence[Line]) -> str:
    return "| " + " | ".join(_line(cell).replace("|", r"\|") for cell in cells) + " |"


def _line(text: Line) -> str:
    return formatted(text, lambda prose: prose.replace(INDENT, "&emsp;"), _code, _formula)


def _formula(text: str) -> str:
    return text if re.fullmatch(r"[\d.]+", text) else f"${tex_math(text)}$"


def _code(text: str) -> str:
    """Write a code span, in which no dialect reads links, emoji, HTML or formulas."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text or text != text.strip() else ""
    # Dialects differ on whether a backslash can undo the escape of a bar in a table.
    text = text.replace("\\|", "\\\N{WORD JOINER}|")
    return f"{fence}{padding}{text}{padding}{fence}"
