"""The one source of chance for a generated case."""

from collections.abc import Mapping, Sequence
from typing import Protocol, TypeVar

from refcart.cart.criteria import CRITERIA
from refcart.conformance.protocol.capabilities import Capabilities

_Item = TypeVar("_Item")


class RandomIntegers(Protocol):
    """A seeded `random.Random`, or draws from Hypothesis."""

    def randint(self, a: int, b: int) -> int: ...


class RandomSource:
    def __init__(
        self, random: RandomIntegers, capabilities: Capabilities, criterion: str, number: int = 0
    ) -> None:
        self.capabilities = capabilities
        self.criterion = criterion
        self.criterion_class = CRITERIA[criterion]
        self.classes = self.criterion_class.task == "classification"
        self.number = number
        """The number of the case, for a family that goes through a list."""
        self.between = random.randint
        self._random = random

    def under(self, criterion: str) -> "RandomSource":
        return RandomSource(self._random, self.capabilities, criterion, self.number)

    def chance(self, percent: int) -> bool:
        return self.between(0, 99) >= 100 - percent

    def may(self, word: str, percent: int) -> bool:
        """Whether to use something, if it is offered."""
        return self.capabilities.has(word) and self.chance(percent)

    def pick(self, items: Sequence[_Item]) -> _Item:
        return items[self.between(0, len(items) - 1)]

    def weighted(self, odds: Mapping[_Item, int]) -> _Item:
        return self.pick([item for item, times in odds.items() for _ in range(times)])

    def shuffled(self, items: Sequence[_Item]) -> list[_Item]:
        left = list(items)
        return [left.pop(self.between(0, len(left) - 1)) for _ in items]

    def integers(self, count: int, low: int, high: int) -> list[int]:
        return [self.between(low, high) for _ in range(count)]

    def fraction(self) -> float:
        """A double between 0 and 1 that uses all its bits."""
        return self.between(1, 2**53 - 1) / 2**53

    def tiny_change(self) -> float:
        """A relative change from 1e-3 to 1e-13: around every epsilon in use."""
        # A finer one shows more epsilons, until it is lost in the rounding bound.
        bits = self.between(10, 43) if self.chance(40) else self.between(28, 39)
        return self.pick((1, -1)) * 2.0**-bits
