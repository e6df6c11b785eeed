"""The best subsets under `misclassification` and `absolute_error` [split.value-pairs].

Once the two children's values are fixed, each member has a loss on the left and one on the right,
and the losses add up. Arrays of losses have a row for each member and a column for each such pair.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from refcart import limits
from refcart.cart.criteria.base import Tally
from refcart.cart.growing.tight_sides import TooMuchWorkError
from refcart.cart.sample import Sample

Losses: TypeAlias = NDArray[Any]

_BLOCK = 2**18
_FIRST_RANGES = 16
_TRIED_PAIRS = 8
_MOST_DOUBLES = 2**24
_MOST_STEPS = 2**31
_EXACT_STEP = 500
"""How many steps in doubles take as long as one in Python's integers, which must also be stored."""


def has_value_pairs(sample: Sample) -> bool:
    return len(sample.criteria) == 1 and sample.criterion_class.form in ("least_loss", "medians")


def best_masks(sample: Sample, members: Sequence[Tally], rows: int, weight: int) -> list[int]:
    """The masks of the best left sides, where each side needs `rows` and `weight`.

    It returns at most one more than is ever listed.
    """
    sides = _Sides(members, max(rows, 1), weight)
    if not sides.can_be_filled:
        return []
    if sample.criterion_class.form == "medians":
        left, right = _Medians(sample, members, sides).exact_losses()
    else:
        losses = np.array(list(map(sample.criteria[0].expected_losses, members)), dtype=object)
        sides.spend(losses.shape[1] ** 2 * _EXACT_STEP)
        left, right = (losses[:, k.ravel()] for k in np.indices((losses.shape[1],) * 2))
    return list(islice(sides.masks(left, right), limits.TIED_SUBSETS + 1))


class _Sides:
    """Deals the members out in turn. A *state* is the rows and weight that each side still needs.

    The first member goes left.
    """

    def __init__(self, members: Sequence[Tally], rows: int, weight: int) -> None:
        self._sizes = [(each.n, each.weight) for each in members]
        self._states = [[_after((rows, weight, rows, weight), self._sizes[0])[0]]]
        self._moves: list[tuple[NDArray[np.intp], NDArray[np.intp]]] = []
        self._count = self._steps = 0
        for size in self._sizes[1:]:
            lefts, rights = zip(*(_after(state, size) for state in self._states[-1]), strict=True)
            indices = {state: k for k, state in enumerate(sorted({*lefts, *rights}))}
            reached = np.array([indices[state] for state in (*lefts, *rights)])
            order = reached.argsort()
            self._moves.append((order, reached[order].searchsorted(np.arange(len(indices)))))
            self._states.append(list(indices))
            self._count += len(indices)
            if self._count > limits.SUBSET_STATES:
                raise TooMuchWorkError
        self.can_be_filled = not any(self._states[-1][0])

    def spend(self, pairs: int) -> None:
        self._steps += pairs * self._count
        if self._steps > _MOST_STEPS:
            raise TooMuchWorkError

    def _layers(self, left: Losses, right: Losses) -> Iterator[Losses]:
        """After each member, the least loss in each state."""
        least = left[:1]
        yield least
        for k, (order, starts) in enumerate(self._moves, 1):
            either = np.concatenate([least + left[k], least + right[k]])
            yield (least := np.minimum.reduceat(either[order], starts))

    def least(self, left: Losses, right: Losses) -> Losses:
        """The least loss of an admissible split, for each pair."""
        self.spend(left.shape[1])
        for layer in self._layers(left, right):
            least = layer[0]
        return np.asarray(least)

    def masks(self, left: Losses, right: Losses) -> Iterator[int]:
        """The left sides that have the least loss of all, rising."""
        layers = list(self._layers(left, right))
        best = layers[-1][0].min()
        waiting = [(len(layers) - 1, 1, (0, 0, 0, 0), 0 * layers[-1][0])]
        while waiting:
            bit, mask, taken, loss = waiting.pop()
            states = enumerate(self._states[bit])
            filled = [k for k, needs in states if all(map(int.__le__, needs, taken))]
            if not (layers[bit][filled] + loss == best).any():
                continue
            if not bit:
                yield mask
                continue
            (a, b, c, d), (n, w) = taken, self._sizes[bit]
            waiting.append((bit - 1, mask | 1 << bit, (a + n, b + w, c, d), loss + left[bit]))
            waiting.append((bit - 1, mask, (a, b, c + n, d + w), loss + right[bit]))


