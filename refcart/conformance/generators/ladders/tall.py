"""Tables of many rows. Each is built in the order of one column, and its rows are then moved.

An *order* lists each row's rank. `ORDERS` has those that sorting algorithms treat specially.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from refcart.conformance.generators.case_data import CaseData, Feature, float_cells
from refcart.conformance.generators.ladders import targets
from refcart.conformance.generators.ladders.source import Array, LadderSource
from refcart.conformance.generators.ladders.targets import FEW_STEPS, Target

_MOST_ROWS_WITH_FOLDS = 1_500
_MOST_ROWS_UNLIMITED = 4_000
_PARTS = 1_200


def rising_values(source: LadderSource, count: int) -> Array:
    """Distinct values. Whole ones invite a counting sort; negative ones break a radix sort."""
    ranks, dialect = np.arange(count), source.capabilities.dialect
    style = source.pick_evenly("values", ("whole", "centred", "tenths", "uneven", "close"))
    if style == "close" and dialect.input != "float32" and not dialect.has_gap:
        return 2.0**26 + ranks  # As float32, eight neighbours would be one.
    if style == "uneven":
        return np.cumsum([-count, *source.random.choice((0.25, 0.25, 0.25, 0.5, 10), count - 1)])
    return ranks if style == "whole" else (ranks - count // 2) / (10 if style == "tenths" else 1)


def in_order(source: LadderSource, columns: list[Array], target: Target, order: Array) -> CaseData:
    """The table with the row of rank `order[k]` as row k. Some cases get weights."""
    unit = (0, 0, 1, 0, 0.25)[source.number % 5] if source.offered("weights") else 0
    weights = source.random.randint(1, 4, len(order)) * unit if unit else None
    columns = [each[order] for each in columns]
    settings = target.settings
    if len(order) > _MOST_ROWS_UNLIMITED and source.offered("max_depth"):
        # A faulty sort can grow a chain that takes minutes, which would pass for slowness.
        settings = {"max_depth": 12, **settings}
    return source.table(columns, target.y[order], weights=weights, **settings)


def _scattered(source: LadderSource, y: Array) -> Array:
    """A random order, with the rows beside the last cuts moved to where a fault is likely."""
    cuts = (np.flatnonzero(np.diff(y)) + 1)[::-1][:FEW_STEPS].tolist()
    deciding = dict.fromkeys(rank for cut in cuts for rank in (cut, cut - 1))
    order = source.random.permutation(len(y))
    for rank, row in zip(deciding, source.likely_indices(2 * FEW_STEPS, len(y)), strict=False):
        order[order == rank], order[row] = order[row], rank
    return order


def distinct_values(source: LadderSource) -> CaseData:
    n, styles = source.size, (targets.steps, targets.ends, targets.noise, targets.block_edges)
    target = source.in_rotation((*styles, targets.ramp, targets.limited_ends))(source, n)
    return in_order(source, [rising_values(source, n)], target, _scattered(source, target.y))


def rows(source: LadderSource) -> CaseData:
    return source.in_rotation((_with_late_exceptions, _realistic, _realistic))(source)


def _with_late_exceptions(source: LadderSource) -> CaseData:
    """Only the last rows show that a column varies, has fractions or gaps, or that weights differ.

    Each of those rows changes the tree, so a look at some sample of the rows is not enough.
    """
    n = source.size
    x, z, y = source.random.randint(0, 4, n).astype(float), np.zeros(n), np.zeros(n, dtype=int)
    z[-1], x[-2] = 1, 0.5
    if source.offered("missing"):
        x[-3] = np.nan
    y[-3:] = np.isnan(x[-3]), 1, 1 if source.classes else 5
    # Two rows that no cut can separate, so that their weights decide their leaf.
    x[-5:-3], y[-4] = 9, 1
    if source.offered("weights") and source.number % 2:
        # A row of weight zero would move a threshold if it counted.
        x[-6], weights = 7, np.ones(n)
        weights[-4], weights[-6] = 2.5, 0
        return source.table([x, z], y, weights=weights)
    balanced = source.classes and source.offered("class_weight")
    return source.table([x, z], y).with_settings(class_weight="balanced" if balanced else None)


def _realistic(source: LadderSource) -> CaseData:
    """Repeated values, a second column, and one more of the features that are offered."""
    n = source.size
    target = source.pick_evenly("target", (targets.noise, targets.steps))(source, n)
    starts_run = np.arange(n) % source.pick_evenly("repeats", (1, 3, 1 + n // 200)) == 0
    if source.pick_evenly("sparse", (False, False, False, True)):
        starts_run[n // 10 : n - n // 10] = False
    if not target.settings:
        starts_run[1:] |= np.diff(target.y) != 0
    ranks = np.cumsum(starts_run) - 1
    x = rising_values(source, n)[ranks]
    columns = [source.random.randint(0, 50, n), x - x[n // 2]]
    data = in_order(source, columns, target, _scattered(source, target.y))
    words = source.offered(*_FEATURES)
    return _FEATURES[source.pick_evenly("feature", words)](source, data) if words else data


def _with_missing(source: LadderSource, data: CaseData) -> CaseData:
    """Most rows of the higher targets lack the column."""
    y, x = np.array(data.targets[0]), np.array(data.features[1].cells)
    x[y >= max(np.median(y), y.min() + 1)] = np.nan
    return data.with_cells(1, float_cells(x))


def _with_zero_weights(source: LadderSource, data: CaseData) -> CaseData:
    return replace(data, weights=[*float_cells(source.random.randint(0, 4, data.n_rows - 1)), 3.0])


def _with_levels(source: LadderSource, data: CaseData) -> CaseData:
    """A factor that tells the targets apart in part, with many rows in each level."""
    leaning = np.array(data.targets[0]) > np.mean(data.targets[0])
    levels = 2 * source.random.randint(0, 2, data.n_rows) + leaning
    return data.with_feature(0, Feature(levels.tolist(), "categorical", 4))


def _with_second_output(source: LadderSource, data: CaseData) -> CaseData:
    high = np.array(data.features[0].cells) >= 25
    second = source.table([], high.astype(int)).targets
    return replace(data, targets=[*data.targets, *second])


def _with_folds(source: LadderSource, data: CaseData) -> CaseData:
    folds = [row % 3 for row in range(data.n_rows)]
    return replace(data, folds=folds) if data.n_rows <= _MOST_ROWS_WITH_FOLDS else data


_FEATURES: dict[str, Callable[[LadderSource, CaseData], CaseData]] = {
    "missing": _with_missing,
    "weights": _with_zero_weights,
    "categorical": _with_levels,
    "outputs": _with_second_output,
    "selection": _with_folds,
    "class_weight": lambda source, data: data.with_settings(
        class_weight="balanced" if source.classes else None
    ),
}


def missing_rows(source: LadderSource) -> CaseData:
    """Most rows lack the column, or only the last one does. The last rows decide their side."""
    n = source.size
    present = (n - 1) // 2 if source.number // 2 % 2 else 2 + n // 8
    early = (n - 2 * present - 1) // 2
    late, side = n - 2 * present - early, source.number % 2
    x = np.repeat([0, 1, np.nan], [present, present, early + late])
    y = np.repeat([0, 1, 1 - side, side], [present, present, early, late])
    return source.table([x], y)


def class_counts(source: LadderSource) -> CaseData:
    """Long runs of equal values. One run alone holds nearly all of the most common target."""
    n = source.size
    # Were the count to wrap around, the rival in that run would have the majority.
    rival, second = 1 + n // 40, max(1, n - 8 - n // 40 if n < 5_000 else n // 16)
    repeats = [n, rival, 2, 3, 1, second, 2, 1, 3]
    x = np.repeat([2, 2, 0, 1, 1, 3, 4, 4, 5], repeats)
    y = np.repeat([0, 1, 2, 1, 2, 1, 2, 1, 2], repeats)
    if source.capabilities.most("classes") < 3:
        y = y.clip(0, 1)
    y = (y + source.pick_evenly("common", (0, 1, 2))) % (y.max() + 1)
    is_shuffled = source.in_rotation((True, False))
    order = source.random.permutation(len(x)) if is_shuffled else x.argsort(kind="stable")
    return source.table([x[order] - source.pick_evenly("zero", (2, 0, 4))], y[order])


def total_weight(source: LadderSource) -> CaseData:
    """A few heavy rows, or many lighter ones, whose whole weights add up to the size."""
    if source.in_rotation((True, False)):
        # In two leaves a label wins by one unit: the lower class in one, the higher in the other.
        each, rest = divmod(source.size - 4, 4)
        weights = np.array([each, each + 1, 1 + rest, each + 1, each, 1])
        x, y = np.array([0, 0, 1, 2, 2, 3]), np.array([0, 1, 0, 0, 1, 1])
        if not source.capabilities.shows_tree:
            y[[2, 5]] = 1, 0  # A light row must not explain its neighbours' label by joining them.
    else:
        # One class has most of the weight, in parts that are each far below the total.
        rows = np.arange(parts := min(_PARTS, source.size // 2))
        weights = np.diff([k * source.size // parts for k in range(parts + 1)])
        x, y = np.where(rows % 5, rows % 6, 4 + rows % 2 * 2), (rows % 5 == 0).astype(int)
    return source.shuffled_rows(source.table([x], y, weights=weights))


def with_everything(source: LadderSource) -> CaseData:
    """Two columns that both decide cuts, and weights and a limit where those are offered."""
    n = source.size
    x, z = source.random.permutation(n), source.random.permutation(n)
    y = np.where(x > n // 3, 1 + (z > n // 2), x > n // 7)
    weights = source.random.randint(1, 4, n) if source.offered("weights") else None
    limits = {"max_depth": 1, "max_leaf_nodes": 2, "min_samples_leaf": n // 3}
    limits_of_weight = {"min_weight_fraction_leaf": 0.2, "min_impurity_decrease": 0.01}
    settings = {name: limits_of_weight[name] for name in source.offered(*limits_of_weight)}
    if source.number % 2 or not settings:
        settings = targets.one_limit(source, limits)
    return source.table([x, z], source.labels(y), weights=weights, **settings)


def _ordered(source: LadderSource, order: Array) -> CaseData:
    styles = (targets.steps, targets.noise, targets.ends)
    target = source.pick_evenly("target", styles)(source, source.size)
    return in_order(source, [rising_values(source, source.size)], target, order)


def _with_strays(source: LadderSource, order: Array, rows: list[int]) -> CaseData:
    """Only the rows that are out of order have another target, so they decide the first cuts."""
    y = np.zeros(source.size, dtype=int)
    y[order[rows]] = 1
    return in_order(source, [rising_values(source, source.size)], Target(y, {}), order)


def _last_row_astray(source: LadderSource, rising: bool) -> CaseData:
    n = source.size
    order = np.append(np.delete(np.arange(n), n // 3), n // 3)
    return _with_strays(source, order if rising else n - 1 - order, [n - 1])


def _one_swap(source: LadderSource) -> CaseData:
    """Sorted, but for two rows in the later half: neighbours, or far apart."""
    n, order = source.size, np.arange(source.size)
    row = source.pick_evenly("row", (1 << (n - 1).bit_length() - 1, n * 7 // 9))
    other = row - source.pick_evenly("distance", (1, n // 4, 1))
    order[[row, other]] = other, row
    return _with_strays(source, order, [row])


def _first_row_astray(source: LadderSource) -> CaseData:
    return _with_strays(source, np.roll(np.arange(source.size), 1), [0])


def _jittered(source: LadderSource) -> CaseData:
    """No row is far from where it belongs, which invites an insertion sort with a bounded reach."""
    reach = source.pick_evenly("reach", (3, 40))
    return _ordered(
        source, np.argsort(np.arange(source.size) + reach * source.random.rand(source.size))
    )


def _against_quicksort(source: LadderSource) -> CaseData:
    """Musser's median-of-three killer, which drives an introsort into its heapsort."""
    half = source.size // 4 * 2
    odd = np.arange(1, half, 2)
    first, even = np.column_stack([odd, odd + half]).ravel(), np.arange(2, 2 * half + 1, 2)
    return _ordered(source, np.r_[first - 1, even - 1, 2 * half : source.size])


