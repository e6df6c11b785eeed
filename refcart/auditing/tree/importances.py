"""Judging variable importances, on the foreign tree's own splits."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from refcart.auditing.bulk.bounds import BulkBounds
from refcart.auditing.following import Followed, unsound
from refcart.auditing.node.missing import agreement_bound
from refcart.auditing.results.departures import fixed_bound, judge_number, wrong_length
from refcart.auditing.results.findings import Finding
from refcart.cart.importance import as_shares, decrease_importance, surrogate_importance
from refcart.cart.splits import Split
from refcart.exact import Exact, Number, enclose
from refcart.formats.documents import Numeral


def judge_importances(
    tree: Followed, reported: Sequence[Numeral], bulk: BulkBounds | None
) -> Iterable[Finding]:
    case, kind = tree.case, tree.case.dialect.importance
    rule = "importance.surrogate" if kind == "surrogate" else "importance.decrease"
    columns = case.table.columns
    if len(reported) != len(columns):
        return [wrong_length(rule, "importances", len(reported), len(columns), "columns")]
    if bulk and kind != "surrogate" and (findings := _in_bulk(bulk, reported)):
        return findings
    if not tree.is_sound:
        return [unsound(rule)]
    splits = [(tree.rows(index), _measured(tree, index)) for index in tree.inner]
    if kind == "surrogate":
        exact = surrogate_importance(case.sample, case.seen, splits)
        return _against(tree, rule, reported, exact, *surrogate_importance_bound(tree))
    totals = decrease_importance(case.sample, case.seen, splits)
    return _decreases(tree, reported, totals, tree.total_error(pruning=False), tree.doubt)


def surrogate_importance_bound(tree: Followed) -> tuple[Fraction, str | None]:
    """The error of a column's importance, and why that may not hold [bound.importance]."""
    arithmetic, doubt = tree.case.arithmetic, tree.doubt
    error = arithmetic.adding_error(len(tree.nodes), pruning=False)
    for index in tree.inner:
        at, sides = tree.options(index), tree.scored_sides(index)
        share, own_doubt = agreement_bound(at, *(side.weight for side in sides))
        error += at.decrease_error(*sides) + share * enclose(at.sample.decrease(*sides))[1]
        doubt = doubt or own_doubt
    return error * arithmetic.root_weight, doubt


def _in_bulk(bounds: BulkBounds, reported: Sequence[Numeral]) -> list[Finding] | None:
    """The findings, if they are the same for every `total_error` in a rough range [fast.audit]."""
    survey, tree = bounds.survey, bounds.survey.tree
    with np.errstate(all="ignore"):
        errors = bounds.total_errors()
    # A side may have rows, and yet none that have the column.
    if errors is None or (tree.case.settings.missing == "surrogate" and not tree.is_sound):
        return None
    own = np.where(survey.splits.is_inner, survey.splits.column, -1)
    above = np.append(-1, own.take(tree.parents[1:]))
    times = ((own == j).astype(np.intp) - (above == j) for j in range(len(reported)))
    totals = [survey.branches.total_risk(each) for each in times]
    low = list(_decreases(tree, reported, totals, errors.low, None))
    passes = all(finding.verdict in ("exact", "rounding") for finding in low)
    if passes and not _has_no_shares(tree, totals, errors.high):
        return low  # What a lesser error explains, a greater one does.
    return low if low == list(_decreases(tree, reported, totals, errors.high, None)) else None


def _decreases(
    tree: Followed,
    reported: Sequence[Numeral],
    totals: list[Exact],
    error: Fraction,
    doubt: str | None,
) -> Iterator[Finding]:
    """Judge against each column's exact decrease. `error` is B of [bound.importance]."""
    rule, slack = "importance.decrease", 2 * error
    exact: Sequence[Number] = totals
    if tree.case.dialect.importance == "share":
        exact, whole = as_shares(totals), sum(enclose(total)[0] for total in totals)
        if _has_no_shares(tree, totals, error):
            message = "The whole decrease is within rounding of 0, so it has no shares."
            yield Finding(rule, "unchecked", "cancellation", message)
            return
        slack = 4 * slack / whole if whole else Fraction(0)
    yield from _against(tree, rule, reported, exact, slack, doubt)


def _has_no_shares(tree: Followed, totals: list[Exact], error: Fraction) -> bool:
    """Whether shares are asked for, and the whole decrease is within rounding of 0."""
    asked = tree.case.dialect.importance == "share" and tree.shape[0]
    return bool(asked and error and sum(enclose(total)[0] for total in totals) <= 4 * error)


def _against(
    tree: Followed,
    rule: str,
    reported: Sequence[Numeral],
    exact: Sequence[Number],
    slack: Fraction,
    doubt: str | None,
) -> Iterator[Finding]:
    case = tree.case
    bound = fixed_bound(slack, doubt)
    for column, written, value in zip(case.table.columns, reported, exact, strict=True):
        what = f"The importance of {column.name}"
        yield judge_number(rule, what, written, value, case.dialect.arithmetic, bound)


def _measured(tree: Followed, index: int) -> Split:
    """The split, with the exact agreements of the surrogates that it lists."""
    split = tree.split(index)
    if not split.surrogates:
        return split
    finder = tree.surrogate_finder(index)
    return replace(split, surrogates=tuple(finder.measure(s.split) for s in split.surrogates))
