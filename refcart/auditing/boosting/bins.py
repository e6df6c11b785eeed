"""The cuts that a library may make in a column [boost.bins]."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from refcart.formats.ensemble import Ensemble, Flags, Floats, Indices

_FEW_STRAYS, _STRAY_SHARE = 2, 0.02


class LevelSearch(NamedTuple):
    """How a library lists the splits of a categorical column [boost.levels]."""

    method: Literal["single", "xgboost", "lightgbm", "sklearn"]
    most: int = 0
    """The most levels that go to one side."""
    smooth: float = 0.0
    """What is added to H in the key that the levels are sorted by."""
    l2: Fraction = Fraction(0)
    """What is added to λ in the children."""
    least_group: int = 0
    """LightGBM's `min_data_per_group`."""
    tries_missing: bool = False
    """Whether a single level is also tried together with the missing rows."""


@dataclass(frozen=True, eq=False)
class RowBins:
    """Each row's bin, from 0 to `size` - 1. A missing value has the bin `size`."""

    codes: Indices
    size: int
    values: Floats
    """For messages: the edge above each bin, or its one value, or its level."""
    kind: Literal["edges", "midpoints", "levels", "unused"] = "edges"
    edges: tuple[Floats, Floats] | None = None
    """The low ends and the high ends of the intervals that a threshold may lie in, if known."""
    levels: LevelSearch | None = None
    may_be_missed: Flags | None = None
    """The cuts that the library may miss, because the values on either side are so close."""
    merged: Floats | None = None
    """If the library's bins are not known: how many of them each bin may stand for."""
    subtracts_first: bool = False
    """Whether LightGBM finds the first bin's count by subtraction."""

    @cached_property
    def has_missing(self) -> bool:
        return bool((self.codes == self.size).any())

    @property
    def added_l2(self) -> Fraction:
        """What a split on this column adds to λ in its children."""
        return self.levels.l2 if self.levels else Fraction(0)

    def allows(self, thresholds: Floats) -> Flags:
        """Whether each threshold is one of the edges."""
        if self.edges is None:
            return np.ones(len(thresholds), dtype=bool)
        low, high = self.edges
        at = np.searchsorted(low, thresholds, side="right") - 1
        return np.asarray((at >= 0) & (thresholds <= high[np.maximum(at, 0)]))


def _coded(x: Floats, codes: Any, size: int) -> Indices:
    return np.where(np.isnan(x), size, codes).astype(np.intp)


def at_edges(x: Floats, edges: Floats, strict: bool) -> RowBins:
    """The bins between these edges. With `strict`, a value on an edge goes to the bin above."""
    edges = np.unique(edges[np.isfinite(edges)])
    codes = _coded(x, np.searchsorted(edges, x, "right" if strict else "left"), len(edges) + 1)
    allowed = np.concatenate([[-np.inf], edges, [np.inf]])
    return RowBins(codes, len(edges) + 1, allowed[1:], edges=(allowed, allowed))


def at_midpoints(x: Floats, least_gap: float = 0.0) -> RowBins:
    """A bin for each value. The library may miss a cut between values within `least_gap`."""
    values = np.unique(x[~np.isnan(x)])
    if not len(values):
        return unused(x)
    codes, may_be_missed = _coded(x, np.searchsorted(values, x), len(values)), None
    if least_gap:
        reach = values.astype(np.float32) + np.float32(least_gap)
        may_be_missed = np.append(values[1:] <= np.maximum(reach, values + least_gap)[:-1], False)
    return RowBins(codes, len(values), values, "midpoints", may_be_missed=may_be_missed)


def of_levels(x: Floats, levels: Sequence[float], search: LevelSearch) -> RowBins:
    """A bin for each of these levels. Any other level counts as missing."""
    listed = np.array(levels, dtype=np.float64)
    if not len(listed):
        return unused(x)
    order = np.argsort(listed)
    at = order[np.minimum(np.searchsorted(listed[order], x), len(listed) - 1)]
    codes = np.where(listed[at] == x, at, len(listed))
    return RowBins(codes, len(listed), listed, "levels", levels=search)


def unused(x: Floats) -> RowBins:
    """A column that the library never splits."""
    nowhere = np.array([np.nan])
    return RowBins(np.zeros(len(x), np.intp), 1, nowhere, "unused", (nowhere, nowhere))


def thresholds_of(ensemble: Ensemble) -> list[Floats]:
    """For each column, the thresholds that the model uses anywhere."""
    columns, thresholds = [np.zeros(0, np.intp)], [np.zeros(0)]
    for tree in ensemble.trees:
        is_cut = tree.left >= 0
        is_cut[list(tree.levels)] = False
        columns.append(tree.column[is_cut])
        thresholds.append(tree.threshold[is_cut])
    column, threshold = np.concatenate(columns), np.concatenate(thresholds)
    return [np.unique(threshold[column == j]) for j in range(ensemble.n_columns)]


def at_own_thresholds(x: Floats, thresholds: Floats, strict: bool) -> RowBins:
    """Bins between the model's thresholds, which are some of the true edges [boost.weaker]."""
    bins = at_edges(x, thresholds, strict)
    first = np.unique(x, return_index=True)[1]
    merged = np.bincount(bins.codes[first], minlength=bins.size + 1).astype(np.float64)
    return replace(bins, edges=None, merged=merged)


def fit_the_model(bins: Sequence[RowBins], thresholds: Sequence[Floats]) -> bool:
    """Whether these can be the model's bins. A few stray thresholds are blamed on the model."""
    strays = sum(np.sum(~own.allows(used)) for own, used in zip(bins, thresholds, strict=True))
    return bool(strays <= max(_FEW_STRAYS, _STRAY_SHARE * sum(map(len, thresholds))))


UNKNOWN_BINS_NOTE = (
    "The library's bins are not known, so each split and stop is held only against the thresholds "
    "that the model uses somewhere. This is a weaker check."
)
