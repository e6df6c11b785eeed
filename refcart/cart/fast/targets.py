"""The targets and weights of some rows as arrays, exact and in the forms that are rounded."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from refcart.cart.criteria.base import Tally
from refcart.cart.fast.segments import Array, Indices, Segments, narrowed
from refcart.cart.sample import Sample
from refcart.data.table import Rows, over_common_denominator

# Below this, the difference of two doubles cannot overflow.
_SAFE_DOUBLE = 2.0**1022


class Targets:
    """Here, and in all of the fast search, row i means `rows[i]` of the table."""

    def __init__(self, sample: Sample, rows: Rows) -> None:
        self.sample = sample
        self.rows = rows
        self.criteria = sample.criteria
        self.criterion_class = sample.criterion_class
        self.y = list(sample.y[rows].reshape(len(rows), -1).T.copy())
        weights = sample.weights[rows]
        self.total_weight: int = weights.sum()
        self.weights = narrowed(weights, self.total_weight)
        self.least_rows = min(sample.least_child[0], len(rows))

    @property
    def has_classes(self) -> bool:
        return self.criterion_class.task == "classification"

    @property
    def has_sums(self) -> bool:
        """Whether a tally is a list of integers. Under absolute error it is not."""
        return self.criterion_class.form != "medians"

    @cached_property
    def threshold_columns(self) -> Indices:
        kinds = map(self.sample.candidate_set.kind, range(len(self.sample.table.columns)))
        return np.flatnonzero([kind == "threshold" for kind in kinds])

    @cached_property
    def numbers(self) -> list[Array]:
        """Each output on one scale: as doubles where they hold it, else as Python integers."""
        if self.has_classes:
            return self.y
        cells = [cells[self.rows] for cells in self.sample.table.y]
        if all(each.dtype != object and np.abs(each).max() < _SAFE_DOUBLE for each in cells):
            return cells
        units, _ = over_common_denominator([c.target_unit for c in self.criteria], "targets")
        return _doubles_if_exact([y * unit for y, unit in zip(self.y, units, strict=True)])

    @cached_property
    def masses(self) -> Array | None:
        """The weights as the search sees them [prior.altered]; None if they are all equal."""
        criterion, masses = self.criteria[0], self.weights
        if criterion.uses_altered_priors:
            factors, _ = over_common_denominator(criterion.costs.altered, "priors")
            if factors.min() != factors.max():
                masses = masses * factors[self.y[0]]
        return None if (masses == masses[0]).all() else _doubles_if_exact([masses])[0]

    @cached_property
    def needs(self) -> list[tuple[Array, int]]:
        """The limits on a child, each as an amount per row and its least sum [split.admissible]."""
        weight = math.ceil(self.sample.least_child[1])
        needs = [(self.weights, min(weight, self.total_weight))] if weight > 1 else []
        if self.criterion_class.needs_positive_target:
            needs += [((y != 0).astype(np.int64), 1) for y in self.y if not y.all()]
        return needs

    @cached_property
    def products(self) -> list[Array]:
        """Each output's w·y."""
        bounds = (max(y.max(), -y.min(), 1) * self.total_weight for y in self.y)
        return [narrowed(y, top) * self.weights for y, top in zip(self.y, bounds, strict=True)]

    def sums(self, pieces: Segments, rows: Indices) -> Array:
        """For each piece of `rows`, its exact weight and then the sums of its tally."""
        weights = self.weights.take(rows)
        if not self.has_classes:
            amounts = [weights, *(each.take(rows) for each in self.products)]
            return np.stack([pieces.sums(each) for each in amounts])
        tables = [pieces.sums(weights)[None]]
        for criterion, y in zip(self.criteria, self.y, strict=True):
            table = np.zeros((len(criterion.classes), len(pieces)), dtype=weights.dtype)
            np.add.at(table.ravel(), y.take(rows) * len(pieces) + pieces.owner, weights)
            tables.append(table)
        return np.concatenate(tables)


def tally_of(sums: Sequence[int], n: int) -> Tally:
    """The tally of `n` rows that have these `Targets.sums`."""
    return Tally(n, sums[0], tuple(sums[1:]))


def _doubles_if_exact(integers: list[Array]) -> list[Array]:
    fit = all(max(each.max(), -each.min()) <= 2**53 for each in integers)
    return [each.astype(np.float64 if fit else object) for each in integers]
