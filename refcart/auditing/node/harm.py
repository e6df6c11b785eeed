"""What a decision or a value costs, and whether that makes it `harmful` [audit.harmful]."""

from dataclasses import replace
from fractions import Fraction

from refcart.auditing.bounds.precision import FORMATS
from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.findings import Finding
from refcart.auditing.ties.lawful import LawfulTrees
from refcart.exact import Exact, simplify

LAST_DIGITS = 8 * FORMATS["float64"].unit
"""Data are not trusted closer than this, relative to their size."""

_SHIFT_ADVICE = (
    " The targets are large beside their spread, so if rounding is the reason, it helps to subtract"
    " a constant before fitting."
)


def is_nearly_pure(at: NodeOptions) -> bool:
    """Whether the node's targets are equal, or differ only in the last digits of a double."""
    if not at.arithmetic.is_regression:
        return not at.node.risk
    return all(each.spread <= 2 * LAST_DIGITS * each.magnitude for each in at.own_rows.totals)


def weighed(at: NodeOptions, finding: Finding, pruning: bool = False) -> Finding:
    """The finding on a decision, made `harmful` if it is costly and not already a failure."""
    if finding.verdict not in ("rounding", "unchecked") or not finding.cost:
        return finding
    risk = at.node.prune_risk if pruning else at.node.risk
    is_costly = finding.cost > risk * at.case.tolerance and not is_nearly_pure(at)
    return harmful(at, finding) if is_costly else finding


def harmful(at: NodeOptions, finding: Finding) -> Finding:
    """The finding as `harmful`, with advice where a large offset in the targets may cause it."""
    advice = ""
    if finding.cause in ("cancellation", "float-error") and at.arithmetic.is_regression:
        has_offset = any(1000 * each.spread < each.magnitude for each in at.own_rows.totals)
        advice = _SHIFT_ADVICE * has_offset
    return replace(finding, verdict="harmful", message=finding.message + advice)


def value_is_costly(tree: Followed, index: int, cost: Exact | float) -> bool:
    """Compare the cost with the parent's risk, since a pure leaf has no risk of its own."""
    above = tree.parents[index]
    while above and is_nearly_pure(tree.options(above)):
        above = tree.parents[above]
    at = tree.options(above)
    if not is_nearly_pure(at):
        return cost > at.node.risk * tree.case.tolerance
    # The whole table has one target, so its size is the only scale that there is.
    degree = getattr(at.sample.criterion_class, "degree", 1)
    size = at.own_rows.magnitude + abs(at.settings.base_score)
    return bool(cost > (size * tree.case.tolerance) ** degree)


def branch_gain(top: NodeOptions, most_splits: int | None) -> Exact:
    """The risk that exact growth removes below a node, counted until it passes the tolerance."""
    gain: Exact = Fraction(0)
    for move in LawfulTrees(top).reference_moves(most_splits):
        gain += move.risk_removed
        if gain > top.node.risk * top.case.tolerance:
            break
    return simplify(gain)
