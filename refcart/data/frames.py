"""Lists, arrays and data frames, split into columns without changing any value."""

import math
import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from refcart import limits
from refcart.data.cells import Series
from refcart.errors import InputError, LimitError


class InputFrame(NamedTuple):
    series: list[Series]
    named: bool = False
    """Whether the names are the user's own."""

    @property
    def n_rows(self) -> int:
        return len(self.series[0].values)


def frame_of(data: Any, what: str) -> InputFrame:
    """The columns of `data`, which must be of one length. `what` names it in messages."""
    frame = _columns_of(data, what)
    if not frame.series:
        raise InputError(f"{what} has no columns.")
    first = frame.series[0]
    for series in frame.series:
        if len(series.values) != frame.n_rows:
            raise InputError(
                f"The columns of {what} differ in length: {first.name} has {frame.n_rows} rows, "
                f"and {series.name} has {len(series.values)}."
            )
    name, times = Counter(series.name for series in frame.series).most_common(1)[0]
    if times > 1:
        raise InputError(f"{what} has {times} columns named {name!r}.")
    return frame


def default_names(what: str, count: int) -> list[str]:
    return [f"{what.lower()}{j}" for j in range(count)]


def _columns_of(data: Any, what: str) -> InputFrame:
    if _library(data) == "polars" and hasattr(data, "collect"):
        raise InputError(f"{what} is a lazy frame. Call its collect() first.")
    if _library(data) in ("pandas", "polars") and not hasattr(data, "get_columns"):
        if len(data.shape) == 2:
            return _named(data.items(), what)
        named = isinstance(name := getattr(data, "name", None), str) and bool(name)
        return InputFrame([_series(str(name) if named else what.lower(), data)], named)
    if hasattr(data, "get_columns"):
        return _named(((series.name, series) for series in data.get_columns()), what)
    if hasattr(data, "to_pydict"):
        data = data.to_pydict()
    if _library(data) == "scipy":
        data = dense(data, what)
    if isinstance(data, Mapping):
        return _named(data.items(), what)
    if hasattr(data, "__array__"):
        return _of_array(data if isinstance(data, np.ma.MaskedArray) else np.asarray(data), what)
    if not _is_list(data):
        raise InputError(f"{what} must be a list, an array or a data frame, not {data!r:.60}.")
    return _of_rows(list(data), what)


def dense(matrix: Any, what: str) -> Any:
    """A SciPy sparse matrix as an array, unless that would be too large."""
    if (cells := math.prod(matrix.shape)) > limits.SPARSE_CELLS:
        raise LimitError(
            f"{what} is sparse, and made dense it has {cells:,} cells; "
            f"the limit is {limits.SPARSE_CELLS:,}."
        )
    return matrix.toarray()


def _named(columns: Iterable[tuple[Any, Any]], what: str) -> InputFrame:
    series = [
        _series(f"{what.lower()}{name}" if isinstance(name, numbers.Integral) else str(name), data)
        for name, data in columns
    ]
    return InputFrame(series, [each.name for each in series] != default_names(what, len(series)))


def _of_array(array: NDArray[Any], what: str) -> InputFrame:
    if array.dtype.names:
        return _named(((name, array[name]) for name in array.dtype.names), what)
    if array.ndim == 1 and array.dtype == object:
        return _of_rows(array.tolist(), what)
    if array.ndim == 1:
        return InputFrame([_series(what.lower(), array)])
    if array.ndim != 2:
        raise InputError(f"{what} must have 1 or 2 dimensions, not {array.ndim}.")
    return _named(enumerate(array.T), what)


def _of_rows(rows: list[Any], what: str) -> InputFrame:
    if rows and isinstance(rows[0], Mapping):
        for index, row in enumerate(rows):
            if not isinstance(row, Mapping) or row.keys() != rows[0].keys():
                raise InputError(f"Row {index + 1} of {what} does not have the keys of row 1.")
        return _named(((name, [row[name] for row in rows]) for name in rows[0]), what)
    if not rows or not _is_list(rows[0]):
        return InputFrame([_series(what.lower(), rows)])
    for index, row in enumerate(rows):
        rows[index] = row = list(row) if _is_list(row) else [row]
        if len(row) != len(rows[0]):
            raise InputError(
                f"The rows of {what} differ in length: row 1 has {len(rows[0])} values, "
                f"and row {index + 1} has {len(row)}."
            )
    return _named(enumerate(zip(*rows, strict=True)), what)


def _series(name: str, data: Any) -> Series:
    if _library(data) == "pandas":
        return _of_pandas(name, data)
    if _library(data) == "polars":
        return _of_polars(name, data)
    if isinstance(data, np.ma.MaskedArray):
        data = data.tolist()
    if not _is_list(data) or getattr(data, "ndim", 1) != 1:
        raise InputError(f"Column {name} must be a list of values, one for each row.")
    return Series(name, data if isinstance(data, np.ndarray) else _objects(data))


def _of_pandas(name: str, data: Any) -> Series:
    if isinstance(data.dtype, np.dtype):
        return Series(name, data.to_numpy())
    if data.dtype.name != "category":
        return Series(name, data.to_numpy(dtype=object))
    categorical = getattr(data, "array", data)
    levels = categorical.categories.tolist()
    values = _objects([*levels, None])[categorical.codes]
    if categorical.ordered:
        return Series(name, values, "ordered", tuple(levels))
    return Series(name, values, "categorical")


def _of_polars(name: str, data: Any) -> Series:
    kind = data.dtype.base_type().__name__
    # NumPy has no missing integer and no 128-bit one: Polars would go through floats.
    whole = data.dtype.is_integer() and not data.null_count() and "128" not in kind
    if whole or data.dtype.is_float():
        return Series(name, data.to_numpy())
    values = _objects(data.to_list())
    if kind == "Enum":
        return Series(name, values, "ordered", tuple(data.dtype.categories))
    return Series(name, values, "categorical" if kind == "Categorical" else None)


def _objects(values: Iterable[Any]) -> NDArray[np.object_]:
    return np.fromiter(values, dtype=object)


def _is_list(value: object) -> bool:
    ordered = isinstance(value, Iterable) and not isinstance(value, str | bytes | Set | Mapping)
    return ordered and getattr(value, "ndim", 1) > 0


def _library(data: object) -> str | None:
    """The library that `data` comes from. It is recognised by name, to avoid importing it."""
    homes = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    return next((name for name in ("pandas", "polars", "scipy") if name in homes), None)
