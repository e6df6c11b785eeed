"""The decisions that a program may make at one node: exactly, and within its precision."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Literal, Self, TypeAlias

from refcart.auditing.bounds.node import NodeBounds
from refcart.auditing.bounds.precision import rounded, steps_between
from refcart.auditing.case import AuditCase
from refcart.auditing.rules.search import Search
from refcart.cart.criteria.base import Tally
from refcart.cart.growing.candidates import Candidate
from refcart.cart.growing.growth import stops_before_search, stops_for_decrease
from refcart.cart.growing.search import Best, best_among, best_of
from refcart.cart.sample import Sample
from refcart.cart.splits import Side, Split
from refcart.cart.tree import Stop, Summary
from refcart.data.table import Rows
from refcart.exact import Exact

_FEW_SUBSETS = 2**10

Abandoned: TypeAlias = Literal["no", "perhaps", "yes"]


class NodeOptions(NodeBounds):
    """A node's best splits and reasons to stop. The audit's functions call one `at`."""

    def __init__(
        self, case: AuditCase, node: Summary, parent: Self | None, weightless: Rows
    ) -> None:
        super().__init__(case, node, parent)
        self.depth: int = parent.depth + 1 if parent else 0
        self.weightless = weightless
        """The rows of weight zero that reach it, if the dialect has any use for them."""
        self.counted = node.n + (0 if case.dialect.zero_weight == "drop" else len(weightless))
        """Its rows, as the dialect counts them."""
        self.search = Search(case, self.sample, node.rows, weightless)
        self.min_decrease = self.settings.min_impurity_decrease or Fraction(0)
        self._bests: dict[int, Best | None] = {}
        self._lost_cuts: dict[int, bool] = {}
        self._abandoned: dict[int, Abandoned] = {}

    def condition(self, split: Split) -> str:
        """The split in words, with the names of the table's columns and levels."""
        return split.condition(self.case.table.columns)

    # The exact choices.

    def _in_column(self, column: int) -> Best | None:
        if column not in self._bests:
            is_left_out = self.abandoned(column) == "yes"
            self._bests[column] = None if is_left_out else self.search.best(column)
        return self._bests[column]

    def abandoned(self, column: int) -> Abandoned:
        """Whether the column gained nothing at a node above it [dialect.abandoned-columns]."""
        if not self.case.dialect.abandons_columns:
            return "no"
        way, at = [], self
        while at.parent and column not in at._abandoned:
            way.append((at.parent, at))
            at = at.parent
        for parent, child in reversed(way):
            child._abandoned[column] = parent.abandoned_below(column)
        return self._abandoned.get(column, "no")

    def abandoned_below(self, column: int) -> Abandoned:
        """Whether the node's children have abandoned the column."""
        best, limit = self._in_column(column), self.min_decrease
        if best is None or not best.merit or self.least_decrease(best) < limit:
            return "yes"
        if self.abandoned(column) == "perhaps" or not (sure := self._surely_best_in(column, best)):
            return "perhaps"
        first = sure.candidates[0]
        return "no" if self.decrease_range(first.left, first.right).low > limit else "perhaps"

    @cached_property
    def columns(self) -> list[Best | None]:
        """The best splits of each column."""
        return list(map(self._in_column, range(len(self.case.seen))))

    @cached_property
    def _best_of_all(self) -> Best | None:
        leading = self.search.leading_columns()
        if any(self.abandoned(column) == "yes" for column in leading):
            return best_of(self.columns)
        return best_of(map(self._in_column, leading))

    def best(self, column: int | None = None) -> Best | None:
        """The best splits. Under `max_features`, the best of `column` and the worst others."""
        if self.case.max_features is None:
            return self._best_of_all
        return self._best_in_worst_sample(self.columns, column)

    def _best_in_worst_sample(self, bests: list[Best | None], column: int | None) -> Best | None:
        """The best of `column` and of the worst other columns [audit.max-features]."""
        worst_first = sorted(
            range(len(bests)), key=lambda j: (j != column, best.merit if (best := bests[j]) else -1)
        )
        return best_of(bests[j] for j in sorted(worst_first[: self.case.max_features]))

    @property
    def size(self) -> Fraction | int:
        """What `min_samples_split` counts."""
        return self.counted if self.settings.limits == "rows" else self.node.weight

    def stops_before_search(self) -> Iterator[Stop]:
        for reason in stops_before_search(self.node, self.depth):
            if reason != "min_samples_split" or self.size < (self.settings.min_samples_split or 0):
                yield reason
        if self.is_at_depth_cap:
            yield "max_depth"

    @property
    def is_at_depth_cap(self) -> bool:
        """[dialect.depth-cap]"""
        return self.depth >= (self.case.dialect.depth_cap or math.inf)

    def stops(self) -> Iterator[Stop]:
        """Every exact reason to be a leaf."""
        yield from self.stops_before_search()
        best = self.best()
        if best is None or self.refuses_any(best):
            yield "no_split"
        if best:
            yield from stops_for_decrease(self.sample, self.least_decrease())

    def refuses_any(self, best: Best) -> bool:
        """Whether a best cut breaks a limit that follows the search [dialect.leaf-size]."""
        return self.search.limits_afterwards and not all(map(self.search.admits, best.candidates))

    def least_decrease(self, best: Best | None = None) -> Exact:
        """The least ΔR of the best splits. They can differ only under twoing."""
        best = best or self.best()
        assert best is not None
        if self.sample.criterion_class.merit_is_decrease:
            return best.merit
        return min(self.sample.decrease(each.left, each.right) for each in best.candidates)

    # The choices that the declared precision leaves.

    def hidden_by(self, candidate: Candidate) -> str | None:
        """Why the program may have missed this candidate, or None [dialect.cuts]."""
        dialect = self.case.dialect
        numeric = self.case.table.columns[candidate.column].kind == "numeric"
        if numeric and isinstance(candidate.yes, tuple) and candidate.yes[1] != math.inf:
            lower, upper = (rounded(value, dialect.input) for value in candidate.yes)
            if lower == upper:
                return "input-cast"
            gap = rounded(dialect.min_gap, dialect.input)
            if gap and upper <= rounded(lower + gap, dialect.input):
                return "min-gap"
            if (steps := dialect.min_gap_ulps) and (
                steps_between(lower, upper, dialect.input) <= steps
            ):
                return "min-gap"
            is_unknown = candidate.column in self.case.unknown_bins
            if is_unknown and not self.case.bins[candidate.column].separate(candidate):
                return "unknown-bins"
        if self.abandoned(candidate.column) == "perhaps":
            return "rule-boundary"
        for child in (candidate.left, candidate.right):
            if self.weight_margin(child, in_search=True) < self.weight_slack:
                return "weight-limit"
            if self._needs_positive_sum and self.sum_looks_empty(child, self.frame):
                return "poisson-epsilon"
        return "lost-weight" if self._has_lost_cut(candidate.column) else None

    def _has_lost_cut(self, column: int) -> bool:
        """Whether some cut has a side so light that rounding can lose its weight.

        Such a cut can win its column with an infinite score, and the column is then thrown out.
        """
        if self.frame.has_lost_row and column not in self._lost_cuts:
            cuts = self.search.every_cut(column)
            sides = (side for cut in cuts for side in (cut.left, cut.right))
            self._lost_cuts[column] = any(map(self.frame.is_lost, sides))
        return self._lost_cuts.get(column, False)

    def weight_margin(self, child: Tally, in_search: bool = False) -> Fraction:
        """A child's weight less the least allowed: with `in_search`, during the search itself."""
        least = (self.search.searched if in_search else self.sample).least_child[1]
        return (child.weight - least) * self.sample.weight_unit

    def surely_tried(self, column: int) -> Iterator[Candidate]:
        """The column's candidates that the program cannot have missed."""
        every = self.search.tried(column) if self.abandoned(column) == "no" else ()
        return (each for each in every if not self.hidden_by(each))

    def best_surely_tried(self, column: int | None = None) -> Best | None:
        """Like `best`, but among the candidates that the program cannot have missed."""
        best = self.best() if self.case.max_features is None else None
        sure = best and self._not_hidden(best)
        return sure or self._best_in_worst_sample(self._surely_best_columns, column)

    def _not_hidden(self, best: Best) -> Best | None:
        sure = [each for each in best.candidates if not self.hidden_by(each)]
        return Best(best.merit, sure) if sure else None

    def _surely_best_in(self, column: int, best: Best) -> Best | None:
        return self._not_hidden(best) or best_among(self.sample, self.surely_tried(column))

    @cached_property
    def _surely_best_columns(self) -> list[Best | None]:
        """The best of `surely_tried` in each column. A column that cannot win is left as None."""
        sure: list[Best | None] = [None] * len(self.columns)
        found = [(best, j) for j, best in enumerate(self.columns) if best]
        leader: Best | None = None
        for best, j in sorted(found, key=lambda pair: pair[0].merit, reverse=True):
            if leader and best.merit < leader.merit and self.case.max_features is None:
                break
            sure[j] = self._surely_best_in(j, best)
            leader = best_of([leader, sure[j]])
        return sure

    def may_beat(self, left: Tally, right: Tally, rival: Best) -> bool:
        """Whether this cut may have looked as good as `rival` [bound.split]."""
        if self.frame.is_lost(left) or self.frame.is_lost(right):
            return True
        merit, first = self.sample.merit(left, right), rival.candidates[0]
        if merit >= rival.merit or merit + self.merit_slack < rival.merit:
            return merit >= rival.merit
        slack = self.merit_error(left, right) + self.merit_error(first.left, first.right)
        return merit + slack >= rival.merit

    @cached_property
    def plausible(self) -> list[Candidate]:
        """Every split that may have looked admissible and best."""
        sure = self.best_surely_tried()
        least = sure.merit - self.merit_slack if sure else -1
        blurred = self.weight_slack or self.zero_sums_blur or self.frame.has_lost_row
        return [
            each
            for j, best in enumerate(self.columns)
            if blurred or self._may_try_more(j) or (best and best.merit >= least)
            for each in self.search.every_cut(j)
            if self.may_look_admissible(each, in_search=True)
            if sure is None or self.may_beat(each.left, each.right, sure)
        ]

    def _may_try_more(self, column: int) -> bool:
        """Whether a rule leaves out cuts here that a program is still free to try."""
        source = self.sample.candidate_set
        sorts = self.case.dialect.sorted_levels and source.kind(column) == "subset"
        has_few_subsets = sorts and source.count(self.node.rows, column) <= _FEW_SUBSETS
        return has_few_subsets or self.search.counts_otherwise or self.abandoned(column) == "yes"

    def may_look_admissible(self, cut: Candidate, in_search: bool = False) -> bool:
        """With `in_search`, a leaf size that is applied after the search is ignored."""
        counts_rows = not (in_search and self.search.limits_afterwards)
        return (not counts_rows or self.search.has_rows(cut, surely=False)) and all(
            self.weight_margin(child, in_search) >= -self.weight_slack
            and (self.zero_sums_blur or self.sample.criterion.admits(child))
            for child in (cut.left, cut.right)
        )


