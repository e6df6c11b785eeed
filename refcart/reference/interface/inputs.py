"""From a caller's lists to a Problem, with a clear error for bad input."""

from collections.abc import Iterable, Mapping, Sequence, Set
from decimal import Decimal
from fractions import Fraction
from numbers import Real
from typing import Any

from refcart.errors import InputError, LimitError, one_of, unknown_name
from refcart.exact import to_rational
from refcart.exact.arguments import any_number, number_from_zero, whole_number
from refcart.reference import nodes
from refcart.reference.interface.settings import PER_CLASS
from refcart.reference.nodes import FOR_NUMBERS, Column, Output, Problem, Row
from refcart.reference.pruning import drawn_folds
from refcart.reference.settings import Settings


def as_list(name: str, given: Any, length: int | None = None) -> list[Any]:
    if not _is_list(given):
        raise InputError(f"{name} must be a list, not {given!r:.60}.")
    entries = list(given.tolist() if hasattr(given, "tolist") else given)
    if length not in (None, len(entries)):
        raise InputError(f"{name} must have {length} entries, not {len(entries)}.")
    return entries


def _is_list(given: Any) -> bool:
    """A data frame is none: to iterate over it does not give its rows."""
    unsuitable = isinstance(given, str | bytes | Set | Mapping) or hasattr(given, "columns")
    return isinstance(given, Iterable) and not unsuitable


def read_table(name: str, given: Any, width: int | None = None) -> list[list[Any]]:
    """Rows of one width, with None for NaN. A flat list is a single column."""
    table = []
    for number, row in enumerate(as_list(name, given), start=1):
        cells = as_list(f"Row {number} of {name}", row if _is_list(row) else [row], width)
        if not cells or not all(isinstance(c, str | Real | Decimal | None) for c in cells):
            raise InputError(f"Row {number} of {name} must hold numbers, text or None: {row!r:.60}")
        table.append([cell if cell == cell else None for cell in cells])
        width = len(cells)
    return table


def read_columns(
    X: list[list[Any]], y: list[list[Any]], criterion: str | None, declared: Any
) -> tuple[list[Column], list[Column]]:
    """The columns x0, x1, ... and the targets y, or y0, y1, ... `declared` is `fit`'s `columns`."""
    features = {f"x{j}": cells for j, cells in enumerate(zip(*X, strict=True))}
    outputs = {f"y{k}" if y[0][1:] else "y": cells for k, cells in enumerate(zip(*y, strict=True))}
    if not isinstance(declared, Mapping):
        raise InputError("columns must be a dict, such as {0: 'categorical'}.")
    kinds = {key if isinstance(key, str) else f"x{key}": declared[key] for key in declared}
    for name in kinds.keys() - features.keys() - outputs.keys():
        raise unknown_name("column", name, [*features, *outputs])
    columns = [_column(name, cells, kinds.get(name)) for name, cells in features.items()]
    if criterion in FOR_NUMBERS or (criterion is None and _are_numeric(outputs, kinds)):
        return columns, [Column(name, "numeric", ()) for name in outputs]
    orders = {name: kinds[name] for name in kinds if _is_list(kinds[name])}
    return columns, [
        _column(n, cells, orders.get(n, "categorical")) for n, cells in outputs.items()
    ]


def _are_numeric(outputs: Mapping[str, Sequence[Any]], kinds: Mapping[str, Any]) -> bool:
    """Whether these targets call for regression. True and False are classes."""
    return all(
        _column(name, cells, kinds.get(name)).kind == "numeric"
        and (name in kinds or not all(isinstance(cell, bool | None) for cell in cells))
        for name, cells in outputs.items()
    )


def _column(name: str, cells: Sequence[Any], declared: Any) -> Column:
    """`declared` is a kind, a list of levels in order, or None to go by the cells."""
    if _is_list(declared):
        levels = tuple(declared)
        if len(set(levels) - {None}) < len(levels):
            raise InputError(f"The order of {name} has a repeated or missing level.")
        return Column(name, "ordered", levels)
    if declared is None:
        declared = "numeric" if _holds_numbers(cells) else "categorical"
    if one_of(f"kind for {name}:", declared, ("numeric", "ordered", "categorical")) == "numeric":
        return Column(name, "numeric", ())
    distinct = sorted(set(cells) - {None}, key=lambda level: (isinstance(level, str), level))
    return Column(name, declared, tuple(distinct))


def _holds_numbers(cells: Sequence[Any]) -> bool:
    """Whether at least half are numbers. A word among them is then an error, not a level."""
    present = [cell for cell in cells if not _is_blank(cell)]
    return 2 * sum(map(_is_number, present)) >= len(present)


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip().lower() in ("", "nan"))


def _is_number(cell: Any) -> bool:
    try:
        to_rational(cell)
    except InputError as error:
        return isinstance(error, LimitError) or not isinstance(cell, str)
    return True


def read_cells(row: list[Any], number: int, columns: Sequence[Column], known: bool) -> Any:
    """Numbers, and indices of levels. An unknown level is missing, unless it must be `known`."""
    cells: list[Any] = []
    for cell, column in zip(row, columns, strict=True):
        if column.kind == "numeric":
            where = f"Row {number + 1} of {column.name}"
            cells.append(None if _is_blank(cell) else any_number(where, cell))
        else:
            cells.append(_level_index(cell, column, known))
    return tuple(cells)


