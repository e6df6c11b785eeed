"""`refcart verify`"""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from refcart.auditing.results.baseline import NO_BASELINE, read_baseline
from refcart.cli.groups import OptionGroup
from refcart.cli.options import Json, ParallelOptions
from refcart.cli.options import option as option
from refcart.cli.output import check_destinations, console, print_json, warn
from refcart.conformance.api import Implementation, verify
from refcart.conformance.protocol.classes.loading import load_class, names_a_class
from refcart.conformance.protocol.connection import TIMEOUT
from refcart.conformance.results.baseline import baseline_of
from refcart.conformance.results.saving import save_cases
from refcart.conformance.results.verification import Verification
from refcart.conformance.running.plan import RESTARTS
from refcart.errors import InputError, RefcartError, unknown_name
from refcart.formats.files import to_json, write_whole
from refcart.libraries import BUNDLED
from refcart.render.verification.junit import junit_xml
from refcart.render.verification.terminal import summary

_ADAPTER = typer.Argument(
    metavar="NAME | FILE.py:CLASS | -- COMMAND...",
    help=f"A bundled adapter ({', '.join(BUNDLED)}), a class with fit and predict, or the "
    "command that starts your adapter.",
    show_default=False,
)


@dataclass(frozen=True)
class RunOptions(OptionGroup):
    """Keywords of `refcart.verify`."""

    examples: Annotated[
        int | None, option("Cases", "N", "Generated cases: about 1,500, or 0 for none.")
    ] = None
    seconds: Annotated[
        float | None, option("Cases", "S", "Search for this long, or until --examples are done.")
    ] = None
    seed: Annotated[int, option("Cases", "S", "Another seed than 0 gives other cases.")] = 0
    properties: Annotated[
        list[str] | None, option("Cases", "NAME", "Only this property's cases.", "--property")
    ] = None
    golden: Annotated[
        bool | None, option("Cases", None, "Run the golden files.", "--golden/--no-golden")
    ] = None
    cases: Annotated[
        list[Path] | None, option("Cases", "FILE", "Replay a saved case, or a folder.", "--case")
    ] = None
    fail_on: Annotated[
        str, option("Failing", "VERDICT", "Fail on this verdict or worse: wrong by default.")
    ] = "wrong"
    fail_fast: Annotated[
        bool, option("Failing", None, "Stop at the first failure.", "--fail-fast")
    ] = False
    baseline: Annotated[
        Path | None, option("Failing", "FILE", "Known failures, which do not fail the run.")
    ] = None
    shows_tree: Annotated[
        bool | None,
        option("The adapter", None, "Judge by predictions alone.", " /--only-predictions"),
    ] = None
    dialect: Annotated[
        str | None,
        option(
            "The adapter",
            "NAME|FILE",
            "A dialect's name or JSON file, in place of the handshake's.",
        ),
    ] = None
    discover: Annotated[
        bool,
        option(
            "The adapter", None, "Find the dialect by probes, and verify under it.", "--discover"
        ),
    ] = False
    python: Annotated[
        str | None, option("The adapter", "EXE", "Run a bundled adapter under this Python.")
    ] = None
    timeout: Annotated[
        float, option("The adapter", "S", f"The seconds that a fit may take: {TIMEOUT:g}.")
    ] = TIMEOUT
    spare_core: Annotated[
        bool,
        option(
            "Performance",
            None,
            "With one job, a long run still uses a second copy of the adapter, on a second core.",
            "--spare-core/--one-core",
        ),
    ] = True
    restarts: Annotated[
        int, option("The adapter", "N", f"How often it may be restarted: {RESTARTS}.")
    ] = RESTARTS


@dataclass(frozen=True)
class ReportOptions(OptionGroup):
    html: Annotated[Path | None, option("Reports", "FILE", "Write a self-contained page.")] = None
    junit: Annotated[Path | None, option("Reports", "FILE", "Write JUnit XML.")] = None
    write_baseline: Annotated[
        Path | None, option("Reports", "FILE", "Write this run's failures as a baseline.")
    ] = None
    save: Annotated[
        Path, option("Reports", "FOLDER", "Where counterexamples go: refcart-cases.")
    ] = Path("refcart-cases")
    no_save: Annotated[bool, option("Reports", None, "Save no counterexamples.", "--no-save")] = (
        False
    )
    verbose: Annotated[
        bool, option("Reports", None, "Show every rule, and every finding in full.", "--verbose")
    ] = False


def command(
    run: RunOptions,
    reports: ReportOptions,
    parallel: ParallelOptions,
    adapter: Annotated[list[str] | None, _ADAPTER] = None,
    json: Json = False,
) -> int:
    """Test a CART implementation on the golden files, and then on generated cases.

    Each failure is shrunk to a small table, and saved so that `--case` can replay it.

    Examples: `refcart verify sklearn`, `refcart verify --html report.html -- node adapter.js`
    """
    check_destinations([reports.html, reports.junit, reports.write_baseline], run.cases or [])
    check_destinations([reports.html, reports.junit], [run.baseline])
    old = NO_BASELINE if run.baseline is None else read_baseline(run.baseline)
    given = {name: value for name, value in vars(run).items() if value is not None}
    with parallel.workers() as workers:
        result = verify(_implementation(adapter or []), **given, **vars(workers))
    if not reports.no_save:
        try:
            save_cases(result, reports.save)
        except InputError as error:
            warn(f"The counterexamples were not saved. {error}")
    if json:
        print_json(result)
    else:
        console().print(summary(result, verbose=reports.verbose), soft_wrap=True)
    _write_views(result, reports)
    if reports.write_baseline:
        if result.stopped:
            raise RefcartError(f"No baseline was written. {result.stopped}")
        write_whole(reports.write_baseline, to_json(baseline_of(result, old)))
    if not result.checked and not result.failures:
        raise RefcartError("Nothing was checked, so nothing passed.")
    return 0 if result.passed else 1


def _implementation(words: list[str]) -> Implementation:
    if not words:
        raise InputError(
            f"Name an adapter ({', '.join(BUNDLED)}), or give a command: refcart verify -- COMMAND"
        )
    if words[0] in BUNDLED and len(words) == 1:
        return words[0]
    if len(words) == 1 and names_a_class(words[0]):
        return load_class(words[0])  # type: ignore[no-any-return]
    if words[0] in BUNDLED and not shutil.which(words[0]):
        raise InputError(f"The {words[0]} adapter takes no argument {words[1]!r}.")
    if len(words) == 1 and Path(words[0]).stem == words[0] and not shutil.which(words[0]):
        raise unknown_name("adapter or program", words[0], BUNDLED)
    return words


def _write_views(result: Verification, reports: ReportOptions) -> None:
    if reports.junit:
        write_whole(reports.junit, junit_xml(result))
    if reports.html:
        from refcart.render.verification.page import html_page

        write_whole(reports.html, html_page(result))
