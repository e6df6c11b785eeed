"""The report on one tree: every check, and what the library's own rules cost."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks import limits, numbers, splits, stops
from refcart.auditing.boosting.checks.base import NodeCheck
from refcart.auditing.boosting.formulas import OWN_ERROR
from refcart.auditing.boosting.gradients import Round
from refcart.auditing.boosting.search.whole_tree import TreeSearch
from refcart.auditing.boosting.training import Training
from refcart.auditing.boosting.tree import BoostedTree
from refcart.auditing.results.departures import CAUSES
from refcart.auditing.results.findings import Finding, RuleCost, Verdict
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
    numbers.ConsistencyCheck,
    splits.BestSplitCheck,
    splits.MinGainCheck,
    stops.StopCheck,
    stops.OrderCheck,
)
_ESTIMATED_ROWS = (
    "leaf_count",
    "boost.counts",
    "by LightGBM's estimate from the Hessians, a side has too few",
)
_ABANDONED = "abandons_columns", "boost.columns", "the column gained nothing at a node above"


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


def rule_costs(search: TreeSearch) -> Iterator[RuleCost]:
    """The cost at each node where plain CART has a better split than LightGBM's [boost.rules]."""
    tree, least = search.tree, search.tree.min_gain
    if not tree.traits.counts_from_hessians or tree.settings.columns_drawn is not None:
        return
    plain = search.estimates.by_count
    taken = np.where(tree.is_leaf, search.scores + float(least), search.split_scores)
    is_better = plain.max(axis=0) > np.maximum(taken, search.best) * (1 + 2.0**-30 + OWN_ERROR)
    for node in np.flatnonzero(is_better & ~(tree.is_leaf & tree.is_full)).tolist():
        column = int(plain[:, node].argmax())
        gain = search.gain(best := search.best_of(tree.rows(node), [column], "plain")[0])
        loss = gain.exact - (least if tree.is_leaf[node] else search.own_gain(node).exact)
        is_candidate = search.estimates.best[column, node] >= plain[column, node]
        key, rule, why = _ABANDONED if is_candidate else _ESTIMATED_ROWS
        cost = loss / tree.sums.root_hessian
        message = (
            f"{wording.candidate_condition(tree, best)} leaves {gain.left.n} and {gain.right.n} "
            f"rows, and is better by a gain of {wording.number(loss)} "
            f"(ΔR = {wording.with_decimal(cost)}), but {why}."
        )
        risk = float(tree.round.starting_risks[tree.stored.output] * tree.weights.sum())
        yield RuleCost(key, rule, node, cost, loss / risk if risk else 0.0, message, tree.name)
