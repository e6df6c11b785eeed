"""What pruning may leave of the lawful trees below a node, without listing those trees."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.pruning.cp_stop import stopped_growths
from refcart.auditing.ties.held_out import HeldOut, surrogates_are_unambiguous
from refcart.auditing.ties.lawful import Inner, LawfulTrees, Move
from refcart.cart.growing.candidates import Candidate
from refcart.cart.pruning.losses import LossSums
from refcart.data.table import Rows
from refcart.exact import Exact, enclose

_MOST_OUTCOMES = 48
# The search may visit this many rows for each row at its top. A node costs some rows more.
_VISITS_PER_ROW = 300
_VISITS_PER_NODE = 25


class PrunedBranch(NamedTuple):
    """A branch after pruning; or, where there are too many, intervals that cover them all."""

    is_leaf: bool
    benefit: Interval
    """By how much its R_α is less than a leaf's."""
    total: Interval
    """The loss of its held-out rows."""
    squares: Interval

    @classmethod
    def leaf(cls, sums: LossSums) -> "PrunedBranch":
        return cls(True, *(Interval(value, value) for value in (Fraction(0), *sums)))

    @property
    def is_single(self) -> bool:
        return all(span.low == span.high for span in (self.total, self.squares))


def joined(first: set[PrunedBranch], second: set[PrunedBranch]) -> set[PrunedBranch]:
    """The sum of each branch in `first` with each in `second`."""
    pairs = product(first, second)
    return _thinned({PrunedBranch(False, *map(Interval.plus, a[1:], b[1:])) for a, b in pairs})


def _thinned(outcomes: set[PrunedBranch]) -> set[PrunedBranch]:
    """If there are too many, replace the branches by one whose intervals cover them all."""
    branches = [outcome for outcome in outcomes if not outcome.is_leaf]
    if len(branches) <= _MOST_OUTCOMES:
        return outcomes
    spans = zip(*(outcome[1:] for outcome in branches), strict=True)
    hull = (Interval(min(s.low for s in each), max(s.high for s in each)) for each in spans)
    return (outcomes - set(branches)) | {PrunedBranch(False, *hull)}


_Key: TypeAlias = tuple[NodeOptions, bytes]
"""A node, and the held-out rows that reach it."""


class _State(NamedTuple):
    leaves: set[PrunedBranch]
    """What the node gives as a leaf."""
    may_stop: bool
    splits: dict[tuple[_Key, _Key], Exact]
    """The children of each lawful split, and by how much it lowers the pruning risk."""


def _places_rows_otherwise(top: NodeOptions) -> bool:
    """Whether rows of weight zero that count may go where no midpoint sends them."""
    dialect = top.case.dialect
    is_open = dialect.zero_weight_cuts or dialect.threshold != "midpoint"
    return is_open and top.counted > top.node.n


