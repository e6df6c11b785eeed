"""An audit on a terminal: the verdict, what it rests on, and the findings, worst first."""

import textwrap
from collections.abc import Sequence
from itertools import groupby

from rich.text import Text

from refcart.auditing.results.findings import BEST_TO_WORST, Finding, Verdict, reaches
from refcart.auditing.results.gate import Gate
from refcart.auditing.results.report import Report
from refcart.render.terminal.table import Lines
from refcart.render.text import clipped, counted, number_text, path_text, safe

STYLES: dict[Verdict, str] = {
    "exact": "green",
    "tie": "green",
    "rounding": "cyan",
    "harmful": "yellow",
    "wrong": "red",
    "unchecked": "magenta",
}
_MEANINGS: dict[Verdict, str] = {
    "exact": "every decision checked is the only best one, and every number is right",
    "tie": "every decision checked is a best one; some could have gone another way",
    "rounding": "not exact, but the declared precision can explain it, and little is lost",
    "harmful": "a decision or a value loses real risk, though rounding may be the reason",
    "wrong": "nothing that was declared explains it",
    "unchecked": "the root, or most of the tree, could not be decided",
}
_PARTS = ("splits", "stops", "numbers", "path", "selection", "predictions")
"""What a reader might take for granted, and so is named when it was not covered."""
_EXAMPLES = 3
_PATH_CONDITIONS = 4
_VALUE_WIDTH = 60


def headline(report: Report, gate: Gate) -> Text:
    return Text(gate.headline(report), "bold green" if gate.passes(report) else "bold red")


def verdict_line(report: Report) -> Text:
    verdict = report.verdict
    line = Text.assemble(
        "Verdict: ", (verdict, f"bold {STYLES[verdict]}"), f" ({_MEANINGS[verdict]})"
    )
    if verdict != "unchecked" and (unchecked := report.counts["unchecked"]):
        line.append(f"; {counted(unchecked, 'check')} undecided", STYLES["unchecked"])
    return line


def audit_lines(report: Report, gate: Gate, width: int, everything: bool = False) -> Lines:
    findings = report.findings if everything else gate.worth_showing(report)
    for verdict in reversed(BEST_TO_WORST):
        if own := sorted((f for f in findings if f.verdict == verdict), key=_group):
            yield ""
            yield Text(f"{verdict}: {counted(len(own), 'check')}", f"bold {STYLES[verdict]}")
            for key, group in groupby(own, _group):
                yield from _findings(*key, list(group), width, everything)
    yield ""
    for line in gate.summary(report):
        yield from _wrapped(line, "", width)
    if lacking := [part for part in _PARTS if part not in report.covered]:
        yield f"Not covered: {', '.join(lacking)}."
    yield verdict_line(report)


def _group(finding: Finding) -> tuple[str, str, str]:
    return finding.rule, finding.cause, finding.known or ""


def _findings(
    rule: str, cause: str, known: str, group: Sequence[Finding], width: int, everything: bool
) -> Lines:
    yield f"  [{rule}] {cause} × {len(group):,}" + (f", the known defect {known}" if known else "")
    most = _EXAMPLES if reaches(group[0].verdict, "harmful") else 1
    shown = group if everything else sorted(group, key=lambda f: f.cost or 0, reverse=True)[:most]
    for finding in shown:
        yield from _finding(finding, width)
    if len(group) > len(shown):
        yield f"    and {len(group) - len(shown):,} more: use --all."


def _finding(finding: Finding, width: int) -> Lines:
    if finding.node is not None:
        conditions = path_text(finding.path, _PATH_CONDITIONS)
        tree = "" if finding.tree == "tree" else f" of {finding.tree}"
        yield from _wrapped(f"node {finding.node}{tree}: {conditions}", "    ", width)
    yield from _wrapped(finding.message, "      ", width)
    cost = "" if not finding.cost else number_text(finding.cost)
    values = {"observed": finding.observed, "exact": finding.exact, "cost": cost}
    if shown := [f"{name}: {clipped(text, _VALUE_WIDTH)}" for name, text in values.items() if text]:
        yield from (Text(line, "dim") for line in _wrapped("; ".join(shown), "      ", width))


def _wrapped(text: str, indent: str, width: int) -> list[str]:
    return textwrap.wrap(safe(text), width, initial_indent=indent, subsequent_indent="      ")
