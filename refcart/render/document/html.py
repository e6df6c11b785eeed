"""Blocks as HTML. It needs no script, so it shows in every notebook."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from refcart.render.document import Block, Equations, Heading, Line, Paragraph, formatted
from refcart.render.drawing import Drawing
from refcart.render.drawing.colours import PAPER
from refcart.render.drawing.shapes import Box, Shape, sheet_of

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
        return f"<p>{_svg(block)}</p>"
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


def _svg(drawing: Drawing) -> str:
    width, height, shapes = sheet_of(drawing)
    # The classes keep MathJax 2 and 3 from reading dollar signs in a label.
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" class="tex2jax_ignore mathjax_ignore" role="img" '
        f'viewBox="0 0 {width:.1f} {height:.1f}" width="{width:.1f}pt" text-anchor="middle" '
        'font-family="Helvetica, Arial, sans-serif" style="max-width: 100%; height: auto">\n'
        f"<title>{escape(drawing.heading)}</title>\n"
        + "\n".join(map(_shape, [Box(0, 0, width, height, PAPER), *shapes]))
        + "\n</svg>"
    )


def _shape(shape: Shape) -> str:
    if isinstance(shape, Box):
        x, y, width, height, fill = shape
        size = f'width="{width:.1f}" height="{height:.1f}"'
        return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{fill}"/>'
    x, y, text, points, ink, bold = shape
    font = f'font-size="{points}" fill="{ink}"' + ' font-weight="bold"' * bold
    return f'<text x="{x:.1f}" y="{y + 0.35 * points:.1f}" {font}>{escape(text)}</text>'
