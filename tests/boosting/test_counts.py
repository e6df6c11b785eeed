"""LightGBM's estimate of rows: in doubles for a boosted model, and in rationals for one tree."""

from types import SimpleNamespace as Plain

import numpy as np

from refcart.auditing.boosting.bins import at_midpoints
from refcart.auditing.boosting.search.cuts import CutRules, threshold_cuts
from refcart.auditing.boosting.search.histograms import Histogram
from refcart.auditing.rules.sizes import FromHessians


def test_both_admit_the_same_cuts():
    """[boost.counts] [dialect.leaf-count]"""
    draw, seen = np.random.default_rng(0), set()
    for _ in range(50):
        n = draw.integers(1, 5, 8)
        W = n * draw.choice([1, 2, 30], 8)
        sums = np.pad(np.array([0 * W, W, n], float), [(0, 0), (0, 1)])[:, None]
        of = Histogram(sums, np.arange(9), sums.sum(axis=2, keepdims=True), np.zeros((2, 1, 1)))
        bins, limits = at_midpoints(np.arange(8.0)), CutRules(4, 0, True, None)
        (cuts,) = threshold_cuts(of, bins, limits, "certain")
        tallies, whole = [Plain(weight=each) for each in W.tolist()], Plain(weight=int(W.sum()))
        exact = FromHessians(Plain(values=range(8), tallies=tallies, whole=whole), int(n.sum()))
        sizes = (exact.sizes(Plain(yes=(k, k + 1), missing=None)) for k in range(7))
        admitted = [each.reach(4, surely=True) for each in sizes]
        assert cuts.is_candidate[0, :7].tolist() == admitted
        by_rows = [4 <= rows <= n.sum() - 4 for rows in np.cumsum(n)[:7]]
        seen |= set(zip(admitted, by_rows, strict=True))
    assert len(seen) == 4
