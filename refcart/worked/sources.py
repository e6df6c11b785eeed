"""The rows behind a claim: the file's table, or a small one made of counts or values."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from refcart.cart.pruning.folds import held_out_rows
from refcart.cart.sample import Sample
from refcart.data.inputs import number_cells
from refcart.data.table import Column, Label, Rows, Table, Task
from refcart.errors import InputError, unknown_name
from refcart.formats.packed import pack
from refcart.formats.records import clean
from refcart.formats.sheets import Sheet
from refcart.formats.tables import Data, Layout, ReadOptions, read_like, read_table, sheet_as_table
from refcart.worked.claims_file import ClaimsFile, Text


class Uncheckable(Exception):
    """The file does not give enough to judge the claim; the message says why."""


class Absent(Exception):
    """The claim is about something that the tree does not have, and so is wrong."""


NO_ANSWER = (InputError, Uncheckable, Absent)


class Source:
    """The table that a file names, read once for each task."""

    def __init__(self, file: ClaimsFile, folder: Path) -> None:
        self.file = file
        self.folder = folder
        self._read: dict[tuple[Task | None, bool], Data] = {}
        missing = None if file.na is None else tuple(file.na)
        self._form = ReadOptions(
            file.encoding, file.delimiter, file.decimal, file.header_line, file.sheet, missing
        )
        self._layout = Layout(
            targets=[] if file.target is None else [str(file.target)],
            weights=file.weights,
            folds=file.fold_column,
            columns=file.columns,
            drop=file.drop,
            numeric=file.as_numeric,
            categorical=file.as_categorical,
            ordered={name: list(map(str, levels)) for name, levels in file.order.items()},
            drop_missing_target=file.drop_missing_target,
        )

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(each for data in self._read.values() for each in data.warnings))

    def table(self, task: Task | None) -> Table:
        return self.data(task).table

    def data(self, task: Task | None, drop_missing_target: bool = False) -> Data:
        file, key = self.file, (task, drop_missing_target)
        layout = replace(self._layout, drop_missing_target=True) if key[1] else self._layout
        if file.data is None:
            raise InputError("There are no rows. Give counts, or data and target at the top.")
        if file.target is None:
            raise InputError("data needs a target: the column to predict.")
        if key not in self._read:
            with _options_as_keys():
                data = (
                    read_table(self.folder / file.data, layout, task, self._form)
                    if isinstance(file.data, str)
                    else sheet_as_table(_sheet_of(file.data), layout, task, self._form)
                )
            if file.classes and data.table.task == "classification":
                data = replace(data, table=_in_class_order(data.table, file.classes))
            self._read[key] = data
        return self._read[key]

    def held_out(self, sample: Sample) -> list[Rows] | Sample:
        """The rows of each fold, or the validation set."""
        file = self.file
        if sum(each is not None for each in (file.folds, file.fold_column, file.validation)) > 1:
            raise InputError("Give only one of folds, fold_column and validation.")
        if file.validation is not None:
            layout = replace(self._layout, folds=None)
            other = read_like(self.folder / file.validation, sample.table, layout, self._form)
            return sample.validation(other.table)
        folds = self.data(sample.table.task).folds if file.folds is None else file.folds
        if folds is None:
            raise Uncheckable("The folds are not known. Give fold_column, folds or validation.")
        return held_out_rows(sample, folds, file.seed, file.stratify)


def _sheet_of(columns: Mapping[str, Sequence[Text]]) -> Sheet:
    """The rows that the file itself holds, as a list for each column under [data]."""
    lengths = set(map(len, columns.values()))
    if len(lengths) != 1 or 0 in lengths:
        raise InputError("[data] needs a list for each column, all of one length.")
    cells = [pack(clean(str(cell)) for cell in each) for each in columns.values()]
    lines = list(range(1, lengths.pop() + 1))
    return Sheet("[data]", list(map(clean, columns)), cells, lines, None, [], [])


@contextmanager
def _options_as_keys() -> Iterator[None]:
    """The reader's advice names an option, and a claims file spells that as a key."""
    try:
        yield
    except InputError as error:
        keys = [name.replace("-", "_") for name in re.findall(r"(?<= )--([a-z-]+)", str(error))]
        if keys := [key for key in keys if key in ClaimsFile.__struct_fields__]:
            advice = f"In a claims file, that is the key {' or '.join(keys)}, at the top."
            raise type(error)(f"{error} {advice}") from None
        raise


def index_of(label: object, column: Column, what: str = "class") -> int:
    index = column.index_of(label)
    if index is None:
        raise unknown_name(what, label, column.levels)
    return index


def _in_class_order(table: Table, classes: Sequence[Text]) -> Table:
    target = table.targets[0]
    indices = [index_of(label, target) for label in classes]
    if sorted(indices) != list(range(len(target.levels))):
        listed = ", ".join(map(str, target.levels))
        raise InputError(f"classes must name each of these once: {listed}.")
    levels = tuple(target.levels[index] for index in indices)
    y = np.argsort(indices)[table.y[0].astype(np.intp)].astype(float)
    return replace(table, targets=(replace(target, levels=levels),), y=[y])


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


def settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {plain_value(value)}" for name, value in settings.items())


def plain_value(value: Any) -> str:
    """A key's value, without Python's quotes."""
    if isinstance(value, Mapping):
        return f"{{{settings_text(value)}}}"
    if isinstance(value, list | tuple):
        return f"({', '.join(map(plain_value, value))})"
    return str(value)
