"""`refcart fit`"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from refcart.cli.groups import OptionGroup
from refcart.cli.options import (
    DataFile,
    FitSettingOptions,
    Json,
    SelectionOptions,
    TableOptions,
    WorkOptions,
    fit_file,
    option,
)
from refcart.cli.output import check_destinations, print_json, print_lines, terminal_width
from refcart.cli.pictures import PlotOptions
from refcart.cli.sizes import warn_of_exact_path, warn_of_links
from refcart.errors import InputError
from refcart.formats.details import Details, detailed_document
from refcart.formats.saved import write_tree
from refcart.libraries.defaults import settings_like
from refcart.render.terminal.inputs import reading_lines, settings_line
from refcart.render.terminal.like import view_of
from refcart.render.terminal.table import TableWriter
from refcart.render.text import WIDTH

_shows = partial(option, "What to show")


@dataclass(frozen=True)
class ShowOptions(OptionGroup):
    ties: Annotated[bool, _shows(None, "Every split that ties for the best.", "--ties")] = False
    links: Annotated[bool, _shows(None, "Each node's g(t) at each pruning step.", "--links")] = (
        False
    )
    importances: Annotated[bool, _shows(None, "Each column's importance.", "--importances")] = False
    surrogates: Annotated[bool, _shows(None, "Each split's surrogate splits.", "--surrogates")] = (
        False
    )
    exact: Annotated[bool, _shows(None, "Every value exactly, however long.", "--exact")] = False
    decimals: Annotated[
        bool,
        _shows(
            None,
            "With --json: round the path, the selection and the importances to 17 digits.",
            "--decimals",
        ),
    ] = False
    show_depth: Annotated[int | None, _shows("N", "The tree down to this depth.", min=0)] = None
    everything: Annotated[bool, _shows(None, "Every node and step, however many.", "--all")] = False


def command(
    data: DataFile,
    table: TableOptions,
    settings: FitSettingOptions,
    selection: SelectionOptions,
    show: ShowOptions,
    plot: PlotOptions,
    work: WorkOptions,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the final tree as JSON, for predict and audit."),
    ] = None,
    json: Json = False,
) -> None:
    """Grow, prune and choose the exact tree of a table.

    Example: `refcart fit data.csv --target y --min-samples-leaf 5 --folds 10 --save tree.json`
    """
    missing = settings.given.get("missing") or settings_like(settings.like, {}).get("missing")
    if show.surrogates and missing != "surrogate":
        raise InputError("--surrogates needs --missing surrogate.")
    if show.decimals and not json:
        raise InputError("--decimals needs --json. The table has decimals unless --exact is given.")
    check_destinations([save, plot.plot], [data, selection.validation], binary=[plot.plot])
    plot.check()
    read, fit = fit_file(data, table, settings, selection, work)
    if save is not None:
        write_tree(fit, save, table.reading())
    plot.draw(fit)
    details = Details(show.ties, show.links, show.importances, show.surrogates, show.decimals)
    if json and not show.decimals:
        warn_of_exact_path(fit, "--decimals")
    elif show.exact and not json:
        warn_of_exact_path(fit, "Leaving out --exact", show.everything)
    if show.links and (json or show.everything):
        warn_of_links(fit)
    if json:
        print_json(detailed_document(fit, details))
        return
    print_lines([*reading_lines(read), settings_line(fit.settings, "criterion" in settings.given)])
    writer = TableWriter(terminal_width() or WIDTH, show.exact)
    print_lines(view_of(fit)(fit, writer, details, show.show_depth, show.everything).lines())
