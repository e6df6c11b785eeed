"""Growing T_max one depth at a time: the same tree as the plain growth gives."""

from functools import partial

import numpy as np

from refcart.cart.fast.filter import Cuts
from refcart.cart.fast.layers import MISSING, Layer, Lines
from refcart.cart.fast.nodes import REASONS, GrownNodes, NodeArrays, split_between
from refcart.cart.fast.search import search_layer, side_tallies
from refcart.cart.fast.segments import Flags, Indices, Segments
from refcart.cart.fast.stops import stops_before_search
from refcart.cart.fast.surrogates import FastSurrogateFinder
from refcart.cart.fast.targets import Targets
from refcart.cart.growing import growth as plain
from refcart.cart.sample import Sample
from refcart.cart.splits import LEFT
from refcart.cart.stops import in_force
from refcart.cart.tree import Tree
from refcart.errors import LimitError
from refcart.exact import Exact, nearest_double


def grow(sample: Sample) -> Tree:
    try:
        return Tree.of(sample, _LayerwiseGrowth(sample).nodes())
    except LimitError:
        if sample.settings.max_leaf_nodes is None:
            raise
    # The node that exceeds a limit may be one that best-first growth never makes.
    return plain.grow(sample)


class _LayerwiseGrowth:
    """Nodes are numbered by depth. Within a depth, all left children come before all right ones."""

    def __init__(self, sample: Sample) -> None:
        self.sample = sample
        self.targets = Targets(sample, sample.rows)
        self.lines = Lines.of(sample)
        self.surrogate_finder = partial(FastSurrogateFinder, self.targets, self.lines.ranks)
        self.queue = BestFirst(sample.settings.max_leaf_nodes)
        self.depths: list[NodeArrays] = []
        self.made = 0
        self.leaf_rows = np.empty(len(sample.rows), dtype=np.intp)

    def nodes(self) -> GrownNodes:
        layer = self.lines.root()
        ids, records = self._add(layer.nodes, layer.rows, np.zeros(1, dtype=np.intp))
        while len(searched := (records.stop == 0).nonzero()[0]):
            cuts = self._decide(layer, records, searched, ids.take(searched))
            if not len(cuts.node):
                break
            parents = searched.take(cuts.node)
            sides = self._sides(layer, cuts)
            sizes, rows = layer.children(*sides)
            made = sizes > 0
            sizes, starts = sizes.compress(made), records.start.take(parents)
            starts = np.concatenate([starts, starts + sizes[: len(parents)]])
            children = self._add(Segments(sizes), rows, starts)
            self._record_splits(records, parents, cuts)
            records.left[parents], records.right[parents] = children[0].reshape(2, -1)
            self.queue.note_children(ids.take(parents), children[0].reshape(2, -1))
            ids, records = children
            made[made] = records.stop == 0
            layer = layer.descend(*sides, made)
        finder = self.surrogate_finder if self.sample.settings.missing == "surrogate" else None
        return GrownNodes(self.targets, self._records(), self.leaf_rows, finder)

    def _add(self, nodes: Segments, rows: Indices, starts: Indices) -> tuple[Indices, NodeArrays]:
        """Record the nodes of the next depth, with the stops that need no search."""
        self.leaf_rows[nodes.placed_at(starts)] = rows
        depth = np.full(len(nodes), len(self.depths))
        records = NodeArrays(starts, nodes.sizes, depth, *np.zeros((8, len(nodes)), dtype=np.intp))
        stops = stops_before_search(self.targets, nodes, rows, len(self.depths))
        for reason, holds in reversed(stops.items()):
            records.stop[holds] = REASONS.index(reason)
        self.depths.append(records)
        self.made += len(nodes)
        return np.arange(self.made - len(nodes), self.made), records

    def _decide(self, layer: Layer, records: NodeArrays, searched: Indices, ids: Indices) -> Cuts:
        """The splits that are made. Each other node of the layer gets its reason to stop."""
        winners = search_layer(self.targets, layer)
        records.tied[searched] = np.bincount(winners.cuts.node, minlength=len(searched)) > 1
        cuts = winners.first()
        stops = np.full(len(searched), REASONS.index("no_split"))
        stops[cuts.node] = 0
        if len(cuts.node) and any(in_force(self.sample, "decrease", "leaves")):
            tallies = side_tallies(self.targets, cuts)
            for node, sides in zip(cuts.node.tolist(), tallies, strict=True):
                decrease = self.sample.decrease(*sides)
                stop = next(plain.stops_for_decrease(self.sample, decrease), None)
                stops[node] = REASONS.index(stop)
                if stop is None:
                    self.queue.note_ready(int(ids[node]), decrease)
            stops[(stops == 0) & self.queue.too_late(ids)] = REASONS.index("max_leaf_nodes")
        records.stop[searched] = stops
        return cuts.take((stops.take(cuts.node) == 0).nonzero()[0])

    def _record_splits(self, records: NodeArrays, parents: Indices, cuts: Cuts) -> None:
        """Record each split. Its list of rows is sorted, with any missing ones at one end."""
        offsets = [0 * cuts.n_left, cuts.n_left - 1, cuts.n_left, cuts.extent - 1]
        rows = cuts.pool.take(cuts.start + np.stack(offsets))
        first, _, above, last = self.lines.ranks[cuts.column, rows] == MISSING
        lower, upper = self.sample.rows.take(rows[1:3])
        records.column[parents], records.missing[parents] = cuts.column, first + 2 * last
        records.lower[parents], records.upper[parents] = lower, np.where(above, -1, upper)

    def _sides(self, layer: Layer, cuts: Cuts) -> tuple[Flags, Flags]:
        """Which of the layer's rows go left, and which right; a leaf's do neither."""
        left = layer.by_row(np.zeros(layer.nodes.total, dtype=bool))
        left[cuts.pool.take(Segments(cuts.n_left).placed_at(cuts.start))] = True
        for index in (cuts.extent < layer.nodes.sizes.take(cuts.node)).nonzero()[0].tolist():
            # Only under surrogates does a candidate leave rows out.
            node = cuts.node[index]
            rows = layer.rows[layer.nodes.starts[node] : layer.nodes.ends[node]]
            split = split_between(self.sample, int(cuts.column[index]), *cuts.sides(index))
            split = self.surrogate_finder(rows, split).with_surrogates
            left[rows] = split.sides(self.sample.table.X, self.sample.rows[rows]) == LEFT
        is_split = np.zeros(len(layer.nodes), dtype=bool)
        is_split[cuts.node] = True
        goes_left = left.take(layer.rows)
        return goes_left, layer.nodes.spread(is_split) & ~goes_left

    def _records(self) -> NodeArrays:
        """The tree, without the splits that `max_leaf_nodes` turned out not to allow."""
        records = NodeArrays(*map(np.concatenate, zip(*self.depths, strict=True)))
        ids = np.arange(self.made)
        late = (records.stop == 0) & self.queue.too_late(ids)
        records.stop[late] = REASONS.index("max_leaf_nodes")
        split = records.stop == 0
        return records.in_preorder(np.concatenate([[0], records.left[split], records.right[split]]))


class BestFirst:
    """Which of the nodes known so far are split within `max_leaf_nodes` [fast.best-first]."""

    def __init__(self, max_leaves: int | None) -> None:
        self._max_leaves = max_leaves
        self._keys: dict[int, tuple[float, Exact]] = {}
        self._children: dict[int, list[int]] = {}

    def note_ready(self, node: int, decrease: Exact) -> None:
        if self._max_leaves is not None:
            # Correct rounding keeps order, and spares most exact comparisons.
            self._keys[node] = -nearest_double(decrease), -decrease

    def note_children(self, nodes: Indices, children: Indices) -> None:
        if self._max_leaves is not None:
            self._children.update(zip(nodes.tolist(), children.T.tolist(), strict=True))

    def too_late(self, nodes: Indices) -> Flags:
        """[grow.best-first] [stop.max-leaf-nodes]"""
        if self._max_leaves is None:
            return np.zeros(len(nodes), dtype=bool)
        turns = plain.best_first(self._keys.get, self._children.get, self._max_leaves)
        return ~np.isin(nodes, [node for node, _ in turns])
