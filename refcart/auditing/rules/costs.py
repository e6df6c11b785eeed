"""Naming the rule behind each decision that plain CART would not make [audit.rule-costs]."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np
from msgspec import structs

from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.pruning.subtree import benefits_in
from refcart.auditing.results.findings import RuleCost
from refcart.auditing.ties.lawful import LawfulTrees
from refcart.cart.engines import FAST
from refcart.cart.growing.candidates import Candidate, TooManySubsetsError
from refcart.cart.pruning.losses import loss_sums, predictions
from refcart.exact import Exact, divide, nearest_double, simplify
from refcart.formats.documents import Dialect

RULES = {
    "zero_gain": "stop.zero-gain",
    "sorted_levels": "dialect.sorted-levels",
    "zero_weight": "dialect.zero-weight",
    "leaf_size": "dialect.leaf-size",
    "leaf_count": "dialect.leaf-count",
    "splits_pure": "dialect.pure-nodes",
    "depth_cap": "dialect.depth-cap",
    "max_bins": "dialect.bins",
    "abandons_columns": "dialect.abandoned-columns",
    "cp_stop": "dialect.cp-stop",
    "tied_majority": "dialect.tied-majority",
}
"""The keys that can make a decision differ from plain CART's, each with its rule in the spec."""

_PLAIN = {key: getattr(Dialect(), key) for key in RULES}
_NOTHING = Fraction(0)
_MOST_VISITS = 2_000
"""Plain CART is grown below a leaf until the nodes that it has split have had so many rows."""


def rule_costs(tree: Followed) -> list[RuleCost]:
    if structs.replace(tree.case.dialect, **_PLAIN) == tree.case.dialect:
        return []
    found = sorted(_CostFinder(tree).of_nodes(), key=lambda each: each.node)
    costly = {(each.key, each.node) for each in found if each.cost}

    def is_nested(own: RuleCost) -> bool:
        return any((own.key, above) in costly for above in tree.way_to(own.node)[:-1])

    return [replace(each, is_nested=is_nested(each)) for each in found]


