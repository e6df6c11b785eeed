"""What a criterion's rounding bound is made of [bound.frame].

The audit gives exact fractions for one node, or arrays of floats for many nodes at once. A bound is
written once for both, with the functions below in place of `max`, `min` and `log2`.
"""

from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Amount: TypeAlias = Any
"""A Fraction, or an array of floats."""


class Totals(NamedTuple):
    """One output, over the rows that a program's sums ran over. For classes, y is 0 or 1."""

    g: Amount
    """The error of a sum and of the formula around it, relative to the total of its terms."""
    g_sums: Amount
    """The part of g that comes from adding up. The rest is relative to the sum's own terms."""
    u_sums: Amount
    weight: Amount
    """W"""
    absolute: Amount
    """A = Σ w |y|"""
    squares: Amount
    """Q = Σ w y²"""
    mean: Amount
    low: Amount
    high: Amount
    least_positive: Amount
    """The least target above 0, or 1 if there is none."""
    cast_shift: Amount
    """d: the most by which the cast moves a target."""

    @property
    def magnitude(self) -> Amount:
        """M = max |y|"""
        return larger(-self.low, self.high)

    @property
    def spread(self) -> Amount:
        """s = max y - min y"""
        return self.high - self.low


class Part(NamedTuple):
    """Some of those rows, such as one side of a cut; or a whole family of such parts."""

    weight: Amount
    """The most that it weighs."""
    least_weight: Amount
    """The least that it weighs, which is at least 8 times `weight_error`."""
    weight_error: Amount
    low: Amount
    """`low` and `high` bound the value that it may be given."""
    high: Amount

    @property
    def magnitude(self) -> Amount:
        return larger(-self.low, self.high)


def larger(a: Amount, b: Amount) -> Amount:
    return np.maximum(a, b) if _has_array(a, b) else max(a, b)


def smaller(a: Amount, b: Amount) -> Amount:
    return np.minimum(a, b) if _has_array(a, b) else min(a, b)


def _has_array(a: Amount, b: Amount) -> bool:
    return isinstance(a, np.ndarray) or isinstance(b, np.ndarray)


def bits(value: Amount) -> Amount:
    """An integer from |log2(value)| up to 2 more."""
    if isinstance(value, Fraction | int):
        return abs(value.numerator.bit_length() - value.denominator.bit_length()) + 1
    return np.abs(np.frexp(value)[1]) + 1


def value_error(frame: Totals, own: Totals, part: Part) -> Amount:
    """V: the error of a mean or a class share over the rows of `own` [bound.values]."""
    by_sums = frame.g_sums * frame.absolute + part.magnitude * part.weight_error
    by_formula = (frame.g - frame.g_sums) * own.absolute
    by_running_mean = 4 * frame.u_sums * part.weight * own.spread
    errors = by_sums + by_formula + by_running_mean
    return errors / (part.least_weight - part.weight_error) + own.cast_shift
