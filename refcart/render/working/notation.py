"""Numbers, equations and terms as a teacher writes them. Every rounded number is marked.

The notation is that of refcart.cart.criteria.symbols. A method that returns a bare string gives an
operand for `equation`; the others give text that is ready to show.
"""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Self

from refcart.cart.criteria.base import Criterion
from refcart.cart.criteria.symbols import over
from refcart.cart.tree import Tree
from refcart.errors import one_of
from refcart.exact import LogSum, Number, decimal_text
from refcart.exact.text import ending_decimal, short_form
from refcart.render.document import Line, Math, Part, line

_ROUNDED = "~"
"""Marks a rounded operand. `equation` removes the mark and writes ≈ in place of =."""

_LONGEST_DECIMAL = 12
_LONGEST_OPERAND = 9
_LONGEST_IN_A_CELL = 7
_LONGEST_BESIDE_ITS_DECIMAL = 13
_LONGEST_FRACTION = 30
_LONGEST_CLOSED_FORM = 110

_NAMES = ("book", "course", "rpart", "sklearn")


@dataclass(frozen=True)
class Notation:
    words: "Words"
    digits: int
    """The significant digits of a rounded number."""
    decimals: bool
    """Whether 7.307 is preferred to 7307/1000, as suits regression."""
    terse: bool = False
    """Whether only the shortest exact forms are written beside their decimals."""
    node: Callable[[int], Part] = str
    """What the node at each index is called."""

    @classmethod
    def for_tree(cls, tree: Tree, words: "Words", digits: int = 6, terse: bool = False) -> Self:
        return cls(words, digits, decimals=not tree.targets[0].levels, terse=terse)

    def amount(self, value: Number | int) -> str:
        """A weight, a target or a sum of them as an operand: a decimal if it can be one."""
        exact = ending_decimal(value) or self._exact(value, self._longest_operand)
        return exact or _ROUNDED + self._rounded(value)

    def operand(self, value: Number | int) -> str:
        """A computed number as an operand: a short fraction if it can be one."""
        exact = self._exact(value, self._longest_operand) or ending_decimal(value)
        return exact or _ROUNDED + self._rounded(value)

    @property
    def _longest_operand(self) -> int:
        return 5 if self.decimals else _LONGEST_OPERAND

    def share(self, part: Fraction, whole: Fraction) -> str:
        """`4/6`, left unreduced so that the counts can be seen in it."""
        top, bottom = ending_decimal(part), ending_decimal(whole)
        return over(top, bottom) if top and bottom else self.operand(part / whole)

    @staticmethod
    def is_exact(step: str) -> bool:
        return _ROUNDED not in step

    def brief(self, value: Number | int) -> Math:
        """The exact form or the decimal, for a narrow column: `4/9` or `≈ 0.918296`."""
        exact = None if self.decimals else self._exact(value, _LONGEST_IN_A_CELL)
        return Math(exact) if exact else self.decimal(value)

    def decimal(self, value: Number | int) -> Math:
        return Math(ending_decimal(value, self.digits) or f"≈ {self._rounded(value)}")

    def datum(self, value: Number | int) -> Math:
        """An `amount` that stands alone, as in a cell."""
        return Math(self.amount(value).replace(_ROUNDED, "≈ "))

    def both(self, value: Number | int, width: int = _LONGEST_BESIDE_ITS_DECIMAL) -> Math:
        """The exact form and the decimal: `4/9 ≈ 0.444444`."""
        return Math(" ".join(self._result(value, width)).removeprefix("= "))

    def stated(self, symbol: str, value: Number | int, width: int = _LONGEST_FRACTION) -> Math:
        """A symbol with its value, for a sentence: `α_1 = 1/12 ≈ 0.0833333`."""
        return Math(" ".join([symbol, *self._result(value, width)]))

    def equation(self, symbol: str, *steps: str, value: Number | int) -> Line:
        """`symbol = step = ... = value`. From the first rounded operand on, the sign is ≈."""
        width = _LONGEST_CLOSED_FORM if isinstance(value, LogSum) else _LONGEST_FRACTION
        result, chain, sign = self._result(value, width), [symbol], "="
        for step in steps:
            sign = sign if self.is_exact(step) else "≈"
            chain.append(f"{sign} {step.replace(_ROUNDED, '')}")
        exact = None
        if sign == "≈":
            *first, last = result
            result = [f"≈ {last[2:]}"]
            exact = first[0][2:] if first else None
        text = Math(" ".join(dict.fromkeys(chain + result)))
        return line(text, ", exactly ", Math(exact)) if exact else line(text)

    def _result(self, value: Number | int, width: int) -> list[str]:
        """The exact form if it fits, and the decimal if that adds anything; each with its sign."""
        width = min(width, _LONGEST_BESIDE_ITS_DECIMAL) if self.terse else width
        exact, finite = self._exact(value, width), ending_decimal(value)
        if finite and (not exact or exact == finite or len(finite) <= self.digits + 3):
            return list(dict.fromkeys([f"= {exact or finite}", f"= {finite}"]))
        rounded = self._rounded(value)
        decimal = f"{'=' if Fraction(Decimal(rounded)) == value else '≈'} {rounded}"
        return [f"= {exact}", decimal] if exact else [decimal]

    def _rounded(self, value: Number | int) -> str:
        """Round to `digits`, and keep trailing zeros as in 0.226000.

        They are dropped for a value that is only a double's rounding away from the short decimal.
        """
        digits = self.digits
        text, finer = decimal_text(value, digits), decimal_text(value, digits + 8)
        if Decimal(finer) == Decimal(text):
            return finer
        power = Decimal(text).adjusted()
        if not -5 <= power < _LONGEST_DECIMAL:
            return f"{Decimal(text):.{digits - 1}e}"
        # Large numbers often differ only near the point, as times do.
        digits = max(digits, power + 2)
        return f"{Decimal(decimal_text(value, digits)):.{digits - 1 - power}f}"

    def _exact(self, value: Number | int, width: int) -> str | None:
        if self.decimals and (finite := ending_decimal(value)):
            return finite
        text = (short_form(value, 4 * width) or "").replace("sqrt", "√")
        return text if 0 < len(text) <= width else None


class Words:
    """The symbols of Breiman's book, or the words that courses use.

    `rpart` and `sklearn` use the course's words, and add what that library prints.
    """

    def __init__(self, name: str | None, like: str | None = None) -> None:
        """The words that are named; by default, those of the library that the fit is `like`."""
        self.name = one_of("words", name if name is not None else like or "book", _NAMES)
        self.decrease = "Δr" if self.name == "book" else "gain"
        """The decrease's symbol in a formula."""
        self.decrease_noun = "decrease" if self.name == "book" else "gain"
        """The decrease's name in a sentence."""

    def impurity(self, criterion: type[Criterion]) -> str:
        """The impurity's symbol in a formula: `r`, or `Gini`."""
        return "r" if self.name == "book" else criterion.measured_by().symbol or "Impurity"

    def impurity_name(self, criterion: type[Criterion]) -> str:
        """The impurity's name in a picture: `MSE`, or scikit-learn's `squared_error`."""
        measure = criterion.measured_by()
        return measure.name if self.name == "sklearn" else measure.symbol or measure.name

    def product(self, left: str, right: str) -> str:
        """Multiply two symbols: `p(t) r(t)`, but `p(t) · Gini(t)`."""
        return f"{left} {right}" if self.name == "book" else f"{left} · {right}"
