"""What a generator is given: the criterion, what the adapter offers, and seeded random draws."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from refcart.cart.criteria import CRITERIA
from refcart.conformance.generators.case_data import CaseData, features_of, float_cells
from refcart.conformance.protocol.capabilities import Capabilities

_Item = TypeVar("_Item")

Between: TypeAlias = Callable[[int, int], int]
"""Draws an integer in a closed range: a seeded `Random.randint`, or a draw from Hypothesis."""


class CaseSource:
    """The part that small cases and the ladders' cases have in common."""

    def __init__(self, capabilities: Capabilities, criterion: str, number: int) -> None:
        self.capabilities = capabilities
        self.criterion = criterion
        self.criterion_class = CRITERIA[criterion]
        self.classes = self.criterion_class.task == "classification"
        self.number = number
        """The number of the case, for a generator that goes through a list."""

    def offered(self, *words: str) -> list[str]:
        """Those of these settings and features that the adapter offers."""
        return list(filter(self.capabilities.has, words))

    def table(
        self, columns: Iterable[Any], *targets: Any, weights: Any = None, **settings: Any
    ) -> CaseData:
        """A case under this criterion. All numbers but classes and levels become floats."""
        return CaseData(
            features_of(columns),
            [np.asarray(y, None if self.classes else float).tolist() for y in targets],
            {"criterion": self.criterion, **settings},
            None if weights is None else float_cells(weights),
        )


class RandomSource(CaseSource):
    """The source of a small case. Every draw goes through `between`."""

    def __init__(
        self, between: Between, capabilities: Capabilities, criterion: str, number: int = 0
    ) -> None:
        super().__init__(capabilities, criterion, number)
        self.between = between

    def under(self, criterion: str) -> "RandomSource":
        return RandomSource(self.between, self.capabilities, criterion, self.number)

    def chance(self, percent: int) -> bool:
        return self.between(0, 99) >= 100 - percent

    def may(self, word: str, percent: int) -> bool:
        """True in `percent` of the cases, if the adapter offers this setting or feature."""
        return self.capabilities.has(word) and self.chance(percent)

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[self.between(0, len(items) - 1)]

    def weighted(self, odds: Mapping[_Item, int]) -> _Item:
        return self.pick([item for item, times in odds.items() for _ in range(times)])

    def shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        left = list(items)
        return [left.pop(self.between(0, len(left) - 1)) for _ in items]

    def shuffled_rows(self, data: CaseData) -> CaseData:
        return data.take(self.shuffled(range(data.n_rows)))

    def integers(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def fraction(self) -> float:
        """A double between 0 and 1 that uses all its bits."""
        return self.between(1, 2**53 - 1) / 2**53

    def tiny_change(self) -> float:
        """A relative change of 1e-3 to 1e-13, the range of the epsilons that libraries use."""
        # A smaller change exposes more epsilons, until the rounding bound hides it.
        bits = self.between(10, 43) if self.chance(40) else self.between(28, 39)
        return self.pick((1, -1)) * 2.0**-bits
