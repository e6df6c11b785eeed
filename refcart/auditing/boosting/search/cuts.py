"""The candidate splits of a column at many nodes at once [boost.candidates] [boost.levels]."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from refcart.auditing.boosting.bins import LevelSearch, RowBins
from refcart.auditing.boosting.search.histograms import Histogram
from refcart.cart.criteria.second_order import Penalty
from refcart.formats.ensemble import Flags, Floats, Indices

Mode: TypeAlias = Literal["library", "certain", "plain"]
"""Which candidates are meant: those that the library has if it computes exactly; those that it has
however it rounds; or those of plain CART on the same bins, which counts rows."""

_NEAR = 1e-9
_KEY_ROUNDING = 2.0**-21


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
    below, missing, n = histogram.below, histogram.sums[:, :, -1:], histogram.whole[2]
    is_new = histogram.sums[2, :, :-1] > 0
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


def level_cuts(
    histogram: Histogram, bins: RowBins, rules: CutRules, mode: Mode
) -> Iterator[BinCuts]:
    """Each level against the rest, or else the cuts from each end of the sorted levels."""
    search, sums, n = bins.levels, histogram.sums, histogram.whole[2]
    assert search is not None
    counts = estimated_rows(histogram, bins, mode) if rules.estimates_rows else (sums[2], sums[2])
    if search.method == "single":
        is_enough = has_rows(counts[0], counts[1], n, rules.min_rows)[:, :-1]
        yield from _single_levels(histogram, is_enough, search.tries_missing)
        return
    keys, is_used, is_borderline = _sort_keys(histogram, search, rules, *counts)
    order = np.argsort(np.where(is_used, keys, np.inf), axis=1, kind="stable")
    used = is_used.sum(axis=1, keepdims=True)
    if mode == "certain":  # Where the order depends on rounding, no cut is certain.
        may_swap = _may_swap(histogram, keys, order, used, search.smooth or rules.penalty.l2)
        used = used * ~np.hstack([is_borderline, may_swap]).any(axis=1, keepdims=True)
    rank = np.arange(order.shape[1])
    backwards = np.take_along_axis(order, np.maximum(used - 1 - rank, 0), axis=1)
    for is_back, own in enumerate((order, backwards)):
        side = np.cumsum(np.take_along_axis(sums, own[None], axis=2), axis=2)
        low, high = (np.cumsum(np.take_along_axis(c, own, axis=1), axis=1) for c in counts)
        is_candidate = rank < _most_levels(search, used, is_back)
        is_candidate &= has_rows(low, high, n, rules.min_rows) & has_rows(side[2], side[2], n, 1)
        if search.least_group:
            is_candidate &= (high <= n - search.least_group) & (side[1] >= rules.min_hessian)
            is_candidate = _in_groups(is_candidate, low, search.least_group)
        yield BinCuts(side, is_candidate, partial(_bins_up_to, own[0], []))


def _single_levels(
    histogram: Histogram, is_enough: Flags, tries_missing: bool
) -> Iterator[BinCuts]:
    level, missing, n = histogram.sums[:, :, :-1], histogram.sums[:, :, -1:], histogram.whole[2]
    yield BinCuts(level, is_enough & has_rows(level[2], level[2], n, 1), np.atleast_1d)
    if tries_missing and missing[2].any():
        side = level + missing
        is_candidate = has_rows(side[2], side[2], n, 1) & (missing[2] > 0)
        yield BinCuts(side, is_candidate, lambda cut: np.array([cut, level.shape[2]]))


def _sort_keys(
    histogram: Histogram, search: LevelSearch, rules: CutRules, fewest: Floats, most: Floats
) -> tuple[Floats, Flags, Flags]:
    """Each level's key, whether it takes part, and whether rounding could change either."""
    (S, W, _), W_error, (_, all_W, n) = histogram.sums, histogram.errors[1], histogram.whole
    keys = -S / (W + search.smooth)
    if search.method == "sklearn":
        support, error = W * n / all_W, 2 * W_error * n / all_W
        return keys, support >= search.smooth, abs(support - search.smooth) < error
    is_level = np.arange(W.shape[1]) < W.shape[1] - 1  # The missing rows are not sorted.
    if search.method == "lightgbm":
        return keys, is_level & (fewest >= search.smooth), fewest != most
    keys = np.where((rules.min_hessian > W) | (W <= 0), 0, rules.penalty.step(S, W))
    return keys, np.broadcast_to(is_level, W.shape), abs(W - rules.min_hessian) < W_error


def _may_swap(
    histogram: Histogram, keys: Floats, order: Indices, used: Indices, added: float
) -> Flags:
    """Whether rounding could swap each pair of neighbours. Keys of 0 tie alike in every library."""
    key, W = (np.take_along_axis(each, order, axis=1) for each in (keys, histogram.sums[1]))
    S_error, W_error = histogram.errors
    error = (S_error + abs(key) * W_error) / (W + added) + _KEY_ROUNDING * abs(key)
    error = np.where(key == 0, 0, 2 * error)
    is_near = np.diff(key, axis=1) < error[:, 1:] + error[:, :-1]
    return np.asarray(is_near & (np.arange(1, key.shape[1]) < used))


def _most_levels(search: LevelSearch, used: Indices, is_back: int) -> Indices:
    """How many levels are taken from one end of the order."""
    if search.method == "xgboost":
        return np.minimum(search.most, used) - 1
    if search.method == "lightgbm":
        return np.minimum(search.most, (used + 1) // 2)
    return ((used + 1) // 2 - is_back) * (used > 1)


def _in_groups(is_candidate: Flags, rows: Floats, least: int) -> Flags:
    """LightGBM tries a cut only if `least` rows were added since the last that it tried."""
    tried, last = np.zeros_like(is_candidate), np.zeros(len(is_candidate))
    for cut in np.flatnonzero(is_candidate.any(axis=0)).tolist():
        tried[:, cut] = is_candidate[:, cut] & (rows[:, cut] - last >= least)
        last = np.where(tried[:, cut], rows[:, cut], last)
    return tried
