"""The lawful trees, with each way in which their splits may send queries [predict.witness]."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from refcart.auditing.node.options import NodeOptions, unseen_sides, unseen_ways
from refcart.auditing.node.stop_tolerances import first_tolerance, may_overlook
from refcart.auditing.rules.sorted_levels import sorted_cuts
from refcart.auditing.ties.lawful import LawfulTrees, Move
from refcart.auditing.witness.questions import in_the_gap, questions
from refcart.auditing.witness.surrogate_lists import SurrogateLists
from refcart.cart.criteria.base import Tally
from refcart.cart.growing.candidates import Candidate, Groups, TooManySubsetsError, group
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Side, Split
from refcart.data.table import Cells, Rows, is_missing


class Route(NamedTuple):
    """A split in full, and the queries that it sends left, right and nowhere."""

    move: Move
    split: Split
    parts: tuple[Rows, Rows]
    staying: Rows
    open: Rows | None
    """The queries that another route of this move may send otherwise. None if rows may be too."""


class RoutedTrees(LawfulTrees):
    def options(self, at: NodeOptions) -> Sequence[Candidate | None]:
        try:
            return super().options(at)
        except TooManySubsetsError:
            if not (self.lenient and _has_clear_best(at)):
                raise
            return LawfulTrees(at).options(at)

    def moves(self, at: NodeOptions) -> list[Move | None]:
        self.is_complete &= not (self.lenient and (at.doubt or at.frame.doubt))
        return super().moves(at)

    def routes(
        self, move: Move, X: Sequence[Cells], queries: Rows, inclusive: bool
    ) -> Iterator[Route]:
        """Each way to route `queries`, which index `X`. Any that may go either way is dropped."""
        at, column = move.at, move.candidate.column
        if move.question.levels is not None and not _says_where_new_levels_go(at):
            cells = X[column][queries]
            queries = queries[is_missing(cells) | (move.question.answers(cells) != UNKNOWN)]
        cells, is_fixed = X[column][queries], not _has_rows_to_place(move)
        is_unplaced = move.question.answers(cells) == UNKNOWN
        is_open = is_unplaced | in_the_gap(at, move.candidate, cells)
        movable = queries[is_open] if is_fixed else None
        for question in questions(at, move.candidate, cells, inclusive):
            for split in self._completed(move, question, X, queries[is_unplaced], inclusive):
                own = move if is_fixed else Move(self, at, move.candidate, question, split)
                for otherwise in _default_sides(own, split, is_unplaced.any()):
                    sides = split.sides(X, queries, otherwise)
                    left, right, staying = (queries[sides == k] for k in (LEFT, RIGHT, UNKNOWN))
                    yield Route(own, split, (left, right), staying, movable)

    def _completed(
        self, move: Move, question: Split, X: Sequence[Cells], unplaced: Rows, inclusive: bool
    ) -> Iterator[Split]:
        """The question, with each way to place the queries and the rows that it does not."""
        at = move.at
        lacking = move.left_to_surrogates(np.concatenate([at.node.rows, at.weightless]))
        if question.missing or not (len(unplaced) or len(lacking) or len(at.weightless)):
            yield question
        elif move.uses_surrogates:
            columns = zip(X, at.case.seen, strict=True)
            both = [np.concatenate([own[unplaced], rows[lacking]]) for own, rows in columns]
            yield from (lists := SurrogateLists(at, question, both, inclusive))
            self.is_complete &= lists.is_complete
        else:
            sides = unseen_sides(at, move.candidate.left, move.candidate.right)
            yield from (replace(question, missing=side) for side in sides if len(at.weightless))
            yield question

    def next_moves(self, leaves: Sequence[NodeOptions]) -> list[Move]:
        """Each move once for each pair of children that it can give."""
        moves = []
        for move in super().next_moves(leaves):
            if move.decrease_range.low <= 0 and any(map(_may_split_though_pure, leaves)):
                self.is_complete = False  # A split of a pure node may have used up the leaf.
            X, none = move.at.case.seen, move.at.node.rows[:0]
            ways = (
                way for inclusive in (True, False) for way in self.routes(move, X, none, inclusive)
            )
            moves += [way.move for way in ways] if _has_rows_to_place(move) else [move]
        return moves


def _default_sides(move: Move, split: Split, has_unplaced: bool) -> list[Side | None]:
    """The sides for queries that the split cannot place; None if they stay [dialect.unseen].

    The list is empty if the split cannot place one of its training rows.
    """
    at = move.at
    if split.missing:
        return [None]
    rows = np.concatenate([at.node.rows, at.weightless])
    if _has_rows_to_place(move) and UNKNOWN in split.sides(at.case.seen, rows):
        return []
    return unseen_ways(at, *(c.node.tally for c in move.children)) if has_unplaced else [None]


def _has_rows_to_place(move: Move) -> bool:
    """Whether its children depend on its surrogates, or on where in the gap its threshold is."""
    return bool(len(move.at.weightless) or len(move.left_to_surrogates(move.at.node.rows)))


def _may_split_though_pure(at: NodeOptions) -> bool:
    is_pure = at.node.n > 1 and at.node.is_pure
    return is_pure and (at.case.dialect.splits_pure or may_overlook(at, "pure"))


def _says_where_new_levels_go(at: NodeOptions) -> bool:
    """Whether a level that the node never had must count as missing [predict.unseen]."""
    return at.case.dialect.unseen == "heavier" and at.settings.categorical == "subset"


def _has_clear_best(at: NodeOptions) -> bool:
    """Whether the node must be split by one subset, which no other split can seem to equal.

    The merit is convex in the left side's sums, so the second best subset is the best or the second
    best by some linear measure. That is a cut of the sorted levels, or the best with a level moved.
    """
    best, sample = at.best(), at.sample
    if best is None or len(best.candidates) > 1 or first_tolerance(at):
        return False
    winner, least = best.candidates[0], best.merit - at.merit_slack
    rivals = (own for j, own in enumerate(at.columns) if own and j != winner.column)
    if not isinstance(winner.yes, frozenset) or any(own.merit >= least for own in rivals):
        return False
    groups = group(sample, at.node.rows, winner.column)
    if groups.missing or at.hidden_by(winner) or not sample.criterion.sorts_levels(groups.whole):
        return False
    sides = ((left, groups.whole - left) for left in _runners_up(at, groups, winner))
    return all(sample.merit(left, right) < least for left, right in sides if left.n and right.n)


def _runners_up(at: NodeOptions, groups: Groups, winner: Candidate) -> Iterator[Tally]:
    for level, own in zip(groups.values, groups.tallies, strict=True):
        yield winner.left - own if level in winner.yes else winner.left + own
    cuts = sorted_cuts(at.sample, groups, least_gap=Fraction(-1))
    yield from (left for levels, _, left in cuts if levels not in (winner.yes, winner.no))
