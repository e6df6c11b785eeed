"""Columns of two values, such as indicators. They have one cut, so no line is kept sorted."""

from typing import cast

import numpy as np

from refcart.cart.fast.estimates import SumsEstimate
from refcart.cart.fast.filter import CutFilter
from refcart.cart.fast.segments import Array, Flags, Indices, Segments


def filter_two_values(cut_filter: CutFilter, lines: range) -> None:
    """Give the filter those cuts of these columns that may survive [split.numeric]."""
    layer, found = cut_filter.layer, []
    for block in layer.blocks(lines):
        # The rank of each row's value: 0 goes left, and 1 right.
        high = layer.lines.ranks[layer.lines.sources[block]].take(layer.rows, axis=1)
        gains, allowed = _gains(cut_filter, high)
        near, gains = cut_filter.near_by_node(gains, allowed, block)
        found.append((near + block.start * len(layer.nodes), gains))
    near, gains = map(np.concatenate, zip(*found, strict=True))
    line, node = np.divmod(near, len(layer.nodes))
    still = cut_filter.is_near(node, gains)
    _keep(cut_filter, line[still], node[still], gains[still])


def _gains(cut_filter: CutFilter, high: Array) -> tuple[Array, Flags]:
    """For each column and node: the estimate of the cut, and whether it is admissible."""
    nodes, rows, targets = cut_filter.layer.nodes, cut_filter.layer.rows, cut_filter.targets
    counts = np.add.reduceat(high, nodes.starts, axis=1, dtype=np.intp)
    allowed = np.minimum(counts, nodes.sizes - counts) >= targets.least_rows
    for amounts, least in targets.needs:
        right = nodes.sums(high * (own := amounts.take(rows)))
        allowed &= np.minimum(right, nodes.sums(own) - right) >= least
    cut_filter.seen += int(np.count_nonzero(allowed))
    estimates = cast(list[SumsEstimate], cut_filter.estimates)
    return np.add.reduce([each.of_parts(high, counts) for each in estimates]), allowed


def _keep(cut_filter: CutFilter, line: Indices, node: Indices, gains: Array) -> None:
    layer, lines = cut_filter.layer, cut_filter.layer.lines
    lists = Segments(layer.nodes.sizes.take(node))
    if lists.total:
        rows = layer.rows.take(lists.placed_at(layer.nodes.starts.take(node)))
        left = (
            lines.ranks.take(lists.spread(lines.sources.take(line) * lines.ranks.shape[1]) + rows)
            == 0
        )
        rows, counts = rows.take(lists.flagged_first(left)), lists.sums(left.astype(np.intp))
        cut_filter.keep(
            lines.columns.take(line), node, np.zeros_like(node), gains, rows, counts, lists.sizes
        )
