"""The table as the listing's program used it: its rows, its columns and their types."""

from dataclasses import replace

import numpy as np

from refcart.auditing.bounds.precision import as_cast, as_given
from refcart.data.table import Column, Rows, Table, is_missing
from refcart.errors import InputError
from refcart.worked.levels import as_levels
from refcart.worked.listings import r_formula
from refcart.worked.listings.model import Listed
from refcart.worked.listings.names import column_named


def table_as_seen(listed: Listed, table: Table) -> tuple[Table, Rows]:
    """That table, and the indices of its rows in the given one."""
    program = listed.program
    pairs = list(zip(table.columns, table.X, strict=True))
    if program.drops_rows:
        pairs = r_formula.predictors(listed, pairs)
    if program.numbers_only:
        pairs = [(_boolean_as_number(column), cells) for column, cells in pairs]
        pairs = [(Column(c.name), cells) for c, cells in pairs if c.kind != "categorical"]
        if not pairs:
            raise InputError(
                f"{program.name} splits numbers only. Give the table as it was encoded."
            )
    columns = [column for column, _ in pairs]
    of_levels = {column_named(c.column, columns) for c in listed.conditions if c.is_of_levels}
    for j, (column, cells) in enumerate(pairs):
        if program.dialect.input == "float32":
            cells = as_cast(as_given(cells, "float64"), "float32")
        is_factor = j in of_levels or "factor(" in column.name
        pairs[j] = as_levels(column, cells) if is_factor else (_boolean_as_number(column), cells)
    table = replace(table, columns=tuple(c for c, _ in pairs), X=[cells for _, cells in pairs])
    gaps, rows = np.array([is_missing(cells) for cells in table.X]), np.arange(table.n_rows)
    if program.drops_rows:
        rows = rows[~(gaps.all(axis=0) if program.drops_rows == "empty rows" else gaps.any(axis=0))]
    if not len(rows):
        raise InputError(f"Every row has missing values, and {program.name} leaves such rows out.")
    return r_formula.with_response(listed, table.take(rows) if program.drops_rows else table), rows


def _boolean_as_number(column: Column) -> Column:
    is_boolean = [str(level).lower() for level in column.levels] == ["false", "true"]
    return Column(column.name) if is_boolean else column
