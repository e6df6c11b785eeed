"""One foreign answer against its data: every part that it holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from refcart.auditing import known
from refcart.auditing.case import AuditCase, settings_under, table_as_given
from refcart.auditing.choosing import judge_choice
from refcart.auditing.following import Followed
from refcart.auditing.importances import judge_importances
from refcart.auditing.nodes import judge_node
from refcart.auditing.order import judge_order
from refcart.auditing.path import judge_path
from refcart.auditing.predictions import judge_predictions
from refcart.auditing.pruned import judge_pruning, places_in
from refcart.auditing.report import Finding, Report
from refcart.auditing.selection import judge_estimates
from refcart.auditing.verdicts import CAUSES
from refcart.cart.engines import engine_named
from refcart.cart.sample import Sample
from refcart.cart.table import Cells, Table
from refcart.errors import InputError
from refcart.exact import to_rational
from refcart.formats.documents import Answer, Dialect

TOLERANCE = Fraction(1, 1000)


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
    search: str = "fast",
    implementation: tuple[str, str] | None = None,
) -> Report:
    """`settings` are those that were given; the dialect supplies the rest.

    `implementation` is a name and a version, by which known defects are labelled.
    """
    dialect = dialect or Dialect()
    if (tolerance := to_rational(tolerance)) < 0:
        raise InputError("tolerance must be 0 or more.")
    sample = Sample(table_as_given(table, dialect), settings_under(dialect, settings, table.task))
    engine = engine_named(search)
    case = AuditCase(sample, dialect, answer, engine, tolerance, max_features, queries, folds)
    tree = Followed(case, answer.tree)
    if dialect.input == "float32" and any(np.isinf(cells).any() for cells in case.seen):
        case.record("splits", [Finding("data.exact", "unchecked", "overflow", CAUSES["overflow"])])
        case.report.node_verdicts = ["unchecked"] * len(tree.nodes)
        return case.report
    grown = _judge_trees(tree, in_bulk=search == "fast")
    _judge_results(tree, grown)
    case.report.node_verdicts = tree.verdicts
    if implementation:
        case.report.noted = [
            replace(finding, known=known.label(case, finding, implementation))
            if finding.verdict == "wrong"
            else finding
            for finding in case.report.noted
        ]
    return case.report


def _judge_trees(tree: Followed, in_bulk: bool) -> Followed:
    """Judge the tree, and the unpruned one if there is one. Returns the larger."""
    case = tree.case
    if case.answer.unpruned is None:
        grown, places = tree, None
    else:
        grown = Followed(case, case.answer.unpruned, "unpruned")
        _judge_growth(grown, in_bulk)
        places = places_in(tree, grown)
    if places is None or (tree.alpha is None and len(places) < len(grown.nodes)):
        _judge_growth(tree, in_bulk)
        if tree.alpha is not None:
            itself = {place: place for place in tree.order}
            _record(tree, "pruning", judge_pruning(tree, tree, itself, tree.alpha))
        return grown
    _judge_nodes(tree, tree.order, decisions=False)
    for place, twin in places.items():
        if bool(tree.shape[place]) == bool(grown.shape[twin]):
            tree.mark(place, grown.verdicts[twin])
    if tree.alpha is not None:
        _record(tree, "pruning", judge_pruning(tree, grown, places, tree.alpha))
    return grown


def _judge_growth(tree: Followed, in_bulk: bool) -> None:
    _judge_nodes(tree, _doubtful(tree) if in_bulk else tree.order, decisions=True)
    _record(tree, "order", judge_order(tree))


def _doubtful(tree: Followed) -> Iterable[int]:
    """The nodes that are left once `bulk.screen(tree)` has settled what it can.

    The screen returns the places that it leaves. For every other node it does just what
    `_judge_nodes` would: it adds each check of `judge_node` to `report.checks` and its part to
    `report.covered`, sets `tree.verdicts`, and adds a `Group` to `report.groups` for the checks
    that are not `exact`. It settles no node that has a `harmful`, `wrong` or `unchecked` check.
    """
    return tree.order


def _judge_nodes(tree: Followed, places: Iterable[int], decisions: bool) -> None:
    for place in places:
        for part, finding in judge_node(tree, place, decisions):
            tree.record(part, place, finding)


def _record(tree: Followed, part: str, findings: Iterable[tuple[int, Finding]]) -> None:
    for place, finding in findings:
        tree.record(part, place, finding)


def _judge_results(tree: Followed, grown: Followed) -> None:
    case, answer = tree.case, tree.case.answer
    if answer.path is not None:
        case.record("path", judge_path(grown, answer.path))
    if answer.selection is not None:
        case.record("selection", judge_estimates(grown, answer.selection.rows))
        case.record("selection", judge_choice(case, answer.selection))
    if answer.importances is not None:
        case.record("importances", judge_importances(tree, answer.importances))
    if case.queries:
        _record(tree, "predictions", judge_predictions(tree, case.queries))
