"""A grown tree as a few arrays. Each Node is made when it is first asked for."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, get_args, overload

import numpy as np

from refcart.cart.fast.branches import Branches
from refcart.cart.fast.search import question
from refcart.cart.fast.segments import Indices
from refcart.cart.fast.summaries import summaries_of
from refcart.cart.fast.targets import Targets
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.sample import Sample
from refcart.cart.splits import Side, Split
from refcart.cart.tree import LazyNodes, Node, Stop, Summary
from refcart.collector import collector_paused
from refcart.exact import Exact

REASONS: tuple[Stop | None, ...] = (None, *get_args(Stop))
MISSING_SIDES: tuple[Side | None, ...] = (None, "left", "right")


class NodeArrays(NamedTuple):
    """A node's rows are `size` entries, from `start` on, in the list of all leaves' rows."""

    start: Indices
    size: Indices
    depth: Indices
    stop: Indices
    """An index into REASONS, so 0 for a node that is split."""
    column: Indices
    left: Indices
    right: Indices
    lower: Indices
    upper: Indices
    """The rows of the table on either side of a threshold; -1 if only missing rows are above it."""
    missing: Indices
    """An index into MISSING_SIDES."""
    tied: Indices
    """1 where another split was exactly as good."""

    def in_preorder(self, kept: Indices) -> "NodeArrays":
        order = kept.take(np.lexsort((self.depth.take(kept), self.start.take(kept))))
        indices = np.zeros(len(self.start), dtype=np.intp)
        indices[order] = np.arange(len(order))
        fields = NodeArrays(*(field.take(order) for field in self))
        return fields._replace(left=indices.take(fields.left), right=indices.take(fields.right))


class GrownNodes(LazyNodes):
    def __init__(
        self,
        targets: Targets,
        records: NodeArrays,
        rows: Indices,
        finder: Callable[[Indices, Split], SurrogateFinder] | None,
    ) -> None:
        self._targets = targets
        self._sample = targets.sample
        self._records = records
        self._rows = rows
        self._finder = finder
        self._made: list[Node | None] = [None] * len(records.start)

    def depth(self) -> int:
        return int(self._records.depth.max())

    def shape(self) -> list[tuple[int, int] | None]:
        records = self._records
        nodes = zip(
            records.stop.tolist(), records.left.tolist(), records.right.tolist(), strict=True
        )
        return [None if stop else (left, right) for stop, left, right in nodes]

    def prune_risks(self) -> Sequence[Exact]:
        if self._sample.pruning is self._sample:
            return self._branches.risks()
        return self._measured_by(Targets(self._sample.pruning, self._sample.rows)).risks()

    def in_bulk(self, attribute: str) -> Iterable[Any] | None:
        records = self._records
        if attribute == "n":
            return records.size.tolist()  # type: ignore[no-any-return]
        if attribute == "is_tied":
            return ((records.tied > 0) & (records.stop == 0)).tolist()  # type: ignore[no-any-return]
        branches = self._branches
        if not branches.is_squared_error or len(branches.means) > 1 or self._finder:
            return None
        ways: dict[str, Callable[[], Iterable[Any]]] = {
            "split": self._splits,
            "stop": lambda: [REASONS[stop] for stop in records.stop.tolist()],
            "weight": lambda: branches.weights,
            "value": lambda: branches.means[0],
            "shares": lambda: [None] * len(self),
            "impurity": lambda: branches.variances,
            "risk": branches.risks,
        }
        return ways[attribute]() if attribute in ways else None

    def _measured_by(self, targets: Targets) -> Branches:
        return Branches(targets, self._rows, self._records.start, self._records.size)

    @cached_property
    def _branches(self) -> Branches:
        return self._measured_by(self._targets)

    @cached_property
    def _summary(self) -> Callable[[int], Summary]:
        return summaries_of(self._branches)

    def __len__(self) -> int:
        return len(self._made)

    @overload
    def __getitem__(self, index: int) -> Node: ...
    @overload
    def __getitem__(self, index: slice) -> list[Node]: ...
    def __getitem__(self, index: int | slice) -> Node | list[Node]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        return self._made[index] or self._make(index % len(self), self._split(index))

    def __iter__(self) -> Iterator[Node]:
        if not (self._finder or all(self._made)):  # No surrogates are found twice.
            with collector_paused():
                for index, split in enumerate(self._splits()):
                    if self._made[index] is None:
                        self._make(index, split)
        return (node or self[index] for index, node in enumerate(self._made))

    def _make(self, index: int, split: Split | None) -> Node:
        records, summary = self._records, self._summary(index)
        depth = records.depth.item(index)
        if split is None:
            node = Node(summary, depth, None, None, None, REASONS[records.stop.item(index)])
        else:
            left, right = records.left.item(index), records.right.item(index)
            node = Node(summary, depth, split, left, right, None, records.tied.item(index) > 0)
        self._made[index] = node
        return node

    def _split(self, index: int) -> Split | None:
        records, source = self._records, self._sample.candidate_set
        if records.stop[index]:
            return None
        column, rows = (
            records.column.item(index),
            self._rows[records.start[index] :][: records.size[index]],
        )
        if source.kind(column) == "threshold":
            (split,) = self._at_thresholds(column, np.array([index]))
        else:
            count = records.size[records.left[index]]
            split = split_between(self._sample, column, rows[:count], rows[count:])
        return self._finder(rows, split).with_surrogates if self._finder else split

    def _splits(self) -> Iterator[Split | None]:
        """The split of every node. Thresholds are quickest to make a column at a time."""
        columns = np.where(self._records.stop, -1, self._records.column)
        by_column = {
            column: self._at_thresholds(column, (columns == column).nonzero()[0])
            for column in np.intersect1d(columns, self._targets.threshold_columns).tolist()
        }
        for index, column in enumerate(columns.tolist()):
            own = by_column.get(column)
            yield next(own) if own else None if column < 0 else self._split(index)

    def _at_thresholds(self, column: int, nodes: Indices) -> Iterator[Split]:
        records, source = self._records, self._sample.candidate_set
        cells, rows = source.X[column], records.upper[nodes]
        neighbours = zip(cells[records.lower[nodes]].tolist(), cells[rows].tolist(), strict=True)
        sides = zip(rows.tolist(), records.missing[nodes].tolist(), strict=True)
        for (lower, upper), (row, missing) in zip(neighbours, sides, strict=True):
            between = lower, math.inf if row < 0 else upper
            yield source.split(column, between, None, MISSING_SIDES[missing])


def split_between(sample: Sample, column: int, left: Indices, right: Indices) -> Split:
    """The split on this column that has these children, given as indices into `sample.rows`."""
    source, cells = sample.candidate_set, sample.candidate_set.X[column]
    sides = (cells[sample.rows[side]] for side in (left, right))
    return source.split(column, *question(source.kind(column) != "threshold", *sides))
