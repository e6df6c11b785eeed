"""The search for the best subsets under limits on the children [split.tight-sides].

A side is a point: its rows, its weight, and its sum (of w·y, or of one class's weight). It is
*tight* if it misses a limit once its largest member is taken away. What is left is its *core*.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np

from refcart import limits
from refcart.cart.criteria.base import Tally
from refcart.cart.sample import Sample

Point: TypeAlias = tuple[int, int, int]

_EMPTY: Point = (0, 0, 0)
_ROWS, _WEIGHT, _SUM = range(3)
# NumPy fills about this many entries of a table in the time that one point takes.
_ENTRIES_PER_POINT = 32


class TooMuchWorkError(Exception):
    """There are too many cores, as under a limit on weight where all weights differ."""


class _Cores(NamedTuple):
    """What the search for one limit keeps."""

    order: list[int]
    """The members' bits, smallest member first."""
    has: Callable[[int, Point], bool]
    """Whether this point is that of a kept core among the first i members."""
    sides: Iterable[Point]


class TightSearch:
    def __init__(
        self, sample: Sample, members: Sequence[Tally], whole: Tally, most_work: int
    ) -> None:
        self._work_left = most_work
        self._whole = whole
        self._summed = next((k for k, own in enumerate(whole.sums) if own), 0)
        rows, weight = sample.least_child[0], math.ceil(sample.least_child[1])
        positive = sample.criterion_class.needs_positive_target
        positive = positive and not all(each.sums[0] for each in members)
        self._by_size = not positive and all(
            each.weight * whole.n == whole.weight * each.n for each in members
        )
        if self._by_size:
            rows, weight = max(rows, -(-weight * whole.n // whole.weight)), 0
        self._least: Point = (rows if rows > 1 else 0, weight, int(positive))
        """What each side needs, or 0."""
        self._members = list(map(self.point, members))
        self._total = self.point(whole)
        self._cores: list[_Cores] = []

    def point(self, side: Tally) -> Point:
        """Rows are not counted unless they are limited, so that more sides share a point."""
        return side.n if self._least[_ROWS] else 0, side.weight, side.sums[self._summed]

    def tally(self, point: Point) -> Tally:
        rows, weight, own = point
        sums = [weight - own if each else 0 for each in self._whole.sums]
        sums[self._summed] = own
        return Tally(rows, weight, tuple(sums))

    def corners(self, cuts: Iterable[Point]) -> list[Point]:
        """Of these cuts and the admissible tight sides, the points that may be the best."""
        search = self._cores_by_size if self._by_size else self._cores_by_hull
        self._cores = [search(limit) for limit, least in enumerate(self._least) if least]
        sides = {side for cores in self._cores for side in cores.sides}
        return _corners({*cuts, *filter(self._admits, sides)})

    def masks(self, points: set[Point]) -> set[int]:
        """The tight sides at these `corners`; of many, at least the first in the order of ties."""
        return {mask for cores in self._cores for mask in self._traced(cores, points)}

    def first_admissible(self) -> list[int]:
        """The least mask of an admissible left side, if there is one."""
        layers, totals = [[self._members[0]]], list(accumulate(self._members, _plus))
        for member, total in zip(self._members[1:], totals[1:], strict=True):
            points = [*layers[-1], *(_plus(point, member) for point in layers[-1])]
            layers.append(list({self._state(point, total): point for point in points}.values()))
            self._spend(len(points))
        if not any(map(self._admits, layers.pop())):
            return []
        mask, taken = 1, _EMPTY
        for bit in range(len(layers), 0, -1):
            if not any(self._admits(_plus(point, taken)) for point in layers[bit - 1]):
                mask, taken = mask | 1 << bit, _plus(taken, self._members[bit])
        return [mask]

    def _admits(self, side: Point) -> bool:
        return 0 < side[_WEIGHT] < self._total[_WEIGHT] and all(
            least <= own <= total - least
            for own, total, least in zip(side, self._total, self._least, strict=True)
            if least
        )

    def _state(self, side: Point, total: Point) -> tuple[int | bool, ...]:
        """How near a side and the rest of `total` are to each limit. This decides admissibility."""
        (n, w, s), (rows, weight, positive) = side, self._least
        weight = max(weight, 1)  # No side may be empty.
        signs = (s > 0, s < total[_SUM]) if positive else ()
        rest = min(total[_ROWS] - n, rows), min(total[_WEIGHT] - w, weight)
        return min(n, rows), min(w, weight), *rest, *signs

    def _spend(self, points: int) -> None:
        self._work_left -= points
        if self._work_left < 0:
            raise TooMuchWorkError

    def _rising(self, limit: int) -> list[int]:
        return sorted(range(len(self._members)), key=lambda bit: self._members[bit][limit])

    def _cores_by_hull(self, limit: int) -> _Cores:
        """Of the cores in each state, keep the corners of their convex hull."""
        order, layers, sides, total = self._rising(limit), [{_EMPTY}], set[Point](), _EMPTY
        for member in map(self._members.__getitem__, order):
            grown, total = [_plus(core, member) for core in layers[-1]], _plus(total, member)
            self._spend(len(grown))
            sides.update(grown)
            if not (cores := [each for each in grown if each[limit] < self._least[limit]]):
                layers.append(layers[-1])
                continue
            by_state = defaultdict(set)
            for core in (*layers[-1], *cores):
                by_state[self._state(core, total)].add(core)
            layers.append({core for alike in by_state.values() for core in _corners(alike)})
        return _Cores(order, lambda i, point: point in layers[i], sides)

    def _cores_by_size(self, limit: int) -> _Cores:
        """Where size gives the weight, the corners are the greatest and least sum of each size."""
        order, least, (rows, weight, _) = self._rising(limit), self._least[limit], self._total
        least = min(least, rows)
        self._spend(len(order) * least // _ENTRIES_PER_POINT)
        bound = sum(abs(member[_SUM]) for member in self._members)
        kind = np.int64 if bound < 2**59 else object
        # Row 0 has the greatest sums and row 1 the least, negated. No sum is as low as the filler.
        sides = np.full((2, least + self._members[order[-1]][_ROWS]), -4 * bound - 1, dtype=kind)
        layers = [sides[:, :least].copy()]
        layers[0][:, 0] = 0
        for n, _, own in map(self._members.__getitem__, order):
            grown, cores = layers[-1] + np.array([[own], [-own]], dtype=kind), layers[-1].copy()
            np.maximum(sides[:, n : n + least], grown, out=sides[:, n : n + least])
            np.maximum(cores[:, n:], grown[:, : max(least - n, 0)], out=cores[:, n:])
            layers.append(cores)

        def has(i: int, point: Point) -> bool:
            n, _, own = point
            return 0 <= n < least and own in (layers[i].item(0, n), -layers[i].item(1, n))

        sizes = np.flatnonzero(sides[0] >= -bound).tolist()
        ends = [(n, own) for n in sizes for own in (sides.item(0, n), -sides.item(1, n))]
        return _Cores(order, has, [(n, n * weight // rows, own) for n, own in ends])

    def _traced(self, cores: _Cores, ends: set[Point]) -> set[int]:
        """Take members off the sides at `ends`, largest first, for as long as a core is left."""
        reached: dict[Point, set[int]] = {}
        for i, bit in reversed(list(enumerate(cores.order))):
            earlier = {point: masks for point, masks in reached.items() if cores.has(i, point)}
            for point, masks in (*reached.items(), *((end, {0}) for end in ends)):
                if cores.has(i, rest := _minus(point, self._members[bit])):
                    more = {mask | 1 << bit for mask in masks}
                    earlier[rest] = _extremes(more | earlier.get(rest, set()))
            reached = earlier
        return reached.get(_EMPTY, set())


def _extremes(masks: set[int]) -> set[int]:
    """The masks that may be listed first: the least as left sides, the greatest as right sides."""
    most = limits.TIED_SUBSETS + 1
    if len(masks) <= most:
        return masks
    odd, even = (sorted(mask for mask in masks if mask & 1 == bit) for bit in (1, 0))
    return {*odd[:most], *even[:most], *even[-most:]}


def _corners(points: set[Point]) -> list[Point]:
    """The points whose weight and sum are a corner of the convex hull of them all."""
    if len(points) <= 2:
        return list(points)
    rising, corners = sorted({point[1:] for point in points}), set()
    for line in (rising, rising[::-1]):
        chain: list[tuple[int, int]] = []
        for x, y in line:
            while len(chain) > 1:
                (a, b), (c, d) = chain[-2:]
                if (c - a) * (y - b) > (d - b) * (x - a):
                    break
                chain.pop()
            chain.append((x, y))
        corners.update(chain)
    return [point for point in points if point[1:] in corners]


def _plus(a: Point, b: Point) -> Point:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def _minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]
