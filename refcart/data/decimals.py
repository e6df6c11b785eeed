"""A column of decimals, held as their nearest doubles with no loss [fast.decimals]."""

import math
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from itertools import compress
from typing import Any

import msgspec
import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from refcart.exact import nearest_double

SAFE_DIGITS = 15
"""No two decimals of so few digits have the same nearest double, if that is a normal one."""

_SHORTEST = "shortest"
_STYLES = (_SHORTEST, ".17g", ".18e")
"""How programs write a double in full: as Python, as C's %.17g, and as NumPy's savetxt."""
_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)


class Decimals(NDArrayOperatorsMixin):
    """A read-only array of Fractions, which makes only those that are asked for.

    Each cell is the decimal that its double prints as in the format `style`. NaN is missing.
    """

    dtype = np.dtype(object)

    def __init__(self, doubles: NDArray[np.float64], style: str, scale: int = 0) -> None:
        self.doubles = doubles
        self._style = style
        self.scale = scale
        """A power of ten that turns every cell into a short integer, or else 0."""

    @classmethod
    def of(cls, texts: Sequence[str], longest: int, places: int) -> "Decimals | None":
        """The texts' values, or None if they cannot be recovered from their doubles.

        Each text is `nan`, or a decimal of at most `longest` digits in the range of normal doubles.
        No text has more than `places` digits after its point.
        """
        doubles = np.fromiter(map(float, texts), np.float64, len(texts)) + 0.0
        if longest <= SAFE_DIGITS:
            return cls(doubles, _SHORTEST, 10**places * _are_short_integers(doubles, 10**places))
        present = ~np.isnan(doubles)
        texts, numbers = list(compress(texts, present.tolist())), doubles[present].tolist()
        for style in _STYLES:
            pairs = zip(texts, _printed(numbers, style), strict=False)
            if all(Decimal(a) == Decimal(b) for a, b in pairs if a != b):
                return cls(doubles, style)
        return None

    def are_doubles(self) -> bool:
        """Whether every cell is exactly its double, as 3 and 0.25 are."""
        doubles = self.doubles
        doubtful = doubles[(np.trunc(doubles) != doubles) | (np.abs(doubles) >= 10**SAFE_DIGITS)]
        return all(
            self._exact(x) == x for x in map(float, np.unique(doubtful[~np.isnan(doubtful)]))
        )

    def integers(self) -> NDArray[np.int64]:
        """The cells times `scale`, where there is one and no cell is missing."""
        return np.rint(self.doubles * self.scale).astype(np.int64)

    def _exact(self, double: float) -> Fraction | float:
        if math.isnan(double):
            return double
        if self.scale:
            return Fraction(round(double * self.scale), self.scale)
        (text,) = _printed([double], self._style)
        return Fraction(*Decimal(text).as_integer_ratio())

    def _compare(self, test: np.ufunc, number: Fraction | float) -> NDArray[np.bool_]:
        """Correct rounding keeps order, so only a cell with the number's own double is in doubt."""
        nearest = number if isinstance(number, float) else nearest_double(number)
        answers: NDArray[np.bool_] = test(self.doubles, nearest)
        if (doubtful := self.doubles == nearest).any():
            answers[doubtful] = test(self._exact(nearest), number, dtype=object)
        return answers

    def item(self, index: int) -> Fraction | float:
        return self._exact(self.doubles.item(index))

    def argmin(self) -> np.intp:
        return self.doubles.argmin()

    def argmax(self) -> np.intp:
        return self.doubles.argmax()

    def min(self) -> Fraction | float:
        return self._exact(float(self.doubles.min()))

    def max(self) -> Fraction | float:
        return self._exact(float(self.doubles.max()))

    def tolist(self) -> list[Fraction | float]:
        return list(map(self._exact, self.doubles.tolist()))

    def __len__(self) -> int:
        return len(self.doubles)

    def __iter__(self) -> Iterator[Fraction | float]:
        return iter(self.tolist())

    def __getitem__(self, rows: Any) -> Any:
        doubles = self.doubles[rows]
        return (
            Decimals(doubles, self._style, self.scale)
            if doubles.ndim
            else self._exact(float(doubles))
        )

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.tolist(), dtype=dtype or object)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        if ufunc in _COMPARISONS and method == "__call__" and not keywords and inputs[0] is self:
            if inputs[1] is self:
                return ufunc(self.doubles, self.doubles)
            if isinstance(inputs[1], Fraction | int | float):
                return self._compare(ufunc, inputs[1])
        arrays = (np.asarray(each) if isinstance(each, Decimals) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **keywords)

    def __getattr__(self, name: str) -> Any:
        """Whatever else an array has, such as `sum`, comes from the array of Fractions."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)


def _printed(doubles: list[float], style: str) -> Iterable[str]:
    if style == _SHORTEST:  # Ten times as quick as `repr`.
        return msgspec.json.encode(doubles)[1:-1].decode().split(",")
    return (format(double, style) for double in doubles)


def _are_short_integers(doubles: NDArray[np.float64], scale: int) -> bool:
    """Whether each is the nearest double to an integer of at most SAFE_DIGITS over `scale`."""
    integers = np.rint(doubles * scale)
    short = (np.abs(integers) < 10**SAFE_DIGITS) & (integers / scale == doubles)
    return bool((short | np.isnan(doubles)).all())
