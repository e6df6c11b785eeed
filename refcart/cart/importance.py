"""Variable importance, in scikit-learn's sense and in rpart's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import TypeAlias

from refcart.cart.sample import Sample
from refcart.cart.splits import LEFT, RIGHT, Split
from refcart.data.table import Cells, Rows
from refcart.exact import Exact, Number, divide, enclose
from refcart.exact.sums import Deferred, exactly, total

Splits: TypeAlias = Iterable[tuple[Rows, Split]]


def decrease_importance(sample: Sample, X: Sequence[Cells], splits: Splits) -> list[Exact]:
    """Each column's total of R(t) - R(left) - R(right) [importance.decrease]."""
    return list(map(total, decrease_terms(sample, X, splits)))


def surrogate_importance(sample: Sample, X: Sequence[Cells], splits: Splits) -> list[Exact]:
    """Credit for splits and for their surrogates, times W(root) [importance.surrogate]."""
    return list(map(total, surrogate_terms(sample, X, splits)))


def decrease_terms(sample: Sample, X: Sequence[Cells], splits: Splits) -> list[list[Exact]]:
    terms: list[list[Exact]] = [[] for _ in sample.table.columns]
    for rows, split in splits:
        terms[split.column].append(sample.decrease(*map(sample.tally, split.divide(X, rows))))
    return terms


def surrogate_terms(sample: Sample, X: Sequence[Cells], splits: Splits) -> list[list[Exact]]:
    terms: list[list[Exact]] = [[] for _ in sample.table.columns]
    for rows, split in splits:
        sides = split.answers(X[split.column][rows])
        if sample.settings.missing == "best_side":
            sides = replace(split, surrogates=()).sides(X, rows)
        decrease = sample.decrease(*(sample.tally(rows[sides == side]) for side in (LEFT, RIGHT)))
        decrease *= sample.root_weight
        terms[split.column].append(decrease)
        for surrogate in split.surrogates:
            terms[surrogate.split.column].append(decrease * surrogate.adjusted)
    return terms


def as_shares(totals: Sequence[Number]) -> list[Number]:
    """Scaled to sum to 1, unless they are all 0. The shares of deferred totals are deferred."""
    whole = cache(lambda: total(map(exactly, totals)))

    def share(own: Number) -> Number:
        return divide(exactly(own), whole()) if whole() else own

    if not any(isinstance(own, Deferred) for own in totals):
        return list(map(share, totals))
    bounds = list(map(enclose, totals))
    least, most = (sum(ends, Fraction(0)) for ends in zip(*bounds, strict=True))
    if least <= 0:
        return list(map(share, totals))
    return [
        Deferred(low / most, high / least, partial(share, own)) if own else own
        for own, (low, high) in zip(totals, bounds, strict=True)
    ]
