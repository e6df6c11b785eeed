"""Reading a caller's number exactly, with an error that names the argument."""

from fractions import Fraction
from typing import Any

from refcart.errors import InputError, LimitError, located
from refcart.exact.logs import Exact, LogSum
from refcart.exact.rational import rational_text, to_rational
from refcart.exact.text import parse_exact


def any_number(name: str, value: Any) -> Fraction:
    with located(name):
        return to_rational(value)


def positive_number(name: str, value: Any) -> Fraction:
    if (number := any_number(name, value)) <= 0:
        raise InputError(f"{name} must be above 0, not {rational_text(number)}.")
    return number


def number_from_zero(name: str, value: Any, most: Fraction | None = None) -> Fraction:
    allowed = "a number of at least 0" if most is None else f"a number from 0 to {most}"
    number = _number(name, value, allowed)
    if number < 0 or (most is not None and number > most):
        raise InputError(f"{name} must be {allowed}, not {rational_text(number)}.")
    return number


def whole_number(name: str, value: Any, least: int = 0) -> int:
    allowed = f"a whole number of at least {least}"
    number = _number(name, value, allowed)
    if number < least or number.denominator != 1:
        raise InputError(f"{name} must be {allowed}, not {rational_text(number)}.")
    return int(number)


def risk_limit(name: str, value: Any) -> Exact:
    """A number of 0 or more. It may be a sum of logarithms, such as refcart prints."""
    if isinstance(value, str) and "(" in value:
        value = parse_exact(value)
    if isinstance(value, LogSum) and value.sign() >= 0:
        return value
    return number_from_zero(name, value)


def _number(name: str, value: Any, allowed: str) -> Fraction:
    try:
        return any_number(name, value)
    except LimitError:
        raise
    except InputError:
        raise InputError(f"{name} must be {allowed}, not {value!r}.") from None
