"""The known defects of randomForest."""

from refcart.auditing.defects.context import DefectContext
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.following import Followed
from refcart.auditing.results.findings import Finding
from refcart.libraries.shared_defects import at_or_below, gaps, rounded_midpoint


def _has_no_gain(tree: Followed, index: int) -> bool:
    if not len(tree.rows(index)):
        return False
    at = tree.options(index)
    return (best := at.best()) is not None and best.merit <= at.merit_slack


def _is_left_over(tree: Followed, index: int) -> bool:
    """Whether a node without gain kept the search's starting threshold, or another column's."""
    pairs = (pair for j in range(len(tree.case.seen)) for pair in gaps(tree, index, j))
    left_over = {0, *((lower + upper) / 2 for lower, upper in pairs)}
    return tree.split(index).threshold in left_over and _has_no_gain(tree, index)


def _misroutes(tree: Followed, index: int) -> bool:
    """A threshold that leaves a side empty still gets two children, by moving one row."""
    return _is_left_over(tree, index) and not all(side.n for side in tree.scored_sides(index))


def no_gain(context: DefectContext, finding: Finding) -> bool:
    """In regression, a node with no gain may be a leaf, or be split at a left-over threshold."""
    if not context.case.arithmetic.is_regression:
        return False
    tree, index = context.where(finding)
    if finding.cause == "early-stop" and _has_no_gain(tree, index):
        return True
    if finding.cause == "misplaced-threshold" and _is_left_over(tree, index):
        return True
    return at_or_below(context, finding, _misroutes)


DEFECTS = {
    "randomforest-no-gain": Defect(no_gain),
    "randomforest-adjacent-doubles": Defect(rounded_midpoint),
}
