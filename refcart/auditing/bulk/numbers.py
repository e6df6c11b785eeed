"""The numbers that all nodes report, against the correctly rounded exact ones [audit.numbers]."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from operator import eq
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.bounds.precision import as_cast
from refcart.auditing.bulk.bounds import BulkBounds
from refcart.auditing.bulk.survey import Survey
from refcart.cart.criteria.base import Tally
from refcart.cart.fast.segments import Array, Flags, Indices
from refcart.cart.ratios import Ratios, quotients
from refcart.exact import Exact, exact_text, nearest_double

# 0 is for a node to which the check does not apply.
EXACT, TIE, ROUNDING, DOUBTFUL = range(1, 5)

_HEX = re.compile(r"-?0x[01](\.[0-9a-f]{1,13})?p[-+][0-9]{1,3}")
"""A double as C's %a writes it, and so R."""


class Check(NamedTuple):
    """One check of the plain judge, with one of the codes above for every node."""

    rule: str
    codes: Array


def code(applies: Flags | bool, exact: Flags, tie: Flags | bool = False) -> Array:
    return np.where(exact, EXACT, np.where(tie, TIE, DOUBTFUL)).astype(np.int8) * applies


class _Expected(NamedTuple):
    """An exact number for each node: correctly rounded, and as refcart itself writes it."""

    nearest: Array
    texts: Callable[[], Iterable[str]]

    @classmethod
    def of(cls, ratios: Ratios) -> "_Expected":
        return cls(ratios.doubles(), ratios.texts)

    @classmethod
    def by_tally(cls, numbers: Sequence[Exact], which: Indices) -> "_Expected":
        def texts() -> Iterable[str]:
            return map(list(map(exact_text, numbers)).__getitem__, which.tolist())

        return cls(np.array(list(map(nearest_double, numbers))).take(which), texts)