class LawfulBranches(LawfulTrees):
    """The lawful branches below `top` that matter at any α from `least_alpha` up.

    With held-out rows, `top` is the root of a fold tree, and so `max_leaf_nodes` applies.
    """

    def __init__(
        self, top: NodeOptions, least_alpha: Exact, lenient: bool, held: HeldOut | None = None
    ) -> None:
        super().__init__(top, lenient)
        self.is_complete = not (top.doubt or top.frame.doubt or _places_rows_otherwise(top))
        most_leaves = top.settings.max_leaf_nodes if held else None
        # A split that is pruned away has still used up a leaf.
        self._least_alpha = Fraction(-1) if most_leaves else least_alpha
        if stop_alpha := top.case.alpha if held and top.case.estimates_cp else None:
            self._least_alpha = min(least_alpha, stop_alpha - top.arithmetic.alpha_slack)
        self._held = held
        self._budget = _VISITS_PER_ROW * top.node.n + 5000
        self._states: dict[_Key, _State] = {}
        rows = held.rows if held else top.node.rows[:0]
        self._top = top, rows.tobytes()
        waiting = {self._top: rows}
        while waiting:
            key, rows = waiting.popitem()
            self._states[key] = self._state(key[0], rows, waiting)
        self._trees = [self._states]
        if most_leaves:
            self._trees = [self._states_of(inner) for inner in self.in_any_order(most_leaves)]
            # A pure node may have taken the turn of one that gains nothing.
            self.is_complete &= not top.case.dialect.splits_pure
        elif stop_alpha and self.is_complete:
            growths = stopped_growths(self, stop_alpha, {})
            distinct = {frozenset(inner.items()): inner for inner in growths}
            self._trees += map(self._states_of, distinct.values())
            self.is_complete &= growths.is_complete

    def options(self, at: NodeOptions) -> Sequence[Candidate | None]:
        # No branch can save more than the node's whole risk.
        return [None] if at.node.prune_risk <= self._least_alpha else super().options(at)

    def _state(self, at: NodeOptions, held: Rows, waiting: dict[_Key, Rows]) -> _State:
        self._budget -= at.node.n + _VISITS_PER_NODE
        losses = self._held.leaf_losses(at, held) if self._held else [LossSums()]
        splits = {}
        for move, parts in self._divisions(at, held):
            left, right = move.children
            keys = (left, parts[0].tobytes()), (right, parts[1].tobytes())
            decrease = move.prune_risk_removed
            # The slack covers the enclosure's width, and rationals hash quickly.
            splits[keys] = enclose(decrease)[0] if self.lenient else decrease
            waiting |= {k: p for k, p in zip(keys, parts, strict=True) if k not in self._states}
            if self._budget < 0:
                self.is_complete = False
                break
        return _State(set(map(PrunedBranch.leaf, losses)), None in self.moves(at), splits)

    def _divisions(self, at: NodeOptions, held: Rows) -> Iterator[tuple[Move, tuple[Rows, Rows]]]:
        """Each lawful split, with each way in which it may divide the held-out rows."""
        for move in filter(None, self.moves(at)):
            split = move.question
            if len(lacking := move.left_to_surrogates(np.concatenate([at.node.rows, held]))):
                split = move.split
                # Which of several equally good surrogates was taken is not explored.
                self.is_complete = self.is_complete and surrogates_are_unambiguous(move, lacking)
            ways = self._held.ways(at, move.candidate, split, held) if self._held else [(held,) * 2]
            yield from ((move, parts) for parts in ways)

    def _states_of(self, inner: Inner) -> dict[_Key, _State]:
        """The states of the one tree that has these inner nodes."""
        own, waiting = {}, {self._top}
        while waiting:
            at, _ = key = waiting.pop()
            state = self._states[key]
            splits = {k: v for k, v in state.splits.items() if (k[0][0], k[1][0]) == inner.get(at)}
            own[key] = _State(state.leaves, at not in inner, splits)
            waiting |= {child for pair in splits for child in pair if child not in own}
        return own

    def outcomes(self, alpha: Exact | None, slack: Fraction) -> set[PrunedBranch]:
        """What pruning at `alpha`, give or take `slack`, can leave. None is infinity."""
        if alpha is None:
            return self._states[self._top].leaves
        return _thinned({end for tree in self._trees for end in self._pruned(tree, alpha, slack)})

    def _pruned(
        self, states: dict[_Key, _State], alpha: Exact, slack: Fraction
    ) -> set[PrunedBranch]:
        found: dict[_Key, set[PrunedBranch]] = {}
        for key in sorted(states, key=lambda key: key[0].node.n):
            leaves, may_be_leaf, splits = states[key]
            kept = set()
            for (left, right), decrease in splits.items():
                gain = Interval(decrease - alpha - slack, decrease - alpha + slack)
                for outcome in joined(found[left], found[right]):
                    low, high = outcome.benefit.plus(gain)
                    may_be_leaf = may_be_leaf or low <= 0
                    if high > 0:
                        kept.add(outcome._replace(benefit=Interval(max(low, Fraction(0)), high)))
            found[key] = _thinned(kept | leaves if may_be_leaf else kept)
        return found[self._top]
