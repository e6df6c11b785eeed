"""The and-or search for a lawful tree that gives some predictions [predict.witness].

A node holds if it may be a leaf and its queries got its value, or if both children of some lawful
split hold. A node that fails is remembered with the few queries that make it fail, so it is not
searched again for any set of queries that has them.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from refcart.auditing.node.options import NodeOptions
from refcart.auditing.pruning.subtree import link_is_exact
from refcart.auditing.ties.lawful import Inner, Move
from refcart.auditing.witness.leaves import Predicted
from refcart.auditing.witness.routes import Route, RoutedTrees
from refcart.data.table import Rows
from refcart.exact import Exact, enclose

_STEPS = 1_500
_STEPS_PER_ROW = 8
_ROWS_PER_STEP = 200
_ANY = Fraction(-1)


class Branch(NamedTuple):
    at: NodeOptions
    queries: Rows
    """Those that end here."""
    benefit: Exact = Fraction(0)
    """Under pruning, by how much its R_α is less than a leaf's. Otherwise its splits."""
    route: Route | None = None
    children: tuple["Branch", ...] = ()


Conflict: TypeAlias = frozenset[int]
"""Queries whose answers no lawful branch at a node gives."""
Choice: TypeAlias = tuple[NodeOptions, object]
"""A node, and what names one of its candidates; or None, for being a leaf."""

_Goal: TypeAlias = tuple[NodeOptions, Rows, Exact]
"""A node, its queries, and a benefit above which no better branch need be looked for."""
_Steps: TypeAlias = Generator[_Goal, Branch | Conflict, Branch | Conflict]


class BudgetSpent(Exception):
    """The search was given up, so nothing is known."""


class Budget:
    """A limit in steps, not seconds, so that the verdict is the same on every machine."""

    def __init__(self, root: NodeOptions) -> None:
        self._steps = _STEPS + _STEPS_PER_ROW * root.node.n

    def spend(self, at: NodeOptions) -> None:
        self._steps -= 1 + at.node.n // _ROWS_PER_STEP
        if self._steps < 0:
            raise BudgetSpent


def choice_of(at: NodeOptions, move: Move | None) -> Choice:
    return at, move and (move.candidate.column, move.candidate.yes, move.children)


