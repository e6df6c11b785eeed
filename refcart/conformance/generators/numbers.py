"""Hard numbers. They stay inside the declared range, so that no formula need overflow."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from refcart.conformance.draft import Draft, ranks, swapped
from refcart.conformance.generators.dice import Dice


def with_hard_column(dice: Dice, draft: Draft) -> Draft:
    """Every column in the same order as before, but hard to tell apart or to hold."""
    style = dice.weighted({_tiny_gaps: 4, _offset: 3, _neighbours: 3, _far_scale: 1, _zeros: 1})
    for j, feature in enumerate(draft.features):
        draft = draft.with_cells(j, style(dice, ranks(feature.cells)))
    return draft


def _tiny_gaps(dice: Dice, places: list[int]) -> list[float]:
    start, gap = dice.pick((0, 0, 1, -1, 0.1, 100)), 10.0 ** -dice.between(3, 13)
    return [start + place * gap for place in places]


def _offset(dice: Dice, places: list[int]) -> list[float]:
    start = dice.pick(
        (2**15, 2**24 - 1, 2**24, -(2**24) - 4, 1_700_000_000, 2**31 - 2, 10**12, 10**15)
    )
    return [float(start + place) for place in places]


def _neighbours(dice: Dice, places: list[int]) -> list[float]:
    kind: Any = dice.pick((np.float64, np.float32))
    rising = [kind(dice.pick((1, 0.1, -1, 1000.5, 2**24)))]
    apart = dice.pick((1, 1, 1, 2))
    for _ in range(apart * max(places)):
        rising.append(np.nextafter(rising[-1], kind(math.inf)))
    return [float(rising[apart * place]) for place in places]


def _far_scale(dice: Dice, places: list[int]) -> list[float]:
    narrow = dice.offer.dialect.input == "float32"
    unit = dice.pick((1e-30, 1e-20, 1e10, 1e20, 1e36) if narrow else (1e-300, 1e-50, 1e20, 1e300))
    start = dice.pick((1, -max(places) // 2))
    return [(start + place) * unit for place in places]


def _zeros(dice: Dice, places: list[int]) -> list[float]:
    """0.0 and -0.0 are one value."""
    middle = dice.pick(places)
    return [float(place - middle) or dice.pick((0.0, -0.0)) for place in places]


def with_hard_targets(dice: Dice, draft: Draft) -> Draft:
    """A tiny or a huge scale, an offset, or one target far from the rest."""
    y, dialect = draft.targets[0], dice.offer.dialect
    narrow = "float32" in (dialect.target, dialect.arithmetic, dialect.sums)
    style = dice.weighted({"tiny": 8, "huge": 2, "offset": 4, "outlier": 1, "close": 2})
    if style in ("tiny", "huge"):
        digits = dice.pick((*range(3, 11), 8, 10, 13, *(() if narrow else (16, 20, 60))))
        y = [value * 10.0 ** (digits if style == "huge" else -digits) for value in y]
    elif style == "offset":
        start = dice.pick((1e3, 1e4, 1e5, 1e6, 2.0**24, 1e8, 1.7e9, 1e12))
        y = [value + start for value in y]
    elif style == "close":
        gap = 10.0 ** -dice.between(3, 7)
        y = [1 + abs(value) * gap for value in y]
    else:
        y = swapped(y, dice.between(0, len(y) - 1), 10.0 ** dice.between(3, 9))
    return replace(draft, targets=[y])


def with_hard_weights(dice: Dice, draft: Draft) -> Draft:
    """All tiny, all huge, or a few that are tiny beside the rest."""
    weights = [float(each) for each in dice.integers(draft.n_rows, 1, 3)]
    if dice.chance(50):
        unit = 10.0 ** dice.pick((-15, -12, -9, -6, -3, 6, 9))
        return replace(draft, weights=[weight * unit for weight in weights])
    # A sum must still tell a light row from none, or a side found by subtraction would weigh 0.
    dialect = dice.offer.dialect
    unit = 10.0 ** -dice.between(3, 4 if "float32" in (dialect.arithmetic, dialect.sums) else 11)
    return replace(draft, weights=[w * unit if dice.chance(35) else w for w in weights])
