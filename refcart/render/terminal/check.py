"""A check's report, for a terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

from rich.console import Console
from rich.text import Text

from refcart.exact import decimal_text
from refcart.exact.floats import is_double
from refcart.render.text import EXACT_WIDTH, aligned, counted, number_text, safe
from refcart.worked.results import CheckReport, ListingSummary, Result, Status

_STYLES: dict[Status, str] = {
    "exact": "green",
    "rounded": "green",
    "truncated": "cyan",
    "intermediate": "cyan",
    "uncheckable": "yellow",
    "wrong": "bold red",
}
_STATUS_WIDTH = max(map(len, _STYLES))
_CLOSED_FORM_WIDTH = 60
_FLOAT_WIDTH = 7
_MOST_ALIKE = 3
_MOST_LISTED = 40
"""A listing with more checks than this shows only those that did not pass."""


def print_check(console: Console, report: CheckReport, brief: bool = False) -> None:
    """On a terminal, a long line wraps under its own indent. Elsewhere nothing wraps."""
    for line in _lines(report, brief):
        indent = len(line.plain) - len(line.plain.lstrip(" "))
        if not console.is_terminal or line.cell_len <= console.width or indent <= _STATUS_WIDTH:
            console.print(line, soft_wrap=True)
            continue
        for part in line[indent:].wrap(console, max(console.width - indent, _STATUS_WIDTH)):
            console.print(Text(" " * indent) + part, soft_wrap=True)


def _lines(report: CheckReport, brief: bool) -> Iterator[Text]:
    if report.title:
        yield from (Text(safe(report.title), "bold"), Text())
    numbered = list(enumerate(report.claims, 1))
    if own := [pair for pair in numbered if pair[1].listing is None]:
        yield from _results(own, brief)
    for number, listing in enumerate(report.listings, 1):
        yield Text(safe(f"Listing {number}: {listing.program}, {listing.assumed}"), "bold")
        checks = [pair for pair in numbered if pair[1].listing == number]
        yield from _results(gathered(checks), brief or len(checks) > _MOST_LISTED)
        yield from _path(listing)
    summary = Text(f"{counted(len(report.claims), 'claim')}: ")
    counts = [Text(f"{n:,} {status}", _STYLES[status]) for status, n in report.counts.items() if n]
    yield summary + Text(", ").join(counts)


def gathered(numbered: Sequence[tuple[int, Result]]) -> list[tuple[int, Result]]:
    """The results, with many that are uncheckable for one reason merged into one entry."""
    groups: dict[object, list[tuple[int, Result]]] = {}
    for number, result in numbered:
        key = result.notes if result.status == "uncheckable" else number
        groups.setdefault(key, []).append((number, result))
    entries = []
    for group in groups.values():
        if len(group) > _MOST_ALIKE:
            number, first = group[0]
            kinds = dict.fromkeys(_kind(result.subject) for _, result in group)
            subject = f"{counted(len(group), 'claim')}: {', '.join(kinds)}"
            group = [(number, replace(first, subject=subject, printed=""))]
        entries += group
    return sorted(entries, key=lambda entry: entry[0])


def _kind(subject: str) -> str:
    """The kind of number: `improve`, for `node 2, improve of primary split age`."""
    return subject.rpartition(", ")[2].partition(" of ")[0].rstrip("0123456789 ")


def _results(numbered: Sequence[tuple[int, Result]], brief: bool) -> Iterator[Text]:
    width = len(str(numbered[-1][0])) if numbered else 0
    indent = " " * (width + _STATUS_WIDTH + 4)
    shown = [pair for pair in numbered if not (brief and pair[1].holds)]
    for number, result in shown:
        status = result.status.ljust(_STATUS_WIDTH), _STYLES[result.status]
        yield Text.assemble(f"{number:>{width}}  ", status, "  ", safe(result.subject))
        if comparison := _comparison(result):
            yield Text(indent + safe(comparison))
        for slip in result.slips:
            yield Text(f"{indent}Likely slip: {safe(slip.message)}")
        for note in result.notes:
            yield Text(indent + safe(note), "" if result.status == "wrong" else "dim")
    if hidden := len(numbered) - len(shown):
        yield Text(f"Not shown: {hidden:,} that passed.", "dim")
    yield Text()


def _comparison(result: Result) -> str:
    parts = [f"printed {result.printed}"] if result.printed else []
    if result.interval and result.status != "exact" and result.interval[0] != result.interval[1]:
        parts[0] += " (from {} to {})".format(*(decimal_text(end, 32) for end in result.interval))
    if (text := exact_shown(result)) is not None:
        parts.append(f"exact {text}")
    return ", ".join(parts)


def exact_shown(result: Result) -> str | None:
    """The exact value, or the truth in words, as a report shows it."""
    if isinstance(result.exact, str | None):
        return result.exact
    width = _CLOSED_FORM_WIDTH
    if isinstance(result.exact, Fraction):
        # The long fraction of a float, such as a float32 threshold, tells a reader nothing.
        is_float = result.listing and is_double(result.exact)
        width = _FLOAT_WIDTH if is_float else EXACT_WIDTH
    text = number_text(result.exact, width)
    # Six digits would hide the difference from a number that is printed with more.
    digits = sum(map(str.isdigit, result.printed.lstrip("-0.,")))
    if "≈" in text and digits > 4:
        text = f"{text.partition('≈')[0]}≈ {decimal_text(result.exact, min(digits, 30) + 2)}"
    return text


def _path(listing: ListingSummary) -> Iterator[Text]:
    if not listing.path:
        return
    title, rows = path_table(listing)
    yield Text(f"{title}:")
    for line in aligned(rows, "><<"):
        yield Text(f"  {line}")
    yield Text()


def path_table(listing: ListingSummary) -> tuple[str, list[tuple[str, str, str]]]:
    """The title of the pruning path's table, and its rows with the headings first."""
    exactly = listing.path_is_exact
    show = number_text if exactly else decimal_text
    rows = [(str(leaves), show(alpha), show(cp)) for alpha, cp, leaves in listing.path]
    title = f"Its pruning path{'' if exactly else ', from the rounded risks'}"
    return title, [("leaves", "α", "cp"), *rows]