class _CostFinder:
    def __init__(self, tree: Followed) -> None:
        self.tree, self.case = tree, tree.case

    def of_nodes(self) -> Iterator[RuleCost]:
        tree = self.tree
        for index, cost in tree.stopped_early.items():
            message = "Growth stopped on an estimate of the complexity, below or at this node."
            yield self.found("cp_stop", index, cost, message)
        for index in (k for k in tree.judged_alone if len(tree.rows(k))):
            with suppress(TooManySubsetsError):  # Plain CART's own decision cannot be had.
                yield from self.of_split(index) if tree.shape[index] else self.of_leaf(index)

    @cached_property
    def _plain(self) -> Followed:
        """The same tree under none of the rules."""
        case, sample = self.case, self.case.sample
        if case.dialect.zero_gain == "stop":
            sample = sample.with_limits(zero_gain="split")
        dialect = structs.replace(case.dialect, **_PLAIN)
        return Followed(
            replace(case, sample=sample, dialect=dialect, search="fast"), case.answer.tree
        )

    def found(self, key: str, index: int, cost: Exact, message: str) -> RuleCost:
        root = self.tree.options(0).node
        is_pruned = self.tree.alpha is not None and (key == "cp_stop" or not self.tree.shape[index])
        risk = root.prune_risk if is_pruned else root.risk
        share = nearest_double(divide(cost, risk)) if risk else 0.0
        return RuleCost(key, RULES[key], index, simplify(cost), share, message)

    def of_split(self, index: int) -> Iterator[RuleCost]:
        tree, at, dialect = self.tree, self.tree.options(index), self.case.dialect
        sides, question = tree.scored_sides(index), tree.question(index)
        if tree.verdicts[index] == "wrong" or not all(side.n for side in sides):
            return
        if dialect.splits_pure and at.node.is_pure:
            yield self.found("splits_pure", index, _NOTHING, f"{question} splits a pure node.")
        if stranded := tree.may_strand(index) and tree.stranded(index):
            message = (
                f"The sides of {question} weigh the same, so {stranded} of its {at.node.n} rows "
                "stay there, and count in the risk of no leaf."
            )
            yield self.found("tied_majority", index, self._cost_of_staying(index), message)
        if key := _admitted_by(at, min(side.n for side in sides)):
            message = f"{question} would be too small a split with only its rows counted."
            yield self.found(key, index, _NOTHING, message)
        lawful, merit = at.best(tree.split(index).column), at.sample.merit(*sides)
        if not _may_leave_out(at) or (lawful and merit < lawful.merit):
            return
        best = self._plain.options(index).best(tree.split(index).column)
        if best and best.merit > merit and (key := _left_out_by(at, best.candidates[0])):
            better = at.condition(best.candidates[0].split)
            message = f"It splits by {question}, and plain CART by {better}."
            yield self.found(key, index, best.merit - merit, message)

    def of_leaf(self, index: int) -> Iterator[RuleCost]:
        at = self.tree.options(index)
        reason = next(at.stops(), None)
        is_capped = reason == "max_depth" and at.is_at_depth_cap
        is_gainless = reason == "zero_gain" and self.case.dialect.zero_gain == "stop"
        if self.tree.is_full or not (is_capped or is_gainless or (reason and _may_leave_out(at))):
            return
        plain = self._plain.options(index)
        if next(plain.stops(), None) or not (best := plain.best()):
            return
        first = best.candidates[0]
        key = "depth_cap" if is_capped else _left_out_by(at, first) if best.merit else None
        key = key or ("zero_gain" if is_gainless else _left_out_by(at, first))
        if key and (cost := self._cost_of_stopping(plain)):
            message = f"It is a leaf, and plain CART splits by {at.condition(first.split)}."
            yield self.found(key, index, cost, message)

    def _cost_of_stopping(self, top: NodeOptions) -> Exact:
        """What plain CART gains below a leaf. It is a lower bound if the branch is large."""
        moves, visits = [], 0
        for move in LawfulTrees(top).reference_moves(self.tree.spare_splits):
            moves.append(move)
            if (visits := visits + move.at.node.n) > _MOST_VISITS and len(moves) > 2:
                break
        if self.tree.alpha is None:
            return simplify(sum((move.risk_removed for move in moves), _NOTHING))
        inner = {move.at: move.children for move in moves}
        return max(benefits_in(inner, top, self.tree.alpha)[top], _NOTHING)

    def _cost_of_staying(self, index: int) -> Exact:
        """The rows' loss at the node, less that in the left child, where plain CART has them."""
        tree, sample = self.tree, self.case.sample
        left, right = (tree.rows(child) for child in tree.shape[index] or ())
        rows = tree.rows(index)
        staying = rows[~(np.isin(rows, left) | np.isin(rows, right))]
        here, there = (
            loss_sums(sample, predictions(sample, tally), sample, staying).total
            for tally in (sample.tally(rows), sample.tally(left) + sample.tally(staying))
        )
        return max(here - there, _NOTHING) / self.case.arithmetic.root_weight


def _size_key(at: NodeOptions) -> str:
    return "leaf_count" if at.case.counts_by_hessians else "zero_weight"


def _admitted_by(at: NodeOptions, fewest: int) -> str | None:
    """The key that allows a split whose smaller child has so few rows, if it needs one."""
    if fewest < at.sample.least_child[0] and at.search.counts_otherwise:
        return _size_key(at)
    by_rows = at.settings.limits == "rows"
    return "zero_weight" if by_rows and at.node.n < at.sample.least_to_split else None


def _may_leave_out(at: NodeOptions) -> bool:
    """Whether the dialect's search can miss a cut here that plain CART has."""
    case, search = at.case, at.search
    sorts = case.dialect.sorted_levels and case.engine is not FAST
    is_limited = search.limits_afterwards or search.counts_otherwise
    return bool(case.dialect.abandons_columns or case.bins or sorts or is_limited)


def _left_out_by(at: NodeOptions, cut: Candidate) -> str | None:
    """The dialect key that rules out this cut, which plain CART would make."""
    case, search, best = at.case, at.search, at.best()
    if at.abandoned(cut.column) == "yes":
        return "abandons_columns"
    if cut.column in case.bins and not case.bins[cut.column].separate(cut):
        return "max_bins"
    if search.counts_otherwise and not search.admits(cut):
        return _size_key(at)
    if best and at.refuses_any(best):
        return "leaf_size"
    is_subset = case.sample.candidate_set.kind(cut.column) == "subset"
    return "sorted_levels" if case.dialect.sorted_levels and is_subset else None
