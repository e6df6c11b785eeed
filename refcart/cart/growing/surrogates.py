"""Surrogate splits: those on other columns that agree best with a split [missing.surrogate]."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from refcart.cart.candidate_set import Cell
from refcart.cart.sample import Sample
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Side, Sides, Split, Surrogate
from refcart.data.table import Cells, Rows


class _Value(NamedTuple):
    """The rows with one value of the other column, by where the node's own split sends them."""

    cell: Cell
    n: int
    left: int
    right: int


class SurrogateFinder:
    """Finds the surrogates of one split, by their agreement on the rows that have its column."""

    def __init__(
        self, sample: Sample, rows: Rows, split: Split, X: Sequence[Cells] | None = None
    ) -> None:
        """`X` may stand in for the table's columns."""
        self._X = sample.candidate_set.X if X is None else X
        self._sample = sample
        self._rows = rows
        self._split = split
        self.sides: Sides = split.answers(self._X[split.column][rows])
        self._weights = sample.weights[rows]
        self.left: int = self._weights[self.sides == LEFT].sum()
        self.right: int = self._weights[self.sides == RIGHT].sum()

    @property
    def majority(self) -> Side:
        """[missing.majority]"""
        return "left" if self.left >= self.right else "right"

    @property
    def majority_share(self) -> Fraction:
        return Fraction(max(self.left, self.right), self.left + self.right)

    def measure(self, other: Split) -> Surrogate:
        answers = other.answers(self._X[other.column][self._rows])
        agreeing = self._weights[(answers == self.sides) & (answers != UNKNOWN)].sum()
        return self._surrogate(other, agreeing)

    def _surrogate(self, other: Split, agreeing: int) -> Surrogate:
        total, larger = self.left + self.right, max(self.left, self.right)
        return Surrogate(
            other, Fraction(agreeing, total), Fraction(agreeing - larger, total - larger)
        )

    def best_on(self, column: int) -> Surrogate | None:
        """The column's best surrogate, if it beats sending every row with the majority."""
        categorical = self._sample.candidate_set.kind(column) != "threshold"
        options = self._by_level(column) if categorical else self._cuts(column)
        best = max(options, key=lambda option: option[0], default=None)
        if best is None or best[0] <= max(self.left, self.right):
            return None
        return self._surrogate(best[1], best[0])

    @cached_property
    def ranked(self) -> list[Surrogate]:
        """Every column's surrogate, the greatest agreement first, then the lowest column."""
        others = (j for j in range(len(self._sample.table.columns)) if j != self._split.column)
        found = [surrogate for j in others if (surrogate := self.best_on(j))]
        return sorted(found, key=lambda surrogate: -surrogate.agreement)

    @cached_property
    def with_surrogates(self) -> Split:
        """The split, with the surrogates that route the rows that lack its column."""
        kept = self.ranked[: self._sample.settings.max_surrogates]
        return replace(self._split, surrogates=tuple(kept), missing=self.majority)

    def values(self, column: int) -> list[_Value]:
        totals: dict[Cell, list[int]] = {}
        cells = self._X[column][self._rows].tolist()
        for cell, side, weight in zip(cells, self.sides.tolist(), self._weights, strict=True):
            if cell == cell:
                total = totals.setdefault(cell, [0, 0, 0])
                if side != UNKNOWN:
                    total[0] += 1
                    total[1 + side] += weight
        return [_Value(cell, *totals[cell]) for cell in sorted(totals)]

    def agreements(self, column: int) -> Iterator[tuple[Cell, Cell, int, int]]:
        """The values beside each cut, and the weight that agrees with `<=` there and with `>`."""
        least, values = self._sample.settings.min_samples_surrogate, self.values(column)
        n, rights = sum(v.n for v in values), sum(v.right for v in values)
        weight = rights + sum(v.left for v in values)
        below, agreeing = 0, rights
        for value, following in pairwise(values):
            below += value.n
            agreeing += value.left - value.right
            if least <= below <= n - least:
                yield value.cell, following.cell, agreeing, weight - agreeing

    def _cuts(self, column: int) -> Iterator[tuple[int, Split]]:
        """Each cut whose agreeing weight is greater than that of every earlier cut."""
        record = 0
        for lower, upper, agreeing, opposite in self.agreements(column):
            if max(agreeing, opposite) > record:
                record = max(agreeing, opposite)
                threshold = self._sample.candidate_set.threshold(column, lower, upper)
                yield record, Split(column, "<=" if agreeing == record else ">", threshold)

    def _by_level(self, column: int) -> Iterator[tuple[int, Split]]:
        values = self.values(column)
        sent: dict[Side, list[_Value]] = {"left": [], "right": []}
        for value in values:
            if value.n:
                heavier: Side = "left" if value.left > value.right else "right"
                sent[self.majority if value.left == value.right else heavier].append(value)
        least = self._sample.settings.min_samples_surrogate
        if all(sum(value.n for value in side) >= least for side in sent.values()):
            yes, no = (frozenset(int(value.cell) for value in side) for side in sent.values())
            yield sum(max(v.left, v.right) for v in values), Split(column, "in", None, yes, no)


def with_surrogates(sample: Sample, rows: Rows, split: Split) -> Split:
    return SurrogateFinder(sample, rows, split).with_surrogates
