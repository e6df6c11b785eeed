"""The nodes of one depth, with their rows sorted by every column.

Each column is sorted once. Dividing a sorted list keeps both parts sorted.
"""

import copy
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby

import numpy as np

from refcart.cart.fast.segments import Array, Flags, Indices, Segments
from refcart.cart.sample import Sample
from refcart.data.table import Cells, doubles_in_order, is_missing

MISSING = -1
"""The rank of a missing value."""

# About this many entries fit in the processor's cache, and are worth the overhead of a NumPy call.
_BLOCK = 2**15
# With more, a sum for each class costs more than keeping a column of two values sorted.
_FEW_CLASSES = 4


class ColumnKind(IntEnum):
    """How a line is searched. Missing rows come last in it, except in MISSING_FIRST."""

    DISTINCT = 0
    REPEATED = 1
    MISSING_FIRST = 2
    PRESENT_ONLY = 3
    LEVELS = 4
    TWO_VALUES = 5
    """Columns of two values come last, and need no sorted `order`."""


class Lines:
    """The orders in which rows are scanned: one for each column, grouped by `ColumnKind`.

    Under [missing.best-side] a column with missing rows has a second, which puts them left.
    """

    def __init__(self, sample: Sample, n_rows: int, cells: dict[int, Cells]) -> None:
        self.ranks = np.empty((len(cells), n_rows), dtype=np.int32)
        """For each column in `cells`, the rank of each row's value among the distinct values."""
        lines = []
        for source, (column, values) in enumerate(cells.items()):
            order = _sort(values, self.ranks[source])
            lines += [
                (kind, source, order) for kind in _kinds(sample, column, self.ranks[source], order)
            ]
        if self.ranks.max(initial=0) < 2**7:
            self.ranks = self.ranks.astype(np.int8)
        lines.sort(key=lambda line: line[:2])
        self.kinds = [kind for kind, _, _ in lines]
        self.missing_first = np.equal(self.kinds, ColumnKind.MISSING_FIRST.value)
        self.sources = np.array([source for _, source, _ in lines], dtype=np.intp)
        self.columns = np.array(list(cells), dtype=np.intp).take(self.sources)
        self._orders = [
            np.roll(order, np.count_nonzero(self.ranks[source] == MISSING))
            if kind == ColumnKind.MISSING_FIRST
            else order
            for kind, source, order in lines
            if kind != ColumnKind.TWO_VALUES
        ]

    @classmethod
    def of(cls, sample: Sample) -> "Lines":
        """The lines of every column, over the sample's rows."""
        rows, X = sample.rows, sample.candidate_set.X_in_order
        if not np.array_equal(rows, np.arange(sample.table.n_rows)):
            X = [cells[rows] for cells in X]
        return cls(sample, len(rows), dict(enumerate(X)))

    def by_kind(self, column: int | None = None) -> Iterator[tuple[ColumnKind, range]]:
        """The lines of one column, or of all."""
        every = range(len(self.kinds))
        lines = every if column is None else (self.columns == column).nonzero()[0].tolist()
        for kind, run in groupby(lines, self.kinds.__getitem__):
            alike = list(run)
            yield kind, range(alike[0], alike[-1] + 1)

    def root(self) -> "Layer":
        """The layer of one node that holds every row. It empties `_orders`, to save memory."""
        n_rows = self.ranks.shape[1]
        order = np.empty((len(self._orders), n_rows), dtype=np.intp)
        for line in reversed(range(len(order))):
            order[line] = self._orders.pop()
        return Layer(self, Segments(np.array([n_rows])), np.arange(n_rows), order)


