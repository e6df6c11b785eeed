"""`refcart verify`"""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, TypeAlias

import typer

from refcart.auditing.results.baseline import read_baseline
from refcart.cli.groups import OptionGroup
from refcart.cli.options import Json, ParallelOptions, option
from refcart.cli.output import check_destinations, console, print_json, warn
from refcart.conformance.api import Implementation, verify
from refcart.conformance.protocol.classes.calling import load_class, names_a_class
from refcart.conformance.protocol.connection import TIMEOUT
from refcart.conformance.results.saving import baseline_of, save_cases
from refcart.conformance.running.plan import RESTARTS
from refcart.errors import InputError, RefcartError, unknown_name
from refcart.formats.files import to_json, write_whole
from refcart.libraries import BUNDLED
from refcart.render.verification.junit import junit_xml
from refcart.render.verification.terminal import summary

_ADAPTER = typer.Argument(
    metavar="[NAME | FILE.py:CLASS | -- COMMAND...]",
    help=f"A bundled adapter ({', '.join(BUNDLED)}), a class with fit and predict, or the "
    "command that starts your adapter.",
    show_default=False,
)

_cases = partial(option, "Cases")
_failing = partial(option, "Failing")
_adapter = partial(option, "The adapter")
_reports = partial(option, "Reports")

Examples: TypeAlias = Annotated[
    int | None, _cases("N", "How many cases to generate (default: about 1,500; 0 for none).")
]
Seed: TypeAlias = Annotated[int, _cases("S", "The random seed of the generated cases (default 0).")]
Html: TypeAlias = Annotated[Path | None, _reports("FILE", "Write a self-contained HTML page.")]


@dataclass(frozen=True)
class RunOptions(OptionGroup):
    """Keywords of `refcart.verify`."""

    examples: Examples = None
    seconds: Annotated[
        float | None, _cases("S", "Generate cases for this long, or until --examples are done.")
    ] = None
    seed: Seed = 0
    properties: Annotated[
        list[str] | None, _cases("NAME", "Generate cases only for this property.", "--property")
    ] = None
    golden: Annotated[
        bool | None, _cases(None, "Whether to run the golden files.", "--golden/--no-golden")
    ] = None
    cases: Annotated[
        list[Path] | None, _cases("FILE", "Replay a saved case, or a folder of them.", "--case")
    ] = None
    fail_on: Annotated[
        str, _failing("VERDICT", "Fail on this verdict or a worse one (default wrong).")
    ] = "wrong"
    fail_fast: Annotated[bool, _failing(None, "Stop at the first failure.", "--fail-fast")] = False
    baseline: Annotated[
        Path | None, _failing("FILE", "A file of known failures, which do not fail the run.")
    ] = None
    shows_tree: Annotated[
        bool | None, _adapter(None, "Judge it by its predictions alone.", " /--only-predictions")
    ] = None
    dialect: Annotated[
        str | None, _adapter("NAME|FILE", "A dialect to use in place of the one that it declares.")
    ] = None
    discover: Annotated[
        bool, _adapter(None, "Find its dialect by test fits, and verify under that.", "--discover")
    ] = False
    python: Annotated[str | None, _adapter("EXE", "The Python to run a bundled adapter.")] = None
    timeout: Annotated[
        float, _adapter("S", f"The seconds that one fit may take (default {TIMEOUT:g}).")
    ] = TIMEOUT
    spare_core: Annotated[
        bool,
        option(
            "Performance",
            None,
            "Whether a long run with one job may start a second copy of the adapter.",
            "--spare-core/--one-core",
        ),
    ] = True
    restarts: Annotated[
        int, _adapter("N", f"How often a crashed adapter is restarted (default {RESTARTS}).")
    ] = RESTARTS


@dataclass(frozen=True)
class ReportOptions(OptionGroup):
    html: Html = None
    junit: Annotated[Path | None, _reports("FILE", "Write JUnit XML.")] = None
    write_baseline: Annotated[
        Path | None, _reports("FILE", "Write this run's failures as a baseline.")
    ] = None
    save: Annotated[
        Path, _reports("FOLDER", "The folder for counterexamples (default refcart-cases).")
    ] = Path("refcart-cases")
    no_save: Annotated[bool, _reports(None, "Save no counterexamples.", "--no-save")] = False
    verbose: Annotated[
        bool, _reports(None, "Show every rule, and every finding in full.", "--verbose")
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
    old = read_baseline(run.baseline)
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
    if reports.junit:
        write_whole(reports.junit, junit_xml(result))
    if reports.html:
        from refcart.render.verification.page import html_page

        write_whole(reports.html, html_page(result))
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
