"""Lists, arrays and data frames as a Table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast, get_args

import numpy as np

from refcart.data.cells import Series, Unknown, as_label
from refcart.data.frames import InputFrame, default_names, frame_of
from refcart.data.table import Cells, Column, Kind, Label, Table, Task, is_missing
from refcart.errors import InputError, unknown_name

ColumnTypes: TypeAlias = Mapping[str | int, Kind | Sequence[Label]]
"""From a column's name or index, or a target's name, to its kind or its levels in order."""


def build_table(
    X: Any,
    y: Any,
    weights: Any = None,
    task: Task | None = None,
    columns: ColumnTypes | None = None,
    drop_missing_target: bool = False,
) -> tuple[Table, Sequence[bool] | None]:
    """The table and, if rows without a target were dropped, a mask of the rest.

    [data.missing-target]
    """
    features, outputs = frame_of(X, "X").series, frame_of(y, "y").series
    if len(outputs) == 1 and outputs[0].name == "y0":
        outputs = [replace(outputs[0], name="y")]
    weighting = _weight_series(weights)
    _check_lengths(features, outputs, weighting)
    features, outputs = _declared(features, outputs, columns or {})
    kept = ~np.any([series.absent() for series in outputs], axis=0)
    if drop_missing_target and not kept.all():
        if not kept.any():
            raise InputError("No row has a target.")
        rows = np.flatnonzero(kept)
        features, outputs, weighting = (
            [series.take(rows) for series in part] for part in (features, outputs, weighting)
        )
    is_regression = task == "regression" if task else all(map(_holds_numbers, outputs))
    kind: Kind = "numeric" if is_regression else "categorical"
    read, cells = zip(*(_read(series, series.kind, "level") for series in features), strict=True)
    targets, answers = zip(*(_read(series, kind, "class") for series in outputs), strict=True)
    _check_targets(outputs, answers, " Fill it in, or pass drop_missing_target=True.")
    table = Table(read, list(cells), targets, list(answers), _weight_cells(weighting))
    return table, None if kept.all() else kept.tolist()


def table_like(table: Table, X: Any, y: Any, weights: Any = None) -> Table:
    """A table of other rows, such as a validation set, with the columns and classes of `table`."""
    features = _matched(table.columns, frame_of(X, "X"), "X")
    given = frame_of(y, "y")
    # A single target is matched whatever its name.
    outputs = _matched(
        table.targets, InputFrame(given.series, given.named and len(table.y) > 1), "y"
    )
    weighting = _weight_series(weights)
    _check_lengths(features, outputs, weighting)
    answers = [own.cells(like, "class") for own, like in zip(outputs, table.targets, strict=True)]
    _check_targets(outputs, answers)
    cells = list(map(Series.cells, features, table.columns))
    return Table(table.columns, cells, table.targets, answers, _weight_cells(weighting))


def cells_for(columns: Sequence[Column], X: Any) -> tuple[list[Cells], int]:
    """New rows as cells of these columns, and how many there are. An unknown level is missing."""
    frame = frame_of(X, "X")
    if not frame.n_rows:
        return [np.empty(0) for _ in columns], 0
    return list(map(Series.cells, _matched(columns, frame, "X"), columns)), frame.n_rows


def number_cells(values: Any) -> Cells:
    """Numbers or their text, exactly. None and NaN are missing."""
    array = values if isinstance(values, np.ndarray) else np.fromiter(values, dtype=object)
    return Series("the numbers", array).numbers()


def has_default_names(columns: Sequence[Column]) -> bool:
    """Whether these columns came without names, and so can be matched only by position."""
    names = [column.name for column in columns]
    return any(names in ([what], default_names(what, len(names))) for what in "xy")


def _weight_series(weights: Any) -> list[Series]:
    """The column of weights, if there is one."""
    series = [] if weights is None else frame_of(weights, "weights").series
    if len(series) > 1:
        raise InputError("weights must have one number for each row.")
    return [replace(each, name="weights") for each in series]


def _weight_cells(weighting: Sequence[Series]) -> Cells | None:
    if not weighting:
        return None
    cells = weighting[0].numbers()
    if (missing := is_missing(cells)).any():
        raise InputError(f"{weighting[0].cell(missing.argmax())} is missing.")
    return cells


def _check_lengths(*parts: Sequence[Series]) -> None:
    n_rows = len(parts[0][0].values)
    for what, part in zip(("X", "y", "weights"), parts, strict=True):
        if part and len(part[0].values) != n_rows:
            raise InputError(f"X has {n_rows} rows, and {what} has {len(part[0].values)}.")
    if not n_rows:
        raise InputError("The table has no rows.")


def _check_targets(outputs: Sequence[Series], answers: Sequence[Cells], hint: str = "") -> None:
    for series, cells in zip(outputs, answers, strict=True):
        if (missing := is_missing(cells)).any():
            raise InputError(f"{series.cell(missing.argmax())} has no target.{hint}")


def _declared(
    features: Sequence[Series], outputs: Sequence[Series], types: ColumnTypes
) -> tuple[list[Series], list[Series]]:
    """The same columns, with the kinds and orders that the user declared."""
    if not isinstance(types, Mapping):
        raise InputError("columns must be a dict, such as {'colour': 'categorical'}.")
    series = [*features, *outputs]
    names = [each.name for each in series]
    for key, declared in types.items():
        if key not in names and key not in range(len(features)):
            raise unknown_name("column", key, names)
        index = names.index(key) if isinstance(key, str) else int(key)
        if isinstance(declared, Iterable) and not isinstance(declared, str):
            series[index] = replace(series[index], kind="ordered", order=tuple(declared))
        elif declared in get_args(Kind):
            order = series[index].order if declared == "ordered" else None
            series[index] = replace(series[index], kind=cast(Kind, declared), order=order)
        else:
            raise unknown_name(f"kind for column {names[index]}:", declared, get_args(Kind))
    return series[: len(features)], series[len(features) :]


def _holds_numbers(target: Series) -> bool:
    if target.kind:
        return target.kind == "numeric"
    return not target.are_booleans() and target.are_numbers()


def _read(series: Series, kind: Kind | None, unknown: Unknown) -> tuple[Column, Cells]:
    """Numbers, or levels or classes in their declared or sorted order [data.classes]."""
    kind = kind or ("numeric" if series.are_numbers() else "categorical")
    levels = () if kind == "numeric" else _order(series) or series.levels()
    column = Column(series.name, kind, levels)
    return column, series.cells(column, unknown)


def _order(series: Series) -> tuple[Label, ...]:
    labels = [as_label(level) for level in series.order or ()]
    levels = tuple(dict.fromkeys(label for label in labels if label is not None))
    if len(levels) < len(labels):
        raise InputError(f"The order of {series.name} has a repeated or missing level.")
    return levels


def _matched(columns: Sequence[Column], frame: InputFrame, what: str) -> list[Series]:
    """The frame's columns that are `columns`: by name where both have names, else by position."""
    by_name = {series.name: series for series in frame.series}
    lacking = [column.name for column in columns if column.name not in by_name]
    if frame.named and not lacking:
        return [by_name[column.name] for column in columns]
    if frame.named and not has_default_names(columns):
        raise unknown_name(f"column of {what}: the tree needs", lacking[0], by_name)
    if len(frame.series) != len(columns):
        hint = " Give even a single row as a list of rows." if len(frame.series) == 1 else ""
        raise InputError(
            f"The tree needs {len(columns)} columns, and {what} has {len(frame.series)}.{hint}"
        )
    return frame.series
