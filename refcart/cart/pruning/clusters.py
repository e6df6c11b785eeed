"""The groups of splits that pruning cuts together, weakest first [prune.weakest-link].

Correct rounding keeps order. So strengths are compared as their nearest doubles, and are made
exactly only where those are equal.
"""

import heapq
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from refcart.cart.ratios import Ratios
from refcart.exact import Exact, nearest_double

_Shape: TypeAlias = Sequence[tuple[int, int] | None]


class Cluster:
    """The split of `node`, and those below it that are pruned with it."""

    __slots__ = ("_decrease", "_decreases", "_index", "node", "splits")

    def __init__(self, node: int, decreases: Sequence[Exact], index: int) -> None:
        self.node = node
        self.splits = 1
        self._decreases, self._index = decreases, index
        self._decrease: Exact | None = None

    @property
    def decrease(self) -> Exact:
        """The risk that pruning them adds."""
        if self._decrease is None:
            self._decrease = self._decreases[self._index]
        return self._decrease

    @property
    def strength(self) -> Exact:
        return self.decrease if self.splits == 1 else self.decrease / self.splits

    def absorb(self, other: "Cluster") -> None:
        self._decrease = self.decrease + other.decrease
        self.splits += other.splits

    def __lt__(self, other: "Cluster") -> bool:
        """The stronger comes first in a heap."""
        return self.strength > other.strength


_Entry: TypeAlias = tuple[float, Cluster]
"""A heap entry: the cluster's strength as a double, negated, and then the cluster."""


def clusters_by_step(
    shape: _Shape, order: Sequence[int], risks: Sequence[Exact]
) -> list[list[Cluster]]:
    """The clusters that each step prunes. `order` has every node before its children.

    The first step prunes those that gain nothing, if there are any [prune.first-tree].
    """
    steps: list[list[Cluster]] = [[]]
    last = 0.0
    for rounded, cluster in sorted(_clusters(shape, order, risks), reverse=True):
        if rounded < last or (rounded == last and cluster.strength > _alpha(steps)):
            steps.append([])
            last = rounded
        steps[-1].append(cluster)
    return steps


def _alpha(steps: list[list[Cluster]]) -> Exact | int:
    """The α of the last step so far."""
    return steps[-1][0].strength if len(steps) > 1 else 0


def _clusters(shape: _Shape, order: Sequence[int], risks: Sequence[Exact]) -> list[_Entry]:
    """From the leaves up, merge each split with those below it whose links are no weaker."""
    inner = [node for node in reversed(order) if shape[node]]
    children = [pair for node in inner if (pair := shape[node])]
    decreases, doubles = _decreases(risks, inner, children)
    found: dict[int, _Entry] = {}
    # A cluster is stronger than all those under it, so only the nearest need to be in its heap.
    below: dict[int, list[_Entry]] = {}
    for index, (node, pair) in enumerate(zip(inner, children, strict=True)):
        cluster = Cluster(node, decreases, index)
        entry, heap = (-doubles[index], cluster), [found[each] for each in pair if each in found]
        heap.sort()
        while heap and not entry < heap[0]:
            taken = found.pop(heapq.heappop(heap)[1].node)[1]
            cluster.absorb(taken)
            entry, heap = (
                (-nearest_double(cluster.strength), cluster),
                _merged(heap, below.pop(taken.node)),
            )
        found[node], below[node] = entry, heap
    return list(found.values())


def _merged(heap: list[_Entry], other: list[_Entry]) -> list[_Entry]:
    if len(other) > len(heap):
        heap, other = other, heap
    for entry in other:
        heapq.heappush(heap, entry)
    return heap


def _decreases(
    risks: Sequence[Exact], inner: list[int], children: list[tuple[int, int]]
) -> tuple[Sequence[Exact], list[float]]:
    """What each of these splits gains, and the nearest double to that."""
    if isinstance(risks, Ratios) and inner:
        left, right = np.transpose(children)
        ratios = risks.take(inner) - risks.take(left) - risks.take(right)
        if not np.isnan(doubles := ratios.doubles()).any():
            return ratios, doubles.tolist()
    pairs = zip(inner, children, strict=True)
    decreases = [risks[node] - risks[left] - risks[right] for node, (left, right) in pairs]
    return decreases, list(map(nearest_double, decreases))
