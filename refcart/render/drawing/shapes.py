"""A tree as rectangles and labels, which SVG and LaTeX can both draw. Lengths are in points."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len

from refcart.render.drawing import Card, Chip, Drawing, centres, levels
from refcart.render.drawing.colours import FAINT_INK, INK, LINE, PAPER, of_headline

_SMALL, _MEDIUM, _LARGE = 9, 11, 13
_ROW, _HEADLINE_ROW = 13, 16
_BORDER = 0.6
_NOT_BOLD = 0.88
_MARGIN, _GAP, _DROP, _STEM = 4, 8, 26, 9


class Box(NamedTuple):
    """A filled rectangle. `y` grows downwards."""

    x: float
    y: float
    width: float
    height: float
    fill: str


class Label(NamedTuple):
    """Text that is centred on `x` and `y`."""

    x: float
    y: float
    text: str
    size: int
    ink: str = INK
    bold: bool = False


Shape: TypeAlias = Box | Label


def sheet_of(drawing: Drawing) -> tuple[float, float, list[Shape]]:
    """The width, the height, and the shapes. Later ones cover earlier ones."""
    cards = drawing.cards
    room = {node: _width(card) for node, card in cards.items()}
    for child, answer in drawing.answers.items():
        room[child] = max(room[child], 2 * (text_width(answer, _MEDIUM) + 2 * _MARGIN))
    xs = centres(drawing, room, _GAP)
    tree_width = max(xs[node] + room[node] / 2 for node in cards)
    head_width = max(text_width(drawing.heading, _MEDIUM), _chips_width(drawing.legend))
    width = max(tree_width, head_width) + 2 * _MARGIN
    xs = {node: x + (width - tree_width) / 2 for node, x in xs.items()}
    shapes: list[Shape] = [Label(width / 2, _MARGIN + _ROW / 2, drawing.heading, _MEDIUM)]
    shapes += _chips(drawing.legend, width / 2, _MARGIN + _ROW, _chips_width(drawing.legend))
    top = 2 * _MARGIN + _ROW * (2 if drawing.legend else 1)
    for level in levels(drawing):
        bottom = top + max(_height(cards[node]) for node in level)
        for node in level:
            shapes += _branches(drawing, node, xs, top, bottom)
            shapes += _card(cards[node], xs[node], top)
        top = bottom + _DROP
    return width, top - _DROP + _MARGIN, shapes


def text_width(text: str, size: int) -> float:
    """A width that is enough for bold DejaVu Sans, the widest font that a reader may get."""
    return size * sum(map(_ems, text))


def _ems(char: str) -> float:
    if char in " ijlIft.,:;/()'·":
        return 0.4
    if char in "MWmw@%…" or cell_len(char) > 1:
        return 1.05
    return 0.68 if char.islower() or char.isdigit() else 0.82


def _chip_widths(chips: Sequence[Chip]) -> list[float]:
    return [text_width(chip.text, _MEDIUM) + 2 * _MARGIN for chip in chips]


def _chips_width(chips: Sequence[Chip]) -> float:
    return sum(_chip_widths(chips))


def _width(card: Card) -> float:
    small = (
        _NOT_BOLD * text_width(each, _SMALL) for each in (card.heading, card.impurity, card.hidden)
    )
    large = (text_width(each, _LARGE) for each in card.headline)
    return max(*small, *large, _chips_width(card.chips)) + 2 * _MARGIN


def _details_height(card: Card) -> int:
    return _ROW * (1 + bool(card.chips) + bool(card.impurity)) + 2


def _headline_height(card: Card) -> int:
    return _HEADLINE_ROW * len(card.headline) + _MARGIN


def _height(card: Card) -> int:
    return _details_height(card) + _headline_height(card) + _ROW * bool(card.hidden)


def _card(card: Card, x: float, top: float) -> Iterator[Shape]:
    width, height = _width(card), _height(card)
    left, inner = x - width / 2, width - 2 * _MARGIN
    yield Box(left, top, width, height, PAPER)
    yield from (Box(edge, top, _BORDER, height, LINE) for edge in (left, left + width - _BORDER))
    yield from (Box(left, edge, width, _BORDER, LINE) for edge in (top, top + height - _BORDER))
    yield Label(x, top + 1 + _ROW / 2, card.heading, _SMALL, FAINT_INK)
    yield from _chips(card.chips, x, top + 1 + _ROW, inner)
    y = top + _details_height(card)
    if card.impurity:
        yield Label(x, y - 1 - _ROW / 2, card.impurity, _SMALL, FAINT_INK)
    fill, ink = of_headline(card.fill)
    yield Box(left, y, width, _headline_height(card), fill)
    for k, text in enumerate(card.headline):
        yield Label(x, y + _MARGIN / 2 + _HEADLINE_ROW * (k + 0.5), text, _LARGE, ink, bold=True)
    if card.hidden:
        yield Label(x, top + height - _ROW / 2, card.hidden, _SMALL, FAINT_INK)


def _chips(chips: Sequence[Chip], x: float, top: float, width: float) -> Iterator[Shape]:
    """Draw chips side by side, stretched to `width`."""
    left = x - width / 2
    for (text, fill, ink, bold), least in zip(chips, _chip_widths(chips), strict=True):
        own = least + (width - _chips_width(chips)) / len(chips)
        yield Box(left + 0.5, top, own - 1, _ROW, fill)
        yield Label(left + own / 2, top + _ROW / 2, text, _MEDIUM, ink, bold)
        left += own


def _branches(
    drawing: Drawing, node: int, xs: dict[int, float], top: float, bottom: float
) -> Iterator[Shape]:
    """Square lines to the children. Each answer stands beside its line, on the outer side."""
    x, turn = xs[node], bottom + _STEM
    for answer, child in drawing.cards[node].children:
        thick, end = drawing.cards[child].line_width * 0.7, xs[child]
        yield Box(x - thick / 2, top, thick, turn - top, LINE)
        yield Box(min(x, end) - thick / 2, turn - thick / 2, abs(x - end) + thick, thick, LINE)
        yield Box(end - thick / 2, turn, thick, _DROP - _STEM, LINE)
        aside = (text_width(answer, _MEDIUM) / 2 + _MARGIN) * (-1 if end < x else 1)
        yield Label(end + aside, turn + (_DROP - _STEM) / 2, answer, _MEDIUM, bold=True)
