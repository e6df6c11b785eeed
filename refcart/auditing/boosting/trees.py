"""Every check of one tree."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.boosting.checks import Context, RoundCheck
from refcart.auditing.boosting.consistency import CONSISTENCY_CHECK
from refcart.auditing.boosting.grown import Grown
from refcart.auditing.boosting.limits import ROW_CHECKS, SHAPE_CHECKS
from refcart.auditing.boosting.numbers import COUNT_CHECK, NUMBER_CHECKS
from refcart.auditing.boosting.order import ORDER_CHECK
from refcart.auditing.boosting.recipe import Training
from refcart.auditing.boosting.rules import rule_costs
from refcart.auditing.boosting.splits import SPLIT_CHECKS
from refcart.auditing.boosting.stops import STOP_CHECK
from refcart.auditing.results.departures import CAUSES
from refcart.auditing.results.findings import Finding, Verdict
from refcart.auditing.results.report import Report, note
from refcart.formats.ensemble import Indices


class Judged(NamedTuple):
    report: Report
    unworded: dict[tuple[str, Verdict], Indices]
    """The nodes whose ties and roundings the screen counted, by rule."""


def checks_of(training: Training) -> list[RoundCheck]:
    checks = [*SHAPE_CHECKS]
    if not training.hides("rows"):
        checks += [*ROW_CHECKS, COUNT_CHECK]
    if not training.hides("gradients"):
        checks += NUMBER_CHECKS
    elif not training.hides("steps"):
        checks.append(CONSISTENCY_CHECK)
    if not training.hides("search"):
        checks += [*SPLIT_CHECKS, STOP_CHECK, ORDER_CHECK]
    return checks


@np.errstate(all="ignore")
def judge_tree(grown: Grown, screen: bool = True) -> Judged:
    """Without `screen`, every check is made in exact arithmetic."""
    training, at = grown.training, Context(grown)
    judged = Judged(report := Report(nodes=len(grown.is_leaf), undecided_roots=1), {})
    if not training.hides("gradients") and not grown.for_values.of.is_in_range:
        why = CAUSES["overflow"]
        note(report, [Finding("boost.gradients", "unchecked", "overflow", why, tree=grown.name)])
        return judged
    is_decided = (grown.n > 0) & (not training.hides("search"))
    for check in checks_of(training):
        nodes, verdicts = check.screen(at)
        verdicts = np.where(screen, verdicts, "")
        _count(judged, check, nodes, verdicts)
        for node in nodes[verdicts == ""].tolist():
            if "unchecked" in note(report, [check.judge(at, node)]) and check.decides:
                is_decided[node] = False
        if len(nodes) and check.part not in report.covered:
            report.covered.append(check.part)
    if not training.hides("search"):
        report.rule_costs += rule_costs(at)
    report.decided, report.undecided_roots = int(is_decided.sum()), int(not is_decided[0])
    return judged


def _count(judged: Judged, check: RoundCheck, nodes: Indices, verdicts: Any) -> None:
    verdict: Verdict
    for verdict in ("exact", "tie", "rounding"):
        if len(own := nodes[verdicts == verdict]):
            judged.report.checks[check.rule, verdict] += len(own)
            if verdict != "exact":
                judged.unworded[check.rule, verdict] = own


def worded(grown: Grown, rule: str, nodes: Indices) -> Iterator[Finding]:
    at = Context(grown)
    check = next(each for each in checks_of(grown.training) if each.rule == rule)
    for node in nodes.tolist():
        with np.errstate(all="ignore"):
            finding = check.judge(at, node)
        yield finding
