"""Rows to predict, for an implementation that does not show its tree [protocol.predictions].

The training rows alone say little, since every full tree predicts them. Trees differ between
those rows, so most queries lie near the cuts that lawful trees make.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice
from random import Random
from typing import Any

import numpy as np

from refcart.auditing.bounds.precision import as_cast, rounded
from refcart.auditing.node.thresholds import allowed_thresholds
from refcart.auditing.ties.lawful import LawfulTrees, Move
from refcart.conformance.generators.case_data import swapped
from refcart.conformance.generators.queries import Query, evenly_spaced, outside
from refcart.formats.documents import Dialect, Problem

_MOST_ROWS = 320
_MOST_CUTS = 16
_MOST_TIED_CUTS = 8
_MOST_MIXTURES = 40
_MOST_CELLS = 100_000


def prediction_queries(trees: LawfulTrees, problem: Problem, with_missing: bool) -> list[Query]:
    """All the queries for a case. The simplest come first, so that a failure is shown on those."""
    most, X = trees.root.settings.max_leaf_nodes, problem.X
    moves = list(trees.reference_moves(most))
    aimed = evenly_spaced(moves, _MOST_CUTS)
    tied = [other for move in aimed for other in trees.moves(move.at) if other not in (move, None)]
    cuts = [_Cut(move, X) for move in (*aimed, *evenly_spaced(tied, _MOST_TIED_CUTS)) if move]
    beside = (row for move in moves for row in _rows_beside(move))
    rows = [X[row] for row in sorted({*beside, *evenly_spaced(range(len(X)), _MOST_ROWS)})]
    others = chain(
        *(cut.plain() for cut in cuts),
        outside(trees.root.case.table, X[0]),
        _mixtures(problem, with_missing),
        *(cut.with_missing() for cut in cuts if with_missing),
        *(cut.close() for cut in cuts),
    )
    every = [*rows, *islice(others, _MOST_CELLS // len(X[0]))]
    cast = in_input_format(every, problem, trees.root.case.dialect)
    return [list(row) for row in dict.fromkeys(map(tuple, cast)) if {*row}.isdisjoint(_INFINITE)]


_INFINITE = (math.inf, -math.inf)


def in_input_format(queries: list[Query], problem: Problem, dialect: Dialect) -> list[Query]:
    """The queries cast to the dialect's input precision, so that a later cast changes nothing."""
    if dialect.input != "float32" or not queries:
        return queries
    cast = as_cast(np.array(queries, dtype=float), dialect.input).tolist()
    numeric = [column.kind == "numeric" for column in problem.columns]
    return [
        [b if is_number and a is not None else a for a, b, is_number in zip(*two, numeric)]  # noqa: B905
        for two in zip(queries, cast, strict=True)
    ]


def _rows_beside(move: Move) -> list[int]:
    """A row of each child; the nearest to the cut, if it is a threshold."""
    cells, (left, right) = move.at.case.seen[move.candidate.column], move.children
    low, high = left.node.rows, right.node.rows
    below, above = (np.nan_to_num(each, nan=math.inf) for each in (-cells[low], cells[high]))
    return [int(low[below.argmin()]), int(high[above.argmin()])]


class _Cut:
    """Queries that reach one split."""

    def __init__(self, move: Move, X: list[Query]) -> None:
        self._move, self._X, self._column = move, X, move.candidate.column
        self._rows = [X[row] for row in _rows_beside(move)]
        self._precision = move.at.case.dialect.input
        self._levels = move.at.case.table.columns[self._column].levels
        gap = () if self._levels else (rounded(v, self._precision) for v in move.candidate.yes)
        self._gap = [Fraction(value) for value in gap if math.isfinite(value)]

    def _at(self, values: Sequence[Any]) -> Iterator[Query]:
        return (swapped(row, self._column, value) for value in values for row in self._rows)

    def plain(self) -> Iterator[Query]:
        """Queries at each level; or at the middle and the quarters of the gap that is cut."""
        if len(self._gap) < 2:
            return self._at(evenly_spaced(self._levels, 12))
        lower, upper = self._gap
        return self._at([float(lower + (upper - lower) * k / 4) for k in (2, 1, 3)])

    def close(self) -> Iterator[Query]:
        """Queries on both sides of the threshold, just further off than rounding can move it."""
        if len(self._gap) < 2:
            return iter(())
        (lower, upper), values = self._gap, []
        for inclusive in (True, False):
            exact, allowed = allowed_thresholds(
                self._move.at, self._column, lower, upper, inclusive
            )
            values += [exact + sign * 2 * (allowed.high - allowed.low) for sign in (-1, 1)]
        return self._at([float(value) for value in values if lower < value < upper])

    def with_missing(self) -> Iterator[Query]:
        """Without the split's column, and then without each surrogate's in turn."""
        rows = [*self._at([None])]
        yield from rows
        for surrogate in (each.split for each in self._move.split.surrogates):
            j = surrogate.column
            values = [row[j] for row in self._rows]
            if not self._move.at.case.table.columns[j].levels and surrogate.threshold is not None:
                values.append(float(surrogate.threshold))
            yield from (swapped(row, j, value) for row in rows for value in values)
            rows = [swapped(row, j, None) for row in rows]
        yield from rows


def _mixtures(problem: Problem, with_missing: bool) -> Iterator[Query]:
    """Each cell is another row's, or lies midway between two rows' cells."""
    random, X = Random(0), problem.X

    def cell(j: int, share_missing: float) -> Any:
        a, b = random.choice(X)[j], random.choice(X)[j]
        if random.random() < share_missing:
            return None
        if levels := problem.columns[j].levels:
            return a if random.random() < 0.5 else random.choice(levels)
        return a if a is None or b is None or random.random() < 0.6 else a / 2 + b / 2  # type: ignore[operator]

    for k in range(min(3 * len(X), _MOST_MIXTURES)):
        share_missing = (0, 0, 0.3, 0.6)[k % 4] * with_missing
        yield [cell(j, share_missing) for j in range(len(problem.columns))]
