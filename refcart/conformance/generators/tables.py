"""Well-scaled tables, on which the rounding bound is tiny and a fault cannot hide in it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from refcart.conformance.draft import Draft, Feature, ranks
from refcart.conformance.generators.dice import Dice

_Numbering = Callable[[Dice, list[int]], list[float]]


def _whole(dice: Dice, places: list[int]) -> list[float]:
    start = dice.pick((0, 0, 1, -max(places) // 2, -max(places) - 1))
    return [float(start + place) for place in places]


def _uneven(dice: Dice, places: list[int]) -> list[float]:
    """Gaps of many sizes, in integers, quarters, tenths or hundredths."""
    unit, rising = dice.pick((1, 1, 4, 10, 100)), [dice.between(-30, 5)]
    for _ in range(max(places)):
        rising.append(rising[-1] + dice.pick((1, 1, 2, 3, 7, 25)))
    return [rising[place] / unit for place in places]


def _full_bits(dice: Dice, places: list[int]) -> list[float]:
    start = dice.pick((0, -max(places) // 2))
    rising = [start + place + dice.fraction() * 0.9 for place in range(max(places) + 1)]
    return [rising[place] for place in places]


def numbered(dice: Dice, places: list[int]) -> list[float]:
    """Numbers that rise as `places` do."""
    odds: dict[_Numbering, int] = {_whole: 5, _uneven: 4, _full_bits: 1}
    return dice.weighted(odds)(dice, places)


def column_places(dice: Dice, n: int, earlier: list[list[int]]) -> list[int]:
    style = dice.weighted({"distinct": 7, "few": 7, "some": 5, "constant": 1, "related": 3})
    if style == "related" and earlier:
        return related_places(dice, dice.pick(earlier))
    if style == "distinct":
        return dice.shuffled(range(n))
    if style == "constant":
        return [0] * n
    return dice.integers(n, 0, dice.between(1, 3) if style == "few" else max(2, n // 2))


def related_places(dice: Dice, places: list[int]) -> list[int]:
    """A copy, perhaps reversed or coarser, with perhaps a few rows astray."""
    top, step, astray = max(places), dice.pick((1, 1, 2, 3)), dice.pick((0, 10, 25))
    if dice.chance(40):
        places = [top - place for place in places]
    return [(dice.between(0, top) if dice.chance(astray) else place) // step for place in places]


def class_count(dice: Dice) -> int:
    return dice.weighted({2: 9, 3: 5, 4: 2, 5: 1, 6: 1, 7: 1, 9: 1, 12: 1, 40: 1})


def target_places(dice: Dice, columns: list[list[int]], count: int) -> list[int]:
    """Noise, or steps in some columns with some noise. The last column matters as often as any."""
    n = len(columns[0])
    if dice.chance(50):
        return dice.integers(n, 0, count - 1)
    totals = [0] * n
    for _ in range(dice.between(1, 3)):
        column = dice.pick(columns)
        cut, rise = dice.pick(column), dice.between(1, max(1, count - 1))
        totals = [total + rise * (x > cut) for total, x in zip(totals, column, strict=True)]
    noise = dice.pick((10, 25, 40))
    return [dice.between(0, count - 1) if dice.chance(noise) else t % count for t in totals]


def as_target(dice: Dice, places: list[int]) -> list[Any]:
    """Classes, or numbers that the criterion allows."""
    if dice.classes:
        return places
    values = numbered(dice, places)
    if dice.criterion != "poisson":
        return values
    lift = dice.pick((0, 0, 1)) - min(values) if min(values) < 0 else 0
    return [value + lift for value in values]


def target(dice: Dice, columns: list[list[int]]) -> list[Any]:
    count = class_count(dice) if dice.classes else dice.pick((2, 3, 4, 6, 10, 10, 30, 100))
    return as_target(dice, target_places(dice, columns, count))


def assembled(dice: Dice, columns: list[list[int]], targets: list[list[Any]]) -> Draft:
    features = [Feature(numbered(dice, places)) for places in columns]
    return Draft(features, targets, {"criterion": dice.criterion})


def plain_table(dice: Dice, n: int, width: int = 0, outputs: int = 1) -> Draft:
    columns: list[list[int]] = []
    for _ in range(width or dice.weighted({1: 7, 2: 7, 3: 4, 4: 1, 5: 1})):
        columns.append(column_places(dice, n, columns))
    return assembled(dice, columns, [target(dice, columns) for _ in range(outputs)])


def with_weights(dice: Dice, draft: Draft) -> Draft:
    """Whole, fractional, uneven, zero; with a total below 1 or far above the number of rows."""
    n = draft.n_rows
    styles: list[Callable[[], float]] = [
        lambda: dice.between(1, 3),
        lambda: dice.between(1, 9),
        lambda: dice.between(1, 12) / 4,
        lambda: dice.between(1, 30) / 10,
        lambda: dice.between(1, 4) / 64,
        lambda: dice.pick((1, 1, 1, 20, 300)),
        lambda: 2.0 ** dice.between(-5, 5),
        lambda: 0.1 + dice.fraction(),
    ]
    draw = dice.pick(styles)
    weights = [float(draw())] * n if dice.chance(6) else [float(draw()) for _ in range(n)]
    if dice.chance(30):
        weights = [0.0 if dice.chance(25) else weight for weight in weights]
    return replace(draft, weights=weights)


def with_levels(dice: Dice, draft: Draft, percent: int) -> Draft:
    """Some columns as categorical or ordered ones, now and then with a level that has no rows."""
    kinds: list[Any] = [k for k in ("categorical", "categorical", "ordered") if dice.offer.has(k)]
    for j, feature in enumerate(draft.features):
        if kinds and dice.chance(percent):
            kind, places = dice.pick(kinds), ranks(feature.cells)
            count = min(max(places) + 1, dice.weighted({2: 2, 3: 3, 4: 4, 5: 4, 7: 4, 10: 1}))
            order = list(range(count + dice.chance(25)))
            order = dice.shuffled(order)[:count]
            if kind == "ordered":
                order.sort()
            cells = [order[place * count // (max(places) + 1)] for place in places]
            draft = draft.with_feature(j, Feature(cells, kind, max(2, max(order) + 1)))
    return draft


def with_gaps(dice: Dice, draft: Draft) -> Draft:
    """Missing values: at random, by the target, or in a column that is otherwise constant."""
    y, first = draft.targets[0], dice.between(0, len(draft.features) - 1)
    for j, feature in enumerate(draft.features):
        if j != first and dice.chance(50):
            continue
        cells, telling = feature.cells, dice.pick(y)
        if dice.chance(15):
            cells = [cells[0]] * draft.n_rows
        rates = dice.weighted({(15, 15): 6, (35, 35): 6, (5, 80): 5, (70, 70): 2, (100, 100): 1})
        gone = [dice.chance(rates[value == telling]) for value in y]
        draft = draft.with_cells(j, [None if g else x for g, x in zip(gone, cells, strict=True)])
    return draft


def with_folds(dice: Dice, draft: Draft) -> Draft:
    """Even folds, uneven ones, or one for each row."""
    n = draft.n_rows
    count = min(n, dice.pick((2, 2, 3, 3, 4, 5, 10)))
    folds = [row % count for row in range(n)] if dice.chance(70) else dice.integers(n, 0, count - 1)
    return replace(draft, folds=dice.shuffled(folds))
