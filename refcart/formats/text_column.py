"""One column of text as exact cells: numbers with either decimal mark, or levels."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import islice
from typing import cast

import numpy as np
from numpy.typing import NDArray

from refcart.data.cells import Distinct, Unknown, as_cells
from refcart.data.decimals import Decimals
from refcart.data.table import Cells, Column, Label, is_missing
from refcart.errors import InputError, LimitError, unknown_name
from refcart.exact import parse_rational
from refcart.formats.records import SEPARATOR, clean, pack, unpack
from refcart.formats.sheets import Sheet

_MISSING = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"})
_MISSING_NUMBER = frozenset(
    {*map(str.lower, _MISSING), "none", "nil", "n.a.", "missing", ".", "-", "--", "–", "—"}
)
"""Missing in a numeric column, in upper or lower case. Elsewhere `none` or `-` may be a level."""

HALF_WIDTH = str.maketrans("０１２３４５６７８９．－＋／−", "0123456789.-+/-")
_BOOLEANS = {"true": Fraction(1), "false": Fraction(0)}
_MARKED = re.compile(rf"(?<![^{SEPARATOR}])[-+]?(\d++[.,]|[.,]\d)[^{SEPARATOR}]*")
_AS_ZEROS = str.maketrans("123456789", "0" * 9)
_PLAIN_SHAPE = re.compile(r"[-+]?(?=[.,]?0)0{0,30}([.,]?)(0{0,30})(?:[eE][-+]?00?)?")
"""A decimal with no thousands, well inside the range of doubles, with each digit turned to 0."""
_WITH_THOUSANDS = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other} '’\xa0\u202f]\d{{3}})+(\{mark}\d*)?", re.ASCII)
    for mark, other in (".,", ",.")
}
ZERO_PADDED = re.compile(r"0\d")
_CURRENCY = (
    r"[A-Z]{0,3}[$£¥]|[¢\u20a0-\u20c0฿＄￥￦円元원]|(?:S?Fr|kr|Rs|Rp|zł|Kč|руб)\.?|"
    "AED|ARS|AUD|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|JPY|KES|KRW|MXN|"
    "MYR|NGN|NOK|NZD|PKR|PLN|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|VND|ZAR"
)
# Such as $5, 5% or (5). It makes its column numeric, and is then refused: its value is a guess.
_DECORATED = re.compile(
    rf"[-+−( ]*(?:{_CURRENCY})?[-+−( \xa0]*\d[\d.,'’ \xa0\u202f]*[)–-]*"
    rf"(?:{_CURRENCY}|[%％])?[) -]*|(?i:[-+]?(inf|infinity|∞))"
)


def number_in(text: str, mark: str) -> Fraction | None:
    """The value of `text` with this decimal mark, or None if it is not a number."""
    if not text.isascii():
        text = text.translate(HALF_WIDTH)
    if _WITH_THOUSANDS[mark].fullmatch(text):
        text = re.sub(rf"[^-\d{mark}]", "", text)
    elif mark == "," and "." in text:
        return None
    try:
        return parse_rational(text.replace(mark, "."))
    except LimitError:
        raise
    except InputError:
        return None


class TextColumn:
    """One column of a sheet, in these `rows`. `declared` is what the user or a tree says it is."""

    def __init__(
        self,
        sheet: Sheet,
        index: int,
        rows: Sequence[int],
        missing: Collection[str] | None,
        declared: Column | None,
    ) -> None:
        self.name, self.declared, self._missing = sheet.names[index], declared, missing
        self._packed = sheet.columns[index]
        if len(rows) < len(sheet.lines):
            self._packed = pack(map(unpack(self._packed).__getitem__, rows))
        self._past_limit: dict[str, LimitError] = {}
        self._where = lambda row: sheet.cell(rows[row], index)

    @cached_property
    def distinct(self) -> Distinct:
        return Distinct.of(unpack(self._packed), self._where)

    @cached_property
    def _plain(self) -> Decimals | None:
        """The quick way, which makes no Fraction. None unless all are plain decimals or missing.

        It looks at shapes such as `0.00`, which are few.
        """
        shapes = set(unpack(self._packed.translate(_AS_ZEROS)))
        missing = {shape for shape in shapes if "0" not in shape and self._is_missing_number(shape)}
        numbers = [match for shape in shapes - missing if (match := _PLAIN_SHAPE.fullmatch(shape))]
        marks = {match[1] for match in numbers} - {""}
        if not numbers or len(numbers) + len(missing) < len(shapes) or len(marks) > 1:
            return None
        texts = unpack(self._packed)
        if missing:
            texts = ["nan" if text in missing else text for text in texts]
        if "," in marks:
            texts = [text.replace(",", ".") for text in texts]
        digits = max(match[0].count("0") for match in numbers)
        return Decimals.of(texts, digits, max(len(match[2]) for match in numbers))

    @cached_property
    def examples(self) -> dict[str, Fraction | None]:
        """Enough of `with_point` to show how the numbers are written.

        Of plain decimals, that is the first with a mark, and the first whose mark is not in doubt.
        """
        if self._plain is None:
            return self.with_point
        has_mark = "." in self._packed or "," in self._packed
        marked = (cell[0] for cell in _MARKED.finditer(self._packed if has_mark else ""))
        clear = (t for t in marked if not _WITH_THOUSANDS[","].fullmatch(t.replace(",", ".")))
        return {text: self._number(text, ".") for text in (*islice(marked, 1), *islice(clear, 1))}

    @cached_property
    def is_numeric(self) -> bool:
        """As declared, or else whether at least half of its values are numbers."""
        if self.declared:
            return self.declared.kind == "numeric"
        if self._plain is not None:
            return True
        texts, counts = self.distinct.values, np.bincount(self.distinct.inverse).tolist()
        numbers = words = 0
        for (text, number), count in zip(self.with_point.items(), counts, strict=True):
            numeric = number is not None or _DECORATED.fullmatch(text)
            if numeric or self._number(text, ",") is not None or text in self._past_limit:
                numbers += count
            elif not self._is_missing_number(text):
                words += count
        return numbers >= words if numbers else all(map(self.is_missing_label, texts))

    @cached_property
    def marks(self) -> dict[str, str]:
        """For each decimal mark, the first text that is a number only with that mark, if any."""
        found: dict[str, str] = {}
        for text, number in self.examples.items():
            mark = "," if number is None else "."
            if mark in found or not ("." in text or "," in text):
                continue
            if (number is None) != (self._number(text, ",") is None):
                found[mark] = text
        return found

    def number_with(self, character: str) -> str | None:
        """The text of the first number that has this character."""
        pairs = self.examples.items()
        return next((text for text, n in pairs if character in text and n is not None), None)

    def numbers(self, mark: str, advice: str) -> Cells:
        """The cells under this decimal mark. `advice` ends the error about a non-number."""
        # `--na -999` also means -999.0, which is how pandas writes it.
        stated = {number_in(text, mark) for text in self._missing or ()}
        if (decimals := self._plain) is not None and all(mark in text for text in self.examples):
            for each in stated - {None}:
                decimals.doubles[decimals == each] = np.nan
            return decimals.doubles if decimals.are_doubles() else cast(Cells, decimals)
        texts, numbers = self.distinct.values, self.with_point
        if all(text.lower() in _BOOLEANS or self._is_missing_number(text) for text in texts):
            numbers = {text: _BOOLEANS.get(text.lower()) for text in texts}
        elif mark == ",":
            numbers = {text: self._number(text, mark) for text in texts}
        for text, number in numbers.items():
            if number is None and not self._is_missing_number(text):
                if text in self._past_limit:
                    raise LimitError(self.about(text, self._past_limit[text]))
                raise InputError(self.about(text, _why_no_number(text) + advice))
        if self._missing:
            numbers = {text: None if n in stated else n for text, n in numbers.items()}
            numbers |= {text: None for text in self._missing if text in numbers}
        return as_cells(list(numbers.values()))[self.distinct.inverse]

    def missing_rows(self, numeric: bool) -> NDArray[np.bool_]:
        """Which rows of a target are missing."""
        if not numeric:
            return is_missing(self.indices(self.with_levels(), "class"))
        if self._plain is not None and not self._missing:
            return np.isnan(self._plain.doubles)
        return self.distinct.per_row(self._is_missing_number)

    def with_levels(self) -> Column:
        """The column with the levels that were declared, or else with its own."""
        column = self.declared or Column(self.name, "categorical")
        return column if column.levels else replace(column, levels=self.levels())

    def levels(self) -> tuple[Label, ...]:
        """The labels, sorted by value if all are numbers, and else as text [data.columns]."""
        values = {t: n for t, n in self.with_point.items() if not self.is_missing_label(t)}
        if None in values.values() or any(ZERO_PADDED.match(t) or "," in t for t in values):
            return tuple(sorted(values))
        # A code is its text: 250.1 and 250.10 are two levels. Only the width of digits is ignored.
        spellings = {text.translate(HALF_WIDTH): text for text in reversed(values)}.values()
        pairs = sorted((n, text) for text in spellings if (n := values[text]) is not None)
        whole = {int(n) for n, _ in pairs if n.denominator == 1 and abs(n) < 2**63}
        return tuple(sorted(whole) if len(whole) == len(pairs) else (text for _, text in pairs))

    def indices(self, column: Column, unknown: Unknown) -> Cells:
        """Each row's index in the levels."""
        by_text = {clean(str(level)): k for k, level in reversed(list(enumerate(column.levels)))}

        def index(text: str) -> int | None:
            found = by_text.get(text, column.index_of(text.translate(HALF_WIDTH)))
            if found is None and unknown != "missing" and not self.is_missing_label(text):
                raise unknown_name(unknown, text, column.levels)
            return found

        return self.distinct.per_row(index, float)

    def about(self, text: str, problem: object) -> str:
        """A message about the first cell that holds `text`."""
        return self.distinct.about(self.distinct.per_row(text.__eq__), problem)

    @cached_property
    def with_point(self) -> dict[str, Fraction | None]:
        """The value of each distinct text under a decimal point, or None if it is no number."""
        return {text: self._number(text, ".") for text in self.distinct.values}

    def _number(self, text: str, mark: str) -> Fraction | None:
        try:
            return number_in(text, mark)
        except LimitError as error:
            self._past_limit[text] = error  # Among levels, 12e45678 is only a code.
            return None

    def is_missing_label(self, text: str) -> bool:
        return not text or text in (_MISSING if self._missing is None else self._missing)

    def _is_missing_number(self, text: str) -> bool:
        usual = self._missing is None and text.lower() in _MISSING_NUMBER
        return usual or self.is_missing_label(text)


