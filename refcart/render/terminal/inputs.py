"""The opening lines of a report: how the table was read, and the settings."""

from rich.cells import cell_len
from rich.text import Text

from refcart.cart.settings import Settings
from refcart.data.table import Cells, Column, is_missing
from refcart.formats.tables import Data
from refcart.formats.writing import settings_document
from refcart.render.terminal.table import Lines, joined
from refcart.render.text import WIDTH, aligned, clipped, counted, safe

_NAME_WIDTH = 40
_LEVELS_WIDTH = 56
_MOST_NUMERIC_ROWS = 8


def reading_lines(data: Data) -> Lines:
    """Say how each column was read, so that the user can spot a mistake."""
    table = data.table
    yield Text(f"{safe(data.source)}: {counted(table.n_rows, 'row')}", "bold")
    longest = max(cell_len(column.name) for column in (*table.columns, *table.targets))
    room = max(_LEVELS_WIDTH - min(longest, _NAME_WIDTH), 20)
    rows = [
        _reading(column, cells, "", room)
        for column, cells in zip(table.columns, table.X, strict=True)
    ]
    plain = [row[0] for row in rows if row[1:] == ["numeric", ""]]
    if len(plain) > _MOST_NUMERIC_ROWS:
        rows = [row for row in rows if row[1:] != ["numeric", ""]]
        rows.insert(0, [counted(len(plain), "column"), "numeric", joined(plain, room)])
    rows += [_reading(*pair, "target, ", room) for pair in zip(table.targets, table.y, strict=True)]
    yield from ("  " + clipped(line, WIDTH - 2) for line in aligned(rows, "<<<"))
    yield from ("  " + clipped(note, 300) for note in data.notes)


def _reading(column: Column, cells: Cells, role: str, room: int) -> list[str]:
    details = []
    if column.levels:
        count = counted(len(column.levels), "class" if role else "level")
        between = " < " if column.kind == "ordered" else ", "
        details.append(f"{count}: {joined(column.levels[:room], room, between)}")
    if missing := int(is_missing(cells).sum()):
        details.append(f"{missing:,} missing")
    return [clipped(column.name, _NAME_WIDTH), role + column.kind, "; ".join(details)]


def settings_line(settings: Settings, named: bool) -> str:
    """List the criterion and each non-default setting.

    `named` says whether the user chose the criterion.
    """
    given = settings_document(settings)
    kind = "a numeric target" if settings.task == "regression" else "a target of classes"
    criterion = given.pop("criterion") + ("" if named else f", the default for {kind}")
    others = (f"{name} {clipped(value, 60)}".replace("'", "") for name, value in given.items())
    return "; ".join([f"Criterion: {criterion}", *others])
