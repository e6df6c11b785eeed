"""Judging the numbers that a node reports, and what a wrong prediction costs [audit.numbers]."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from refcart.auditing.following import Followed
from refcart.auditing.node.harm import LAST_DIGITS, harmful, value_is_costly
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.departures import (
    Bound,
    excused,
    is_correctly_rounded,
    judge_number,
    shown,
)
from refcart.auditing.results.findings import Finding, passed, worst_finding
from refcart.cart.criteria.base import ClassCriterion, NumberCriterion, Tally
from refcart.data.table import Column
from refcart.errors import InputError
from refcart.exact import Exact, brief_text, exact_text, nearest_double
from refcart.formats.reading import read_number

_Costed = tuple[Finding, Exact | float]
"""A finding, and the risk that the value adds to its rows in one output."""


def per_output(written: Any, outputs: int, what: str, nested: bool = False) -> Sequence[Any]:
    """One entry for each output. A single output's needs no list around it."""
    if outputs == 1 and not (isinstance(written, list) and (not nested or _holds_lists(written))):
        return [written]
    if not isinstance(written, list) or len(written) != outputs:
        raise InputError(f"{what} must have one entry for each of the {outputs} outputs.")
    return written


def _holds_lists(written: list[Any]) -> bool:
    return any(isinstance(entry, list) for entry in written)


def judge_numbers(tree: Followed, index: int) -> Iterator[Finding]:
    at, node = tree.options(index), tree.nodes[index]
    exact, frame, precision = at.node, at.parent_frame, at.case.dialect.arithmetic

    def weight_bound() -> tuple[Fraction, str | None]:
        error = frame.sum_error(frame.weight, exact.weight) + frame.underflow(Fraction(1))
        return error, frame.doubt_about()

    def risk_bound(share: Fraction = Fraction(1)) -> tuple[Fraction, str | None]:
        doubt = "poisson-epsilon" if at.is_under_poisson_epsilon else at.numbers_doubt
        return at.risk_error / share, doubt

    if node.n is not None:
        yield _rows(at, node.n)
    if node.weight is not None:
        yield judge_number(
            "node.weight", "Its weight", node.weight, exact.weight, precision, weight_bound
        )
    if node.impurity is not None:
        rule = at.sample.criterion_class.measured_by().rule
        bound: Bound = partial(risk_bound, at.sample.probability(exact.tally))
        yield judge_number(rule, "Its impurity", node.impurity, exact.impurity, precision, bound)
    if node.risk is not None:
        yield judge_number("node.risk", "Its risk", node.risk, exact.risk, precision, risk_bound)
    if node.value is not None:
        values = per_output(node.value, len(at.sample.criteria), "value")
        yield from (judge_value(tree, index, *each) for each in enumerate(values))
    if node.shares is not None and not at.arithmetic.is_regression:
        yield from judge_all_shares(tree, index, node.shares)


def _rows(at: NodeOptions, written: object) -> Finding:
    if read_number(written) == at.counted:
        return passed("node.rows")
    message = f"It reports {written} rows, and {at.counted} reach it."
    if len(at.sample.rows) < at.case.table.n_rows and at.case.dialect.zero_weight == "drop":
        message += " Rows of weight zero do not count."
    return Finding("node.rows", "wrong", "wrong-number", message, shown(written), str(at.counted))


def judge_all_shares(tree: Followed, index: int, written: Any) -> Iterator[Finding]:
    listed = per_output(written, len(tree.case.sample.criteria), "shares", nested=True)
    return (judge_shares(tree, index, *each) for each in enumerate(listed))


def judge_value(tree: Followed, index: int, output: int, written: object) -> Finding:
    at = tree.options(index)
    criterion, tally = at.sample.outputs(at.node.tally)[output]
    if isinstance(criterion, ClassCriterion):
        judged = _label(at, at.case.table.targets[output], criterion, tally, written)
    else:
        judged = _number(at, output, criterion, tally, written)
    return _weighed(tree, index, *judged)


def judge_shares(tree: Followed, index: int, output: int, written: Any) -> Finding:
    """Judge the class shares as one check, the worst of them. Its cost is added Brier score."""
    at, rule = tree.options(index), "node.shares"
    criterion, tally = at.sample.outputs(at.node.tally)[output]
    exact, labels = criterion.shares(tally), at.case.table.targets[output].levels
    if not isinstance(written, list) or len(written) != len(exact):
        message = f"Its shares must have one entry for each of the {len(exact)} classes."
        return Finding(rule, "wrong", "wrong-length", message, str(written), str(len(exact)))
    precision, bound = at.case.dialect.arithmetic, value_bound(at, output)
    finding = worst_finding(
        passed(rule)
        if _is_stored(at, read_number(share), value)
        else judge_number(rule, f"Its share of class {label}", share, value, precision, bound)
        for label, share, value in zip(labels, written, exact, strict=True)
    )
    if finding.verdict == "exact":
        return finding
    pairs = zip(map(read_number, written), exact, strict=True)
    gaps = [abs(a - b) if isinstance(a, Fraction) else math.inf for a, b in pairs]
    cost = sum(gap**2 for gap in gaps if gap > LAST_DIGITS)
    return _weighed(tree, index, finding, _as_risk(at, cost))


