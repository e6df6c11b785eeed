"""Findings about a fitted model as a whole, and the reports that hold them."""

from collections.abc import Iterable
from typing import Any

from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report, note


def mismatch(rule: str, message: str, observed: Any = "", due: Any = "") -> Finding:
    """A `wrong` finding: the model holds `observed` where it should hold `due`."""
    return Finding(rule, "wrong", "mismatch", message, str(observed), str(due))


def unchecked_finding(rule: str, why: str) -> Finding:
    return Finding(rule, "unchecked", "out-of-scope", why)


def report_of(findings: Iterable[Finding]) -> Report:
    note(report := Report(), findings)
    return report


def unchecked_report(why: str, rule: str = "model.scope") -> Report:
    """The report on a model that is not judged at all."""
    return report_of([unchecked_finding(rule, why)])


def record(report: Report, part: str, findings: Iterable[Finding]) -> None:
    """Add the findings. `part` counts as covered if there are some, and none is `unchecked`."""
    verdicts = note(report, findings)
    if "unchecked" in verdicts:
        report.covered = [each for each in report.covered if each != part]
    elif verdicts and part not in report.covered:
        report.covered.append(part)
