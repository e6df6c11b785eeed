"""`refcart check`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from refcart.cli.options import FitSettingOptions, Json, TableOptions
from refcart.cli.output import console, print_json, warn
from refcart.errors import InputError, RefcartError
from refcart.render.terminal.check import print_check
from refcart.worked.checking import check
from refcart.worked.results import check_document


def command(
    claims: Annotated[
        Path,
        typer.Argument(
            metavar="CLAIMS",
            help="A claims file (TOML), or a text file with a tree that a program printed.",
        ),
    ],
    table: TableOptions,
    settings: FitSettingOptions,
    data: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use this table, not the one in the claims file."),
    ] = None,
    brief: Annotated[
        bool, typer.Option("--brief", help="Show only what is wrong or uncheckable.")
    ] = False,
    json: Json = False,
) -> int:
    """Check printed numbers against exact ones.

    Each claim is `exact`, `rounded`, `truncated`, `intermediate` (it follows from rounded earlier
    steps), `wrong` or `uncheckable`. The exit status is 1 if any is wrong. A claims file is:

    ```toml
    data = "exam_scores.csv"
    target = "score"

    [[claim]]
    quantity = "split_impurity"
    criterion = "gini"
    split = "gender = male"
    printed = "0.417"
    ```

    Example: `refcart check examples/worked/exam_scores.toml`
    """
    report = check(claims, **file_keys(table, settings, data))
    warn(*report.warnings)
    if json:
        print_json(check_document(report))
    else:
        print_check(console(), report, brief)
    if not report.passed and not report.wrong:
        raise RefcartError("Nothing could be checked.")
    return 0 if report.passed else 1


def file_keys(
    table: TableOptions, settings: FitSettingOptions, data: Path | None = None
) -> dict[str, Any]:
    """The options that were given, as the keys of a claims file."""
    if len(table.target or ()) > 1:
        raise InputError("A claims file takes one --target.")
    layout = table.layout()
    keys = vars(table) | {"data": data, "order": layout.order or None} | settings.given
    keys |= {"like": settings.like, "target": next(iter(layout.targets), None)}
    return {key: value for key, value in keys.items() if value is not None and value is not False}
