"""A table with its settings: the rows that have weight, and the exact risk of any set of them."""

import copy
import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from refcart.cart.candidate_set import CandidateSet
from refcart.cart.criteria import CRITERIA
from refcart.cart.criteria.base import ClassCriterion, Criterion, NumberCriterion, Scoring, Tally
from refcart.cart.criteria.outputs import MeanOverOutputs
from refcart.cart.criteria.priors import Costs, costs_for
from refcart.cart.settings import PerClass, Settings, default_criterion
from refcart.data.table import Column, Rows, Table, as_integers, over_common_denominator
from refcart.errors import InputError
from refcart.exact import Exact, simplify


class Sample:
    """Weights are Python integers times `weight_unit`, and numeric targets likewise."""

    def __init__(self, table: Table, settings: Settings) -> None:
        _check(table, settings)
        self.table = table
        self.settings = settings
        self.candidate_set = CandidateSet(table, settings)
        self.weights, self.weight_unit = _weights(table, settings)
        self.rows: Rows = np.flatnonzero(self.weights)
        """The root: every row but those of weight zero [data.zero-weight]."""
        if not len(self.rows):
            raise InputError("Every row has weight zero.")
        self.total_weight: int = self.weights.sum()
        if table.task == "classification":
            outputs = [cells.astype(np.intp) for cells in table.y]
            self._units = []
            self._costs = [
                self._class_costs(*pair) for pair in zip(table.targets, outputs, strict=True)
            ]
        else:
            scaled = [as_integers(cells, "targets") for cells in table.y]
            outputs = [integers for integers, _ in scaled]  # type: ignore[misc]
            self._units = [unit for _, unit in scaled]
        self.y: NDArray[Any] = outputs[0] if len(outputs) == 1 else np.stack(outputs, axis=1)
        self._measure_by(settings.criterion)

    def _class_costs(self, target: Column, y: Rows) -> Costs:
        settings, classes = self.settings, range(len(target.levels))
        if settings.priors is None and settings.loss is None:
            return Costs.plain(len(classes))
        priors = None if settings.priors is None else _by_class("priors", settings.priors, target)
        return costs_for([self.weights[y == k].sum() for k in classes], priors, settings.loss)

    def _measure_by(self, name: str) -> None:
        kind = CRITERIA[name]
        parts: list[Any]
        if issubclass(kind, NumberCriterion):
            parts = [kind(unit) for unit in self._units]
            for part in parts:
                part.configure(self.settings, self.weight_unit)
        else:
            parts = [kind(costs, self.settings.log_base) for costs in self._costs]
        self.criterion_class: type[Criterion] = kind
        self.criteria = parts
        """The criterion of each output."""
        self.criterion: Scoring = parts[0] if len(parts) == 1 else MeanOverOutputs(parts)
        """The scoring of all the outputs together."""

    def without(self, held_out: Rows) -> "Sample":
        """A fold's training rows. They keep the whole table's costs [select.fold-trees]."""
        part = self._copy()
        part.rows = np.setdiff1d(self.rows, held_out)
        part.total_weight = self.weights[part.rows].sum()
        return part

    def validation(self, table: Table) -> "Sample":
        """A validation set, with this sample's class weights. Priors enter through the losses."""
        factors = _class_factors(self.table, self.settings)
        criterion = default_criterion(table.task)
        return Sample(table, Settings(criterion=criterion, class_weight=factors))

    def under(self, criterion: str) -> "Sample":
        """The same rows, measured by another criterion."""
        other = self._copy()
        other._measure_by(criterion)
        return other

    def with_limits(self, **changes: Any) -> "Sample":
        """The same rows, under other limits on growth."""
        other = self._copy()
        other.settings = replace(self.settings, **changes)
        return other

    @cached_property
    def without_leaf_size(self) -> "Sample":
        return self.with_limits(min_samples_leaf=None)

    def _copy(self) -> "Sample":
        other = copy.copy(self)
        for name, member in vars(Sample).items():
            if isinstance(member, cached_property):
                vars(other).pop(name, None)
        return other

    @cached_property
    def pruning(self) -> "Sample":
        """The sample as pruning measures it [prune.risk]."""
        name = self.settings.pruning_criterion
        return self if name == self.settings.criterion else self.under(name)

    @property
    def root_weight(self) -> Fraction:
        """W(root)"""
        return self.total_weight * self.weight_unit

    @cached_property
    def scale(self) -> Fraction:
        """The factor that turns a criterion's score into a risk."""
        return self.criterion.unit / self.total_weight

    @cached_property
    def least_child(self) -> tuple[int, Fraction]:
        """The fewest rows and the least weight (in `weight_unit`s) that a child may have."""
        settings = self.settings
        size = settings.min_samples_leaf or Fraction(0)
        weight = (settings.min_weight_fraction_leaf or Fraction(0)) * self.total_weight
        if settings.limits == "weight":
            return 1, max(weight, size / self.weight_unit)
        return max(1, int(size)), weight

    @cached_property
    def least_to_split(self) -> int:
        """The fewest rows, or `weight_unit`s, that a node needs to be split [stop.limits]."""
        unit = 1 if self.settings.limits == "rows" else self.weight_unit
        return math.ceil((self.settings.min_samples_split or Fraction(0)) / unit)

    def tally(self, rows: Rows) -> Tally:
        weights = self.weights[rows].tolist()
        return Tally(
            len(weights), sum(weights), self.criterion.sums(self.y[rows].tolist(), weights)
        )

    def class_weights(self, tally: Tally) -> list[Fraction]:
        """c_k(t) for each class k [data.weights]"""
        return [weight * self.weight_unit for weight in tally.sums]

    def outputs(self, tally: Tally) -> list[tuple[Any, Tally]]:
        """Each output's own criterion, with its share of `tally`."""
        if isinstance(self.criterion, MeanOverOutputs):
            return list(self.criterion.each(tally))
        return [(self.criterion, tally)]

    def risk(self, rows: Rows, tally: Tally | None = None) -> Exact:
        """R(t) [node.risk]"""
        own = self.criterion.own(self.y[rows].tolist(), self.weights[rows].tolist())
        return simplify((own - self.criterion.score(tally or self.tally(rows))) * self.scale)

    def probability(self, tally: Tally) -> Fraction:
        """p(t)"""
        return Fraction(self.criterion.mass(tally), self.total_weight)

    def decrease(self, left: Tally, right: Tally) -> Exact:
        """ΔR of dividing some rows into `left` and `right`."""
        score = self.criterion.score
        return simplify((score(left) + score(right) - score(left + right)) * self.scale)

    def merit(self, left: Tally, right: Tally) -> Exact:
        """What the best split maximises: ΔR, or the criterion's own merit [split.optimal]."""
        criterion = self.criterion
        return simplify(
            (criterion.merit(left, right) - criterion.baseline(left + right)) * self.scale
        )

    def value(self, tally: Tally) -> Any:
        """The prediction, as a number or a label; a tuple of them for several outputs."""
        values = [
            target.levels[part.value(own)] if target.levels else part.value(own)
            for target, (part, own) in zip(self.table.targets, self.outputs(tally), strict=True)
        ]
        return values[0] if len(values) == 1 else tuple(values)

    def shares(self, tally: Tally) -> Any:
        """The class shares; a tuple of them for several outputs; None for regression."""
        outputs = self.outputs(tally)
        shares = [part.shares(own) for part, own in outputs if isinstance(part, ClassCriterion)]
        return tuple(shares) if len(shares) > 1 else shares[0] if shares else None


