"""Float estimates of ΔR on each node's own scale, with proved bounds (spec/fast-search.md).

A GainEstimate is for one output at one layer. `scan` takes lines of rows, and estimates the cuts at
the positions `at`. Where `present` is given, only the rows that it flags count.
For a cut that leaves one side empty, the result is finite but meaningless.
"""

from abc import ABC, abstractmethod
from fractions import Fraction
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from refcart.cart.criteria.classification import x_ln_x
from refcart.cart.criteria.regression import SquaredError
from refcart.cart.fast.cut_positions import CutPositions
from refcart.cart.fast.layers import Layer
from refcart.cart.fast.rounding import even_weights
from refcart.cart.fast.segments import Array, Flags, Indices, Segments

_HALF_INTEGER = 2**31


class GainEstimate(ABC):
    """`y` and `weights` are in the order of the layer's rows; `even` says the weights are equal."""

    def __init__(self, layer: Layer, criterion: Any, y: Array, weights: Array, even: bool) -> None:
        self.layer = layer
        self.nodes = layer.nodes
        self.criterion = criterion
        self.y = y
        self.weights = weights
        self.even = even

    def error(self, outputs: int) -> Array:
        """For each node, the most by which an estimate can be wrong [fast.bound]."""
        classes = len(getattr(self.criterion, "classes", ()))
        slope: int = self.criterion.estimate_slope
        return slope * (self.nodes.sizes + (classes + outputs + 3.0))

    @abstractmethod
    def scan(self, order: Indices, present: Flags | None, at: CutPositions) -> Array: ...

    @cached_property
    def _sides(self) -> tuple[Array, Array]:
        """The rows on the left of each cut, and on its right (but at least 1)."""
        left = self.nodes.position + 1.0
        return left, np.maximum(self.nodes.spread(self.nodes.sizes) - left, 1)


class SumsEstimate(GainEstimate):
    """For a criterion that needs only a few sums over each side, which run along the first axis."""

    def amounts(self) -> list[Array]:
        """What each row adds to each sum."""
        if self.criterion.task == "regression":
            return self._weights_and_products()
        return [self.weights * (self.y == k) for k in self.criterion.classes]

    def _weights_and_products(self) -> list[Array]:
        return [self.weights, (self.weights * self.y).astype(np.int64)]

    def gain(self, left: Array, right: Array) -> Array:
        gain: Array = self.criterion.estimate_gain(left, right)
        return gain

    @cached_property
    def _amounts_by_row(self) -> Array:
        return np.stack([self.layer.by_row(amount) for amount in self.amounts()])

    def amounts_of(self, rows: Indices) -> Array:
        return self._amounts_by_row.take(rows, axis=1)

    def scan(self, order: Indices, present: Flags | None, at: CutPositions) -> Array:
        amounts = self.amounts_of(order)
        if present is not None:
            amounts *= present
        running = self.nodes.running(amounts)
        whole = self.nodes.spread(running.take(self.nodes.ends - 1, axis=-1))
        left = at.of_lines(running).astype(np.float64)
        return self.gain(left, at.of_lines(whole) - left)

    def of_parts(self, flags: Array, counts: Indices) -> Array:
        """Each node's gain from sending right the rows that a line of `flags` marks.

        `counts` says how many rows that is.
        """
        amounts, whole = self._in_layer
        right = np.empty((len(amounts), *counts.shape))
        for own, into in zip(amounts, right, strict=True):
            if self.even and own is self.weights:
                into[:] = counts * own.take(self.nodes.starts)
            else:
                into[:] = self.nodes.sums(flags * own)
        return self.gain(whole[:, None] - right, right)

    @cached_property
    def _in_layer(self) -> tuple[list[Array], Array]:
        amounts = self.amounts()
        return amounts, np.array(list(map(self.nodes.sums, amounts)), dtype=np.float64)


class SquaredErrorEstimate(SumsEstimate):
    """With equal weights, one running sum gives the gain [fast.squares]."""

    times: ClassVar[int] = 1

    def scan(self, order: Indices, present: Flags | None, at: CutPositions) -> Array:
        if present is not None:
            return super().scan(order, present, at)
        if not self.even:
            return self._weighted_scan(order, at)
        centred, factor = self._centred
        gain = at.of_lines(centred.take(order).cumsum(axis=-1)).astype(np.float64)
        gain *= gain
        gain *= at.of_positions(factor)
        return gain

    def _weighted_scan(self, order: Indices, at: CutPositions) -> Array:
        """The general scan's arithmetic, with what all lines share worked out only once."""
        sides = []
        for by_row, before, whole in self._weighted_plan[0]:
            running = at.of_lines(by_row.take(order).cumsum(axis=-1))
            running -= at.of_positions(before)
            sides += [left := running.astype(np.float64), at.of_positions(whole) - left]
        left_weight, right_weight, gain, right = sides
        gain *= gain
        gain /= left_weight
        right *= right
        right /= np.maximum(right_weight, 1, out=right_weight)
        gain += right
        gain -= at.of_positions(self._weighted_plan[1])
        gain *= self.times
        return gain

    @cached_property
    def _weighted_plan(self) -> tuple[list[tuple[Array, Array, Array]], Array]:
        """Each sum's amounts, its total before each node and in it; and each node's own score."""
        nodes, sums = self.nodes, self.nodes.sums(self.amounts_of(self.layer.rows))
        before, whole = sums.cumsum(axis=1) - sums, sums.astype(np.float64)
        plan = zip(self._amounts_by_row, nodes.spread(before), nodes.spread(whole), strict=True)
        return list(plan), nodes.spread(whole[1] * whole[1] / whole[0])

    @cached_property
    def _centred(self) -> tuple[Array, Array]:
        """Amounts that sum to 0 in each node, and what turns a squared running sum into ΔR."""
        nodes, (weights, amounts) = self.nodes, self.amounts()
        mean, rest = np.divmod(nodes.sums(amounts), nodes.sizes)
        amounts -= nodes.spread(mean) + (nodes.position < nodes.spread(rest))
        left, right = self._sides
        return self.layer.by_row(amounts), self.times * (left + right) / (left * right * weights)


