"""Finding where a test that is false for small values turns true."""

import math
from collections.abc import Callable, Iterator

_COARSE, _FINE = 1 + 2**-8, 1 + 2**-18


def first_true(holds: Callable[[int], object], low: int, high: int) -> int:
    """An integer at which the test holds and just below which it fails.

    It is taken to fail at `low` and to hold at `high`, and neither is tried.
    """
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high


def boundary(is_past: Callable[[float], bool], low: float, high: float) -> float | None:
    """Where `is_past` turns true, within a relative 2^-18; None if it does not between these.

    A round number is taken if the change is that close to it, and else the upper end.
    """
    if is_past(low) or not is_past(high):
        return None
    for width in (_COARSE, _FINE):
        while high > low * width:
            middle = math.sqrt(low) * math.sqrt(high)
            low, high = (low, middle) if is_past(middle) else (middle, high)
        for number in round_numbers(high):
            is_within = low / _FINE <= number <= high * _FINE
            if is_within and is_past(number * _FINE) and not is_past(number / _FINE):
                return number
    return high


def round_numbers(near: float) -> Iterator[float]:
    """Numbers near this one that a programmer might write: 1e-7, 2^-52, 10 * 2^-52, 2.5e-15."""
    yield float(f"{near:.0e}")
    yield from (factor * 2.0 ** round(math.log2(near / factor)) for factor in (1, 10, 100))
    yield float(f"{near:.1e}")