class NumberScreen:
    """Checks every node's numbers at once. It works for classes and for squared error."""

    def __init__(self, survey: Survey, bounds: BulkBounds) -> None:
        self._survey = survey
        self._bounds = bounds
        self._case = survey.tree.case
        self._nodes = survey.tree.nodes

    def checks(self) -> Iterator[Check]:
        nodes, bounds, has_classes = self._nodes, self._bounds, self._survey.targets.has_classes
        branches, counts = self._survey.branches, [node.n for node in nodes]
        yield Check("node.rows", code(_given(counts), _doubles(counts) == self._survey.n))
        weight = _Expected(bounds.weights, branches.weights.texts)
        yield Check("node.weight", self._codes([n.weight for n in nodes], weight, bounds.weight))
        risk, impurity, share = self._squares() if branches.has_squares else self._class_risks()
        rule = self._case.sample.criterion_class.measured_by().rule
        impurities = [node.impurity for node in nodes]
        yield Check(rule, self._codes(impurities, impurity, bounds.risk / share))
        yield Check("node.risk", self._codes([node.risk for node in nodes], risk, bounds.risk))
        # A value that errs by less than this is far from costly [audit.harmful].
        allowed = risk.nearest.take(self._survey.tree.parents) * float(self._case.tolerance) / share
        cheap = np.sqrt(allowed / max(self._case.arithmetic.classes, 1)) / 2
        for output, values in enumerate(self._by_output([node.value for node in nodes])):
            if has_classes:
                yield self._labels(output, values)
            else:
                means = _Expected(bounds.means[output], branches.means[output].texts)
                yield Check("node.mean", self._codes(values, means, bounds.value(output), cheap))
        if has_classes:
            for output, shares in enumerate(self._by_output([node.shares for node in nodes])):
                yield self._shares(output, shares, cheap)

    def _codes(
        self, written: Sequence[Any], expected: _Expected, slack: Array, cheap: Array | None = None
    ) -> Array:
        """The verdicts of `judge_number`. A predicted value must also err by at most `cheap`."""
        given, nearest = _given(written), expected.nearest
        if not given.any():
            return given.astype(np.int8)
        observed, cast = _doubles(written), as_cast(nearest, self._case.dialect.arithmetic)
        codes = code(given, (observed == nearest) | (observed == cast))
        if cheap is not None and (stored := self._case.dialect.output):
            codes[observed == as_cast(nearest, stored)] = EXACT
        gap = np.abs(observed - nearest) + np.abs(np.spacing(nearest))
        codes[(codes == DOUBTFUL) & (gap <= slack) & np.isfinite(slack)] = ROUNDING
        if cheap is not None:
            is_cheap = (observed == nearest) | (gap <= cheap) & np.isfinite(cheap)
            codes[given & ~is_cheap] = DOUBTFUL
        if any(type(written[k]) is str for k in np.flatnonzero(codes == DOUBTFUL).tolist()):
            codes[np.fromiter(map(eq, written, expected.texts()), bool, len(codes))] = EXACT
        return codes

    def _by_output(self, written: list[Any]) -> list[list[Any]]:
        count = len(self._case.table.targets)
        return [written] if count == 1 else _entries(written, count)

    def _squares(self) -> tuple[_Expected, _Expected, Array]:
        """Each node's R(t), r(t) and p(t)."""
        branches, total = self._survey.branches, self._survey.sample.total_weight
        share = quotients(branches.sums[0], total, Fraction(1))
        return _Expected.of(branches.squared_errors), _Expected.of(branches.variances), share

    def _class_risks(self) -> tuple[_Expected, _Expected, Array]:
        """Each node's R(t), r(t) and p(t)."""
        branches, (tallies, which) = self._survey.branches, self._survey.branches.distinct_tallies
        risks = list(map(branches.class_risk, tallies))
        shares = list(map(self._survey.sample.probability, tallies))
        impurities = [risk / share for risk, share in zip(risks, shares, strict=True)]
        risk, impurity, share = (_Expected.by_tally(e, which) for e in (risks, impurities, shares))
        return risk, impurity, share.nearest

    @cached_property
    def _outputs(self) -> list[Sequence[tuple[Any, Tally]]]:
        """For each output, its criterion with its share of each distinct tally."""
        tallies = self._survey.branches.distinct_tallies[0]
        return list(zip(*map(self._survey.sample.outputs, tallies), strict=True))

    def _labels(self, output: int, values: list[Any]) -> Check:
        outputs, which = self._outputs[output], self._survey.branches.distinct_tallies[1]
        losses = np.array([part.expected_losses(own) for part, own in outputs], dtype=object)
        least = (losses == losses.min(axis=1, keepdims=True))[which]
        index_of = self._case.table.targets[output].index_of
        indices = [index_of(v) if isinstance(v, int | str | float) else None for v in values]
        label = np.array([-1 if index is None else index for index in indices])
        best = (label >= 0) & least[np.arange(len(label)), label]
        return Check("node.label", code(_given(values), label == least.argmax(axis=1), best))

    def _shares(self, output: int, written: list[Any], cheap: Array) -> Check:
        outputs, which = self._outputs[output], self._survey.branches.distinct_tallies[1]
        by_class = zip(*(part.shares(own) for part, own in outputs), strict=True)
        exact = [_Expected.by_tally(shares, which) for shares in by_class]
        pairs = zip(_entries(written, len(exact)), exact, strict=True)
        slack = self._bounds.value(output)
        codes = np.maximum.reduce([self._codes(shares, own, slack, cheap) for shares, own in pairs])
        return Check("node.shares", codes)


def _entries(written: list[Any], count: int) -> list[list[Any]]:
    """The k-th entries of lists that should have `count`. Any other form passes no check."""
    absent, malformed = [None] * count, [()] * count
    lists = [absent if each is None else each for each in written]
    lists = [each if type(each) is list and len(each) == count else malformed for each in lists]
    return [[each[k] for each in lists] for k in range(count)]


def _given(written: Sequence[Any]) -> Flags:
    return np.array([each is not None for each in written])


def _doubles(written: Sequence[Any]) -> Array:
    """The numbers as doubles. Any that is not a finite double becomes NaN, and passes no check."""
    doubles = np.array([each if type(each) is float else _double(each) for each in written])
    doubles[np.isinf(doubles)] = math.nan
    return doubles


def _double(written: object) -> float:
    if type(written) is str:
        return float.fromhex(written) if "x" in written and _HEX.fullmatch(written) else math.nan
    return float(written) if type(written) is int and abs(written) <= 2**53 else math.nan
