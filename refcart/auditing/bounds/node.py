"""The rounding bounds of one node: on its risk and value, and on the score of each of its splits.

An *error* bounds how far a computed number can be from the exact one. A *slack* bounds how far a
comparison can be out. A *doubt* is the reason why no bound holds, or None [bound.limits].
"""

import math
from fractions import Fraction
from functools import cached_property
from typing import Self

import numpy as np

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.bounds.precision import FORMATS, is_power_of_two, rounded
from refcart.auditing.bounds.sums import Arithmetic, Frame
from refcart.auditing.case import AuditCase
from refcart.cart.criteria.base import Tally
from refcart.cart.tree import Summary
from refcart.exact import Exact, enclose

_MOST_EXACT_WEIGHT = 64
_UNBOUNDED = Fraction(2) ** 4096
"""Larger than any risk that doubles can give."""


class NodeBounds:
    def __init__(self, case: AuditCase, node: Summary, parent: Self | None) -> None:
        self.case, self.node, self.parent = case, node, parent
        self.sample, self.settings = node.sample, node.sample.settings
        self.arithmetic: Arithmetic = parent.arithmetic if parent else case.arithmetic
        if not parent and self.sample is not case.sample:
            self.arithmetic = Arithmetic(self.sample, case.dialect)

    @cached_property
    def own_rows(self) -> Frame:
        is_root = len(self.node.rows) == len(self.sample.rows)
        return self.arithmetic.root if is_root else Frame(self.arithmetic, self.node.rows)

    @property
    def frame(self) -> Frame:
        """The rows that were summed to score the node's candidates [bound.frame]."""
        return self.arithmetic.root if self.case.dialect.inherited_sums else self.own_rows

    @cached_property
    def parent_frame(self) -> Frame:
        """The rows that were summed for the node's numbers, which may be found by subtraction."""
        return self.parent.frame if self.parent else self.arithmetic.root

    @cached_property
    def columns_overflow(self) -> bool:
        """Whether adding two values of a column, to find their midpoint, can overflow."""
        half = FORMATS[self.case.dialect.input].huge / 2
        cells = (column[self.node.rows] for column in self.case.seen)
        with np.errstate(invalid="ignore"):  # NumPy warns of a NaN among exact numbers.
            return half != math.inf and any(np.any(np.abs(each) >= float(half)) for each in cells)

    @cached_property
    def doubt(self) -> str | None:
        """Why no bound holds on the node's stopping rules, or None if one does."""
        return "overflow" if self.columns_overflow else self.numbers_doubt

    @cached_property
    def numbers_doubt(self) -> str | None:
        """Why no bound holds on the node's own numbers, or None if one does."""
        return self.parent_frame.doubt_about(self.node.tally)

    def doubt_about(self, left: Tally, right: Tally) -> str | None:
        """Why no bound holds on the score of this cut, or None if one does."""
        return "overflow" if self.columns_overflow else self.frame.doubt_about(left, right)

    @cached_property
    def weight_slack(self) -> Fraction:
        """The error of comparing a weight with the least that a child may have."""
        limit = self.sample.least_child[1] * self.sample.weight_unit
        return self.limit_slack(limit) if limit else limit

    def limit_slack(self, limit: Fraction) -> Fraction:
        """The error of comparing a weight with `limit` [bound.weights]."""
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
        """Whether the node's Σ w y may be under a declared epsilon, leaving no defined deviance."""
        declared = self._needs_positive_sum and self.case.dialect.poisson_epsilon
        return bool(declared) and self.sum_looks_empty(self.node.tally, self.parent_frame)

    def sum_looks_empty(self, child: Tally, frame: Frame) -> bool:
        """Whether a child's Σ w y may seem to be no more than the dialect's `poisson_epsilon`."""
        unit, weight = self.sample.weight_unit, child.weight * self.sample.weight_unit
        least = Fraction(self.case.dialect.poisson_epsilon) + frame.underflow(Fraction(1))
        for (criterion, own), totals in zip(self.sample.outputs(child), frame.totals, strict=True):
            error = frame.g * totals.absolute + totals.cast_shift * weight
            if own.sums[0] * criterion.target_unit * unit <= least + error:
                return True
        return False

    def merit_error(self, left: Tally | None = None, right: Tally | None = None) -> Fraction:
        """The error of a cut's merit. With no sides given, it holds for every cut with a bound."""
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

    @cached_property
    def zero_sums_blur(self) -> bool:
        """Whether a child whose targets are all 0 can seem to have a positive sum."""
        return self._needs_positive_sum and not self.frame.sums_are_exact()

    def _is_exact(self, limit: Exact, *sides: Tally) -> bool:
        """Whether floats compare its risk, or a ΔR, with `limit` exactly [bound.exact-cut]."""
        sample, criterion, weight = self.sample, self.sample.criterion_class, self.node.tally.weight
        parent_weight = (self.parent or self).node.tally.weight
        sizes = sample.total_weight, parent_weight, weight, len(sample.criteria)
        if criterion.form is None or criterion.has_logarithms or self.case.dialect.inherited_sums:
            return False
        if sample.total_weight > _MOST_EXACT_WEIGHT or not all(map(is_power_of_two, sizes)):
            return False
        if any(2 * side.weight != weight for side in sides) or not self._is_held_exactly(limit):
            return False
        if criterion.centre == "mean":
            # A running mean divides by every weight up to the node's.
            y, divisor = sample.y[self.node.rows], math.lcm(*range(1, weight + 1, 2))
            if np.any((y - y[0]) % divisor):
                return False
        return self.arithmetic.root.sums_are_exact(sample.total_weight)

    @cached_property
    def risk_error(self) -> Fraction:
        """ε(t): the error of its R(t) [bound.values]."""
        loss_error = self.parent_frame.loss_error(self.sample, self.node.tally)
        return self.arithmetic.risk_error(loss_error, self.node.risk)

    @cached_property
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
        """The error of a cut's ΔR; with no sides, of every cut with a bound [bound.stop]."""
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
