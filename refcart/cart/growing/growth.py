"""Growing T_max, one node at a time."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from refcart.cart.growing.search import ColumnSearch, best_in_column, best_splits
from refcart.cart.growing.surrogates import with_surrogates
from refcart.cart.sample import Sample
from refcart.cart.splits import Split
from refcart.cart.stops import BEFORE_SEARCH, in_force
from refcart.cart.tree import Node, Stop, Summary, Tree, in_preorder
from refcart.exact import Exact


def grow(sample: Sample, search: ColumnSearch = best_in_column) -> Tree:
    nodes: list[Node] = []
    priorities: dict[int, Exact] = {}
    splits: dict[int, tuple[Split, bool]] = {}

    def add(summary: Summary, depth: int) -> int:
        decision = decide(summary, depth, search)
        if isinstance(decision, str):
            nodes.append(Node(summary, depth, stop=decision))
        else:
            priorities[len(nodes)], splits[len(nodes)] = -decision[0], decision[1:]
            # This reason stands if the tree is full before the node is split [stop.max-leaf-nodes].
            nodes.append(Node(summary, depth, stop="max_leaf_nodes"))
        return len(nodes) - 1

    add(Summary(sample, sample.rows), 0)
    most = sample.settings.max_leaf_nodes
    for index, _ in best_first(priorities.get, lambda index: nodes[index].children, most):
        node, rows, (split, is_tied) = nodes[index], nodes[index].measured.rows, splits[index]
        if sample.settings.missing == "surrogate":
            split = with_surrogates(sample, rows, split)
        parts = split.divide(sample.table.X, rows)
        left, right = (add(Summary(sample, part), node.depth + 1) for part in parts)
        nodes[index] = replace(
            node, split=split, left=left, right=right, stop=None, is_tied=is_tied
        )
    return Tree.of(sample, in_preorder(nodes))


def best_first(
    priority: Callable[[int], Any],
    children: Callable[[int], Iterable[int] | None],
    max_leaves: int | None,
) -> Iterator[tuple[int, list[tuple[Any, int, int]]]]:
    """Each node in its turn to be split, with the (priority, age, node) of those left waiting.

    The least priority goes first, and the oldest on a tie [grow.best-first]. None means that the
    node has a reason to stop. A node's `children` are asked for only after its turn.
    """
    waiting: list[tuple[Any, int, int]] = []
    made: Iterable[int] = (0,)
    ages = count()
    for leaves in count(1):
        for node in made:
            if (own := priority(node)) is not None:
                heapq.heappush(waiting, (own, next(ages), node))
        if not waiting or leaves == max_leaves:
            return
        node = heapq.heappop(waiting)[2]
        yield node, waiting
        made = children(node) or ()


def decide(node: Summary, depth: int, search: ColumnSearch) -> Stop | tuple[Exact, Split, bool]:
    """The node's first reason to stop, or else (ΔR, split, whether it tied) [stop.justified]."""
    sample = node.sample
    for reason in stops_before_search(node, depth):
        return reason
    best = best_splits(sample, node.rows, search)
    if best is None:
        return "no_split"  # [stop.no-split]
    first, decrease = best.candidates[0], best.merit
    if not sample.criterion_class.merit_is_decrease:
        decrease = sample.decrease(first.left, first.right)
    stop = next(stops_for_decrease(sample, decrease), None)
    return stop or (decrease, first.split, len(best.candidates) > 1)


def stops_before_search(node: Summary, depth: int) -> Iterator[Stop]:
    """[stop.pure] [stop.max-depth] [stop.min-samples-split] [stop.min-risk]"""
    for stop, limit in in_force(node.sample, *BEFORE_SEARCH):
        if stop.test(depth if stop.quantity == "depth" else getattr(node, stop.quantity), limit):
            yield stop.reason


def stops_for_decrease(sample: Sample, decrease: Exact) -> Iterator[Stop]:
    """[stop.zero-gain] [stop.min-impurity-decrease]"""
    stops = in_force(sample, "decrease")
    return (stop.reason for stop, limit in stops if stop.test(decrease, limit))
