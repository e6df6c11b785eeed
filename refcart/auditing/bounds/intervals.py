"""Arithmetic on numbers that are known only to lie between two exact ends."""

from fractions import Fraction
from typing import Any, NamedTuple

from refcart.exact import Number, enclose


class Interval(NamedTuple):
    """Both ends are included. They are rationals, or sums of logarithms."""

    low: Any
    high: Any

    @classmethod
    def around(cls, value: Number | int, error: Fraction | int = 0) -> "Interval":
        """With rational ends."""
        low, high = enclose(value)
        return cls(low - error, high + error)

    def plus(self, other: "Interval") -> "Interval":
        return Interval(self.low + other.low, self.high + other.high)

    def minus(self, other: "Interval") -> "Interval":
        return Interval(self.low - other.high, self.high - other.low)

    def times(self, factor: Fraction | int) -> "Interval":
        return Interval(*sorted((self.low * factor, self.high * factor)))

    def over(self, positive: "Interval") -> "Interval":
        corners = [top / bottom for top in self for bottom in positive]
        return Interval(min(corners), max(corners))

    def squared(self) -> "Interval":
        low, high = sorted((self.low**2, self.high**2))
        return Interval(Fraction(0) if self.low <= 0 <= self.high else low, high)

    def meets(self, other: "Interval") -> bool:
        return bool(self.low <= other.high and other.low <= self.high)

    @property
    def middle(self) -> Any:
        return (self.low + self.high) / 2
