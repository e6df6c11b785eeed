"""The options that commands share.

A command names a group as a parameter's type, and gets all its options:

    def command(data: DataFile, table: TableOptions, settings: SettingOptions,
                selection: SelectionOptions, work: WorkOptions, json: Json = False) -> None:
        read, fit = fit_file(data, table, settings, selection, work)
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import partial
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from refcart.cart.criteria import CRITERIA
from refcart.cart.fitting import Fit, fit_table
from refcart.cart.pruning.folds import Folds
from refcart.cart.settings import Settings, default_criterion, task_of
from refcart.cli.groups import OptionGroup
from refcart.cli.output import busy, progress_bar, warn
from refcart.errors import InputError
from refcart.formats.documents import Reading
from refcart.formats.tables import Data, Layout, ReadOptions, options_in, read_like, read_table
from refcart.libraries.defaults import settings_like
from refcart.parallel import Workers

DataFile: TypeAlias = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="CSV or other text, .xlsx, Parquet, Feather or ARFF; - is standard input.",
    ),
]
Json: TypeAlias = Annotated[
    bool, typer.Option("--json", help="Print one JSON document, and nothing else.")
]


def option(panel: str, metavar: str | None, help: str, *flags: str, **more: Any) -> Any:
    """A Typer option, in this panel of the help. A switch has no `metavar`."""
    return typer.Option(
        *flags, metavar=metavar, help=help, rich_help_panel=panel, show_default=False, **more
    )


Search: TypeAlias = Annotated[
    str, option("Performance", "NAME", "The split search: fast (default) or plain. Same results.")
]

_file = partial(option, "Reading the file")
_columns = partial(option, "Columns")
_choosing = partial(option, "Choosing the tree")


@dataclass(frozen=True)
class SheetOptions(OptionGroup):
    """How to find the cells of a file, where that cannot be detected."""

    encoding: Annotated[
        str | None, _file("NAME", "The encoding, if not UTF-8 or UTF-16: cp1252, shift_jis, ...")
    ] = None
    delimiter: Annotated[
        str | None, _file("CHAR", "The delimiter between cells: a character, tab or space.")
    ] = None
    header_line: Annotated[
        int | None, _file("N", "The line that names the columns. For data with no header, 0.")
    ] = None
    sheet: Annotated[str | None, _file("NAME", "The sheet of a workbook.")] = None


@dataclass(frozen=True)
class FileOptions(SheetOptions):
    """Also how to read the cells as values."""

    decimal: Annotated[str | None, _file("CHAR", "The decimal mark: a point or a comma.")] = None
    na: Annotated[
        list[str] | None,
        _file("TEXT", "Text for a missing value, instead of NA, ? and the like. Repeatable."),
    ] = None

    def form(self, earlier: Reading | None = None) -> ReadOptions:
        """`earlier` is how a saved tree's data were read. The options override it."""
        earlier = earlier or Reading()
        decimal, na = self.decimal or earlier.decimal, earlier.na if self.na is None else self.na
        return options_in(self, ReadOptions, decimal=decimal, na=na)

    def reading(self) -> Reading:
        return Reading(decimal=self.decimal, na=self.na)  # type: ignore[arg-type]


@dataclass(frozen=True)
class TableOptions(FileOptions):
    """The role and the kind of each column."""

    target: Annotated[
        list[str] | None, _columns("COL", "The column to predict. Repeat it for several outputs.")
    ] = None
    weights: Annotated[str | None, _columns("COL", "The column of row weights.")] = None
    columns: Annotated[
        list[str] | None, _columns("COL,...", "Split on only these columns, in this order.")
    ] = None
    drop: Annotated[list[str] | None, _columns("COL,...", "Leave these columns out.")] = None
    as_numeric: Annotated[
        list[str] | None, _columns("COL,...", "Read these columns as numbers.")
    ] = None
    as_categorical: Annotated[
        list[str] | None, _columns("COL,...", "Read these columns as unordered categories.")
    ] = None
    order: Annotated[
        list[str] | None,
        _columns("COL=A,B,...", "An ordered column and its levels, lowest first. Repeatable."),
    ] = None
    drop_missing_target: Annotated[
        bool, _columns(None, "Drop the rows that have no target.", "--drop-missing-target")
    ] = False

    def layout(self, fold_column: str | None = None) -> Layout:
        order = dict(map(_order, self.order or ()))
        return options_in(self, Layout, targets=self.target, fold_column=fold_column, order=order)

    def read(
        self, path: Path, criterion: str | None = None, fold_column: str | None = None
    ) -> Data:
        """Read the table and print its warnings. A `criterion` decides the target's kind."""
        task = None if criterion is None else task_of(criterion)
        with busy("Reading"):
            data = read_table(path, self.layout(fold_column), task, self.form())
        warn(*data.warnings)
        return data


def _order(text: str) -> tuple[str, list[str]]:
    name, equals, levels = text.partition("=")
    if not equals:
        raise InputError(f"--order takes COL=A,B,... such as size=small,large, not {text!r}.")
    return name.strip(), _items(levels)


