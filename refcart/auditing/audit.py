"""The audit of one answer: its tree, and whatever else it holds, against the training data."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from msgspec import structs

from refcart.auditing.bulk.bounds import BulkBounds
from refcart.auditing.bulk.screen import screen, surveyed
from refcart.auditing.case import TOLERANCE, AuditCase, settings_under, table_as_given
from refcart.auditing.defects.labelling import Defect, labelled
from refcart.auditing.following import Followed
from refcart.auditing.node.judge import judge_node
from refcart.auditing.node.many_levels import too_many
from refcart.auditing.node.random_splits import leave_splits_open
from refcart.auditing.pruning.path import judge_path
from refcart.auditing.pruning.selection import judge_choice, judge_estimates
from refcart.auditing.pruning.stopped import as_far_as_grown
from refcart.auditing.pruning.subtree import indices_in, judge_pruning
from refcart.auditing.results.departures import CAUSES
from refcart.auditing.results.findings import Finding
from refcart.auditing.results.report import Report
from refcart.auditing.rules.costs import rule_costs
from refcart.auditing.ties.seeds import tie_summary
from refcart.auditing.tree.best_first import judge_order
from refcart.auditing.tree.importances import judge_importances
from refcart.auditing.tree.other_rows import other_rows
from refcart.auditing.tree.predictions import judge_predictions
from refcart.cart.growing.candidates import TooManySubsetsError
from refcart.cart.sample import Sample
from refcart.data.table import Cells, Table
from refcart.errors import InputError
from refcart.exact import to_rational
from refcart.formats.documents import Answer, Dialect

_PARTS = (
    *("splits", "numbers", "stops", "order", "pruning"),
    *("path", "selection", "importances", "predictions"),
)


def audit_table(
    table: Table,
    answer: Answer,
    settings: Mapping[str, Any],
    dialect: Dialect | None = None,
    *,
    queries: Sequence[Cells] | None = None,
    folds: Sequence[Any] | None = None,
    tolerance: Fraction | float | str = TOLERANCE,
    max_features: int | None = None,
    random_splits: bool = False,
    search: str = "fast",
    defects: Mapping[str, Defect] | None = None,
    delivered_only: bool = False,
    may_be_other_rows: bool = False,
    seed_caveat: str | None = None,
) -> Report:
    """Judge `answer` on `table`. The dialect supplies the settings that are not given.

    `defects` are the implementation's known defects. With `delivered_only`, the unpruned tree, the
    path and the selection are left out. `may_be_other_rows` says that the table came from a user,
    who may have given the wrong one. The report then also summarises the ties, and `seed_caveat`
    is any reason that the caller knows why a seed matters even without ties.
    """
    dialect = dialect or Dialect()
    if (tolerance := to_rational(tolerance)) < 0:
        raise InputError("tolerance must be 0 or more.")
    sample = Sample(table_as_given(table, dialect), settings_under(dialect, settings, table.task))
    case = AuditCase(
        sample, dialect, answer, search, tolerance, max_features, queries, folds, random_splits
    )
    tree, report = Followed(case, answer.tree), case.report
    report.nodes, report.dialect = len(tree.nodes), dialect
    if dialect.input == "float32" and any(np.isinf(cells).any() for cells in case.seen):
        case.record("splits", [Finding("data.exact", "unchecked", "overflow", CAUSES["overflow"])])
        report.node_verdicts = ["unchecked"] * len(tree.nodes)
        return report
    if delivered_only:
        case.answer = structs.replace(answer, unpruned=None, path=None, selection=None)
    grown, bulk = _judge_trees(tree)
    report.rule_costs = rule_costs(tree)
    _judge_results(tree, grown, bulk)
    report.covered.sort(key=_PARTS.index)
    report.node_verdicts = tree.verdicts
    undecided = {index for index in tree.undecided if tree.verdicts[index] == "unchecked"}
    report.decided, report.undecided_roots = report.nodes - len(undecided), int(0 in undecided)
    if defects:
        case.answer = answer  # The models of some defects need the unpruned tree.
        report.noted = labelled(tree, defects)
    if may_be_other_rows:
        case.record("numbers", other_rows(tree))
        report.ties = tie_summary(tree, grown, bulk, seed_caveat)
    return report


def _judge_trees(tree: Followed) -> tuple[Followed, BulkBounds | None]:
    """Judge the tree, and the unpruned one if any. Returns the larger, and the tree's bounds."""
    grown, indices = tree, None
    if tree.case.answer.unpruned is not None:
        grown = Followed(tree.case, tree.case.answer.unpruned, "unpruned")
        _judge_growth(grown)
        indices = indices_in(tree, grown)
    if indices is None or (tree.alpha is None and len(indices) < len(grown.nodes)):
        bulk = _judge_growth(tree)
        if tree.alpha is not None:
            _record(tree, "pruning", judge_pruning(tree, tree))
        return grown, bulk
    bulk = _judge_nodes(tree, decisions=False)
    twins = {k: t for k, t in indices.items() if bool(tree.shape[k]) == bool(grown.shape[t])}
    for index, twin in twins.items():
        tree.mark(index, grown.verdicts[twin])
    tree.undecided |= {k for k in twins if twins[k] in grown.undecided}
    tree.tied |= {k for k in twins if twins[k] in grown.tied}
    tree.judged_alone |= {k for k in twins if twins[k] in grown.judged_alone}
    return grown if tree.alpha is None else _judge_pruned(tree, grown), bulk


