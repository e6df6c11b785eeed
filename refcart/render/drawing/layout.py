"""Where the cards go, for the formats that do without Graphviz."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import TypeAlias

from refcart.render.drawing import Drawing

_Outline: TypeAlias = list[tuple[float, float]]
"""How far a branch reaches to the left and to the right, on each of its levels."""


def levels(drawing: Drawing) -> list[list[int]]:
    """The nodes at each depth, from left to right."""
    found = [[0]]
    while below := [child for node in found[-1] for _, child in drawing.cards[node].children]:
        found.append(below)
    return found


def centres(drawing: Drawing, widths: Mapping[int, float], gap: float) -> dict[int, float]:
    """The x of the centre of each card. The leftmost card starts at 0.

    Branches stand as close as they can, with each parent midway above its children.
    """
    outlines: dict[int, _Outline] = {}
    offsets: dict[int, float] = {}
    for node, card in reversed(drawing.cards.items()):
        below: _Outline = []
        shifts = []
        for _, child in card.children:
            own = outlines.pop(child)
            pairs = zip(below, own, strict=False)
            shifts.append(max((a[1] + gap - b[0] for a, b in pairs), default=0))
            both = zip_longest(below, _shifted(own, shifts[-1]))
            below = [((a or b)[0], (b or a)[1]) for a, b in both]
        middle = shifts[-1] / 2 if shifts else 0
        offsets |= {c: shift - middle for (_, c), shift in zip(card.children, shifts, strict=True)}
        outlines[node] = [(-widths[node] / 2, widths[node] / 2), *_shifted(below, -middle)]
    found = {0: -min(left for left, _ in outlines[0])}
    for node, card in drawing.cards.items():
        found |= {child: found[node] + offsets[child] for _, child in card.children}
    return found


def _shifted(outline: _Outline, by: float) -> _Outline:
    return [(left + by, right + by) for left, right in outline]
