"""Which of the filter's survivors are exactly the best [fast.settle].

Most ties are between candidates that divide the rows alike, or whose tallies are equal. Those are
settled in bulk, and so are the rest wherever merits are quotients of sums. Under logarithms and
twoing the criterion itself ranks what remains, once for each distinct pair of tallies.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from refcart.cart.fast import medians
from refcart.cart.fast.filter import Cuts
from refcart.cart.fast.layers import Layer
from refcart.cart.fast.segments import Array, Flags, Indices, Segments, narrowed
from refcart.cart.fast.targets import Targets, tally_of
from refcart.data.table import over_common_denominator
from refcart.exact import nearest_double

# A set of up to this many rows fits in one machine integer, with a bit for each.
_BITS = 62


class Lists(NamedTuple):
    """The lists of rows that some candidates divide, each just once and end to end."""

    rows: Indices
    lists: Segments
    owner: Indices
    """The list of each candidate."""
    cuts: Indices
    """For each candidate, the index in `rows` where its right side begins."""

    @classmethod
    def of(cls, cuts: Cuts) -> "Lists":
        runs = Segments.of_runs(cuts.start)
        lists = Segments(cuts.extent.take(runs.starts))
        rows = cuts.pool.take(lists.placed_at(cuts.start.take(runs.starts)))
        return cls(rows, lists, runs.owner, runs.spread(lists.starts) + cuts.n_left)

    def side_sums(self, targets: Targets) -> tuple[Array, Array]:
        """The `Targets.sums` of each candidate's left side, and of its right."""
        edges = np.sort(np.concatenate([self.lists.starts, self.cuts, [self.lists.total]]))
        pieces = Segments(edges[1:] - edges[:-1])
        by_list = Segments(np.bincount(self.owner) + 1)
        running = by_list.running(targets.sums(pieces, self.rows))
        left = running.take(np.arange(len(self.cuts)) + self.owner, axis=1)
        return left, running.take(by_list.ends.take(self.owner) - 1, axis=1) - left


def exactly_best(targets: Targets, cuts: Cuts, layer: Layer) -> Flags:
    """Whether each candidate has the greatest merit of its node's."""
    best = np.ones(len(cuts.node), dtype=bool)
    indices, merits = contested_merits(targets, cuts, layer)
    if len(indices):
        node, greatest = cuts.node.take(indices), np.zeros(len(layer.nodes), dtype=merits.dtype)
        np.maximum.at(greatest, node, merits)
        best[indices] = merits == greatest.take(node)
    return best


def contested_merits(targets: Targets, cuts: Cuts, layer: Layer) -> tuple[Indices, Array]:
    """The indices and `_merits` of the candidates, in nodes where they may not all tie."""
    nodes = layer.nodes
    contested = np.bincount(cuts.node).take(cuts.node) > 1
    small = (contested & (nodes.sizes.take(cuts.node) <= _BITS)).nonzero()[0]
    if len(small):
        contested[small] = _divide_differently(cuts.take(small), layer.by_row(nodes.position))
    indices = contested.nonzero()[0]
    return indices, _merits(targets, cuts.take(indices)) if len(indices) else indices


def _divide_differently(cuts: Cuts, position: Indices) -> Flags:
    """Whether the candidates of each candidate's node make more than one pair of children.

    `position` gives each row's index within its node.
    """
    rows, lists, owner, ends = Lists.of(cuts)
    sets = lists.running(np.int64(1) << position.take(rows))
    left = sets.take(ends - 1)
    right = sets.take(lists.ends - 1).take(owner) - left
    return _differ_within(cuts.node, left[None], right[None])


def _differ_within(node: Indices, left: Array, right: Array) -> Flags:
    """Whether each candidate's node has two pairs of sides that are neither equal nor mirrored."""
    one = np.empty(node.max() + 1, dtype=np.intp)
    one[node] = np.arange(len(node))
    a, b = left.take(one.take(node), axis=1), right.take(one.take(node), axis=1)
    alike = ((left == a) & (right == b)).all(axis=0) | ((left == b) & (right == a)).all(axis=0)
    differ = np.zeros(len(one), dtype=bool)
    differ[node.compress(~alike)] = True
    return differ.take(node)


def _merits(targets: Targets, cuts: Cuts) -> Array:
    """Integers from 0 up that compare, within a node, exactly as the candidates' merits do."""
    lists = Lists.of(cuts)
    if not targets.has_sums:
        return _absolute_gains(targets, lists)
    return merits_of_sums(targets, cuts.node, *lists.side_sums(targets))


