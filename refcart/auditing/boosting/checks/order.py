"""Whether a full tree can have been grown best first."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks.base import NodeCheck
from refcart.auditing.results.findings import Finding, Verdict, passed, worst_finding
from refcart.formats.ensemble import Flags, Indices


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
