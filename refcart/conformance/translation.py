"""Converting the engine's tables to the reference's types, and the reference's splits back."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from refcart.cart.settings import Settings
from refcart.cart.splits import Split, Surrogate
from refcart.data.table import Cells, Column, Table
from refcart.reference import nodes, splits
from refcart.reference.interface import inputs
from refcart.reference.interface.settings import read_settings


def reference_cells(columns: Sequence[Column], cells: Sequence[Cells]) -> list[tuple[Any, ...]]:
    """An array for each column becomes a tuple for each row."""
    exact = [
        [None if cell != cell else int(cell) if column.levels else Fraction(cell) for cell in own]
        for column, own in zip(columns, cells, strict=True)
    ]
    return list(zip(*exact, strict=True))


def reference_problem(table: Table, settings: Settings) -> nodes.Problem:
    X, y = reference_cells(table.columns, table.X), reference_cells(table.targets, table.y)
    weights = [1] * len(y) if table.weights is None else table.weights.tolist()
    rows = [nodes.Row(X[i], y[i], Fraction(weights[i]), i) for i in range(len(y))]
    columns, targets = (
        [nodes.Column(column.name, column.kind, column.levels) for column in part]
        for part in (table.columns, table.targets)
    )
    return inputs.make_problem(rows, columns, targets, read_settings(settings.given()))


def engine_split(split: splits.Split) -> Split:
    surrogates = tuple(
        Surrogate(engine_split(each.split), each.agreement, each.adjusted)
        for each in split.surrogates
    )
    return replace(Split(**split._asdict()), surrogates=surrogates)