def _runs_across_blocks(source: LadderSource) -> CaseData:
    """Sorted, in long runs of equal values. The targets change on block edges, inside the runs."""
    n = source.size
    block = 1 << max(1, (n // 4).bit_length() - 1)
    x = (np.arange(n) + block // 2) // block
    y = targets.stairs(source, n, range(block, n, block))
    return in_order(source, [x], Target(y, {}), np.arange(n))


ORDERS: tuple[Callable[[LadderSource], CaseData], ...] = (
    lambda source: _last_row_astray(source, rising=True),
    lambda source: _ordered(source, np.arange(source.size)[::-1]),
    lambda source: _ordered(source, np.r_[0 : source.size : 2, np.arange(1, source.size, 2)[::-1]]),
    lambda source: _ordered(source, np.arange(source.size)),
    lambda source: _ordered(source, np.argsort(np.arange(source.size) % 5, kind="stable")),
    lambda source: _last_row_astray(source, rising=False),
    _first_row_astray,
    _one_swap,
    _jittered,
    _against_quicksort,
    _runs_across_blocks,
)
"""The first five: nearly sorted, reversed, rising then falling, sorted, and five sorted runs.
Their number is a prime, so that each meets every criterion in turn."""


def orders(source: LadderSource) -> CaseData:
    return ORDERS[source.number % len(ORDERS)](source)
