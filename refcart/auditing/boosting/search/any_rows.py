"""The best candidates for any set of rows, with their exact gains.

A *split score* is the sum of the two children's scores. Less the node's own score, it is the gain.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from refcart.auditing.boosting.formulas import OWN_ERROR, PartSums
from refcart.auditing.boosting.search.cuts import (
    BinCuts,
    CutRules,
    Mode,
    level_cuts,
    threshold_cuts,
)
from refcart.auditing.boosting.search.histograms import Histogram, histogram_of_rows
from refcart.auditing.boosting.tree import BoostedTree
from refcart.formats.ensemble import Floats, Indices


class BinCandidate(NamedTuple):
    rows: Indices
    column: int
    bins: Indices
    """The bins of one side."""
    split_score: Fraction


class Gain(NamedTuple):
    """The gain of one split, with the most by which the library may have misjudged it."""

    column: int
    left: PartSums
    right: PartSums
    scores: list[Fraction]
    """Those of the left child, the right child and the node."""
    exact: Fraction
    split_score_error: float
    error: float


class BinSearch:
    def __init__(self, tree: BoostedTree) -> None:
        self.tree, self.formulas = tree, tree.formulas.in_doubles()
        self.columns = [j for j, bins in enumerate(tree.bins) if bins.kind != "unused"]

    @cached_property
    def rules(self) -> CutRules:
        tree, penalty = self.tree, self.formulas.penalty
        estimates = tree.traits.counts_from_hessians and not tree.sums.gradients.has_equal_hessians
        return CutRules(tree.settings.min_rows, float(tree.min_hessian), estimates, penalty)

    def best_of(
        self, rows: Indices, columns: Iterable[int], mode: Mode = "library"
    ) -> list[BinCandidate]:
        """The best candidates of each column, the best first. One stands for all with its sums."""
        found = (each for j in columns for each in self._best_of_column(rows, int(j), mode))
        return sorted(found, key=lambda each: each.split_score, reverse=True)

    def _best_of_column(self, rows: Indices, column: int, mode: Mode) -> list[BinCandidate]:
        histogram = histogram_of_rows(self.tree, rows, column)
        listed = [
            (cuts, np.where(cuts.is_candidate, scores, -np.inf)[0])
            for cuts, scores in self._scored_cuts(histogram, column, mode)
        ]
        floor = max(0.0, *(scores.max() for _, scores in listed)) * (1 - OWN_ERROR)
        near = {
            tuple(cuts.left[:, 0, cut].tolist()): (cuts, cut)
            for cuts, scores in listed
            for cut in np.flatnonzero(scores >= floor).tolist()
        }
        exact = {side: self.split_score(column, side, histogram.whole[:, 0, 0]) for side in near}
        best = max(exact.values(), default=Fraction(0))
        return [
            BinCandidate(rows, column, cuts.left_bins(cut), best)
            for side, (cuts, cut) in near.items()
            if exact[side] == best
        ]

    def _cuts(self, histogram: Histogram, column: int, mode: Mode) -> Iterator[BinCuts]:
        bins = self.tree.bins[column]
        return (level_cuts if bins.levels else threshold_cuts)(histogram, bins, self.rules, mode)

    def _scored_cuts(
        self, histogram: Histogram, column: int, mode: Mode
    ) -> Iterator[tuple[BinCuts, Floats]]:
        """The cuts with their split scores in doubles, or -inf where a side has too little H."""
        score = self.formulas.with_l2(float(self.tree.bins[column].added_l2)).score
        (all_S, all_W, _), least = histogram.whole, self.rules.min_hessian
        for cuts in self._cuts(histogram, column, mode):
            S, W, _ = cuts.left
            lighter = np.minimum(W, other := all_W - W)
            if mode == "certain":
                lighter -= histogram.errors[1] + self.tree.min_hessian_error
            scores = score(S, W) + score(all_S - S, other)
            yield cuts, np.where(lighter >= least if least else lighter > 0, scores, -np.inf)

    def split_score(self, column: int, side: Iterable[float], whole: Iterable[float]) -> Fraction:
        """The exact split score, from the S, W and rows of one side and of the node."""
        score = self.tree.formulas.with_l2(self.tree.bins[column].added_l2).score
        (S, W, _), (all_S, all_W, _) = map(Fraction, side), map(Fraction, whole)
        return Fraction(score(S, W) + score(all_S - S, all_W - W))

    def own_split_score(self, node: int) -> Fraction:
        tree, sums = self.tree, self.tree.sums.table[:3]
        return self.split_score(tree.column[node], sums[:, tree.children[0, node]], sums[:, node])

    def sides(self, candidate: BinCandidate) -> list[Indices]:
        rows, column, bins, _ = candidate
        is_left = np.isin(self.tree.bins[column].codes[rows], bins)
        return [rows[is_left], rows[~is_left]]

    def gives_sides(self, candidate: BinCandidate, sides: list[Indices]) -> bool:
        """Whether it divides the rows into these two sets, in either order."""
        own = self.sides(candidate)[0]
        return any(np.array_equal(own, side) for side in sides)

    def gain(self, candidate: BinCandidate) -> Gain:
        return self._gain(candidate.column, self.sides(candidate))

    def own_gain(self, node: int) -> Gain:
        """The gain of the tree's own split at this node."""
        return self._gain(int(self.tree.column[node]), self.tree.sides(node))

    def _gain(self, column: int, sides: list[Indices]) -> Gain:
        formulas, (left, right) = self.tree.formulas, map(self.tree.sums.part, sides)
        below = formulas.with_l2(self.tree.bins[column].added_l2)
        whole = PartSums(*(a + b for a, b in zip(left, right, strict=True)))
        scores = [below.score(*left[:2]), below.score(*right[:2]), formulas.score(*whole[:2])]
        of_sides = float(below.score_error(left) + below.score_error(right))
        error = of_sides + float(formulas.score_error(whole))
        return Gain(column, left, right, scores, scores[0] + scores[1] - scores[2], of_sides, error)
