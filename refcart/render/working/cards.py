"""What the picture of a tree says of each node."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeAlias

from rich.cells import cell_len

from refcart.cart.criteria import CRITERIA
from refcart.cart.criteria.base import Criterion
from refcart.cart.fitting import Fit
from refcart.cart.tree import StoredSummary, Summary, Tree
from refcart.data.table import Column
from refcart.exact import Exact
from refcart.render.document import Line, Math, Verbatim, listed, plain, verbatim
from refcart.render.drawing import Card, Chip, Drawing
from refcart.render.drawing.colours import ACCENT, INK, QUIET, of_class, tint
from refcart.render.text import NODES_AT_A_GLANCE, clipped, counted, depth_that_fits
from refcart.render.working.formulas import Formulas
from refcart.render.working.notation import Notation
from refcart.render.working.phrases import by_output, condition, kept_nodes
from refcart.worked.risk_tree import leaves_below

_Summary: TypeAlias = Summary | StoredSummary

NODES_ON_A_PAGE = 25

_MOST_DIGITS = 4
_WIDEST_FRACTION = 6
_MOST_CLASSES = 6
_MOST_NAMED_OF_MANY = 3
_WIDEST_NAMED_COUNTS = 22
_WIDEST_CLASS = 24
_WIDEST_HEADLINE = 26
_PALEST, _DEEPEST = 0.12, 0.6


class CardMaker:
    """Makes the cards of one picture. Counts and colours are those of the first output."""

    def __init__(
        self,
        nodes: Sequence[_Summary],
        targets: Sequence[Column],
        criterion: type[Criterion],
        notation: Notation,
    ) -> None:
        self._targets, self._centre = targets, criterion.centre
        self._impurity = notation.words.impurity_name(criterion)
        self._notation = replace(notation, digits=min(notation.digits, _MOST_DIGITS))
        self._classes = [_class_name(level) for level in targets[0].levels]
        self._weight = nodes[0].weight
        values = [self._first(node.value) for node in nodes if not self._classes]
        self._range = min(values, default=0), max(values, default=0)
        self._has_legend = len(self._classes) <= _MOST_CLASSES and (
            sum(cell_len(label) + 4 for label in self._classes) > _WIDEST_NAMED_COUNTS
        )

    @property
    def legend(self) -> tuple[Chip, ...]:
        labels = enumerate(self._classes if self._has_legend else ())
        return tuple(Chip(label, tint(of_class(k), _DEEPEST), INK) for k, label in labels)

    def card(self, title: str, node: _Summary, question: Line | None) -> Card:
        """Make a node's card. The `question` of a leaf is None."""
        size = counted(node.n, "row")
        if node.weight != node.n:
            size += f", weight {self._notation.datum(node.weight).text}"
        chips = list(self._counts(node)) if self._classes else []
        if question and not self._classes:
            chips = [Chip(f"{self._centre} {plain(self._prediction(node))}", self._fill(node), INK)]
        return Card(
            name=title,
            size=size,
            chips=tuple(chips),
            impurity=f"{self._impurity} {self._stated(node.impurity)}",
            headline=_wrapped(question or self._prediction(node)),
            fill=None if question else self._fill(node),
            share=float(node.weight / self._weight),
        )

    def _first(self, of_outputs: Any) -> Any:
        return by_output(of_outputs, self._targets)[0]

    def _stated(self, value: Exact) -> str:
        if self._notation.decimals:
            text = self._notation.decimal(value).text
            return text if text.startswith("≈") else f"= {text}"
        return self._notation.stated("", value, _WIDEST_FRACTION).text.strip()

    def _prediction(self, node: _Summary) -> Line:
        values = by_output(node.value, self._targets)
        return listed(map(verbatim if self._classes else self._notation.decimal, values), most=6)

    def _fill(self, node: _Summary) -> str:
        """The colour of the predicted class, or a deeper shade for a greater predicted number."""
        value, (low, high) = self._first(node.value), self._range
        if self._classes:
            return tint(of_class(self._targets[0].levels.index(value)), _DEEPEST)
        return _shade(ACCENT, (value - low) / (high - low or 1))

    def _counts(self, node: _Summary) -> Iterator[Chip]:
        """Each class's count, in a deeper colour for a greater share, and in grey for none."""
        amounts, predicted = self._amounts(node), self._first(node.value)
        whole, levels = sum(amounts, Fraction(0)), self._targets[0].levels
        shown = list(range(len(amounts)))
        if len(shown) > _MOST_CLASSES:
            shown.sort(key=lambda k: (levels[k] != predicted, -amounts[k]))
            shown = sorted(k for k in shown[:_MOST_NAMED_OF_MANY] if amounts[k])
        parts = [(self._classes[k], amounts[k], of_class(k), levels[k] == predicted) for k in shown]
        if rest := whole - sum(amounts[k] for k in shown):
            parts.append(("others", rest, QUIET, False))
        for label, amount, colour, is_predicted in parts:
            text = self._notation.datum(amount).text
            if isinstance(node, StoredSummary):
                text = f"{replace(self._notation, digits=3).decimal(100 * amount).text}%"
            named = text if self._has_legend else f"{clipped(label, _WIDEST_CLASS)}: {text}"
            fill = _shade(colour, amount / whole) if amount else tint(QUIET, 0.08)
            yield Chip(named, fill, INK if amount else QUIET, is_predicted)

    def _amounts(self, node: _Summary) -> Sequence[Fraction]:
        """Each class's weight. A loaded node has only its shares, which priors may have changed."""
        if isinstance(node, StoredSummary):
            return list(self._first(node.shares))
        (_, tally), *_ = node.sample.outputs(node.tally)
        return node.sample.class_weights(tally)


