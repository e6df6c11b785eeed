"""Whether rounding leaves a choice at a node that has too many subsets of levels to list."""

from collections.abc import Iterator
from fractions import Fraction

from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.stop_tolerances import first_tolerance
from refcart.auditing.rules.sorted_levels import sorted_cuts
from refcart.cart.criteria.base import Tally
from refcart.cart.growing.candidates import Candidate, Groups, group


def has_clear_best(at: NodeOptions) -> bool:
    """Whether the node must be split by one subset, which no other split can seem to equal.

    The merit is convex in the left side's sums, so the second best subset is the best or the second
    best by some linear measure. That is a cut of the sorted levels, or the best with a level moved.
    """
    best, sample = at.best(), at.sample
    if best is None or len(best.candidates) > 1 or first_tolerance(at):
        return False
    winner, least = best.candidates[0], best.merit - at.merit_slack
    rivals = (own for j, own in enumerate(at.columns) if own and j != winner.column)
    if not isinstance(winner.yes, frozenset) or any(own.merit >= least for own in rivals):
        return False
    groups = group(sample, at.node.rows, winner.column)
    if groups.missing or at.hidden_by(winner) or not sample.criterion.sorts_levels(groups.whole):
        return False
    sides = ((left, groups.whole - left) for left in _runners_up(at, groups, winner))
    return all(sample.merit(left, right) < least for left, right in sides if left.n and right.n)


def _runners_up(at: NodeOptions, groups: Groups, winner: Candidate) -> Iterator[Tally]:
    for level, own in zip(groups.values, groups.tallies, strict=True):
        yield winner.left - own if level in winner.yes else winner.left + own
    cuts = sorted_cuts(at.sample, groups, least_gap=Fraction(-1))
    yield from (left for levels, _, left in cuts if levels not in (winner.yes, winner.no))
