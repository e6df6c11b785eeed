"""Every lawful branch below a node, for judging results of trees that we cannot see."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.choices import Choices
from refcart.auditing.excuses import first_excuse, gain_may_pass, may_overlook
from refcart.auditing.holdout import HeldOut
from refcart.auditing.settled import surrogates_are_settled
from refcart.auditing.turns import best_first_trees
from refcart.cart.candidates import Candidate
from refcart.cart.losses import LossSums
from refcart.cart.surrogates import with_surrogates
from refcart.cart.table import Rows, is_missing
from refcart.cart.tree import Summary
from refcart.exact import Exact, enclose

_MOST_OUTCOMES = 48
_MOST_STATES_PER_ROW = 12
_MOST_ROWS_PER_ROW = 300


class Span(NamedTuple):
    """Between two exact numbers, which are rational but for a benefit under entropy."""

    low: Any
    high: Any

    def plus(self, other: "Span") -> "Span":
        return Span(self.low + other.low, self.high + other.high)


class Outcome(NamedTuple):
    """A pruned branch; or, where there were too many to keep, the spans that they all lie in."""

    is_leaf: bool
    benefit: Span
    """By how much its R_α is less than a leaf's."""
    total: Span
    squares: Span

    @classmethod
    def leaf(cls, sums: LossSums) -> "Outcome":
        return cls(True, *(Span(value, value) for value in (Fraction(0), *sums)))

    @property
    def is_single(self) -> bool:
        return all(span.low == span.high for span in (self.total, self.squares))


def joined(first: set[Outcome], second: set[Outcome]) -> set[Outcome]:
    """Every way to have one outcome of each."""
    pairs = product(first, second)
    return _thinned({Outcome(False, *map(Span.plus, a[1:], b[1:])) for a, b in pairs})


def _thinned(outcomes: set[Outcome]) -> set[Outcome]:
    branches = [outcome for outcome in outcomes if not outcome.is_leaf]
    if len(branches) <= _MOST_OUTCOMES:
        return outcomes
    spans = zip(*(outcome[1:] for outcome in branches), strict=True)
    hull = (Span(min(s.low for s in each), max(s.high for s in each)) for each in spans)
    return (outcomes - set(branches)) | {Outcome(False, *hull)}


_Key = tuple[bytes, bytes, int]


class _State(NamedTuple):
    """A node that some lawful tree has."""

    n: int
    leaves: set[Outcome]
    may_stop: bool
    moves: dict[tuple[_Key, _Key], Exact]
    """The children of each lawful split, and by how much it lowers the pruning risk."""
    gains: dict[tuple[_Key, _Key], Span]
    """The ΔR that each may seem to have, where the order of growth matters."""


