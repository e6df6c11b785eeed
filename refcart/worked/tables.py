"""Making and changing tables: from class counts or values, and with other levels."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from refcart.cart.sample import Sample
from refcart.data.inputs import number_cells
from refcart.data.table import Cells, Column, Label, Rows, Table, is_missing, nearest_doubles
from refcart.errors import InputError
from refcart.worked.results import Uncheckable


def table_of_counts(groups: Sequence[Sequence[Fraction]], classes: Sequence[Label] | None) -> Table:
    """One weighted row for each group and class. The only column is the group's index."""
    width = len(classes or groups[0])
    if not width or any(len(group) != width for group in groups):
        raise InputError("counts needs one number for each class, and as many in every list.")
    if any(count < 0 for group in groups for count in group):
        raise InputError("counts must be 0 or more.")
    if not any(map(any, groups)):
        raise Uncheckable("The node is empty.")
    target = Column("class", "categorical", tuple(classes or range(1, width + 1)))
    indices = np.repeat(np.arange(len(groups), dtype=float), width)
    y = np.tile(np.arange(width, dtype=float), len(groups))
    weights = number_cells([count for group in groups for count in group])
    return Table((Column("group"),), [indices], (target,), [y], weights)


def table_of_values(groups: Sequence[Sequence[Fraction]]) -> Table:
    """One row for each target value. The only column is the group's index."""
    if not any(groups):
        raise Uncheckable("The node is empty.")
    indices = np.repeat(np.arange(len(groups), dtype=float), [len(group) for group in groups])
    y = number_cells([value for group in groups for value in group])
    return Table((Column("group"),), [indices], (Column("y"),), [y])


def rows_of_groups(sample: Sample, count: int) -> list[Rows]:
    indices = sample.table.X[0][sample.rows]
    return [sample.rows[indices == index] for index in range(count)]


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
