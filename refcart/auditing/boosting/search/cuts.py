"""The candidate cuts of a numeric column at many nodes at once [boost.candidates]."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from refcart.auditing.boosting.bins import RowBins
from refcart.auditing.boosting.search.histograms import Histogram
from refcart.cart.criteria.second_order import Penalty
from refcart.formats.ensemble import Flags, Floats, Indices

Mode: TypeAlias = Literal["library", "certain", "plain"]
"""Which candidates are meant: those that the library has if it computes exactly; those that it has
however it rounds; or those of plain CART on the same bins, which counts rows."""

_NEAR = 1e-9


class CutRules(NamedTuple):
    """The settings that decide which cuts are candidates."""

    min_rows: int
    min_hessian: float
    estimates_rows: bool
    penalty: Penalty


class BinCuts(NamedTuple):
    """Some cuts. Each array is nodes by cuts."""

    left: Floats
    """S, W and the number of rows of one side."""
    is_candidate: Flags
    """Whether the library tries it, and it leaves enough rows on each side."""
    left_bins: Callable[[int], Indices]
    """Gives the bins on that side of a cut, at the first node."""


def has_rows(low: Floats, high: Floats, n: Floats, least: int) -> Flags:
    """Whether a side of `low` to `high` rows, and the rest of n, both surely have enough."""
    return np.asarray((low >= least) & (high <= n - least))


def estimated_rows(histogram: Histogram, bins: RowBins, mode: Mode) -> tuple[Floats, Floats]:
    """The fewest and the most rows that LightGBM may estimate for each bin [boost.counts]."""
    _, W, n = histogram.sums
    per_hessian = histogram.whole[2] / histogram.whole[1]
    share = W * per_hessian + 0.5
    if mode != "certain":
        return (count := np.floor(share)), count
    error = (2 * histogram.errors[1] * per_hessian + _NEAR) * (n > 0)
    if bins.merged is not None:
        merged = np.minimum(bins.merged[histogram.codes], n)
        error = error + np.where(merged > 1, (merged + 1) / 2, 0)
    return np.maximum(np.floor(share - error), 0), np.floor(share + error)


def threshold_cuts(
    histogram: Histogram, bins: RowBins, rules: CutRules, mode: Mode
) -> Iterator[BinCuts]:
    """The cuts with the missing rows on the right, and then those with them on the left.

    The cut above the last bin separates the missing rows from the others.
    """
    present, missing, n = histogram.sums[:, :, :-1], histogram.sums[:, :, -1:], histogram.whole[2]
    below, is_new = np.cumsum(present, axis=2), present[2] > 0
    if mode == "certain" and bins.may_be_missed is not None:
        is_new &= ~bins.may_be_missed[histogram.codes[:-1]]
    least, allowed = max(rules.min_rows, 1), (is_new, is_new)
    if rules.estimates_rows and mode != "plain":
        is_new[:, 0] = True
        right, left = _enough_by_estimate(histogram, bins, rules.min_rows, mode)
        least, allowed = 1, (is_new & right, is_new & left)
    is_candidate = allowed[0] & has_rows(below[2], below[2], n, least)
    yield BinCuts(below, is_candidate, partial(_bins_up_to, histogram.codes, []))
    if missing[2].any():
        side = below + missing
        is_candidate = allowed[1] & has_rows(side[2], side[2], n, least) & (missing[2] > 0)
        yield BinCuts(side, is_candidate, partial(_bins_up_to, histogram.codes, [-1]))


def _bins_up_to(codes: Indices, also: list[int], cut: int) -> Indices:
    return np.append(codes[: cut + 1], codes[also])


def _enough_by_estimate(
    histogram: Histogram, bins: RowBins, least: int, mode: Mode
) -> tuple[Flags, Flags]:
    """Whether LightGBM finds enough rows, with the missing ones on the right, and on the left.

    It adds up the side that does not get the missing rows, from its far end.
    """
    n, (low, high) = histogram.whole[2], estimated_rows(histogram, bins, mode)
    lows = np.cumsum(low[:, :-1], axis=1)
    highs = lows if low is high else np.cumsum(high[:, :-1], axis=1)
    lows_above, highs_above = lows[:, -1:] - lows, highs[:, -1:] - highs
    from_above = has_rows(lows_above, highs_above, n, least)
    if not bins.has_missing:
        return from_above, from_above
    if bins.size == 1:  # It then adds up the missing rows instead.
        lows, highs = low[:, -1:], high[:, -1:]
    elif bins.subtracts_first:
        lows, highs = lows_above + low[:, -1:], highs_above + high[:, -1:]
    lacks_missing = histogram.sums[2, :, -1:] == 0
    return has_rows(lows, highs, n, least) | (from_above & lacks_missing), from_above
