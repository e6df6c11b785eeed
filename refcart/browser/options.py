"""A form as a command's options. The command line's own parser reads them, so the two agree."""

import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import typer

from refcart.browser.requests import FieldError, beside
from refcart.cli.groups import for_typer
from refcart.cli.options import FitSettingOptions, FoldOptions, TableOptions

# Typer does not export it.
_UsageError: type[typer.BadParameter] = typer.BadParameter.__base__  # type: ignore[assignment]


class PageOptions(NamedTuple):
    table: TableOptions
    settings: FitSettingOptions
    folds: FoldOptions
    column: list[str] | None
    """explain's --column, which abridged working tells the student to use."""


def arguments(fields: Mapping[str, str | Sequence[str]], typed: str) -> list[str]:
    """An option for each field that is filled in, and then those that were typed."""
    words = []
    for name, values in fields.items():
        for value in filter(None, [values] if isinstance(values, str) else values):
            words += [f"--{name.replace('_', '-')}", value]
    try:
        return words + shlex.split(typed)
    except ValueError as error:
        raise FieldError(f"The options cannot be read: {error}.", "options") from None


def parsed(words: list[str]) -> PageOptions:
    found = []

    def collect(
        table: TableOptions,
        settings: FitSettingOptions,
        folds: FoldOptions,
        column: list[str] | None = None,
    ) -> None:
        found.append(PageOptions(table, settings, folds, column))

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
