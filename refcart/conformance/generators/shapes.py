"""Tables that are built to grow a particular kind of tree."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from refcart.conformance.generators.case_data import CaseData, Feature, float_cells, swapped
from refcart.conformance.generators.random_source import RandomSource
from refcart.conformance.generators.tables import (
    as_target,
    assembled,
    plain_table,
    random_columns,
    related_ranks,
    target,
    whole_weights,
    with_weights,
)


def chain(source: RandomSource, links: int, core_rows: int) -> CaseData:
    """A small table under `links` rows that are split off one at a time, so that it lies deep."""
    columns, classes = random_columns(source, core_rows, source.between(1, 3)), source.classes
    y = source.integers(core_rows, 0, source.pick((1, 1, 2)) if classes else source.pick((2, 5, 9)))
    weights = None
    if source.may("weights", 70 if classes else 30) and links <= 12:
        weights = whole_weights(source, core_rows)
    # Each link lies beyond all other rows in every column, so no column has a better cut.
    rising = [source.chance(50) for _ in columns]
    for link in range(links):
        for column, up in zip(columns, rising, strict=True):
            column.append(max(column) + 1 if up else min(column) - 1)
        if classes or links > 12:
            y.append(int(y[-1] == 0))
        else:
            steep = source.criterion_class.has_logarithms and link < 6
            y.append(max(1, *y) * (len(y) if steep else 3))
        if weights:
            weights.append(sum(weights) if classes else source.pick((1.0, 2.0)))
    indices = [[x - min(column) for x in column] for column in columns]
    return source.shuffled_rows(replace(assembled(source, indices, y), weights=weights))


def long_table(source: RandomSource, n: int) -> CaseData:
    """Many distinct values and few steps, so that the tree is small and each cut must be exact."""
    columns = [source.shuffled(range(n)) for _ in range(source.between(1, 2))]
    cuts = sorted(source.pick((1, n - 2, *source.integers(6, 0, n - 1))) for _ in range(3))
    levels = source.shuffled(range(4))
    indices = [levels[sum(x >= cut for cut in cuts)] for x in columns[-1]]
    for row in source.integers(source.between(0, 2), 0, n - 1):
        indices[row] = source.pick(levels)
    return assembled(source, columns, as_target(source, indices))


def crowded(source: RandomSource) -> CaseData:
    """A small table in which one row comes more times than a byte can count."""
    small = plain_table(source, source.between(4, 9), source.between(1, 2))
    rows = [*range(small.n_rows), *[0] * source.between(255, 262)]
    return small.take(source.shuffled(rows))


def halving(source: RandomSource) -> CaseData:
    """2, 4, 8 or 16 rows whose cuts halve each node, so that floats make no error at all.

    Only here can a limit that is met exactly, or a gain of exactly 0, show a fault.
    """
    bits = source.weighted({1: 2, 2: 6, 3: 3, 4: 1})
    rows = range(2**bits)
    columns = [[row >> bit & 1 for row in rows] for bit in range(bits)]
    if source.classes:
        masks = source.integers(source.between(1, 2), 1, 2**bits - 1)
        y = [sum((row & m).bit_count() % 2 << k for k, m in enumerate(masks)) for row in rows]
    else:
        # With these steps a running mean stays whole as well.
        step = source.pick((1, 3, 105) if bits == 1 else (3, 105) if bits == 2 else (105,))
        count = source.between(1, bits)
        effects = {source.between(1, 2**bits - 1): source.between(1, 4) for _ in range(count)}
        y = [
            step * sum((row & m).bit_count() % 2 * size for m, size in effects.items())
            for row in rows
        ]
    columns = source.shuffled(columns)[: source.pick((bits, bits, max(1, bits - 1)))]
    weights = [source.pick((0.5, 1.0, 2.0))] * len(y) if source.may("weights", 15) else None
    return source.shuffled_rows(source.table(columns, y, weights=weights))


def crossed(source: RandomSource) -> CaseData:
    """A grid in which a column is useless at the root and useful below it."""
    wide, high = source.between(2, 3), source.between(2, 3)
    cells = [(a, b) for a in range(wide) for b in range(high)] * source.pick((1, 1, 2))
    count, lift = max(wide, high), source.pick((0, 1, 2))
    indices = [(a + b) % high + lift * count * (a > 0) for a, b in cells]
    columns = source.shuffled([[a for a, _ in cells], [b for _, b in cells]])
    data = assembled(source, columns, as_target(source, indices))
    if not source.classes and source.chance(70):
        data = data.with_target(0, float_cells(indices))
    return source.shuffled_rows(data)


def symmetric(source: RandomSource, more: int = 3) -> CaseData:
    """The best cut of the root ties with its mirror image, in the same column or in another."""
    half = source.shuffled((0, 1)) + source.integers(source.between(0, more), 0, 2)
    if source.chance(50):
        return _along_one_column(source, half + half[-2::-1])
    y, first = half + half, source.shuffled(range(2 * len(half)))
    columns = [first, first[len(half) :] + first[: len(half)]]
    return assembled(source, columns, y)


def twins(source: RandomSource) -> CaseData:
    """A small table beside its mirror image. The root separates them, so branches tie in pairs."""
    half = plain_table(source, source.between(2, 5), source.between(1, 2))
    if source.may("weights", 30):
        half = with_weights(source, half)
    n, y = half.n_rows, half.targets[0]
    data = half.take([*range(n), *range(n)])
    x = half.features[0].cells
    data = data.with_cells(0, x + [2 * max(x) + 1 - each for each in x])
    lift = max(y) + 1 if half.has_classes else 2 * float(round(max(y) - min(y) + 1))
    return source.shuffled_rows(data.with_target(0, y + [each + lift for each in y]))


def nudged(source: RandomSource, data: CaseData, change: float = 0.0) -> CaseData:
    """One target or weight changed very slightly, which turns ties into near ties."""
    row, y = source.between(0, data.n_rows - 1), data.targets[0]
    if not data.has_classes and not source.may("weights", 25):
        moved = y[row] + (change or source.tiny_change()) * max(1, *map(abs, y))
        return data.with_target(0, swapped(y, row, moved))
    if not source.capabilities.has("weights"):
        return data
    moved = data.row_weights[row] * (1 + (change or source.tiny_change()))
    return replace(data, weights=swapped(data.row_weights, row, moved))


def correlated(source: RandomSource, n: int) -> CaseData:
    """Columns that can stand in for one another."""
    step = source.pick((1, 1, 2, 3))
    columns = [[index // step for index in source.shuffled(range(n))]]
    columns += [related_ranks(source, columns[0]) for _ in range(source.between(1, 3))]
    return assembled(source, source.shuffled(columns), target(source, columns))


def copies(source: RandomSource) -> CaseData:
    """More columns that stand in for one another than any usual limit on surrogates."""
    first = source.shuffled(range(source.between(4, 7)))
    width = source.pick((7, 8, 12))
    columns = [
        first if source.chance(60) else [max(first) - x for x in first] for _ in range(width)
    ]
    data = assembled(source, columns, target(source, [first]))
    j = source.between(0, width - 1)
    return data.with_cells(j, swapped(data.features[j].cells, 0, None))


def grouped(source: RandomSource) -> CaseData:
    """A few values with unequal numbers of rows, and a target that mostly follows the value."""
    sizes = [source.pick((1, 1, 1, 2, 2, 4)) for _ in range(source.between(3, 7))]
    column = [value for value, size in enumerate(sizes) for _ in range(size)]
    top = source.pick((1, 2, 3)) if source.classes else 9
    usual = source.integers(len(sizes), 0, top)
    indices = [source.between(0, top) if source.chance(30) else usual[value] for value in column]
    return source.shuffled_rows(assembled(source, [column], as_target(source, indices)))


def unsortable(source: RandomSource) -> CaseData:
    """Levels whose best subset is often no cut of their order, though no limit is set.

    That takes three classes, a spread within each level, Poisson's zeros, or a second output.
    """
    criterion = source.criterion_class
    if criterion.needs_positive_target:
        return _beside_zeros(source)
    if criterion.centre == "median" and source.chance(60):
        return _skewed_levels(source)
    many = source.classes and source.chance(35)
    count = source.between(9, 11) if many else source.between(3, 5)
    size = 3 if criterion.centre == "median" else 1 if many else source.between(1, 2)
    cells = [level for level in range(count) for _ in range(size)]
    values = (0, 1, 2) if source.classes else (0, 0, 4, 6, 10, 10)
    is_squared = criterion.form == "squares" and not source.classes
    outputs = 1 + source.may("outputs", 70 if is_squared else 10)
    targets = [[source.pick(values) for _ in cells] for _ in range(outputs)]
    return source.shuffled_rows(source.table([Feature(cells, "categorical", count)], *targets))


def _factor(source: RandomSource, sizes: Sequence[int], y: list[Any]) -> CaseData:
    """One categorical column. Its levels, in random order, take so many rows of `y` each."""
    levels = zip(source.shuffled(range(len(sizes))), sizes, strict=True)
    cells = [level for level, size in levels for _ in range(size)]
    return source.table([Feature(cells, "categorical", len(sizes))], y)


def _beside_zeros(source: RandomSource) -> CaseData:
    """Under Poisson a level of zeros cannot be a child. It is best joined to the highest level."""
    zeros, middle = source.between(1, 2), source.integers(source.between(3, 5), 4, 5)
    y = [*[0] * zeros, 6, *middle]
    return source.shuffled_rows(_factor(source, (zeros, 1, len(middle)), y))


def _skewed_levels(source: RandomSource) -> CaseData:
    """Of two middling levels, the one with the lower median has a row at the very top."""
    top = source.between(10, 14)
    low, high = top // 2 - source.between(0, 1), top // 2 + 1
    return _factor(source, (3, 3, 3, 3), [0, 0, 0, low, low, top, 0, high, high, top, top, top])


def flanked(source: RandomSource) -> CaseData:
    """A common level with a middling target, and two rare ones with a low and a high target.

    Under the leaf limit that comes with it, the best subset is no cut of the levels' order.
    """
    top, rare = (1 if source.classes else 8), source.pick((1, 1, 2))
    middle = [top // 2, top // 2 + 1, *source.integers(rare, top // 2, top // 2 + 1)]
    y = as_target(source, [0] * rare + [top] * rare + middle)
    data = source.shuffled_rows(_factor(source, (rare, rare, len(middle)), y))
    return data.with_settings(min_samples_leaf=rare + 1)


def one_column(source: RandomSource, n: int) -> CaseData:
    """Noise along one column. Its gains rise and fall with depth, so links overtake each other."""
    top = source.pick((1, 1, 2)) if source.classes else source.pick((3, 5, 9, 30))
    return _along_one_column(source, source.integers(n, 0, top))


def noisy_steps(source: RandomSource, n: int) -> CaseData:
    """Steps with noise, so that cross-validation chooses neither the root nor the whole tree."""
    steps = source.between(2, 4)
    if source.classes:
        y = [
            source.between(0, 1) if source.chance(20) else row * steps // n % 2 for row in range(n)
        ]
        return _along_one_column(source, y)
    heights = source.integers(steps, 0, 60)
    return _along_one_column(
        source, [heights[i * steps // n] + source.between(0, 15) for i in range(n)]
    )


def on_the_se_boundary(source: RandomSource) -> CaseData:
    """A smaller tree's held-out errors are exactly one SE above the least, with no rounding.

    With zero-one loss, the SE is a float where half of 4, 16 or 64 rows are mispredicted.
    """
    rare = source.between(0, 1)
    y, folds = [rare, *[1 - rare] * 3], [0, 1, *source.shuffled((0, 1))]
    # The split mispredicts two rows, and the root three.
    return source.shuffled_rows(replace(source.table([range(4)], y), folds=folds))


def two_branches(source: RandomSource) -> CaseData:
    """The root separates a small branch from a large one, and both can be split further."""
    top = source.pick((1, 2)) if source.classes else source.pick((4, 9))
    small, large = (source.integers(source.between(*rows), 0, top) for rows in ((2, 4), (5, 9)))
    first, second = source.shuffled([small, large])
    lift = top + 1 if source.classes else 4 * top
    return _along_one_column(source, first + [y + lift for y in second])


def _along_one_column(source: RandomSource, y: list[int]) -> CaseData:
    return source.shuffled_rows(source.table([range(len(y))], y))
