"""Models of known defects."""

from refcart.auditing.case import AuditCase
from refcart.auditing.report import Finding


def label(case: AuditCase, finding: Finding, implementation: tuple[str, str] | None) -> str | None:
    return None
