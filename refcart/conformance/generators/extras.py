"""What is added to a bare table: weights, levels, missing values, folds, costs and limits."""

from collections.abc import Sequence
from dataclasses import replace

from refcart.conformance.generators import tables
from refcart.conformance.generators.case_data import CaseData, swapped
from refcart.conformance.generators.random_source import RandomSource
from refcart.conformance.generators.settings import (
    LIMITS,
    with_choices,
    with_costs,
    with_idle_limits,
    with_limits,
)


def with_extras(source: RandomSource, data: CaseData, **percent: int) -> CaseData:
    """Add some of the other things that are offered. `percent` changes the chance of each."""
    if data.weights is None and source.may("weights", percent.get("weights", 35)):
        data = tables.with_weights(source, data)
    if levels := percent.get("levels", 50 * source.chance(15)):
        data = tables.with_levels(source, data, levels)
    if source.may("missing", percent.get("missing", 10)):
        data = tables.with_missing(source, data)
    data = fittable(data)
    if source.may("selection", percent.get("folds", 0)):
        folded = tables.with_folds(source, data)
        data = folded if folded.can_be_fitted else data
    return with_choices(source, with_costs(source, data, percent.get("costs", 10)))


def fittable(data: CaseData) -> CaseData:
    """The case, changed as little as needed for its targets and weights to be valid."""
    if domain := data.criterion_class.domain:
        allowed = [[next(filter(domain.holds, (v, -v, 1.0))) for v in y] for y in data.targets]
        data = replace(data, targets=allowed)
    weights = data.row_weights
    if not any(weights):
        weights = swapped(weights, 0, 1.0)
        data = replace(data, weights=weights)
    if not data.criterion_class.needs_positive_target:
        return data
    rows = [row for row, weight in enumerate(weights) if weight]
    targets = [y if any(y[r] for r in rows) else swapped(y, rows[0], 1.0) for y in data.targets]
    return replace(data, targets=targets)


def maybe_limited(
    source: RandomSource,
    data: CaseData,
    percent: int,
    among: Sequence[str] = LIMITS,
    on_point: int = 20,
) -> CaseData:
    """In `percent` of the cases, the table with one or two limits from `among`."""
    offered = source.offered(*among)
    if not offered or not source.chance(percent):
        return data
    count = 1 if on_point > 50 else source.weighted({1: 7, 2: 3})
    data = with_limits(source, data, source.shuffled(offered)[:count], on_point)
    return with_idle_limits(source, data) if source.chance(30) else data