def root_of(case: AuditCase, sample: Sample) -> NodeOptions:
    """The root of a tree that is grown on `sample`: the case's own, or a fold's training rows."""
    root = Summary(sample, sample.rows)
    weightless = case.weightless if root.n == len(case.sample.rows) else sample.rows[:0]
    return NodeOptions(case, root, None, weightless)


def heavier_sides(at: NodeOptions, left: int, right: int) -> list[Side]:
    """The side with more weight, and then the other if rounding or a tie allows it."""
    sides: list[Side] = ["left", "right"] if left >= right else ["right", "left"]
    close = abs(left - right) * at.sample.weight_unit <= 2 * at.frame.weight_error
    return sides if close else sides[:1]


def unseen_sides(at: NodeOptions, left: Tally, right: Tally) -> list[Side]:
    """The sides that the dialect allows for such a value, the usual one first."""
    if at.case.dialect.unseen == "heavier":
        return heavier_sides(at, left.weight, right.weight)
    # Which child an implementation calls left is not known for a tree that is not seen.
    if at.case.dialect.unseen == "any" or left.n == right.n:
        return ["right", "left"]
    return ["left" if left.n > right.n else "right"]


def unseen_ways(at: NodeOptions, left: Tally, right: Tally) -> list[Side | None]:
    """`unseen_sides`, and None if a query may also stay at the node [dialect.tied-majority]."""
    dialect = at.case.dialect
    by_rows = dialect.unseen != "heavier" and left.n == right.n
    by_weight = dialect.unseen != "more_rows" and heavier_sides(at, left.weight, right.weight)[1:]
    may_stay = dialect.tied_majority == "stay" and (by_rows or bool(by_weight))
    return [*unseen_sides(at, left, right), *[None] * may_stay]