class Branches:
    """The lawful branches below `top` that matter at any α from `least_alpha` up.

    Lawful means exactly optimal, or with `lenient`, optimal within the declared precision.
    With `held`, `top` is the root of a fold tree, and so `max_leaf_nodes` applies.
    """

    def __init__(
        self, top: Choices, least_alpha: Exact, lenient: bool, held: HeldOut | None = None
    ) -> None:
        self._most_leaves = top.settings.max_leaf_nodes if held else None
        # A split that is pruned away has still used up a leaf.
        self._least_alpha = Fraction(-1) if self._most_leaves else least_alpha
        self._lenient = lenient
        self._held = held
        self.doubt = bool(top.doubt)
        """Whether some lawful branches were left out."""
        self._states: dict[_Key, _State] = {}
        self._budget = _MOST_ROWS_PER_ROW * top.node.n + 5000
        rows = held.rows if held else top.node.rows[:0]
        self._top = self._key(top, rows)
        waiting = {self._top: (top, rows)}
        while waiting:
            key, (at, rows) = waiting.popitem()
            self._budget -= at.node.n + _MOST_ROWS_PER_ROW // _MOST_STATES_PER_ROW
            self._states[key] = self._state(at, rows, waiting)
        self._trees = [self._states]
        if self._most_leaves:
            self._trees = list(self._grown_best_first(self._most_leaves))

    def _grown_best_first(self, most_leaves: int) -> Iterator[dict[_Key, _State]]:
        """Each tree as its own states, in which a node has at most one move."""
        states: dict[Any, _State] = self._states
        trees, are_all = best_first_trees(states, self._top, most_leaves)  # type: ignore[arg-type]
        self.doubt |= not are_all
        for grown in trees:
            own = {}
            for key in (self._top, *(child for move in grown.values() for child in move)):
                state, move = states[key], grown.get(key)
                moves = {each: gain for each, gain in state.moves.items() if each == move}
                own[key] = state._replace(may_stop=not moves, moves=moves)
            yield own  # type: ignore[misc]

    def _key(self, at: Choices, held: Rows) -> _Key:
        depth = at.depth if at.settings.max_depth is not None else 0
        return at.node.rows.tobytes(), held.tobytes(), depth

    def _state(self, at: Choices, held: Rows, waiting: dict[_Key, tuple[Choices, Rows]]) -> _State:
        losses = self._held.leaf_losses(at, held) if self._held else [LossSums()]
        leaves = {Outcome.leaf(sums) for sums in losses}
        # No branch can save more than the node's whole risk.
        if at.node.prune_risk <= self._least_alpha or any(
            stop == "pure" or not (self._lenient and may_overlook(at, stop))
            for stop in at.stops_before_search()
        ):
            return _State(at.node.n, leaves, True, {}, {})
        may_stop = bool(next(at.stops(), None) or (self._lenient and first_excuse(at)))
        moves: dict[tuple[_Key, _Key], Exact] = {}
        gains: dict[tuple[_Key, _Key], Span] = {}
        for candidate, children, decrease in self._moves(at, held):
            keys = self._key(*children[0]), self._key(*children[1])
            moves[keys] = decrease
            if self._most_leaves:
                gains[keys] = _seeming_gain(at, candidate, gains.get(keys))
            waiting |= {k: c for k, c in zip(keys, children, strict=True) if k not in self._states}
            if self._budget < 0:
                self.doubt = True
                break
        return _State(at.node.n, leaves, may_stop or not moves, moves, gains)

    def _moves(
        self, at: Choices, held: Rows
    ) -> Iterator[tuple[Candidate, list[tuple[Choices, Rows]], Exact]]:
        best = at.best()
        found = [*(best.candidates if best else []), *(at.plausible() if self._lenient else [])]
        distinct = {(each.column, each.yes, each.missing): each for each in found}
        for candidate in distinct.values():
            if gain_may_pass(at, candidate, self._lenient):
                yield from ((candidate, *way) for way in self._children(at, candidate, held))

    def _children(
        self, at: Choices, candidate: Candidate, held: Rows
    ) -> Iterator[tuple[list[tuple[Choices, Rows]], Exact]]:
        sample, rows, split = at.sample, at.node.rows, candidate.split
        both = np.concatenate([rows, held]) if self._held else rows
        lacking = both[is_missing(sample.table.X[split.column][both])]
        if sample.settings.missing == "surrogate" and len(lacking):
            split = with_surrogates(sample, rows, split)
            # Which of several equally good surrogates was taken is not explored.
            self.doubt = self.doubt or not surrogates_are_settled(at, split, lacking)
        children = [
            Choices(at.case, at.arithmetic, Summary(sample, part), at.depth + 1, rows, len(part))
            for part in split.divide(sample.table.X, rows)
        ]
        decrease = at.node.prune_risk - children[0].node.prune_risk - children[1].node.prune_risk
        if self._lenient:
            decrease = enclose(decrease)[0]  # The slack covers this, and rationals hash quickly.
        ways = self._held.ways(at, candidate, split, held) if self._held else [(held, held)]
        for parts in ways:
            yield list(zip(children, parts, strict=True)), decrease

    def outcomes(self, alpha: Exact | None, slack: Fraction) -> set[Outcome]:
        """What pruning at `alpha`, give or take `slack`, can leave. None is infinity."""
        if alpha is None:
            return self._states[self._top].leaves
        return _thinned({end for tree in self._trees for end in self._ends(tree, alpha, slack)})

    def _ends(self, states: dict[_Key, _State], alpha: Exact, slack: Fraction) -> set[Outcome]:
        found: dict[_Key, set[Outcome]] = {}
        for key, state in sorted(states.items(), key=lambda item: item[1].n):
            kept, may_be_leaf = set(), state.may_stop
            for (left, right), decrease in state.moves.items():
                gain = Span(decrease - alpha - slack, decrease - alpha + slack)
                for outcome in joined(found[left], found[right]):
                    low, high = outcome.benefit.plus(gain)
                    may_be_leaf = may_be_leaf or low <= 0
                    if high > 0:
                        kept.add(outcome._replace(benefit=Span(max(low, Fraction(0)), high)))
            found[key] = _thinned(kept | state.leaves if may_be_leaf else kept)
        return found[self._top]


def _seeming_gain(at: Choices, candidate: Candidate, other: Span | None) -> Span:
    """[audit.best-first] `other` is that of another split with the same children."""
    gain = at.sample.decrease(candidate.left, candidate.right)
    slack, (low, high) = at.arithmetic.risk_slack(at.parent_frame, 8, gain), enclose(gain)
    ends = [low - slack, high + slack, *(other or ())]
    return Span(min(ends), max(ends))
