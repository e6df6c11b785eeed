"""The nodes of one depth, with their rows sorted by every column.

Each column is sorted once. Dividing a sorted list keeps both parts sorted.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np

from refcart.cart.fast.segments import Array, Flags, Indices, Segments
from refcart.cart.sample import Sample
from refcart.cart.table import Cells, is_missing
from refcart.exact import nearest_double

MISSING = np.iinfo(np.int32).max
"""The rank of a missing value."""

# About this many places at a time stay in the processor's cache, and repay a call to NumPy.
_BLOCK = 2**15


class Kind(IntEnum):
    """How a line is searched. Missing rows are last in it, but for MISSING_FIRST."""

    DISTINCT = 0
    REPEATED = 1
    MISSING_FIRST = 2
    PRESENT_ONLY = 3
    LEVELS = 4


class Lines:
    """The orders in which rows are scanned: one for each column, and those of a kind together.

    Under [missing.best-side] a column with missing rows has a second, which puts them left.
    """

    def __init__(self, sample: Sample, n_rows: int, cells: dict[int, Cells]) -> None:
        self.columns = np.array(list(cells), dtype=np.intp)
        self.ranks = np.empty((len(cells), n_rows), dtype=np.int32)
        """For each of `columns`, the place of each row's value among the distinct values."""
        lines = []
        for source, (column, values) in enumerate(cells.items()):
            order = _sort(values, self.ranks[source])
            lines += [
                (kind, source, order) for kind in _kinds(sample, column, self.ranks[source], order)
            ]
        lines.sort(key=lambda line: line[:2])
        self.kinds = [kind for kind, _, _ in lines]
        self.sources = np.array([source for _, source, _ in lines], dtype=np.intp)
        self.orders = [
            np.roll(order, np.count_nonzero(self.ranks[source] == MISSING))
            if kind == Kind.MISSING_FIRST
            else order
            for kind, source, order in lines
        ]

    def ranks_of(self, lines: Indices, rows: Indices) -> Array:
        return self.ranks.take(rows + self.sources[lines] * self.ranks.shape[1])

    def root(self) -> "Level":
        """The level of one node that holds every row. It takes over the orders."""
        n_rows = self.ranks.shape[1]
        order = np.empty((len(self.kinds), n_rows), dtype=np.intp)
        for line in reversed(range(len(order))):
            order[line] = self.orders.pop()
        return Level(self, Segments(np.array([n_rows])), np.arange(n_rows), order)


class Level:
    """`rows`, and each line of `order`, list the rows of `nodes` one node after another."""

    def __init__(self, lines: Lines, nodes: Segments, rows: Indices, order: Indices) -> None:
        self.lines = lines
        self.nodes = nodes
        self.rows = rows
        self.order = order

    def by_row(self, values: Array) -> Array:
        """Values in the order of `rows`, as a table to look any of those rows up in."""
        table = np.empty(self.lines.ranks.shape[1], dtype=values.dtype)
        table[self.rows] = values
        return table

    def blocks(self, kind: Kind | None = None) -> Iterator[range]:
        """The lines of one kind, or all lines, a few at a time."""
        kinds = self.lines.kinds
        lines = [line for line, own in enumerate(kinds) if kind in (None, own)]
        step = max(1, _BLOCK // self.nodes.total)
        for first in lines[::step]:
            yield range(first, min(first + step, lines[-1] + 1))

    def divide(self, parts: Sequence[Flags], sizes: Indices) -> "Level":
        """The level whose nodes are each node's rows in `parts[0]`, then those in `parts[1]`...

        `sizes` are those of the new nodes, without the empty ones. This level is used up.
        """
        nodes = Segments(sizes)
        rows = np.concatenate([self.rows.compress(part) for part in parts])
        labels = self.by_row(sum(part.view(np.int8) * (k + 1) for k, part in enumerate(parts)))  # type: ignore[arg-type]
        count = len(self.order)
        order = self.order.ravel()[: count * nodes.total].reshape(count, nodes.total)
        for block in self.blocks():
            old = self.order[block.start : block.stop].ravel()
            label = labels.take(old)
            pieces = [
                old.compress(label == k + 1).reshape(len(block), -1) for k in range(len(parts))
            ]
            np.concatenate(pieces, axis=1, out=order[block.start : block.stop])
        return Level(self.lines, nodes, rows, order)


def _kinds(sample: Sample, column: int, ranks: Array, order: Indices) -> list[Kind]:
    """A column of one value has no candidates, and so no line."""
    lowest, highest = ranks[order[0]], ranks[order[-1]]
    if lowest == highest:
        return []
    if sample.table.columns[column].kind == "categorical":
        return [Kind.LEVELS]
    if highest != MISSING:
        return [Kind.DISTINCT if highest == len(ranks) - 1 else Kind.REPEATED]
    if sample.settings.missing == "surrogate":
        return [Kind.PRESENT_ONLY]
    return [Kind.REPEATED, Kind.MISSING_FIRST]


def _sort(cells: Cells, ranks: Array) -> Indices:
    """The rows in rising order with the missing ones last. Their ranks go into `ranks`."""
    if cells.dtype == object:
        cells = _doubles_in_order(cells)
    order = cells.argsort()
    rising = cells.take(order)
    places = np.zeros(len(cells), dtype=np.int32)
    np.cumsum(rising[1:] != rising[:-1], out=places[1:])
    places[is_missing(rising)] = MISSING
    ranks[order] = places
    return order


def _doubles_in_order(cells: Cells) -> Cells:
    """Doubles that compare just as the fractions do [fast.order]."""
    values = cells.tolist()
    doubles = [value if isinstance(value, float) else nearest_double(value) for value in values]
    first = dict(zip(doubles, values, strict=True))
    if all(d != d or first[d] == value for d, value in zip(doubles, values, strict=True)):
        return np.array(doubles)
    distinct = sorted({pair for pair in zip(doubles, values, strict=True) if pair[0] == pair[0]})
    places = {value: float(place) for place, (_, value) in enumerate(distinct)}
    return np.array([places.get(value, np.nan) for value in values])