class TwoClassGiniEstimate(SquaredErrorEstimate):
    """Of two classes, Gini is twice the squared error of the class's index."""

    times = 2

    def amounts(self) -> list[Array]:
        return self._weights_and_products()

    def gain(self, left: Array, right: Array) -> Array:
        return 2 * SquaredError(Fraction(1)).estimate_gain(left, right)


class _CountingEstimate(SumsEstimate):
    """With equal weights, a scan's cost does not grow with the number of classes.

    The score is made of Σ f(count) over the classes, and passing a row changes only its own
    class's term. That change depends only on how many of its class came before it in its node.
    """

    @cached_property
    def _groups(self) -> tuple[Array, Segments, Indices]:
        """Each row's class; the rows grouped by class and node; and each sorted row's node."""
        y = self.y.astype(np.min_scalar_type(len(self.criterion.classes)))
        by_class = y.argsort(kind="stable")
        owner = self.nodes.owner.take(by_class)
        return self.layer.by_row(y), Segments.of_runs(y.take(by_class), owner), owner

    @cached_property
    def _counts(self) -> tuple[Indices, Indices]:
        """In the order of `_groups`: the rows of each row's class before it, and after it."""
        groups = self._groups[1]
        return groups.position, groups.spread(groups.sizes - 1) - groups.position

    def _running(self, order: Indices, *changes: Array) -> list[Array]:
        """The running sums along each line of changes that are in the order of `_groups`."""
        indices = self._groups[0].take(order).argsort(axis=-1, kind="stable")
        indices += np.arange(0, order.size, order.shape[1])[:, None]
        steps = np.empty((len(changes), *order.shape), dtype=np.int64)
        for into, change in zip(steps, changes, strict=True):
            into.ravel()[indices] = change
        return list(steps.cumsum(axis=-1, out=steps))


class GiniEstimate(_CountingEstimate):
    """[fast.squares]"""

    def scan(self, order: Indices, present: Flags | None, at: CutPositions) -> Array:
        if present is not None or not self.even:
            return super().scan(order, present, at)
        changes, *by_position = self._plan
        earlier, through, per_left, per_right, whole = map(at.of_positions, by_position)
        sums = list(map(at.of_lines, self._running(order, *changes)))
        left, passed = sums if len(sums) == 2 else (sums[0] >> 32, sums[0] & (2**32 - 1))
        left -= earlier
        gain: Array = left * per_left
        gain += np.subtract(through, passed, out=passed) * per_right
        gain -= whole
        return gain

    @cached_property
    def _plan(self) -> tuple[Any, ...]:
        nodes, (left, right) = self.nodes, self._sides
        changes = [2 * count.astype(np.int64) + 1 for count in self._counts]
        squares = np.zeros(len(nodes), dtype=np.int64)
        np.add.at(squares, self._groups[2], changes[0])
        through = squares.cumsum()
        if (
            through[-1] < _HALF_INTEGER
        ):  # Both running sums end there, so one integer holds the two.
            changes = [(changes[0] << 32) + changes[1]]
        whole = nodes.spread(squares / nodes.sizes) * self.weights
        edges = nodes.spread(through - squares), nodes.spread(through)
        return changes, *edges, self.weights / left, self.weights / right, whole


class EntropyEstimate(_CountingEstimate):
    """[fast.logarithms]"""

    def scan(self, order: Indices, present: Flags | None, at: CutPositions) -> Array:
        if present is not None or not self.even:
            return super().scan(order, present, at)
        change, of_sizes = self._plan
        gain: Array = at.of_lines(*self._running(order, change)) + at.of_positions(of_sizes)
        return gain

    @cached_property
    def _plan(self) -> tuple[Array, Array]:
        nodes, (before, after), (left, right) = self.nodes, self._counts, self._sides
        weight = even_weights(nodes).take(self._groups[2])
        table = x_ln_x(np.arange(nodes.sizes.max() + 1.0))

        def term(count: Indices) -> Array:
            return np.asarray(weight * table.take(count), dtype=np.int64)

        change = term(before + 1) - term(before) + term(after) - term(after + 1)
        return change, (x_ln_x(left + right) - x_ln_x(left) - x_ln_x(right)) * self.weights
