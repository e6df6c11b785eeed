"""The best splits of all the nodes of a layer, and of one node on one column."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from refcart.cart.candidate_set import Yes
from refcart.cart.criteria.base import Tally
from refcart.cart.fast.filter import CutFilter, Cuts, estimates_for
from refcart.cart.fast.layers import ColumnKind, Layer, Lines
from refcart.cart.fast.segments import Indices
from refcart.cart.fast.subsets import SubsetFilter
from refcart.cart.fast.targets import Targets, tally_of
from refcart.cart.fast.ties import Lists, exactly_best
from refcart.cart.fast.two_values import filter_two_values
from refcart.cart.growing import search as plain
from refcart.cart.growing.candidates import Candidate
from refcart.cart.growing.search import Best
from refcart.cart.sample import Sample
from refcart.cart.splits import Side
from refcart.data.table import Cells, Rows, is_missing

COUNTS: Counter[str] = Counter()
"""How many candidates this process has `estimated`, and how many of them `survived`."""

# Two tied candidates are enough to choose the first and to report a tie.
_TIES_KEPT = 2


class Winners(NamedTuple):
    """The exactly best candidates of each node of a layer."""

    cuts: Cuts
    nodes: int
    listed: dict[tuple[int, int], Best | None]
    """By node and column, the full list of ties where `cuts` holds only the first two."""
    survivors: Indices
    """How many candidates of each node the filter kept."""

    def first(self) -> Cuts:
        """The reference tree's choice in each node that has one, by node [split.ties]."""
        cuts = self.cuts
        tie_orders = (cuts.column.astype(np.int64) << 34) + cuts.tie_order
        least = np.full(self.nodes, np.iinfo(np.int64).max, dtype=np.int64)
        np.minimum.at(least, cuts.node, tie_orders)
        indices = (tie_orders == least.take(cuts.node)).nonzero()[0]
        return cuts.take(indices.take(cuts.node.take(indices).argsort(kind="stable")))


def search_layer(targets: Targets, layer: Layer) -> Winners:
    """[split.optimal] for every node."""
    return winners(CutFilter(targets, layer, estimates_for(targets, layer)))


def winners(cut_filter: CutFilter, column: int | None = None) -> Winners:
    """The best among the candidates that the filter holds and those of one column, or of all."""
    targets, layer = cut_filter.targets, cut_filter.layer
    listed: dict[tuple[int, int], Best | None] = {}
    for kind, lines in layer.lines.by_kind(column):
        if kind != ColumnKind.LEVELS:
            filter_thresholds(cut_filter, kind, lines)
            continue
        for line in lines:
            subsets = SubsetFilter(cut_filter, line)
            for node, found in subsets.run().items():
                listed[node, subsets.column] = found
                _keep_first(cut_filter, node, found.candidates if found else [])
    cuts = cut_filter.survivors()
    COUNTS.update(estimated=cut_filter.seen, survived=len(cuts.node))
    best = exactly_best(targets, cuts, layer)
    survivors = np.bincount(cuts.node, minlength=len(layer.nodes))
    return Winners(cuts.take(best.nonzero()[0]), len(layer.nodes), listed, survivors)


def filter_thresholds(cut_filter: CutFilter, kind: ColumnKind, lines: range) -> None:
    if kind == ColumnKind.TWO_VALUES:
        filter_two_values(cut_filter, lines)
    else:
        cut_filter.scan(kind, lines)


def _keep_first(cut_filter: CutFilter, node: int, tied: Sequence[Candidate]) -> None:
    """Give the filter the first of the candidates that are exactly the best on one column."""
    targets, nodes = cut_filter.targets, cut_filter.layer.nodes
    rows = cut_filter.layer.rows[nodes.starts[node] : nodes.ends[node]]
    for tie_order, candidate in enumerate(tied[:_TIES_KEPT]):
        column = candidate.column
        cells = targets.sample.candidate_set.X[column][targets.rows[rows]]
        indices = np.arange(len(rows))
        divided = rows[np.concatenate(candidate.split.divide({column: cells}, indices))]  # type: ignore[arg-type]
        numbers = node, tie_order, math.inf, candidate.left.n, len(divided)
        index, tie_orders, gain, *sizes = (np.array([number]) for number in numbers)
        cut_filter.keep(column, index, tie_orders, gain, divided, *sizes)


def best_in_column(
    sample: Sample, rows: Rows, column: int, cells: Cells | None = None
) -> Best | None:
    """The same answer as the plain `best_in_column`."""
    targets, source = Targets(sample, rows), sample.candidate_set
    categorical = source.kind(column) != "threshold"
    if categorical and cells is not None:
        return plain.best_in_column(sample, rows, column, cells)
    cells = source.X[column][rows] if cells is None else cells
    cuts, _, listed, _ = search_layer(targets, Lines(sample, len(rows), {column: cells}).root())
    if listed:
        return listed[0, column]
    if not len(cuts.node):
        return None
    tallies, found = side_tallies(targets, cuts), []
    for k in cuts.tie_order.argsort().tolist():
        asked = question(categorical, *(cells[side] for side in cuts.sides(k)))
        left, right = tallies[k]
        found.append(Candidate(column, *asked, left, right, source))
    return Best(sample.merit(found[0].left, found[0].right), found)


def leading_columns(sample: Sample, rows: Rows) -> list[int]:
    """The columns that have a best split of these rows."""
    cells = {column: each[rows] for column, each in enumerate(sample.candidate_set.X_in_order)}
    cuts = search_layer(Targets(sample, rows), Lines(sample, len(rows), cells).root()).cuts
    return sorted(set(cuts.column.tolist()))


def side_tallies(targets: Targets, cuts: Cuts) -> list[tuple[Tally, Tally]]:
    """The tallies of each candidate's left and right sides."""
    if not targets.has_sums:
        tally, rows = targets.sample.tally, targets.rows
        sides = map(cuts.sides, range(len(cuts.node)))
        return [(tally(rows[left]), tally(rows[right])) for left, right in sides]
    left, right = (sums.T.tolist() for sums in Lists.of(cuts).side_sums(targets))
    counts: Indices = cuts.n_left
    lefts = map(tally_of, left, counts.tolist())
    return list(zip(lefts, map(tally_of, right, (cuts.extent - counts).tolist()), strict=True))


def question(
    categorical: bool, left: Cells, right: Cells
) -> tuple[Yes, frozenset[int] | None, Side | None]:
    """The `yes`, `no` and `missing` of the candidate that divides a column's cells like this."""
    missing: Side | None = None
    if (absent := is_missing(left)).any():
        missing, left = "left", left[~absent]
    if (absent := is_missing(right)).any():
        missing, right = "right", right[~absent]
    if categorical:
        yes, no = (frozenset(side.astype(np.intp).tolist()) for side in (left, right))
        return yes, no, missing
    upper = right.item(right.argmin()) if len(right) else math.inf
    return (left.item(left.argmax()), upper), None, missing
