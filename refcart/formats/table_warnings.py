"""Warnings that a table was read, but perhaps not as the user meant."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from refcart.data.table import Column
from refcart.formats.records import SEPARATOR, clean, unpack
from refcart.formats.sheets import Sheet
from refcart.formats.text_column import HALF_WIDTH, ZERO_PADDED, TextColumn, number_in

_TOTAL = re.compile("(totals?|grand total|sum|summe|average|mean|平均|평균|合計|合计|합계):*")
_NUMERAL = re.compile(r"-?[0-9]+([.,][0-9]+)?")
_FRACTION = re.compile(r"([0-9]{1,9})/([0-9]{2,9})")
_YEAR_AND_MONTH = re.compile(r"(1[0-2]|0?[1-9])/(19|20)\d\d|(19|20)\d\d/(1[0-2]|0?[1-9])")


def row_warnings(sheet: Sheet) -> Iterator[str]:
    """About a line that may be a total, a footnote or a comment."""
    line = sheet.lines[-1]
    if total := next(filter(None, map(_closing_total, sheet.columns)), None):
        yield f"Line {line} says {total!r}, and was read as data."
    elif sheet.first_empty_line() == line - 1 and len(sheet.lines) > 3:
        yield f"Line {line} stands apart from the rest, but was read as data."
    firsts = unpack(sheet.columns[0])
    hashed = [row for row, cell in enumerate(firsts) if cell[:1] == "#" and cell != "#N/A"]
    if 0 < 2 * len(hashed) < len(firsts):
        yield (
            f"Line {sheet.lines[hashed[0]]} starts with # like a comment, but has the cells of a "
            "row, and was read as data."
        )


def _closing_total(column: str) -> str | None:
    """A packed column's last cell, if it is a word such as `Total` that no other cell is."""
    last = column[column.rfind(SEPARATOR) + 1 :]
    return last if _TOTAL.fullmatch(last.casefold()) and unpack(column).count(last) == 1 else None


def fraction_warnings(texts: TextColumn) -> Iterator[str]:
    """About a fraction that may be a pair or a date, as 120/80 and 3/2020 may."""
    slashed = {text: number for text, number in texts.examples.items() if "/" in text}
    pairs = (
        text
        for text, number in slashed.items()
        if number is not None
        and (parts := _FRACTION.fullmatch(text))
        and (int(parts[2]) != number.denominator or ZERO_PADDED.match(text))
    )
    if text := next(pairs, None) or next(filter(_YEAR_AND_MONTH.fullmatch, slashed), None):
        yield (
            f"{texts.name} was read as fractions, such as {text!r}. If it holds dates or pairs, "
            f"say --as-categorical {texts.name}."
        )


def thousands_warnings(texts: TextColumn, delimiter: str) -> Iterator[str]:
    """About a number such as `1.200`, in a file where no number shows the decimal mark."""
    text = texts.number_with(".")
    if text and delimiter == ",":
        # Between commas the point is nearly always decimal, but not in 1.200 beside 900.
        values = texts.distinct.values
        padded = (each for each in values if "." in each and each.endswith("0"))
        text = next(padded, None) if any(map(str.isdecimal, values)) else None
    if text:
        yield (
            f"In {texts.name}, {text!r} was read as a decimal. If the point marks thousands, "
            "say --decimal ,"
        )


def level_warnings(column: Column, n_rows: int) -> Iterator[str]:
    """About levels that may be misspelt, or may not be levels at all."""
    texts = [level for level in column.levels if isinstance(level, str)]
    alike: dict[str | Fraction, list[str]] = {}
    for text in texts:
        folded = unicodedata.normalize("NFKC", text).casefold()
        visible = "".join(c for c in folded if unicodedata.category(c)[0] not in "CZ")
        number = number_in(text, ".") if len(text) < 30 and _NUMERAL.fullmatch(text) else None
        alike.setdefault(visible.rstrip(".。") if number is None else number, []).append(text)
    for group in [group for group in alike.values() if len(group) > 1][:5]:
        yield (
            f"{column.name} has the levels {' and '.join(map(repr, group))}, which differ only in "
            "case or spelling. They were read as different levels."
        )
    shapes = {re.sub(r"\d+([.,]\d+)?", "0", text) for text in texts}
    amounts = all(re.fullmatch(r"\D{1,4} \d+[.,]\d\d", text) for text in texts)
    words = [text for text in texts if not _NUMERAL.fullmatch(text)]
    if len(texts) > 4 and len(shapes) == 1 and (amounts or shapes.pop().startswith("0")):
        yield (
            f"{column.name} was read as levels without an order, though {texts[0]!r} looks like "
            "a quantity or a date."
        )
    elif 0 < len(words) < len(texts) - 1:
        yield (
            f"{column.name} has numbers, which were read as levels because most of its values are "
            f"words such as {words[0]!r}. If those mean missing, name them with --na."
        )
    elif len(column.levels) == n_rows > 8:
        yield f"{column.name} has another level in every row. Is it a name or an ID?"


def spelling_warnings(texts: TextColumn, column: Column) -> list[str]:
    """About the first text that was taken for a level which is written in another way."""
    values = dict.fromkeys(texts.distinct.values)
    cleaned = Counter(clean(str(level)) for level in column.levels)
    if twice := next((text for text, n in cleaned.items() if n > 1 and text in values), None):
        problem = "stands for several of the tree's levels, which a file cannot tell apart."
        return [texts.about(twice, f"{twice!r} {problem} It was taken for the first.")]
    spelt = {text.translate(HALF_WIDTH) for text in cleaned}
    for text in values:
        narrow = text.translate(HALF_WIDTH)
        if narrow not in spelt and (index := column.index_of(narrow)) is not None:
            level = column.levels[index]
            # 1.0 for the level 1 gets none: pandas writes it so beside a missing value.
            is_code = isinstance(level, str) and texts.with_point[text] is not None
            if is_code or str(level) in values:
                return [texts.about(text, f"{text!r} was taken for the level {str(level)!r}.")]
    return []
