"""Sums of logarithms [number.logarithms], against factoring and mpmath."""

import itertools
import math
import pickle
import random
from fractions import Fraction

import mpmath
import pytest
import sympy

from refcart.exact import LogSum, decimal_text, exact_text, log, parse_exact, simplify
from refcart.exact.integers import over_coprime_base, scaled_ln
from tests.oracle_numbers import Logs, from_text, ln

BASES = [2, 10, "e"]
MP = mpmath.MPContext()
MP.prec = 3000
# Past the primes that are divided out, so that only gcds can relate their products.
P, Q, R = 1_000_003, 2**31 - 1, 999_999_937


def unit(base):
    return 1 if base == "e" else ln(base)


def drawn(rng, base, arguments=(2, 3, 4, 5, 6, 9, 10, 12, 15, P, P * Q, 2 * Q * Q, Q * R)):
    """The same random sum for refcart, and for the oracle in nats."""
    constant = Fraction(rng.randint(-2, 2), rng.randint(1, 2))
    ours, theirs = log(1, base) + constant, Logs.of(constant * unit(base))
    for n in rng.sample(arguments, rng.randint(0, 3)):
        coefficient = Fraction(rng.randint(-2, 2), rng.randint(1, 2))
        ours, theirs = ours + log(n, base) * coefficient, theirs + ln(n) * coefficient
    return ours, theirs


def precise(theirs, base):
    return theirs.precise() / Logs.of(unit(base)).precise()


@pytest.mark.parametrize("base", BASES)
def test_equality_order_and_hash(base):
    rng = random.Random(1)
    pairs = [drawn(rng, base, (2, 3, 4, 6, 10)) for _ in range(60)]
    pairs += [drawn(rng, base) for _ in range(20)]
    equal = 0
    for (a, x), (b, y) in itertools.combinations(pairs, 2):
        below, same = x < y, x == y
        assert (a < b, a == b, a > b) == (below, same, not below and not same)
        assert (a <= b, a != b, a >= b) == (below or same, not same, not below)
        assert not same or hash(a) == hash(b)
        equal += same
    assert equal > 10


@pytest.mark.parametrize("base", BASES)
def test_text_rounding_and_enclosures(base):
    rng = random.Random(2)
    for _ in range(150):
        ours, theirs = drawn(rng, base)
        text, value = exact_text(ours), precise(theirs, base)
        assert from_text(text, unit(base)) == theirs
        assert parse_exact(text) == ours == pickle.loads(pickle.dumps(ours))
        assert ("(" not in text) == isinstance(simplify(ours), Fraction)
        assert float(ours) == float(value)
        assert Fraction(decimal_text(ours, 30)) == Fraction(MP.nstr(value, 30))
        low, high = ours.enclose(96)
        assert low * unit(base) <= theirs <= high * unit(base)
        assert high - low < Fraction(1, 2**85)


@pytest.mark.parametrize("base", BASES)
def test_ratio_to_finds_every_rational_ratio_and_no_other(base):
    rng = random.Random(3)
    for _ in range(150):
        (a, x), (b, y) = drawn(rng, base), drawn(rng, base)
        if y == 0:
            continue
        primes = next(iter(y.terms))
        ratio = x.terms.get(primes, 0) / y.terms[primes]
        assert a.ratio_to(b) == (ratio if x == y * ratio else None)
        rewritten = log(1, base) + parse_exact(exact_text(b * Fraction(-7, 3)))
        assert rewritten.ratio_to(b) == Fraction(-7, 3)


def test_the_tie_of_counts_three_and_seven():
    def loss(*counts):
        return LogSum.of([(sum(counts), sum(counts)), *((c, -c) for c in counts)], 2)

    assert loss(0, 3) + loss(3, 4) == loss(2, 1) + loss(1, 6)


def test_arguments_too_large_to_factor():
    p, q = 2**521 - 1, 2**607 - 1
    assert log(p * p * q, "e") - log(p * q, "e") == log(p, "e")
    assert log(p * q + 1, "e") > log(p, "e") + log(q, "e") > log(p * q - 1, "e")
    assert float(log(Fraction(p + 1, p), "e")) == 2.0**-521


def test_close_rationals_fall_on_alternate_sides():
    rest, (before, last) = MP.log(3) / MP.log(2), ((0, 1), (1, 0))
    for step in range(120):
        whole = int(rest)
        before, last = last, (whole * last[0] + before[0], whole * last[1] + before[1])
        rest = 1 / (rest - whole)
        assert (log(3, 2) > Fraction(*last)) == (step % 2 == 0)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (log(Fraction(1, 8), 2), "-3"),
        (log(20, 10) + log(5, 10), "2"),
        (log(6, 2) - log(3, 2) - 1, "0"),
        (log(5, 10), "1 - log10(2)"),
        (-log(12, "e") / 3, "-2/3*ln(2) - 1/3*ln(3)"),
        (log(P * Q, 2) - log(Q * R, 2) + log(R, 2), f"log2({P})"),
    ],
)
def test_closed_forms(value, text):
    """[number.text]"""
    assert exact_text(value) == text
    if "(" not in text:
        assert value == Fraction(text) == value
        assert hash(value) == hash(Fraction(text))


def test_a_closed_form_is_what_sympy_makes_of_it():
    shares = [Fraction(1, 10), Fraction(1, 10), Fraction(8, 10)]
    constant, terms = sum(-p * log(p, 10) for p in shares).closed_form()
    ours = constant + sum(c * sympy.log(n, 10) for n, c in terms.items())
    theirs = sum(-p * sympy.log(sympy.Rational(p), 10) for p in shares)
    assert sympy.expand_log((ours - theirs) * sympy.log(10), factor=True).equals(0)


def test_floats_compare_as_the_rationals_that_they_are():
    nearest = math.log2(3)
    assert log(3, 2) != nearest
    assert (log(3, 2) < nearest) == (MP.log(3, 2) < nearest)
    assert -math.inf < log(3, 2) < math.inf
    assert not (log(3, 2) < math.nan or log(3, 2) >= math.nan)
    assert log(4, 2) == 2.0


def test_bases_do_not_mix():
    assert log(4, 2) == log(100, 10)
    assert log(3, 2) != log(3, 10)
    with pytest.raises(TypeError, match="do not mix"):
        log(3, 2) + log(3, 10)
    with pytest.raises(ValueError, match="positive"):
        log(0, 2)


@pytest.mark.parametrize("bits", [1, 53, 96, 1536])
def test_scaled_ln_keeps_its_error_bound(bits):
    rng = random.Random(bits)
    edges = [2**k + d for k in (1, 6, 7, 53, 1000, 70_000) for d in (-1, 0, 1)]
    for n in [
        *range(1, 130),
        *edges,
        *(rng.getrandbits(rng.randint(8, 400)) + 1 for _ in range(60)),
    ]:
        assert abs(MP.ldexp(MP.log(n), bits) - scaled_ln(n, bits)) < 2


def test_a_coprime_base_keeps_the_product():
    def product(exponents):
        return math.prod(Fraction(n) ** power for n, power in exponents.items())

    rng = random.Random(4)
    for _ in range(300):
        numbers = [math.prod(rng.choices([2, 3, 5, P, Q], k=rng.randint(0, 5))) for _ in range(4)]
        exponents = {n: rng.randint(-3, 3) for n in numbers}
        base = over_coprime_base(exponents)
        assert product(base) == product(exponents)
        assert all(math.gcd(a, b) == 1 for a, b in itertools.combinations(base, 2))
        assert 1 not in base
        assert all(base.values())
