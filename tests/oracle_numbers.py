"""The oracle's numbers: polynomials in the natural logarithms of primes.

refcart avoids factoring and proves its signs with intervals. This factors, and asks mpmath.
"""

import re
from fractions import Fraction
from functools import cache, total_ordering

import mpmath
import sympy

_PRECISE = mpmath.MPContext()
_PRECISE.dps = 150


@cache
def _product_of_logs(primes):
    return _PRECISE.fprod(_PRECISE.log(prime) for prime in primes)


@total_ordering
class Logs:
    """`terms` maps a sorted tuple of primes to the coefficient of the product of their logs."""

    def __init__(self, terms):
        self.terms = {primes: coefficient for primes, coefficient in terms.items() if coefficient}

    @staticmethod
    def of(number):
        return number if isinstance(number, Logs) else Logs({(): Fraction(number)})

    def __add__(self, other):
        terms = dict(self.terms)
        for primes, coefficient in Logs.of(other).terms.items():
            terms[primes] = terms.get(primes, 0) + coefficient
        return Logs(terms)

    def __mul__(self, other):
        terms = {}
        for these, a in self.terms.items():
            for those, b in Logs.of(other).terms.items():
                primes = tuple(sorted(these + those))
                terms[primes] = terms.get(primes, 0) + a * b
        return Logs(terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self):
        return self * -1

    def __sub__(self, other):
        return self + -other

    def __rsub__(self, other):
        return -self + other

    def __truediv__(self, rational):
        return self * (1 / Fraction(rational))

    def __eq__(self, other):
        return other is not None and self.terms == Logs.of(other).terms

    def __lt__(self, other):
        difference = self - other
        if not difference.terms:
            return False
        value = difference.precise()
        assert abs(value) > 1e-120, "too close for the oracle"
        return value < 0

    def precise(self):
        return _PRECISE.fsum(
            _product_of_logs(primes) * c.numerator / c.denominator
            for primes, c in self.terms.items()
        )

    def __repr__(self):
        return f"Logs({self.terms})"


@cache
def ln(rational):
    above, below = (sympy.factorint(n) for n in Fraction(rational).as_integer_ratio())
    powers = {**above, **{prime: -power for prime, power in below.items()}}
    return Logs({(int(prime),): Fraction(int(power)) for prime, power in powers.items()})


def rational(numeral):
    """A JSON number or a numeral in text, exactly."""
    if isinstance(numeral, str) and "0x" in numeral:
        numeral = float.fromhex(numeral)
    return Fraction(numeral)


def from_text(text, unit=1):
    """A written exact number times `unit`, which is ln(base) where its logarithms have a base."""
    total = Fraction(0)
    for term in text.replace(" - ", " + -").split(" + "):
        if not (found := re.fullmatch(r"(-?)(?:(.+)\*)?(ln|log2|log10)\((\d+)\)", term)):
            total += Fraction(term) * unit
            continue
        sign, coefficient, function, argument = found.groups()
        assert unit == {"ln": 1, "log2": ln(2), "log10": ln(10)}[function], text
        total += Fraction(sign + (coefficient or "1")) * ln(int(argument))
    return total
