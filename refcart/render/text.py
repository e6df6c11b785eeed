"""Formatting numbers and users' text for a terminal.

Pass every name, label and message that came from outside through `safe`. Print with
`refcart.cli.output.console()`, or wrap it in `rich.text.Text`: neither reads markup.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction

from rich.cells import cell_len, set_cell_size

from refcart.exact import Number, decimal_text
from refcart.exact.text import ending_decimal, short_form

WIDTH = 100
"""The width of text where there is no terminal, and the greatest width of prose."""

EXACT_WIDTH = 28
"""The longest exact form that is shown in a table."""

NODES_AT_A_GLANCE = 63

_SHORT_FRACTION = 7
_ENDING_DIGITS = 11
_LONGEST_WHOLE = 16
_PLURALS = {"leaf": "leaves", "child": "children", "class": "classes"}
# Controls, line separators, the marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: object) -> str:
    """`text` on one line, with any control character written as an escape such as `\\x1b`."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def safe_lines(text: str) -> str:
    """Like `safe`, but line breaks are kept."""
    return "\n".join(map(safe, text.split("\n")))


def clipped(text: object, width: int) -> str:
    """`safe(text)`, cut short with an ellipsis if it is wider than `width` cells."""
    shown = safe(text)
    return shown if cell_len(shown) <= width else set_cell_size(shown, width - 1).rstrip() + "…"


def counted(count: int, noun: str) -> str:
    """A count with its noun: `1 leaf`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else _PLURALS.get(noun, noun + 's')}"


def path_text(conditions: Sequence[str], most: int = 5) -> str:
    """The last `most` conditions on the way to a node: `… and x0 <= 1 and x1 > 2`, `the root`."""
    left_out = ["…"] if len(conditions) > most else []
    return " and ".join([*left_out, *conditions[-most:]]) or "the root"


def depth_that_fits(
    children: Callable[[int], Sequence[int] | None], most: int = NODES_AT_A_GLANCE
) -> int:
    """The greatest depth down to which a tree has at most `most` nodes."""
    depth, count, level = 0, 1, children(0)
    while level and (count := count + len(level)) <= most:
        depth, level = depth + 1, [child for node in level for child in children(node) or ()]
    return depth


def number_text(value: Number | int, width: int = EXACT_WIDTH) -> str:
    """Fraction and decimal: `3`, `1/2 = 0.5`, `5/12 ≈ 0.416667`.

    If the exact form is wider than `width`, only the decimal is shown: `≈ 0.416667`. A decimal that
    ends is exact, and stands without a long fraction: `13.928595`.
    """
    exact = short_form(value, width)
    whole = short_form(value, _LONGEST_WHOLE) if isinstance(value, Fraction | int) else None
    for text in (exact, whole):
        if text and text.lstrip("-").isdigit():
            return text
    if decimal := ending_decimal(value, _ENDING_DIGITS):
        return f"{exact} = {decimal}" if exact and len(exact) <= _SHORT_FRACTION else decimal
    decimal = decimal_text(value)
    if 3 <= (power := Decimal(decimal).adjusted()) < 15:
        # Large numbers, such as timestamps, often differ only in their last digits.
        decimal = decimal_text(value, power + 4)
    if Fraction(Decimal(decimal)) == value:
        return decimal
    return f"{exact} ≈ {decimal}" if exact else f"≈ {decimal}"


def aligned(rows: Iterable[Sequence[str]], sides: str) -> list[str]:
    """Rows of safe text as lines in columns. `sides` has `<` or `>` for each column.

    Widths are counted in terminal cells, so Chinese, Japanese and Korean line up. Nothing wraps.
    """
    measured = [[(cell, cell_len(cell)) for cell in row] for row in rows]
    widths = [max((row[j][1] for row in measured), default=0) for j in range(len(sides))]
    return [
        "  ".join(
            cell + " " * (width - used) if side == "<" else " " * (width - used) + cell
            for (cell, used), width, side in zip(row, widths, sides, strict=True)
            if width
        ).rstrip()
        for row in measured
    ]
