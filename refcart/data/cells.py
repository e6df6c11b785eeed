"""One column's values as exact cells: numbers, or indices into its levels [data.exact]."""

import datetime
import math
import numbers
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from refcart.data.table import Cells, Column, Kind, Label, Rows
from refcart.errors import InputError, LimitError
from refcart.exact import to_rational
from refcart.exact.floats import is_double

Unknown: TypeAlias = Literal["missing", "class", "level"]
"""What a value that is not among the levels is: missing, or an error that uses this word."""

_WHOLE_DOUBLES = 2**53
"""Every integer below this is a double."""
_PLAIN = {int, float, bool, type(None), np.float64, np.float32, np.int64, np.int32, np.bool_}
_TIMES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64)
_MISSING_TEXTS = ("", "nan")


class _NestedValueError(InputError, TypeError):
    """A cell holds a list or a dict, for which scikit-learn's callers expect a TypeError."""


@dataclass(frozen=True)
class Distinct:
    """A column as its distinct values, so that each is read only once."""

    values: list[Any]
    inverse: Rows
    """For each row, the index of its value."""
    where: Callable[[int], str]
    """Names a row's cell, for a message."""

    @classmethod
    def of(cls, column: Sequence[Any], where: Callable[[int], str]) -> "Distinct":
        """The values are in the order in which they first occur."""
        indices = {value: index for index, value in enumerate(dict.fromkeys(column))}
        inverse = np.fromiter(map(indices.__getitem__, column), np.intp, len(column))
        return cls(list(indices), inverse, where)

    def map(self, read: Callable[[Any], Any]) -> list[Any]:
        """`read` of each value. An error's message names the first cell with that value."""
        results = []
        try:
            for value in self.values:
                results.append(read(value))
        except InputError as error:
            raise type(error)(self.about(self.inverse == len(results), error)) from None
        return results

    def per_row(self, read: Callable[[Any], Any], dtype: type = bool) -> NDArray[Any]:
        return np.array(self.map(read), dtype=dtype)[self.inverse]

    def about(self, rows: NDArray[np.bool_], problem: object) -> str:
        """A message about the first of these rows."""
        return f"{self.where(int(rows.argmax()))}: {problem}"


