"""The lawful lists of surrogates of a split: one for each way of placing some rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.node.options import NodeOptions, heavier_sides
from refcart.auditing.witness.questions import with_thresholds
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.splits import UNKNOWN, Sides, Split, Surrogate
from refcart.data.table import Cells

_MOST_GROUPINGS = 64
_MOST_STEPS = 400


class _Offer(NamedTuple):
    """The surrogates that may be the best on one column."""

    agreeing: int
    choices: list[tuple[Split, Sides]]
    """Each with its answers for the rows to place. No two give the same."""
    is_optional: bool


class _Partial(NamedTuple):
    listed: tuple[Split, ...]
    sides: Sides
    offers: tuple[int, ...]
    """The columns that are not yet listed, the best first."""


class SurrogateLists:
    """`X` has the rows to place, by column. The question gives no side to any of them."""

    def __init__(
        self, at: NodeOptions, question: Split, X: Sequence[Cells], inclusive: bool
    ) -> None:
        self.is_complete = True
        self._at, self._question, self._X, self._inclusive = at, question, X, inclusive
        self._finder = SurrogateFinder(at.sample, at.node.rows, question, at.case.seen)
        self._slack = 4 * at.frame.weight_error / at.sample.weight_unit
        offers = (self._offer(j) for j in range(len(X)) if j != question.column)
        self._offers = sorted(filter(None, offers), key=lambda offer: -offer.agreeing)
        most = at.settings.max_surrogates
        self._most = len(X) if most is None else most

    def __iter__(self) -> Iterator[Split]:
        """The question with each list, and each side for the rows that the list leaves."""
        finder, seen = self._finder, set[bytes]()
        majorities: list[Any] = heavier_sides(self._at, finder.left, finder.right)
        if len(majorities) > 1 and self._at.case.dialect.tied_majority == "stay":
            majorities = ["stay", *majorities]
        if self._at.case.dialect.unseen != "heavier":
            majorities.append(None)  # If no row needs a side, the dialect's rule may give one.
        for listed, sides in self._lists():
            if sides.tobytes() not in seen:
                seen.add(sides.tobytes())
                surrogates = tuple(Surrogate(each, Fraction(0), Fraction(0)) for each in listed)
                for side in majorities if UNKNOWN in sides else majorities[:1]:
                    yield replace(self._question, surrogates=surrogates, missing=side)

    def _lists(self) -> Iterator[tuple[tuple[Split, ...], Sides]]:
        unplaced = np.full(len(self._X[0]), UNKNOWN, dtype=np.int8)
        waiting = [_Partial((), unplaced, tuple(range(len(self._offers))))]
        seen = set[object]()
        while waiting and len(seen) < _MOST_STEPS + 2 * len(self._offers):
            listed, sides, offers = partial = waiting.pop()
            if (key := (len(listed), sides.tobytes(), offers)) in seen:
                continue
            seen.add(key)
            if offers and len(listed) < self._most:
                waiting += reversed([*self._longer(partial)])
            else:
                yield listed, sides
        self.is_complete &= not waiting

    def _longer(self, partial: _Partial) -> Iterator[_Partial]:
        """Any of the offers that tie for the best may come next."""
        listed, sides, offers = partial
        least, unplaced = self._offers[offers[0]].agreeing - self._slack, sides == UNKNOWN
        tied = [k for k in offers if self._offers[k].agreeing >= least]
        idle = (
            k
            for k in tied
            if all((own[unplaced] == UNKNOWN).all() for _, own in self._offers[k].choices)
        )
        if not unplaced.any() or len(listed) + len(offers) <= self._most:
            tied = [*islice(idle, 1)] or tied  # Where such an offer stands makes no difference.
        for k in tied:
            offer, rest = self._offers[k], tuple(other for other in offers if other != k)
            for split, own in offer.choices:
                yield _Partial((*listed, split), np.where(unplaced, own, sides), rest)
            if offer.is_optional:
                yield _Partial(listed, sides, rest)

    def _offer(self, column: int) -> _Offer | None:
        """None if the column surely does not beat the majority [missing.surrogate]."""
        is_categorical = self._at.case.table.columns[column].kind == "categorical"
        agreeing, splits, is_optional = (self._groupings if is_categorical else self._cuts)(column)
        minority, majority = sorted((self._finder.left, self._finder.right))
        if not splits or agreeing + self._slack <= majority:
            return None
        floor = majority + minority * Fraction(self._at.case.dialect.surrogate_floor)
        choices: dict[bytes, tuple[Split, Sides]] = {}
        for split in splits:
            sides = split.answers(self._X[column])
            choices.setdefault(sides.tobytes(), (split, sides))
        return _Offer(agreeing, [*choices.values()], is_optional or agreeing <= floor + self._slack)

    def _cuts(self, column: int) -> tuple[int, list[Split], bool]:
        cuts = [
            (agreeing, Split(column, op), (lower, upper))  # type: ignore[arg-type]
            for lower, upper, *both in self._finder.agreements(column)
            for op, agreeing in zip(("<=", ">"), both, strict=True)
        ]
        best = max((agreeing for agreeing, _, _ in cuts), default=0)
        splits = [
            each
            for agreeing, split, gap in cuts
            if agreeing + self._slack >= best
            for each in with_thresholds(self._at, split, gap, self._X[column], self._inclusive)
        ]
        return best, splits, False

    def _groupings(self, column: int) -> tuple[int, list[Split], bool]:
        """A level whose weight goes both ways alike may be sent either way."""
        values = [value for value in self._finder.values(column) if value.n]
        options = [
            (True, False) if abs(v.left - v.right) <= self._slack else (v.left > v.right,)
            for v in values
        ]
        groupings = [*islice(product(*options), _MOST_GROUPINGS + 1)]
        self.is_complete &= len(groupings) <= _MOST_GROUPINGS
        splits = []
        for grouping in groupings:
            pairs = [*zip(values, grouping, strict=True)]
            parts = [[v for v, goes_left in pairs if goes_left == side] for side in (True, False)]
            if (
                min(sum(v.n for v in part) for part in parts)
                >= self._at.settings.min_samples_surrogate
            ):
                yes, no = (frozenset(int(v.cell) for v in part) for part in parts)
                splits.append(Split(column, "in", None, yes, no))
        return sum(max(v.left, v.right) for v in values), splits, len(splits) < len(groupings)
