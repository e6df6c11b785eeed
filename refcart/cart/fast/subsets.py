"""The candidates of a categorical column, for all the nodes of a layer at once [fast.levels].

A *group* is a node's rows of one level, or its missing rows. A candidate sends some groups left.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from typing import NamedTuple, cast

import numpy as np

from refcart import limits
from refcart.cart.fast.estimates import SumsEstimate
from refcart.cart.fast.filter import CutFilter
from refcart.cart.fast.layers import MISSING
from refcart.cart.fast.segments import Array, Flags, Indices, Segments
from refcart.cart.fast.subset_medians import subset_gains
from refcart.cart.fast.targets import Targets
from refcart.cart.fast.ties import exact_outputs, merits_of_sums
from refcart.cart.growing import search as plain
from refcart.cart.growing.candidates import Groups, group
from refcart.cart.growing.search import Best
from refcart.cart.growing.subsets import Members, Subsets, best_subsets

# Up to this many levels, trying every subset is as quick as sorting.
_FEW_LEVELS = 5
# Up to this many, it is as quick as the search under limits on the children.
_SOME_LEVELS = 13
_BLOCK = 2**15
# Each survivor gets a list of its node's rows. Past both of these, they are ranked without.
_MANY_SURVIVORS = 8
_MANY_ROWS = 2**13


class SubsetFamily(NamedTuple):
    """Candidates of one form, such as one level against the rest, listed node by node."""

    node: Indices
    tie_order: Indices
    left: Callable[[Array], Array]
    """Given sums for each group, those of each candidate's left side."""
    holds: Callable[[Indices, Indices], Flags]
    """Whether the candidate with this `tie_order` sends this group left."""