def _judge_pruned(tree: Followed, grown: Followed) -> Followed:
    """Judge the pruning. Returns the tree before it: `grown`, unless growth stopped early."""
    stopped = as_far_as_grown(tree, grown)
    findings = list(judge_pruning(tree, stopped))
    if stopped is not grown:
        failing = {index for index, finding in findings if finding.verdict == "wrong"}
        tree.stopped_early = {
            index: finding.cost or Fraction(0)
            for index, finding in judge_pruning(tree, grown)
            if finding.cause == "pruned-too-much" and index not in failing
        } or {0: Fraction(0)}
    _record(tree, "pruning", findings)
    return stopped


def _judge_growth(tree: Followed) -> BulkBounds | None:
    bulk = _judge_nodes(tree, decisions=True)
    if tree.case.random_splits:
        leave_splits_open(tree)
        if tree.n_leaves <= (tree.case.settings.max_leaf_nodes or tree.n_leaves):
            return bulk  # The order of growth depends on the random draws too.
    try:
        _record(tree, "order", judge_order(tree))
    except TooManySubsetsError:
        tree.record("order", 0, too_many("grow.best-first"))
    return bulk


def _judge_nodes(tree: Followed, decisions: bool) -> BulkBounds | None:
    """Pass in bulk the nodes that are plainly right, and judge the rest one by one."""
    bulk = surveyed(tree, decisions)
    left = screen(bulk) if bulk else [(index, decisions) for index in tree.order]
    tree.judged_alone = {index for index, with_decision in left if with_decision}
    for index, with_decision in left:
        for part, finding in judge_node(tree, index, with_decision):
            tree.record(part, index, finding)
    return bulk


def _record(tree: Followed, part: str, findings: Iterable[tuple[int, Finding]]) -> None:
    for index, finding in findings:
        tree.record(part, index, finding)


def _judge_results(tree: Followed, grown: Followed, bulk: BulkBounds | None) -> None:
    case, answer = tree.case, tree.case.answer
    if answer.path is not None:
        case.record("path", judge_path(grown, answer.path))
    if answer.selection is not None:
        try:
            case.record("selection", list(judge_estimates(grown, answer.selection.rows)))
        except TooManySubsetsError:
            case.record("selection", [too_many("select.risk")])
        case.record("selection", judge_choice(case, answer.selection))
    if answer.importances is not None:
        case.record("importances", judge_importances(tree, answer.importances, bulk))
    if case.queries:
        splits = bulk.survey.splits if bulk else None
        _record(tree, "predictions", judge_predictions(tree, case.queries, splits))
