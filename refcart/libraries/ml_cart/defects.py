"""The known defects of ml-cart."""

from itertools import pairwise

from refcart.auditing.defects.context import DefectContext, Tried, best_tried
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.findings import Finding
from refcart.exact import Exact
from refcart.libraries.shared_defects import skipped_cuts


def _tried(at: NodeOptions) -> Tried:
    """The cuts that ml-cart tries. Tied values with two targets give only the cut below them."""
    y, uppers = at.sample.y[at.node.rows].tolist(), set()
    for column, cells in enumerate(at.case.seen):
        rows = sorted(zip(cells[at.node.rows].tolist(), y, strict=True), key=lambda row: row[0])
        for (lower, before), (upper, after) in pairwise(rows):
            # The mean of neighbouring doubles can round down, and then it cuts below both.
            if before != after:
                uppers.add((column, upper if (lower + upper) / 2 > lower else lower))
    return lambda cut: isinstance(cut.yes, tuple) and (cut.column, cut.yes[1]) in uppers


def _gain(at: NodeOptions, decrease: Exact) -> Exact:
    """What ml-cart calls the gain, in units of risk for regression."""
    if at.arithmetic.is_regression:
        return at.node.risk - decrease
    return decrease / at.sample.probability(at.node.tally)


def _refused_gain(context: DefectContext, finding: Finding) -> Exact | None:
    """The gain of the best cut that ml-cart tried, at a leaf that should have been split."""
    if finding.cause != "early-stop":
        return None
    tree, index = context.where(finding)
    at = tree.options(index)
    best = best_tried(at, _tried(at))
    return _gain(at, best.merit) if best else None


def error_as_gain(context: DefectContext, finding: Finding) -> bool:
    """Regression takes the error after a split as its gain, so a perfect split gains 0."""
    if not context.case.arithmetic.is_regression:
        return False
    useless = (finding.rule, finding.cause) == ("stop.zero-gain", "late-stop")
    return useless or _refused_gain(context, finding) == 0


def parent_gain(context: DefectContext, finding: Finding) -> bool:
    """A node is not split if its gain equals its parent's."""
    tree, index = context.where(finding)
    if not index or (gain := _refused_gain(context, finding)) is None:
        return False
    parent = tree.options(tree.parents[index])
    theirs = _gain(parent, parent.sample.merit(*tree.scored_sides(tree.parents[index])))
    slack = parent.merit_slack / parent.sample.probability(parent.node.tally)
    return -slack <= gain - theirs <= slack


DEFECTS = {
    "ml-cart-error-as-gain": Defect(error_as_gain, needs_no_bound=True),
    "ml-cart-tied-values": Defect(skipped_cuts(_tried)),
    "ml-cart-parent-gain": Defect(parent_gain),
}
