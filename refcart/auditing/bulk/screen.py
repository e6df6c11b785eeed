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
from refcart.auditing.tree.importances import judge_roughly
from refcart.cart.engines import FAST, filter_pays
from refcart.cart.fast.segments import Flags, Indices
from refcart.errors import InputError
from refcart.formats.documents import Numeral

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
    judge = _LazyFindings(tree)
    _record(judge, "splits", splits, decided)
    _record(judge, "stops", stops, decided)
    _record(judge, "numbers", numbers, settled)
    tree.tied.update((decided & survey.optimal & survey.has_equal).nonzero()[0].tolist())
    tree.clear.update((decided & survey.leads_clearly).nonzero()[0].tolist())
    order = np.array(tree.order)
    left = order[~settled[order]]
    return list(zip(left.tolist(), (~decided[left]).tolist(), strict=True))


def screen_importances(bounds: BulkBounds, reported: Sequence[Numeral]) -> list[Finding] | None:
    """What `judge_importances` finds, if that is the same for every error in a rough range."""
    survey, tree, splits = bounds.survey, bounds.survey.tree, bounds.survey.splits
    case, width = tree.case, len(tree.case.table.columns)
    if len(reported) != width or case.dialect.importance == "surrogate":
        return None
    with np.errstate(all="ignore"):
        if (errors := bounds.total_errors()) is None:
            return None
    # A side may have rows, and yet none that have the column.
    if case.settings.missing == "surrogate" and not tree.is_sound:
        return None
    own = np.where(splits.is_inner, splits.column, -1)
    above = np.append(-1, own.take(tree.parents[1:]))
    times = ((own == column).astype(np.intp) - (above == column) for column in range(width))
    totals = [survey.branches.total_risk(each) for each in times]
    return judge_roughly(tree, reported, totals, errors)


def _without_doubt(tree: Followed, checks: Sequence[Check]) -> Flags:
    sure = np.ones(len(tree.nodes), dtype=bool)
    for check in checks:
        sure &= check.codes != DOUBTFUL
    return sure


class _LazyFindings:
    """Asks the plain judge, on demand, for the findings that the screen only counted."""

    def __init__(self, tree: Followed) -> None:
        self.tree = tree
        self._found: dict[tuple[int, bool], list[Finding]] = {}

    def findings(
        self, part: str, rule: str, verdict: Verdict, indices: Indices
    ) -> Iterator[Finding]:
        for index in indices.tolist():
            for finding in self._of_node(index, decisions=part != "numbers"):
                if (finding.rule, finding.verdict) == (rule, verdict):
                    yield self.tree.located(index, finding)

    def _of_node(self, index: int, decisions: bool) -> list[Finding]:
        if (index, decisions) not in self._found:
            checks = judge_node(self.tree, index, decisions)
            self._found[index, decisions] = [f for _, f in checks if f.verdict != "exact"]
        return self._found[index, decisions]


def _record(judge: _LazyFindings, part: str, checks: Sequence[Check], settled: Flags) -> None:
    tree, report = judge.tree, judge.tree.case.report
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
                found = partial(judge.findings, part, rule, verdict, indices)
                report.groups.append(Group(rule, verdict, found))
                for index in indices.tolist():
                    tree.mark(index, verdict)
