"""The data: columns, targets and weights, all exact [data.exact] [data.columns]."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import gcd, lcm
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from refcart import limits
from refcart.data.decimals import Decimals
from refcart.errors import InputError, LimitError, unknown_name
from refcart.exact import nearest_double, to_rational

Kind: TypeAlias = Literal["numeric", "ordered", "categorical"]
Task: TypeAlias = Literal["classification", "regression"]
Label: TypeAlias = str | int | float | Fraction
"""A class or a level."""
Rows: TypeAlias = NDArray[np.intp]
"""Indices of rows in a table."""
Cells: TypeAlias = NDArray[Any]
"""Exact numbers: float64 where each is a double, else Fraction objects. NaN is missing.

A file's column of decimals is a `Decimals`, which acts as an array of Fractions.
A level or a class is stored as its index in the column's `levels`.
"""


@dataclass(frozen=True)
class Column:
    """A column's name, kind and levels. A target's levels are its classes."""

    name: str
    kind: Kind = "numeric"
    levels: tuple[Label, ...] = ()

    def index_of(self, label: object) -> int | None:
        """The index of a level, which may be given as its text: `3`, `3.0` and `"3"` are one."""
        index = self._indices.get(label)
        return self._indices.get(_label_key(label)) if index is None else index

    def known_index(self, label: object, what: str = "class") -> int:
        """`index_of`, or an error in which `what` names the unknown label."""
        if (index := self.index_of(label)) is None:
            raise unknown_name(what, label, self.levels)
        return index

    @cached_property
    def _indices(self) -> dict[object, int]:
        indices: dict[object, int] = {_label_key(each): k for k, each in enumerate(self.levels)}
        return indices | {level: k for k, level in enumerate(self.levels)}


def _label_key(label: object) -> tuple[object]:
    if str(label).lower() in ("true", "false"):
        return (str(label).lower(),)
    try:
        return (nearest_double(number) if (number := to_rational(label)) % 1 else number,)
    except InputError:
        return (str(label),)


@dataclass(frozen=True, eq=False)
class Table:
    """`X[j]` holds column j, and `y[k]` holds output k."""

    columns: tuple[Column, ...]
    X: Sequence[Cells]
    targets: tuple[Column, ...]
    y: Sequence[Cells]
    weights: Cells | None = None

    @property
    def n_rows(self) -> int:
        return len(self.y[0])

    @property
    def task(self) -> Task:
        return "regression" if self.targets[0].kind == "numeric" else "classification"

    @cached_property
    def X_in_order(self) -> list[Cells]:
        """`doubles_in_order` of each column, cached because every fold of a fit needs it."""
        return [doubles_in_order(cells) for cells in self.X]

    def take(self, rows: Rows) -> "Table":
        """The table of just these rows, with the same levels and classes."""
        weights = None if self.weights is None else self.weights[rows]
        X, y = [cells[rows] for cells in self.X], [cells[rows] for cells in self.y]
        return Table(self.columns, X, self.targets, y, weights)


def is_missing(cells: Cells) -> NDArray[np.bool_]:
    missing: NDArray[np.bool_] = cells != cells
    return missing


def nearest_doubles(cells: Cells) -> Cells:
    if isinstance(cells, Decimals):
        return cells.doubles
    if cells.dtype != object:
        return cells
    return np.array([cell if isinstance(cell, float) else nearest_double(cell) for cell in cells])


def doubles_in_order(cells: Cells) -> Cells:
    """Doubles that sort in exactly the same order as the cells [fast.order]."""
    if cells.dtype != object or isinstance(cells, Decimals):
        return nearest_doubles(cells)
    values, doubles = cells.tolist(), nearest_doubles(cells).tolist()
    first = dict(zip(doubles, values, strict=True))
    pairs = list(zip(doubles, values, strict=True))
    if all(d != d or first[d] is value or first[d] == value for d, value in pairs):
        return np.array(doubles)
    distinct = sorted({pair for pair in pairs if pair[0] == pair[0]})
    indices = {value: float(index) for index, (_, value) in enumerate(distinct)}
    return np.array([indices.get(value, np.nan) for value in values])


def as_integers(cells: Cells, what: str) -> tuple[NDArray[np.object_], Fraction]:
    """Python integers and a unit, such that each cell is its integer times the unit."""
    if isinstance(cells, Decimals) and cells.scale:
        integers, scale = cells.integers(), cells.scale
        common = gcd(int(np.gcd.reduce(integers)), scale)
        return (integers // common).astype(object), Fraction(common, scale)
    if cells.dtype == object:
        return over_common_denominator(cells.tolist(), what)
    fractions, exponents = np.frexp(cells)
    mantissas = np.ldexp(fractions, 53).astype(np.int64)
    if not mantissas.any():
        return mantissas.astype(object), Fraction(1)
    spare = np.maximum(np.frexp(mantissas & -mantissas)[1] - 1, 0)
    exponents = exponents + spare - 53
    lowest = int(exponents[mantissas != 0].min())
    shifts = np.maximum(exponents - lowest, 0)
    return (mantissas >> spare).astype(object) << shifts.astype(object), Fraction(2) ** lowest


def over_common_denominator(
    values: Sequence[Fraction], what: str
) -> tuple[NDArray[np.object_], Fraction]:
    denominator = 1
    for each in {value.denominator for value in values}:
        denominator = lcm(denominator, each)
        if denominator.bit_length() > limits.COMMON_DENOMINATOR_BITS:
            raise LimitError(
                f"The common denominator of the {what} is longer than the limit of "
                f"{limits.COMMON_DENOMINATOR_BITS:,} bits. Write them as decimals."
            )
    integers = [value.numerator * (denominator // value.denominator) for value in values]
    return np.array(integers, dtype=object), Fraction(1, denominator)
