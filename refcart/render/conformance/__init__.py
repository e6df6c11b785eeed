"""The conformance table: terminal lines, and a first page with a page for each library."""

import re
import textwrap
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2
from markdown_it import MarkdownIt

from refcart.conformance.results.table import (
    RULE_GROUPS,
    LibraryRuns,
    group_verdicts,
    reproduction,
    runs_by_library,
)
from refcart.conformance.results.verification import TROUBLES, Verification
from refcart.render.text import aligned, counted, safe
from refcart.render.verification import findings, wording

_NOT_OFFERED = "–"
_FIRST = ""
_HERE = Path(__file__).parent


def terminal_table(results: Sequence[Verification]) -> str:
    """The worst verdict in each group of rules, beside the bugs that are behind them."""
    rows = [["Implementation", "Cases", "Bugs", *RULE_GROUPS, "No answer"]]
    for account in runs_by_library(results):
        for run in account.runs:
            verdicts = [verdict or _NOT_OFFERED for verdict in group_verdicts(run)]
            troubles = sum(run.counts[status] for status in TROUBLES)
            bugs = str(len(account.bugs(run))) if account.library else _NOT_OFFERED
            rows.append([wording.title(run), _cases(run), bugs, *verdicts, f"{troubles:,}"])
    return "\n".join(aligned(rows, "<>>" + "<" * len(RULE_GROUPS) + ">"))


def markdown_pages(results: Sequence[Verification], first: Path) -> dict[Path, str]:
    """The text of each page, by path. The libraries' pages go in a folder named like `first`."""
    folder = first.with_name(first.stem if first.suffix else f"{first.name}-pages")
    pages = _pages(results, lambda name: f"{quote(folder.name)}/{name}.md")
    return {folder / f"{name}.md" if name else first: text for name, text in pages.items()}


def html_page(results: Sequence[Verification]) -> str:
    markdown = MarkdownIt("js-default")  # It has tables, and takes no HTML.
    pages = _pages(results, lambda name: f"#page-{name}")
    sections = {name: markdown.render(text) for name, text in pages.items()}
    return _environment().get_template("page.html").render(sections=sections)


def _pages(results: Sequence[Verification], link: Callable[[str], str]) -> dict[str, str]:
    named: dict[str, LibraryRuns] = {}
    for number, account in enumerate(runs_by_library(results), 1):
        named[account.library.name if account.library else f"implementation-{number}"] = account
    first, library = map(_environment().get_template, ("first.md", "library.md"))
    return {
        _FIRST: first.render(accounts=named, link=link),
        **{name: library.render(account=account) for name, account in named.items()},
    }


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([_HERE, _HERE.with_name("verification")]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(text=_markdown_text, folded=_folded)
    environment.globals.update(
        words=wording,
        finding_words=findings,
        cases=_cases,
        counted=counted,
        reproduction=reproduction,
    )
    return environment


def _cases(run: Verification) -> str:
    return f"{run.checked:,}" + (" (cut short)" if run.stopped else "")


def _folded(text: str) -> str:
    return textwrap.fill(text, 110, break_long_words=False, break_on_hyphens=False)


def _markdown_text(text: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", safe(text))
