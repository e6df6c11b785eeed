"""The numbers of a listed node, against its rows [listing.with-data] [listing.floats]."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from refcart.auditing.following import Followed
from refcart.auditing.node.harm import LAST_DIGITS
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.values import judge_shares, judge_value
from refcart.auditing.results.departures import fixed_bound, judge_number
from refcart.auditing.results.findings import Finding
from refcart.exact import Number, enclose
from refcart.formats.writing import written
from refcart.worked.claims import formulas
from refcart.worked.listings.model import ListedNode
from refcart.worked.printed import Printed
from refcart.worked.results import Result, compared, doubted, statement


def fails(finding: Finding) -> bool:
    return finding.verdict in ("harmful", "wrong", "unchecked")


def failed(result: Result, finding: Finding) -> Result:
    """A `wrong` result; or `uncheckable`, if the audit has no bound to judge it by."""
    return doubted(result, finding.message if finding.verdict == "unchecked" else None)


def _audited(printed: Printed, value: Number, judge: Callable[[str], Finding]) -> Result:
    """A printed number stands for an interval. The audit judges its point nearest to `exact`."""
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
    """For a number that the audit does not read from trees. `error` is one of its bounds."""
    exact, high = enclose(value)
    bound = fixed_bound(error + high - exact, None)
    return _audited(printed, value, lambda x: judge_number("", "It", x, exact, "exact", bound))


def number_results(
    tree: Followed, index: int, node: ListedNode, classes: Mapping[str | None, int]
) -> Iterator[Result]:
    """All but the shares and weights, whose order is not known until every node has its rows."""
    at, judge = tree.options(index), partial(judge_value, tree, index, 0)
    exact, levels = at.node, at.case.table.targets[0].levels
    if node.n:
        by_weight = at.case.dialect.limits == "weight"
        size, error = (exact.weight, at.frame.weight_error) if by_weight else (exact.n, 0)
        yield node.says("n", within(node.n, Fraction(size), Fraction(error)))
    if node.loss:
        loss = exact.prune_risk * at.arithmetic.root_weight
        assert isinstance(loss, Fraction)
        result = within(node.loss, loss, at.frame.centred_loss_error(loss))
        yield node.says("loss" if node.shares else "deviance", result)
    if node.value:
        yield node.says("value", _audited(node.value, exact.value, judge))
    if node.label is not None:
        finding = judge(written(levels[classes[node.label]]))
        result = (
            statement(False, str(exact.value)) if fails(finding) else statement(True, node.label)
        )
        yield node.says("class", failed(result, finding), node.label)
    for what, printed in node.stated:
        yield node.says(what, within(printed, *stated_number(at, what)))


def stated_number(at: NodeOptions, what: str) -> tuple[Number, Fraction]:
    """The exact value of a number that only some programs print, and its rounding error."""
    node, sample = at.node, at.sample
    if what == "impurity":
        return node.impurity, at.risk_error / sample.probability(node.tally)
    if what == "MSE":
        return node.impurity, at.frame.centred_loss_error(
            enclose(node.impurity * node.weight)[1]
        ) / node.weight
    value = _STATED[what](at)
    return value, at.frame.g * enclose(value)[1]


def _probability(at: NodeOptions) -> Fraction:
    """p(t) under the priors, which a loss matrix has not altered."""
    pairs = zip(at.sample.criteria[0].costs.factors, at.node.tally.sums, strict=True)
    return Fraction(sum(factor * weight for factor, weight in pairs), at.sample.total_weight)


def _right(at: NodeOptions) -> Fraction:
    return Fraction(max(at.node.tally.sums) * at.sample.weight_unit)


_STATED: dict[str, Callable[[NodeOptions], Number]] = {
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
    levels, sums = at.case.table.targets[0].levels, at.node.tally.sums
    if len(node.weights) != len(levels) and not node.shares:
        yield node.says("weights", statement(False, f"{len(levels)} classes"))
    for i, printed in enumerate(node.weights):
        k = order.get(i) if node.shares else i
        if k is None or k >= len(levels):
            yield node.says("weight of an absent class", compared(printed, Fraction(0)))
        else:
            result = within(printed, sums[k] * at.sample.weight_unit, at.frame.weight_error)
            yield node.says(f"weight of {levels[k]}", result)


def share_results(
    tree: Followed, index: int, node: ListedNode, order: Mapping[int, int]
) -> Iterator[Result]:
    """`order` gives the class of each printed share."""
    exact, levels = tree.options(index).node.shares, tree.case.table.targets[0].levels

    def judge(k: int, share: str) -> Finding:
        return judge_shares(tree, index, 0, written([*exact[:k], share, *exact[k + 1 :]]))

    for i, printed in enumerate(node.shares):
        if (k := order.get(i)) is None:
            yield node.says("share of an absent class", compared(printed, Fraction(0)))
        else:
            yield node.says(f"share of {levels[k]}", _audited(printed, exact[k], partial(judge, k)))
