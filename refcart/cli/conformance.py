"""`refcart conformance`"""

from pathlib import Path
from typing import Annotated

import typer

from refcart.auditing.results.findings import worst
from refcart.cli.options import Json, ParallelOptions, option
from refcart.cli.output import check_destinations, print_json, warn
from refcart.cli.verify import Examples, Html, Seed
from refcart.conformance.api import verify
from refcart.conformance.results.table import TableDocument
from refcart.conformance.results.verification import Verification
from refcart.errors import InputError, RefcartError, unknown_name
from refcart.formats.files import FORMAT, make_folder, read_document, write_whole
from refcart.libraries import BUNDLED
from refcart.parallel import Workers
from refcart.render.conformance import html_page, markdown_pages, terminal_table

_ROWS = typer.Argument(
    metavar="[NAME | NAME=PYTHON | REPORT.json]...",
    help="Bundled adapters, or saved output of verify --json. By default, each installed "
    "library but Spark.",
    show_default=False,
)


def command(
    parallel: ParallelOptions,
    rows: Annotated[list[str] | None, _ROWS] = None,
    examples: Examples = None,
    seed: Seed = 0,
    markdown: Annotated[
        Path | None,
        option("Reports", "FILE", "Write a Markdown summary, with a folder of pages beside it."),
    ] = None,
    html: Html = None,
    json: Json = False,
) -> int:
    """Verify several implementations, and tabulate the results.

    The pages classify each finding as a bug, a documented choice or rounding. Each has its source,
    and a few lines that reproduce it without refcart. A new finding has its smallest table.

    Example: `refcart conformance sklearn sklearn=old/bin/python rpart --html table.html`
    """
    check_destinations([markdown, html], [Path(row) for row in rows or () if row.endswith(".json")])
    for row in rows or ():
        if not row.endswith(".json") and row.partition("=")[0] not in BUNDLED:
            raise unknown_name("adapter", row, BUNDLED)
    results = []
    with parallel.workers() as workers:
        for row in rows or [name for name in BUNDLED if BUNDLED[name].runs_by_default]:
            try:
                results.append(_result(row, examples, seed, workers))
            except RefcartError as error:
                if rows or isinstance(error, InputError):
                    raise
                warn(f"{row} is left out. {error}")
    if not any(result.checked for result in results):
        raise RefcartError("Nothing was checked, so there is no table.")
    if markdown:
        for path, text in markdown_pages(results, markdown).items():
            make_folder(path.parent)
            write_whole(path, text)
    if html:
        write_whole(html, html_page(results))
    if json:
        verdict = worst(result.verdict for result in results)
        print_json(TableDocument(format=FORMAT, verdict=verdict, verifications=results))
    else:
        print(terminal_table(results))
    return 0 if all(result.passed for result in results) else 1


def _result(row: str, examples: int | None, seed: int, workers: Workers) -> Verification:
    if row.endswith(".json"):
        return read_document(row, Verification)
    name, _, python = row.partition("=")
    return verify(name, python=python or None, examples=examples, seed=seed, **vars(workers))
