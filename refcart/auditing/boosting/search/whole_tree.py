"""The best candidates at every node of a tree. Doubles only rule the others out [boost.screen]."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from refcart.auditing.boosting.formulas import OWN_ERROR
from refcart.auditing.boosting.search.any_rows import BinCandidate, BinSearch, Gain
from refcart.auditing.boosting.search.histograms import Histogram, histograms_of_nodes
from refcart.auditing.boosting.tree import BoostedTree
from refcart.formats.ensemble import Flags, Floats, Indices

FLAT = 2.0**-40
"""A gain under this share of the node's own score is too small to show in doubles [boost.flat]."""
_MOST_RIVALS = 8


class ColumnEstimates(NamedTuple):
    """What doubles say of each column at each node. Every array is columns by nodes."""

    best: Floats
    """The best split score, or -inf where there is no candidate."""
    by_count: Floats
    """The same, if rows were counted and not estimated."""
    has_rival: Flags
    """Whether a candidate with other sums may be as good as the node's own split."""
    has_twin: Flags
    """Whether another candidate has exactly the sums of the node's own split."""


class TreeSearch(BinSearch):
    """Its arrays hold doubles, with one entry for each node."""

    def __init__(self, tree: BoostedTree) -> None:
        super().__init__(tree)
        self._certain: dict[int, list[BinCandidate]] = {}

    @cached_property
    def scores(self) -> Floats:
        return np.asarray(np.nan_to_num(self.formulas.score(*self.tree.sums.nodes[:2])))

    @cached_property
    def split_scores(self) -> Floats:
        """That of each node's own split, or NaN at a leaf."""
        tree, sides = self.tree, self.tree.sums.at(self.tree.children)
        scores = np.nan_to_num(self.formulas.with_l2(tree.added_l2).score(sides.S, sides.W))
        return np.where(tree.is_leaf, np.nan, scores.sum(axis=0))

    def gains(self, split_scores: Floats, direction: int) -> Floats:
        """Bounds on the gains of these split scores: upper for the `direction` 1, lower for -1."""
        error = direction * OWN_ERROR
        return split_scores * (1 + error) - self.scores * (1 - error)

    @cached_property
    def searched(self) -> Indices:
        """The nodes that no limit on depth or size makes a leaf."""
        tree, settings = self.tree, self.tree.settings
        may_split = tree.n >= max(settings.min_rows_to_split, 2 * settings.min_rows)
        if settings.max_depth is not None:
            may_split &= tree.depth < settings.max_depth
        return np.flatnonzero(may_split)

    @cached_property
    def estimates(self) -> ColumnEstimates:
        best = np.full((len(self.tree.bins), len(self.tree.is_leaf)), -np.inf)
        by_count = best.copy() if self.rules.estimates_rows else best
        found = ColumnEstimates(best, by_count, *np.zeros((2, *best.shape), dtype=bool))
        for column in self.columns:
            for nodes, histogram in histograms_of_nodes(self.tree, self.searched, column):
                self._estimate(found, column, nodes, histogram)
        return found

    def _estimate(
        self, found: ColumnEstimates, column: int, nodes: Indices, histogram: Histogram
    ) -> None:
        floor = self.split_scores[nodes] * (1 - OWN_ERROR)
        plain = self._cuts(histogram, column, "plain")
        for cuts, of_all in self._scored_cuts(histogram, column, "library"):
            scores = np.where(cuts.is_candidate, of_all, -np.inf)
            best = scores.max(axis=1)
            found.best[column, nodes] = np.maximum(found.best[column, nodes], best)
            if self.rules.estimates_rows:
                by_count = np.where(next(plain).is_candidate, of_all, -np.inf).max(axis=1)
                found.by_count[column, nodes] = np.maximum(found.by_count[column, nodes], by_count)
            if len(near := np.flatnonzero(best >= floor)):
                at, cut = np.nonzero(scores[near] >= floor[near, None])
                self._mark(found, column, nodes[near[at]], cuts.left[:, near[at], cut])

    def _mark(self, found: ColumnEstimates, column: int, nodes: Indices, side: Floats) -> None:
        """Record candidates that the node's own split does not clearly beat, as twins or rivals."""
        tree = self.tree
        is_left, is_right = (side[:, None] == tree.sums.table[:3, tree.children[:, nodes]]).all(0)
        is_own = tree.column[nodes] == column
        is_same = is_left | (is_right & ~is_own)
        is_same &= tree.added_l2[nodes] == float(tree.bins[column].added_l2)
        found.has_twin[column, nodes[is_same & ~is_own]] = True
        found.has_rival[column, nodes[~is_same]] = True

    @cached_property
    def tried(self) -> Flags:
        """Columns by nodes: those that an exact library must have tried [boost.columns]."""
        tree, best = self.tree, self.estimates.best
        kept = np.ones(best.shape, dtype=bool)
        if tree.traits.abandons_columns:
            gains = best * (1 - 4 * OWN_ERROR) - self.scores > float(tree.min_gain)
            for node in tree.top_down[1:]:
                kept[:, node] = kept[:, tree.parents[node]] & gains[:, tree.parents[node]]
        if tree.settings.columns_drawn is not None:
            for node in self.searched.tolist():
                kept[:, node] &= self._drawn(node, np.where(kept[:, node], best[:, node], -np.inf))
        return kept

    def _drawn(self, node: int, split_scores: Floats) -> Flags:
        """The columns that are known to be in the node's sample, filled up with the worst ones."""
        tree, drawn = self.tree, np.zeros(len(split_scores), dtype=bool)
        known = tree.inner if tree.settings.drawn_per_tree else tree.inner[tree.inner == node]
        drawn[tree.column[known]] = True
        worst = np.argsort(np.where(drawn, -np.inf, np.maximum(split_scores, -1)), kind="stable")
        drawn[worst[: tree.settings.columns_drawn]] = True
        return drawn

    @cached_property
    def best(self) -> Floats:
        """The greatest split score among the columns that were tried."""
        return np.asarray(np.where(self.tried, self.estimates.best, -np.inf).max(axis=0))

    @cached_property
    def greatest_gains(self) -> Floats:
        return self.gains(self.best, 1)

    @cached_property
    def is_flat(self) -> Flags:
        """Where no candidate gains or loses anything that a double could show [boost.flat]."""
        least = np.minimum(FLAT * self.scores, self.tree.tolerated)
        return np.asarray(abs(self.greatest_gains) <= least)

    def best_at(self, node: int) -> list[BinCandidate]:
        """The candidates that may be the node's best, the best first."""
        is_near = self.estimates.best[:, node] >= max(self.best[node], 0) * (1 - OWN_ERROR)
        return self.best_of(self.tree.rows(node), np.flatnonzero(is_near & self.tried[:, node]))

    def certain_rivals(self, node: int) -> Iterator[tuple[BinCandidate, Gain]]:
        """Each column's best candidate, among those that the library had however it rounds."""
        tree, found = self.tree, self._certain_by_column(node)
        for above in tree.ancestors(node) if tree.traits.abandons_columns else ():
            gains = map(self.gain, self._certain_by_column(above))
            kept = {gain.column for gain in gains if self.surely_gains(gain, tree.min_gain)}
            found = [each for each in found if each.column in kept]
        if tree.settings.columns_drawn is not None:
            scores = np.full(len(tree.bins), -np.inf)
            scores[[each.column for each in found]] = [float(each.split_score) for each in found]
            drawn = self._drawn(node, scores)
            found = [each for each in found if drawn[each.column]]
        return ((each, self.gain(each)) for each in found[:_MOST_RIVALS])

    def _certain_by_column(self, node: int) -> list[BinCandidate]:
        if node not in self._certain:
            found = self.best_of(self.tree.rows(node), self.columns, "certain")
            self._certain[node] = list({each.column: each for each in found}.values())
        return self._certain[node]

    def surely_gains(self, gain: Gain, least: Fraction) -> bool:
        """Whether the library finds this gain to be above `least`, however it rounds."""
        return gain.exact - least > gain.error + self.tree.min_gain_error