def _level_index(cell: Any, column: Column, known: bool) -> int | None:
    if cell in column.levels:
        return column.levels.index(cell)
    if cell is None or not (known or str(cell) in map(str, column.levels)):
        return None
    return column.levels.index(one_of(f"value of {column.name}:", cell, column.levels))


def read_rows(
    columns: Sequence[Column],
    targets: Sequence[Column],
    X: Any,
    y: Any,
    weights: Any = None,
    training: bool = False,
) -> list[Row]:
    X = read_table("X", X, len(columns))
    y = as_list("y", read_table("y", y, len(targets)), len(X))
    weights = [1] * len(X) if weights is None else as_list("weights", weights, len(X))
    return [
        Row(
            read_cells(X[i], i, columns, known=training),
            read_cells(y[i], i, targets, known=True),
            number_from_zero(f"Row {i + 1} of weights", weights[i]),
            i,
        )
        for i in range(len(X))
    ]


def counted_rows(rows: list[Row], factors: dict[int, Fraction]) -> list[Row]:
    """The rows that have weight, once their targets are checked [data.missing-target]."""
    for row in rows:
        if None in row.y:
            raise InputError(f"Row {row.number + 1} has no target.")
    if not (rows := nodes.weighted_rows(rows, factors)):
        raise InputError("The table has no row with a weight above zero.")
    return rows


def class_factors(rows: list[Row], target: Column, settings: Settings) -> dict[int, Fraction]:
    if settings.class_weight is None:
        return {}
    if isinstance(settings.class_weight, str) and settings.class_weight == "balanced":
        return nodes.balanced_factors(rows)
    return dict(enumerate(_by_class("class_weight", settings.class_weight, target, default=1)))


def _by_class(name: str, given: Any, target: Column, default: int = 0) -> list[Fraction]:
    """From a list in the order of the classes, or a dict by label."""
    if isinstance(given, Mapping):
        by_index = {_level_index(label, target, known=True): given[label] for label in given}
        given = [by_index.get(k, default) for k in range(len(target.levels))]
    return [number_from_zero(name, number) for number in as_list(name, given, len(target.levels))]


def make_problem(
    rows: list[Row], columns: Sequence[Column], targets: Sequence[Column], settings: Settings
) -> Problem:
    for name in PER_CLASS:
        if getattr(settings, name) is not None and (len(targets) > 1 or not targets[0].levels):
            raise InputError(f"{name} needs a single output of classes.")
    root = counted_rows(rows, class_factors(rows, targets[0], settings))
    if "poisson" in (settings.criterion, settings.prune_risk) and min(min(r.y) for r in rows) < 0:
        raise InputError("poisson needs targets of 0 or more.")
    outputs = [_output(root, position, each, settings) for position, each in enumerate(targets)]
    return Problem(root, tuple(columns), outputs, settings)


def _output(root: list[Row], position: int, target: Column, settings: Settings) -> Output:
    classes = range(len(target.levels))
    ones, L = [Fraction(1) for _ in classes], [[Fraction(k != j) for j in classes] for k in classes]
    output = Output(position, target.levels, settings, ones, ones, L)
    priors = shares = list(nodes.shares(root, output, ones))
    if settings.priors is not None:
        priors = _by_class("priors", settings.priors, target)
        if sum(priors) != 1 or list(map(bool, priors)) != list(map(bool, shares)):
            raise InputError(
                "priors must sum to exactly 1 (write '0.1' for 1/10), "
                "and be above 0 for just the classes that have weight."
            )
    q = nodes.prior_factors(priors, shares)
    if settings.loss is None:
        return output._replace(q=q, a=q)
    L = [_by_class("A row of loss", row, target) for row in as_list("loss", settings.loss, len(q))]
    if any(row[k] or not any(row) for k, row in enumerate(L)):
        raise InputError("loss must have 0 on its diagonal, and a number above 0 in every row.")
    return output._replace(q=q, a=nodes.altered_factors(priors, q, L), L=L)


def read_folds(
    problem: Problem, n_rows: int, folds: Any, seed: Any = 0, stratify: bool = False
) -> list[list[Row]]:
    """The rows of each fold, from each row's fold, "loo" or a number of folds [select.folds]."""
    rows = problem.rows
    if folds is None:
        return []
    if _is_list(folds):
        labels = as_list("folds", folds, n_rows)
        members: dict[Any, list[Row]] = {}
        for row in rows:
            if (fold := labels[row.number]) is None or fold != fold:
                raise InputError(f"folds gives row {row.number + 1} no fold.")
            members.setdefault(fold, []).append(row)
        found = list(members.values())
    elif folds == "loo":
        found = [[row] for row in rows]
    elif stratify and (len(problem.outputs) > 1 or not problem.outputs[0].classes):
        raise InputError("stratify needs a single output of classes.")
    else:
        V = min(whole_number("folds", folds, 2), len(rows) + 1)
        found = drawn_folds(rows, V, whole_number("seed", seed), stratify)
    if len(found) < 2 or not all(found):
        raise InputError(f"folds must make from 2 to {len(rows)} folds, each with some weight.")
    return found
