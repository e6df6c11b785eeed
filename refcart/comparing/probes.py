"""Probes: rows on and beside the thresholds of a model's splits [compare.probes]."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from refcart.comparing.boxes import Box, Grid, Router, leaf_pairs
from refcart.comparing.cuts import LARGEST, MemberTree, beside, bisect
from refcart.comparing.domain import InputDomain
from refcart.comparing.side import SideRunner
from refcart.formats.ensemble import Ensemble, Floats, Indices, as_float32
from refcart.parallel import Workers

_TRIES = 30
_MIXTURES = 200
_SEARCHES = 1000


class ProbeGroup(NamedTuple):
    """A row, and values to try in one of its columns. The first two straddle a split."""

    row: Floats
    column: int
    values: list[float]
    side: int = 0
    tree: int | None = None
    node: int | None = None


@dataclass(frozen=True)
class Probes:
    """Groups of probes, written out with one row for each value."""

    groups: Sequence[ProbeGroup]
    rows: Floats
    group: Indices
    """Each row's group."""
    first: Indices
    """The first row of each row's group."""

    @classmethod
    def of(cls, groups: Sequence[ProbeGroup], width: int) -> "Probes":
        counts = np.array([len(each.values) for each in groups], np.intp)
        group = np.repeat(np.arange(len(groups)), counts)
        rows = np.array([each.row for each in groups]).reshape(-1, width)[group]
        columns = np.array([each.column for each in groups], np.intp)[group]
        rows[np.arange(len(rows)), columns] = [value for each in groups for value in each.values]
        return cls(groups, rows, group, (counts.cumsum() - counts)[group])


def at_splits(
    ensemble: Ensemble, side: int, domain: InputDomain, most: int, most_trees: int, workers: Workers
) -> tuple[list[ProbeGroup], int]:
    """Probes for up to `most` evenly spaced splits in up to `most_trees` trees, and their count."""
    indices = range(len(ensemble.predicting))
    members = [MemberTree(ensemble, k) for k in indices[:: -(-len(indices) // most_trees) or 1]]
    step = -(-sum(len(each.inner) for each in members) // most) or 1
    starts = np.cumsum([0, *(len(each.inner) for each in members)])
    tasks = [
        (each, each.inner[-start % step :: step].tolist(), side, domain)
        for each, start in zip(members, starts, strict=False)
    ]
    groups = [group for each in workers.map(_of_tree, tasks, "Making probes") for group in each]
    return groups, sum(len(task[1]) for task in tasks)


@np.errstate(all="ignore")
def _of_tree(task: tuple[MemberTree, list[int], int, InputDomain]) -> list[ProbeGroup]:
    member, nodes, side, domain = task
    router, values = Router(member, Grid([member], domain)), member.tree.value
    # Two branches are told apart by their likeliest classes if possible, and else by their values.
    keys = (values.argmax(axis=1).tolist(), values.tolist())[values.shape[1] == 1 :]
    return [
        ProbeGroup(row, router.column[node], cells, side, member.index, member.tree.id_of(node))
        for node in nodes
        for row, cells in _of_split(router, node, keys)
    ]


def _of_split(
    router: Router, node: int, keys: Sequence[Sequence[object]]
) -> Iterator[tuple[Floats, list[float]]]:
    """Rows that reach the node, each with the values to try in the node's column."""
    grid, j, box = router.grid, router.column[node], router.box(node)
    if not all(box.values()):
        return
    cells, domain = grid.cells(j), grid.domain
    own = box.get(j, cells.all)
    left, right = (
        own & cells.numbers & each for each in (router.to_left(node), ~router.to_left(node))
    )
    if not left | right:
        yield _revealing_row(router, node, box, keys), [np.nan, np.nan]
        return
    values = [cells.pick(left or right), cells.pick(right or left)]
    is_cut = node not in router.member.tree.levels and j not in domain.levels
    if is_cut and left and right:
        values = beside(router.member.cut[node])[: 4 if domain.doubles else 2].tolist()
    if node in router.member.more_cuts or j in domain.levels:
        values += cells.inputs(own & (cells.numbers if j in domain.levels else cells.float32s))
    values = [min(max(value, -LARGEST), LARGEST) for value in values]
    edge = 1 << (left or right).bit_length() - 1
    row = _revealing_row(router, node, box | {j: edge}, keys)
    if own & cells.missing:
        other = _revealing_row(router, node, box | {j: cells.missing}, keys)
        other[j] = row[j]
        if np.array_equal(row, other, equal_nan=True):
            values.append(np.nan)
        else:
            yield other, [*values[:2], np.nan]
    yield row, values


def _revealing_row(router: Router, node: int, box: Box, keys: Sequence[Sequence[object]]) -> Floats:
    """A row of the box on which the node's two branches predict different labels, or values."""
    children = router.left[node], router.right[node]
    for key in keys:
        for a, b, own, _ in islice(leaf_pairs((router, router), children, box), _TRIES):
            if key[a] != key[b]:
                return router.grid.row(own)
    return router.grid.row(box)


def by_bisection(runner: SideRunner, X: Floats, side: int, domain: InputDomain) -> list[ProbeGroup]:
    """Probes for a model whose splits cannot be read: they are found by bisection between rows."""
    random, each = np.random.default_rng(0), np.arange(_SEARCHES)
    X = as_float32(domain.filled(X))
    rows, columns = X[random.integers(len(X), size=_SEARCHES)], each % X.shape[1]
    ends = np.sort(
        [rows[each, columns], X[random.integers(len(X), size=_SEARCHES), columns]], axis=0
    )

    def predicted(values: Floats) -> Any:
        rows[np.arange(len(rows)), columns] = values
        return runner.predicted(rows)

    missing = [np.nan] * (domain.missing and not domain.never_missing)
    groups = [
        ProbeGroup(rows[k].copy(), columns[k], [*ends[:, k], *missing], side) for k in each[:200]
    ]
    kept = (predicted(ends[0]) != predicted(ends[1])).any(axis=1) & ~domain.has_levels(columns)
    rows, columns, ends = rows[kept], columns[kept], ends[:, kept]
    if not len(rows):
        return groups
    first = predicted(ends[0])
    cuts = bisect(lambda x: (predicted(x) == first).all(axis=1), *ends)
    found = zip(rows, columns, beside(cuts)[:, : 4 if domain.doubles else 2].tolist(), strict=True)
    return groups + [ProbeGroup(row, j, values + missing, side) for row, j, values in found]


def mixtures(rows: Floats, domain: InputDomain) -> Floats:
    """Random rows mixed from the probes' cells, which may meet splits that only one side has."""
    random, width = np.random.default_rng(0), len(domain.typical)
    rows = np.vstack([rows, domain.typical])
    mixed = rows[random.integers(len(rows), size=(_MIXTURES, width)), np.arange(width)]
    mixed = domain.filled(mixed)
    is_far = random.random(mixed.shape) < 0.2
    far = mixed + (abs(mixed) + 1) * random.normal(size=mixed.shape) * is_far
    mixed = as_float32(np.clip(far, -LARGEST, LARGEST))
    for j, levels in domain.levels.items():
        mixed[:, j] = random.choice(levels, _MIXTURES)
    is_missing = random.random(mixed.shape) < 0.3 * domain.missing
    is_missing[: _MIXTURES * 3 // 4] = is_missing[:, list(domain.never_missing)] = False
    return np.vstack([domain.typical, np.where(is_missing, np.nan, mixed)])