class SettingOptions(OptionGroup):
    """An option for each field of `Settings`. `given` holds those that were used."""

    def __init__(self, like: str | None = None, **texts: str | None) -> None:
        self.like = like
        self.given: dict[str, Any] = {
            name: _STRUCTURED[name][1](text) if name in _STRUCTURED else text
            for name, text in texts.items()
            if text is not None
        }

    @classmethod
    def parameters(cls) -> list[Parameter]:
        made = []
        for setting in fields(Settings):
            name, help = setting.name, setting.metadata["help"]
            if name == "criterion":
                help += f" One of {', '.join(CRITERIA)}. The default depends on the target."
            elif setting.default is not None:
                help += f" The default is {setting.default}."
            made.append(
                _setting(name, _STRUCTURED[name][0] if name in _STRUCTURED else "VALUE", help)
            )
        return made


class FitSettingOptions(SettingOptions):
    """The settings, and `--like` for those that are not given."""

    @classmethod
    def parameters(cls) -> list[Parameter]:
        help = "rpart or sklearn: use that library's default settings, and its words in the output."
        return [_setting("like", "LIBRARY", help), *super().parameters()]


def _setting(name: str, metavar: str, help: str) -> Parameter:
    kind = Annotated[str | None, option("Settings", metavar, help)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=kind)


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _per_class(text: str) -> Any:
    """`1/4,3/4` in the order of the classes, or `no=1/4,yes=3/4`."""
    if text == "balanced":
        return text
    if "=" not in text:
        return _items(text)
    return {label.strip(): n for label, _, n in (item.rpartition("=") for item in _items(text))}


def _matrix(text: str) -> list[list[str]]:
    return [_items(row) for row in text.split(";")]


_STRUCTURED = {
    "class_weight": ("CLASS=W,...", _per_class),
    "priors": ("CLASS=P,...", _per_class),
    "loss": ("'0,1;5,0'", _matrix),
}
"""The metavar and the parser of each setting that is more than one value."""


@dataclass(frozen=True)
class FoldOptions(OptionGroup):
    folds: Annotated[
        str | None, _choosing("V", "Cross-validate on V folds, or loo for leave-one-out.")
    ] = None
    fold_column: Annotated[
        str | None, _choosing("COL", "The column that gives each row's fold.")
    ] = None
    seed: Annotated[int, _choosing("S", "The random seed of the folds; 0 by default.")] = 0
    stratify: Annotated[
        bool, _choosing(None, "Give every fold about the same class shares.", "--stratify")
    ] = False

    def folds_of(self, data: Data) -> Folds | None:
        if self.folds is not None and self.fold_column is not None:
            raise InputError("Give --folds or --fold-column, not both.")
        if self.stratify and self.folds is None:
            raise InputError("--stratify needs --folds.")
        if self.folds is None:
            return data.folds
        whole = self.folds.isdecimal() and len(self.folds) < 20
        return int(self.folds) if whole else self.folds


@dataclass(frozen=True)
class SelectionOptions(FoldOptions):
    validation: Annotated[
        Path | None, _choosing("FILE", "Choose the tree by its risk on these held-out rows.")
    ] = None


@dataclass(frozen=True)
class ParallelOptions(OptionGroup):
    jobs: Annotated[int, option("Performance", "N", "Use N processes, or -1 for every core.")] = 1
    scheduler: Annotated[
        str | None, option("Performance", "ADDRESS", "Run on the cluster of this Dask scheduler.")
    ] = None

    @contextmanager
    def workers(self) -> Iterator[Workers]:
        """Workers that show their progress on a terminal. Print after leaving the block."""
        with progress_bar() as progress:
            yield Workers(self.jobs, self.scheduler, progress)


@dataclass(frozen=True)
class WorkOptions(ParallelOptions):
    search: Search = "fast"


def fit_file(
    path: Path,
    table: TableOptions,
    settings: SettingOptions,
    selection: SelectionOptions,
    work: WorkOptions,
) -> tuple[Data, Fit]:
    """Read a table, print its warnings, fit it, and run any cross-validation or validation."""
    data = table.read(path, settings.given.get("criterion"), selection.fold_column)
    validation = None
    if selection.validation is not None:
        held_out = read_like(selection.validation, data.table, table.layout(), table.form())
        warn(*held_out.warnings)
        validation = held_out.table
    given = {"criterion": default_criterion(data.table.task), **settings.given}
    with work.workers() as workers:
        workers.tell("Fitting", 0, 0)
        fit = fit_table(
            data.table,
            Settings.of(settings_like(settings.like, given)),
            folds=selection.folds_of(data),
            seed=selection.seed,
            stratify=selection.stratify,
            validation=validation,
            search=work.search,
            workers=workers,
            like=settings.like,
        )
        _ = fit.selection  # Computed now, while the progress bar is shown.
    return data, fit
