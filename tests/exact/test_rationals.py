"""Reading, writing and rounding rationals [number.text]."""

import math
import random
import struct
import sys
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from refcart.errors import InputError, LimitError
from refcart.exact import decimal_text, exact_text, nearest_double, parse_exact, to_rational
from refcart.exact.floats import double_at_least, double_at_most, is_double


def doubles(count):
    rng = random.Random(8)
    drawn = (struct.unpack("d", rng.randbytes(8))[0] for _ in range(count))
    return [0.0, 5e-324, -5e-324, 1.0, *filter(math.isfinite, drawn)]


@pytest.mark.parametrize(
    ("given", "value"),
    [
        ("0.1", "1/10"),
        (" -.5e-2 ", "-1/200"),
        ("5.", "5"),
        ("+1E3", "1000"),
        ("−3", "-3"),
        ("-6/4", "-3/2"),
        ("0x1.8p1", "3"),
        ("-0X.8", "-1/2"),
        (0.1, "3602879701896397/36028797018963968"),
        (Decimal("0.1"), "1/10"),
        (np.float32(0.1), "13421773/134217728"),
        (np.int64(2**62 + 1), str(2**62 + 1)),
    ],
)
def test_a_number_is_the_rational_that_it_is(given, value):
    """[data.exact]"""
    assert exact_text(to_rational(given)) == value


@pytest.mark.parametrize(
    "text",
    [
        "",
        ".",
        "e5",
        "1/0",
        "1,5",
        "1_000",
        "0x",
        "nan",
        "1 2",
        "log2(0)",
        "log2(3",
        "ln(2) + log2(3)",
        "2**3",
        "__import__('os')",
    ],
)
def test_other_text_is_refused(text):
    with pytest.raises(InputError):
        parse_exact(text)


@pytest.mark.parametrize("value", [math.inf, math.nan, None, 1j])
def test_other_values_are_refused(value):
    with pytest.raises(InputError):
        to_rational(value)


@pytest.mark.parametrize("text", ["1e999999999", "0x1p-999999999", "1" * 300_000], ids=len)
def test_huge_numbers_are_refused(text):
    with pytest.raises(LimitError, match="limit"):
        parse_exact(text)


def test_long_numbers_pass_through_text():
    value = Fraction(7**9000, 3**9000)
    assert parse_exact(exact_text(value)) == value


def test_doubles_pass_through_their_text():
    for x in doubles(300):
        assert parse_exact(x.hex()) == Fraction(x)
        assert nearest_double(parse_exact(repr(x))) == x
        assert Fraction(decimal_text(Fraction(x), 9)) == Fraction(f"{x:.8e}")


def test_rounding_between_neighbouring_doubles():
    for low in doubles(300):
        high = math.nextafter(low, math.inf)
        middle = (Fraction(low) + Fraction(high)) / 2
        assert (double_at_most(middle), double_at_least(middle)) == (low, high)
        assert double_at_most(Fraction(low)) == double_at_least(Fraction(low)) == low
        assert (is_double(Fraction(low)), is_double(middle)) == (True, False)
        even = high if struct.pack("<d", low)[0] % 2 else low
        assert nearest_double(middle) == even


def test_rounding_past_the_largest_double():
    huge = Fraction(10**400)
    assert (nearest_double(huge), nearest_double(-huge)) == (math.inf, -math.inf)
    assert (double_at_most(huge), double_at_least(huge)) == (sys.float_info.max, math.inf)
    assert decimal_text(huge / 3, 3) == "3.33e+399"
