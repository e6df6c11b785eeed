"""A file as a Table.

data = read_table("exam.csv", Layout(targets=["score"], ordered={"age": ["young", "old"]}))
data.table, data.warnings
"""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from refcart.cart.inputs import number_cells
from refcart.cart.table import Cells, Column, Label, Table, Task
from refcart.errors import InputError, unknown_name
from refcart.formats.files import read_bytes


@dataclass(frozen=True)
class Form:
    """How a file was saved. None leaves it to the file."""

    encoding: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header_line: int | None = None
    sheet: str | None = None
    missing: tuple[str, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which columns play which part. By default every other column may be split on."""

    targets: Sequence[str]
    weights: str | None = None
    folds: str | None = None
    columns: Sequence[str] | None = None
    drop: Sequence[str] = ()
    numeric: Sequence[str] = ()
    categorical: Sequence[str] = ()
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)
    drop_missing_target: bool = False


@dataclass(frozen=True)
class Data:
    table: Table
    source: str
    folds: list[Label | None] | None = None
    warnings: Sequence[str] = ()


def read_table(
    path: str | Path, layout: Layout, task: Task | None = None, form: Form | None = None
) -> Data:
    """With no `task`, a numeric target means regression."""
    names, *rows = csv.reader(read_bytes(path).decode("utf-8-sig").splitlines())

    def read(name: str, classes: bool = False) -> tuple[Column, Cells]:
        if name not in names:
            raise unknown_name("column", name, names)
        texts = [row[names.index(name)] or None for row in rows]
        labels: list[Label] = [int(t) if t.isdigit() else t for t in texts if t is not None]
        if name in layout.ordered:
            column = Column(name, "ordered", tuple(layout.ordered[name]))
        else:
            column = Column(name, "categorical", tuple(sorted(set(labels))))  # type: ignore[type-var]
            if not classes and name not in layout.categorical:
                try:
                    return Column(name), number_cells(texts)
                except InputError:
                    pass
        return column, number_cells([column.place_of(text) for text in texts])

    others = {*layout.targets, layout.weights, layout.folds, *layout.drop}
    columns, X = zip(*(read(n) for n in layout.columns or names if n not in others), strict=True)
    targets, y = zip(*(read(n, task == "classification") for n in layout.targets), strict=True)
    weights = read(layout.weights)[1] if layout.weights else None
    folds = read(layout.folds, True)[1].tolist() if layout.folds else None
    return Data(Table(columns, X, targets, y, weights), str(path), folds)


def read_like(path: str | Path, table: Table, layout: Layout, form: Form | None = None) -> Data:
    """Other rows, with the columns and classes of `table`."""
    raise InputError("Validation files are not read yet.")
