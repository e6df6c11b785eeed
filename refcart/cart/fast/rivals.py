"""Compare given splits with all the candidates of their nodes, for the audit."""

from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from refcart.cart.fast.cut_positions import CutPositions, FewCutPositions
from refcart.cart.fast.filter import CutFilter, estimated_gains, estimates_for
from refcart.cart.fast.layers import ColumnKind, Layer
from refcart.cart.fast.search import COUNTS, filter_thresholds, winners
from refcart.cart.fast.segments import Array, Flags, Indices, Segments
from refcart.cart.fast.targets import Targets
from refcart.cart.fast.ties import contested_merits

CLEAR_LEAD = Fraction(1, 2**20)
"""A split *leads clearly* if every other has less merit by more than this share of its own."""

_GIVEN = -1
_Filter = TypeVar("_Filter", bound=CutFilter)


class _ColumnFilter(CutFilter):
    """A filter that keeps the candidates too close to the given split for floats to rank."""

    @cached_property
    def _beaten(self) -> Flags:
        """For each column and node: whether a candidate is surely better."""
        return np.zeros((len(self.targets.sample.table.columns), len(self.best)), dtype=bool)

    def _near(self, at: CutPositions, gains: Array, block: slice) -> tuple[Indices, Array]:
        near, gains = at.at_least(self.best - self.margin, gains)
        nodes = at.nodes
        line = near // nodes.total
        node = nodes.owner.take(near - line * nodes.total)
        cells = self.layer.lines.columns[block].take(line) * len(nodes) + node
        self._beaten.ravel()[cells.compress(gains > (self.best + self.margin).take(node))] = True
        doubtful = ~self._beaten.take(cells)
        return near.compress(doubtful), gains.compress(doubtful)

    def settled(self) -> tuple[Flags, Indices]:
        """For each column and node: whether the given split is beaten, and how many tie with it."""
        cuts, beaten = self.survivors(), self._beaten
        COUNTS.update(estimated=self.seen, survived=len(cuts.node))
        indices, contested = contested_merits(self.targets, cuts, self.layer)
        merits = np.zeros(len(cuts.node), dtype=contested.dtype)
        merits[indices], is_given = contested, cuts.column == _GIVEN
        to_beat = np.full(len(self.best), -1, dtype=merits.dtype)
        to_beat[cuts.node[is_given]] = merits[is_given]
        cells, to_beat = cuts.column * len(self.best) + cuts.node, to_beat.take(cuts.node)
        beaten.ravel()[cells[~is_given & (merits > to_beat)]] = True
        tied = np.bincount(cells[~is_given & (merits == to_beat)], minlength=beaten.size)
        return beaten, tied.reshape(beaten.shape)


class Standing(NamedTuple):
    """How the given splits rank. The arrays are indexed by node, or by column and then node."""

    unbeaten: Flags
    """No candidate has a greater merit than the given split."""
    leaders: Indices
    """How many candidates have the greatest merit, the given split's too; 2 may mean 2 or more.

    Where the given split is beaten, 1 may mean 1 or more.
    """


class Rivals:
    """The nodes flagged in `given` have an admissible split, which sends `left` rows left."""

    def __init__(self, targets: Targets, layer: Layer, left: Flags, given: Flags) -> None:
        self._targets, self._layer, self._given = targets, layer, given
        self._estimates = estimates_for(targets, layer)
        self.leads_clearly = np.zeros(len(given), dtype=bool)
        nodes, node = layer.nodes, given.nonzero()[0]
        order = layer.rows.take(nodes.flagged_first(left))
        counts, extent = nodes.sums(left.astype(np.intp)), nodes.sizes.take(node)
        last_left = nodes.position == nodes.spread(np.where(given, counts - 1, -1))
        at = FewCutPositions(nodes, last_left[None])
        gains = estimated_gains(self._estimates, order[None], None, at)
        rows = order.take(Segments(extent).placed_at(nodes.starts.take(node)))
        self._splits = node, np.zeros_like(node), gains, rows, counts.take(node), extent

    def _with_splits(self, kind: type[_Filter]) -> _Filter:
        cut_filter = kind(self._targets, self._layer, self._estimates)
        node, _, gains, *_ = self._splits
        cut_filter.best[node] = np.maximum(gains, 0)
        cut_filter.keep(_GIVEN, *self._splits)
        return cut_filter

    def standing(self, column: int | None = None) -> Standing:
        """Rank the given splits among one column's candidates, or all. It sets `leads_clearly`."""
        cut_filter, widens = (
            self._with_splits(CutFilter),
            ColumnKind.LEVELS not in self._layer.lines.kinds,
        )
        if widens:  # Among subsets, more survivors could mean trying them all.
            cut_filter.margin += float(CLEAR_LEAD) * (cut_filter.best + cut_filter.margin)
        cuts, _, _, survivors = winners(cut_filter, column)
        own, others = cuts.node[cuts.column == _GIVEN], cuts.node[cuts.column != _GIVEN]
        counts = (np.bincount(each, minlength=len(self._given)) for each in (own, others))
        found = Standing(next(counts) > 0, next(counts))
        # The given split survives twice: as itself, and in its column.
        self.leads_clearly = found.unbeaten & (survivors == 2) & (widens and column is None)
        return found

    def standing_by_column(self) -> Standing:
        """Rank them against each column alone. Columns with thresholds take one pass together."""
        cut_filter, categorical = self._with_splits(_ColumnFilter), list[int]()
        for kind, lines in self._layer.lines.by_kind():
            if kind == ColumnKind.LEVELS:
                categorical += self._layer.lines.columns[lines].tolist()
            else:
                filter_thresholds(cut_filter, kind, lines)
        beaten, tied = cut_filter.settled()
        found = Standing(self._given & ~beaten, np.where(beaten, 1, tied))
        for column in categorical:
            found.unbeaten[column], found.leaders[column] = self.standing(column)
        return found
