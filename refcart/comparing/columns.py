"""The columns that both sides take, and the user's rows under those columns."""

from collections.abc import Sequence
from typing import Any

from refcart import limits
from refcart.comparing.side import Side
from refcart.errors import InputError, LimitError
from refcart.formats.ensemble import Floats
from refcart.formats.ensemble_rows import InputColumns, label_key, plain_name, read_rows


def names_of(sides: Sequence[Side]) -> Sequence[str] | None:
    """The names of the columns, if either side has them."""
    named = [list(map(plain_name, side.names)) for side in sides if side.names]
    if named[1:] and named[0] != named[1] and sorted(named[0]) == sorted(named[1]):
        raise InputError(
            f"{sides[0].name} and {sides[1].name} take their columns in different orders: "
            f"{', '.join(named[0])}; and {', '.join(named[1])}."
        )
    return next((side.names for side in sides if side.names), None)


def width_of(sides: Sequence[Side]) -> int | None:
    """The number of columns, if either side says."""
    widths = [side.width for side in sides if side.width]
    if len(set(widths)) > 1:
        raise InputError(
            f"{sides[0].name} takes {widths[0]:,} columns, and {sides[1].name} {widths[1]:,}."
        )
    if widths and widths[0] > limits.COMPARED_COLUMNS:
        raise LimitError(
            f"The models take {widths[0]:,} columns; the limit is {limits.COMPARED_COLUMNS:,}."
        )
    return widths[0] if widths else None


def columns_and_rows(sides: Sequence[Side], X: Any) -> tuple[InputColumns, Floats | None]:
    """The columns, with the levels of both sides; and the user's rows as doubles, if given."""
    ensembles = [side.splits for side in sides if side.splits]
    least = max((each.n_columns for each in ensembles), default=None)
    known: dict[int, dict[str, Any]] = {}
    for j, levels in (pair for each in ensembles for pair in each.categories.items()):
        for level in levels:
            known.setdefault(j, {}).setdefault(label_key(level), level)
    width = width_of(sides) or (least if X is None else None)
    columns, rows = read_rows(
        X, width, names_of(sides), {j: [*each.values()] for j, each in known.items()}
    )
    if rows is None and not ensembles:
        raise InputError("The splits of neither side can be read, so give some rows to start from.")
    if least and least > len(columns.names):
        raise InputError(
            f"A tree splits on column {least - 1}, and the last is {len(columns.names) - 1}."
        )
    return columns, rows
