"""One tree of a boosted model, with the rows and the sums of each node."""

from fractions import Fraction
from functools import cached_property

import numpy as np

from refcart.auditing.boosting.formulas import PartSums, StepFormulas
from refcart.auditing.boosting.gradients import DOUBLE, Round, gradients
from refcart.auditing.boosting.training import Training
from refcart.cart.criteria.second_order import Penalty
from refcart.formats.ensemble import UNIT_ROUNDOFF, Flags, Floats, FloatTree, Indices


class BoostedTree:
    """The tree with this index. An array holds one entry for each node, unless it says otherwise.

    The leaves are numbered from the left, so each node is a run of them, from `first` up to `last`.
    """

    def __init__(self, training: Training, round_: Round, index: int) -> None:
        self.training, self.settings, self.traits = training, training.settings, training.traits
        self.round, self.index, self.name, self.bins = round_, index, f"tree {index}", training.bins
        self.stored = stored = training.ensemble.trees[index]
        self.column, self.is_leaf = stored.column, stored.left < 0
        self.children = np.array([stored.left, stored.right])
        """Two rows: the left children, and the right ones."""
        self.inner, self.leaves = stored.inner, np.flatnonzero(self.is_leaf)
        self.is_full = len(self.leaves) >= (self.settings.max_leaves or np.inf)
        self.rate = training.rates[round_.number] if training.rates else self.settings.learning_rate
        self._lay_out()
        self.weights, self.leaf_of_row = training.weights, self.first[round_.leaves[index]]
        if training.bags is not None:  # A row that was not drawn goes past the last leaf.
            bag = training.bags[round_.number]
            self.weights = self.weights * bag
            self.leaf_of_row = np.where(bag, self.leaf_of_row, len(self.leaves))
        self.n = self.totals()

    def _lay_out(self) -> None:
        (left, right), size = self.children.tolist(), len(self.is_leaf)
        self.top_down, self.parents, depth = [0], [0] * size, [0] * size
        for node in self.top_down:
            for child in (left[node], right[node]) if left[node] >= 0 else ():
                self.top_down.append(child)
                self.parents[child], depth[child] = node, depth[node] + 1
        width, first = [1] * size, [0] * size
        inner = [node for node in self.top_down if left[node] >= 0]
        for node in reversed(inner):
            width[node] = width[left[node]] + width[right[node]]
        for node in inner:
            first[left[node]], first[right[node]] = first[node], first[node] + width[left[node]]
        self.depth, self.first = np.array(depth), np.array(first)
        self.last = self.first + width

    def ancestors(self, node: int) -> list[int]:
        """The nodes above this one, from its parent up to the root."""
        above = []
        while node:
            above.append(node := self.parents[node])
        return above

    def reached(self, nodes: Indices) -> Indices:
        """Those of the nodes that some row reaches."""
        return nodes[self.n[nodes] > 0]

    def totals(self, of_rows: Floats | None = None) -> Floats:
        """For each node, the sum of a number over its rows, or their count."""
        by_leaf = np.bincount(self.leaf_of_row, of_rows, len(self.leaves) + 1)
        running = np.concatenate([[0.0], np.cumsum(by_leaf)])
        return np.asarray(running[self.last] - running[self.first])

    @cached_property
    def _rows_by_leaf(self) -> tuple[Indices, Indices]:
        small = self.leaf_of_row.astype(np.min_scalar_type(len(self.leaves)))  # It sorts faster.
        ends = np.cumsum(np.bincount(small, minlength=len(self.leaves)))
        return np.argsort(small, kind="stable"), np.concatenate([[0], ends])

    def rows(self, node: int) -> Indices:
        rows, starts = self._rows_by_leaf
        return rows[starts[self.first[node]] : starts[self.last[node]]]

    def sides(self, node: int) -> list[Indices]:
        """The rows of its left child, and those of its right child."""
        return [self.rows(child) for child in self.children[:, node]]

    @cached_property
    def value_sums(self) -> "GradientSums":
        """The sums that the leaves' values come from."""
        return GradientSums(self)

    @cached_property
    def sums(self) -> "GradientSums":
        """The sums that the search uses. Only GradientBoosting has others for its leaves."""
        if self.traits.first_order_splits:
            return GradientSums(self, first_order=True)
        return self.value_sums

    @cached_property
    def formulas(self) -> StepFormulas:
        given, unit = self.settings, UNIT_ROUNDOFF[self.traits.arithmetic]
        return StepFormulas(Penalty(given.l2, given.l1), given.max_step, unit, given.setting_error)

    @cached_property
    def added_l2(self) -> Floats:
        """What each node's split adds to λ in its children [boost.levels]."""
        added = np.zeros(len(self.is_leaf))
        for node in self.stored.levels:
            added[node] = self.bins[self.column[node]].added_l2
        return added

    @cached_property
    def min_gain(self) -> Fraction:
        return self._limit(self.settings.min_gain)

    @cached_property
    def min_hessian(self) -> Fraction:
        return self._limit(self.settings.min_hessian)

    def _limit(self, given: Fraction) -> Fraction:
        return given * self.sums.root_hessian if self.settings.limits_are_shares else given

    @cached_property
    def min_gain_error(self) -> float:
        """How far the library's own copy of `min_gain` may be from it."""
        return 2 * (self.formulas.unit + self.settings.setting_error) * float(self.min_gain)

    @cached_property
    def min_hessian_error(self) -> float:
        rounding = 2 * self.formulas.unit * self.settings.limits_are_shares
        return (self.settings.setting_error + rounding) * float(self.min_hessian)

    @cached_property
    def tolerated(self) -> Floats:
        """For each node, the greatest loss that is not `harmful` [boost.harm]."""
        risk = float(self.training.tolerance) * self.round.starting_risks[self.stored.output]
        return np.asarray(risk * self.totals(self.weights))

    @cached_property
    def offset(self) -> float:
        """The starting score if this tree's values include it, or else 0."""
        lone_root = self.training.lone_root_values
        if lone_root is None or self.round.number:
            return 0.0
        starts = lone_root if self.is_leaf[0] else self.training.start[:, 0]
        return float(starts[self.stored.output])


