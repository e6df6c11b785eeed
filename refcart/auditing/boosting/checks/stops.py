"""Whether each leaf had a reason not to be split, and was not passed over for a worse split."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks.base import NodeCheck
from refcart.auditing.boosting.formulas import OWN_ERROR
from refcart.auditing.boosting.search.any_rows import BinCandidate, Gain
from refcart.auditing.results.findings import Finding, Verdict, passed, worst_finding
from refcart.formats.ensemble import Flags, Indices

_FEW_ROWS = 16


class StopCheck(NodeCheck):
    rule, decides = "boost.stop", True

    def nodes(self) -> Indices:
        return self.tree.reached(self.tree.leaves)

    @cached_property
    def may_have_waited(self) -> Flags:
        """Where a leaf's turn may not have come before the tree was full."""
        tree = self.tree
        waited = np.full(len(tree.is_leaf), tree.is_full)
        if tree.is_full and not self.settings.best_first and len(tree.inner):
            turns = np.argsort(tree.top_down)
            waited &= turns > turns[tree.inner].max()
        return waited

    @property
    def _may_be_pruned(self) -> bool:
        """Whether a leaf may be what pruning left of a branch, which can be grown again."""
        settings = self.settings
        return settings.prunes and bool(settings.min_gain) and settings.columns_drawn is None

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        least = 0.0 if self._may_be_pruned else float(self.tree.min_gain) * (1 - OWN_ERROR)
        return {"exact": (self.may_have_waited | (self.search.greatest_gains < least))[nodes]}

    def judge(self, node: int) -> Finding:
        tree, search, least, rows = self.tree, self.search, self.tree.min_gain, self.tree.rows(node)
        is_first_order = tree.traits.first_order_splits
        if self.may_have_waited[node] or search.greatest_gains[node] < 0:
            return passed(self.rule)
        if search.is_flat[node] and (not is_first_order or self._has_little_to_gain(node)):
            own = tree.sums.gradients
            if least or np.ptp(own.S[rows]) == np.ptp(own.W[rows]) == 0:
                return passed(self.rule)
            if len(rows) > _FEW_ROWS:
                message = "Its best candidate gains less than a double could show."
                return self.finding(node, "rounding", "float-error", message, "a leaf")
        gain = search.gain(best := search.best_at(node)[0])
        if gain.exact < least or (gain.exact <= 0 and not is_first_order):
            return self._judge_pruned(node) if self._may_be_pruned else passed(self.rule)
        message, said = self._no_reason(node, best, gain)
        # scikit-learn's tree has an epsilon for each unit of weight.
        weight = float(gain.left.W + gain.right.W) if is_first_order else 1
        floor = max(least, Fraction(tree.traits.gain_floor * weight))
        if not search.surely_gains(gain, floor):
            cause = "gain-floor" if gain.exact <= floor > least else "float-error"
            loss = self._branch_loss(node, gain.exact - least)
            return self.within_bound(node, gain.error, message, *said, loss, cause=cause)
        for rival, other in search.certain_rivals(node):
            if search.surely_gains(other, floor):
                message, said = self._no_reason(node, rival, other)
                return self.finding(
                    node, "wrong", "early-stop", message, *said, other.exact - least
                )
        return self.near_a_limit(node, best.column, message, said, gain.exact - least)

    def _no_reason(self, node: int, best: BinCandidate, gain: Gain) -> tuple[str, tuple[str, str]]:
        tree, condition = self.tree, wording.candidate_condition(self.tree, best)
        message = f"This leaf at depth {tree.depth[node]} has no reason to stop. For {condition}: "
        limit = f", and the least gain is {wording.number(tree.min_gain)}" * bool(tree.min_gain)
        return f"{message}{wording.gain_working(tree, gain)}{limit}.", ("a leaf", condition)

    def _gain_bound(self, rows: Indices) -> float:
        """All the splits of these rows together gain no more than this."""
        S, W = self.tree.sums.gradients.S[rows], self.tree.sums.gradients.W[rows]
        squares = float((S[W > 0] ** 2 / W[W > 0]).sum()) * (1 + len(rows) * OWN_ERROR)
        return squares - float(np.nan_to_num(self.search.formulas.score(S.sum(), W.sum())))

    def _has_little_to_gain(self, node: int) -> bool:
        return bool(self._gain_bound(self.tree.rows(node)) <= self.tree.tolerated[node])

    def _splits_below(self, node: int, least: float) -> Iterator[tuple[Gain, bool]]:
        """The splits that exact growth makes below a leaf, each with whether no tie leads to it.

        A branch is left out if all that it could gain is no more than `least`.
        """
        tree, search, settings = self.tree, self.search, self.settings
        waiting = [(tree.rows(node), int(tree.depth[node]), True)]
        for rows, depth, is_certain in waiting:
            if depth == settings.max_depth or len(rows) < settings.min_rows_to_split:
                continue
            if self._gain_bound(rows) <= least or not (
                best := search.best_of(rows, search.columns)
            ):
                continue
            gain, sides = search.gain(best[0]), search.sides(best[0])
            if gain.exact > 0 or tree.traits.first_order_splits:
                yield gain, is_certain
                top, error = best[0].split_score, 4 * gain.split_score_error
                near = (each for each in best if top - each.split_score <= error)
                is_certain &= all(search.gives_sides(each, sides) for each in near)
                is_certain &= gain.exact > gain.error + tree.traits.gain_floor
                waiting += [(side, depth + 1, is_certain) for side in sides]

    def _branch_loss(self, node: int, first: Fraction) -> Fraction:
        """What the branch below would gain. It is grown only until that is costly [boost.harm]."""
        tolerated, total = self.tree.tolerated[node], Fraction(0)
        if first > tolerated or self.tree.min_gain or self._has_little_to_gain(node):
            return first
        for gain, _ in self._splits_below(node, 0.0):
            if (total := total + gain.exact) > tolerated:
                break
        return max(total, first)

    def _judge_pruned(self, node: int) -> Finding:
        """Pruning must keep every split above one that gains enough."""
        least, found = self.tree.min_gain, passed(self.rule)
        for gain, is_certain in self._splits_below(node, float(least) * (1 - OWN_ERROR)):
            if self.search.surely_gains(gain, least):
                message = (
                    f"Pruning removed a branch below this leaf in which a split gains more than "
                    f"{wording.number(least)}: {wording.gain_working(self.tree, gain)}."
                )
                if is_certain:
                    return self.finding(node, "wrong", "pruned-too-much", message, "a leaf")
                message += " But a tie above that split may have gone another way."
                found = self.finding(node, "unchecked", "open-ties", message, "a leaf")
        return found


