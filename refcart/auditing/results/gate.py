"""Whether a report passes, and the text that says so [audit.pass]."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import msgspec

from refcart.auditing.results.baseline import NO_BASELINE, Baseline
from refcart.auditing.results.findings import (
    BEST_TO_WORST,
    OTHER_ROWS,
    Finding,
    Verdict,
    by_rule,
    reaches,
    worst_first,
)
from refcart.formats.documents import Dialect

if TYPE_CHECKING:
    from refcart.auditing.results.report import Report

_SHOWN = 5


@dataclass(frozen=True)
class Gate:
    """What makes an audit fail [audit.pass]."""

    fail_on: str = "harmful"
    strict: bool = False
    baseline: Baseline = field(default_factory=lambda: NO_BASELINE)
    allow_known: bool = False

    def fails_on(self, verdict: Verdict) -> bool:
        return self.strict if verdict == "unchecked" else reaches(verdict, self.fail_on)

    def allows(self, finding: Finding) -> bool:
        return (self.allow_known and bool(finding.known)) or self.baseline.lists_finding(finding)

    def passes(self, report: Report) -> bool:
        failing = sum(count for verdict, count in report.counts.items() if self.fails_on(verdict))
        return report.is_decided and (not failing or failing == len(self.allowed(report)))

    def failing(self, report: Report) -> list[Finding]:
        """The findings whose verdict fails, including those that are allowed as known."""
        bulk = (
            f for group in report.groups if self.fails_on(group.verdict) for f in group.findings()
        )
        return worst_first([*(f for f in report.noted if self.fails_on(f.verdict)), *bulk])

    def allowed(self, report: Report) -> list[Finding]:
        has_known = self.allow_known or self.baseline.failures
        return list(filter(self.allows, self.failing(report))) if has_known else []

    def headline(self, report: Report) -> str:
        """Pass or fail, the verdict, and how many nodes were decided."""
        outcome = "Passed" if self.passes(report) else "Failed"
        said = [f"{outcome}: the verdict is {report.verdict}."]
        if _has_other_rows(report):
            said = [f"{outcome}: these may not be the training rows. The verdict is wrong."]
        said.append(f"{report.decided:,} of {report.nodes:,} nodes were decided")
        said[-1] += ", and a root was not." if report.undecided_roots else "."
        if allowed := len(self.allowed(report)):
            said.append(f"Known findings that were allowed: {allowed:,}.")
        return " ".join(said)

    def worth_showing(self, report: Report) -> list[Finding]:
        """What fails or was left open. Ties and rounding are only counted, unless they fail."""
        others = (
            f
            for f in report.noted
            if f.verdict in BEST_TO_WORST[3:] and not self.fails_on(f.verdict)
        )
        failing = [finding for finding in self.failing(report) if not self.allows(finding)]
        notices = [finding for finding in failing if finding.cause == OTHER_ROWS]
        # With the wrong data every other finding is noise.
        return notices[:1] or [*failing, *worst_first(list(others))]

    def summary(self, report: Report) -> list[str]:
        counts = ", ".join(f"{count:,} {name}" for name, count in report.counts.items() if count)
        lines = [f"Checks: {counts}.", f"Covered: {', '.join(report.covered) or 'nothing'}."]
        if report.ties and not _has_other_rows(report):
            lines.append(report.ties.text())
        lines += [f"Dialect: {dialect_text(report.dialect)}."] if report.dialect else []
        return [*lines, *report.notes, *map(str, by_rule(report.rule_costs))]

    def text(self, report: Report) -> str:
        lines, findings = [self.headline(report)], self.worth_showing(report)
        for finding in findings[:_SHOWN]:
            node = "" if finding.node is None else f" at node {finding.node}"
            tree = "" if finding.tree == "tree" else f" of {finding.tree}"
            lines.append(f"{finding.verdict} [{finding.rule}]{node}{tree}: {finding.message}")
        if len(findings) > _SHOWN:
            lines.append(f"And {len(findings) - _SHOWN:,} more: see the report's findings.")
        return "\n".join([*lines, *self.summary(report)])


def _has_other_rows(report: Report) -> bool:
    return any(finding.cause == OTHER_ROWS for finding in report.noted)


def _short(value: object) -> object:
    return f"{value:.3g}" if isinstance(value, float) else value


def dialect_text(dialect: Dialect) -> str:
    """The keys that differ from the defaults."""
    declared = msgspec.to_builtins(dialect).items()
    pairs = ", ".join(f"{key} = {_short(value)}" for key, value in declared)
    return f"{pairs}; otherwise the defaults" if pairs else "the defaults"
