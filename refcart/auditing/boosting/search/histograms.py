"""The sums of the gradients in each bin of a column, for any rows or for many nodes at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refcart.auditing.boosting.tree import BoostedTree
from refcart.formats.ensemble import Floats, Indices

_MOST_CELLS = 2**23
"""The largest histogram that is held in memory."""
_CELLS_AT_ONCE = 2**14 + 2**10
"""The largest that fits the processor's cache."""
_CELLS_PER_ROW, _CELLS_PER_NODE = 4, 3000
"""The time for one row and for one node, if each node has a histogram of its own, in cells."""


@dataclass(frozen=True)
class Histogram:
    sums: Floats
    """S, W and the number of rows, each as nodes by bins. The last bin holds the missing rows."""
    codes: Indices
    """The bins that it has. An empty one may be left out."""
    whole: Floats
    """S, W and the number of rows, each as nodes by 1."""
    errors: Floats
    """The errors of S and W, each as nodes by 1."""

    @cached_property
    def below(self) -> Floats:
        """The sums up to each bin, without the missing rows."""
        return np.cumsum(self.sums[:, :, :-1], axis=2)


def histogram_of_rows(tree: BoostedTree, rows: Indices, column: int) -> Histogram:
    sums, codes = _sums_of_rows(tree, rows, column)
    errors = np.array(tree.sums.errors(rows))[:, None, None]
    return Histogram(sums, codes, sums.sum(axis=2, keepdims=True), errors)


def histograms_of_nodes(
    tree: BoostedTree, nodes: Indices, column: int
) -> Iterator[tuple[Indices, Histogram]]:
    """Some of the nodes at a time, with their histograms, in whichever way is quicker."""
    width = tree.bins[column].size + 1
    cost_by_node = _CELLS_PER_ROW * tree.n[nodes].sum() + _CELLS_PER_NODE * len(nodes)
    if width * len(nodes) < cost_by_node and width * len(tree.leaves) <= _MOST_CELLS:
        listed = _from_leaves(tree, nodes, column)
    else:
        listed = ((one, *_sums_of_rows(tree, tree.rows(*one), column)) for one in nodes[:, None])
    for some, sums, codes in listed:
        totals = tree.sums.table[:, some, None]
        yield some, Histogram(sums, codes, totals[:3], totals[3:])


def _from_leaves(
    tree: BoostedTree, nodes: Indices, column: int
) -> Iterator[tuple[Indices, Floats, Indices]]:
    """One pass over the rows gives the leaves' sums, and each node is a run of leaves."""
    width, leaves = tree.bins[column].size + 1, len(tree.leaves)
    cells = (tree.leaf_of_row + 1) * width + tree.bins[column].codes
    running = _tally(tree, cells, slice(None), (leaves + 2) * width).reshape(3, -1, width)
    for leaf in range(1, leaves):  # Several times as quick as `cumsum` along this axis.
        running[:, leaf + 1] += running[:, leaf]
    step = max(_CELLS_AT_ONCE // width, 1)
    for some in (nodes[k : k + step] for k in range(0, len(nodes), step)):
        yield some, running[:, tree.last[some]] - running[:, tree.first[some]], np.arange(width)


def _sums_of_rows(tree: BoostedTree, rows: Indices, column: int) -> tuple[Floats, Indices]:
    bins = tree.bins[column]
    cells, codes = bins.codes[rows], np.arange(bins.size + 1)
    if bins.levels is None and bins.size > 8 * len(rows) + 1024:  # Leave the empty bins out.
        codes, cells = np.unique(np.append(cells, [0, bins.size]), return_inverse=True)
    return _tally(tree, cells[: len(rows)], rows, len(codes))[:, None], codes


def _tally(tree: BoostedTree, cells: Indices, rows: Indices | slice, size: int) -> Floats:
    own, sums = tree.sums.gradients, np.empty((3, size))
    sums[0], sums[2] = np.bincount(cells, own.S[rows], size), np.bincount(cells, minlength=size)
    sums[1] = (
        sums[2] * own.W[0] if own.has_equal_hessians else np.bincount(cells, own.W[rows], size)
    )
    return sums
