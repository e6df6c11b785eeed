"""How far floating point can stray on a set of rows. spec/audit.md derives each bound."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from operator import mul

import numpy as np

from refcart.auditing.bounds.precision import FORMATS, as_cast, coarsest, is_power_of_two
from refcart.cart.criteria.base import NumberCriterion, Tally
from refcart.cart.criteria.rounding import Part, Totals, value_error
from refcart.cart.sample import Sample
from refcart.data.table import Cells, Rows
from refcart.exact import Exact, enclose
from refcart.formats.documents import Dialect

LEAST_WEIGHT_IN_ERRORS = 8
"""A part that weighs less than this many times the error of its weight is lost [bound.limits]."""
FORMULA_ROUNDINGS = 16

_ZERO, _ONE = Fraction(0), Fraction(1)


class Arithmetic:
    """The declared precision, applied to one sample."""

    def __init__(self, sample: Sample, dialect: Dialect) -> None:
        self.sample = sample
        self.dialect = dialect
        self.is_regression = sample.table.task == "regression"
        self.classes = sum(len(target.levels) for target in sample.table.targets)
        self.operations = coarsest(dialect.arithmetic, dialect.sums)
        self.sums = FORMATS[dialect.sums or dialect.arithmetic]
        self.range = coarsest(dialect.arithmetic, dialect.sums, dialect.target_precision)
        self.has_costs = sample.settings.priors is not None or sample.settings.loss is not None
        self.root_weight = sample.root_weight

    @cached_property
    def root(self) -> "Frame":
        return Frame(self, self.sample.rows)

    @cached_property
    def root_risk(self) -> Exact:
        return self.sample.risk(self.sample.rows)

    def _moved_by_cast(self, cells: Cells) -> Cells:
        if self.dialect.target_precision != "float32":
            return np.zeros(len(cells))
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(np.abs(as_cast(cells, "float32") - cells))  # type: ignore[no-any-return]

    @cached_property
    def cast_shifts(self) -> list[Cells]:
        """By how much the cast moves each target of each output [bound.cast]."""
        return [self._moved_by_cast(y) + self._moved_by_centring(y) for y in self.sample.table.y]

    def _moved_by_centring(self, cells: Cells) -> float:
        if not (self.dialect.centred_targets and self.is_regression):
            return 0.0
        cast = FORMATS[self.dialect.target_precision]
        spread = Fraction(cells.max()) - Fraction(cells.min())
        return float(4 * (cast.unit * spread + cast.tiny)) if spread else 0.0

    @cached_property
    def weight_cast_error(self) -> Fraction:
        """The cast's relative error, if it moves a weight or a weight times a target."""
        table, precision = self.sample.table, self.dialect.target_precision
        if table.weights is None or precision != "float32":
            return _ZERO
        with np.errstate(over="ignore", under="ignore"):
            terms = [table.weights, *(table.weights * y for y in table.y if self.is_regression)]
        moved = any(self._moved_by_cast(cells).any() for cells in terms)
        return FORMATS[precision].unit if moved else _ZERO

    @cached_property
    def has_whole_weights(self) -> bool:
        """Whether the weights are multiples of one power of two, and stay so in the cast."""
        return is_power_of_two(self.sample.weight_unit) and not self.weight_cast_error

    @cached_property
    def rounds(self) -> bool:
        """Whether anything can be inexact."""
        return bool(self.formula_error) or any(shifts.any() for shifts in self.cast_shifts)

    @cached_property
    def factors(self) -> tuple[Fraction, Fraction]:
        """The least and the greatest factor that priors and losses put on a weight."""
        if not self.has_costs:
            return _ONE, _ONE
        costs, classes = self.sample.criteria[0].costs, range(self.classes)
        on_weights = [_ONE, *costs.factors, *costs.altered]
        losses = (costs.of(k, j) for k in classes for j in classes)
        return min(on_weights), max(*on_weights, *losses)

    def sums_error(self, rows: int) -> Fraction:
        """The error of a sum over so many rows, relative to its terms' total [bound.sums]."""
        if self.has_costs:
            rows += 2 * self.sample.table.n_rows
        return 4 * rows * self.sums.unit

    @cached_property
    def formula_error(self) -> Fraction:
        """h: the error of the terms and of the final formula, relative to them [bound.sums]."""
        roundings = self.classes + FORMULA_ROUNDINGS
        return roundings * self.operations.unit + 4 * self.weight_cast_error

    def risk_error(self, loss_error: Fraction, risk: Exact) -> Fraction:
        """ε: the error of a risk whose losses err by so much in all [bound.values]."""
        return 8 * loss_error / (7 * self.root_weight) + self.root.g * enclose(risk)[1]

    def adding_error(self, nodes: int, pruning: bool = True) -> Fraction:
        """The error of adding up the risks, or the pruning risks, of so many nodes [bound.path]."""
        root = self._root_prune_risk if pruning else enclose(self.root_risk)[1]
        return nodes * self.operations.unit * root

    @cached_property
    def _root_prune_risk(self) -> Fraction:
        pruning = self.sample.pruning
        return enclose(self.root_risk if pruning is self.sample else pruning.risk(pruning.rows))[1]

    def link_error(self, risk_error: Fraction, nodes: int) -> Fraction:
        """The error of a link strength, where no risk errs by more than this [bound.path]."""
        return 3 * risk_error + self.adding_error(nodes) + self._cp_error

    @cached_property
    def _cp_error(self) -> Fraction:
        if not (cp := self.sample.settings.cp):
            return _ZERO
        pruning = self.sample.pruning
        loss_error = self.root.loss_error(pruning, pruning.tally(pruning.rows))
        return cp * self.risk_error(loss_error, self._root_prune_risk)

    def any_link_error(self, frame: "Frame", risk: Exact) -> Fraction:
        """The error of any link strength in any tree on a part of `frame` with this risk."""
        risk_error = self.risk_error(frame.loss_error(self.sample.pruning), risk)
        return self.link_error(risk_error, 2 * len(self.sample.rows))

    @cached_property
    def alpha_slack(self) -> Fraction:
        """The error of any link strength of any tree on the sample."""
        return self.any_link_error(self.root, self._root_prune_risk)

    @cached_property
    def estimate_slacks(self) -> tuple[Fraction, Fraction]:
        """The errors of a held-out risk and of its SE² [bound.selection]."""
        root, settings = self.root, self.sample.settings
        loss = settings.held_out_loss
        size = (root.magnitude + abs(settings.base_score)) * max(
            settings.learning_rate, Fraction(1)
        )
        largest = {"squared": 4 * size**2, "absolute": 2 * size}.get(loss, 2 * self.factors[1])
        if not largest:
            return _ZERO, _ZERO
        prediction = _ZERO if loss == "zero_one" else root.any_value_error
        underflow = root.underflow(root.lightest)
        risk = largest * (2 * prediction / size + 2 * root.g) + underflow
        return risk, (4 * largest * risk + underflow) / self.root_weight + underflow


