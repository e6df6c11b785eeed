"""A report as JSON."""

from refcart.auditing.results.findings import Finding, RuleCostDocument, Verdict, by_rule
from refcart.auditing.results.gate import Gate
from refcart.auditing.results.report import Report
from refcart.cart.ties.summary import TieSummary
from refcart.exact import exact_text
from refcart.formats.documents import Dialect, Document
from refcart.formats.files import FORMAT


class FindingDocument(Document, kw_only=True):
    rule: str
    verdict: Verdict
    cause: str
    message: str
    observed: str
    exact: str
    cost: str | None
    node: int | None
    path: list[str]
    tree: str = "tree"
    item: int | None = None
    known: str | None = None


class ReportDocument(Document, kw_only=True):
    format: int
    verdict: Verdict
    counts: dict[Verdict, int]
    covered: list[str]
    rules: dict[str, dict[Verdict, int]]
    nodes: list[Verdict]
    findings: list[FindingDocument]
    passed: bool | None = None
    decided: int | None = None
    undecided: int | None = None
    dialect: Dialect | None = None
    ties: TieSummary | None = None
    rule_costs: list[RuleCostDocument] = []  # noqa: RUF012  (msgspec copies an empty default)
    notes: list[str] = []  # noqa: RUF012
    workings: list[str] = []  # noqa: RUF012


def finding_document(finding: Finding) -> FindingDocument:
    cost = None if finding.cost is None else exact_text(finding.cost)
    return FindingDocument(**{**vars(finding), "cost": cost, "path": list(finding.path)})


def report_document(report: Report, gate: Gate | None = None) -> ReportDocument:
    rules: dict[str, dict[Verdict, int]] = {}
    for (rule, verdict), count in sorted((+report.checks).items()):
        rules.setdefault(rule, {})[verdict] = count
    return ReportDocument(
        format=FORMAT,
        verdict=report.verdict,
        counts=report.counts,
        covered=report.covered,
        rules=rules,
        nodes=report.node_verdicts,
        findings=[finding_document(finding) for finding in report.listed()],
        passed=(gate or Gate()).passes(report),
        decided=report.decided,
        undecided=report.nodes - report.decided,
        dialect=report.dialect,
        ties=report.ties,
        rule_costs=by_rule(report.rule_costs),
        notes=report.notes,
    )