class OrderCheck(NodeCheck):
    """A split came too early if it gains less than every node from their fork down to a leaf."""

    rule = "boost.order"

    def applies(self) -> bool:
        return self.tree.is_full and self.settings.best_first

    def nodes(self) -> Indices:
        """The leaves that could have been split."""
        search, leaves = self.search, self.tree.reached(self.tree.leaves)
        can_gain = (search.greatest_gains > float(self.tree.min_gain)) & ~search.is_flat
        return leaves[can_gain[leaves]]

    @cached_property
    def _most_gains(self) -> list[float]:
        """An upper bound on the gain of each node's split, or of a leaf's best candidate."""
        search = self.search
        return list(search.gains(np.where(self.tree.is_leaf, search.best, search.split_scores), 1))

    @cached_property
    def _weakest(self) -> list[tuple[float, int]]:
        """For each branch, a lower bound on the least gain in it, and the split that has that."""
        tree, search = self.tree, self.search
        gains = np.where(tree.is_leaf, np.inf, search.gains(search.split_scores, -1))
        weakest = [(gain, node) for node, gain in enumerate(gains.tolist())]
        for node in reversed(tree.top_down[1:]):
            if weakest[node][0] < weakest[parent := tree.parents[node]][0]:
                weakest[parent] = weakest[node]
        return weakest

    def _suspects(self, leaf: int) -> Iterator[tuple[int, list[int]]]:
        """Each split that may have come too early, with those between the fork and the leaf."""
        chain, least, (left, right) = [leaf], self._most_gains[leaf], self.tree.children
        for fork in self.tree.ancestors(leaf):
            gain, split = self._weakest[left[fork] + right[fork] - chain[-1]]
            if gain <= least:
                yield split, chain[1:]
            chain.append(fork)
            least = min(least, self._most_gains[fork])

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        return {"exact": np.array([not any(self._suspects(leaf)) for leaf in nodes.tolist()])}

    def judge(self, node: int) -> Finding:
        pairs = (self._judge_pair(node, *each) for each in self._suspects(node))
        return worst_finding([passed(self.rule), *pairs])

    def _judge_pair(self, leaf: int, split: int, between: list[int]) -> Finding:
        tree, search = self.tree, self.search
        best, taken = search.best_at(leaf)[0], search.own_gain(split)
        waiting = [search.gain(best), *map(search.own_gain, between)]
        loss = min(each.exact for each in waiting) - taken.exact
        if loss < 0:
            return passed(self.rule)
        said = "a leaf", wording.candidate_condition(tree, best)
        message = (
            f"Node {wording.node_number(tree, split)} was split for a gain of "
            f"{wording.with_decimal(taken.exact)}, and this leaf was not. For {said[1]}: "
            f"{wording.gain_working(tree, waiting[0])}."
        )
        if not loss:
            return self.finding(leaf, "tie", "tied-nodes", message, *said, loss)
        for each in waiting:
            if each.exact - taken.exact <= (error := each.error + taken.error):
                return self.within_bound(leaf, error, message, *said, loss)
        for _, rival in search.certain_rivals(leaf):
            if rival.exact - taken.exact > rival.error + taken.error:
                return self.finding(leaf, "wrong", "out-of-order", message, *said, loss)
        return self.near_a_limit(leaf, best.column, message, said, loss)
