"""Absolute error at every cut, in O(n log n).

A set's loss is the sum of w·y over its upper half by weight, less that over its lower half. So
a split's gain needs only the lower halves: of each side, and of the whole [fast.medians].
"""

from functools import cached_property
from typing import Any

import numpy as np

from refcart.cart.fast.cut_positions import CutPositions
from refcart.cart.fast.estimates import GainEstimate
from refcart.cart.fast.segments import Array, Flags, Indices, Segments, sums_before


class AbsoluteErrorEstimate(GainEstimate):
    @cached_property
    def _by_row(self) -> list[Array]:
        products = (self.weights * self.y).astype(np.int64)
        arrays = ranks_within(self.nodes, self.y), self.y, self.weights, products
        return [self.layer.by_row(array) for array in arrays]

    def scan(self, order: Indices, present: Flags | None, at: CutPositions) -> Array:
        ranks, y, weights, products = (array.take(order.ravel()) for array in self._by_row)
        rows: tuple[Any, ...] = ranks, y, weights, products
        if present is None and self.even:
            rows = ranks, y * weights, None, products
        elif present is not None:
            weights *= present.ravel()
            products *= present.ravel()
        nodes = Segments(np.tile(self.nodes.sizes, len(order)))
        indices = at.of_lines(np.arange(order.size).reshape(order.shape))
        owner, cuts = nodes.owner.take(indices.ravel()), indices.ravel() + 1
        return gains(nodes, owner, cuts, *rows).reshape(indices.shape)


def ranks_within(nodes: Segments, y: Array) -> Indices:
    """Each row's rank by `y` within its node, from 0, with ties broken."""
    order = y.argsort()
    ranks = np.empty(nodes.total, dtype=np.intp)
    ranks[order.take(nodes.owner.take(order).argsort(kind="stable"))] = nodes.position
    return ranks


def gains(nodes: Segments, owner: Indices, cuts: Indices, *rows: Any) -> Array:
    """The loss saved by cutting each node in `owner` before the index in `cuts`.

    `rows` are the ranks, targets, weights and products w·y. Integers give exact gains.
    Weights of None are equal within a node, and are then a factor of its targets.
    """
    starts = np.concatenate([nodes.starts.take(owner), cuts, nodes.starts])
    ends = np.concatenate([cuts, nodes.ends.take(owner), nodes.ends])
    left, right, whole = np.split(_lower_halves(starts, ends, *rows), [len(cuts), 2 * len(cuts)])
    gain: Array = left + right - whole.take(owner)
    return gain


def _lower_halves(
    starts: Indices, ends: Indices, ranks: Indices, y: Array, weights: Array | None, products: Array
) -> Array:
    """Twice the sum of w·y over the lower half of each range of rows.

    All ranges close in on their medians together, one bit of the rank at a time. After each bit
    the rows without it are moved to the front, so that what is left of a range stays a range.
    """
    edges = np.stack([starts, ends])
    wanted = _sums_between(weights, edges)
    taken, source = np.zeros(len(starts), dtype=products.dtype), np.arange(len(ranks))
    for bit in reversed(range(int(ranks.max()).bit_length())):
        is_low = ranks & (1 << bit) == 0
        low = is_low.nonzero()[0]
        order = np.concatenate([low, (~is_low).nonzero()[0]])
        ranks, source = ranks.take(order), source.take(order)
        low_edges, low = sums_before(is_low.astype(np.intp)).take(edges), source[: len(low)]
        weight = _sums_between(weights if weights is None else weights.take(low), low_edges)
        weight += weight
        higher = wanted > weight
        weight *= higher
        wanted -= weight
        passed = _sums_between(products.take(low), low_edges)
        passed *= higher
        taken += passed
        # A range that goes higher moves to its rows with the bit, which follow all those without.
        edges -= low_edges
        edges -= low_edges
        edges += len(low)
        edges *= higher
        edges += low_edges
    halves: Array = 2 * taken + wanted * y.take(source.take(edges[0], mode="clip"))
    return halves


def _sums_between(values: Array | None, edges: Indices) -> Array:
    """None stands for all ones."""
    starts, ends = edges if values is None else sums_before(values).take(edges)
    sums: Array = ends - starts
    return sums
