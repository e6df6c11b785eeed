"""Which way a value that a split cannot place may go [dialect.unseen]."""

from refcart.auditing.node.options import NodeOptions
from refcart.cart.criteria.base import Tally
from refcart.cart.splits import Side


def heavier_sides(at: NodeOptions, left: int, right: int) -> list[Side]:
    """The side with more weight, and then the other if rounding or a tie allows it."""
    sides: list[Side] = ["left", "right"] if left >= right else ["right", "left"]
    close = abs(left - right) * at.sample.weight_unit <= 2 * at.frame.weight_error
    return sides if close else sides[:1]


def unseen_sides(at: NodeOptions, left: Tally, right: Tally) -> list[Side]:
    """The sides that the dialect allows for such a value, the usual one first."""
    if at.case.dialect.unseen == "heavier":
        return heavier_sides(at, left.weight, right.weight)
    # Which child an implementation calls left is not known for a tree that is not seen.
    if at.case.dialect.unseen == "any" or left.n == right.n:
        return ["right", "left"]
    return ["left" if left.n > right.n else "right"]


def may_stay(at: NodeOptions, left: Tally, right: Tally) -> bool:
    """Whether a query that the split cannot place may stay at the node [dialect.tied-majority]."""
    dialect = at.case.dialect
    by_rows = dialect.unseen != "heavier" and left.n == right.n
    by_weight = (
        dialect.unseen != "more_rows" and len(heavier_sides(at, left.weight, right.weight)) > 1
    )
    return dialect.tied_majority == "stay" and (by_rows or by_weight)
