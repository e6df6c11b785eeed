"""`refcart explain`"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from refcart.cli.check import file_keys
from refcart.cli.groups import OptionGroup
from refcart.cli.options import (
    FitSettingOptions,
    Json,
    SelectionOptions,
    TableOptions,
    WorkOptions,
    fit_file,
    option,
)
from refcart.cli.output import check_destinations, console, print_bytes
from refcart.cli.pictures import PlotOptions
from refcart.cli.sizes import warn_of_exact_path
from refcart.errors import InputError, one_of
from refcart.formats.files import to_json, write_whole
from refcart.render.document.handout import FORMATS
from refcart.render.working import Explanation, explain
from refcart.worked.checking import claims_keys

_WRITERS: dict[str, Callable[[Explanation], str]] = {
    **{name: write for name, (_, write) in FORMATS.items()},
    "json": lambda explanation: to_json(explanation.to_dict()),
}
_SUFFIXES = {suffix: name for name, (suffix, _) in FORMATS.items()}
_SUFFIXES |= {".json": "json", ".markdown": "markdown", ".latex": "latex", ".htm": "html"}

_working = partial(option, "What to show")
_writes = partial(option, "What to write")


@dataclass(frozen=True)
class WorkingOptions(OptionGroup):
    """The arguments of `refcart.explain`."""

    stage: Annotated[
        list[str] | None,
        _working("NAME", "Only this stage: grow, prune, select or importances. Repeatable."),
    ] = None
    node: Annotated[
        list[int] | None, _working("N", "Only this node; the root is 0. Repeatable.")
    ] = None
    step: Annotated[
        list[int] | None, _working("K", "Only the step that prunes T_K. Repeatable.")
    ] = None
    column: Annotated[
        list[str] | None,
        _working("COL", "List every candidate split on this column, at the root or at --node."),
    ] = None
    importances: Annotated[
        bool, _working(None, "Also work out each column's importance.", "--importances")
    ] = False
    multiway: Annotated[
        bool, _working(None, "Show one split with a child per category, as in ID3.", "--multiway")
    ] = False
    where: Annotated[
        list[str] | None,
        _working("CONDITION", "The rows for --multiway, as in 'outlook = sunny'. Repeatable."),
    ] = None
    full: Annotated[bool, _working(None, "Show everything, however long.", "--all")] = False
    short: Annotated[bool, _working(None, "Shorten it to about a page.", "--short")] = False
    words: Annotated[
        str | None,
        _working(
            "NAME", "The notation: book (r, Δr; default), course (Gini, gain), rpart or sklearn."
        ),
    ] = None
    digits: Annotated[int, _working("N", "Significant digits of decimals; 6 by default.")] = 6


@dataclass(frozen=True)
class OutputOptions(OptionGroup):
    format: Annotated[
        str | None,
        _writes(
            "NAME", "text, markdown, latex, html or json. By default, as --output's suffix says."
        ),
    ] = None
    output: Annotated[
        Path | None,
        _writes("FILE", "Write a .txt, .md, .tex, .html or .json file.", "--output", "-o"),
    ] = None

    def format_name(self, json: bool) -> str:
        if json and self.format not in (None, "json"):
            raise InputError("Give --json or --format, not both.")
        by_suffix = _SUFFIXES.get(self.output.suffix.lower()) if self.output else None
        return one_of("format", "json" if json else self.format or by_suffix or "text", _WRITERS)


def command(
    data: Annotated[
        Path,
        typer.Argument(
            metavar="DATA",
            help="A table, as for fit; or a claims file (.toml) with a tree to prune.",
        ),
    ],
    working: WorkingOptions,
    writing: OutputOptions,
    plot: PlotOptions,
    table: TableOptions,
    settings: FitSettingOptions,
    selection: SelectionOptions,
    work: WorkOptions,
    json: Json = False,
) -> None:
    """Fit a table, and show how every split, pruning step and held-out risk is calculated.

    Long output is shortened; pick the part to see with `--stage`, `--node` or `--step`.
    `--short --words course` gives about a page, with Gini and gain in place of r and Δr.

    Example: `refcart explain data.csv --target y --folds 10 --output solution.tex`
    """
    format_name = writing.format_name(json)
    check_destinations(
        [writing.output, plot.plot], [data, selection.validation], binary=[plot.plot]
    )
    plot.check()
    if data.suffix.lower() == ".toml":
        if plot.plot or selection != SelectionOptions():
            raise InputError("--plot, folds and a validation set need a table, not a claims file.")
        explanation = explain(_given_keys(data, file_keys(table, settings)), **vars(working))
    else:
        _, fit = fit_file(data, table, settings, selection, work)
        if format_name == "json":
            warn_of_exact_path(fit, "`refcart fit --json --decimals`")
        explanation = explain(fit, **vars(working))
        plot.draw(fit, working.node[0] if working.node else 0, working.column, working.words)
    if writing.output:
        write_whole(writing.output, _WRITERS[format_name](explanation))
    elif format_name == "text":
        console().print(explanation, crop=False)
    else:
        print_bytes(_WRITERS[format_name](explanation).encode())


def _given_keys(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    """The file's keys under the options. A mapping has no folder, so `data` gets the file's."""
    keys, folder = claims_keys(path, **options)
    return keys | {"data": folder / keys["data"]} if isinstance(keys.get("data"), str) else keys
