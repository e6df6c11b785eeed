"""Conditions such as `income <= 97` and `age in {youth, senior}` [claim.conditions]."""

import re
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Sides, Split
from refcart.data.table import Cells, Column, Rows, Table, is_missing
from refcart.errors import InputError, unknown_name
from refcart.formats.records import clean
from refcart.worked.printed import check_length, read_number

_SPELLINGS = {"==": "=", "＝": "=", "≠": "!=", "≤": "<=", "≦": "<=", "≥": ">=", "≧": ">="}
_SPELLINGS |= {"＜": "<", "＞": ">", "∈": "in", "∉": "not in"}
_OPERATOR = re.compile(r"==|!=|<=|>=|[<>=＝≠≤≦≥≧＜＞∈∉]|(?<=\s)(?:not in|in|is)\b")
_ITEM = re.compile(r"""\s*("[^"]*"|'[^']*'|[^,]*?)\s*(?:,|\Z)""")
_BRACKETS = ("{}", "[]", "()")
_OR_MISSING = " or missing"


class Question(NamedTuple):
    """A condition on a table, or a bare column, which has one child for each level."""

    column: int
    sides: Sides | None
    """LEFT for yes, RIGHT for no or UNKNOWN, for every row. None for a bare column."""
    split: Split | None = None
    """The condition as a tree holds it, if it is a threshold or a set of levels."""

    def children(self, table: Table, rows: Rows) -> list[Rows]:
        """The rows that lack the column are in no child."""
        if self.sides is not None:
            return [rows[self.sides[rows] == side] for side in (LEFT, RIGHT)]
        cells = table.X[self.column][rows]
        return [rows[cells == value] for value in np.unique(cells[~is_missing(cells)])]

    def rows_meeting(self, text: str, rows: Rows) -> Rows:
        """Those that `where` keeps. `text` is the condition as it was written."""
        if self.sides is None:
            raise InputError(f"where needs a condition, such as '{text} = ...'.")
        return rows[self.sides[rows] == LEFT]  # type: ignore[no-any-return]


def read_question(text: str, table: Table) -> Question:
    check_length(text)
    try:
        return _question(clean(text), table)
    except InputError as error:
        if len(_OPERATOR.findall(text)) < 2:
            raise
        hint = 'Give one comparison at a time: "x > 1" and "x <= 2" are two.'
        raise type(error)(f"{error} {hint}") from None


def _question(text: str, table: Table) -> Question:
    names = [column.name for column in table.columns]
    if _unquoted(text) in names:
        return Question(names.index(_unquoted(text)), None)
    # A column's name may hold an operator, and so may a level: `age = <=30`.
    cuts = [(_unquoted(text[: found.start()]), found) for found in _OPERATOR.finditer(text)]
    known = [(name, found) for name, found in cuts if name in names]
    if not known:
        raise unknown_name("column", cuts[0][0] if cuts else text, names)
    name, found = known[-1]
    column, operand = names.index(name), text[found.end() :].strip()
    operator = _SPELLINGS.get(found[0], found[0])
    value, or_missing = operand.removesuffix(_OR_MISSING), operand.endswith(_OR_MISSING)
    split = _split(column, table.columns[column], operator, value)
    cells = table.X[column]
    sides = split.answers(cells) if split else _sides(table.columns[column], cells, operator, value)
    if or_missing:
        sides[sides == UNKNOWN] = LEFT
    return Question(
        column, sides, replace(split, missing="left") if split and or_missing else split
    )


def _split(index: int, column: Column, operator: str, operand: str) -> Split | None:
    if operator in ("<", "<=", ">", ">="):
        if column.kind == "categorical":
            raise InputError(
                f"Column {column.name!r} has no order, so {operator} does not apply. "
                "Use = or in {...}, or list its levels under [order]."
            )
        return Split(index, operator, read_cell(column, operand))  # type: ignore[arg-type]
    if operator == "is" or column.kind == "numeric":
        return None
    named = frozenset(map(int, _cells(column, operator, operand)))
    others = frozenset(range(len(column.levels))) - named
    yes, no = (named, others) if operator in ("=", "in") else (others, named)
    return Split(index, "in", None, yes, no)


def _sides(column: Column, cells: Cells, operator: str, operand: str) -> Sides:
    """For the conditions that are no `Split`: `is missing`, and equality with numbers."""
    missing = is_missing(cells)
    if operator == "is":
        if operand not in ("missing", "present"):
            raise InputError(f"After `is` comes missing or present. For {operand!r}, use =.")
        return np.where(missing == (operand == "missing"), LEFT, RIGHT).astype(np.int8)
    yes = np.zeros(len(cells), dtype=bool)
    for cell in _cells(column, operator, operand):
        at_most, at_least = (Split(0, op, cell).answers(cells) for op in ("<=", ">="))
        yes |= (at_most == LEFT) & (at_least == LEFT)
    sides = np.where(yes == (operator in ("=", "in")), LEFT, RIGHT)
    return np.where(missing, UNKNOWN, sides).astype(np.int8)


def _cells(column: Column, operator: str, operand: str) -> list[Fraction]:
    items = _items(operand) if operator.endswith("in") else [operand]
    return [read_cell(column, item) for item in items]


def read_cell(column: Column, text: str) -> Fraction:
    if column.kind == "numeric":
        return read_number(_unquoted(text))
    label = text if column.index_of(text) is not None else _unquoted(text)
    return Fraction(column.known_index(label, f"level of {column.name}:"))


def _items(operand: str) -> list[str]:
    if operand[:1] + operand[-1:] not in _BRACKETS:
        raise InputError(f"After `in` comes a set such as {{a, b}}, not {operand!r}.")
    return [item for item in _ITEM.findall(operand[1:-1]) if item]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "\"'`" else text