def needs_min_gain(stored: FloatTree, prunes: bool) -> Flags:
    """The splits that must reach `min_gain`. Pruning spares one that has another below it."""
    is_leaf = stored.left < 0
    return np.asarray(~is_leaf & (is_leaf[stored.left] & is_leaf[stored.right] | (not prunes)))


class GradientSums:
    """The sums of one set of gradients, over a tree's nodes or over any of its rows."""

    def __init__(self, tree: BoostedTree, first_order: bool = False) -> None:
        training, levels = tree.training, tree.depth.max() + 1
        own = gradients(training, tree.round.margins, tree.stored.output, tree.weights, first_order)
        self.gradients, n = own, len(own.S)
        # Any sum may have been found by subtraction from the root's [bound.boost].
        most_bins = max((bins.size for bins in tree.bins), default=0) + 3
        relative = 4 * (n + levels * min(n, most_bins)) * DOUBLE
        self._S_floor = relative * (abs(own.S).sum() + own.S_error.sum())
        self._W_floor = relative * (own.W.sum() + own.W_error.sum()) * own.W_error.any()
        self._W_floor += 4 * (levels + 1) * tree.traits.epsilon
        errors = tree.totals(own.S_error) + self._S_floor, tree.totals(own.W_error) + self._W_floor
        self.nodes = PartSums(tree.totals(own.S), tree.totals(own.W), tree.n, *errors)
        self.table = np.array(self.nodes)
        """The same five sums, as the rows of one array."""

    @property
    def root_hessian(self) -> Fraction:
        return Fraction(self.nodes.W[0])

    def at(self, nodes: Indices) -> PartSums:
        return PartSums(*self.table[:, nodes])

    def errors(self, rows: Indices) -> tuple[float, float]:
        own = self.gradients
        return own.S_error[rows].sum() + self._S_floor, own.W_error[rows].sum() + self._W_floor

    def part(self, rows: Indices) -> PartSums:
        """The exact sums over these rows."""
        W = Fraction(self.gradients.W[rows].sum())
        return PartSums(self.gradients.total(rows), W, len(rows), *self.errors(rows))