def value_bound(at: NodeOptions, output: int) -> Bound:
    return lambda: (at.value_error(output), at.numbers_doubt)


def _is_stored(at: NodeOptions, observed: Exact | float, exact: Exact) -> bool:
    """Whether it is the exact value in the format of the outputs [dialect.output]."""
    stored = at.case.dialect.output
    return stored is not None and is_correctly_rounded(observed, exact, stored)


def _as_risk(at: NodeOptions, impurity: Exact | float) -> Exact | float:
    if not impurity or impurity == math.inf:
        return impurity
    return impurity * at.sample.probability(at.node.tally)


def _weighed(tree: Followed, index: int, finding: Finding, cost: Exact | float) -> Finding:
    """The finding with its cost, made `harmful` if that is large [audit.harmful]."""
    if not cost:
        return finding
    known = None if isinstance(cost, float) else cost * Fraction(1, len(tree.case.sample.criteria))
    if finding.verdict != "exact":
        finding = replace(finding, cost=known)
    if finding.verdict == "wrong" or not value_is_costly(tree, index, known or math.inf):
        return finding
    if finding.verdict == "exact":
        message = "Its value is the nearest float32, which is too coarse for these targets."
        observed = shown(tree.nodes[index].value)
        finding = Finding(finding.rule, "rounding", "float-error", message, observed, cost=known)
    return harmful(tree.options(index), finding)


def _label(
    at: NodeOptions, target: Column, criterion: ClassCriterion, tally: Tally, written: object
) -> _Costed:
    rule, losses = "node.label", criterion.expected_losses(tally)
    least, index = min(losses), target.index_of(written)
    best = str(target.levels[losses.index(least)])
    said = shown(written), best
    if index is None:
        message = f"Its label {written!r} is no class of {target.name}; it should be {best}."
        return Finding(rule, "wrong", "wrong-label", message, *said), 0
    if index == losses.index(least):
        return passed(rule), 0
    if losses[index] == least:
        message = f"Its label {written} ties with {best}, which is lower."
        return Finding(rule, "tie", "tied-labels", message, *said, Fraction(0)), 0
    cost = Fraction(losses[index] - least, at.sample.total_weight)
    message = f"Its label is {written}, but {best} has a risk that is less by {brief_text(cost)}."
    cause = "float-error" if not at.numbers_doubt and cost <= at.label_slack else None
    fault = Finding(rule, "wrong", "wrong-label", message, *said)
    return excused(fault, cause, at.numbers_doubt), cost


def _number(
    at: NodeOptions, output: int, criterion: NumberCriterion, tally: Tally, written: object
) -> _Costed:
    exact, observed = criterion.value(tally), read_number(written)
    medians = criterion.medians(tally)
    rule = "node.median" if medians else "node.step" if criterion.is_penalised else "node.mean"
    if observed in (exact, nearest_double(exact)):
        return passed(rule), 0
    what, precision = f"Its {criterion.centre}", at.case.dialect.arithmetic
    finding = judge_number(rule, what, written, exact, precision, value_bound(at, output))
    if _is_stored(at, observed, exact):
        finding = passed(rule)
    elif any(_is_stored(at, observed, end * criterion.target_unit) for end in medians or ()):
        finding = excused(replace(finding, observed=shown(written)), "float-error")
    if not isinstance(observed, Fraction):
        return finding, math.inf
    is_noise = abs(observed - exact) <= LAST_DIGITS * abs(exact)
    if is_noise and not medians:
        return finding, 0
    cost = _as_risk(at, criterion.added_impurity(tally, observed))
    if medians and not cost and finding.verdict != "exact":
        low, high = (brief_text(end * criterion.target_unit) for end in medians)
        message = f"Its value {shown(written)} is a median; they run from {low} to {high}."
        said = message, shown(written), exact_text(exact), Fraction(0)
        return Finding(rule, "tie", "tied-medians", *said), 0
    if medians and finding.verdict == "wrong" and cost <= at.risk_error * len(at.sample.criteria):
        # Weights that round can tip the balance to another target.
        finding = excused(replace(finding, observed=shown(written)), "float-error")
    return finding, 0 if is_noise else cost
