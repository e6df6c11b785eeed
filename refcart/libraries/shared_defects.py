"""Parts that the models of several libraries' defects share [known.label]."""

import math
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

import numpy as np

from refcart.auditing.defects.context import DefectContext, Tried, follows_from, is_about_search
from refcart.auditing.defects.labelling import Model
from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.candidates import Candidate
from refcart.exact import Exact


def skipped_cuts(tried: Callable[[NodeOptions], Tried]) -> Model:
    """The model of a search that is right, except that at each node it tries only some cuts."""

    def explains(context: DefectContext, finding: Finding) -> bool:
        if not is_about_search(finding):
            return False
        tree, index = context.where(finding)
        return follows_from(tree, index, tried(tree.options(index)))

    return explains


def wins(tree: Followed, index: int, scored: Iterable[tuple[Exact, Candidate]]) -> bool:
    """Whether the node's split has the highest of these scores, which are in units of risk."""
    at, scores = tree.options(index), list(scored)
    least = max((score for score, _ in scores), default=at.merit_slack) - at.merit_slack
    made = tree.split(index).column, tree.scored_sides(index)[0].n
    return any(score >= least and (cut.column, cut.left.n) == made for score, cut in scores)


def gaps(tree: Followed, index: int, column: int | None = None) -> Iterator[tuple[float, float]]:
    """The pairs of neighbouring values at a node, in this column or else in its split's."""
    cells = tree.case.seen[tree.split(index).column if column is None else column]
    return pairwise(np.unique(cells[tree.rows(index)]).tolist())


def at_or_below(
    context: DefectContext, finding: Finding, misroutes: Callable[[Followed, int], bool]
) -> bool:
    """Whether the finding is at or below a split that routes rows otherwise than fitting did.

    The nodes there do not have the rows that they were grown on.
    """
    tree, index = context.where(finding)
    return any(misroutes(tree, above) for above in tree.way_to(index) if tree.shape[above])


def rounded_midpoint(context: DefectContext, finding: Finding) -> bool:
    """The midpoint of neighbouring doubles rounds to one of them, so both go the same way."""

    def misroutes(tree: Followed, index: int) -> bool:
        split = tree.split(index)
        return any(
            math.nextafter(lower, upper) == upper
            and split.threshold == (lower + upper) / 2 == (upper if split.op == "<=" else lower)
            for lower, upper in gaps(tree, index)
        )

    return at_or_below(context, finding, misroutes)