class Frame:
    """The rows that a program summed over, and the errors of what it computed from the sums.

    A *part* of them, such as a child, is given by its tally. If none is given, the bound holds for
    every part that is not lost [bound.frame].
    """

    def __init__(self, arithmetic: Arithmetic, rows: Rows) -> None:
        self.arithmetic = arithmetic
        self.rows = rows
        self._sample = arithmetic.sample
        self._any_loss_errors: dict[str, Fraction] = {}

    @cached_property
    def g_sums(self) -> Fraction:
        return self.arithmetic.sums_error(len(self.rows))

    @cached_property
    def g(self) -> Fraction:
        return self.g_sums + self.arithmetic.formula_error

    @cached_property
    def _weights(self) -> list[int]:
        return self._sample.weights[self.rows].tolist()  # type: ignore[no-any-return]

    @cached_property
    def integer_weight(self) -> int:
        return sum(self._weights)

    @cached_property
    def weight(self) -> Fraction:
        """W: the total weight."""
        return self.integer_weight * self._sample.weight_unit * self.arithmetic.factors[1]

    @cached_property
    def lightest(self) -> Fraction:
        return self._least_weight(min(self._weights))

    def _least_weight(self, integer_weight: int) -> Fraction:
        return integer_weight * self._sample.weight_unit * self.arithmetic.factors[0]

    @cached_property
    def totals(self) -> list[Totals]:
        """The sums over the frame, for each output."""
        errors, weight = (self.g, self.g_sums, self.arithmetic.sums.unit), self.weight
        if not self.arithmetic.is_regression:
            own = Totals(*errors, weight, weight, weight, _ZERO, _ZERO, _ONE, _ONE, _ZERO)
            return [own] * len(self._sample.criteria)
        return [Totals(*errors, weight, *sums) for sums in self._sums_of_targets()]

    def _sums_of_targets(self) -> Iterator[tuple[Fraction, ...]]:
        sample, weights = self._sample, self._weights
        outputs = sample.y[self.rows].reshape(len(self.rows), -1).T.tolist()
        for y, criterion, shifts in zip(
            outputs, sample.criteria, self.arithmetic.cast_shifts, strict=True
        ):
            unit, products = criterion.target_unit, list(map(mul, weights, y))
            positive = min((each for each in y if each > 0), default=0)
            yield (
                sum(map(abs, products)) * unit * sample.weight_unit,
                sum(map(mul, products, y)) * unit**2 * sample.weight_unit,
                Fraction(sum(products), self.integer_weight) * unit,
                min(y) * unit,
                max(y) * unit,
                positive * unit or _ONE,
                Fraction(shifts[self.rows].max()),
            )

    @cached_property
    def magnitude(self) -> Fraction:
        """M: the greatest |y|, or 1 for classes."""
        return max(each.magnitude for each in self.totals)  # type: ignore[no-any-return]

    # Where no bound holds [bound.limits].

    @cached_property
    def _doubt_about_all(self) -> str | None:
        sample = self._sample
        criteria = sample.criterion_class, sample.pruning.criterion_class
        if not self.arithmetic.rounds:
            return None
        if 4 * self.g > 1 or not all(each.has_rounding_bound() for each in criteria):
            return "no-bound"
        if 4 * (max(self.weight, _ONE) * max(self.magnitude, _ONE)) ** 2 >= (
            self.arithmetic.range.huge
        ):
            return "overflow"
        return None

    @cached_property
    def _least_sure_weight(self) -> Fraction:
        """A lighter part is *lost*: rounding can swallow its weight, so no bound holds on it."""
        share = LEAST_WEIGHT_IN_ERRORS * self.g_sums * (not self.weights_are_exact)
        return max(share * self.weight, self.arithmetic.range.least_to_square)

    def is_lost(self, part: Tally) -> bool:
        return self.has_lost_row and self._least_weight(part.weight) < self._least_sure_weight

    @cached_property
    def has_lost_row(self) -> bool:
        return self.lightest < self._least_sure_weight

    def doubt_about(self, *parts: Tally) -> str | None:
        """Why no bound holds on one of these parts, or None if it holds on all."""
        return self._doubt_about_all or ("lost-weight" if any(map(self.is_lost, parts)) else None)

    @property
    def doubt(self) -> str | None:
        """Why no bound holds on some possible part, or None if it holds on all."""
        return self._doubt_about_all or ("lost-weight" if self.has_lost_row else None)

    # The bounds.

    @cached_property
    def weight_error(self) -> Fraction:
        """The error of any part's weight; 0 where weights add up exactly [bound.weights]."""
        small = self.integer_weight * self.arithmetic.operations.unit <= 1
        return _ZERO if small and self.arithmetic.has_whole_weights else self.g * self.weight

    @property
    def weights_are_exact(self) -> bool:
        """Whether weights add up exactly, even after priors and losses."""
        return not (self.weight_error or (self.arithmetic.has_costs and self.g))

    def sums_are_exact(self, spare: int = 1) -> bool:
        """Whether the weights and targets are integers so small that no sum or square rounds.

        `spare` leaves room for dividing by a power of two up to it [bound.exact-sums].
        """
        arithmetic, sample = self.arithmetic, self._sample
        if not arithmetic.rounds:
            return True
        if self.doubt or not self.weights_are_exact or any(t.cast_shift for t in self.totals):
            return False
        units: list[Fraction] = [getattr(each, "target_unit", _ONE) for each in sample.criteria]
        least = min(sample.weight_unit, _ONE) * min(*units, _ONE) / spare
        if not all(map(is_power_of_two, units)) or least < arithmetic.range.least_to_square:
            return False
        largest = self.integer_weight * max(self.magnitude / min(units), _ONE) * spare
        return bool(largest**2 * arithmetic.operations.unit <= 1)

    def sum_error(self, total: Fraction, own: Fraction) -> Fraction:
        """The error of a sum whose terms come to `total` in the frame and `own` in the part."""
        return self.g_sums * total + self.arithmetic.formula_error * own

    def underflow(self, least_weight: Fraction) -> Fraction:
        """What underflow can add to the error of a loss [bound.underflow]."""
        return self._underflow if least_weight >= 1 else self._underflow / least_weight

    @cached_property
    def _underflow(self) -> Fraction:
        operations = 4 * len(self.rows) + FORMULA_ROUNDINGS
        growth = max(self.weight, _ONE) * max(self.magnitude, _ONE) ** 2
        return operations * growth * self.arithmetic.range.tiny

    def _parts(self, sample: Sample, tally: Tally | None) -> list[Part]:
        """The part in each output. A lost part counts as heavy enough: see `doubt_about`."""
        integer_weight = self.integer_weight if tally is None else tally.weight
        weight = integer_weight * sample.weight_unit * self.arithmetic.factors[1]
        least = self.lightest if tally is None else self._least_weight(tally.weight)
        error = _ZERO if self.weights_are_exact else self.sum_error(self.weight, weight)
        least = max(least, LEAST_WEIGHT_IN_ERRORS * error)
        ranges = [(each.low, each.high) for each in self.totals]
        if tally is not None and self.arithmetic.is_regression:
            shift = error / sample.weight_unit
            ranges = [_values(*output, shift) for output in sample.outputs(tally)]
        return [Part(weight, least, error, *ends) for ends in ranges]

    def loss_error(self, sample: Sample, tally: Tally | None = None) -> Fraction:
        """E: the error of a part's loss, by the criterion of `sample` [bound.loss]."""
        criterion = sample.criterion_class
        if not (self.arithmetic.rounds and criterion.has_rounding_bound()):
            return _ZERO
        if tally is None and criterion.name in self._any_loss_errors:
            return self._any_loss_errors[criterion.name]
        parts = self._parts(sample, tally)
        outputs = zip(sample.criteria, self.totals, parts, strict=True)
        errors = [each.loss_error(totals, part) for each, totals, part in outputs]
        error = Fraction(sum(errors), len(errors)) + self.underflow(parts[0].least_weight)
        if tally is None:
            self._any_loss_errors[criterion.name] = error
        return error

    def centred_loss_error(self, loss: Fraction) -> Fraction:
        """The error of its own loss as rpart sums it: errors, or squares about the mean."""
        if not self.arithmetic.is_regression:
            return self.g * (self.weight + loss)
        shift, spread = self.g * self.magnitude, Fraction(self.totals[0].spread)
        return self.g * loss + self.weight * shift * (2 * spread + shift)

    def value_error(self, own: "Frame", tally: Tally, output: int) -> Fraction:
        """V: the error of a mean or a class share over the rows of `own` [bound.values]."""
        part = self._parts(self._sample, tally)[output]
        criterion = self._sample.criteria[output]
        error: Fraction = criterion.value_error(self.totals[output], own.totals[output], part)
        return error + self._underflow_in_value(part.least_weight)

    def _underflow_in_value(self, weight: Fraction) -> Fraction:
        return self.underflow(weight) * (1 + 1 / weight)

    @cached_property
    def any_value_error(self) -> Fraction:
        """V for the lightest part that there may be, with the largest targets."""
        errors = []
        for totals, part in zip(self.totals, self._parts(self._sample, None), strict=True):
            light = part._replace(weight=part.least_weight / min(self.arithmetic.factors[0], 1))
            own = totals._replace(absolute=light.weight * totals.magnitude)
            underflow = self._underflow_in_value(part.least_weight)
            errors.append(value_error(totals, own, light) * self.arithmetic.factors[1] + underflow)
        return max(errors)  # type: ignore[no-any-return]


def _values(criterion: NumberCriterion, tally: Tally, shift: Fraction) -> tuple[Fraction, Fraction]:
    """The least and the greatest value that a part may get, if its weights err by `shift`."""
    lower, upper = criterion.medians(tally, -shift), criterion.medians(tally, shift)
    if lower and upper:
        return lower[0] * criterion.target_unit, upper[1] * criterion.target_unit
    return (value := criterion.value(tally)), value
