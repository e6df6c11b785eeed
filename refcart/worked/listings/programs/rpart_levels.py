"""Guessing the order of levels that `splits as LRL` refers to [listing.rpart-summary]."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, permutations

from refcart.data.table import Label, Table
from refcart.worked.levels import with_levels
from refcart.worked.listings.model import Listed, TableView
from refcart.worked.listings.names import column_named

_MOST_LEVELS_TO_PERMUTE = 4
_MOST_PLACEMENTS = 24


def views(listed: Listed, table: Table, wrong_subjects: str) -> Iterator[TableView]:
    """R sorts a factor's levels, unless it was given their order. So that is the first guess."""
    names = {each.column for each in listed.conditions if each.is_of_levels}
    by_column = {column_named(name, table.columns): name for name in sorted(names)}
    sorted_orders = {
        j: _sorted_orders(listed, name, table.columns[j].levels)
        for j, name in by_column.items()
        if table.columns[j].kind == "categorical"
    }
    for j, orders in sorted_orders.items():
        table = _with_order(table, j, orders[0])
    yield TableView(table)
    for j in (j for j in sorted_orders if by_column[j] in wrong_subjects):
        yield from (TableView(_with_order(table, j, order)) for order in sorted_orders[j][1:])
        name, levels = table.columns[j].name, table.columns[j].levels
        as_met = [*(levels[int(cell)] for cell in table.X[j] if cell == cell), *levels]
        orders = [sorted(levels, key=str), list(dict.fromkeys(as_met))]
        if len(levels) <= _MOST_LEVELS_TO_PERMUTE:
            orders = list(map(list, permutations(levels)))[1:]
        for order in orders:
            assumed = {f"levels of {name}": ", ".join(map(str, order))}
            yield TableView(_with_order(table, j, order), assumed)


def _sorted_orders(listed: Listed, name: str, levels: Sequence[Label]) -> list[list[Label]]:
    """The sorted levels, with each placement of the levels that R's factor has and no row has.

    Such a level is a dash in every split of the column.
    """
    if all(isinstance(level, str) for level in levels):
        levels = sorted(levels, key=lambda level: str(level).casefold())
    marks = [each.operand for each in listed.conditions if each.column == name]
    dashes = [k for k, own in enumerate(zip(*marks, strict=False)) if set(own) == {"-"}]
    orders = []
    for absent in islice(
        combinations(dashes, max(0, len(marks[0]) - len(levels))), _MOST_PLACEMENTS
    ):
        orders.append(order := list(levels))
        for k in absent:
            order.insert(k, f"(absent {k + 1})")
    return orders or [list(levels)]


def _with_order(table: Table, j: int, levels: Sequence[Label]) -> Table:
    columns, X = list(table.columns), list(table.X)
    columns[j], X[j] = with_levels(columns[j], X[j], levels)
    return replace(table, columns=tuple(columns), X=X)
