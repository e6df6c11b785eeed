"""Running every check on one tree."""

from typing import NamedTuple

import numpy as np

from refcart.auditing.boosting.checks import consistency, limits, numbers, order, splits, stops
from refcart.auditing.boosting.checks.base import NodeCheck
from refcart.auditing.boosting.rounds import Round
from refcart.auditing.boosting.rule_costs import rule_costs
from refcart.auditing.boosting.search.whole_tree import TreeSearch
from refcart.auditing.boosting.training import Training
from refcart.auditing.boosting.tree import BoostedTree
from refcart.auditing.results.departures import CAUSES
from refcart.auditing.results.findings import Finding, Verdict
from refcart.auditing.results.report import Report, note
from refcart.formats.ensemble import Indices

_CHECKS: tuple[type[NodeCheck], ...] = (
    limits.ShapeCheck,
    limits.ThresholdCheck,
    limits.ChildrenCheck,
    limits.UnseenMissingCheck,
    numbers.CountCheck,
    numbers.LeafValueCheck,
    numbers.InnerValueCheck,
    numbers.GainCheck,
    numbers.CoverCheck,
    consistency.ConsistencyCheck,
    splits.BestSplitCheck,
    splits.MinGainCheck,
    stops.StopCheck,
    order.OrderCheck,
)


class TreeResult(NamedTuple):
    report: Report
    only_counted: dict[tuple[type[NodeCheck], Verdict], Indices]
    """The nodes whose ties and roundings the screen counted without making their findings."""


def checks_of(search: TreeSearch) -> list[NodeCheck]:
    """The checks that this tree has, given what is known of its training."""
    knows = search.tree.training.knows
    checks = (kind(search) for kind in _CHECKS if kind.needs is None or knows(kind.needs))
    return [check for check in checks if check.applies()]


@np.errstate(all="ignore")
def judge_tree(training: Training, round_: Round, index: int) -> TreeResult:
    search = TreeSearch(tree := BoostedTree(training, round_, index))
    result = TreeResult(report := Report(undecided_roots=1), {})
    if training.knows("gradients") and not tree.value_sums.gradients.is_in_range:
        why = CAUSES["overflow"]
        note(report, [Finding("boost.gradients", "unchecked", "overflow", why, tree=tree.name)])
        return result
    is_decided = (tree.n > 0) & training.knows("search")
    for check in checks_of(search):
        for node in _screen(check, result).tolist():
            if "unchecked" in note(report, [check.judge(node)]) and check.decides:
                is_decided[node] = False
    if training.knows("search"):
        report.rule_costs += rule_costs(search)
    report.decided, report.undecided_roots = int(is_decided.sum()), int(not is_decided[0])
    return result


def _screen(check: NodeCheck, result: TreeResult) -> Indices:
    """Count the verdicts that doubles can give, and return the nodes that are left."""
    is_left = np.ones(len(nodes := check.nodes()), dtype=bool)
    for verdict, flags in check.screen(nodes).items() if len(nodes) else ():
        is_left &= ~flags
        if len(own := nodes[flags]):
            result.report.checks[check.rule, verdict] += len(own)
            if verdict != "exact":
                result.only_counted[type(check), verdict] = own
    return nodes[is_left]
