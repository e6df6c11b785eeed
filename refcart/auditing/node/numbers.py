"""Judging the numbers that a node reports [audit.numbers]."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from typing import Any

from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.values import judge_shares, judge_value
from refcart.auditing.results.departures import Bound, judge_number, shown
from refcart.auditing.results.findings import Finding, passed
from refcart.errors import InputError
from refcart.formats.reading import read_number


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