@dataclass(frozen=True)
class Series:
    """One column as it was given. `kind` and `order` are what its type declares, if anything.

    It is turned into cells in bulk where NumPy can, or else by distinct value.
    """

    name: str
    values: NDArray[Any]
    kind: Kind | None = None
    order: tuple[Any, ...] | None = None
    rows: Rows | None = None
    """Each value's original row, if some rows were dropped."""

    def take(self, rows: Rows) -> "Series":
        return replace(self, values=self.values[rows], rows=rows)

    def cell(self, index: int | np.intp) -> str:
        """Where a value is, for a message."""
        row = index if self.rows is None else self.rows[index]
        return f"Row {row + 1} of {self.name}"

    def numbers(self) -> Cells:
        cells = self._doubles
        if cells is None:
            return as_cells(self._distinct.map(_number))[self._distinct.inverse]
        if (infinite := np.isinf(cells)).any():
            row = infinite.argmax()
            raise InputError(f"{self.cell(row)}: {cells[row]} is not a finite number.")
        return cells

    def levels(self) -> tuple[Label, ...]:
        """The distinct labels: numbers by value, and then text by code point [data.columns]."""
        labels = set(self._labels.values) - {None}
        return tuple(sorted(labels, key=lambda label: (isinstance(label, str), label)))

    def cells(self, column: Column, unknown: Unknown = "missing") -> Cells:
        """Numbers, or each row's index in the column's levels."""
        if column.kind == "numeric":
            return self.numbers()
        strict = partial(column.known_index, what=unknown)
        find = column.index_of if unknown == "missing" else strict
        return self._labels.per_row(lambda label: None if label is None else find(label), float)

    def absent(self) -> NDArray[np.bool_]:
        doubles = self._doubles
        return self._distinct.per_row(is_absent) if doubles is None else np.isnan(doubles)

    def are_booleans(self) -> bool:
        """Whether the values are all True or False."""
        if self.values.dtype != object:
            return self.values.dtype.kind == "b"
        return all(isinstance(value, bool | np.bool_) or is_absent(value) for value in self.values)

    def are_numbers(self) -> bool:
        """Whether these are numbers, not levels. A minority of words among numbers is an error."""
        if self._doubles is not None:
            return True
        kinds = self._distinct.per_row(_classify, str)
        words, numeric = (np.count_nonzero(kinds == kind) for kind in ("word", "number"))
        if 0 < words <= numeric:
            row = (kinds == "word").argmax()
            raise InputError(
                f"{self.cell(row)} is {as_label(self.values[row])!r:.60}, among "
                "numbers. Correct it, use None if it is missing, or declare the column with "
                f"columns={{{self.name!r}: 'categorical'}}."
            )
        return not words

    @cached_property
    def _doubles(self) -> Cells | None:
        """The values as doubles, if NumPy can convert them with no loss."""
        values = self.values
        if values.dtype.kind == "f":
            return np.asarray(values, dtype=np.float64) if values.itemsize <= 8 else None
        kinds = set(map(type, values)) if values.dtype == object else None
        if kinds <= _PLAIN if kinds else values.dtype.kind in "biuO":
            with suppress(OverflowError):
                doubles = values.astype(np.float64)
                if not (np.abs(doubles) >= _WHOLE_DOUBLES).any():
                    return doubles
        return None

    @cached_property
    def _labels(self) -> Distinct:
        return replace(self._distinct, values=self._distinct.map(as_label))

    @cached_property
    def _distinct(self) -> Distinct:
        if self.values.dtype.kind in "biufmM":
            unique, inverse = np.unique(self.values, return_inverse=True)
            return Distinct(list(unique), inverse, self.cell)
        try:
            return Distinct.of(self.values.tolist(), self.cell)
        except TypeError:
            row = next(k for k, value in enumerate(self.values) if not _is_hashable(value))
            raise _NestedValueError(
                f"{self.cell(row)} is {self.values[row]!r:.60}. "
                "Each value of the argument must be a string or a number."
            ) from None


def as_cells(numbers: Sequence[Fraction | None]) -> Cells:
    """Doubles if every number is one, and otherwise Fractions. None becomes NaN."""
    doubles = all(number is None or is_double(number) for number in numbers)
    cells = (math.nan if number is None else number for number in numbers)
    return np.fromiter(cells, np.float64 if doubles else object, len(numbers))


def as_label(value: Any) -> Label | None:
    """Text and numbers as they are, and anything else, such as a date or an interval, as text."""
    if is_absent(value):
        return None
    if isinstance(value, np.generic) and not isinstance(value, _TIMES):
        value = value.item()
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, str | int):
        return value
    if isinstance(value, _TIMES) or not isinstance(value, numbers.Real | Decimal):
        return str(value)
    number = to_rational(value)
    return value if isinstance(value, float) else number


def _number(value: Any) -> Fraction | None:
    if is_absent(value) or (isinstance(value, str) and value.strip().lower() in _MISSING_TEXTS):
        return None
    if isinstance(value, _TIMES):
        raise InputError(
            f"{value} is a date or a time. Turn the column into numbers, or make it categorical."
        )
    return to_rational(as_label(value) if isinstance(value, np.bool_ | bytes) else value)


def _classify(value: Any) -> Literal["missing", "number", "word"]:
    if isinstance(value, (*_TIMES, numbers.Number)) and not is_absent(value):
        return "number"
    try:
        return "missing" if _number(value) is None else "number"
    except LimitError:
        return "number"
    except InputError:
        return "word"


def is_absent(value: Any) -> bool:
    """None, NaN, NaT or pandas' NA. That one is found by its type, since `NA != NA` is NA."""
    if isinstance(value, float | np.generic | Decimal | datetime.datetime):
        return bool(value != value)
    return value is None or type(value).__name__ == "NAType"


def _is_hashable(value: object) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True
