"""Quotients, square roots and geometric means [number.roots]."""

import math
import random
from fractions import Fraction

import pytest

from refcart.errors import UndecidedError
from refcart.exact import SquareRoot, compare_square, decimal_text, divide, exact_text, log
from tests.exact.test_logs import BASES, MP, drawn


@pytest.mark.parametrize("base", BASES)
def test_a_square_against_a_product(base):
    rng, signs = random.Random(5), []
    for _ in range(250):
        (a, x), (b, y), (c, z) = (drawn(rng, base, (2, 3, 6)) for _ in range(3))
        signs.append((x * x > y * z) - (x * x < y * z))
        assert compare_square(a, b, c) == signs[-1]
        assert compare_square(a, a * Fraction(2, 3), a * Fraction(3, 2)) == 0
    assert set(signs) == {-1, 0, 1}


def test_rational_geometric_means():
    tiny = Fraction(1, 10**400)
    signs = [compare_square(6 + step, Fraction(4), Fraction(9)) for step in (-tiny, 0 * tiny, tiny)]
    assert signs == [-1, 0, 1]


def test_products_too_close_to_tell_apart_are_not_guessed():
    def nudged(bits):
        return compare_square(log(3, 2), log(3, 2), log(3, 2) + Fraction(1, 2**bits))

    assert nudged(3000) == -1
    with pytest.raises(UndecidedError, match="cannot be proved equal"):
        nudged(9000)


@pytest.mark.parametrize("base", BASES)
def test_quotients(base):
    rng = random.Random(6)
    for _ in range(100):
        (a, x), (b, y) = drawn(rng, base), drawn(rng, base)
        if y == 0:
            continue
        quotient, value = divide(a, b), x.precise() / y.precise()
        assert float(quotient) == float(value)
        assert (quotient < Fraction(1, 3)) == (x * y < y * y / 3)
        assert quotient == divide(a * -5, b * -5)
        assert hash(quotient) == hash(divide(a * -5, b * -5))
        assert divide(b * Fraction(2, 7), b) == Fraction(2, 7)
        assert isinstance(divide(b * Fraction(2, 7), b), Fraction)


def test_quotients_are_ordered_and_shown():
    small, large = divide(log(3, 2), log(7, 2)), divide(log(5, 2), log(7, 2))
    assert small < large < 1 < log(3, 2) > large
    assert exact_text(small) == "(log2(3)) / (log2(7))"


def test_square_roots():
    rng = random.Random(7)
    for _ in range(200):
        square = Fraction(rng.randint(0, 50), rng.randint(1, 50)) * 100 ** Fraction(
            rng.randint(-9, 9)
        )
        root, value = SquareRoot(square), MP.sqrt(MP.mpf(square.numerator) / square.denominator)
        assert float(root) == float(value)
        assert Fraction(decimal_text(root, 25)) == Fraction(MP.nstr(value, 25))
        assert root > -1
        assert SquareRoot(square * square) == square
    assert [exact_text(SquareRoot(Fraction(n, 4))) for n in (9, 2)] == ["3/2", "sqrt(1/2)"]
    assert SquareRoot(Fraction(2)) < math.sqrt(2)


def test_a_root_on_a_rounding_boundary_rounds_to_even():
    assert decimal_text(SquareRoot(Fraction(1, 64)), 2) == "0.12"
    assert float(SquareRoot(Fraction(2**53 + 1) ** 2)) == 2.0**53
