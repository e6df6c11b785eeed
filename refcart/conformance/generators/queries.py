"""Rows to predict, on and beside the thresholds of the tree that an implementation returned."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, TypeAlias, TypeVar

import numpy as np

from refcart.auditing.following import Followed
from refcart.cart.splits import Split
from refcart.conformance.generators.case_data import swapped
from refcart.conformance.protocol.capabilities import FLOAT32_MAX
from refcart.data.table import Table
from refcart.errors import InputError
from refcart.exact import nearest_double

Query: TypeAlias = list[Any]
_Item = TypeVar("_Item")

_QUERIED_NODES = 5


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
        for index in tree.order:
            if tree.shape[index] and len(tree.rows(index)):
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