class Layer:
    """`rows`, and each line of `order`, list the rows of `nodes` one node after another."""

    def __init__(self, lines: Lines, nodes: Segments, rows: Indices, order: Indices) -> None:
        self.lines = lines
        self.nodes = nodes
        self.rows = rows
        self.order = order

    def by_row(self, values: Array) -> Array:
        """Values that are in the order of `rows`, rearranged to be indexed by row number."""
        table = np.empty(self.lines.ranks.shape[1], dtype=values.dtype)
        table[self.rows] = values
        return table

    def ranks(self, block: slice) -> Array:
        """The rank of the value at each position of these lines."""
        ranks = self.lines.ranks
        return ranks.take(self.order[block] + self.lines.sources[block, None] * ranks.shape[1])

    def blocks(self, lines: range) -> Iterator[slice]:
        """These lines, a few at a time."""
        step = max(1, _BLOCK // self.nodes.total)
        return (slice(first, min(first + step, lines.stop)) for first in lines[::step])

    @property
    def is_small(self) -> bool:
        """Whether NumPy's overhead for each call would be most of the time of a search."""
        return max(len(self.lines.kinds), 1) * self.nodes.total < _BLOCK // 2

    def renumbered(self) -> "Layer":
        """A copy whose `order` has indices into its `rows`, to be `joined` with others."""
        indices = self.by_row(np.arange(self.nodes.total))
        return Layer(self.lines, self.nodes, self.rows, indices.take(self.order))

    def children(self, left: Flags, right: Flags) -> tuple[Indices, Indices]:
        """The sizes of all left children and then all right ones, and their rows in that order."""
        sizes = [self.nodes.sums(side.astype(np.intp)) for side in (left, right)]
        rows = [self.rows.compress(side) for side in (left, right)]
        return np.concatenate(sizes), np.concatenate(rows)

    def descend(self, left: Flags, right: Flags, kept: Flags) -> "Layer":
        """The next layer: the `children` that are `kept`. It reuses this layer's memory."""
        left, right = np.stack([left, right]) & self.nodes.spread(kept.reshape(2, -1))
        sizes, rows = self.children(left, right)
        nodes, labels = Segments(sizes.compress(kept)), self.by_row(left + right * np.int8(2))
        count = len(self.order)
        order = self.order.ravel()[: count * nodes.total].reshape(count, nodes.total)
        for block in self.blocks(range(count)):
            old = self.order[block]
            label = labels.take(old).ravel()
            pieces = [old.compress(label == side).reshape(len(old), -1) for side in (1, 2)]
            np.concatenate(pieces, axis=1, out=order[block])
        return Layer(self.lines, nodes, rows, order)


def joined(layers: Sequence[Layer]) -> tuple[Layer, Indices]:
    """Several `renumbered` layers as one, and which row each of its rows is a copy of."""
    rows, lines = np.concatenate([layer.rows for layer in layers]), copy.copy(layers[0].lines)
    lines.ranks = lines.ranks.take(rows, axis=1)
    parts = Segments(np.array([layer.nodes.total for layer in layers]))
    order = np.concatenate([layer.order for layer in layers], axis=1) + parts.spread(parts.starts)
    nodes = Segments(np.concatenate([layer.nodes.sizes for layer in layers]))
    return Layer(lines, nodes, np.arange(len(rows)), order), rows


def _kinds(sample: Sample, column: int, ranks: Array, order: Indices) -> list[ColumnKind]:
    """The kind of each of a column's lines. A constant column has no candidates, so no line."""
    lowest, highest = ranks[order[0]], ranks[order[-1]]
    if lowest == highest:
        return []
    if sample.candidate_set.kind(column) != "threshold":
        return [ColumnKind.LEVELS]
    if highest == 1 and _has_few_sums(sample):
        return [ColumnKind.TWO_VALUES]
    if highest != MISSING:
        return [ColumnKind.DISTINCT if highest == len(ranks) - 1 else ColumnKind.REPEATED]
    if sample.settings.missing == "surrogate":
        return [ColumnKind.PRESENT_ONLY]
    return [ColumnKind.REPEATED, ColumnKind.MISSING_FIRST]


def _has_few_sums(sample: Sample) -> bool:
    classes = max(len(target.levels) for target in sample.table.targets)
    return sample.criterion_class.form != "medians" and classes <= _FEW_CLASSES


def _sort(cells: Cells, ranks: Array) -> Indices:
    """The rows in rising order with the missing ones last. Their ranks go into `ranks`."""
    cells = np.ascontiguousarray(doubles_in_order(cells))
    with np.errstate(invalid="ignore"):
        small = cells.astype(np.uint8)
    if (small == cells).all():  # NumPy sorts these by counting.
        cells, order = small, small.argsort(kind="stable")
    else:
        order = cells.argsort()
    rising = cells.take(order)
    indices = np.zeros(len(cells), dtype=np.int32)
    np.cumsum(rising[1:] != rising[:-1], out=indices[1:])
    indices[is_missing(rising)] = MISSING
    ranks[order] = indices
    return order
