"""Every lawful tree of a sample, as one graph that is expanded on demand.

A node of the graph is a set of rows, and is shared by all the trees that have it. Its moves are
the splits that it may make, and None if it may be a leaf. A tree picks one move at each node.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.stop_tolerances import first_tolerance, gain_may_pass, may_overlook
from refcart.auditing.ties.choices import Choose
from refcart.cart.growing.candidates import Candidate
from refcart.cart.growing.growth import best_first
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.splits import Split
from refcart.cart.tree import Node, Summary, Tree, in_preorder
from refcart.data.table import Rows, is_missing
from refcart.exact import Exact

Children: TypeAlias = tuple[NodeOptions, NodeOptions]
Inner: TypeAlias = dict[NodeOptions, Children]
"""One tree, as the children of each of its inner nodes."""

_MOST_PARTIAL_TREES = 600


def _lenient_options(at: NodeOptions) -> list[Candidate | None]:
    """The decisions that a node may make within the declared precision. None is a leaf."""
    if any(stop == "pure" or not may_overlook(at, stop) for stop in at.stops_before_search()):
        return [None]
    found = [*(best.candidates if (best := at.best()) else []), *at.plausible]
    distinct = {(each.column, each.yes, each.missing): each for each in found}
    splits = [each for each in distinct.values() if gain_may_pass(at, each, lenient=True)]
    return [*splits, None] if any(at.stops()) or first_tolerance(at) else [*splits]


@dataclass(eq=False)
class Move:
    """One split that a node may make."""

    trees: "LawfulTrees"
    at: NodeOptions
    candidate: Candidate
    question: Split
    """The split, without surrogates."""
    placing: Split | None = None
    """The whole split, if its surrogates and default side are not to be the reference's."""

    @cached_property
    def decrease(self) -> Exact:
        return self.at.sample.decrease(self.candidate.left, self.candidate.right)

    @property
    def risk_removed(self) -> Exact:
        """R(t) less the risks of the children. Under surrogates it differs from ΔR."""
        return self.at.node.risk - sum(child.node.risk for child in self.children)

    @property
    def prune_risk_removed(self) -> Exact:
        return self.at.node.prune_risk - sum(child.node.prune_risk for child in self.children)

    @cached_property
    def decrease_range(self) -> Interval:
        """The least and the greatest ΔR that it may seem to have [audit.best-first]."""
        return self.at.decrease_range(self.candidate.left, self.candidate.right)

    @cached_property
    def surrogate_finder(self) -> SurrogateFinder:
        return SurrogateFinder(self.at.sample, self.at.node.rows, self.question)

    @property
    def uses_surrogates(self) -> bool:
        return self.at.settings.missing == "surrogate" and self.question.missing != "stay"

    @property
    def split(self) -> Split:
        if self.placing or not self.uses_surrogates:
            return self.placing or self.question
        finder, stays = self.surrogate_finder, self.at.case.dialect.tied_majority == "stay"
        if stays and finder.left == finder.right:
            return replace(finder.with_surrogates, missing="stay")
        return finder.with_surrogates

    def left_to_surrogates(self, rows: Rows) -> Rows:
        """Those of `rows` that lack the column, if surrogates are to place them."""
        if not self.uses_surrogates:
            return rows[:0]
        return rows[is_missing(self.at.sample.table.X[self.question.column][rows])]

    @cached_property
    def children(self) -> Children:
        at, X = self.at, self.at.sample.table.X
        rows, weightless = at.node.rows, at.weightless
        lacking = len(self.left_to_surrogates(np.concatenate([rows, weightless])))
        split = self.split if lacking else self.question
        left, right = split.divide(X, rows)
        others = split.divide(X, weightless) if len(weightless) else (weightless, weightless)
        return self.trees.child(at, left, others[0]), self.trees.child(at, right, others[1])


