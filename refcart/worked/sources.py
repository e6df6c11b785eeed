"""Reading the table that a claims file names or holds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from refcart.cart.pruning.folds import held_out_rows
from refcart.cart.sample import Sample
from refcart.data.table import Rows, Table, Task
from refcart.errors import InputError
from refcart.formats.records import clean, pack
from refcart.formats.sheets import Sheet
from refcart.formats.tables import (
    Data,
    Layout,
    ReadOptions,
    TableReader,
    options_in,
    read_like,
    read_table,
)
from refcart.worked.claims_file import ClaimsFile, Text
from refcart.worked.results import Uncheckable
from refcart.worked.tables import with_levels


class Source:
    """The table that a file names, read once for each task."""

    def __init__(self, file: ClaimsFile, folder: Path) -> None:
        self.file = file
        self.folder = folder
        self._read: dict[tuple[Task | None, bool], Data] = {}
        self._form = options_in(file, ReadOptions)
        targets = [] if file.target is None else [str(file.target)]
        self._layout = options_in(file, Layout, targets=targets)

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
                    else TableReader(_sheet_of(file.data), layout, self._form).data(task)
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
            other = read_like(self.folder / file.validation, sample.table, self._layout, self._form)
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
    return Sheet("[data]", list(map(clean, columns)), cells, lines)


@contextmanager
def _options_as_keys() -> Iterator[None]:
    """If an error advises a command-line option, name the claims file's key for it too."""
    try:
        yield
    except InputError as error:
        keys = [name.replace("-", "_") for name in re.findall(r"(?<= )--([a-z-]+)", str(error))]
        if keys := [key for key in keys if key in ClaimsFile.__struct_fields__]:
            advice = f"In a claims file, that is the key {' or '.join(keys)}, at the top."
            raise type(error)(f"{error} {advice}") from None
        raise


def _in_class_order(table: Table, classes: Sequence[Text]) -> Table:
    target = table.targets[0]
    indices = list(map(target.known_index, classes))
    if sorted(indices) != list(range(len(target.levels))):
        listed = ", ".join(map(str, target.levels))
        raise InputError(f"classes must name each of these once: {listed}.")
    target, y = with_levels(target, table.y[0], [target.levels[index] for index in indices])
    return replace(table, targets=(target,), y=[y])
