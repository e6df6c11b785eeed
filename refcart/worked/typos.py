"""Typing mistakes that would explain a wrong number, such as swapped digits [claim.slips]."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from refcart.errors import InputError
from refcart.exact import Number
from refcart.worked.printed import Printed, plain_text, readings
from refcart.worked.results import Result, Slip

_MOST_DIGITS = 20


def with_typos(result: Result) -> Result:
    """A wrong result, with the typing mistakes that explain it added to its slips."""
    value = result.exact
    if result.status != "wrong" or isinstance(value, str | None):
        return result
    text = plain_text(result.printed)
    found = [*result.slips, *_slips(text, value)]
    # One wrong digit explains so much that it is only a last resort.
    return replace(result, slips=tuple(found or _one_digit(text, value)))


def _digit_indices(text: str) -> list[int]:
    """The indices of the digits that come before any exponent."""
    indices = [found.start() for found in re.finditer("[0-9]", re.split("[eEx×*·]", text)[0])]
    return indices if len(indices) <= _MOST_DIGITS else []


def _rounds(text: str, value: Number, factor: Fraction = Fraction(1)) -> bool:
    """Whether `text` times `factor` would be a right way to print `value`."""
    with suppress(InputError):
        scaled = (Printed(text, p.value * factor, p.unit * abs(factor)) for p in readings(text))
        return any(printed.value and printed.fit(value) for printed in scaled)
    return False


def _slips(text: str, value: Number) -> Iterator[Slip]:
    for i, j in pairwise(_digit_indices(text)):
        if _rounds(
            swapped := text[:i] + text[j] + text[i + 1 : j] + text[i] + text[j + 1 :], value
        ):
            yield Slip("swapped_digits", f"Two digits are swapped: it should be {swapped}.")
            return
    if _rounds(text, value, Fraction(-1)):
        yield Slip("sign", "The sign is wrong.")
    for power in (1, 2, 3):
        for size, factor in (("small", Fraction(10**power)), ("large", Fraction(1, 10**power))):
            if _rounds(text, value, factor):
                yield Slip("scale", f"It is {10**power:,} times too {size}.")


def _one_digit(text: str, value: Number) -> Iterator[Slip]:
    indices = _digit_indices(text)
    if len("".join(text[i] for i in indices).lstrip("0")) < 3:
        return
    for i in indices[:-1]:
        for digit in "0123456789":
            if _rounds(other := text[:i] + digit + text[i + 1 :], value):
                yield Slip("one_digit", f"One digit is miscopied: it should be {other}.")
