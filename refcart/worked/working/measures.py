"""A set of rows, with every number that goes into its impurity."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul

from refcart.cart.criteria.base import ClassCriterion, NumberCriterion, Tally
from refcart.cart.sample import Sample
from refcart.data.table import Rows
from refcart.exact import Exact, simplify

_MOST_ROWS_NAMED = 20


@dataclass(frozen=True)
class Classes:
    """One output of classes. Each tuple is in the order of the classes."""

    weights: tuple[Fraction, ...]
    """c_k(t)"""
    with_priors: tuple[Fraction, ...]
    """q_k c_k(t)"""
    altered: tuple[Fraction, ...]
    """a_k c_k(t)"""
    losses: tuple[Fraction, ...]
    """What each label would cost [prior.loss]."""
    label: int
    impurity: Exact


@dataclass(frozen=True)
class Numbers:
    """One numeric output."""

    targets: tuple[Fraction, ...] | None
    """The target of each of the measure's `rows`."""
    total: Fraction
    """Σ w y"""
    squares: Fraction
    """Σ w y²"""
    medians: tuple[Fraction, Fraction] | None
    value: Fraction
    impurity: Exact


@dataclass(frozen=True)
class Measure:
    """A set of rows, with every number that goes into its impurity and its risk."""

    n: int
    weight: Fraction
    mass: Fraction
    """The weight that p(t) is the share of: `weight`, unless there are priors or losses."""
    rows: tuple[int, ...] | None
    """Their indices in the table, if they are few."""
    row_weights: tuple[Fraction, ...] | None
    outputs: tuple[Classes | Numbers, ...]
    probability: Fraction
    impurity: Exact
    risk: Exact


def measure(sample: Sample, rows: Rows) -> Measure:
    tally, unit = sample.tally(rows), sample.weight_unit
    weights = sample.weights[rows].tolist()
    targets = sample.y[rows].reshape(len(rows), -1).T.tolist()
    outputs = tuple(
        classes(part, own, unit)
        if isinstance(part, ClassCriterion)
        else _numbers(part, own, unit, y, weights)
        for (part, own), y in zip(sample.outputs(tally), targets, strict=True)
    )
    impurity = mean([output.impurity for output in outputs])
    probability, few = sample.probability(tally), len(rows) <= _MOST_ROWS_NAMED
    return Measure(
        n=tally.n,
        weight=tally.weight * unit,
        mass=sample.criterion.mass(tally) * unit,
        rows=tuple(rows.tolist()) if few else None,
        row_weights=tuple(weight * unit for weight in weights) if few else None,
        outputs=outputs,
        probability=probability,
        impurity=impurity,
        risk=impurity * probability,
    )


def classes(criterion: ClassCriterion, tally: Tally, unit: Fraction) -> Classes:
    weights = tuple(weight * unit for weight in tally.sums)
    return Classes(
        weights=weights,
        with_priors=tuple(map(mul, criterion.costs.factors, weights)),
        altered=tuple(map(mul, criterion.costs.altered, weights)),
        losses=tuple(loss * unit for loss in criterion.expected_losses(tally)),
        label=criterion.value(tally),
        impurity=simplify(-criterion.score(tally) * criterion.unit / criterion.mass(tally)),
    )


def _numbers(
    criterion: NumberCriterion, tally: Tally, unit: Fraction, y: list[int], weights: list[int]
) -> Numbers:
    step, weighted = criterion.target_unit, list(map(mul, y, weights))
    ends = criterion.medians(tally)
    loss = (criterion.own(y, weights) - criterion.score(tally)) * criterion.unit
    return Numbers(
        targets=tuple(target * step for target in y) if len(y) <= _MOST_ROWS_NAMED else None,
        total=sum(weighted) * step * unit,
        squares=sum(map(mul, weighted, y)) * step**2 * unit,
        medians=ends and (ends[0] * step, ends[1] * step),
        value=criterion.value(tally),
        impurity=simplify(loss / Fraction(tally.weight)),
    )


def mean(values: Sequence[Exact]) -> Exact:
    """The mean of the outputs' impurities [data.outputs]."""
    return values[0] if len(values) == 1 else simplify(sum(values, Fraction(0)) / len(values))
