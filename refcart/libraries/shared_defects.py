"""What the models of several libraries' defects share [known.label]."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from refcart.auditing.defects.context import DefectContext
from refcart.auditing.following import Followed
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.candidates import Candidate
from refcart.exact import Exact


def wins(tree: Followed, index: int, scored: Iterable[tuple[Exact, Candidate]]) -> bool:
    """Whether the node's split has the highest of these scores, which are in units of risk."""
    at, scores = tree.options(index), list(scored)
    least = max((score for score, _ in scores), default=at.merit_slack) - at.merit_slack
    made = tree.split(index).column, tree.scored_sides(index)[0].n
    return any(score >= least and (cut.column, cut.left.n) == made for score, cut in scores)


def gaps(tree: Followed, index: int, column: int | None = None) -> Iterator[tuple[float, float]]:
    """A node's pairs of neighbouring values in a column: by default, that of its split."""
    cells = tree.case.seen[tree.split(index).column if column is None else column]
    return pairwise(np.unique(cells[tree.rows(index)]).tolist())


def at_or_below(
    context: DefectContext, finding: Finding, misroutes: Callable[[Followed, int], bool]
) -> bool:
    """Below a split that sends rows otherwise than fitting did, no node has its own rows."""
    tree, index = context.where(finding)
    return any(misroutes(tree, above) for above in tree.way_to(index) if tree.shape[above])


def rounded_midpoint(context: DefectContext, finding: Finding) -> bool:
    """The midpoint of neighbouring doubles is one of them, so both can go the same way."""

    def misroutes(tree: Followed, index: int) -> bool:
        split = tree.split(index)
        return any(
            math.nextafter(lower, upper) == upper
            and split.threshold == (lower + upper) / 2 == (upper if split.op == "<=" else lower)
            for lower, upper in gaps(tree, index)
        )

    return at_or_below(context, finding, misroutes)
