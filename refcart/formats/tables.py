"""A file as a Table: the role and the kind of each column (docs/tables.md).

data = read_table("exam.csv", Layout(targets=["score"], order={"age": ["young", "old"]}))
data.table, data.warnings
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from refcart.data.cells import Unknown
from refcart.data.inputs import has_default_names
from refcart.data.table import Cells, Column, Label, Table, Task, is_missing, nearest_doubles
from refcart.errors import InputError
from refcart.formats.records import clean
from refcart.formats.sheets import Sheet, read_sheet
from refcart.formats.table_files import ReadOptions as ReadOptions
from refcart.formats.table_warnings import (
    fraction_warnings,
    level_warnings,
    row_warnings,
    spelling_warnings,
    thousands_warnings,
)
from refcart.formats.text_column import TextColumn, decimal_mark

_R_WEIGHTS = "(weights)"
"""What R calls the weights in a model frame."""
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The role of each column. By default, any column without another role may be split on.

    An entry of `columns`, `drop`, `as_numeric` or `as_categorical` may be names with commas.
    """

    targets: Sequence[str] = ()
    weights: str | None = None
    fold_column: str | None = None
    columns: Sequence[str] | None = None
    drop: Sequence[str] = ()
    as_numeric: Sequence[str] = ()
    as_categorical: Sequence[str] = ()
    order: Mapping[str, Sequence[Label]] = field(default_factory=dict)
    drop_missing_target: bool = False
    known_columns: Sequence[Column] | None = None
    """A tree's columns: the file's are chosen, ordered and read to match. Levels are optional."""
    known_targets: Sequence[Column] | None = None
    unknown_is_missing: bool = False
    """Whether a value that is not among a known column's levels is missing, and not an error."""


_Options = TypeVar("_Options", Layout, ReadOptions)


def options_in(given: object, kind: type[_Options], **overrides: Any) -> _Options:
    """Take them from a command's options or a claims file's keys, which have the same names."""
    values = {each.name: getattr(given, each.name, None) for each in fields(kind)} | overrides
    return kind(**{name: value for name, value in values.items() if value is not None})


@dataclass(frozen=True)
class Data:
    """A table that was read from a file, with what the user should be told about it."""

    table: Table
    source: str
    folds: list[Label | None] | None = None
    warnings: Sequence[str] = ()
    """What was read, but may not be what the user meant."""
    notes: Sequence[str] = ()
    """What was skipped or left out, and how numbers were written."""
    dropped: int = 0
    """The rows that were left out for lack of a target."""


def read_table(
    path: str | Path, layout: Layout, task: Task | None = None, options: ReadOptions | None = None
) -> Data:
    """Read a file as a table. With no `task`, a numeric target means regression."""
    options = options or ReadOptions()
    targets = layout.targets or [target.name for target in layout.known_targets or ()]
    if not targets:
        raise InputError("Name the column to predict, with --target COL.")
    sheet = read_sheet(path, options, targets)
    return TableReader(sheet, replace(layout, targets=targets), options).data(task)


def read_like(path: str | Path, table: Table, layout: Layout, options: ReadOptions) -> Data:
    """A table of other rows, such as a validation set, with the columns and classes of `table`."""
    known = Layout(
        targets=layout.targets,
        weights=layout.weights,
        drop_missing_target=layout.drop_missing_target,
        known_columns=table.columns,
        known_targets=table.targets,
        unknown_is_missing=True,
    )
    return read_table(path, known, table.task, options)


def read_new_rows(
    path: str | Path,
    columns: Sequence[Column],
    targets: Sequence[Column],
    options: ReadOptions,
    needed: Collection[int] = (),
) -> tuple[list[Cells], list[str]]:
    """The cells of a tree's columns, and any warnings.

    The file may lack the targets, and any named column whose index is not in `needed`.
    """
    if not needed or has_default_names(columns):
        needed = range(len(columns))
    sheet = read_sheet(path, options, [columns[j].name for j in needed])
    read = [j for j, each in enumerate(columns) if j in needed or sheet.find(each.name) is not None]
    layout = Layout(
        drop=[target.name for target in targets if sheet.find(target.name) is not None],
        known_columns=[columns[j] for j in read],
        unknown_is_missing=True,
    )
    reader = TableReader(sheet, layout, options)
    if empty := sheet.first_empty_line():
        reader.warnings.append(f"Line {empty} is empty. It gets no prediction.")
    found = {j: cells for j, (_, cells) in zip(read, reader.features(), strict=True)}
    absent = np.full(len(sheet.lines), np.nan)
    return [found.get(j, absent) for j in range(len(columns))], reader.warnings


