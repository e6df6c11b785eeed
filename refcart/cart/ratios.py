"""An exact rational for each node, as integers. A Fraction is made only where one is read."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from refcart.exact.rational import ratio_text

Integers = NDArray[np.object_]

_ZERO = Fraction(0)


class Ratios(Sequence[Fraction]):
    """Ratio i is `unit` · tops[i] / bottoms[i], in Python integers. Each bottom is positive."""

    def __init__(self, tops: Integers, bottoms: Integers, unit: Fraction) -> None:
        self.tops = tops
        self.bottoms = bottoms
        self.unit = unit
        self._above, self._below = unit.as_integer_ratio()

    def __len__(self) -> int:
        return len(self.tops)

    @overload
    def __getitem__(self, index: int) -> Fraction: ...
    @overload
    def __getitem__(self, index: slice) -> "Ratios": ...
    def __getitem__(self, index: int | slice) -> "Fraction | Ratios":
        if isinstance(index, slice):
            return self.take(index)
        top = self.tops[index]
        return Fraction(top * self._above, self.bottoms[index] * self._below) if top else _ZERO

    def __iter__(self) -> Iterator[Fraction]:
        return map(Fraction, *self._scaled())

    def __sub__(self, other: "Ratios") -> "Ratios":
        """The differences. Both must have the same unit."""
        tops = self.tops * other.bottoms - other.tops * self.bottoms
        return Ratios(tops, self.bottoms * other.bottoms, self.unit)

    def take(self, indices: Any) -> "Ratios":
        return Ratios(self.tops[indices], self.bottoms[indices], self.unit)

    def texts(self) -> Iterator[str]:
        """[number.text]"""
        return map(ratio_text, *self._scaled())

    def doubles(self) -> NDArray[np.float64]:
        return quotients(self.tops, self.bottoms, self.unit)

    def _scaled(self) -> tuple[Iterator[int], Iterator[int]]:
        return map(self._above.__mul__, self.tops), map(self._below.__mul__, self.bottoms)


def quotients(tops: NDArray[Any], bottoms: Integers | int, unit: Fraction) -> NDArray[np.float64]:
    """The doubles nearest to `unit` times quotients of integers; NaN if one is too large."""
    try:
        exact = tops.astype(object) * unit.numerator / (bottoms * unit.denominator)
    except OverflowError:
        return np.full(len(tops), np.nan)
    return np.asarray(exact, dtype=np.float64)
