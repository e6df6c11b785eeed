"""Pasted cells or an opened file, as a file that refcart reads like any other."""

import re
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from statistics import mode
from tempfile import TemporaryDirectory
from typing import Any

from refcart import limits
from refcart.browser.forms import Call, FieldError, PageRequest, beside, parsed
from refcart.errors import InputError, LimitError, RefcartError
from refcart.formats.records import HEAD_ROWS
from refcart.formats.sheets import Sheet, read_sheet
from refcart.formats.table_files import ReadOptions, read_records
from refcart.render.text import counted

LIMITS = f"{limits.PAGE_BYTES / 2**20:g} MiB and {limits.PAGE_CELLS:,} cells"

_PLAIN_NAME = re.compile(r"\w[\w .()-]{0,60}")
_DELIMITERS = {"tab": b"\t", ";": b";", ",": b",", "|": b"|"}


class OpenedFile(PageRequest, frozen=True):
    name: str
    content: bytes


class TableInput(PageRequest, frozen=True, kw_only=True):
    table: str = ""
    file: OpenedFile | None = None
    target: str = ""
    drop: tuple[str, ...] = ()
    options: str = ""

    @property
    def has_table(self) -> bool:
        return bool(self.file or self.table.strip())

    @property
    def file_name(self) -> str:
        """The table's name in messages and commands."""
        if self.file is None:
            return "table.txt"
        return self.file.name if _PLAIN_NAME.fullmatch(self.file.name) else "table"


def columns(given: TableInput) -> dict[str, Any]:
    """The names to choose a target from."""
    with _saved(given):
        sheet, _ = _sheet(given)
    size = f"{counted(len(sheet.lines), 'row')} and {counted(len(sheet.names), 'column')}"
    return {"names": sheet.names, "size": size}


@contextmanager
def command_on(given: TableInput, fields: Mapping[str, str]) -> Iterator[Call]:
    """In the block, the table is a file of the current folder. `fields` are further options."""
    with _saved(given):
        own = {"target": given.target, "drop": given.drop, "delimiter": _sheet(given)[1]}
        try:
            yield parsed({**own, **fields}, given.options)
        except RefcartError as error:
            with beside("table" if given.file_name in str(error) else "form"):
                raise


@contextmanager
def _saved(given: TableInput) -> Iterator[None]:
    """Run the block in a temporary folder that holds the table as a file."""
    if not given.has_table:
        raise FieldError("Paste some cells, or open a file.", "table")
    content = given.file.content if given.file else given.table.encode(errors="replace")
    with beside("table"):
        check_size(len(content), "This table")
    with TemporaryDirectory() as folder, chdir(folder):
        Path(given.file_name).write_bytes(content)
        yield


def check_size(size: int, what: str, cells: int = 0) -> None:
    if size > limits.PAGE_BYTES or cells > limits.PAGE_CELLS:
        raise LimitError(
            f"{what} is too large for this page, which takes up to {LIMITS}. "
            "Use the command line: refcart fit, refcart explain or refcart check."
        )


def _sheet(given: TableInput) -> tuple[Sheet, str]:
    """The table's cells, and the delimiter if the page had to choose one."""
    options = parsed({}, given.options).table
    with beside("table"):
        form, delimiter = options.form(), ""
        try:
            sheet = _read(given, form)
        except ModuleNotFoundError as error:
            if error.name != "clevercsv":
                raise
            sheet, delimiter = _by_best_delimiter(given, form)
        check_size(0, given.file_name, len(sheet.lines) * len(sheet.names))
    return sheet, delimiter


def _read(given: TableInput, form: ReadOptions) -> Sheet:
    """Read the table. A header is found by the target's name, so guess one until it is chosen."""
    name, target = given.file_name, given.target
    with suppress(InputError):
        if target and target in (sheet := read_sheet(name, form, [target])).names:
            return sheet
    return read_sheet(name, form, _likely_target(name, form))


def _likely_target(name: str, form: ReadOptions) -> list[str]:
    """The last cell of the first row that is as wide as most."""
    read = read_records(name, form, set())
    rows = next((each.rows for each in read if each.rows), []) if isinstance(read, list) else []
    filled = [list(filter(None, row.cells)) for row in rows[:HEAD_ROWS]]
    return next((cells[-1:] for cells in filled if len(cells) >= mode(map(len, filled))), [])


def _by_best_delimiter(given: TableInput, form: ReadOptions) -> tuple[Sheet, str]:
    """CleverCSV, which chooses among several delimiters, has no build for a browser.

    The right one makes the longest table. Cells that are copied from a spreadsheet have tabs.
    """
    name, sheets, errors = given.file_name, {}, {}
    for delimiter in _DELIMITERS:
        try:
            sheets[delimiter] = _read(given, replace(form, delimiter=delimiter))
        except InputError as error:
            errors[delimiter] = error
    sheets = {delimiter: sheet for delimiter, sheet in sheets.items() if len(sheet.names) > 1}
    if errors and not sheets:
        content = Path(name).read_bytes()
        raise errors[max(errors, key=lambda delimiter: content.count(_DELIMITERS[delimiter]))]
    most = max((len(sheet.lines) for sheet in sheets.values()), default=0)
    best = [delimiter for delimiter, sheet in sheets.items() if len(sheet.lines) == most]
    if len(best) != 1 and "tab" not in best:
        raise InputError(
            f"It is not clear what stands between the cells of {name}. "
            "Name it, as in --delimiter tab or --delimiter ';'."
        )
    return sheets[best[0]], best[0]
