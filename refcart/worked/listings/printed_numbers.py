"""Judging printed numbers, which stand for intervals [listing.with-data] [listing.floats]."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.following import Followed
from refcart.auditing.node.harm import LAST_DIGITS
from refcart.auditing.node.numbers import judge_shares, judge_value
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.departures import fixed_bound, judge_number
from refcart.auditing.results.findings import Finding
from refcart.exact import Number, decimal_text, enclose
from refcart.formats.writing import written
from refcart.worked.claims import formulas
from refcart.worked.listings.model import ListedNode
from refcart.worked.printed import Printed
from refcart.worked.results import Result, Status, compared, doubted, noted, statement


def fails(finding: Finding) -> bool:
    return finding.verdict in ("harmful", "wrong", "unchecked")


def failed(result: Result, finding: Finding) -> Result:
    """The `wrong` result; or `uncheckable`, if the audit has no error bound to judge it by."""
    return doubted(result, finding.message if finding.verdict == "unchecked" else None)


def _audited(printed: Printed, value: Number, judge: Callable[[str], Finding]) -> Result:
    """If `value` is outside the printed interval, the audit's `judge` gets the nearer end."""
    result = compared(printed, value)
    if result.holds:
        return result
    exact = enclose(value)[0]
    nearest = min(printed.interval, key=lambda end: abs(end - exact))
    if fails(finding := judge(written(nearest))):
        return failed(result, finding)
    is_other = finding.verdict == "tie" and abs(nearest - exact) > LAST_DIGITS * abs(exact)
    note = "It is another median." if is_other else "Floating point explains the difference."
    return replace(result, status="rounded", notes=(note,))


def within(printed: Printed, value: Number, error: Fraction) -> Result:
    """`_audited`, for a number that floating point may have moved by up to `error`."""
    exact, high = enclose(value)
    bound = fixed_bound(error + high - exact, None)
    return _audited(printed, value, lambda x: judge_number("", "It", x, exact, "exact", bound))


def derived(printed: Printed, span: Interval, sources: str, advice: str = "") -> Result:
    """A number against the interval that other printed numbers give [listing.without-data].

    `sources` names those numbers, and `advice` is added to a `wrong` result.
    """
    result, gives = compared(printed, span.middle), "the exact value"
    if span.low != span.high:
        status: Status = "intermediate" if span.meets(printed.interval) else "wrong"
        result = replace(result, status=status, exact=None)
        gives = f"about {decimal_text(span.middle, len(printed.text) + 1)}"
    elif result.holds:
        return result
    result = noted(result, f"{sources} give {gives}.")
    return noted(result, advice) if advice and not result.holds else result


def number_results(
    tree: Followed, index: int, node: ListedNode, classes: Mapping[str | None, int]
) -> Iterator[Result]:
    """Judge all but the shares and weights, whose class order is inferred from the whole tree."""
    at, judge = tree.options(index), partial(judge_value, tree, index, 0)
    exact, levels = at.node, at.case.table.targets[0].levels
    if node.n:
        by_weight = at.case.dialect.limits == "weight"
        size, error = (exact.weight, at.frame.weight_error) if by_weight else (exact.n, 0)
        yield node.about("n", within(node.n, Fraction(size), Fraction(error)))
    if node.loss:
        loss = exact.prune_risk * at.arithmetic.root_weight
        assert isinstance(loss, Fraction)
        result = within(node.loss, loss, at.frame.centred_loss_error(loss))
        yield node.about("loss" if node.shares else "deviance", result)
    if node.value:
        yield node.about("value", _audited(node.value, exact.value, judge))
    if node.label is not None:
        finding = judge(written(levels[classes[node.label]]))
        result = (
            statement(False, str(exact.value)) if fails(finding) else statement(True, node.label)
        )
        yield node.about("class", failed(result, finding), node.label)
    for what, printed in node.other_numbers:
        yield node.about(what, within(printed, *_other_number(at, what)))


def _other_number(at: NodeOptions, what: str) -> tuple[Number, Fraction]:
    """The exact value of a number that only some programs print, and its rounding error."""
    node, sample = at.node, at.sample
    if what == "impurity":
        return node.impurity, at.risk_error / sample.probability(node.tally)
    if what == "MSE":
        return node.impurity, at.frame.centred_loss_error(
            enclose(node.impurity * node.weight)[1]
        ) / node.weight
    value = _FORMULAS[what](at)
    return value, at.frame.g * enclose(value)[1]


def _probability(at: NodeOptions) -> Fraction:
    """p(t) under the priors, which a loss matrix has not altered."""
    return at.sample.under("misclassification").probability(at.node.tally)


def _right(at: NodeOptions) -> Fraction:
    """The weight of the rows in the node's largest class."""
    return max(at.sample.class_weights(at.node.tally))


# These are sums of positive terms, so their rounding error is a share of their value.
_FORMULAS: dict[str, Callable[[NodeOptions], Number]] = {
    "n as a son": lambda at: Fraction(at.node.n),
    "share of the rows": lambda at: Fraction(at.node.n, len(at.sample.rows)),
    "deviance": lambda at: formulas.deviance(at.sample, at.node.rows).value,
    "P(node)": _probability,
    "expected loss": lambda at: at.node.prune_risk * (1 / (_probability(at) or Fraction(1))),
    "right": _right,
    "errors": lambda at: at.node.weight - _right(at),
}


def weight_results(at: NodeOptions, node: ListedNode, order: Mapping[int, int]) -> Iterator[Result]:
    """`order` gives the class of each printed weight. R may know classes that no row has."""
    levels, weights = at.case.table.targets[0].levels, at.sample.class_weights(at.node.tally)
    if len(node.weights) != len(levels) and not node.shares:
        yield node.about("weights", statement(False, f"{len(levels)} classes"))
    for i, printed in enumerate(node.weights):
        k = order.get(i) if node.shares else i
        if k is None or k >= len(levels):
            yield node.about("weight of an absent class", compared(printed, Fraction(0)))
        else:
            result = within(printed, weights[k], at.frame.weight_error)
            yield node.about(f"weight of {levels[k]}", result)


def share_results(
    tree: Followed, index: int, node: ListedNode, order: Mapping[int, int]
) -> Iterator[Result]:
    """`order` gives the class of each printed share."""
    exact, levels = tree.options(index).node.shares, tree.case.table.targets[0].levels

    def judge(k: int, share: str) -> Finding:
        return judge_shares(tree, index, 0, written([*exact[:k], share, *exact[k + 1 :]]))

    for i, printed in enumerate(node.shares):
        if (k := order.get(i)) is None:
            yield node.about("share of an absent class", compared(printed, Fraction(0)))
        else:
            yield node.about(
                f"share of {levels[k]}", _audited(printed, exact[k], partial(judge, k))
            )
