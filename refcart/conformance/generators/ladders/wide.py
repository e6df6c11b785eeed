"""Tables of many columns, classes, levels or outputs, in which the last ones decide the tree."""

from typing import Any

import numpy as np

from refcart.conformance.generators.case_data import CaseData, Feature
from refcart.conformance.generators.ladders.source import Array, LadderSource

_DECIDING_COLUMNS = 9
_MOST_CLASSES_WITH_LOSS = 70


def _groups(count: int) -> Array:
    """The group of each row: `count` groups of 2 or 4 rows, and then as many rows of group -1."""
    own = np.repeat(np.arange(count), 2 + 2 * (np.arange(count) % 3 == 0))
    return np.append(own, np.full(2 + count // 2 * 2, -1))


def _useless_columns(source: LadderSource, n: int, count: int) -> Array:
    """Columns that gain nothing at any node: constant, or with a 0 and a 1 in each pair of rows."""
    first = source.random.randint(0, 2, (count, n // 2))
    columns = np.stack([first, 1 - first], axis=2).reshape(count, n).astype(float)
    share_constant = source.pick_evenly("constant", (0.0, 0.5, 0.95))
    columns[source.random.random_sample(count) < share_constant] = 0
    return columns


def columns(source: LadderSource) -> CaseData:
    """Each of a few columns is the only one that can split off its own group of rows."""
    chosen = source.likely_indices(source.size if source.size <= 17 else _DECIDING_COLUMNS)
    groups = _groups(len(chosen))
    X = _useless_columns(source, len(groups), source.size)
    absent = np.nan if source.sometimes("missing") else 1
    for group, column in enumerate(chosen):
        X[column] = np.where(groups == group, absent if group % 3 == 1 else 1, 0)
    y = source.labels((groups >= 0) * (1 + groups % 2)) if source.classes else (groups + 1) ** 2
    if source.only_two_classes:
        y = (groups >= 0).astype(int)
    return source.shuffled_rows(source.table(X, y))


def cells(source: LadderSource) -> CaseData:
    """Many rows and many columns at once. All are noise, and a few of them decide the target."""
    width = max(2, round((source.size / source.pick_evenly("shape", (4, 16, 60))) ** 0.5))
    n = max(4, -(-source.size // width))
    values = source.pick_evenly("values", (2, 30, n))
    X, y = source.random.randint(0, values, (width, n)), np.zeros(n, dtype=int)
    # Each splits a group off the rows that are left, so the tree ends by itself.
    for group, column in enumerate(source.likely_indices(4, width), start=1):
        y[(y == 0) & (X[column] >= values * 0.5)] = group
    return source.table(X, source.labels(y) if source.classes else (y > 0) * 3 ** (5 - y))


def classes(source: LadderSource) -> CaseData:
    """A few classes have groups of rows to themselves, and all the others share two groups.

    The last class lies next to those that it would be confused with if stored in too few bits.
    """
    count = source.size
    aliases = [count - 1 - 2**bits for bits in (16, 8, 7, 6, 5, 4) if 2**bits < count]
    chosen = list(
        dict.fromkeys([*aliases[:1], count - 1, *aliases[1:3], *source.likely_indices(5)])
    )
    x = np.repeat(np.arange(len(chosen)), source.random.randint(2, 7, len(chosen)))
    y = np.array(chosen)[x]
    others = np.setdiff1d(np.arange(count), chosen)
    if source.in_rotation((False, True)):
        # Mixed groups, so that every class has a part in the choice of every split.
        others = np.r_[others, source.random.randint(max(0, count - 8), count, 24)]
        shared = source.random.randint(0, len(chosen), len(others))
    else:
        others = np.r_[others, count - 1, count - 1]
        shared = len(chosen) + np.r_[others[:-2] % 2, 1, 1]
    x, y = np.r_[x, shared], np.r_[y, others]
    data = source.shuffled_rows(source.table([x], y))
    if source.sometimes("class_weight"):
        return data.with_settings(class_weight=[1.0 + k % 3 for k in range(count)])
    if count <= _MOST_CLASSES_WITH_LOSS and source.sometimes("loss"):
        loss = source.random.randint(1, 4, (count, count)) * (1.0 - np.eye(count))
        return data.with_settings(loss=loss.tolist())
    return data


def _factor(source: LadderSource, levels: Array, y: Array, kind: Any = "categorical") -> CaseData:
    return source.shuffled_rows(source.table([Feature(levels.tolist(), kind, source.size)], y))


def levels(source: LadderSource) -> CaseData:
    """Two classes or a number, for which sorting the levels finds the best subset."""
    count = source.size
    kind = source.pick_evenly("kind", source.offered("categorical", "ordered", "categorical"))
    subsets = kind == "categorical" and source.capabilities.dialect.categorical == "subset"
    of_level = np.zeros(count, dtype=int)
    if subsets and source.in_rotation((True, False)):
        of_level = source.random.randint(0, 2 if source.classes else 4, count)
        of_level[-1] = 1 - min(1, of_level[(count - 1) % 2 ** ((count - 1).bit_length() - 1)])
    else:
        chosen = source.likely_indices(4)
        of_level[chosen] = 1 if source.classes else np.arange(len(chosen), 0, -1)
    each = np.r_[np.arange(count), source.likely_indices(3)]
    return _factor(source, each, of_level[each], kind)


def sparse_levels(source: LadderSource) -> CaseData:
    """Few of the levels have rows, and those are far apart. So every subset can be tried."""
    present = np.array(source.likely_indices(6))
    each = np.repeat(present, source.random.randint(1, 4, len(present)))
    of_level = np.zeros(source.size, dtype=int)
    of_level[present] = source.labels(np.arange(1, len(present) + 1) % 3)
    return _factor(source, each, of_level[each])


def unsortable_levels(source: LadderSource) -> CaseData:
    """Three or four classes. A library may give up trying every subset from some count on."""
    each = np.repeat(np.arange(source.size), 4)
    y = source.random.randint(0, source.in_rotation((3, 4)), len(each))
    data = _factor(source, each, source.labels(y))
    return data.with_settings(max_depth=1) if source.offered("max_depth") else data


def outputs(source: LadderSource) -> CaseData:
    """Each of a few outputs is the only one in which its own group of rows differs."""
    chosen = source.likely_indices(min(6, source.size))
    groups = _groups(len(chosen))
    Y = np.zeros((source.size, len(groups)), dtype=int)
    if not source.classes:
        Y += source.random.randint(0, 5, (source.size, 1))
    for group, output in enumerate(chosen):
        Y[output, groups == group] += 1 if source.classes else 9 - group
    # Two more rows differ in every output, so that none is constant in the table as a whole.
    Y, groups = np.hstack([Y, Y[:, -2:] ^ 1]), np.append(groups, [len(chosen)] * 2)
    X = [groups == group for group in range(len(chosen) + 1)]
    return source.shuffled_rows(source.table(X, *Y))


def surrogates(source: LadderSource) -> CaseData:
    """Columns that copy one another. For some rows, only one of the last has a value."""
    count, n = source.size, 12
    y = np.arange(n) % 2
    X = np.tile(y, (count, 1)).astype(float)
    # The first column is the best, and every other agrees with it on the same rows.
    X[0, :2] = np.nan
    X[1:, :5] = np.nan
    for row, column in enumerate(source.likely_indices(2)):
        X[column, row] = y[row] if column else np.nan
    return source.shuffled_rows(source.table(X, y, **source.capabilities.surrogate_setting))
