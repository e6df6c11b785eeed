"""A binary tree as source for Graphviz. Writing it needs no other program."""

from collections.abc import Sequence
from html import escape

from refcart.render.drawing import Card, Chip, Drawing
from refcart.render.drawing.colours import ANSWER, FAINT_INK, INK, LINE, PAPER, of_headline
from refcart.render.drawing.shapes import text_width


def dot_source(drawing: Drawing) -> str:
    """Write the source. Node 3 has the id `node_3`, and its edge from node 1 `edge_1_3`."""
    head = [_cell(_text(drawing.heading, 16))]
    if drawing.legend:
        head.append(_cell(_chips(drawing.legend)))
    lines = [
        f"graph [label=<{_table(head, padding=2)}>, labelloc=t, fontname=Helvetica, ordering=out, "
        "nodesep=0.2, ranksep=0.42, pad=0.1, splines=line]",
        "node [shape=plain, fontname=Helvetica]",
        f'edge [color="{LINE}", arrowhead=none, headport=n]',
    ]
    for index, card in drawing.cards.items():
        kind = "leaf" if card.fill else "question"
        lines.append(f'{index} [id="node_{index}", class={kind}, label=<{_card(card)}>]')
        for answer, child in card.children:
            width = drawing.cards[child].line_width
            lines.append(
                f'{index} -> {child} [id="edge_{index}_{child}", tailport="{answer}:s", '
                f"class={answer}, penwidth={width}]"
            )
    return "digraph tree {\n" + "".join(f"  {each}\n" for each in lines) + "}\n"


def _card(card: Card) -> str:
    fill, ink = of_headline(card.fill)
    headline = "<br/>".join(_text(each, 18, ink, bold=True) for each in card.headline)
    band = _cell(headline, f'bgcolor="{fill}" cellpadding="5" {_least_width(card.headline, 18)}')
    if card.children:
        # The answers are the two ends of the question, so no edge can cross them.
        yes, no = (
            _cell(_text(answer, 13, ink), f'port="{answer}" bgcolor="{ANSWER}" width="34"')
            for answer, _ in card.children
        )
        band = _cell(_table([yes + band + no], padding=2), 'cellpadding="0"')
    chips = [_cell(_chips(card.chips), 'cellpadding="0"')] if card.chips else []
    rows = [*_faint(card.heading), *chips, *_faint(card.impurity), band, *_faint(card.hidden)]
    return _table(rows, padding=1, border=1, more=f'color="{LINE}" bgcolor="{PAPER}"')


def _faint(text: str) -> list[str]:
    return [_cell(_text(text, 12, FAINT_INK), _least_width([text], 11))] if text else []


def _chips(chips: Sequence[Chip]) -> str:
    cells = (
        _cell(_text(text, 15, ink, bold), f'bgcolor="{fill}" {_least_width([text], 15)}')
        for text, fill, ink, bold in chips
    )
    return _table(["".join(cells)], padding=2, spacing=2)


def _least_width(lines: Sequence[str], size: int) -> str:
    """A cell's least width. An SVG may be shown in a wider font than Graphviz measured."""
    return f'width="{max(34, round(1.1 * max(text_width(each, size) for each in lines)) + 4)}"'


def _table(
    rows: Sequence[str], padding: int, spacing: int = 0, border: int = 0, more: str = ""
) -> str:
    sizes = f'border="{border}" cellborder="0" cellpadding="{padding}" cellspacing="{spacing}"'
    return f"<table {sizes} {more}>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _cell(content: str, attributes: str = "") -> str:
    return f"<td {attributes}>{content}</td>" if attributes else f"<td>{content}</td>"


def _text(text: str, size: int, ink: str = INK, bold: bool = False) -> str:
    # Graphviz reads escapes such as \N even here, and takes a bracket for the end of XML data.
    escaped = escape(text).replace("\\", "\\\\").replace("]", "&#93;")
    inner = f"<b>{escaped}</b>" if bold else escaped
    return f'<font point-size="{size}" color="{ink}">{inner}</font>'
