"""Finding a level of a column, and changing the column's levels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from refcart.data.table import Cells, Column, Label, is_missing, nearest_doubles
from refcart.errors import unknown_name


def index_of(label: object, column: Column, what: str = "class") -> int:
    """The index of a level or class. `what` names it in the error, if it is unknown."""
    index = column.index_of(label)
    if index is None:
        raise unknown_name(what, label, column.levels)
    return index


def with_levels(column: Column, cells: Cells, levels: Sequence[Label]) -> tuple[Column, Cells]:
    """The same values, with the levels in this order. It may have levels that no row has."""
    new = {level: k for k, level in enumerate(levels)}
    indices = np.array([*map(new.get, column.levels), np.nan], dtype=float)
    return replace(column, levels=tuple(levels)), indices[
        np.nan_to_num(cells, nan=-1).astype(np.intp)
    ]


def as_levels(column: Column, cells: Cells) -> tuple[Column, Cells]:
    """The column as a categorical one, with a level for each distinct number."""
    if column.levels:
        return column, cells
    values = nearest_doubles(cells)
    distinct = np.unique(values[~is_missing(values)])
    indices = np.where(is_missing(values), np.nan, np.searchsorted(distinct, values))
    levels = tuple(int(value) if value.is_integer() else value for value in distinct.tolist())
    return Column(column.name, "categorical", levels), indices
