"""The known defects of ml-cart."""

from itertools import pairwise

from refcart.auditing.defects.context import (
    DefectContext,
    Tried,
    best_tried,
    follows_from,
    is_about_search,
)
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.findings import Finding
from refcart.exact import Exact


def _proposed(at: NodeOptions) -> Tried:
    """The cuts that ml-cart tries. Tied values with two targets give only the cut below them."""
    y, uppers = at.sample.y[at.node.rows].tolist(), set()
    for column, cells in enumerate(at.case.seen):
        rows = sorted(zip(cells[at.node.rows].tolist(), y, strict=True), key=lambda row: row[0])
        for (lower, before), (upper, after) in pairwise(rows):
            # The mean of neighbouring doubles can round down, and then it cuts below both.
            if before != after:
                uppers.add((column, upper if (lower + upper) / 2 > lower else lower))
    return lambda cut: isinstance(cut.yes, tuple) and (cut.column, cut.yes[1]) in uppers


def tied_values(context: DefectContext, finding: Finding) -> bool:
    tree, index = context.where(finding)
    return is_about_search(finding) and follows_from(tree, index, _proposed(tree.options(index)))


def _gain(at: NodeOptions, decrease: Exact) -> Exact:
    """What ml-cart calls the gain, in units of risk for regression."""
    if at.arithmetic.is_regression:
        return at.node.risk - decrease
    return decrease / at.sample.probability(at.node.tally)


def _refused_gain(context: DefectContext, finding: Finding) -> Exact | None:
    if finding.cause != "early-stop":
        return None
    tree, index = context.where(finding)
    at = tree.options(index)
    best = best_tried(at, _proposed(at))
    return _gain(at, best.merit) if best else None


def error_as_gain(context: DefectContext, finding: Finding) -> bool:
    if not context.case.arithmetic.is_regression:
        return False
    useless = (finding.rule, finding.cause) == ("stop.zero-gain", "late-stop")
    return useless or _refused_gain(context, finding) == 0


def parent_gain(context: DefectContext, finding: Finding) -> bool:
    tree, index = context.where(finding)
    if not index or (gain := _refused_gain(context, finding)) is None:
        return False
    parent = tree.options(tree.parents[index])
    theirs = _gain(parent, parent.sample.merit(*tree.scored_sides(tree.parents[index])))
    slack = parent.merit_slack / parent.sample.probability(parent.node.tally)
    return -slack <= gain - theirs <= slack


DEFECTS = {
    "ml-cart-error-as-gain": Defect(error_as_gain, needs_no_bound=True),
    "ml-cart-tied-values": Defect(tied_values),
    "ml-cart-parent-gain": Defect(parent_gain),
}