def _check(table: Table, settings: Settings) -> None:
    if table.task != settings.task:
        raise InputError(f"The criterion {settings.criterion} does not suit {table.task}.")
    if len(table.targets) > 1:
        for name in ("class_weight", "priors", "loss"):
            if getattr(settings, name) is not None:
                raise InputError(f"{name} needs a single output.")
    if table.weights is not None and (negative := np.flatnonzero(table.weights < 0)).size:
        raise InputError(f"weights must be 0 or more, and row {negative[0] + 1}'s is negative.")
    for name in (settings.criterion, settings.pruning_criterion):
        if domain := CRITERIA[name].domain:
            for cells in table.y:
                if (outside := np.flatnonzero(~domain.holds(cells))).size:
                    raise InputError(
                        f"{name} needs targets {domain.allowed}, "
                        f"and row {outside[0] + 1}'s is {domain.outside}."
                    )


def _weights(table: Table, settings: Settings) -> tuple[NDArray[np.object_], Fraction]:
    """Each row's weight, times its class's [data.weights] [data.class-weights]."""
    if table.weights is None:
        weights, unit = np.ones(table.n_rows, dtype=object), Fraction(1)
    else:
        weights, unit = as_integers(table.weights, "weights")
    if (factors := _class_factors(table, settings)) is None:
        return weights, unit
    integers, class_unit = over_common_denominator(factors, "class weights")
    return weights * integers[table.y[0].astype(np.intp)], unit * class_unit


def _class_factors(table: Table, settings: Settings) -> tuple[Fraction, ...] | None:
    target = table.targets[0]
    if settings.class_weight is None:
        return None
    if settings.class_weight != "balanced":
        return _by_class("class_weight", settings.class_weight, target, Fraction(1))
    counts = np.bincount(table.y[0].astype(np.intp), minlength=len(target.levels)).tolist()
    present = sum(map(bool, counts))
    return tuple(Fraction(table.n_rows, present * max(count, 1)) for count in counts)


def _by_class(
    name: str, given: PerClass, target: Column, default: Fraction = Fraction(0)
) -> tuple[Fraction, ...]:
    """A setting's numbers in the order of the classes. Labels may be given as text."""
    if not isinstance(given, Mapping):
        if len(given) != len(target.levels):
            classes = ", ".join(map(str, target.levels))
            raise InputError(f"{name} must have one number for each class: {classes}.")
        return given
    numbers = [default] * len(target.levels)
    for label, number in given.items():
        numbers[target.known_index(label, f"class in {name}:")] = number
    return tuple(numbers)
