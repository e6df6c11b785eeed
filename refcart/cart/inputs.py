"""Lists, arrays and data frames as a Table."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from refcart.cart.table import Cells, Column, Kind, Label, Table, Task, is_missing
from refcart.errors import InputError
from refcart.exact import to_rational
from refcart.exact.floats import is_double

ColumnTypes: TypeAlias = Mapping[str | int, Kind | Sequence[Label]]
"""For a column's name or place: its kind, or its levels in order."""


def build_table(
    X: Any,
    y: Any,
    weights: Any = None,
    task: Task | None = None,
    columns: ColumnTypes | None = None,
    drop_missing_target: bool = False,
) -> tuple[Table, Sequence[bool] | None]:
    """The table, and which rows it kept if some had no target."""
    types = columns or {}
    read = [
        _read(name, values, types.get(name, types.get(j)))
        for j, (name, values) in enumerate(_named_columns(X, "x"))
    ]
    kind: Kind | None = (
        None if task is None else "numeric" if task == "regression" else "categorical"
    )
    outputs = [_read(name, values, kind) for name, values in _named_columns(y, "y")]
    table = Table(
        tuple(column for column, _ in read),
        [cells for _, cells in read],
        tuple(column for column, _ in outputs),
        [cells for _, cells in outputs],
        None if weights is None else number_cells(weights),
    )
    missing = np.any([is_missing(cells) for cells in table.y], axis=0)
    if not missing.any():
        return table, None
    if not drop_missing_target:
        raise InputError(f"Row {missing.argmax() + 1} has no target.")
    return table.take(np.flatnonzero(~missing)), (~missing).tolist()


def table_like(table: Table, X: Any, y: Any, weights: Any = None) -> Table:
    """Other rows, with the columns and classes of `table`."""
    cells = None if weights is None else number_cells(weights)
    X, y = cells_for(table.columns, X)[0], cells_for(table.targets, y)[0]
    return Table(table.columns, X, table.targets, y, cells)


def cells_for(columns: Sequence[Column], X: Any) -> tuple[list[Cells], int]:
    """New rows as cells of these columns, and how many there are. An unknown level is missing."""
    given = [values for _, values in _named_columns(X, "x")]
    return [_cells(*pair) for pair in zip(columns, given, strict=True)], len(given[0])


def number_cells(values: Any) -> Cells:
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        return np.asarray(values, dtype=np.float64)
    numbers = [math.nan if v is None or v != v else to_rational(v) for v in values]
    doubles = all(isinstance(n, float) or is_double(n) for n in numbers)
    return np.array(numbers, dtype=np.float64 if doubles else object)


def _named_columns(data: Any, prefix: str) -> list[tuple[str, Any]]:
    if hasattr(data, "columns"):
        return [(str(name), data[name].to_list()) for name in data.columns]
    array = data if isinstance(data, np.ndarray) else np.array(list(data), dtype=object)
    if array.ndim == 1:
        return [(prefix, array)]
    return [(f"{prefix}{j}", array[:, j]) for j in range(array.shape[1])]


def _read(name: str, values: Any, kind: Kind | Sequence[Label] | None) -> tuple[Column, Cells]:
    if kind is None:
        kind = "categorical" if any(isinstance(v, str) for v in values[:100]) else "numeric"
    if not isinstance(kind, str):
        column = Column(name, "ordered", tuple(kind))
    elif kind == "numeric":
        column = Column(name)
    else:
        labels = values.tolist() if isinstance(values, np.ndarray) else values
        column = Column(name, kind, tuple(sorted({v for v in labels if v is not None and v == v})))  # type: ignore[arg-type]
    return column, _cells(column, values)


def _cells(column: Column, values: Any) -> Cells:
    if column.kind == "numeric":
        return number_cells(values)
    return np.array([column.place_of(value) for value in values], dtype=np.float64)
