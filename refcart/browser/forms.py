"""A form's fields, its errors, and the command's options that it stands for.

The command line's own parser reads the options, so that the two agree.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import msgspec
import typer

from refcart.cli.groups import for_typer
from refcart.cli.options import FitSettingOptions, FoldOptions, TableOptions
from refcart.errors import RefcartError
from refcart.render.text import safe_lines

# Typer does not export it.
_UsageError: type[typer.BadParameter] = typer.BadParameter.__base__  # type: ignore[assignment]


class PageRequest(msgspec.Struct, frozen=True, kw_only=True):
    """The fields of a form, as they were typed."""


class FieldError(Exception):
    def __init__(self, message: str, field: str) -> None:
        super().__init__(safe_lines(message))
        self.field = field


@contextmanager
def beside(field: str) -> Iterator[None]:
    """Show refcart's own message beside this field."""
    try:
        yield
    except RefcartError as error:
        raise FieldError(str(error), field) from None
    except MemoryError:
        raise FieldError("There is not enough memory. Use the command line.", field) from None


class Call(NamedTuple):
    """A command's options, as words and as they were parsed."""

    words: list[str]
    table: TableOptions
    settings: FitSettingOptions
    folds: FoldOptions
    column: list[str] | None
    """explain's --column, which abridged working tells the student to use."""


def parsed(fields: Mapping[str, str | Sequence[str]], typed: str) -> Call:
    """An option for each field that is filled in, and then those that were typed."""
    words, found = [], []
    for name, values in fields.items():
        for value in filter(None, [values] if isinstance(values, str) else values):
            words += [f"--{name.replace('_', '-')}", value]
    try:
        words += shlex.split(typed)
    except ValueError as error:
        raise FieldError(f"The options cannot be read: {error}.", "options") from None

    def collect(
        table: TableOptions,
        settings: FitSettingOptions,
        folds: FoldOptions,
        column: list[str] | None = None,
    ) -> None:
        found.append(Call(words, table, settings, folds, column))

    app = typer.Typer(add_completion=False)
    app.command(add_help_option=False)(for_typer(collect))
    try:
        with beside("options"):
            typer.main.get_command(app).main(list(words), "refcart", standalone_mode=False)
    except _UsageError as error:
        raise FieldError(error.format_message(), "options") from None
    return found[0]


def command_text(*words: str) -> str:
    return shlex.join(["refcart", *words])
