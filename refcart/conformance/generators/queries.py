"""Rows to predict. If the tree is shown, they lie on and beside its thresholds.

If it is not, the training rows say little, since every full tree predicts them. So most queries
then lie near the cuts that lawful trees make [protocol.predictions].
"""

import contextlib
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice
from random import Random
from typing import Any, TypeAlias, TypeVar

import numpy as np

from refcart.auditing.bounds.precision import as_cast, rounded
from refcart.auditing.following import Followed
from refcart.auditing.node.thresholds import allowed_thresholds
from refcart.auditing.ties.lawful import LawfulTrees, Move
from refcart.cart.splits import Split
from refcart.conformance.generators.case_data import swapped
from refcart.conformance.protocol.capabilities import FLOAT32_MAX
from refcart.data.table import Table
from refcart.errors import InputError
from refcart.exact import nearest_double
from refcart.formats.documents import Dialect, Problem

Query: TypeAlias = list[Any]
_Item = TypeVar("_Item")

_QUERIED_NODES = 5
_MOST_ROWS = 320
_MOST_CUTS = 16
_MOST_TIED_CUTS = 8
_MOST_MIXTURES = 40
_MOST_CELLS = 100_000


def queries_for(tree: Followed, X: list[Query], with_missing: bool) -> list[Query]:
    """Queries for a few splits, the root and the last among them. `X` has the rows as sent."""
    queries = [X[0], X[-1], *outside(tree.case.table, X[0])]
    for index in evenly_spaced(_reached_splits(tree), _QUERIED_NODES):
        split, row = tree.split(index), X[tree.rows(index)[-1]]
        queries += (swapped(row, split.column, value) for value in _edge_values(tree, split))
        if with_missing:
            queries += _with_missing(tree, split, row)
    return [list(row) for row in dict.fromkeys(map(tuple, queries))]


def evenly_spaced(items: Sequence[_Item], most: int) -> list[_Item]:
    """Up to `most` of the items, including the first and the last."""
    indices = np.linspace(0, len(items) - 1, min(len(items), most)).round()
    return [items[int(index)] for index in indices]


def _reached_splits(tree: Followed) -> list[int]:
    """The inner nodes that have rows. If some rows cannot be sent down, the audit will say why."""
    reached = []
    with contextlib.suppress(InputError):
        for index in tree.inner:
            if len(tree.rows(index)):
                reached.append(index)
    return reached


def outside(table: Table, row: Query) -> Iterator[Query]:
    """A row below every value of each numeric column, and one above."""
    for step, extreme in ((-1.0, np.fmin), (1.0, np.fmax)):
        ends = [float(np.nan_to_num(extreme.reduce(cells))) + step for cells in table.X]
        cells = zip(ends, table.columns, row, strict=True)
        yield [end if column.kind == "numeric" else cell for end, column, cell in cells]


def _with_missing(tree: Followed, split: Split, row: Query) -> Iterator[Query]:
    """The row without the split's column, and then without each surrogate's in turn."""
    row = swapped(row, split.column, None)
    yield row
    for each in (surrogate.split for surrogate in split.surrogates):
        yield from (swapped(row, each.column, value) for value in _edge_values(tree, each)[:3])
        row = swapped(row, each.column, None)
        yield row


def _edge_values(tree: Followed, split: Split) -> Sequence[Any]:
    """Every level; or the threshold, and its neighbours as a double and as a float32."""
    if levels := tree.case.table.columns[split.column].levels:
        return levels
    if not isinstance(split.threshold, Fraction):
        return []
    at = nearest_double(split.threshold)
    values = [at, math.nextafter(at, -math.inf), math.nextafter(at, math.inf)]
    if tree.case.dialect.input != "float32":
        return [value for value in values if math.isfinite(value)]
    if not abs(at) < FLOAT32_MAX / 2:
        return []
    ends = np.array([-math.inf, math.inf], dtype=np.float32)
    return [*values, *np.nextafter(np.float32(at), ends).tolist()]


def prediction_queries(trees: LawfulTrees, problem: Problem, with_missing: bool) -> list[Query]:
    """All the queries for a case. The simplest come first, so that a failure is shown on those."""
    most, X = trees.root.settings.max_leaf_nodes, problem.X
    moves = list(trees.reference_moves(most))
    aimed = evenly_spaced(moves, _MOST_CUTS)
    tied = [other for move in aimed for other in trees.moves(move.at) if other not in (move, None)]
    cuts = [_CutQueries(m, X) for m in (*aimed, *evenly_spaced(tied, _MOST_TIED_CUTS)) if m]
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


class _CutQueries:
    """Queries that reach one split."""

    def __init__(self, move: Move, X: list[Query]) -> None:
        self._move, self._column = move, move.candidate.column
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
