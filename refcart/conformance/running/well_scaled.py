"""Tables on which a declared precision or epsilon excuses no harm [protocol.well-scaled]."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import chain, pairwise
from typing import Any

import msgspec
import numpy as np

from refcart.auditing.following import Followed
from refcart.auditing.results.findings import Finding
from refcart.conformance.generators.case_data import PER_CLASS, CaseData
from refcart.formats.documents import Dialect, Problem

LARGEST = 1_000
COLUMN_GAP = Fraction(1, 1_000)
TARGET_GAP = LEAST_WEIGHT = Fraction(1, 16)
MOST_SPREAD = 2_000
LARGEST_EPSILON = 1e-4

_ON_A_LIMIT = ("weight-limit", "poisson-epsilon", "open-ties", "rule-boundary", "unknown-bins")
"""With no large epsilon, these causes mean that a sum is within rounding of its limit, or that
the loss depends on a tie, or on bins that were not given."""


def is_well_scaled(problem: Problem) -> bool:
    """It depends on the problem alone, whose numbers must be doubles."""
    if len(problem.y) - (problem.weights or []).count(0) > MOST_SPREAD:
        return False  # The spread is at least the number of rows, and large tables are slow below.
    data = CaseData.of(problem)
    targets = [[0, 1]] if data.has_classes else [_distinct([0, *y]) for y in data.targets]
    costs, weights = list(_class_costs(data)), Counter(filter(None, data.row_weights))
    total = sum(Fraction(weight) * rows for weight, rows in weights.items())
    spread = total / Fraction(min(weights)) * max(_steps(y) ** 2 for y in targets)
    for entries in costs:
        spread *= entries[-1] / entries[0]
    columns = {frozenset(f.cells) for f in data.features if f.kind == "numeric"}
    return (
        spread <= MOST_SPREAD
        and all(LEAST_WEIGHT <= x <= LARGEST for x in chain[Any](weights, *costs))
        and all(_is_moderate(y, TARGET_GAP) for y in targets)
        and all(_is_moderate(_distinct(cells), COLUMN_GAP) for cells in columns)
    )


def _is_moderate(rising: list[Any], gap: Fraction) -> bool:
    """Whether no value is too large, and no two are closer than `gap`."""
    return all(abs(x) <= LARGEST for x in rising[:1] + rising[-1:]) and _least_gap(rising) >= gap


def _distinct(cells: Iterable[Any]) -> list[Any]:
    return [Fraction(cell) for cell in sorted(set(cells) - {None})]


def _least_gap(rising: list[Any]) -> Fraction:
    return Fraction(min((high - low for low, high in pairwise(rising)), default=1))


def _steps(rising: list[Any]) -> Fraction:
    """The largest size of a target, in units of the least gap."""
    return Fraction(max(-rising[0], rising[-1])) / _least_gap(rising)


def _class_costs(data: CaseData) -> Iterator[list[Fraction]]:
    """The positive entries of the class weights, of the priors and of the losses, each in order."""
    for name in PER_CLASS:
        if isinstance(entries := data.settings.get(name), list):
            yield [each for each in _distinct(np.ravel(entries).tolist()) if each] or [Fraction(1)]


def large_epsilons(dialect: Dialect) -> dict[str, float]:
    """The dialect's epsilons that are above the cap. Every float in a dialect is an epsilon."""
    declared = msgspec.structs.asdict(dialect).items()
    return {name: v for name, v in declared if isinstance(v, float) and v > LARGEST_EPSILON}


def capped(dialect: Dialect) -> Dialect:
    """The dialect as it counts on a well-scaled table [protocol.allowance]."""
    caps = dict.fromkeys(large_epsilons(dialect), LARGEST_EPSILON)
    return msgspec.structs.replace(dialect, **caps)


def is_close_call(finding: Finding, tree: Followed) -> bool:
    """Whether a decision sits on a limit, where any rounding can tip it [protocol.close-call]."""
    if finding.cause in _ON_A_LIMIT:
        return True
    is_stop = finding.rule.startswith(("stop.", "grow.", "prune."))
    if not is_stop or finding.node is None or tree.shape[finding.node]:
        return False
    at, settings = tree.options(finding.node), tree.case.settings
    margin = at.node.risk * tree.case.tolerance
    if settings.min_risk and at.node.risk <= settings.min_risk + margin:
        return True
    limit = settings.min_impurity_decrease or 0
    return bool(offered := at.best_surely_tried()) and at.least_decrease(offered) <= limit + margin


def unexcused(finding: Finding, dialect: Dialect) -> Finding:
    """A finding on a well-scaled table as `wrong`, saying why the dialect does not excuse it."""
    message = finding.message
    if finding.verdict == "harmful":
        message += " But the table is well-scaled, so no precision or epsilon excuses this loss."
    elif large := large_epsilons(dialect):
        names = " and ".join(f"{name} = {value:g}" for name, value in large.items())
        message += f" On this well-scaled table, {names} counts as {LARGEST_EPSILON:g}."
    return replace(finding, verdict="wrong", message=message)