def merits_of_sums(targets: Targets, node: Indices, left: Array, right: Array) -> Array:
    """As `_merits`, from the `Targets.sums` of each candidate's sides. It may reorder those."""
    form, single = targets.criterion_class.form, len(targets.criteria) == 1
    if form == "least_loss" and single:
        return _errors_saved(targets, left[1:], right[1:])
    if form == "x_ln_x" and single and len(set(targets.criteria[0].costs.altered)) == 1:
        # Tallies that differ only in the order of the classes have one merit.
        order = np.lexsort((left[1:], right[1:]), axis=0)
        left[1:], right[1:] = (np.take_along_axis(side[1:], order, 0) for side in (left, right))
    indices = _differ_within(node, left, right).nonzero()[0]
    rank = _quadratic_gains if form == "squares" else _ranks_by_merit
    merits = np.zeros(len(node), dtype=object)
    if len(indices):
        merits[indices] = rank(targets, left.take(indices, axis=1), right.take(indices, axis=1))
    return merits


def _quadratic_gains(targets: Targets, left: Array, right: Array) -> Array:
    """ΔR is in proportion to Σ (S_L W_R - S_R W_L)² / (W_L W_R W), over the sums S."""
    a, b, left, right = left[0], right[0], left[1:], right[1:]
    factors = np.ones(1, dtype=object)
    if not targets.has_classes:
        factors, _ = over_common_denominator([each.unit for each in targets.criteria], "targets")
    elif len(set(altered := targets.criteria[0].costs.altered)) > 1:
        priors = over_common_denominator(altered, "priors")[0][:, None]
        left, right = left * priors, right * priors
        a, b = left.sum(axis=0), right.sum(axis=0)
    largest = max(int(np.abs(each).max()) for each in (a, b, left, right))
    bound = 4 * largest**4 * len(left) * factors.max()
    a, b, left, right, factors = (narrowed(each, bound) for each in (a, b, left, right, factors))
    tops = ((left * b - right * a) ** 2 * factors[:, None]).sum(axis=0)
    bottoms = a * b * (a + b)
    # Unequal fractions differ by at least one over the product of their denominators.
    gains: Array = tops.astype(object) * int(bottoms.max()) ** 2 // bottoms.astype(object)
    return gains


def _ranks_by_merit(targets: Targets, left: Array, right: Array) -> list[int]:
    criterion = targets.sample.criterion
    pairs = list(zip(map(tuple, left.T.tolist()), map(tuple, right.T.tolist()), strict=True))
    merits = []
    for pair in set(pairs):
        # No merit depends on the number of rows.
        a, b = (tally_of(sums, 0) for sums in pair)
        merit = criterion.merit(a, b) - criterion.baseline(a + b)
        # Correct rounding keeps order, and spares most exact comparisons.
        merits.append(((nearest_double(merit), merit), pair))
    merits.sort(key=lambda each: each[0])
    ranks, rank = {}, 0
    for index, (key, pair) in enumerate(merits):
        rank = ranks[pair] = rank if key == merits[index - 1][0] else index
    return [ranks[pair] for pair in pairs]


def _errors_saved(targets: Targets, left: Array, right: Array) -> Array:
    costs = targets.criteria[0].costs.integers
    costs = narrowed(costs, costs.max() * targets.total_weight)
    left, right = costs @ left, costs @ right
    saved: Array = (left + right).min(axis=0) - left.min(axis=0) - right.min(axis=0)
    return saved


def _absolute_gains(targets: Targets, lists: Lists) -> Array:
    total = []
    for numbers, *exact in exact_outputs(targets, lists.rows):
        total.append(medians.gains(*lists[1:], medians.ranks_within(lists.lists, numbers), *exact))
    return np.add.reduce(total)  # type: ignore[no-any-return]


def exact_outputs(targets: Targets, rows: Indices) -> Iterator[tuple[Array, Array, Array, Array]]:
    """For each output: numbers that sort as it does; and y, w and w·y as integers on one scale."""
    units, _ = over_common_denominator([each.target_unit for each in targets.criteria], "targets")
    outputs = [y.take(rows) * unit for y, unit in zip(targets.y, units, strict=True)]
    bound = 8 * targets.total_weight * sum(max(y.max(), -y.min(), 1) for y in outputs)
    weights = narrowed(targets.weights.take(rows), bound)
    for y, numbers in zip(outputs, targets.numbers, strict=True):
        y = narrowed(y, bound)
        yield numbers.take(rows), y, weights, y * weights
