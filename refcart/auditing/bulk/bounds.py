"""The bounds of all the nodes at once: the plain judge's formulas, in floats [fast.audit].

Floats err by far less than a factor of 2 here, and a test holds them to that.
"""

from fractions import Fraction
from functools import cached_property

import numpy as np

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.bounds.sums import LEAST_WEIGHT_IN_ERRORS
from refcart.auditing.bulk.survey import Survey
from refcart.cart.criteria.rounding import Part, Totals, value_error
from refcart.cart.fast.rivals import CLEAR_LEAD
from refcart.cart.fast.segments import Array, Flags
from refcart.cart.ratios import quotients
from refcart.data.table import nearest_doubles
from refcart.exact import nearest_double

_MARGIN = 4


class BulkBounds:
    """Bounds that are surely no larger than the plain judge's. They are 0 where none holds."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self._arithmetic = arithmetic = survey.tree.case.arithmetic
        inherited = survey.tree.case.dialect.inherited_sums
        self._own = np.arange(len(survey.n)) * (not inherited)
        self._parent = self._own.take(survey.tree.parents)
        self._least_factor, self._most_factor = map(nearest_double, arithmetic.factors)
        # Nothing overflows in any frame if it does not in the root's.
        self._is_bounded = arithmetic.rounds and not arithmetic.root.doubt_about()

    @cached_property
    def weights(self) -> Array:
        """Each node's weight, correctly rounded."""
        survey = self.survey
        return quotients(survey.branches.sums[0], 1, survey.sample.weight_unit)

    @cached_property
    def _g_sums(self) -> Array:
        least, next_least = map(self._arithmetic.sums_error, (0, 1))
        return float(least) + float(next_least - least) * self.survey.n

    @cached_property
    def _weight_errors(self) -> Array:
        """The error of each node's weight in its parent's frame, if sums of weights round."""
        heaviest = self.weights * self._most_factor
        by_sums = (self._g_sums * heaviest).take(self._parent)
        return np.asarray(by_sums + float(self._arithmetic.formula_error) * heaviest)

    @cached_property
    def _holds(self) -> Flags:
        """Which nodes are surely heavy enough for the bounds to hold [bound.limits]."""
        arithmetic = self._arithmetic
        errors = self._weight_errors * (not arithmetic.root.weights_are_exact)
        least = np.maximum(LEAST_WEIGHT_IN_ERRORS * errors, float(arithmetic.range.least_to_square))
        return np.asarray(self._is_bounded & (self.weights * self._least_factor >= 2 * least))

    @cached_property
    def _totals(self) -> list[Totals]:
        """The totals of each node's own rows, for each output."""
        survey, arithmetic = self.survey, self._arithmetic
        sample, weight = survey.sample, self.weights * self._most_factor
        g = self._g_sums + float(arithmetic.formula_error)
        shared = g, self._g_sums, np.full(len(g), float(arithmetic.sums.unit)), weight
        if not arithmetic.is_regression:
            zero, one = np.zeros(len(g)), np.ones(len(g))
            own = Totals(*shared, weight, weight, zero, zero, one, one, zero)
            return [own] * len(sample.table.y)
        w = quotients(sample.weights[sample.rows], 1, sample.weight_unit)
        totals = []
        for cells, shifts, mean in zip(
            sample.table.y, arithmetic.cast_shifts, self.means, strict=True
        ):
            y = nearest_doubles(cells)[sample.rows]
            sums = survey.reduced(np.add, w * np.abs(y)), survey.reduced(np.add, w * y * y)
            low, high = survey.reduced(np.minimum, y), survey.reduced(np.maximum, y)
            positive = survey.reduced(np.minimum, np.where(y > 0, y, np.inf))
            shift = survey.reduced(np.maximum, shifts[sample.rows])
            totals.append(Totals(*shared, *sums, mean, low, high, positive, shift))
        return totals

    @cached_property
    def means(self) -> list[Array]:
        """Each node's mean in each output, correctly rounded."""
        return [means.doubles() for means in self.survey.branches.means]

    def _in_frame(self, output: int, exact_weights: bool) -> tuple[Totals, Part]:
        """Each node's parent frame, and the node as a part of it.

        Whole weights may be exact in some frames only, so a caller takes the safe side.
        """
        own = self._totals[output]
        errors = self._weight_errors * (not exact_weights)
        ends = (own.mean, own.mean) if self._arithmetic.is_regression else (own.low, own.high)
        part = Part(own.weight, self.weights * self._least_factor, errors, *ends)
        return Totals(*(each.take(self._parent) for each in own)), part

    def _loss_errors(self, exact_weights: bool) -> Array:
        """E for each node, but for underflow [bound.loss]."""
        outputs = enumerate(self.survey.sample.criteria)
        errors = [each.loss_error(*self._in_frame(k, exact_weights)) for k, each in outputs]
        return np.asarray(np.mean(errors, axis=0))

    def _half(self, errors: Array) -> Array:
        return np.where(self._holds, errors / 2, 0)

    @property
    def weight(self) -> Array:
        return self._half(self._weight_errors * self._least_factor / self._most_factor)

    @cached_property
    def risk(self) -> Array:
        if not self._is_bounded:
            return np.zeros(len(self._own))
        return self._half(self._loss_errors(self._arithmetic.has_whole_weights) / self.weights[0])

    def value(self, output: int) -> Array:
        """The error of each node's mean or class share [bound.values]."""
        if not self._is_bounded:
            return np.zeros(len(self._own))
        frame, part = self._in_frame(output, self._arithmetic.has_whole_weights)
        return self._half(value_error(frame, self._totals[output], part))

    @property
    def sides(self) -> Array:
        """Children whose weights differ by more than this cannot seem equal."""
        if self._arithmetic.root.doubt_about():
            return np.full(len(self._own), np.inf)
        g = self._g_sums + float(self._arithmetic.formula_error)
        return np.asarray(_MARGIN * (g * self.weights * self._most_factor).take(self._own))

    def stable_splits(self, least_gain: float) -> Flags:
        """The splits that surely look best, and surely gain over `least_gain` [audit.seeds]."""
        survey, root = self.survey, self._arithmetic.root
        if not (survey.has_numbers and self._is_bounded) or root.doubt:
            return np.zeros(len(self._own), dtype=bool)
        risks = survey.branches.rounded_risks()
        gains = risks - risks[survey.splits.children].sum(axis=0) - _MARGIN * float(root.g) * risks
        errors = _MARGIN * self._any_loss_errors() / self.weights[0]
        # A split's merit errs by two of these, and so does its rival's [bound.split] [bound.stop].
        leads = gains * float(CLEAR_LEAD) > 4 * errors.take(self._own)
        passes = gains - 4 * np.maximum(errors, errors.take(self._parent)) > 2 * least_gain
        return np.asarray(survey.leads_clearly & leads & passes)

    def _any_loss_errors(self) -> Array:
        """E for any part of each node's own rows [bound.loss]."""
        root, sample = self._arithmetic.root, self.survey.sample
        lightest, errors = np.full(len(self._own), float(root.lightest)), []
        for criterion, own in zip(sample.criteria, self._totals, strict=True):
            error = own.g * own.weight * (not root.weights_are_exact)
            errors.append(
                criterion.loss_error(own, Part(own.weight, lightest, error, own.low, own.high))
            )
        return np.asarray(np.mean(errors, axis=0) + float(root.underflow(root.lightest)))

    def total_errors(self) -> Interval | None:
        """A range that holds the tree's `total_error`; None where that is not known here."""
        arithmetic, root, nodes = self._arithmetic, self._arithmetic.root, len(self._own)
        if not (self.survey.has_numbers and self._holds.all()):
            return None
        most = self._loss_errors(root.weights_are_exact).sum()
        if not np.isfinite(most):
            return None
        # The risks of the nodes of one depth add up to no more than the root's.
        risks = arithmetic.root_risk * (max(self.survey.tree.depths) + 1)
        losses = 2 * Fraction(most) + nodes * root.underflow(root.lightest)
        high = arithmetic.risk_error(losses, risks) + arithmetic.adding_error(nodes, pruning=False)
        return Interval(Fraction(self.risk.sum()), high)
