"""The numbers of a node, from the sums of the whole tree and not from its own rows."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from refcart.cart.criteria.base import Tally
from refcart.cart.fast.branches import Branches
from refcart.cart.fast.targets import tally_of
from refcart.cart.tree import Summary
from refcart.data.table import Rows
from refcart.exact import Exact

# Past this, a sum for each class in each node takes more memory than it is worth.
_MOST_SUMS = 2**22


def summaries_of(branches: Branches) -> Callable[[int], Summary]:
    """The function from a node's index to its summary."""
    targets = branches.targets
    if branches.is_squared_error and len(targets.criteria) == 1:
        return partial(_OfSquaredError, branches)
    classes = sum(len(target.levels) for target in targets.sample.table.targets)
    if 0 < classes * len(branches.size) <= _MOST_SUMS:
        return partial(_OfClasses, branches, {})
    return partial(_OfBranch, branches)


class _OfBranch(Summary):
    def __init__(self, branches: Branches, index: int) -> None:
        self.sample = branches.targets.sample
        self._branches = branches
        self._index = index

    @cached_property
    def rows(self) -> Rows:  # type: ignore[override]
        return self._branches.rows(self._index)

    @property
    def n(self) -> int:
        return self._branches.size.item(self._index)


class _OfSums(_OfBranch):
    @property
    def tally(self) -> Tally:
        return tally_of(self._branches.sums[:, self._index].tolist(), self.n)

    @property
    def weight(self) -> Fraction:
        unit = self.sample.weight_unit
        return Fraction(self._branches.sums[0, self._index] * unit.numerator, unit.denominator)


class _OfSquaredError(_OfSums):
    """Its numbers are quick to make, so none is kept."""

    @property
    def value(self) -> Fraction:
        return self._branches.means[0][self._index]

    @property
    def shares(self) -> None:
        return None

    @property
    def risk(self) -> Fraction:
        return self._branches.squared_errors[self._index]

    @property
    def impurity(self) -> Fraction:
        return self._branches.variances[self._index]


class _OfClasses(_OfSums):
    """Most nodes are small, so many have equal tallies. Those share their numbers."""

    def __init__(self, branches: Branches, shared: dict[int, "_OfTally"], index: int) -> None:
        super().__init__(branches, index)
        self._shared = shared

    @property
    def _numbers(self) -> "_OfTally":
        which = self._branches.distinct_tallies[1].item(self._index)
        if which not in self._shared:
            self._shared[which] = _OfTally(self._branches, self._index)
        return self._shared[which]

    @property
    def value(self) -> Any:
        return self._numbers.value

    @property
    def shares(self) -> Any:
        return self._numbers.shares

    @property
    def risk(self) -> Exact:
        return self._numbers.risk

    @property
    def impurity(self) -> Exact:
        return self._numbers.impurity


class _OfTally(_OfSums):
    @cached_property
    def risk(self) -> Exact:
        return self._branches.class_risk(self.tally)
