"""Blocks as HTML. It needs no script, so it shows in every notebook."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from refcart.render.document.blocks import (
    Block,
    Equations,
    Heading,
    Line,
    Paragraph,
    formatted,
)
from refcart.render.drawing import Drawing
from refcart.render.drawing.svg import svg

_SUBSCRIPT = re.compile(r"_(?:\(([^)]*)\)|([^\W_²]+))|(?<=log)(\d+)")
_SIGNS = str.maketrans({"-": "−", "*": " ", "'": "′"})


def html(blocks: Iterable[Block]) -> str:
    return '<div class="refcart">\n' + "\n".join(map(_block, blocks)) + "\n</div>\n"


def _block(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h{block.level + 1}>{inline_html(block.text)}</h{block.level + 1}>"
    if isinstance(block, Paragraph):
        return f"<p>{inline_html(block.text)}</p>"
    if isinstance(block, Equations):
        return f'<p style="margin-left: 2em">{"<br>".join(map(inline_html, block.lines))}</p>'
    if isinstance(block, Drawing):
        return f"<p>{svg(block)}</p>"
    rows = (_row(row, block.sides, "td", k in block.marked) for k, row in enumerate(block.rows))
    head = _row(block.head, block.sides, "th", True)
    return f"<table><thead>{head}</thead><tbody>{''.join(rows)}</tbody></table>"


def _row(cells: Sequence[Line], sides: str, tag: str, bold: bool) -> str:
    written = "".join(
        f'<{tag} style="text-align: {"right" if side == ">" else "left"}; padding: 0.2em 0.6em">'
        f"{inline_html(cell)}</{tag}>"
        for cell, side in zip(cells, sides, strict=True)
    )
    return f'<tr style="font-weight: {"bold" if bold else "normal"}">{written}</tr>\n'


def inline_html(text: Line) -> str:
    # MathJax leaves <code> alone, so dollar signs in a label stay what they are.
    return formatted(text, escape, lambda label: f"<code>{escape(label)}</code>", _formula)


def _formula(text: str) -> str:
    signed = escape(text.replace("<=", "≤").replace(">=", "≥").translate(_SIGNS))
    return _SUBSCRIPT.sub(r"<sub>\1\2\3</sub>", signed.replace("≈ ", "≈&nbsp;"))
