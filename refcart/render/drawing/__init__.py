"""A tree as cards of plain text and colours, and where each card stands."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple, TypeAlias

_Outline: TypeAlias = list[tuple[float, float]]
"""How far a branch reaches to the left and to the right, on each of its levels."""


class Chip(NamedTuple):
    """A number on a patch of colour: the count of one class, or a regression node's value."""

    text: str
    fill: str
    ink: str
    bold: bool = False


@dataclass(frozen=True)
class Card:
    """One node. All its text is safe to print, and is markup in no format."""

    name: str
    size: str
    chips: tuple[Chip, ...]
    impurity: str
    headline: tuple[str, ...]
    """The lines that stand out: the question, or what a leaf predicts."""
    fill: str | None
    """The colour behind a prediction. A question has none of its own."""
    share: float
    """Its share of the root's weight, which the line to it shows."""
    children: tuple[tuple[str, int], ...] = ()
    """Each answer, with the node that it leads to."""
    hidden: str = ""
    """What is said in place of children that are not drawn."""

    @property
    def heading(self) -> str:
        return " · ".join(filter(None, (self.name, self.size)))

    @property
    def line_width(self) -> float:
        """The width of the line that leads to the card, in points."""
        return round(0.8 + 4.5 * self.share, 2)


@dataclass(frozen=True)
class Drawing:
    title: str
    target: str
    """The target's name, or nothing. Unlike `title` and `size`, it is a user's text."""
    size: str
    cards: dict[int, Card]
    """Keyed by the node's index. The root is 0, and each card comes before its children."""
    legend: tuple[Chip, ...] = ()
    """The classes, if the counts do not name them."""

    @property
    def answers(self) -> dict[int, str]:
        """The answer that leads to each node but the root."""
        return {child: answer for card in self.cards.values() for answer, child in card.children}

    @property
    def heading(self) -> str:
        return f"{' for '.join(filter(None, (self.title, self.target)))}: {self.size}"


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
