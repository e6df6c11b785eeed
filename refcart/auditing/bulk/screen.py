"""Passing in bulk the nodes whose every check is provably `exact`, `tie` or `rounding`.

The screen finds no fault itself: any node that it cannot pass goes to the plain judge. When a
finding that the screen only counted is asked for, the plain judge writes that too [fast.audit].
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from refcart.auditing.bulk.bounds import BulkBounds
from refcart.auditing.bulk.decisions import leaf_checks, split_checks
from refcart.auditing.bulk.numbers import DOUBTFUL, EXACT, ROUNDING, TIE, Check, NumberScreen
from refcart.auditing.bulk.survey import Survey, UnsoundError
from refcart.auditing.following import Followed
from refcart.auditing.node.judge import judge_node
from refcart.auditing.results.findings import Finding, Verdict
from refcart.auditing.results.report import Group
from refcart.cart.engines import FAST, filter_pays
from refcart.cart.fast.segments import Flags, Indices
from refcart.errors import InputError

_VERDICTS: dict[int, Verdict] = {EXACT: "exact", TIE: "tie", ROUNDING: "rounding"}


def surveyed(tree: Followed, decisions: bool) -> BulkBounds | None:
    """Survey the tree, and return the bounds of its nodes, which hold the survey.

    None if the plain judge must see every node. It then also reports any fault in the input.
    """
    case = tree.case
    if len(case.weightless) or case.bins or case.limits_after_search or case.counts_by_hessians:
        return None
    if not (case.engine is FAST and filter_pays(case.sample)):
        return None
    try:
        return BulkBounds(Survey(tree, decisions))
    except (UnsoundError, InputError):
        return None


def screen(bounds: BulkBounds) -> list[tuple[int, bool]]:
    """Record each check that is settled, just as the plain judge would.

    Returns the nodes left to judge, each with whether its decision is left, or only its numbers.
    """
    survey, tree = bounds.survey, bounds.survey.tree
    has_numbers = survey.has_numbers
    with np.errstate(all="ignore"):
        splits = list(split_checks(survey, bounds)) if survey.decisions else []
        stops = list(leaf_checks(survey)) if survey.decisions else []
        numbers = list(NumberScreen(survey, bounds).checks()) if has_numbers else []
    decided = _without_doubt(tree, [*splits, *stops])
    settled = decided & _without_doubt(tree, numbers) & has_numbers
    _record(tree, "splits", splits, decided)
    _record(tree, "stops", stops, decided)
    _record(tree, "numbers", numbers, settled)
    tree.tied.update((decided & survey.optimal & survey.has_equal).nonzero()[0].tolist())
    tree.clear.update((decided & survey.leads_clearly).nonzero()[0].tolist())
    order = np.array(tree.order)
    left = order[~settled[order]]
    return list(zip(left.tolist(), (~decided[left]).tolist(), strict=True))


def _without_doubt(tree: Followed, checks: Sequence[Check]) -> Flags:
    sure = np.ones(len(tree.nodes), dtype=bool)
    for check in checks:
        sure &= check.codes != DOUBTFUL
    return sure


def _findings(
    tree: Followed, judged: dict[int, list[Finding]], part: str, indices: Indices, *kind: str
) -> Iterator[Finding]:
    """Ask the plain judge for the findings of one rule and verdict that the screen counted."""
    for index in indices.tolist():
        if index not in judged:
            checks = judge_node(tree, index, decisions=part != "numbers")
            judged[index] = [f for _, f in checks if f.verdict != "exact"]
        yield from (tree.located(index, f) for f in judged[index] if (f.rule, f.verdict) == kind)


def _record(tree: Followed, part: str, checks: Sequence[Check], settled: Flags) -> None:
    report, judged = tree.case.report, dict[int, list[Finding]]()
    for rule in dict.fromkeys(check.rule for check in checks):
        codes = np.stack([check.codes for check in checks if check.rule == rule]) * settled
        for number, verdict in _VERDICTS.items():
            if not (count := int(np.count_nonzero(codes == number))):
                continue
            report.checks[rule, verdict] += count
            if part not in report.covered:
                report.covered.append(part)
            if verdict != "exact":
                indices = (codes == number).any(axis=0).nonzero()[0]
                found = partial(_findings, tree, judged, part, indices, rule, verdict)
                report.groups.append(Group(rule, verdict, found))
                for index in indices.tolist():
                    tree.mark(index, verdict)
