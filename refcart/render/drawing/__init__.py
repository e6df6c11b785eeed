"""A tree as cards of plain text and colours, which each module here writes in one format."""

from dataclasses import dataclass
from typing import NamedTuple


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
