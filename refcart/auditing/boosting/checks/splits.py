"""Whether each split was the best candidate, and gained enough."""

from fractions import Fraction
from functools import cached_property

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks.base import NodeCheck
from refcart.auditing.boosting.formulas import OWN_ERROR
from refcart.auditing.boosting.search.any_rows import Gain
from refcart.auditing.boosting.search.whole_tree import FLAT
from refcart.auditing.boosting.tree import needs_min_gain
from refcart.auditing.results.findings import Finding, Verdict, passed
from refcart.formats.ensemble import Flags, Indices


class _SplitCheck(NodeCheck):
    def nodes(self) -> Indices:
        """The splits that send rows both ways."""
        tree = self.tree
        return np.flatnonzero(~tree.is_leaf & tree.n[tree.children].all(axis=0))

    @cached_property
    def gains_nothing(self) -> Flags:
        """Where neither the split nor any candidate gains anything."""
        search = self.search
        return np.asarray(search.is_flat & (search.split_scores >= search.best * (1 - FLAT)))


class BestSplitCheck(_SplitCheck):
    rule, decides = "boost.split", True

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        search, is_flat = self.search, self.gains_nothing[nodes]
        marks = search.estimates.has_rival, search.estimates.has_twin
        has_rival, has_twin = ((each & search.tried)[:, nodes].any(axis=0) for each in marks)
        is_best = ~has_rival & ~is_flat
        return {"exact": is_best & ~has_twin, "tie": is_best & has_twin, "rounding": is_flat}

    def judge(self, node: int) -> Finding:
        tree, search, own = self.tree, self.search, wording.condition(self.tree, node)
        if self.gains_nothing[node]:
            message = f"No candidate gains anything, so rounding chose {own}."
            return self.finding(node, "rounding", "float-error", message, own)
        score = search.own_split_score(node)
        for best in search.best_at(node):
            is_own = best.column == tree.column[node] and search.gives_sides(best, tree.sides(node))
            if best.split_score >= score and not is_own:
                break
        else:
            return passed(self.rule)
        gain, better = search.own_gain(node), search.gain(best)
        said = own, wording.candidate_condition(tree, best)
        if best.split_score == score or better.exact <= gain.exact:
            message = f"{own} ties with {said[1]}: {wording.gain_working(tree, gain)}."
            return self.finding(node, "tie", "tied-splits", message, *said, Fraction(0))
        message, loss = self._comparison(said, gain, better), better.exact - gain.exact
        if loss <= (error := gain.split_score_error + better.split_score_error):
            return self.within_bound(node, error, message, *said, loss)
        for rival, other in search.certain_rivals(node):
            if (
                lost := other.exact - gain.exact
            ) > gain.split_score_error + other.split_score_error:
                said = own, wording.candidate_condition(tree, rival)
                message = self._comparison(said, gain, other)
                return self.finding(node, "wrong", "not-optimal", message, *said, lost)
        return self.near_a_limit(node, best.column, message, said, loss)

    def _comparison(self, said: tuple[str, str], own: Gain, better: Gain) -> str:
        return (
            f"The split {said[0]} gains {wording.number(better.exact - own.exact)} less than "
            f"{said[1]}. Its own working: {wording.gain_working(self.tree, own)}. That of the "
            f"better one: {wording.gain_working(self.tree, better)}."
        )


class MinGainCheck(_SplitCheck):
    rule = "boost.min-gain"

    def applies(self) -> bool:
        """Without penalties no split can lose, and GradientBoosting takes a gain of 0."""
        return bool(self.tree.min_gain) or not self.tree.traits.first_order_splits

    @cached_property
    def _is_limited(self) -> Flags:
        return needs_min_gain(self.tree.stored, self.settings.prunes)

    def screen(self, nodes: Indices) -> dict[Verdict, Flags]:
        least = float(self.tree.min_gain) * self._is_limited
        is_enough = self.search.gains(self.search.split_scores, -1) > least * (1 + OWN_ERROR)
        is_flat = self.gains_nothing & (least == 0)
        return {"exact": (is_enough & ~is_flat)[nodes], "rounding": is_flat[nodes]}

    def judge(self, node: int) -> Finding:
        tree, gain = self.tree, self.search.own_gain(node)
        least = tree.min_gain * bool(self._is_limited[node])
        is_flat = self.gains_nothing[node] and not least
        if gain.exact > 0 and gain.exact >= least and not is_flat:
            return passed(self.rule)
        own, loss = wording.condition(tree, node), max(least - gain.exact, Fraction(0))
        message = f"A {wording.gain_needed(least)} For {own}: {wording.gain_working(tree, gain)}."
        if is_flat or loss <= gain.error + tree.min_gain_error:
            return self.within_bound(node, gain.error, message, own, "a leaf", loss)
        if not node and tree.traits.omits_root_score:
            return passed(self.rule)
        return self.finding(node, "wrong", "late-stop", message, own, "a leaf", loss)
