"""How far importances can move, over all the ways of breaking ties [importance.ties]."""

import heapq
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from refcart.cart.growing.growth import stops_before_search, stops_for_decrease
from refcart.cart.growing.search import Best
from refcart.cart.growing.surrogates import with_surrogates
from refcart.cart.tree import Summary
from refcart.exact import Exact, Number, nearest_double
from refcart.exact.sums import Deferred, deferred_total

_MOST_SEARCHES = 300
_MOST_WAYS = 64

_Key: TypeAlias = tuple[int, bytes]
"""A node of some tree, by its depth and its rows."""


class _Way(NamedTuple):
    column: int | None
    """None for a stop."""
    decrease: Exact
    children: list[_Key]


class ImportanceBounds:
    """Searches the branches below `tops`, the nodes of greatest risk first.

    A node that is not searched is assumed to give its whole risk to any column.
    """

    def __init__(
        self, tops: Sequence[tuple[int, Summary]], search: Callable[[Summary], Best | None]
    ) -> None:
        self._search = search
        self._nodes: dict[_Key, Summary] = {}
        self._waiting: list[tuple[float, _Key]] = []
        self._ways: dict[_Key, list[_Way]] = {}
        keys = [self._add(*top) for top in tops]
        for _ in range(_MOST_SEARCHES):
            if self._waiting and (ways := self._ways_at(key := heapq.heappop(self._waiting)[1])):
                self._ways[key] = ways
        self._tops = [key for key in keys if key in self._ways]
        self._open = deferred_total([self._nodes[k].risk for k in keys if k not in self._ways])
        self._columns = {way.column for ways in self._ways.values() for way in ways}
        self._leads: dict[tuple[int, int], Number] = {}

    def _add(self, depth: int, node: Summary) -> _Key:
        if (key := (depth, node.rows.tobytes())) not in self._nodes:
            self._nodes[key] = node
            if any(stops_before_search(node, depth)):
                self._ways[key] = [_Way(None, Fraction(0), [])]
            else:
                heapq.heappush(self._waiting, (-nearest_double(node.risk), key))
        return key

    def _ways_at(self, key: _Key) -> list[_Way]:
        """Each way to split or stop this node; an empty list if there are too many."""
        node, ways = self._nodes[key], []
        sample, best = node.sample, self._search(node)
        if best is None:
            return [_Way(None, Fraction(0), [])]
        for candidate in best.candidates if len(best.candidates) <= _MOST_WAYS else ():
            if any(stops_for_decrease(sample, sample.decrease(candidate.left, candidate.right))):
                ways.append(_Way(None, Fraction(0), []))
                continue
            split = candidate.split
            if sample.settings.missing == "surrogate":
                split = with_surrogates(sample, node.rows, split)
            sides = [Summary(sample, rows) for rows in split.divide(sample.table.X, node.rows)]
            decrease = sample.decrease(*(side.tally for side in sides))
            ways.append(_Way(split.column, decrease, [self._add(key[0] + 1, s) for s in sides]))
        return ways

    def may_swap(self, first: int, second: int, sure: Sequence[Number]) -> bool:
        """Whether `second` may pass `first`, where each column has its `sure` decrease besides."""
        a, b = (column if column in self._columns else -1 for column in (first, second))
        if (a, b) not in self._leads:
            self._leads[a, b] = self._least_lead(a, b)
        return _sum(sure[first], self._leads[a, b]) < _sum(sure[second], self._open)

    def _least_lead(self, first: int, second: int) -> Number:
        """The least by which `first`'s decrease exceeds `second`'s, below the searched tops."""
        leads: dict[_Key, Exact] = {}

        def lead(way: _Way) -> Exact:
            below = (leads[k] if k in leads else -self._nodes[k].risk for k in way.children)
            return sum(below, way.decrease * ((way.column == first) - (way.column == second)))

        for key in sorted(self._ways, reverse=True):  # The deepest first.
            leads[key] = min(map(lead, self._ways[key]))
        return deferred_total([leads[key] for key in self._tops])


def _sum(a: Any, b: Any) -> Number:
    return b + a if isinstance(b, Deferred) else a + b  # type: ignore[no-any-return]
