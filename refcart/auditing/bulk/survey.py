"""One walk down a foreign tree, a depth at a time, that gathers exact facts about every node."""

import numpy as np

from refcart.auditing.bulk.splits import Splits
from refcart.auditing.following import Followed
from refcart.cart.fast.branches import Branches
from refcart.cart.fast.filter import Cuts
from refcart.cart.fast.layers import Layer, Lines, joined
from refcart.cart.fast.rivals import Rivals
from refcart.cart.fast.search import side_tallies
from refcart.cart.fast.segments import Array, Flags, Indices, Segments
from refcart.cart.fast.stops import stops_before_search
from refcart.cart.fast.targets import Targets
from refcart.cart.growing.growth import stops_for_decrease
from refcart.cart.splits import LEFT, RIGHT

_JOINED_LAYERS = 64


class UnsoundError(Exception):
    """Some row reaches no leaf or some node no row, so the tree is left to the plain judge."""


class Survey:
    """Each array has an entry for every node of the tree."""

    def __init__(self, tree: Followed, decisions: bool) -> None:
        self.tree = tree
        self.decisions = decisions
        """Whether the nodes are searched, or only their rows found."""
        self.sample = sample = tree.case.sample
        self.targets = Targets(sample, sample.rows)
        self.splits = Splits(tree)
        count = len(tree.nodes)
        self.n = np.zeros(count, dtype=np.intp)
        self.leaf_rows = np.empty(len(sample.rows), dtype=np.intp)
        """Indices into `sample.rows`. A node's rows are the `n` from its `start` on."""
        self.start = np.zeros(count, dtype=np.intp)
        self.stop = np.zeros(count, dtype=object)
        """Each node's first reason to stop that needs no search, or 0."""
        self.lacking, self.admissible, self.passes_limits = np.zeros((3, count), dtype=bool)
        self.optimal, self.tied, self.no_split = np.zeros((3, count), dtype=bool)
        self.leads_clearly, self.has_equal = np.zeros((2, count), dtype=bool)
        """`has_equal`: the best split of some column, sampled or not, is just as good."""
        self.lower, self.upper = np.zeros((2, count))
        self._waiting: list[tuple[Layer, Indices, Flags]] = []
        self._walk(Lines.of(sample) if decisions else Lines(sample, len(sample.rows), {}))
        self._search_waiting()
        self.branches = Branches(self.targets, self.leaf_rows, self.start, self.n)

    @property
    def has_numbers(self) -> bool:
        """Whether the nodes' risks and values can be found in bulk."""
        return self.targets.has_classes or self.branches.is_squared_error

    def reduced(self, operation: np.ufunc, by_row: Array) -> Array:
        """A number that each row has, reduced over each node's rows."""
        order = self.start.argsort()
        edges = np.stack([self.start, self.start + self.n], axis=1)[order].ravel()
        results = np.empty(len(order), dtype=by_row.dtype)
        results[order] = operation.reduceat(np.append(by_row.take(self.leaf_rows), 0), edges)[::2]
        return results

    def _walk(self, lines: Lines) -> None:
        layer, indices = lines.root(), np.zeros(1, dtype=np.intp)
        goes_on = self._arrive(indices, layer.nodes, layer.rows)
        while len(indices := indices.compress(goes_on)):
            routed = self.splits.route(indices, layer.nodes, self.sample.rows.take(layer.rows))
            self.lacking[indices], self.lower[indices], self.upper[indices] = routed[1:]
            left, right = routed.sides == LEFT, routed.sides == RIGHT
            sizes, rows = layer.children(left, right)
            inner, counts = self.splits.is_inner.take(indices), sizes.reshape(2, -1)
            stranded = counts.sum(axis=0) != layer.nodes.sizes * inner
            if stranded.any() or not counts[:, inner].all():
                raise UnsoundError
            if self.decisions:
                self._search_or_wait(layer, indices, left)
            kept, starts = sizes > 0, self.start.take(indices)
            indices = self.splits.children.take(indices, axis=1).ravel().compress(kept)
            if not len(indices):
                return
            self.start[indices] = np.concatenate([starts, starts + counts[0]]).compress(kept)
            kept[kept] = goes_on = self._arrive(indices, Segments(sizes.compress(kept)), rows)
            layer = layer.descend(left, right, kept)

    def _arrive(self, indices: Indices, nodes: Segments, rows: Indices) -> Flags:
        """Note the nodes of one depth, and say which need a closer look."""
        self.n[indices] = nodes.sizes
        self.leaf_rows[nodes.placed_at(self.start.take(indices))] = rows
        stops = stops_before_search(self.targets, nodes, rows, self.tree.depths[indices[0]])
        for reason, holds in reversed(stops.items()):
            self.stop[indices[holds]] = reason
        goes_on: Flags = self.splits.is_inner.take(indices) | (self.stop.take(indices) == 0)
        return goes_on

    def _search_or_wait(self, layer: Layer, indices: Indices, left: Flags) -> None:
        """The tree is known, so small layers need not be searched one after another."""
        if not layer.is_small:
            self._search(self.targets, layer, indices, left)
            return
        self._waiting.append((layer.renumbered(), indices, left))
        if len(self._waiting) == _JOINED_LAYERS:
            self._search_waiting()

    def _search_waiting(self) -> None:
        if self._waiting:
            layers, indices, left = zip(*self._waiting, strict=True)
            layer, rows = joined(layers)
            targets = Targets(self.sample, self.sample.rows.take(rows))
            self._search(targets, layer, np.concatenate(indices), np.concatenate(left))
            self._waiting.clear()

    def _search(self, targets: Targets, layer: Layer, indices: Indices, left: Flags) -> None:
        nodes, count = layer.nodes, layer.nodes.sums(left.astype(np.intp))
        fewest = np.minimum(count, nodes.sizes - count)
        is_candidate = self.splits.is_simple.take(indices) | self.splits.is_subset.take(indices)
        given = is_candidate & (fewest >= targets.least_rows)
        if self.sample.settings.missing == "surrogate":
            given &= ~self.lacking.take(indices)
        for amounts, least in targets.needs:
            own = amounts.take(layer.rows)
            given &= np.minimum(nodes.sums(own * left), nodes.sums(own * ~left)) >= least
        self.admissible[indices] = given
        rivals = Rivals(targets, layer, left, given)
        self._compare(rivals, indices)
        self.leads_clearly[indices] = rivals.leads_clearly
        self.passes_limits[indices[given]] = self._gains_pass(targets, layer, left, given)

    def _compare(self, rivals: Rivals, indices: Indices) -> None:
        """Note whether each node's split is optimal or tied, and whether the node has none."""
        drawn, width = self.tree.case.max_features, len(self.sample.table.columns)
        if drawn is None or drawn >= width:
            self.optimal[indices], leaders = rivals.standing()
            self.tied[indices] = self.has_equal[indices] = leaders > 1
            self.no_split[indices] = leaders == 0
            return
        # Assume that the other sampled columns were the worst ones [audit.max-features].
        unbeaten, leaders = rivals.standing_by_column()
        own = self.splits.column[indices], np.arange(len(indices))
        poorer = np.count_nonzero(leaders == 0, axis=0)
        self.optimal[indices] = unbeaten[own] & (leaders[own] > 0) & (unbeaten.sum(axis=0) >= drawn)
        self.tied[indices] = (leaders[own] > 1) | (poorer < drawn - 1)
        self.no_split[indices] = poorer >= drawn
        self.has_equal[indices] = (leaders * unbeaten).sum(axis=0) > 1

    def _gains_pass(self, targets: Targets, layer: Layer, left: Flags, given: Flags) -> Array:
        """Which splits gain enough [stop.zero-gain] [stop.min-impurity-decrease]."""
        sample, nodes, node = self.sample, layer.nodes, given.nonzero()[0]
        unlimited = sample.settings.min_impurity_decrease is None
        if not len(node) or (unlimited and sample.settings.zero_gain == "split"):
            return np.ones(len(node), dtype=bool)
        order = layer.rows.take(nodes.flagged_first(left))
        count = nodes.sums(left.astype(np.intp))
        cuts = Cuts(order, node, node, node, nodes.starts[node], count[node], nodes.sizes[node])
        decreases = (sample.decrease(*sides) for sides in side_tallies(targets, cuts))
        return np.array([not any(stops_for_decrease(sample, each)) for each in decreases])