def _after(state: tuple[int, ...], size: tuple[int, int]) -> tuple[tuple[int, ...], ...]:
    """The state once a member has gone left, and once it has gone right."""
    (a, b, c, d), (n, w) = state, size
    return (max(a - n, 0), max(b - w, 0), c, d), (a, b, max(c - n, 0), max(d - w, 0))


class _Medians:
    """Rules out ranges of pairs of targets, by a bound on their loss in doubles."""

    def __init__(self, sample: Sample, members: Sequence[Tally], sides: _Sides) -> None:
        self._sides = sides
        self._weights = [each.sums[0] for each in members]
        self._targets = sorted({y for own in self._weights for y in own})
        if len(members) * len(self._targets) > _MOST_DOUBLES:
            raise TooMuchWorkError
        indices = {y: k for k, y in enumerate(self._targets)}
        self._medians = np.array([[indices[sample.criteria[0].medians(m)[0]]] for m in members])
        shares, total = np.zeros((len(members), len(indices))), sum(m.weight for m in members)
        for row, own in zip(shares, self._weights, strict=True):
            row[list(map(indices.__getitem__, own))] = [weight / total for weight in own.values()]
        spread = self._targets[-1] - self._targets[0]
        gaps = np.array([(b - a) / spread for a, b in pairwise(self._targets)])
        self._losses = _from_below(shares, gaps) + _from_below(shares[:, ::-1], gaps[::-1])[:, ::-1]
        self._margin = 1 + (len(indices) + len(members) + 4) * 2.0**-50
        self._best = math.inf

    def exact_losses(self) -> tuple[Losses, Losses]:
        """The losses on the left and on the right, for some pairs of values that hold the best."""
        count = len(self._targets)
        width = 1 << ((count - 1) // _FIRST_RANGES).bit_length()
        pairs = self._kept(np.indices((_FIRST_RANGES,) * 2).reshape(2, -1) * width, width)
        while width := width // 2:
            quarters = np.indices((2, 2)).reshape(2, 1, 4) * width
            pairs = self._kept((pairs[:, :, None] + quarters).reshape(2, -1), width)
        self._sides.spend(pairs.shape[1] * _EXACT_STEP)
        used, which = np.unique(pairs.ravel(), return_inverse=True)
        values = [self._targets[k] for k in used.tolist()]
        rows = [
            [sum(w * abs(y - v) for y, w in own.items()) for v in values] for own in self._weights
        ]
        left, right = np.split(np.array(rows, dtype=object)[:, which], 2, axis=1)
        return left, right

    def _kept(self, firsts: NDArray[np.intp], width: int) -> NDArray[np.intp]:
        """Of the pairs of ranges that begin at `firsts`, those that may hold a best pair."""
        firsts = firsts[:, firsts.max(axis=0) < len(self._targets)]
        step, bounds = max(_BLOCK // len(self._weights), 1), []
        for block in np.split(firsts, range(step, firsts.shape[1], step), axis=1):
            bounds.append(self._sides.least(*(self._least_within(own, width) for own in block)))
        lowest = np.concatenate(bounds)
        middles = firsts[:, lowest.argsort()[:_TRIED_PAIRS]] + width // 2
        tried = self._sides.least(*(self._losses.take(own, 1, mode="clip") for own in middles))
        self._best = min(self._best, tried.min())
        return firsts[:, lowest <= self._best * self._margin + 2.0**-1000]

    def _least_within(self, firsts: NDArray[np.intp], width: int) -> Losses:
        """A member's loss is convex, so it is least at the target nearest to its median."""
        nearest = np.clip(self._medians, firsts, firsts + width - 1)
        return np.take_along_axis(self._losses, nearest, axis=1)


def _from_below(shares: Losses, gaps: Losses) -> Losses:
    """At each target, the loss of the rows below it. Nothing is subtracted, so nothing cancels."""
    losses = np.zeros(shares.shape)
    np.cumsum(shares.cumsum(axis=1)[:, :-1] * gaps, axis=1, out=losses[:, 1:])
    return losses