def _class_name(label: object) -> str:
    """Write `class 1` for the label 1, since a bare number would look like a count."""
    text = verbatim(label).text
    return f"class {text}" if text.lstrip("-").replace(".", "", 1).isdecimal() else text


def _shade(colour: str, depth: Fraction) -> str:
    return tint(colour, _PALEST + (_DEEPEST - _PALEST) * float(depth))


def _wrapped(text: Line) -> tuple[str, ...]:
    """Break a headline into lines, but never inside a name, a comparison or a level."""
    lines = [""]
    for piece in text:
        word = piece if isinstance(piece, str) else piece.text
        if isinstance(piece, Math):
            word = word.replace("<=", "≤").replace(">=", "≥")
        may_break = isinstance(piece, Math | Verbatim) and lines[-1].endswith(" ")
        if may_break and cell_len(lines[-1] + word) > _WIDEST_HEADLINE:
            lines[-1:] = [lines[-1][:-1], ""]
        lines[-1] += word
    return tuple(lines)


def tree_drawing(
    grown: Tree,
    tree: Tree,
    title: str,
    notation: Notation,
    *,
    most_nodes: int = NODES_AT_A_GLANCE,
    depth: int | None = None,
) -> Drawing:
    """Draw a subtree of `grown` under the node numbers of `grown`.

    It is cut off below `depth`, or by default where it would have more than `most_nodes`.
    """
    if depth is None:
        depth = depth_that_fits(lambda node: tree.nodes[node].children, most_nodes)
    drawn, shape = kept_nodes(grown, tree, depth), tree.shape
    summaries = [node.summary for node in drawn.values()]
    maker = CardMaker(summaries, tree.targets, CRITERIA[tree.criterion], notation)
    cards = {}
    for index, node in drawn.items():
        question = (*condition(node.split, tree.columns, most=12), "?") if node.split else None
        card = maker.card(f"node {index}", node.summary, question)
        if node.split and node.depth == depth:
            below = sum(len(leaves_below(shape, child)) for child in node.children or ())
            card = replace(card, hidden=f"{below:,} leaves not drawn")
        elif node.split:
            children = zip(("yes", "no"), grown.nodes[index].children or (), strict=True)
            card = replace(card, children=tuple(children))
        cards[index] = card
    targets = plain(listed((verbatim(target.name) for target in tree.targets), " and ", 3))
    leaves = counted(tree.n_leaves, "leaf")
    return Drawing(title, targets, leaves, cards, maker.legend)


def page_drawing(fit: Fit, tree: Tree, title: str, formulas: Formulas) -> Drawing:
    """Draw as much of the tree as can be read on a page."""
    return tree_drawing(fit.unpruned, tree, title, formulas.notation, most_nodes=NODES_ON_A_PAGE)
