"""A number as an author printed it, and the exact values that it can stand for."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal, TypeAlias

from refcart import limits
from refcart.auditing.bounds.intervals import Interval
from refcart.errors import InputError, LimitError
from refcart.exact import Number, parse_rational

Fit: TypeAlias = Literal["exact", "rounded", "truncated"]

R_DIGITS = 7
"""The significant digits that R prints unless it is told otherwise."""

# Full-width forms, and the signs that typesetting puts in place of ASCII.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    {"−": "-", "–": "-", "‐": "-", "…": "...", "⋯": "...", "⁄": "/", "≤": "<=", "≥": ">="}
    | {"≦": "<=", "≧": ">=", "⩽": "<=", "⩾": ">="}
)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SUPERSCRIPT = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")
_NUMBER = re.compile(
    r"(?P<sign>[+-]?) ?(?P<digits>[.,]?\d(?:[\d.,]*\d)?)(?:\.|(?P<dots> ?\.\.\.))?"
    r"(?:(?:[eE]| ?[x×*·] ?10\^)(?P<exponent>[+-]?\d+))? ?(?P<percent>%)?",
    re.ASCII,
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


@dataclass(frozen=True)
class Printed:
    text: str
    value: Fraction
    unit: Fraction = Fraction(0)
    """The place value of its last digit; 0 for a fraction, which is taken exactly."""
    truncates: bool = False
    """Whether it may be a truncation: the leading digits of a longer number."""
    continues: bool = False
    """Whether it ends in dots."""

    def fit(self, value: Number) -> Fit | None:
        """How this text follows from `value`, if it does [printed.rounded] [printed.truncated]."""
        if value == self.value:
            return "exact"
        low, high = self.interval
        rounded = low <= value <= high
        if (self.continues or not rounded) and self._leads(value):
            return "truncated"
        return "rounded" if rounded else None

    def _leads(self, value: Number) -> bool:
        low, high = self.truncation_interval
        return self.truncates and low < value < high

    @property
    def interval(self) -> Interval:
        """The values that round to it."""
        return Interval(self.value - self.unit / 2, self.value + self.unit / 2)

    @property
    def truncation_interval(self) -> tuple[Fraction, Fraction]:
        if self.value < 0:
            return self.value - self.unit, self.value
        return self.value, self.value + self.unit

    @property
    def places(self) -> int | None:
        """Its decimal places, which are negative for `1.2e3`; None for a fraction."""
        if not self.unit:
            return None
        # The unit is a power of ten, and so has one factor of 2 for each factor of 10.
        twos = [(n & -n).bit_length() for n in self.unit.as_integer_ratio()]
        return twos[1] - twos[0]


def plain_text(text: str) -> str:
    """Typeset mathematics in ASCII, with single spaces."""
    check_length(text)
    raised = _SUPERSCRIPT.sub(lambda match: "^" + match[0].translate(_RAISED), text)
    return " ".join(raised.translate(_PLAIN).split())


def check_length(text: str) -> None:
    if len(text) > limits.CLAIM_TEXT_CHARACTERS:
        raise LimitError(
            f"{text[:20]!r}... has {len(text):,} characters; "
            f"the limit is {limits.CLAIM_TEXT_CHARACTERS:,}."
        )


def readings(text: str, digits: int = R_DIGITS) -> list[Printed]:
    """What `text` can mean: two things for `1,557`, and otherwise one [printed.forms]."""
    plain = plain_text(text).lstrip("≈≒~ ")
    top, slash, bottom = plain.partition("/")
    if not slash:
        return _decimals(plain, text, digits)
    numerator, denominator = (
        _only(_decimals(part.strip(), text, digits)).value for part in (top, bottom)
    )
    if not denominator:
        raise InputError(f"{text!r} divides by zero.")
    return [Printed(text, numerator / denominator)]


def read_number(text: object) -> Fraction:
    """A number that is given, not claimed: a count, a share, a threshold."""
    return _only(readings(str(text))).value


def read_output(text: str, digits: int | None = None) -> Printed:
    """A number that a program printed, and so rounded."""
    return replace(_only(readings(text, digits or len(text))), truncates=False)


def _only(meanings: list[Printed]) -> Printed:
    if len(meanings) > 1:
        text = meanings[0].text
        raise InputError(f"{text!r} can be read in two ways. Use a decimal point, or no comma.")
    return meanings[0]


def _decimals(plain: str, text: str, digits: int) -> list[Printed]:
    match = _NUMBER.fullmatch(plain)
    written = match["digits"] if match else ""
    spellings = []
    if match and written.count(",") + written.count(".") <= 1:
        spellings.append(written.replace(",", "."))
    if _THOUSANDS.fullmatch(written):
        spellings.append(written.replace(",", ""))
    if not match or not spellings:
        raise InputError(
            f"{text!r} is not a number. Write one number, such as 0.42, 5/12, 42.9% or 0.4166..."
        )
    return [_decimal(match, spelling, text, digits) for spelling in spellings]


def _decimal(match: re.Match[str], spelling: str, text: str, digits: int) -> Printed:
    whole, _, places = spelling.partition(".")
    scale = parse_rational(f"1e{match['exponent'] or 0}") / (100 if match["percent"] else 1)
    value = parse_rational(match["sign"] + spelling) * scale
    unit, continues = scale / 10 ** len(places), bool(match["dots"])
    significant = (whole + places).lstrip("0")
    if not continues and (padding := significant[digits:]) and not padding.strip("0"):
        return Printed(text, value, unit * 10 ** len(padding))  # [printed.padded]
    if unit == 1 and abs(value) <= 1:
        return Printed(text, value, Fraction(1, 100))  # [printed.zero-and-one]
    return Printed(text, value, unit, bool(value) or continues, continues)
