"""An audit on a terminal: the verdict, what it rests on, and the findings, worst first."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from rich.text import Text

from refcart.auditing.report import RANKED, Finding, Report, Verdict, reaches
from refcart.render.terminal_table import Lines, section
from refcart.render.text import aligned, clipped, counted, number_text, safe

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
    "rounding": "not exact, but the declared precision explains it, and little is lost",
    "harmful": "the declared precision explains it, but a decision loses real risk",
    "wrong": "nothing that was declared explains it",
    "unchecked": "nothing could be checked",
}
_PARTS = ("splits", "stops", "numbers", "path", "selection", "predictions")
"""What a reader might take for granted, and so is named when it was not covered."""
_WORST_FIRST: tuple[Verdict, ...] = ("wrong", "harmful", "unchecked", "rounding", "tie")
_EXAMPLES = 3
_PATH_CONDITIONS = 4
_VALUE_WIDTH = 60


def verdict_line(report: Report) -> Text:
    verdict = report.verdict
    line = Text.assemble(
        "Verdict: ", (verdict, f"bold {STYLES[verdict]}"), f" ({_MEANINGS[verdict]})"
    )
    if verdict != "unchecked" and (unchecked := report.counts["unchecked"]):
        line.append(f"; {counted(unchecked, 'check')} undecided", STYLES["unchecked"])
    return line


def audit_lines(report: Report, width: int, everything: bool = False) -> Lines:
    findings = report.findings if everything else report.listed()
    for verdict in _WORST_FIRST:
        if count := report.counts[verdict]:
            yield ""
            yield Text(f"{verdict}: {counted(count, 'check')}", f"bold {STYLES[verdict]}")
            own = sorted((f for f in findings if f.verdict == verdict), key=_group)
            for rule, of_rule in groupby(own, lambda finding: finding.rule):
                yield from _rule(report.checks[rule, verdict], list(of_rule), width, everything)
    yield from _summary(report)
    yield verdict_line(report)


def _group(finding: Finding) -> tuple[str, str, str]:
    return finding.rule, finding.cause, finding.known or ""


def _rule(count: int, findings: Sequence[Finding], width: int, everything: bool) -> Lines:
    """The findings of one rule and verdict, of which there are `count`, by cause."""
    verdict = findings[0].verdict
    most = _EXAMPLES if reaches(verdict, "harmful") else int(verdict != "tie")
    groups = [(key, list(group)) for key, group in groupby(findings, _group)]
    for (rule, cause, known), group in groups:
        # Of the lesser findings only some are spelt out, so a cause's count may be incomplete.
        times = (
            f"{count:,}" if len(groups) == 1 else f"{len(group):,}" + "+" * (count > len(findings))
        )
        yield f"  [{rule}] {cause} × {times}" + (f", the known defect {known}" if known else "")
        shown = (
            group if everything else sorted(group, key=lambda f: f.cost or 0, reverse=True)[:most]
        )
        for finding in shown:
            yield from _finding(finding, width)
        if len(group) > len(shown) > 1:
            yield f"    and {len(group) - len(shown):,} more: use --all."


def _finding(finding: Finding, width: int) -> Lines:
    if finding.node is not None:
        path = finding.path[-_PATH_CONDITIONS:]
        conditions = " and ".join(["…"] * (path != finding.path) + list(path)) or "the root"
        tree = "" if finding.tree == "tree" else f" of {finding.tree}"
        yield from _wrapped(f"node {finding.node}{tree}: {conditions}", "    ", width)
    yield from _wrapped(finding.message, "      ", width)
    cost = "" if not finding.cost else number_text(finding.cost)
    values = {"observed": finding.observed, "exact": finding.exact, "cost": cost}
    if shown := [f"{name}: {clipped(text, _VALUE_WIDTH)}" for name, text in values.items() if text]:
        yield from (Text(line, "dim") for line in _wrapped("; ".join(shown), "      ", width))


def _wrapped(text: str, indent: str, width: int) -> list[str]:
    return textwrap.wrap(safe(text), width, initial_indent=indent, subsequent_indent="      ")


def _summary(report: Report) -> Lines:
    verdicts: list[Verdict] = [*RANKED, "unchecked"]
    nodes, checks = Counter(report.node_verdicts), report.counts
    yield from section("Summary")
    rows = [
        ["", *verdicts],
        ["nodes", *(f"{nodes[verdict]:,}" for verdict in verdicts)],
        ["checks", *(f"{checks[verdict]:,}" for verdict in verdicts)],
    ]
    yield from aligned(rows, "<" + ">" * len(verdicts))
    yield f"Covered: {', '.join(report.covered) or 'nothing'}."
    if lacking := [part for part in _PARTS if part not in report.covered]:
        yield f"Not covered: {', '.join(lacking)}."
