"""Where a tree's splits fall among the doubles that a caller passes in [compare.cuts].

A model may cast or rescale a cell before it compares it with a threshold. A split's *cut* is the
greatest input that still goes left.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from refcart.formats.ensemble import Ensemble, Flags, Floats, FloatTree, Indices, as_float32

LARGEST = float(np.finfo(np.float32).max)
"""No input is larger, since most libraries refuse it."""


def below(x: Any) -> Floats:
    return np.asarray(np.nextafter(x, -np.inf))


def above(x: Any) -> Floats:
    return np.asarray(np.nextafter(x, np.inf))


def shortened(x: Any) -> Floats:
    """Round to 8 bits: a float32 that prints in full, and is unlikely to lie on a threshold."""
    fraction, exponent = np.frexp(np.clip(x, -LARGEST / 2, LARGEST / 2))
    return as_float32(np.ldexp(np.round(fraction * 256) / 256, exponent))


def float32_at_most(x: Any) -> Floats:
    near = np.asarray(x).astype(np.float32)
    return np.where(near > x, np.nextafter(near, np.float32(-np.inf)), near).astype(np.float64)


def float32_above(x: Any) -> Floats:
    return -float32_at_most(-above(x))


def beside(cut: Any) -> Floats:
    """Along a new last axis: the float32s on either side of a cut, and then the doubles."""
    return np.stack([float32_at_most(cut), float32_above(cut), cut, above(cut)], axis=-1)


def bisect(holds: Callable[[Floats], Flags], low: Floats, high: Floats) -> Floats:
    """Find doubles at which `holds` is true, and false at the next double.

    It must be true at `low` and false at `high`.
    """

    def doubles(ranks: Any) -> Floats:
        return np.asarray(np.copysign(abs(ranks).view(np.float64), ranks))

    start, end = (np.where(x < 0, -1, 1) * abs(x).view(np.int64) for x in (low, high))
    while (start + 1 < end).any():
        middle = (start >> 1) + (end >> 1) + (start & end & 1)
        is_true = holds(doubles(middle))
        start, end = np.where(is_true, middle, start), np.where(is_true, end, middle)
    return doubles(start)


class MemberTree:
    """One tree of an ensemble, with the steps that the ensemble applies to its inputs."""

    def __init__(self, ensemble: Ensemble, index: int) -> None:
        self.index = index
        self.tree: FloatTree = ensemble.trees[index]
        self.ensemble = replace(ensemble, trees=(), parameters={})
        self.inner = self.tree.inner
        self.scale = self.tree.scale * ensemble.slope

    def goes_left(self, nodes: Any, x: Floats) -> Flags:
        columns = np.broadcast_to(self.tree.column[nodes], x.shape)
        return self.tree.goes_left(nodes, self.ensemble.seen(x, columns))

    def leaves(self, rows: Floats) -> Indices:
        return self.tree.leaves(self.ensemble.seen(rows))

    @cached_property
    def cut(self) -> Floats:
        """For each split, the greatest input that is below its threshold; -inf if there is none."""
        tree, cut = self.tree, np.full(len(self.tree.left), -np.inf)
        limits = tree.threshold
        if tree.strict is not None:
            limits = np.where(tree.strict, below(limits), limits)
        cut[self.inner] = self._last_inputs(tree.column[self.inner], limits[self.inner])
        return cut

    @cached_property
    def missing_left(self) -> Flags:
        """For each split, whether NaN goes left. A step may have filled it in first."""
        sides = np.zeros(len(self.tree.left), bool)
        sides[self.inner] = self.goes_left(self.inner, np.full(len(self.inner), np.nan))
        return sides

    @cached_property
    def more_cuts(self) -> dict[int, Floats]:
        """For each split that one cut cannot describe, the inputs at which its side can change.

        Those are the splits by levels, and those that take some number for a missing value.
        """
        tree = self.tree
        points: dict[int, list[float]] = {}
        for node, levels in tree.levels.items():
            shifts = (0,) if levels.code == "exact" else (-1, 0, 1)
            points[node] = [level + k for level in levels.left | levels.right for k in shifts]
        if tree.zero_is_missing is not None:
            points |= {node: [0.0] for node in np.flatnonzero(tree.zero_is_missing).tolist()}
        for step in self.ensemble.steps:
            if step.kind == "blank" and step.operand is not None:
                for node in self.inner.tolist():
                    points.setdefault(node, []).append(step.operand[tree.column[node]])
        if not points:
            return {}
        counts = [2 * len(each) for each in points.values()]
        listed = np.array([point for each in points.values() for point in each])
        limits = np.column_stack([below(listed), listed]).ravel()
        cuts = self._last_inputs(np.repeat(tree.column[list(points)], counts), limits)
        return dict(zip(points, np.split(cuts, np.cumsum(counts)[:-1]), strict=True))

    def _last_inputs(self, columns: Indices, limits: Floats) -> Floats:
        """For each limit, the greatest input that the steps map to at most that limit."""
        steps = tuple(step for step in self.ensemble.steps if step.kind != "blank")
        seen = replace(self.ensemble, steps=steps).seen

        def holds(x: Floats, which: Any = slice(None)) -> Flags:
            return np.asarray(seen(x, columns[which]) <= limits[which])

        ends = np.full(len(limits), LARGEST)
        found = np.where(holds(ends), LARGEST, np.where(holds(-ends), np.nan, -np.inf))
        halfway = (float32_at_most(limits) + float32_above(limits)) / 2
        for guess in (limits, halfway, below(halfway)):
            is_right = np.isnan(found) & holds(guess) & ~holds(above(guess))
            found[is_right] = guess[is_right]
        rest = np.flatnonzero(np.isnan(found))
        found[rest] = bisect(lambda x: holds(x, rest), -ends[rest], ends[rest])
        return found