class WitnessSearch:
    """Under pruning or `max_leaf_nodes` any node may be a leaf here; the audit checks that."""

    def __init__(
        self,
        trees: RoutedTrees,
        predicted: Predicted,
        inclusive: bool,
        budget: Budget,
        grown: Inner | None = None,
    ) -> None:
        """With `grown`, only the tree with these inner nodes is tried, and its subtrees."""
        self.trees, self.predicted, self.inclusive, self.grown = trees, predicted, inclusive, grown
        self.alpha = trees.root.case.alpha
        self._budget = budget
        self._refused: set[Choice] = set()
        self._conflicts: dict[NodeOptions, list[Conflict]] = defaultdict(list)
        self._found: dict[tuple[NodeOptions, bytes], tuple[Branch, bool]] = {}
        """Each with whether no branch has a greater benefit."""

    def refuse(self, choices: set[Choice]) -> None:
        self._refused |= choices
        self._found.clear()

    def branch(self, at: NodeOptions, queries: Rows, enough: Exact = _ANY) -> Branch | Conflict:
        """A branch that fits the queries, or a conflict. Deep trees need an explicit stack."""
        stack = [self._solved(at, queries, enough)]
        result: Branch | Conflict | None = None
        while stack:
            try:
                stack.append(self._solved(*stack[-1].send(result)))  # type: ignore[arg-type]
                result = None
            except StopIteration as done:
                stack.pop()
                result = done.value
        assert result is not None
        return result

    def _solved(self, at: NodeOptions, queries: Rows, enough: Exact) -> _Steps:
        key = at, queries.tobytes()
        known, is_best = self._found.get(key, (None, False))
        if known and (is_best or known.benefit > enough):
            return known
        if conflicts := self._conflicts[at]:
            members = set(queries.tolist())
            for conflict in filter(members.issuperset, conflicts):
                return conflict
        result = yield from self._searched(at, queries, enough)
        if isinstance(result, Branch):
            self._found[key] = result, result.benefit <= enough
        else:
            conflicts.append(result)
        return result

    def _searched(self, at: NodeOptions, queries: Rows, enough: Exact) -> _Steps:
        self._budget.spend(at)
        best, conflict = None, set[int]()
        if self._may_be_leaf(at):
            conflict.update(self.predicted.misfits(at, queries, self.trees.lenient))
            best = None if conflict else Branch(at, queries)
        if best and best.benefit > enough:
            return best
        for move in self._moves(at):
            for route in self._routes(move, queries):
                if choice_of(at, route.move) in self._refused:
                    continue
                found = yield from self._split(route, queries, max(enough, Fraction(0)))
                if not isinstance(found, Branch):
                    conflict |= found
                    if route.open is not None and found.isdisjoint(route.open.tolist()):
                        break  # Its other routes send these queries the same way.
                elif found.benefit > enough:
                    return found
                elif best is None or found.benefit > best.benefit:
                    best = found
        return best or frozenset(conflict)

    def _split(self, route: Route, queries: Rows, enough: Exact) -> _Steps:
        """Search both children. The split survives pruning only if its benefit is above 0."""
        at, nodes, children = route.move.at, route.move.children, dict[int, Branch]()
        if misfits := self.predicted.misfits(at, route.staying, self.trees.lenient):
            return frozenset(misfits)
        for side in sorted(
            (0, 1), key=lambda side: nodes[side].node.n
        ):  # The smaller fails sooner.
            if not isinstance(found := (yield nodes[side], route.parts[side], _ANY), Branch):
                return found
            children[side] = found
        gain = self._gain(route.move)
        for side in (0, 1):
            if children[side].benefit <= (wanted := enough - gain - children[1 - side].benefit):
                better = yield nodes[side], route.parts[side], wanted
                assert isinstance(better, Branch)
                children[side] = better
        if (benefit := gain + children[0].benefit + children[1].benefit) <= 0:
            return frozenset(queries.tolist())
        return Branch(at, route.staying, benefit, route, (children[0], children[1]))

    def _gain(self, move: Move) -> Exact:
        """By how much the split alone lowers R_α. It is 1 where pruning is not searched."""
        if self.alpha is None or self.grown is not None:
            return Fraction(1)
        at, (left, right) = move.at, move.children
        gain = move.prune_risk_removed - self.alpha
        if not self.trees.lenient:
            return gain
        is_twig = None in self.trees.moves(left) and None in self.trees.moves(right)
        sides = left.node.tally, right.node.tally
        if not gain and is_twig and link_is_exact(at, sides, self.alpha):
            return gain
        return enclose(gain)[1] + at.arithmetic.any_link_error(at.parent_frame, at.node.prune_risk)

    def _may_be_leaf(self, at: NodeOptions) -> bool:
        if (at, None) in self._refused:
            return False
        if self.alpha is not None:
            return True
        if self.grown is not None:
            return at not in self.grown
        return at.settings.max_leaf_nodes is not None or None in self.trees.moves(at)

    def _moves(self, at: NodeOptions) -> list[Move]:
        is_leaf = self.grown is not None and at not in self.grown
        return [] if is_leaf else [*filter(None, self.trees.moves(at))]

    def _routes(self, move: Move, queries: Rows) -> Iterator[Route]:
        for route in self.trees.routes(move, self.predicted.X, queries, self.inclusive):
            self._budget.spend(move.at)
            if self.grown is None or route.move.children == self.grown[move.at]:
                yield route

    def grown_route(self, at: NodeOptions) -> Route | None:
        """How the grown tree splits a node that no query reaches, if it does."""
        routes = (
            route for move in self._moves(at) for route in self._routes(move, at.node.rows[:0])
        )
        return next(routes, None)
