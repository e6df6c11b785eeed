"""Exact questions about binary floating point."""

import math
from fractions import Fraction

from refcart.exact.real import nearest_double


def double_at_most(value: Fraction) -> float:
    """The greatest double that is not above `value`."""
    nearest = nearest_double(value)
    return nearest if nearest <= value else math.nextafter(nearest, -math.inf)


def double_at_least(value: Fraction) -> float:
    """The least double that is not below `value`."""
    return -double_at_most(-value)


def is_double(value: Fraction) -> bool:
    return nearest_double(value) == value
