"""A line of printed working, such as `3/5*0.444 + 2/5*0.5`, worked exactly [claim.arithmetic]."""

import re
from fractions import Fraction
from typing import Any, TypeAlias

from refcart.errors import InputError, LimitError
from refcart.exact import Exact, log, simplify
from refcart.exact.logs import LOG_NAMES
from refcart.exact.roots import RootSum
from refcart.worked.printed import plain_text, read_number

_TOKEN = re.compile(r"log2|log10|ln|sqrt|[\d.,]+(?:[eE][+-]?\d+)?%?|\*\*|\S")
_SIGNS = str.maketrans("×·⋅÷[]₀₁₂", "***/()012")
_BASES = {name: base for base, name in LOG_NAMES.items()}
_MOST_DEPTH = 30
_MOST_BITS = 50_000
_MOST_ROOTS = 32
_ROOT = ("sqrt", "√")

_Value: TypeAlias = Exact | RootSum


def evaluate(text: str) -> _Value:
    reader = _ExpressionReader(text)
    try:
        value = reader.sum(0)
    except ZeroDivisionError:
        raise InputError(f"{text!r} divides by zero.") from None
    except TypeError:
        raise InputError(
            "An expression can add and scale logarithms of one base, or else square roots. "
            "It cannot divide by a sum of roots."
        ) from None
    reader.expect("")
    return _simplest(value)


class _ExpressionReader:
    """Recursive descent. Each method reads one level of precedence."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tokens = ["", *reversed(_TOKEN.findall(plain_text(text).translate(_SIGNS)))]

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens[-1] in wanted else None

    def expect(self, token: str) -> None:
        if self._take(token) is None:
            found = self._tokens[-1]
            problem = f"{found!r} is out of place" if found else "it ends too soon"
            raise InputError(f"Cannot read {self._text!r}: {problem}.")

    def sum(self, depth: int) -> Any:
        if depth > _MOST_DEPTH:
            raise LimitError(f"An expression may nest {_MOST_DEPTH} brackets.")
        total = self._product(depth)
        while sign := self._take("+", "-"):
            term = self._product(depth)
            total = _bounded(total + term if sign == "+" else total - term)
        return total

    def _product(self, depth: int) -> Any:
        value = self._power(depth)
        while (sign := self._take("*", "/")) or self._tokens[-1] in ("(", *_BASES, *_ROOT):
            factor = _simplest(self._power(depth))
            value = _bounded(value / factor if sign == "/" else value * factor)
        return value

    def _power(self, depth: int) -> Any:
        sign = -1 if self._take("+", "-") == "-" else 1
        value = self._atom(depth)
        if self._take("^", "**"):
            exponent = (-1 if self._take("-") else 1) * self._atom(depth)
            if not isinstance(exponent, Fraction) or exponent.denominator != 1:
                raise InputError("An exponent must be a whole number.")
            value = _raised(_simplest(value), int(exponent))
        return value * sign

    def _atom(self, depth: int) -> Any:
        if name := self._take(*_BASES):
            argument = _simplest(self._bracket(depth))
            if not isinstance(argument, Fraction) or argument < 0:
                raise InputError(f"{name} needs a rational number that is not negative.")
            # So that 0 log 0 is 0, as in [impurity.entropy].
            return log(argument or 1, _BASES[name])
        if self._take(*_ROOT):
            square = _simplest(self._number_or_bracket(depth))
            if not isinstance(square, Fraction) or square < 0:
                raise InputError("sqrt needs a rational number that is not negative.")
            return RootSum([(Fraction(1), square)])
        return self._number_or_bracket(depth)

    def _number_or_bracket(self, depth: int) -> Any:
        if re.match(r"[\d.,]", self._tokens[-1]):
            return read_number(self._tokens.pop())
        return self._bracket(depth)

    def _bracket(self, depth: int) -> Any:
        self.expect("(")
        value = self.sum(depth + 1)
        self.expect(")")
        return value


def _simplest(value: _Value) -> _Value:
    if not isinstance(value, RootSum):
        return simplify(value)
    return value if (rational := value.as_fraction()) is None else rational


def _raised(value: Any, exponent: int) -> Any:
    _bounded(value, abs(exponent))
    if not isinstance(value, RootSum):
        return value**exponent
    half = _raised(value, abs(exponent) // 2) if exponent else 1
    power = _bounded(RootSum.of(half) * half) * (value if exponent % 2 else 1)
    return _bounded(1 / power if exponent < 0 else power)


def _bounded(value: _Value, power: int = 1) -> Any:
    """`value`, unless that power of it would be too long to work with."""
    if isinstance(value, RootSum):
        if len(value.terms) > _MOST_ROOTS:
            raise LimitError(f"An expression may add {_MOST_ROOTS} different square roots.")
        rationals = [number for term in value.terms for number in term]
    else:
        rationals = [value] if isinstance(value, Fraction) else [*value.closed_form()[1].values()]
    if any(
        max(map(abs, r.as_integer_ratio())).bit_length() * power > _MOST_BITS for r in rationals
    ):
        raise LimitError(f"A number in an expression may have {_MOST_BITS:,} bits.")
    return value
