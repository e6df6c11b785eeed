"""Findings about a model as a whole, and the reports that hold them."""

from collections.abc import Iterable
from typing import Any

from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report, note


def mismatch(rule: str, message: str, observed: Any, due: Any) -> Finding:
    return Finding(rule, "wrong", "mismatch", message, str(observed), str(due))


def undecided(rule: str, why: str) -> Finding:
    return Finding(rule, "unchecked", "out-of-scope", why)


def report_of(findings: Iterable[Finding]) -> Report:
    note(report := Report(), findings)
    return report


def unchecked(why: str, rule: str = "model.scope") -> Report:
    return report_of([undecided(rule, why)])


def record(report: Report, part: str, findings: Iterable[Finding]) -> None:
    """Note the findings. `part` is covered if there are some, and all were decided."""
    verdicts = note(report, findings)
    if "unchecked" in verdicts:
        report.covered = [each for each in report.covered if each != part]
    elif verdicts and part not in report.covered:
        report.covered.append(part)
