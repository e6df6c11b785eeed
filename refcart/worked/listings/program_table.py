"""The table as the listing's program used it, with terms such as `log(Salary)` [listing.terms]."""

import math
import re
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from refcart.auditing.bounds.precision import as_cast, as_given
from refcart.data.table import Cells, Column, Rows, Table, is_missing, nearest_doubles
from refcart.errors import InputError
from refcart.worked.listings.model import Listed
from refcart.worked.listings.names import column_named, name_in_r
from refcart.worked.tables import as_levels

_FUNCTIONS: dict[str, Callable[[float], float]] = {"log": math.log, "sqrt": math.sqrt}
_FACTORS = ("factor", "as.factor")
_TERM = re.compile(r"(?:([\w.]+)\( ?)?((?:[\w.]+\$)?(?:[\w.]+|`[^`]+`))(?(1) ?\))")


def table_as_seen(listed: Listed, table: Table) -> tuple[Table, Rows]:
    """That table, and the indices of its rows in the given one."""
    program = listed.program
    pairs = list(zip(table.columns, table.X, strict=True))
    if program.drops_rows:
        pairs = _predictors(listed, pairs)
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
    return _with_response(listed, table.take(rows) if program.drops_rows else table), rows


def _boolean_as_number(column: Column) -> Column:
    is_boolean = [str(level).lower() for level in column.levels] == ["false", "true"]
    return Column(column.name) if is_boolean else column


def _parts(term: str) -> tuple[str | None, str]:
    """A term's function, if it has one, and its column."""
    found = _TERM.fullmatch(term)
    if not found or found[1] not in (None, *_FUNCTIONS, *_FACTORS):
        raise InputError(
            f"The term {term} cannot be worked out: only log(), sqrt() and factor() of one column "
            "can. Make it a column of the table, and fit the tree to that."
        )
    return found[1], found[2]


def _computed(term: str, column: Column, cells: Cells) -> tuple[Column, Cells]:
    """The term's values, given its column's. They are doubles, as R's are."""
    function = _parts(term)[0]
    if function not in _FUNCTIONS:
        column, cells = as_levels(column, cells) if function else (column, cells)
        return replace(column, name=term), cells
    values = nearest_doubles(cells)
    if column.levels or (values < 0).any() or (function == "log" and (values == 0).any()):
        raise InputError(f"{term} is not a number in every row: see the column {column.name}.")
    return Column(term), np.array(list(map(_FUNCTIONS[function], values.tolist())))


def _predictors(listed: Listed, given: list[tuple[Column, Cells]]) -> list[tuple[Column, Cells]]:
    """The columns of the formula's right side.

    If no formula is shown, they are all those given, but a term that the tree splits on, such as
    `log(x)`, replaces its column.
    """
    terms, dropped, columns = listed.columns, listed.dropped, [column for column, _ in given]
    if terms is None:
        own = {column.name for column in columns}
        shown = dict.fromkeys(each.column for each in listed.conditions)
        terms = [name for name in shown if name.endswith(")") and name not in own]
        dropped = [name for term in terms if (name := _parts(term)[1]) not in shown]
        terms.append(".")
    pairs, left_out = [], {name.strip("`") for name in dropped}
    for term in terms:
        if term == ".":
            pairs += [p for p in given if not {p[0].name, name_in_r(p[0].name)} & left_out]
            continue
        function, name = _parts(term)
        pair = given[column_named(name, columns)]
        pairs.append(_computed(term, *pair) if function else pair)
    return list({pair[0].name: pair for pair in pairs}.values()) or given


def _with_response(listed: Listed, table: Table) -> Table:
    """The table with the formula's left side as its target."""
    term = listed.response or _response_by_mean(listed, table)
    if term is None or _parts(term)[0] not in _FUNCTIONS:
        return table
    target, y = _computed(term, table.targets[0], table.y[0])
    return replace(table, targets=(target,), y=[y])


def _response_by_mean(listed: Listed, table: Table) -> str | None:
    """`print` does not show the formula, but the root's mean tells if it took a log or a root."""
    mean = listed.nodes[0].value if listed.nodes and listed.program.drops_rows else None
    if mean is None or table.task != "regression" or (y := nearest_doubles(table.y[0])).min() < 0:
        return None
    weights = np.ones(len(y)) if table.weights is None else nearest_doubles(table.weights)
    options = {None: y, "sqrt": np.sqrt(y)} | ({"log": np.log(y)} if y.all() else {})
    for function, values in options.items() if weights.sum() > 0 else ():
        if mean.fit(Fraction(np.average(values, weights=weights))):
            name = table.targets[0].name
            return function and f"{function}({name if _TERM.fullmatch(name) else f'`{name}`'})"
    return None
