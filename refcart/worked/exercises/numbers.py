"""Numbers that are pleasant to work with by hand [exercise.friendly]."""

from decimal import Decimal
from fractions import Fraction

from refcart.exact import Number, decimal_text, exact_text
from refcart.worked.marking.feedback import rounded_text

_LARGEST_DENOMINATOR = 50
_LONGEST_DECIMAL = 30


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