class LevelGroups:
    """The groups of each node that has at least two: lowest level first, and missing rows last."""

    def __init__(self, cut_filter: CutFilter, line: int) -> None:
        layer = cut_filter.layer
        rows, owner = layer.order[line], layer.nodes.owner
        ranks = layer.ranks(slice(line, line + 1))[0]
        counted = np.ones(len(rows), dtype=bool)
        if cut_filter.targets.sample.settings.missing == "surrogate":
            counted = ranks != MISSING
        runs = Segments.of_runs(owner[counted], ranks[counted])
        groups_in = np.bincount(owner[counted].take(runs.starts), minlength=len(layer.nodes))
        counted &= layer.nodes.spread(groups_in > 1)
        self.rows, owner, ranks = rows[counted], owner[counted], ranks[counted]
        self.groups = Segments.of_runs(owner, ranks)
        self.in_layer: Indices = (groups_in > 1).nonzero()[0]
        """The index in the layer of each of `nodes`."""
        self.nodes = Segments(groups_in.take(self.in_layer))
        """Each node's slice of the groups."""
        self.is_missing: Flags = ranks.take(self.groups.starts) == MISSING
        self.has_missing: Flags = self.is_missing.take(self.nodes.ends - 1)
        self.levels: Indices = self.nodes.sizes - self.has_missing

    def one_against_rest(self) -> SubsetFamily:
        """[split.one-vs-rest], each with the missing rows right and then left."""
        nodes, position = self.nodes, self.nodes.position
        levels, missing = nodes.spread(self.levels), nodes.spread(self.has_missing)
        alone = ~self.is_missing & ((levels > 2) | (position < levels - 1))
        tie_orders = (
            np.stack([alone | self.is_missing, alone & missing], axis=1).ravel().nonzero()[0]
        )
        single, with_missing = np.divmod(tie_orders, 2)
        node, last = nodes.owner.take(single), self.is_missing.take(single)

        def left(sums: Array) -> Array:
            own, rest = sums.take(single, axis=-1), sums.take(nodes.ends.take(node) - 1, axis=-1)
            whole = nodes.sums(sums).take(node, axis=-1)
            return np.where(last, whole - own, own + rest * with_missing)

        def holds(tie_order: Indices, groups: Indices) -> Flags:
            level = (groups == tie_order // 2) | self.is_missing.take(tie_order // 2)
            left: Flags = np.where(self.is_missing.take(groups), tie_order % 2 == 1, level)
            return left

        return SubsetFamily(node, tie_orders, left, holds)

    @cached_property
    def bits(self) -> Indices:
        """Each group's bit in a mask, as `Members` numbers them."""
        bits = np.where(
            self.is_missing, 1, self.nodes.position + self.nodes.spread(self.has_missing)
        )
        bits[self.nodes.starts] = 0
        return bits

    def of_node(self, node: int) -> tuple[Indices, Indices]:
        """A node's rows, and the bit of each."""
        own = slice(self.nodes.starts[node], self.nodes.ends[node])
        rows = self.rows[self.groups.starts[own][0] : self.groups.ends[own][-1]]
        return rows, self.bits[own].repeat(self.groups.sizes[own])

    def every_subset(self, chosen: Flags) -> Iterator[SubsetFamily]:
        """`tie_order` is the mask without its lowest bit, which is always set [split.subset]."""
        nodes, bits = self.nodes, self.bits
        by_bit = np.empty(nodes.total, dtype=np.intp)
        by_bit[nodes.spread(nodes.starts) + bits] = np.arange(nodes.total)

        def holds(tie_order: Indices, groups: Indices) -> Flags:
            return np.asarray((2 * tie_order + 1) >> bits.take(groups) & 1, dtype=bool)

        for size in np.unique(nodes.sizes[chosen]).tolist():
            alike, count = (chosen & (nodes.sizes == size)).nonzero()[0], 2 ** (size - 1) - 1
            step = max(1, _BLOCK // count)
            for first in range(0, len(alike), step):
                node = alike[first : first + step]
                members = by_bit.take(nodes.starts.take(node)[:, None] + np.arange(size))
                tie_orders = np.tile(np.arange(count), len(node))
                yield SubsetFamily(node.repeat(count), tie_orders, _subset_sums(members), holds)

    def sorted_cuts(self, targets: Targets, chosen: Flags) -> SubsetFamily:
        """[split.sorted-levels], in those of the chosen nodes where the order is certain."""
        nodes = self.nodes
        keys, certain = self._keys(targets)
        order = np.lexsort((keys, nodes.owner))
        indices = np.empty(nodes.total, dtype=np.intp)
        indices[order] = np.arange(nodes.total)
        ends = Segments.of_runs(nodes.owner, keys.take(order)).ends - 1
        usable = nodes.spread(chosen & certain(order))
        usable[nodes.ends - 1] = False
        tie_orders = ends[usable.take(ends)]
        lowest = nodes.spread(indices.take(nodes.starts))

        def left(sums: Array) -> Array:
            return nodes.running(sums.take(order, axis=-1)).take(tie_orders, axis=-1)

        def holds(tie_order: Indices, groups: Indices) -> Flags:
            return np.equal(indices.take(groups) <= tie_order, lowest.take(groups) <= tie_order)

        return SubsetFamily(nodes.owner.take(tie_orders), tie_orders, left, holds)

    def _keys(self, targets: Targets) -> tuple[Array, Callable[[Indices], Flags]]:
        """Each group's key as a double, and a test of the nodes where those sort exactly."""
        nodes, sums = self.nodes, targets.sums(self.groups, self.rows).astype(object)
        weights, amounts, sortable = sums[0], sums[1], np.ones(len(nodes), dtype=bool)
        if targets.has_classes:
            found = nodes.sums(sums[1:]) != 0
            amounts = sums[1 + nodes.spread(found.argmax(axis=0)), np.arange(nodes.total)]
            sortable = found.sum(axis=0) <= 2
        scale = nodes.spread(nodes.greatest(np.abs(amounts) // weights) + 1)
        keys = (amounts / (weights * scale)).astype(np.float64)

        def certain(order: Indices) -> Flags:
            a, b = order[:-1], order[1:]
            merged = (keys[a] == keys[b]) & (amounts[a] * weights[b] != amounts[b] * weights[a])
            return sortable & ~nodes.greatest(np.append(merged, False))

        return keys, certain


def _subset_sums(members: Indices) -> Callable[[Array], Array]:
    def left(sums: Array) -> Array:
        table = sums.take(members, axis=-1)
        subsets = table[..., :1]
        for bit in range(1, members.shape[1]):
            subsets = np.concatenate([subsets, subsets + table[..., bit : bit + 1]], axis=-1)
        return subsets[..., :-1].reshape(*sums.shape[:-1], -1)

    return left


def _exact_merits(targets: Targets, masks: Indices, rows: Indices, bits: Indices) -> Array:
    """Integers that rank these subsets of one node. Equal sums are scored only once."""
    order = bits.argsort(kind="stable")
    sums = targets.sums(Segments(np.bincount(bits)), rows.take(order))
    left = _subset_sums(np.arange(sums.shape[1])[None])(sums).take(masks // 2, axis=-1)
    rising = np.lexsort(left)
    runs = Segments.of_runs(*left.take(rising, axis=-1))
    left = left.take(rising.take(runs.starts), axis=-1)
    right = sums.sum(axis=-1, keepdims=True) - left
    distinct = merits_of_sums(targets, np.zeros(len(runs), dtype=np.intp), left, right)
    merits = np.empty(len(masks), dtype=distinct.dtype)
    merits[rising] = runs.spread(distinct)
    return merits


def _median_gains(masks: Indices, bits: Indices, outputs: Iterable[tuple[Array, ...]]) -> Array:
    """The gains, summed over the outputs. An output is four arrays: a sort key, y, w and w·y."""
    gains = []
    for numbers, *arrays in outputs:
        order = numbers.argsort()
        gains.append(subset_gains(masks, *(each.take(order) for each in (bits, *arrays))))
    return np.add.reduce(gains)  # type: ignore[no-any-return]


class SubsetFilter:
    """Filters one categorical column's candidates."""

    def __init__(self, cut_filter: CutFilter, line: int) -> None:
        self.cut_filter = cut_filter
        self.column = int(cut_filter.layer.lines.columns[line])
        self.groups = LevelGroups(cut_filter, line)
        self._sample = cut_filter.targets.sample
        self._found: dict[int, Best | None] = {}

    def run(self) -> dict[int, Best | None]:
        """Give the filter the survivors. For nodes that were searched exactly, return the best."""
        groups, targets = self.groups, self.cut_filter.targets
        by_subsets = self._sample.candidate_set.kind(self.column) == "subset"
        if not len(groups.nodes):
            return {}
        sums, rows = groups.groups.sums, groups.rows
        self._needs = [(sums(amounts.take(rows)), least) for amounts, least in targets.needs]
        self._needs.append((groups.groups.sizes, targets.least_rows))
        if targets.has_sums:
            self._estimates = cast(list[SumsEstimate], self.cut_filter.estimates)
            self._sums = [sums(estimate.amounts_of(rows)) for estimate in self._estimates]
        if by_subsets:
            self._filter_subsets()
        elif targets.has_sums:
            family = groups.one_against_rest()
            self._keep_near_best(family, *self._gains(family), self._search_plainly)
        else:
            for node in range(len(groups.nodes)):
                self._search_plainly(node)
        return {int(groups.in_layer[node]): best for node, best in self._found.items()}

    def _filter_subsets(self) -> None:
        levels = self.groups.levels
        waiting = ~self._by_sorting(levels > _FEW_LEVELS)
        for node in (waiting & (levels > _SOME_LEVELS)).nonzero()[0].tolist():
            if levels[node] > limits.SUBSET_LEVELS:
                self._search_plainly(node)
            elif (tied := best_subsets(self._sample, self._plain_groups(node))) is not None:
                self._found[node] = Best.of(self._sample, tied)
            waiting[node] = node not in self._found
        for family in self.groups.every_subset(waiting):
            self._keep_near_best(family, *self._gains(family), partial(self._rank, family))

    def _table_rows(self, node: int) -> Indices:
        return self.cut_filter.targets.rows[self.groups.of_node(node)[0]]

    def _plain_groups(self, node: int) -> Groups:
        return group(self._sample, self._table_rows(node), self.column)

    def _search_plainly(self, node: int, _survivors: Indices | None = None) -> None:
        self._found[node] = plain.best_in_column(self._sample, self._table_rows(node), self.column)

    def _rank(self, family: SubsetFamily, node: int, survivors: Indices) -> None:
        """Find the exactly best of a node's many surviving subsets [fast.settle]."""
        targets, groups = self.cut_filter.targets, self.groups
        masks, (rows, bits) = 2 * family.tie_order.take(survivors) + 1, groups.of_node(node)
        if targets.has_sums:
            merits = _exact_merits(targets, masks, rows, bits)
        else:
            merits = _median_gains(masks, bits, exact_outputs(targets, rows))
        members = Members(self._sample, self._plain_groups(node))
        self._found[node] = Best.of(self._sample, Subsets(members, masks[merits == merits.max()]))

    def _by_sorting(self, chosen: Flags) -> Flags:
        """Settle the nodes where one sorted cut is clearly best and admissible, or all are poor."""
        settled, targets = np.zeros(len(chosen), dtype=bool), self.cut_filter.targets
        if not (
            targets.criterion_class.strictly_concave and len(targets.criteria) == 1 and chosen.any()
        ):
            return settled
        family = self.groups.sorted_cuts(targets, chosen)
        gains, allowed = self._gains(family)
        best = np.zeros(len(chosen))
        np.maximum.at(best, family.node, gains)
        near = gains >= (best - self.cut_filter.margin.take(self.groups.in_layer)).take(family.node)
        alone = np.bincount(family.node[near], minlength=len(chosen)) == 1
        winners = near & allowed & alone.take(family.node)
        settled[family.node[winners]] = True
        self._keep_near_best(family, gains, winners, self._search_plainly)
        # No subset beats the best of these cuts, admissible or not.
        has_cuts = np.bincount(family.node, minlength=len(chosen)) > 0
        return settled | (has_cuts & ~self.cut_filter.is_near(self.groups.in_layer, best))

    def _gains(self, family: SubsetFamily) -> tuple[Array, Flags]:
        """Each candidate's estimate, and whether it is admissible."""

        def sides(sums: Array) -> tuple[Array, Array]:
            left = family.left(sums)
            return left, self.groups.nodes.sums(sums).take(family.node, axis=-1) - left

        gains, allowed = np.zeros(len(family.node)), np.ones(len(family.node), dtype=bool)
        if self.cut_filter.targets.has_sums:
            for estimate, sums in zip(self._estimates, self._sums, strict=True):
                gains += estimate.gain(*(side.astype(np.float64) for side in sides(sums)))
        else:
            gains += self._gains_around_medians(family)
        for sums, least in self._needs:
            allowed &= np.minimum(*sides(sums)) >= least
        self.cut_filter.seen += int(np.count_nonzero(allowed))
        return gains, allowed

    def _gains_around_medians(self, family: SubsetFamily) -> Array:
        runs, gains = Segments.of_runs(family.node), []
        for start, end in zip(runs.starts.tolist(), runs.ends.tolist(), strict=True):
            rows, bits = self.groups.of_node(family.node[start])
            outputs = ((y[rows], y[rows], w[rows], wy[rows]) for y, w, wy in self._rounded_outputs)
            gains.append(_median_gains(2 * family.tie_order[start:end] + 1, bits, outputs))
        return np.concatenate(gains)

    @cached_property
    def _rounded_outputs(self) -> list[list[Array]]:
        """For each output, the ŷ, ŵ and amount of each row [fast.targets]."""
        layer, estimates = self.cut_filter.layer, self.cut_filter.estimates
        arrays = ((e.y, e.weights, (e.weights * e.y).astype(np.int64)) for e in estimates)
        return [list(map(layer.by_row, own)) for own in arrays]

    def _keep_near_best(
        self,
        family: SubsetFamily,
        gains: Array,
        allowed: Flags,
        settle: Callable[[int, Indices], None],
    ) -> None:
        """A node with many survivors goes to `settle`, with their indices in the family."""
        cut_filter, groups, nodes = self.cut_filter, self.groups.groups, self.groups.nodes
        index = self.groups.in_layer.take(family.node)
        np.maximum.at(cut_filter.best, index[allowed], gains[allowed])
        near = allowed & cut_filter.is_near(index, gains)
        extents, survivors = nodes.sums(groups.sizes), family.node[near]
        count = np.bincount(survivors, minlength=len(nodes))
        is_crowded = (count > _MANY_SURVIVORS) & (count > _MANY_ROWS // extents)
        for crowded in is_crowded.nonzero()[0].tolist():
            settle(crowded, (near & (family.node == crowded)).nonzero()[0])
        near &= ~is_crowded.take(family.node)
        if not near.any():
            return
        node, tie_order = family.node[near], family.tie_order[near]
        lists = Segments(nodes.sizes.take(node))
        members = lists.placed_at(nodes.starts.take(node))
        left = family.holds(lists.spread(tie_order), members)
        count = lists.sums(groups.sizes.take(members) * left)
        members = members.take(lists.flagged_first(left))
        indices = Segments(groups.sizes.take(members)).placed_at(groups.starts.take(members))
        rows = self.groups.rows.take(indices)
        cut_filter.keep(
            self.column, index[near], tie_order, gains[near], rows, count, extents.take(node)
        )
