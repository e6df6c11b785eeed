"""The slacks of bounds.py for all nodes at once, bracketed by floats [fast.audit].

The screen needs only to know that a number is well inside its slack. Each float here is within a
factor of 2 of the exact quantity, and a test holds them to that.
"""

from fractions import Fraction
from functools import cached_property

import numpy as np

from refcart.auditing.bulk.survey import Survey
from refcart.cart.fast.segments import Array
from refcart.exact import nearest_double

_MARGIN = 4


class Slacks:
    """Slacks that are surely no more than the plain judge's. They are 0 where no bound holds."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._arithmetic = arithmetic = survey.tree.case.arithmetic
        # No frame is in doubt if the root's is not.
        self._hold = arithmetic.root.doubt is None and bool(arithmetic.root.g)
        everywhere = np.arange(len(survey.n))
        inherited = survey.tree.case.dialect.inherited_sums
        self._own = everywhere * (not inherited)
        self._parent = self._own.take(survey.tree.parents)

    @property
    def are_bracketed(self) -> bool:
        """Whether the errors of risks are known here, and not merely said to be 0 or more."""
        survey = self._survey
        return self._hold and (survey.targets.has_classes or survey.branches.is_squared_error)

    @cached_property
    def weights(self) -> Array:
        """Each node's, correctly rounded."""
        survey = self._survey
        return quotients(survey.branches.sums[0], 1, survey.sample.weight_unit)

    @cached_property
    def _g(self) -> Array:
        least, next_least = map(self._arithmetic.relative_error, (0, 1))
        return float(least) + float(next_least - least) * self._survey.n

    @cached_property
    def _weight_errors(self) -> Array:
        """g·W for each node's rows."""
        if not self._hold:
            return np.zeros(len(self._own))
        errors: Array = self._g * (self.weights * nearest_double(self._arithmetic.factors[1]))
        return errors

    @cached_property
    def _magnitudes(self) -> Array:
        """M for each node's rows."""
        sample = self._survey.sample
        if not (self._hold and self._arithmetic.is_regression):
            return np.ones(len(self._own))
        outputs = [np.abs(cells[sample.rows].astype(np.float64)) for cells in sample.table.y]
        return self._survey.branches.greatest(np.maximum.reduce(outputs))

    @cached_property
    def _loss_errors(self) -> Array:
        """E for each node's rows, but for underflow [bound.loss]."""
        errors, name = self._weight_errors, self._survey.sample.settings.criterion
        if name != "entropy" or not errors.any():
            return np.asarray(12 * errors * self._magnitudes * self._magnitudes)
        survey, (least, most) = self._survey, self._arithmetic.factors
        lightest = -survey.branches.greatest(-survey.targets.weights)
        lightest = quotients(lightest, 1, survey.sample.weight_unit * least)
        logarithms = np.abs(np.log2([self._g, self.weights * float(most), lightest])).sum(axis=0)
        return np.asarray(4 * errors * (logarithms + 4 + self._arithmetic.classes))

    @property
    def weight(self) -> Array:
        return self._weight_errors.take(self._parent) / 2

    @property
    def risk(self) -> Array:
        return np.asarray(self._loss_errors.take(self._parent) / self.weights[0])

    @property
    def ratio(self) -> Array:
        """Of a mean or a share [bound.values]."""
        errors = (self._weight_errors * self._magnitudes).take(self._parent)
        return np.asarray(2 * errors / (self.weights * nearest_double(self._arithmetic.factors[0])))

    @property
    def sides(self) -> Array:
        """Children whose weights differ by more than this cannot seem equal."""
        if self._arithmetic.root.doubt:
            return np.full(len(self._own), np.inf)
        return _MARGIN * self._weight_errors.take(self._own)

    def total_errors(self) -> tuple[Fraction, Fraction]:
        """Below and above the tree's `total_error`, if they `are_bracketed`."""
        frames = np.append(self._own[self._survey.splits.is_inner], 0)
        errors = 2 * Fraction(self._loss_errors.take(frames).sum())
        underflow = 2 * len(frames) * self._arithmetic.root.underflow
        weight = self._arithmetic.root_weight
        return errors / 2 / weight, _MARGIN * (errors + underflow) / weight


def quotients(tops: Array, bottoms: Array | int, unit: Fraction) -> Array:
    """The doubles nearest to `unit` times quotients of integers; NaN if one is too large."""
    try:
        exact = tops.astype(object) * unit.numerator / (bottoms * unit.denominator)
    except OverflowError:
        return np.full(len(tops), np.nan)
    return np.asarray(exact, dtype=np.float64)
