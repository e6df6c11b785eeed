"""The known defects of ranger."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from refcart.auditing.defects.context import DefectContext
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.candidates import Candidate
from refcart.exact import Exact
from refcart.libraries.shared_defects import wins


def _scores(at: NodeOptions) -> Iterator[tuple[Exact, Candidate]]:
    """The scores that ranger gives the cuts.

    The rows below the first admissible cut count in the left size, but in the right classes.
    """
    rows, sample = at.node.rows, at.sample
    for column, cells in enumerate(at.case.seen):
        x, y = cells[rows], sample.y[rows].astype(int)
        first = np.sort(x)[sample.least_child[0] - 1]
        for cut in at.surely_tried(column):
            counted = (first <= x) & (x <= np.sort(x)[cut.left.n - 1])
            left, right = (int(sum(np.bincount(y[side]) ** 2)) for side in (counted, ~counted))
            yield (
                (Fraction(left, cut.left.n) + Fraction(right, cut.right.n)) / len(sample.rows),
                cut,
            )


def min_bucket(context: DefectContext, finding: Finding) -> bool:
    """With `min.bucket` above 1, classification miscounts the classes on each side."""
    if finding.cause != "not-optimal" or context.case.arithmetic.is_regression:
        return False
    tree, index = context.where(finding)
    return wins(tree, index, _scores(tree.options(index)))


DEFECTS = {
    "ranger-min-bucket": Defect(min_bucket),
}
