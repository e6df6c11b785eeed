"""The questions on one table, with numbers that are easy to work by hand [exercise.friendly]."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from refcart.cart.fitting import Fit
from refcart.cart.splits import Side, Split, condition_text
from refcart.cart.tree import Summary
from refcart.data.table import Column
from refcart.exact import Exact, Number, decimal_text, exact_text
from refcart.worked.marking.feedback import rounded_text

CLEAR_MARGIN = Fraction(1, 250)
"""Rounding to three places cannot change the order of two numbers that are this far apart."""

_AS_SUMS = {
    "impurity": "sum_of_squares",
    "split_impurity": "split_sum_of_squares",
    "decrease": "between_sum_of_squares",
}

_LARGEST_DENOMINATOR = 50
_LONGEST_DECIMAL = 30


class UnsuitableTable(Exception):
    """The topic cannot be set on this table; the message says why."""


class Asked(NamedTuple):
    claim: dict[str, Any]
    answer: Any
    choices: tuple[str, ...]
    """What a multiple-choice form offers."""


@dataclass
class QuizDraft:
    """The questions on one table."""

    fit: Fit
    asked: list[Asked] = field(default_factory=list)
    keys: dict[str, Any] = field(default_factory=dict)
    """Further keys for the top of the scheme."""
    steps: list[Number] = field(default_factory=list)
    """Numbers that a student meets on the way."""
    has_tie: bool = False
    is_clear: bool = True
    """Whether each choice is won by a clear margin, and the problem is not trivial."""

    def ask(self, quantity: str, answer: Any, choices: Sequence[object] = (), **keys: Any) -> None:
        self.asked.append(Asked({"quantity": quantity, **keys}, answer, tuple(map(str, choices))))

    def ask_impurity(self, quantity: str, value: Exact, n: int, **keys: Any) -> None:
        """Ask for an impurity over `n` rows, or in regression for the sum of squares behind it."""
        if self.has_classes:
            self.ask(quantity, value, **keys)
        else:
            self.ask(_AS_SUMS[quantity], value * n, **keys)

    def compare(self, values: Sequence[Any]) -> None:
        """Record whether the least of `values` is tied, and whether it wins by a clear margin."""
        least = min(values)
        self.has_tie |= values.count(least) > 1
        self.is_clear &= all(value == least or value >= least + CLEAR_MARGIN for value in values)

    @property
    def has_classes(self) -> bool:
        return self.fit.table.task == "classification"

    @property
    def numbers(self) -> list[Number]:
        """The answers that are numbers."""
        return [each.answer for each in self.asked if isinstance(each.answer, Number)]

    def condition(self, split: Split, side: Side = "left") -> str:
        """The condition as a claims file reads it back, with its threshold exact."""

        def quoted(level: object) -> str:
            return f'"{level}"' if "," in str(level) else str(level)

        return condition_text(split, self.fit.table.columns, side, plain_number, quoted)


def measure(node: Summary) -> Exact:
    """What is asked of a node: its impurity, or its sum of squares."""
    return node.impurity if node.sample.table.task == "classification" else node.impurity * node.n


def cell_text(column: Column, cell: Any) -> str | int:
    """A cell as the question sheet and the scheme give it."""
    value = column.levels[int(cell)] if column.levels else cell
    if isinstance(value, str | bool):
        return str(value)
    # A float stands for the decimal that it prints as, which is what a sheet can show.
    number = Fraction(repr(value) if isinstance(value, float) else value)
    return int(number) if number.denominator == 1 and abs(number) < 2**63 else plain_number(number)


def is_friendly(value: Number, places: int, or_fraction: bool) -> bool:
    """Whether it is a short decimal or has a small denominator. Logarithms and roots pass."""
    if not isinstance(value, Fraction):
        return True
    is_short = (value * 10**places).denominator == 1
    return is_short or (or_fraction and value.denominator <= _LARGEST_DENOMINATOR)


def plain_number(value: Number) -> str:
    """Write a number exactly: as a decimal if that ends, and otherwise as a fraction."""
    decimal = Decimal(decimal_text(value, _LONGEST_DECIMAL))
    return f"{decimal:f}" if Fraction(decimal) == value else exact_text(value)


def model_answer(value: Number, places: int) -> str:
    rational = value if isinstance(value, Fraction) else value.as_fraction()
    if rational is not None and len(text := plain_number(rational)) <= places + 5:
        return text
    return rounded_text(value, places)


def places_for(values: list[Number], least: int = 3) -> int:
    """The decimal places that give every value two significant digits, and `least` or more."""
    powers = (Decimal(decimal_text(value)).adjusted() for value in values if value)
    return min(30, max([least, *(1 - power for power in powers)]))
