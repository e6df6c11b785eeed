"""A split, and where it sends rows [predict.route]."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import compress
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from refcart.data.table import Cells, Column, Label, Rows, is_missing
from refcart.exact import brief_text
from refcart.exact.floats import double_at_least, double_at_most

Side: TypeAlias = Literal["left", "right"]
Sides: TypeAlias = NDArray[np.int8]

LEFT, RIGHT, UNKNOWN = 0, 1, 2

_TESTS: dict[str, Callable[[Any, Any], NDArray[np.bool_]]]
_TESTS = {"<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt}
_OPPOSITES = {"<=": ">", "<": ">=", ">=": "<", ">": "<="}


@dataclass(frozen=True, slots=True)
class Split:
    """A question about one column; "yes" goes left. Levels are given by their indices."""

    column: int
    op: Literal["<=", "<", ">=", ">", "in"] = "<="
    threshold: Fraction | float | None = None
    """Infinite if the split asks only whether the value is present. On an ordered column, it is
    compared with a level's index."""
    levels: frozenset[int] | None = None
    right_levels: frozenset[int] | None = None
    """A level in neither set counts as missing. None means every level not in `levels`."""
    missing: Side | Literal["stay"] | None = None
    """Where a row goes that lacks the column and every surrogate's; None if the node had none."""
    surrogates: tuple["Surrogate", ...] = ()

    def answers(self, cells: Cells) -> Sides:
        """LEFT, RIGHT or UNKNOWN for each cell, by the question alone."""
        if self.levels is None:
            sides = (~self._test(cells)).astype(np.int8)
            sides[is_missing(cells)] = UNKNOWN
            return sides
        known = ~is_missing(cells)
        if self.right_levels is not None:
            known = np.isin(cells, list(self.right_levels))
        sides = np.where(known, RIGHT, UNKNOWN).astype(np.int8)
        sides[np.isin(cells, list(self.levels))] = LEFT
        return sides

    def _test(self, cells: Cells) -> NDArray[np.bool_]:
        threshold = self.threshold
        if cells.dtype == object:
            with np.errstate(invalid="ignore"):
                return _TESTS[self.op](cells, threshold)
        if isinstance(threshold, Fraction):
            # No double lies between the threshold and this one, so the answers are the same.
            nearest = double_at_most if self.op in ("<=", ">") else double_at_least
            threshold = nearest(threshold)
        return _TESTS[self.op](cells, threshold)

    def sides(self, X: Sequence[Cells], rows: Rows, otherwise: Side | None = None) -> Sides:
        """Each row's side by the question, then the surrogates, then `missing` or `otherwise`."""
        sides = self.answers(X[self.column][rows])
        for surrogate in self.surrogates:
            unknown = sides == UNKNOWN
            if not unknown.any():
                return sides
            sides[unknown] = surrogate.split.answers(X[surrogate.split.column][rows[unknown]])
        last_resort = self.missing or otherwise
        if last_resort in ("left", "right"):
            sides[sides == UNKNOWN] = LEFT if last_resort == "left" else RIGHT
        return sides

    def divide(
        self, X: Sequence[Cells], rows: Rows, otherwise: Side | None = None
    ) -> tuple[Rows, Rows]:
        sides = self.sides(X, rows, otherwise)
        return rows[sides == LEFT], rows[sides == RIGHT]

    def level_sides(self, column: Column) -> tuple[list[Label], list[Label]]:
        """The levels that go left, and those that go right."""
        levels = column.levels
        if self.levels is not None and self.right_levels is not None:
            left, right = sorted(self.levels), sorted(self.right_levels - self.levels)
            return [levels[k] for k in left], [levels[k] for k in right]
        answers = self.answers(np.arange(len(levels), dtype=float))
        return [*compress(levels, answers == LEFT)], [*compress(levels, answers == RIGHT)]

    @property
    def asks_if_present(self) -> bool:
        """Whether it only separates the rows that have the column from those that lack it."""
        return self.threshold == math.inf or self.right_levels == frozenset()

    def sign(self, side: Side) -> str:
        """The comparison with the threshold that holds on this side."""
        return self.op if side == "left" else _OPPOSITES[self.op]

    def takes_missing(self, side: Side) -> bool:
        """Whether every row that lacks the column goes to this side."""
        return self.missing == side and not self.surrogates

    def condition(self, columns: Sequence[Column], side: Side = "left") -> str:
        """What holds on one side, in words: `age <= 61/2`, `colour in {red, blue} or missing`."""
        return condition_text(self, columns, side)


@dataclass(frozen=True, slots=True)
class Surrogate:
    """A split that stands in where the node's own column is missing [missing.surrogate]."""

    split: Split
    agreement: Fraction
    adjusted: Fraction


def midpoint(lower: Fraction | float, upper: Fraction | float) -> Fraction:
    """[split.threshold]"""
    (a, b), (c, d) = lower.as_integer_ratio(), upper.as_integer_ratio()
    return Fraction(a * d + c * b, 2 * b * d)


def condition_text(
    split: Split,
    columns: Sequence[Column],
    side: Side = "left",
    number: Callable[[Any], str] = brief_text,
    level: Callable[[Label], str] = str,
) -> str:
    """`Split.condition`, with `number` to write a threshold and `level` each member of a set."""
    column, yes = columns[split.column], side == "left"
    if split.asks_if_present:
        return f"{column.name} is {'present' if yes else 'missing'}"
    if column.kind == "numeric":
        text = f"{split.sign(side)} {number(split.threshold or 0)}"
    else:
        levels = split.level_sides(column)[0 if yes else 1]
        text = f"= {levels[0]}" if len(levels) == 1 else f"in {{{', '.join(map(level, levels))}}}"
    return f"{column.name} {text}{' or missing' if split.takes_missing(side) else ''}"