def _why_no_number(text: str) -> str:
    if "inf" in text.lower() and _DECORATED.fullmatch(text):
        return f"{text!r} is not a finite number."
    if _DECORATED.fullmatch(text) and re.search(rf"{_CURRENCY}|[%％(]", text):
        return f"{text[:40]!r} is not a number. Remove its currency, per cent sign or brackets."
    return f"{text[:40]!r} is not a number."


def decimal_mark(column: TextColumn, in_file: set[str], delimiter: str | None) -> str:
    """The mark that a column's own numbers show, or else the one that the rest of the file does."""
    if len(column.marks) == 2:
        first, second = column.marks.values()
        problem = f"{second[:40]!r} and {first[:40]!r} have different decimal marks."
        raise InputError(column.about(second, problem))
    if column.marks:
        return next(iter(column.marks))
    # What is left is like 1,234 and 1.234, which are numbers under either mark.
    point, comma = column.number_with("."), column.number_with(",")
    if comma is None and (point is None or "," not in in_file):
        return "."
    if point is None and len(in_file) == 1:
        return next(iter(in_file))
    if point is None and not in_file and delimiter == ";":
        return ","
    text = comma or point or ""
    problem = f"{text!r} could hold a decimal mark or thousands. Say --decimal . or --decimal ,"
    raise InputError(column.about(text, problem))
