"""The exact sums and risks of all the nodes of a tree at once."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import lcm

import numpy as np

from refcart.cart.criteria.base import Tally
from refcart.cart.fast.segments import Array, Indices, Segments, sums_before
from refcart.cart.fast.targets import Targets, tally_of
from refcart.cart.ratios import Ratios
from refcart.data.table import Rows, over_common_denominator
from refcart.exact import Exact, nearest_double, simplify


class Branches:
    """`rows` lists the leaves' rows from left to right, so each node has a slice of it."""

    def __init__(self, targets: Targets, rows: Indices, start: Indices, size: Indices) -> None:
        self.targets = targets
        self._rows = rows
        self._start = start
        self.size = size
        starts_leaf = np.zeros(len(rows) + 1, dtype=bool)
        starts_leaf[start] = starts_leaf[-1] = True
        self._leaves = Segments(np.diff(starts_leaf.nonzero()[0]))
        leaves_before = sums_before(starts_leaf.astype(np.intp))
        self._first, self._after = leaves_before.take(start), leaves_before.take(start + size)

    def rows(self, index: int) -> Rows:
        """One node's rows of the table, in rising order."""
        return self.targets.rows[np.sort(self._rows[self._start[index] :][: self.size[index]])]

    def _totals(self, of_leaves: Array) -> Array:
        before = sums_before(of_leaves)
        totals: Array = before.take(self._after, axis=-1) - before.take(self._first, axis=-1)
        return totals

    @cached_property
    def sums(self) -> Array:
        """Each node's `Targets.sums`, as Python integers."""
        return self._totals(self.targets.sums(self._leaves, self._rows)).astype(object)

    @cached_property
    def distinct_tallies(self) -> tuple[list[Tally], Indices]:
        """The distinct tallies, which are few under classes, and the index of each node's."""
        indices: dict[tuple[int, ...], int] = {}
        which = [indices.setdefault(sums, len(indices)) for sums in zip(*self.sums, strict=True)]
        return [tally_of(sums, 0) for sums in indices], np.array(which)

    @property
    def is_squared_error(self) -> bool:
        return self.targets.criterion_class.form == "squares" and not self.targets.has_classes

    @property
    def has_squares(self) -> bool:
        """Whether the risk is a squared error. Gini without priors is that of class indicators."""
        settings = self.targets.sample.settings
        return (
            self.targets.criterion_class.form == "squares"
            and settings.priors is None
            and settings.loss is None
        )

    @property
    def weights(self) -> Ratios:
        """[node.weight]"""
        ones = np.ones(len(self.size), dtype=object)
        return Ratios(self.sums[0], ones, self.targets.sample.weight_unit)

    @cached_property
    def means(self) -> list[Ratios]:
        """For each output, the mean of each node [node.mean]."""
        pairs = zip(self.sums[1:], self.targets.criteria, strict=True)
        return [Ratios(own, self.sums[0], criterion.target_unit) for own, criterion in pairs]

    @cached_property
    def variances(self) -> Ratios:
        """Each node's r(t), if it `has_squares`."""
        errors, total = self.squared_errors, self.targets.sample.total_weight
        return Ratios(errors.tops, errors.bottoms * errors.bottoms, errors.unit * total)

    @cached_property
    def squared_errors(self) -> Ratios:
        """Each node's R(t), with its integer weight as the denominator. It needs `has_squares`."""
        targets, (weight, *sums) = self.targets, self.sums
        if targets.has_classes:
            outputs = len(targets.criteria)
            tops = outputs * weight * weight - (self.sums[1:] * self.sums[1:]).sum(axis=0)
            return Ratios(tops, weight, Fraction(1, outputs * targets.sample.total_weight))
        units, unit = over_common_denominator([each.unit for each in targets.criteria], "targets")
        total = np.zeros(len(weight), dtype=object)
        for y, products, own, factor in zip(targets.y, targets.products, sums, units, strict=True):
            squares = self._totals(self._leaves.sums((products * y).take(self._rows)))
            total += (squares * weight - own * own) * factor
        return Ratios(total, weight, unit / (len(sums) * targets.sample.total_weight))

    def class_risk(self, tally: Tally) -> Exact:
        sample = self.targets.sample
        return simplify(-sample.criterion.score(tally) * sample.scale)

    @cached_property
    def _distinct_risks(self) -> tuple[list[Exact], Indices]:
        sample = self.targets.sample
        if self.targets.has_classes:
            tallies, which = self.distinct_tallies
            return list(map(self.class_risk, tallies)), which
        rows, slices = self.targets.rows[self._rows], zip(self._start, self.size, strict=True)
        risks = [sample.risk(rows[start : start + size]) for start, size in slices]
        return risks, np.arange(len(risks))

    def risks(self) -> Sequence[Exact]:
        """[node.risk]"""
        if self.has_squares:
            return self.squared_errors
        risks, which = self._distinct_risks
        return list(map(risks.__getitem__, which.tolist()))

    def rounded_risks(self) -> Array:
        if self.has_squares:
            return self.squared_errors.doubles()
        risks, which = self._distinct_risks
        return np.array(list(map(nearest_double, risks))).take(which)

    def total_risk(self, times: Indices) -> Exact:
        """The sum of each node's risk, multiplied by its entry in `times`."""
        nodes = times.nonzero()[0]
        if self.has_squares:
            errors, by_weight = self.squared_errors, Counter[int]()
            terms = errors.tops[nodes] * times[nodes]
            for weight, term in zip(self.sums[0][nodes], terms, strict=True):
                by_weight[weight] += term
            common = lcm(*by_weight)
            top = sum(term * (common // weight) for weight, term in by_weight.items())
            return errors.unit * Fraction(top, common)
        risks, which = self._distinct_risks
        counts = np.zeros(len(risks), dtype=np.intp)
        np.add.at(counts, which[nodes], times[nodes])
        return simplify(sum(risks[k] * int(counts[k]) for k in counts.nonzero()[0].tolist()))
