"""The known defects of LightGBM."""

import math
from bisect import bisect_left
from itertools import pairwise

import numpy as np

from refcart.auditing.defects.context import (
    DefectContext,
    best_tried,
    follows_from,
    is_about_search,
)
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.candidates import Candidate


def _bin_ends(context: DefectContext, column: int) -> list[float]:
    """The upper end of each bin, which is one double above a midpoint.

    A run of neighbouring doubles counts as the last of them.
    """
    values = np.unique(context.case.seen[column]).tolist()
    pairs = pairwise([*values, math.inf])
    lasts = [value for value, after in pairs if after > math.nextafter(value, math.inf)]
    return [math.nextafter((lower + upper) / 2, math.inf) for lower, upper in pairwise(lasts)]


def shared_bin(context: DefectContext, finding: Finding) -> bool:
    """Neighbouring doubles share a bin, so no split separates them."""

    def has_edge(cut: Candidate) -> bool:
        if not isinstance(cut.yes, tuple):
            return False
        ends = context.once(_bin_ends, cut.column)
        return bisect_left(ends, cut.yes[0]) < bisect_left(ends, cut.yes[1])

    if not (is_about_search(finding) or finding.cause == "out-of-order"):
        return False
    tree, index = context.where(finding)
    if is_about_search(finding):
        return follows_from(tree, index, has_edge)
    at = tree.options(index)
    best, seen = at.best(), best_tried(at, has_edge)
    # The cost is by how much this leaf's best split beats the one that overtook it.
    return not (best and seen) or seen.merit + (finding.cost or 0) <= best.merit + at.merit_slack


DEFECTS = {
    "lightgbm-adjacent-doubles": Defect(shared_bin),
}