def read_features(
    path: str | Path, layout: Layout, options: ReadOptions, wanted: Sequence[str] = ()
) -> tuple[list[tuple[Column, Cells]], list[str]]:
    """The columns of a file that has no target, and any warnings.

    If the file has all the names in `wanted`, only those columns are read.
    """
    sheet = read_sheet(path, options, [*wanted, *layout.drop])
    if wanted and layout.columns is None and all(sheet.find(name) is not None for name in wanted):
        layout = replace(layout, columns=wanted)
    else:
        sheet.require_header()
    reader = TableReader(sheet, layout, options)
    return reader.features(), reader.warnings


class TableReader:
    """Gives each column of a sheet its role and its kind, and collects notes and warnings."""

    def __init__(self, sheet: Sheet, layout: Layout, options: ReadOptions) -> None:
        self.sheet, self._layout, self._options = sheet, layout, options
        self.notes = list(sheet.notes)
        self.warnings: list[str] = []
        if not sheet.types:
            self.warnings += row_warnings(sheet)
        elif options.na is None:
            self._options = replace(options, na=())  # The file has its own mark for missing.
        self._targets = [sheet.index_of(name) for name in layout.targets]
        self._weights = sheet.index_of(layout.weights) if layout.weights else sheet.find(_R_WEIGHTS)
        self._folds = None if layout.fold_column is None else sheet.index_of(layout.fold_column)
        self._features = self._feature_indices()
        self._declared = self._declarations()
        if layout.columns is None:
            for index in sorted({*sheet.unnamed} & {*self._features}):
                self.warnings.append(f"A column has no name. It was read as {sheet.names[index]}.")
        self._texts = self._texts_in(range(len(sheet.lines)))

    def data(self, task: Task | None) -> Data:
        numeric = task == "regression"
        if task is None:
            numeric = all(self._texts[j].is_numeric for j in self._targets)
        self._keep_rows_with_targets(numeric)
        targets, y = zip(*(self._read(j, numeric, "class") for j in self._targets), strict=True)
        columns, X = zip(*self.features(), strict=True)
        table = Table(columns, list(X), targets, list(y), self._weight_cells())
        folds, dropped = self._fold_labels(), len(self.sheet.lines) - table.n_rows
        return Data(table, self.sheet.source, folds, self.warnings, self.notes, dropped)

    def features(self) -> list[tuple[Column, Cells]]:
        unknown: Unknown = "missing" if self._layout.unknown_is_missing else "level"
        return [self._read(j, self._texts[j].is_numeric, unknown) for j in self._features]

    def _fold_labels(self) -> list[Label | None] | None:
        if self._folds is None:
            return None
        texts = self._texts[self._folds]
        column = Column(texts.name, "categorical", texts.levels())
        return [None if k != k else column.levels[int(k)] for k in texts.indices(column, "missing")]

    def _listed(self, entries: Iterable[str]) -> list[int]:
        """The indices of these columns. An entry is a name, or several with commas."""
        sheet = self.sheet
        lists = (
            [entry] if sheet.find(entry) is not None else entry.split(",") for entry in entries
        )
        return [sheet.index_of(name) for names in lists for name in names]

    def _feature_indices(self) -> list[int]:
        sheet, layout = self.sheet, self._layout
        roles = [*self._targets, *(j for j in (self._weights, self._folds) if j is not None)]
        dropped = set(self._listed(layout.drop))
        chosen = range(len(sheet.names)) if layout.columns is None else self._listed(layout.columns)
        indices = [j for j in chosen if j not in dropped and (layout.columns or j not in roles)]
        if layout.known_columns is not None:
            indices = self._known_indices(layout.known_columns, indices)
        used = Counter(sheet.index_of(sheet.names[j]) for j in (*roles, *indices))
        if len(used) < used.total():
            twice = sheet.names[used.most_common(1)[0][0]]
            raise InputError(f"The column {twice} is given two roles, or is listed twice.")
        if not indices:
            raise InputError(f"{sheet.source} has no column left to split on.")
        for role, index in (("weights", self._weights), ("folds", self._folds)):
            if index is not None:
                self.notes.append(f"The column {sheet.names[index]} holds the {role}.")
        if unused := [name for j, name in enumerate(sheet.names) if j not in used]:
            self.notes.append(f"Left out: {', '.join(unused)}.")
        return indices

    def _known_indices(self, known: Sequence[Column], free: list[int]) -> list[int]:
        """Where a tree's columns are: by name, or by position if they are unnamed or listed."""
        by_name = all(self.sheet.find(column.name) is not None for column in known)
        if self._layout.columns is None and (by_name or not has_default_names(known)):
            return [self.sheet.index_of(column.name) for column in known]
        self.sheet.require_header()
        if len(free) != len(known):
            names = ", ".join(self.sheet.names[j] for j in free)
            raise InputError(
                f"The tree has {len(known)} columns, and the data {len(free)}: {names}."
            )
        return free

    def _declarations(self) -> dict[int, Column]:
        """The declared kinds and levels. The user overrides the tree, and the tree the file."""
        sheet, layout = self.sheet, self._layout
        if layout.known_targets and len(layout.known_targets) != len(self._targets):
            raise InputError(
                f"The tree has {len(layout.known_targets)} targets, not {len(self._targets)}."
            )
        known = _declared_in(sheet)
        known |= zip(self._features, layout.known_columns or (), strict=False)
        known |= zip(self._targets, layout.known_targets or (), strict=False)
        stated = [(j, Column("")) for j in self._listed(layout.as_numeric)]
        stated += [(j, Column("", "categorical")) for j in self._listed(layout.as_categorical)]
        stated += [
            (sheet.index_of(name), Column("", "ordered", _order(name, levels)))
            for name, levels in layout.order.items()
        ]
        last = dict(stated)
        for index, column in stated:
            if last[index] != column:
                raise InputError(f"The column {sheet.names[index]} is given two kinds.")
        return known | {j: replace(column, name=sheet.names[j]) for j, column in stated}

    def _texts_in(self, rows: Sequence[int]) -> dict[int, TextColumn]:
        return {
            j: TextColumn(self.sheet, j, rows, self._options.na, self._declared.get(j))
            for j in (*self._targets, self._weights, self._folds, *self._features)
            if j is not None
        }

    def _keep_rows_with_targets(self, numeric: bool) -> None:
        """A row without a target is an error, or is dropped on request [data.missing-target]."""
        lacking = np.zeros(len(self.sheet.lines), dtype=bool)
        for texts in (self._texts[j] for j in self._targets):
            lacking |= texts.missing_rows(numeric)
            if lacking.any() and not self._layout.drop_missing_target:
                problem = "the target is missing. Fill it in, or use --drop-missing-target."
                raise InputError(texts.distinct.about(lacking, problem))
        if lacking.all():
            raise InputError(f"No row of {self.sheet.source} has a target.")
        if lacking.any():
            self.notes.append(f"Rows dropped for lack of a target: {lacking.sum():,}.")
            self._texts = self._texts_in(np.flatnonzero(~lacking).tolist())

    def _read(self, index: int, numeric: bool, unknown: Unknown) -> tuple[Column, Cells]:
        if numeric:
            return self._numbers(index)
        texts = self._texts[index]
        column = texts.with_levels()
        if column != texts.declared:
            self.warnings += level_warnings(column, len(self.sheet.lines))
        cells = texts.indices(column, unknown)
        self.warnings += spelling_warnings(texts, column)
        if (unseen := is_missing(cells) & ~texts.distinct.per_row(texts.is_missing_label)).any():
            text = texts.distinct.values[texts.distinct.inverse[unseen.argmax()]]
            problem = f"{text!r} was not in the tree's data, so it counts as missing."
            self.warnings.append(texts.about(text, problem))
        return replace(column, kind="categorical") if unknown == "class" else column, cells

    def _numbers(self, index: int) -> tuple[Column, Cells]:
        texts = self._texts[index]
        mark = self._options.decimal or decimal_mark(texts, self._marks, self.sheet.delimiter)
        if mark == "," and (note := "The decimal mark is a comma.") not in self.notes:
            self.notes.append(note)
        advice = " Correct it, or name it with --na if it means missing."
        if not texts.declared:
            self.warnings += fraction_warnings(texts)
            if self.sheet.delimiter and not (self._options.decimal or self._marks):
                self.warnings += thousands_warnings(texts, self.sheet.delimiter)
            if index != self._weights:
                advice += f" If the column holds levels, say --as-categorical {texts.name}."
        cells = texts.numbers(mark, advice)
        if self.sheet.types and self.sheet.types[index].is_binary:
            cells = nearest_doubles(cells)
        return Column((texts.declared or texts).name), cells

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that the numeric columns show."""
        return {mark for texts in self._texts.values() if texts.is_numeric for mark in texts.marks}

    def _weight_cells(self) -> Cells | None:
        if self._weights is None:
            return None
        _, cells = self._numbers(self._weights)
        with np.errstate(invalid="ignore"):
            bad = is_missing(cells) | (cells < 0)
        if bad.any():
            problem = "weights must be numbers of 0 or more, neither missing nor negative."
            raise InputError(self._texts[self._weights].distinct.about(bad, problem))
        return cells


def _declared_in(sheet: Sheet) -> dict[int, Column]:
    """A typed file's text holds levels, even where it looks like numbers."""
    return {
        j: Column(name, "ordered", _order(name, own.order))
        if own.order
        else Column(name, "categorical")
        for j, (name, own) in enumerate(zip(sheet.names, sheet.types, strict=False))
        if own.is_text
    }


def _order(name: str, levels: Sequence[Label]) -> tuple[Label, ...]:
    texts = [clean(str(level)) for level in levels]
    if len(set(texts)) < len(texts) or not all(texts):
        raise InputError(f"The order of {name} has a repeated or empty level.")
    return tuple(map(int, texts)) if all(map(_WHOLE.fullmatch, texts)) else tuple(texts)
