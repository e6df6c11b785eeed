"""How many splits of a tree were ties, and how many rows pass them [split.tie-summary]."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from fractions import Fraction

from refcart.cart.pruning.path import Shape


@dataclass(frozen=True)
class TieSummary:
    """The ties of one tree, or of several added up."""

    splits: int
    tied: int
    """The splits that had an exactly equal rival."""
    rows: int
    rows_under_ties: int
    """The training rows that pass such a split."""
    caveat: str | None = None
    """Another reason why the seed may matter. It is looked for only if no split was a tie."""
    is_complete: bool = True
    """False if some splits may be ties that were not counted."""
    trees: int = 1

    @property
    def share_of_rows(self) -> Fraction:
        return Fraction(self.rows_under_ties, self.rows)

    @property
    def may_depend_on_seed(self) -> bool:
        return bool(self.tied or self.caveat)

    def __add__(self, other: "TieSummary") -> "TieSummary":
        return TieSummary(
            self.splits + other.splits,
            self.tied + other.tied,
            self.rows + other.rows,
            self.rows_under_ties + other.rows_under_ties,
            self.caveat or other.caveat,
            self.is_complete and other.is_complete,
            self.trees + other.trees,
        )

    def text(self, heading: str = "Ties", condition: str = "") -> str:
        """One sentence. `condition` qualifies the claim that the seed does not matter."""
        whose = "the tree does" if self.trees == 1 else "the trees do"
        if not self.may_depend_on_seed:
            return f"{heading}: none, so {condition}{whose} not depend on the seed."
        if not self.tied:
            found = "none" if self.is_complete else "none found"
            return f"{heading}: {found}, but a seed may still matter: {self.caveat}."
        least = "" if self.is_complete else "at least "
        count = f"{least}{self.tied:,} of {self.splits:,} split{'s' * (self.splits > 1)}"
        verb = "was an exact tie" if self.tied == 1 else "were exact ties"
        rows = "the rows" if self.trees == 1 else "the trees' rows"
        return (
            f"{heading}: {count} {verb}, with {_percent(self.share_of_rows)} of {rows} under them."
        )


def _percent(share: Fraction) -> str:
    """A percentage that is never rounded to 100% or to 0%."""
    tenths = round(1000 * share)
    if 0 < share < 1 and tenths in (0, 1000):
        return "over 99.9%" if tenths else "under 0.1%"
    return f"{tenths / 10:g}%"


def topmost(shape: Shape, marked: Container[int]) -> list[int]:
    """The marked nodes that lie below no other."""
    found, waiting = [], [0]
    for index in waiting:
        if index in marked:
            found.append(index)
        else:
            waiting += shape[index] or ()
    return found


def summary_of(shape: Shape, tied: set[int], size: Callable[[int], int]) -> TieSummary:
    """`shape` may list nodes that were pruned away, as leaves. `size` counts a node's rows."""
    under = sum(map(size, topmost(shape, tied)))
    return TieSummary(len(shape) - shape.count(None), len(tied), size(0), under)
