"""What was open to an implementation at one node: exactly, and within its declared precision."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from refcart.auditing.bounds.exactness import cut_is_exact, sums_are_exact
from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.bounds.precision import FORMATS, rounded, steps_between
from refcart.auditing.bounds.sums import Arithmetic, Frame
from refcart.auditing.case import AuditCase
from refcart.auditing.rules.search import Search
from refcart.cart.criteria.base import Tally
from refcart.cart.growing.candidates import Candidate
from refcart.cart.growing.growth import stops_before_search, stops_for_decrease
from refcart.cart.growing.search import Best, best_among, best_of
from refcart.cart.tree import Stop, Summary
from refcart.data.table import Rows
from refcart.exact import Exact, enclose

_UNBOUNDED = Fraction(2) ** 4096
"""Beyond every risk that doubles can give."""

_FEW_SUBSETS = 2**10

Abandoned: TypeAlias = Literal["no", "perhaps", "yes"]


class NodeOptions:
    def __init__(
        self,
        case: AuditCase,
        arithmetic: Arithmetic,
        node: Summary,
        depth: int,
        parent: "NodeOptions | None",
        weightless: Rows,
    ) -> None:
        self.case = case
        self.arithmetic = arithmetic
        self.node = node
        self.sample = node.sample
        self.settings = node.sample.settings
        self.depth = depth
        self.weightless = weightless
        """The rows of weight zero that reach it, if the dialect has any use for them."""
        self.counted = node.n + (0 if case.dialect.zero_weight == "drop" else len(weightless))
        """Its rows, as the dialect counts them."""
        self.search = Search(case, self.sample, node.rows, weightless)
        self._parent = parent
        self._bests: dict[int, Best | None] = {}
        self._lost_cuts: dict[int, bool] = {}
        self._abandoned: dict[int, Abandoned] = {}

    @cached_property
    def own_rows(self) -> Frame:
        is_root = len(self.node.rows) == len(self.sample.rows)
        return self.arithmetic.root if is_root else Frame(self.arithmetic, self.node.rows)

    @property
    def frame(self) -> Frame:
        """The rows that were summed to score its candidates [bound.frame]."""
        return self.arithmetic.root if self.case.dialect.inherited_sums else self.own_rows

    @cached_property
    def parent_frame(self) -> Frame:
        """The rows that were summed for its own numbers, which may come by subtraction."""
        return self._parent.frame if self._parent else self.arithmetic.root

    @cached_property
    def columns_overflow(self) -> bool:
        """Whether the sum of two of a column's values can, on the way to their midpoint."""
        half = FORMATS[self.case.dialect.input].huge / 2
        cells = (column[self.node.rows] for column in self.case.seen)
        with np.errstate(invalid="ignore"):  # NumPy warns of a NaN among exact numbers.
            return half != math.inf and any(np.any(np.abs(each) >= float(half)) for each in cells)

    @cached_property
    def doubt(self) -> str | None:
        """Why no bound holds on its stops, if none does [bound.limits]."""
        return "overflow" if self.columns_overflow else self.numbers_doubt

    @cached_property
    def numbers_doubt(self) -> str | None:
        return self.parent_frame.doubt_about(self.node.tally)

    def doubt_about(self, left: Tally, right: Tally) -> str | None:
        """Why no bound holds on the score of this cut, if none does."""
        return "overflow" if self.columns_overflow else self.frame.doubt_about(left, right)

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
        while at._parent and column not in at._abandoned:
            way.append((at._parent, at))
            at = at._parent
        for parent, child in reversed(way):
            child._abandoned[column] = parent.abandoned_below(column)
        return self._abandoned.get(column, "no")

    def abandoned_below(self, column: int) -> Abandoned:
        best, limit = self._in_column(column), self.settings.min_impurity_decrease or Fraction(0)
        if best is None or not best.merit or self.least_decrease(best) < limit:
            return "yes"
        if self.abandoned(column) == "perhaps" or not (offered := self._offered_in(column, best)):
            return "perhaps"
        first = offered.candidates[0]
        return "no" if self.decrease_range(first.left, first.right).low > limit else "perhaps"

    @cached_property
    def columns(self) -> list[Best | None]:
        return list(map(self._in_column, range(len(self.case.seen))))

    @cached_property
    def _best_of_all(self) -> Best | None:
        leading = self.search.leading_columns()
        if any(self.abandoned(column) == "yes" for column in leading):
            return best_of(self.columns)
        return best_of(map(self._in_column, leading))

    def best(self, column: int | None = None) -> Best | None:
        """The best splits. Under `max_features`, `column` was sampled with the worst others."""
        if self.case.max_features is None:
            return self._best_of_all
        return best_of(self.columns[j] for j in self._draw(self.columns, column))

    def _draw(self, bests: list[Best | None], column: int | None) -> list[int]:
        """[audit.max-features]"""
        everything = list(range(len(bests)))
        if self.case.max_features is None:
            return everything
        everything.sort(key=lambda j: (j != column, best.merit if (best := bests[j]) else -1))
        return sorted(everything[: self.case.max_features])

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
        """Every exact reason to be a leaf. Tied splits may differ in ΔR only under twoing."""
        yield from self.stops_before_search()
        best = self.best()
        if best is None or self.refuses_any(best):
            yield "no_split"
        if best:
            yield from stops_for_decrease(self.sample, self.least_decrease())

    def refuses_any(self, best: Best) -> bool:
        """Whether a best cut breaks a limit that is applied afterwards [dialect.leaf-size]."""
        return self.search.limits_afterwards and not all(map(self.search.admits, best.candidates))

    def least_decrease(self, best: Best | None = None) -> Exact:
        """The ΔR of the best split; of the weakest, if splits are ranked by something else."""
        best = best or self.best()
        assert best is not None
        if self.sample.criterion_class.merit_is_decrease:
            return best.merit
        return min(self.sample.decrease(each.left, each.right) for each in best.candidates)

    # The choices that the declared precision leaves.

    def hidden_by(self, candidate: Candidate) -> str | None:
        """Why the implementation may not have had this candidate, if it may not [dialect.cuts]."""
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
        """Such a cut can win its column with an infinite score, and then be thrown out with it."""
        if self.frame.has_lost_row and column not in self._lost_cuts:
            cuts = self.search.every_cut(column)
            sides = (side for cut in cuts for side in (cut.left, cut.right))
            self._lost_cuts[column] = any(map(self.frame.is_lost, sides))
        return self._lost_cuts.get(column, False)

    def weight_margin(self, child: Tally, in_search: bool = False) -> Fraction:
        """By how much a child is heavier than it must be; or than the search itself asks."""
        least = (self.search.searched if in_search else self.sample).least_child[1]
        return (child.weight - least) * self.sample.weight_unit

    @cached_property
    def weight_slack(self) -> Fraction:
        """The error of comparing a weight with the least that a child may have."""
        limit = self.sample.least_child[1] * self.sample.weight_unit
        return self.limit_slack(limit) if limit else limit

    def limit_slack(self, limit: Fraction) -> Fraction:
        """[bound.weights]"""
        root, share = self.arithmetic.root, self.settings.min_weight_fraction_leaf or Fraction(0)
        error = self.parent_frame.weight_error
        if root.weight_error or not (self._is_held_exactly(limit) and self._is_held_exactly(share)):
            error += root.g * limit
        return error

    @property
    def _needs_positive_sum(self) -> bool:
        return self.sample.criterion_class.needs_positive_target

    @property
    def is_under_poisson_epsilon(self) -> bool:
        """Whether its own sum may be under a declared epsilon, where its deviance is undefined."""
        declared = self._needs_positive_sum and self.case.dialect.poisson_epsilon
        return bool(declared) and self.sum_looks_empty(self.node.tally, self.parent_frame)

    def sum_looks_empty(self, child: Tally, frame: Frame) -> bool:
        """Whether its Σ w y may seem to be no more than the dialect's `poisson_epsilon`."""
        unit, weight = self.sample.weight_unit, child.weight * self.sample.weight_unit
        least = Fraction(self.case.dialect.poisson_epsilon) + frame.underflow(Fraction(1))
        for (criterion, own), totals in zip(self.sample.outputs(child), frame.totals, strict=True):
            error = frame.g * totals.absolute + totals.cast_shift * weight
            if own.sums[0] * criterion.target_unit * unit <= least + error:
                return True
        return False

    def offered_cuts(self, column: int) -> Iterator[Candidate]:
        """The column's candidates that the implementation surely had."""
        every = self.search.tried(column) if self.abandoned(column) == "no" else ()
        return (each for each in every if not self.hidden_by(each))

    def _offered_in(self, column: int, best: Best) -> Best | None:
        if sure := [each for each in best.candidates if not self.hidden_by(each)]:
            return Best(best.merit, sure)
        return best_among(self.sample, self.offered_cuts(column))

    @cached_property
    def _offered_columns(self) -> list[Best | None]:
        """Each column's best among the candidates that the implementation surely had."""
        offered: list[Best | None] = [None] * len(self.columns)
        found = [(best, j) for j, best in enumerate(self.columns) if best]
        leader: Best | None = None
        for best, j in sorted(found, key=lambda pair: pair[0].merit, reverse=True):
            if leader and best.merit < leader.merit and self.case.max_features is None:
                break
            offered[j] = self._offered_in(j, best)
            leader = best_of([leader, offered[j]])
        return offered

    def offered(self, column: int | None = None) -> Best | None:
        """Like `best`, among the candidates that the implementation surely had."""
        best = self.best() if self.case.max_features is None else None
        if best and (sure := [each for each in best.candidates if not self.hidden_by(each)]):
            return Best(best.merit, sure)
        return best_of(self._offered_columns[j] for j in self._draw(self._offered_columns, column))

    def merit_error(self, left: Tally | None = None, right: Tally | None = None) -> Fraction:
        """The error of one cut's merit; of any cut that is not lost, if none is given."""
        parts = [left, right]
        if self.settings.missing == "surrogate" and any(self.case.has_missing):
            # Each column then has its own rows, whose loss does not cancel [bound.split].
            parts.append(left + right if left and right else None)
        errors = (self.frame.loss_error(self.sample, part) for part in parts)
        return sum(errors, Fraction(0)) / self.arithmetic.root_weight

    @cached_property
    def merit_slack(self) -> Fraction:
        """By how much any split that looked best can fall short of the best [bound.split]."""
        return 2 * self.merit_error()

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
        offered, search = self.offered(), self.search
        least = offered.merit - self.merit_slack if offered else -1
        blurred = self.weight_slack or self.zero_sums_blur or self.frame.has_lost_row
        return [
            each
            for j, best in enumerate(self.columns)
            if blurred or self._may_try_more(j) or (best and best.merit >= least)
            for each in search.every_cut(j)
            if self.may_look_admissible(each, in_search=True)
            if offered is None or self.may_beat(each.left, each.right, offered)
        ]

    def _may_try_more(self, column: int) -> bool:
        """Whether a rule leaves out cuts here that a program is still free to try."""
        source = self.sample.candidate_set
        sorts = self.case.dialect.sorted_levels and source.kind(column) == "subset"
        has_few_subsets = sorts and source.count(self.node.rows, column) <= _FEW_SUBSETS
        return has_few_subsets or self.search.counts_otherwise or self.abandoned(column) == "yes"

    @cached_property
    def zero_sums_blur(self) -> bool:
        """Whether a child whose targets are all 0 can seem to have a positive sum."""
        return self._needs_positive_sum and not sums_are_exact(self.frame)

    def may_look_admissible(self, cut: Candidate, in_search: bool = False) -> bool:
        """With `in_search`, a leaf size that is applied afterwards is left out."""
        counts_rows = not (in_search and self.search.limits_afterwards)
        return (not counts_rows or self.search.has_rows(cut, surely=False)) and all(
            self.weight_margin(child, in_search) >= -self.weight_slack
            and (self.zero_sums_blur or self.sample.criterion.admits(child))
            for child in (cut.left, cut.right)
        )

    def _is_exact(self, limit: Exact, *sides: Tally) -> bool:
        """Whether floats compare its risk, or a cut's ΔR, with `limit` exactly."""
        parent_weight = (self._parent or self).node.tally.weight
        return self._is_held_exactly(limit) and cut_is_exact(
            self.arithmetic, self.node.rows, self.node.tally, parent_weight, sides
        )

    @cached_property
    def risk_error(self) -> Fraction:
        """ε(t): the error of its R(t) [bound.values]."""
        loss_error = self.parent_frame.loss_error(self.sample, self.node.tally)
        return self.arithmetic.risk_error(loss_error, self.node.risk)

    @property
    def prune_risk_error(self) -> Fraction:
        if (pruning := self.sample.pruning) is self.sample:
            return self.risk_error
        loss_error = self.parent_frame.loss_error(pruning, pruning.tally(self.node.rows))
        return self.arithmetic.risk_error(loss_error, self.node.prune_risk)

    def value_error(self, output: int) -> Fraction:
        """The error of its mean, or of a class share [bound.values]."""
        error = self.parent_frame.value_error(self.own_rows, self.node.tally, output)
        if self.case.dialect.output is None:
            return error
        criterion, tally = self.sample.outputs(self.node.tally)[output]
        size = abs(criterion.value(tally)) if self.arithmetic.is_regression else 1
        stored = FORMATS[self.case.dialect.output]
        return error + stored.unit * (size + error) + stored.tiny  # [dialect.output]

    def risk_slack(self, limit: Exact) -> Fraction:
        """The error of comparing its R(t) with `limit`."""
        if self._is_exact(limit):
            return Fraction(0)
        return self.risk_error + self.arithmetic.formula_error * enclose(limit)[1]

    def decrease_error(self, left: Tally | None = None, right: Tally | None = None) -> Fraction:
        """The error of one cut's ΔR; of any cut that is not lost, if none is given [bound.stop]."""
        return self.risk_error + 8 * self.merit_error(left, right) / 7

    def decrease_slack(self, limit: Exact, left: Tally, right: Tally) -> Fraction:
        """The error of comparing a cut's ΔR with `limit`."""
        if self._is_exact(limit, left, right):
            return Fraction(0)
        return self.decrease_error(left, right) + self.arithmetic.root.g * enclose(limit)[1]

    def decrease_range(self, left: Tally, right: Tally) -> Interval:
        """The least and the greatest ΔR that a cut may seem to have."""
        error = self.decrease_error(left, right)
        if self.doubt or self.doubt_about(left, right):
            error = _UNBOUNDED
        return Interval.around(self.sample.decrease(left, right), error)

    def _is_held_exactly(self, limit: Exact) -> bool:
        return isinstance(limit, Fraction) and rounded(limit, self.case.dialect.arithmetic) == limit

    @property
    def label_slack(self) -> Fraction:
        """By how much the risk of a label that looked best can exceed the least [bound.split]."""
        frame = self.parent_frame
        error = frame.g * frame.weight if self.arithmetic.has_costs else frame.weight_error
        return 2 * error / self.arithmetic.root_weight
