"""Random tables. Their numbers are ordinary, so that no fault can hide in the rounding bound.

`with_hard_numbers` makes them hard for floats, but within a range where nothing must overflow.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from refcart.conformance.generators.case_data import CaseData, Feature, float_cells, ranks, swapped
from refcart.conformance.generators.random_source import RandomSource


def _whole(source: RandomSource, indices: list[int]) -> list[float]:
    start = source.pick((0, 0, 1, -max(indices) // 2, -max(indices) - 1))
    return [float(start + index) for index in indices]


def _uneven(source: RandomSource, indices: list[int]) -> list[float]:
    """Gaps of many sizes, in integers, quarters, tenths or hundredths."""
    unit, rising = source.pick((1, 1, 4, 10, 100)), [source.between(-30, 5)]
    for _ in range(max(indices)):
        rising.append(rising[-1] + source.pick((1, 1, 2, 3, 7, 25)))
    return [rising[index] / unit for index in indices]


def _full_bits(source: RandomSource, indices: list[int]) -> list[float]:
    start = source.pick((0, -max(indices) // 2))
    rising = [start + index + source.fraction() * 0.9 for index in range(max(indices) + 1)]
    return [rising[index] for index in indices]


def numbered(source: RandomSource, indices: list[int]) -> list[float]:
    """Numbers that rise as `indices` do."""
    return source.weighted({_whole: 5, _uneven: 4, _full_bits: 1})(source, indices)


def column_ranks(source: RandomSource, n: int, earlier: list[list[int]]) -> list[int]:
    style = source.weighted({"distinct": 7, "few": 7, "some": 5, "constant": 1, "related": 3})
    if style == "related" and earlier:
        return related_ranks(source, source.pick(earlier))
    if style == "distinct":
        return source.shuffled(range(n))
    if style == "constant":
        return [0] * n
    return source.integers(n, 0, source.between(1, 3) if style == "few" else max(2, n // 2))


def related_ranks(source: RandomSource, indices: list[int]) -> list[int]:
    """A copy, perhaps reversed or coarser, with perhaps a few rows changed."""
    top, step, changed = max(indices), source.pick((1, 1, 2, 3)), source.pick((0, 10, 25))
    if source.chance(40):
        indices = [top - index for index in indices]
    return [
        (source.between(0, top) if source.chance(changed) else index) // step for index in indices
    ]


def target_ranks(source: RandomSource, columns: list[list[int]], count: int) -> list[int]:
    """Noise, or steps in some columns with some noise. The last column matters as often as any."""
    n = len(columns[0])
    if source.chance(50):
        return source.integers(n, 0, count - 1)
    totals = [0] * n
    for _ in range(source.between(1, 3)):
        column = source.pick(columns)
        cut, rise = source.pick(column), source.between(1, max(1, count - 1))
        totals = [total + rise * (x > cut) for total, x in zip(totals, column, strict=True)]
    noise = source.pick((10, 25, 40))
    return [source.between(0, count - 1) if source.chance(noise) else t % count for t in totals]


def as_target(source: RandomSource, indices: list[int]) -> list[Any]:
    """Classes, or numbers that the criterion allows."""
    if source.classes:
        return indices
    values = numbered(source, indices)
    if not source.criterion_class.domain:
        return values
    lift = source.pick((0, 0, 1)) - min(values) if min(values) < 0 else 0
    return [value + lift for value in values]


def target(source: RandomSource, columns: list[list[int]]) -> list[Any]:
    if source.classes:
        count = source.weighted({2: 9, 3: 5, 4: 2, 5: 1, 6: 1, 7: 1, 9: 1, 12: 1, 40: 1})
    else:
        count = source.pick((2, 3, 4, 6, 10, 10, 30, 100))
    return as_target(source, target_ranks(source, columns, count))


def assembled(source: RandomSource, columns: list[list[int]], *targets: list[Any]) -> CaseData:
    """A table whose columns have these ranks, as random increasing numbers."""
    return source.table([numbered(source, indices) for indices in columns], *targets)


def random_columns(source: RandomSource, n: int, width: int) -> list[list[int]]:
    """The ranks of the rows in each column. A column may resemble an earlier one."""
    columns: list[list[int]] = []
    for _ in range(width):
        columns.append(column_ranks(source, n, columns))
    return columns


def plain_table(source: RandomSource, n: int, width: int = 0, outputs: int = 1) -> CaseData:
    columns = random_columns(source, n, width or source.weighted({1: 7, 2: 7, 3: 4, 4: 1, 5: 1}))
    return assembled(source, columns, *[target(source, columns) for _ in range(outputs)])


def whole_weights(source: RandomSource, n: int) -> list[float]:
    return float_cells(source.integers(n, 1, 3))


def with_weights(source: RandomSource, data: CaseData) -> CaseData:
    """Add weights: whole, fractional, very uneven or zero, with a tiny or a large total."""
    n = data.n_rows
    styles: list[Callable[[], float]] = [
        lambda: source.between(1, 3),
        lambda: source.between(1, 9),
        lambda: source.between(1, 12) / 4,
        lambda: source.between(1, 30) / 10,
        lambda: source.between(1, 4) / 64,
        lambda: source.pick((1, 1, 1, 20, 300)),
        lambda: 2.0 ** source.between(-5, 5),
        lambda: 0.1 + source.fraction(),
    ]
    draw = source.pick(styles)
    weights = [float(draw())] * n if source.chance(6) else [float(draw()) for _ in range(n)]
    if source.chance(30):
        weights = [0.0 if source.chance(25) else weight for weight in weights]
    return replace(data, weights=weights)


def with_levels(source: RandomSource, data: CaseData, percent: int) -> CaseData:
    """Some columns as categorical or ordered ones, now and then with a level that has no rows."""
    kinds: list[Any] = source.offered("categorical", "categorical", "ordered")
    for j, feature in enumerate(data.features):
        if kinds and source.chance(percent):
            kind, indices = source.pick(kinds), ranks(feature.cells)
            count = min(max(indices) + 1, source.weighted({2: 2, 3: 3, 4: 4, 5: 4, 7: 4, 10: 1}))
            order = source.shuffled(range(count + source.chance(25)))[:count]
            if kind == "ordered":
                order.sort()
            cells = [order[index * count // (max(indices) + 1)] for index in indices]
            data = data.with_feature(j, Feature(cells, kind, max(2, max(order) + 1)))
    return data


def with_missing(source: RandomSource, data: CaseData) -> CaseData:
    """Missing values: at random, by the target, or in a column that is otherwise constant."""
    y, first = data.targets[0], source.between(0, len(data.features) - 1)
    for j, feature in enumerate(data.features):
        if j != first and source.chance(50):
            continue
        cells, telling = feature.cells, source.pick(y)
        if source.chance(15):
            cells = [cells[0]] * data.n_rows
        rates = source.weighted({(15, 15): 6, (35, 35): 6, (5, 80): 5, (70, 70): 2, (100, 100): 1})
        gone = [source.chance(rates[value == telling]) for value in y]
        data = data.with_cells(j, [None if g else x for g, x in zip(gone, cells, strict=True)])
    return data


def with_folds(source: RandomSource, data: CaseData) -> CaseData:
    """Even folds, uneven ones, or one for each row."""
    n = data.n_rows
    count = min(n, source.pick((2, 2, 3, 3, 4, 5, 10)))
    folds = (
        [row % count for row in range(n)] if source.chance(70) else source.integers(n, 0, count - 1)
    )
    return replace(data, folds=source.shuffled(folds))


def with_hard_numbers(source: RandomSource, data: CaseData) -> CaseData:
    odds = {_with_hard_columns: 3}
    odds[_with_hard_targets] = 0 if data.has_classes else 5
    odds[_with_hard_weights] = 1 if source.capabilities.has("weights") else 0
    return source.weighted(odds)(source, data)


def _with_hard_columns(source: RandomSource, data: CaseData) -> CaseData:
    """Numeric columns with no missing cells get hard values in the same order."""
    style = source.weighted({_tiny_gaps: 4, _offset: 3, _neighbours: 3, _far_scale: 1, _zeros: 1})
    for j, feature in enumerate(data.features):
        if feature.kind == "numeric" and None not in feature.cells:
            data = data.with_cells(j, style(source, ranks(feature.cells)))
    return data


def _tiny_gaps(source: RandomSource, indices: list[int]) -> list[float]:
    start, gap = source.pick((0, 0, 1, -1, 0.1, 100)), 10.0 ** -source.between(3, 13)
    return [start + index * gap for index in indices]


def _offset(source: RandomSource, indices: list[int]) -> list[float]:
    start = source.pick(
        (2**15, 2**24 - 1, 2**24, -(2**24) - 4, 1_700_000_000, 2**31 - 2, 10**12, 10**15)
    )
    return [float(start + index) for index in indices]


def _neighbours(source: RandomSource, indices: list[int]) -> list[float]:
    kind: Any = source.pick((np.float64, np.float32))
    rising = [kind(source.pick((1, 0.1, -1, 1000.5, 2**24)))]
    apart = source.pick((1, 1, 1, 2))
    for _ in range(apart * max(indices)):
        rising.append(np.nextafter(rising[-1], kind(math.inf)))
    return [float(rising[apart * index]) for index in indices]


def _far_scale(source: RandomSource, indices: list[int]) -> list[float]:
    narrow = source.capabilities.dialect.input == "float32"
    unit = source.pick((1e-30, 1e-20, 1e10, 1e20, 1e36) if narrow else (1e-300, 1e-50, 1e20, 1e300))
    start = source.pick((1, -max(indices) // 2))
    return [(start + index) * unit for index in indices]


def _zeros(source: RandomSource, indices: list[int]) -> list[float]:
    """0.0 and -0.0 are one value."""
    middle = source.pick(indices)
    return [float(index - middle) or source.pick((0.0, -0.0)) for index in indices]


def _with_hard_targets(source: RandomSource, data: CaseData) -> CaseData:
    """A tiny or a huge scale, an offset, or one target far from the rest."""
    y, dialect = data.targets[0], source.capabilities.dialect
    narrow = "float32" in (dialect.target, dialect.arithmetic, dialect.sums, dialect.output)
    style = source.weighted({"tiny": 8, "huge": 2, "offset": 4, "outlier": 1, "close": 2})
    if style in ("tiny", "huge"):
        digits = source.pick((*range(3, 11), 8, 10, 13, *(() if narrow else (16, 20, 60))))
        y = [value * 10.0 ** (digits if style == "huge" else -digits) for value in y]
    elif style == "offset":
        start = source.pick((1e3, 1e4, 1e5, 1e6, 2.0**24, 1e8, 1.7e9, 1e12))
        y = [value + start for value in y]
    elif style == "close":
        gap = 10.0 ** -source.between(3, 7)
        y = [1 + abs(value) * gap for value in y]
    else:
        y = swapped(y, source.between(0, len(y) - 1), 10.0 ** source.between(3, 9))
    return data.with_target(0, y)


def _with_hard_weights(source: RandomSource, data: CaseData) -> CaseData:
    """All tiny, all huge, or a few that are tiny beside the rest."""
    weights = whole_weights(source, data.n_rows)
    if source.chance(50):
        unit = 10.0 ** source.pick((-15, -12, -9, -6, -3, 6, 9))
        return replace(data, weights=[weight * unit for weight in weights])
    # A sum must still tell a light row from none, or a side found by subtraction would weigh 0.
    dialect = source.capabilities.dialect
    unit = 10.0 ** -source.between(3, 4 if "float32" in (dialect.arithmetic, dialect.sums) else 11)
    return replace(data, weights=[w * unit if source.chance(35) else w for w in weights])
