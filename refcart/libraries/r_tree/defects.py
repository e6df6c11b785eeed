"""The known defects of R's tree."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from refcart.auditing.defects.context import DefectContext
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.findings import Finding
from refcart.cart.criteria.base import Tally
from refcart.cart.growing.candidates import Candidate, group, unlimited_candidates
from refcart.exact import Exact, log
from refcart.libraries.shared_defects import at_or_below, gaps, wins

_ABOUT_SEARCH = ("not-optimal", "early-stop", "small-child", "late-stop")
_INFINITE = Fraction(2) ** 4096


def _printed_gaps(tree: Followed, index: int) -> list[tuple[float, float]]:
    """The gaps whose midpoint, to six digits, is the node's threshold."""
    threshold = tree.split(index).threshold
    # R can read a decimal one double off.
    return [
        (a, b) for a, b in gaps(tree, index) if f"{(a + b) / 2:g}" == f"{float(threshold or 0):g}"
    ]


def six_digits(context: DefectContext, finding: Finding) -> bool:
    """A fit keeps its thresholds only as text, rounded to six digits."""

    def misroutes(tree: Followed, index: int) -> bool:
        threshold = tree.split(index).threshold or 0
        return any(not a < threshold <= b for a, b in _printed_gaps(tree, index))

    if finding.cause == "misplaced-threshold" and _printed_gaps(*context.where(finding)):
        return True
    return at_or_below(context, finding, misroutes)


def _score(at: NodeOptions, side: Tally, weight: int) -> Exact:
    """A side's share of the decrease, up to a constant, if it is taken to have this weight."""
    sample = at.sample
    if sample.settings.criterion == "entropy":
        masses = [(mass, 1) for mass in side.sums] + [(weight, -1)]
        terms = (log(Fraction(mass), 2) * mass * sign for mass, sign in masses if mass > 0)
        return sum(terms, Fraction(0)) * Fraction(1, sample.total_weight)
    squares = sum(mass * mass for mass in side.sums)
    if at.arithmetic.is_regression:
        squares = (side.sums[0] * sample.criteria[0].target_unit) ** 2
    return Fraction(squares, weight * sample.total_weight)


def _decreases(at: NodeOptions, gini: bool, weights: bool) -> Iterator[tuple[Exact, Candidate]]:
    """The decrease that R's tree computes for each cut that leaves `mincut` rows on each side.

    With `gini`, a column's lowest cut gets a wrong score. With `weights`, the weights of the wrong
    rows are added up.
    """
    sample, whole = at.sample, at.node.tally
    mincut = max(1, at.settings.min_samples_leaf or 1)
    for column in range(len(at.case.seen)):
        every = unlimited_candidates(sample, group(sample, at.node.rows, column))
        cuts = [cut for cut in every if min(cut.left.n, cut.right.n) >= mincut]
        for cut in cuts:
            first, left = cuts[0].left, cut.left.weight
            if weights:  # Those of the table's first rows, in place of the sorted rows' own.
                left = first.weight + int(sample.weights[first.n : cut.left.n].sum())
            if left == whole.weight and at.settings.criterion != "entropy":
                # It divides by 0: to infinity for a sum of targets, and otherwise to NaN.
                if at.arithmetic.is_regression and cut.right.sums[0]:
                    yield _INFINITE, cut
                continue
            right = _score(at, cut.right, whole.weight - left)
            score = _score(at, cut.left, left) + right
            if gini and cut is cuts[0] and at.settings.criterion == "gini":
                score = Fraction(whole.weight, sample.total_weight) - right
            yield score - _score(at, whole, whole.weight), cut


def _search(context: DefectContext, finding: Finding, *, gini: bool, weights: bool) -> bool:
    """Whether the search, with these faults, makes the node's split or leaves it a leaf."""
    if finding.cause not in _ABOUT_SEARCH:
        return False
    tree, index = context.where(finding)
    at = tree.options(index)
    if tree.shape[index]:
        useful = (pair for pair in _decreases(at, gini, weights) if pair[0] + at.merit_slack > 0)
        return wins(tree, index, useful)
    return all(decrease <= at.merit_slack for decrease, _ in _decreases(at, gini, weights))


DEFECTS = {
    "r-tree-six-digits": Defect(six_digits),
    "r-tree-mincut": Defect(partial(_search, gini=False, weights=False)),
    "r-tree-gini": Defect(partial(_search, gini=True, weights=False)),
    "r-tree-weights": Defect(partial(_search, gini=True, weights=True)),
}
