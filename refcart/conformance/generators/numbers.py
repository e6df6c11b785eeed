"""Numbers that are hard for floats, but within the declared range, so nothing must overflow."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from refcart.conformance.generators.case_data import CaseData, ranks, swapped
from refcart.conformance.generators.random_source import RandomSource
from refcart.conformance.generators.tables import whole_weights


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
