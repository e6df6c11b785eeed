"""Blocks as Markdown, with pipe tables and formulas between dollar signs."""

import re
from collections.abc import Iterable, Sequence

from refcart.render import document as doc
from refcart.render.document import Block, Line, caption, formatted
from refcart.render.document.tex_math import tex_math
from refcart.render.drawing import Card, Drawing
from refcart.render.drawing.colours import LINE, of_headline


def markdown(blocks: Iterable[Block]) -> str:
    return "\n\n".join(map(_block, blocks)) + "\n"


def _block(block: Block) -> str:
    if isinstance(block, doc.Heading):
        return f"{'#' * (block.level + 1)} {_line(block.text)}"
    if isinstance(block, doc.Paragraph):
        return _line(block.text)
    if isinstance(block, doc.Equations):
        return "\n".join(f"- {_line(each)}" for each in block.lines)
    if isinstance(block, Drawing):
        return f"{_line(caption(block))}\n\n{_mermaid(block)}"
    rule = "".join("|--:" if side == ">" else "|:--" for side in block.sides) + "|"
    return "\n".join([_row(block.head), rule, *map(_row, block.rows)])


def _row(cells: Sequence[Line]) -> str:
    return "| " + " | ".join(_line(cell).replace("|", r"\|") for cell in cells) + " |"


def _line(text: Line) -> str:
    return formatted(text, lambda prose: prose.replace(doc.INDENT, "&emsp;"), _code, _formula)


def _formula(text: str) -> str:
    return text if re.fullmatch(r"[\d.]+", text) else f"${tex_math(text)}$"


def _code(text: str) -> str:
    """Write a code span, in which no dialect reads links, emoji, HTML or formulas."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text or text != text.strip() else ""
    # Dialects differ on whether a backslash can undo the escape of a bar in a table.
    text = text.replace("\\|", "\\\N{WORD JOINER}|")
    return f"{fence}{padding}{text}{padding}{fence}"


def _mermaid(drawing: Drawing) -> str:
    """Draw a tree as a Mermaid flowchart, which GitHub, GitLab and JupyterLab show."""
    lines, answers = [], drawing.answers
    for node, card in drawing.cards.items():
        fill, ink = of_headline(card.fill)
        start, end = "()" if card.fill else "[]"
        lines.append(f'n{node}{start}"{_mermaid_label(card, answers.get(node))}"{end}')
        lines.append(f"style n{node} fill:{fill},color:{ink},stroke:{LINE}")
        lines += (f"n{node} --> n{child}" for _, child in card.children)
    return "```mermaid\nflowchart TD\n" + "".join(f"  {each}\n" for each in lines) + "```"


def _mermaid_label(card: Card, answer: str | None) -> str:
    """A node's text. It starts with the answer, which Mermaid would otherwise put on the line."""
    chips = ", ".join(chip.text for chip in card.chips)
    details = filter(None, (card.heading, chips, card.impurity, card.hidden))
    small = (f"<small>{_mermaid_text(each)}</small>" for each in details)
    first = [f"<i>{_mermaid_text(answer)}</i>"] if answer else []
    return "<br>".join(
        [*first, *small, *(f"<b>{_mermaid_text(each)}</b>" for each in card.headline)]
    )


def _mermaid_text(text: str) -> str:
    """Escape the signs that Mermaid might read as its own syntax, as Markdown or as TeX."""
    return re.sub(r"""["#$%&'*;<>@\[\\\]_`{|}~]|:(?! )""", lambda sign: f"#{ord(sign[0])};", text)