class LawfulTrees:
    """The optimal trees below `root`: exactly, or with `lenient`, within the declared precision.

    A subclass may allow other moves, or fewer.
    """

    def __init__(self, root: NodeOptions, lenient: bool = False) -> None:
        self.root, self.lenient = root, lenient
        self.is_complete = True
        """False once some lawful trees are known to have been left out."""
        self._nodes: dict[tuple[object, ...], NodeOptions] = {}
        self._moves: dict[NodeOptions, list[Move | None]] = {}

    def child(self, parent: NodeOptions, rows: Rows, weightless: Rows) -> NodeOptions:
        """The node that has these rows. It is made only once, whichever splits lead to it."""
        depth, dialect = parent.depth + 1, parent.case.dialect
        is_limited = parent.settings.max_depth is not None or dialect.depth_cap
        columns = range(len(parent.case.seen)) if dialect.abandons_columns else ()
        abandoned = tuple(map(parent.abandoned_below, columns))
        key = rows.tobytes(), weightless.tobytes(), depth if is_limited else 0, abandoned
        if key not in self._nodes:
            node = Summary(parent.sample, rows)
            self._nodes[key] = type(parent)(parent.case, node, parent, weightless)
        return self._nodes[key]

    def moves(self, at: NodeOptions) -> list[Move | None]:
        if at not in self._moves:
            self._moves[at] = [each and self.move(at, each) for each in self.options(at)] or [None]
        return self._moves[at]

    def options(self, at: NodeOptions) -> Sequence[Candidate | None]:
        """The decisions that a node may make, the reference's first. None is a leaf."""
        if self.lenient:
            return _lenient_options(at)
        return [c if gain_may_pass(at, c, lenient=False) else None for c in self.tied(at)]

    def tied(self, at: NodeOptions) -> Sequence[Candidate]:
        """The best splits; none if the node stops before any search."""
        best = None if any(at.stops_before_search()) else at.best()
        return best.candidates if best else []

    def move(self, at: NodeOptions, candidate: Candidate) -> Move | None:
        return Move(self, at, candidate, candidate.split)

    def _growth(self, choose: Choose, most_leaves: int | None) -> Iterator[tuple[int, Move]]:
        """The splits of one tree, best first, each with its node's number in order of creation.

        `choose` picks the move of each new node [grow.best-first].
        """
        made, chosen, taken = [self.root], dict[int, Move](), []

        def priority(index: int) -> Exact | None:
            moves = self.moves(made[index])
            if (move := moves[choose(len(moves))]) is None:
                return None
            chosen[index] = move
            return -move.decrease

        for index, _ in best_first(priority, lambda _: (len(made) - 2, len(made) - 1), most_leaves):
            yield index, (move := chosen.pop(index))
            made.extend(move.children)
            taken.append(move.decrease)
        # Of nodes with equal ΔR the oldest went first, and another order may give another tree.
        self.is_complete &= not any(move.decrease in taken for move in chosen.values())

    def reference_moves(self, most_splits: int | None) -> Iterator[Move]:
        """The splits of the reference tree, in best-first order."""
        most_leaves = None if most_splits is None else most_splits + 1
        return (move for _, move in self._growth(lambda _: 0, most_leaves))

    def grow(self, choose: Choose) -> Tree:
        """The tree in which `choose` picks each node's move."""
        nodes = [Node(self.root.node, 0)]
        for index, move in self._growth(choose, self.root.settings.max_leaf_nodes):
            node, left = nodes[index], len(nodes)
            nodes[index] = replace(node, split=move.split, left=left, right=left + 1)
            nodes += [Node(child.node, node.depth + 1) for child in move.children]
        return Tree.of(self.root.sample, in_preorder(nodes))

    def in_any_order(self, most_leaves: int) -> Iterator[Inner]:
        """The inner nodes of each tree that best-first growth may give, under ties and rounding."""
        waiting: list[tuple[Inner, list[NodeOptions]]] = [({}, [self.root])]
        seen: set[frozenset[tuple[NodeOptions, Children]]] = set()
        while waiting and len(seen) <= _MOST_PARTIAL_TREES:
            inner, leaves = waiting.pop()
            if len(leaves) == most_leaves or all(None in self.moves(leaf) for leaf in leaves):
                yield inner
            for move in self.next_moves(leaves) if len(leaves) < most_leaves else ():
                larger = inner | {move.at: move.children}
                if (key := frozenset(larger.items())) not in seen:
                    seen.add(key)
                    others = [leaf for leaf in leaves if leaf is not move.at]
                    waiting.append((larger, [*others, *move.children]))
        self.is_complete &= not waiting

    def next_moves(self, leaves: Sequence[NodeOptions]) -> list[Move]:
        """The splits that may come next: those that no leaf which must be split surely beats."""
        moves = [self.moves(leaf) for leaf in leaves]
        due = (filter(None, own) for own in moves if None not in own)
        bar = max((min(move.decrease_range.low for move in own) for own in due), default=None)
        splits = (move for own in moves for move in own if move)
        return [move for move in splits if bar is None or move.decrease_range.high >= bar]
