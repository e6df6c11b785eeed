"""The filter: it keeps each candidate that the bound cannot rule out [fast.filter]."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from refcart.cart.fast.cut_positions import CutPositions, FewCutPositions
from refcart.cart.fast.estimates import (
    EntropyEstimate,
    GainEstimate,
    GiniEstimate,
    SquaredErrorEstimate,
    SumsEstimate,
    TwoClassGiniEstimate,
)
from refcart.cart.fast.layers import MISSING, ColumnKind, Layer
from refcart.cart.fast.medians import AbsoluteErrorEstimate
from refcart.cart.fast.rounding import rounded_targets, rounded_weights
from refcart.cart.fast.segments import Array, Flags, Indices, Segments
from refcart.cart.fast.targets import Targets


class Cuts(NamedTuple):
    """Candidates. Each divides `extent` rows of `pool` from `start` on, after the first `n_left`.

    They are in the order of `start` and then `n_left`.
    """

    pool: Indices
    node: Indices
    column: Indices
    tie_order: Indices
    """Within a column, the least is the first in the order of [split.ties]."""
    start: Indices
    n_left: Indices
    extent: Indices

    def take(self, indices: Indices) -> "Cuts":
        return Cuts(self.pool, *(field.take(indices) for field in self[1:]))

    def sides(self, index: int) -> tuple[Indices, Indices]:
        rows = self.pool[self.start[index] :][: self.extent[index]]
        return rows[: self.n_left[index]], rows[self.n_left[index] :]


class CutFilter:
    """Each node's best estimate so far, and the candidates that are within the margin of it."""

    def __init__(self, targets: Targets, layer: Layer, estimates: list[GainEstimate]) -> None:
        self.targets = targets
        self.layer = layer
        self.estimates = estimates
        self.margin: Array = 2 * np.sum([each.error(len(estimates)) for each in estimates], axis=0)
        self.best = np.zeros(len(layer.nodes))
        """No ΔR is below 0, so neither is the best."""
        self.seen = 0
        """How many admissible candidates have been estimated."""
        self._pools = [layer.order.ravel()]
        self._hits: list[tuple[Indices, Array, Indices, Indices]] = []
        self._kept: list[tuple[Array, ...]] = []

    def scan(self, kind: ColumnKind, lines: range) -> None:
        """Filter the cuts of some numeric or ordered columns [split.numeric]."""
        nodes, least = self.layer.nodes, self.targets.least_rows
        n_left = nodes.position + 1
        enough_rows = (n_left >= least) & (n_left <= nodes.spread(nodes.sizes - least))
        for block in self.layer.blocks(lines):
            order = self.layer.order[block]
            allowed, present = self._admissible(kind, block, enough_rows)
            count = int(np.count_nonzero(allowed)) * (order.size // allowed.size)
            self.seen += count
            few = allowed.ndim > 1 and 3 * count < order.size
            at = (FewCutPositions if few else CutPositions)(nodes, allowed)
            gains = estimated_gains(self.estimates, order, present, at)
            near, gains = self._near(at, gains, block)
            line = near // nodes.total
            node = nodes.owner.take(near - line * nodes.total)
            if present is None:
                extent = nodes.sizes.take(node)
            else:
                extent = nodes.sums(present.astype(np.intp))[line, node]
            self._hits.append((near + block.start * nodes.total, gains, node, extent))

    def _near(self, at: CutPositions, gains: Array, block: slice) -> tuple[Indices, Array]:
        """The positions in a block that may yet survive, and their gains."""
        at.raise_best(self.best, gains)
        return at.at_least(self.best - self.margin, gains)

    def near_by_node(self, gains: Array, allowed: Flags, block: slice) -> tuple[Indices, Array]:
        """As `_near`, where each line has just one candidate in each node."""
        return self._near(CutPositions(self._single_rows, allowed), gains, block)

    @cached_property
    def _single_rows(self) -> Segments:
        return Segments(np.ones(len(self.layer.nodes), dtype=np.intp))

    def _admissible(
        self, kind: ColumnKind, block: slice, allowed: Flags
    ) -> tuple[Flags, Flags | None]:
        """The positions that have an admissible cut after them, and the rows that are present."""
        nodes, order, present = self.layer.nodes, self.layer.order[block], None
        if kind != ColumnKind.DISTINCT:
            ranks = self.layer.ranks(block)
            allowed = allowed & _changes(ranks)
        if kind == ColumnKind.MISSING_FIRST:
            allowed &= (ranks != MISSING) & nodes.spread(ranks[:, nodes.starts] == MISSING)
        if kind == ColumnKind.PRESENT_ONLY:
            present = ranks != MISSING
            extents = nodes.sums(present.astype(np.intp))
            allowed &= nodes.position < nodes.spread(extents - self.targets.least_rows)
        for amounts, least in self.targets.needs:
            allowed = allowed & _have_enough(nodes, amounts.take(order), present, least)
        return allowed, present

    def _cuts_near(self) -> tuple[Array, ...]:
        """The cuts that the scans kept, as the same fields that `keep` stores."""
        layer, lines = self.layer, self.layer.lines
        nothing = (np.zeros(0, dtype=np.intp),) * 4
        hits = list(map(np.concatenate, zip(nothing, *self._hits, strict=True)))
        near = self.is_near(hits[2], hits[1]).nonzero()[0]
        indices, gains, node, extent = (each.take(near) for each in hits)
        line = indices // layer.nodes.total
        position = layer.nodes.position.take(indices - line * layer.nodes.total)
        missing_left = lines.missing_first.take(line)
        ranks = lines.ranks[lines.sources.take(line), layer.order.take(indices)]
        tie_order = 2 * ranks.astype(np.intp) + missing_left
        columns, start = lines.columns.take(line), indices - position
        return gains, node, columns, tie_order, start, position + 1, extent

    def keep(
        self,
        column: Indices | int,
        node: Indices,
        tie_order: Indices,
        gains: Array,
        rows: Indices,
        *sizes: Indices,
    ) -> None:
        """Add candidates, each as a list in `rows`. `sizes` are their `n_left` and `extent`."""
        count, extent = sizes
        start = Segments(extent).starts + sum(map(len, self._pools))
        self._pools.append(rows)
        columns = np.full(len(node), column)
        self._kept.append((gains, node, columns, tie_order, start, count, extent))

    def is_near(self, node: Indices, gains: Array) -> Flags:
        near: Flags = gains >= (self.best - self.margin).take(node)
        return near

    def survivors(self) -> Cuts:
        """The candidates within the margin of their node's best. All exact bests are among them."""
        gains, *fields = map(np.concatenate, zip(self._cuts_near(), *self._kept, strict=True))
        pool = np.concatenate(self._pools) if len(self._pools) > 1 else self._pools[0]
        cuts = Cuts(pool, *fields)
        return cuts.take(self.is_near(cuts.node, gains).nonzero()[0])


def estimated_gains(
    estimates: list[GainEstimate], order: Indices, present: Flags | None, at: CutPositions
) -> Array:
    """The estimated gain at each cut position, summed over the outputs."""
    gains = estimates[0].scan(order, present, at)
    for estimate in estimates[1:]:
        gains += estimate.scan(order, present, at)
    return gains


def estimates_for(targets: Targets, layer: Layer) -> list[GainEstimate]:
    if targets.has_classes:
        outputs = [y.take(layer.rows) for y in targets.y]
    else:
        outputs = rounded_targets(targets, layer, shift=targets.criterion_class.by_distance)
    weights, even = rounded_weights(targets, layer), targets.masses is None
    return [
        _quickest(criterion)(layer, criterion, y, weights, even)
        for criterion, y in zip(targets.criteria, outputs, strict=True)
    ]


def _quickest(criterion: Any) -> type[GainEstimate]:
    """The scan that suits the form of the criterion's score."""
    if criterion.form != "squares":
        by_form = {"x_ln_x": EntropyEstimate, "medians": AbsoluteErrorEstimate}
        return by_form.get(criterion.form, SumsEstimate)
    if criterion.task == "regression":
        return SquaredErrorEstimate
    return TwoClassGiniEstimate if len(criterion.classes) == 2 else GiniEstimate


def _changes(ranks: Array) -> Flags:
    """Whether the next position holds another value."""
    changes = np.zeros(ranks.shape, dtype=bool)
    np.not_equal(ranks[:, 1:], ranks[:, :-1], out=changes[:, :-1])
    return changes


def _have_enough(nodes: Segments, amounts: Array, present: Flags | None, least: int) -> Flags:
    """Whether both sides of each cut have `least` of some amount, exactly."""
    left = nodes.running(amounts if present is None else amounts * present)
    enough: Flags = (left >= least) & (left <= nodes.spread(left[:, nodes.ends - 1] - least))
    return enough
