"""The filter: it keeps each candidate that the bound cannot rule out [fast.filter]."""

from typing import NamedTuple

import numpy as np

from refcart.cart.fast import gauges
from refcart.cart.fast.levels import MISSING, Kind, Level
from refcart.cart.fast.medians import AbsoluteErrorGauge
from refcart.cart.fast.rounding import rounded_targets, rounded_weights
from refcart.cart.fast.segments import Array, Flags, Indices, Segments
from refcart.cart.fast.targets import Targets

GAUGES: dict[str, type[gauges.Gauge]] = {
    "gini": gauges.GiniGauge,
    "entropy": gauges.EntropyGauge,
    "misclassification": gauges.MisclassificationGauge,
    "twoing": gauges.TwoingGauge,
    "squared_error": gauges.SquaredErrorGauge,
    "absolute_error": AbsoluteErrorGauge,
    "poisson": gauges.PoissonGauge,
}
"""A criterion that is not here gets the plain search."""


class Cuts(NamedTuple):
    """Candidates. Each divides `extent` rows of `pool` from `start` on, after the first `count`.

    They are in the order of `start` and then `count`.
    """

    pool: Indices
    node: Indices
    column: Indices
    turn: Indices
    """Rises, within a column, in the order of [split.ties]."""
    start: Indices
    count: Indices
    extent: Indices

    def take(self, places: Indices) -> "Cuts":
        return Cuts(self.pool, *(field.take(places) for field in self[1:]))

    def sides(self, place: int) -> tuple[Indices, Indices]:
        rows = self.pool[self.start[place] :][: self.extent[place]]
        return rows[: self.count[place]], rows[self.count[place] :]


class Sieve:
    """Each node's best estimate so far, and the candidates that have come near it."""

    def __init__(self, targets: Targets, level: Level) -> None:
        self.targets = targets
        self.level = level
        self.gauges = _gauges(targets, level)
        self.margin: Array = 2 * np.sum([gauge.error for gauge in self.gauges], axis=0)
        self.best = np.zeros(len(level.nodes))
        """No ΔR is below 0, so neither is the best."""
        self.seen = 0
        """How many admissible candidates have been estimated."""
        self._pools = [level.order.ravel()]
        self._kept: list[tuple[Array, ...]] = []

    def scan_cuts(self) -> None:
        """Sift the cuts of the numeric and ordered columns [split.numeric]."""
        nodes, least = self.level.nodes, self.targets.least_rows
        count = nodes.position + 1
        roomy = (count >= least) & (nodes.spread(nodes.sizes) - count >= least)
        hits = [
            self._scan(kind, block, roomy)
            for kind in set(self.level.lines.kinds) - {Kind.LEVELS}
            for block in self.level.blocks(kind)
        ]
        if hits:
            hits.sort(key=lambda hit: hit[0][:1].tolist())
            self._keep_cuts(*map(np.concatenate, zip(*hits, strict=True)))

    def _scan(self, kind: Kind, block: range, allowed: Flags) -> tuple[Indices, Array, Indices]:
        """The places in the level's order that cuts come after, their estimates and extents."""
        nodes, order = self.level.nodes, self.level.order[block.start : block.stop]
        present, extents = None, nodes.sizes
        if kind != Kind.DISTINCT:
            ranks = self.level.lines.ranks_of(np.array(block)[:, None], order)
            allowed = allowed & _changes(ranks)
        if kind == Kind.MISSING_FIRST:
            allowed &= (ranks != MISSING) & nodes.spread(ranks[:, nodes.starts] == MISSING)
        if kind == Kind.PRESENT_ONLY:
            present = ranks != MISSING
            extents = nodes.sums(present.astype(np.intp))
            allowed &= nodes.spread(extents - self.targets.least_rows) > nodes.position
        for amounts, least in self.targets.needs:
            allowed = allowed & _have_enough(nodes, amounts.take(order), present, least)
        self.seen += np.count_nonzero(allowed) * (order.size // allowed.size)
        gains = self.gauges[0].scan(order, present)
        for gauge in self.gauges[1:]:
            gains += gauge.scan(order, present)
        gains *= allowed
        highest = gains[0] if len(block) == 1 else gains.max(axis=0)
        np.maximum(self.best, nodes.greatest(highest), out=self.best)
        near = ((gains >= nodes.spread(self.best - self.margin)) & allowed).ravel().nonzero()[0]
        extent = np.broadcast_to(extents, (len(block), len(nodes)))
        line, place = np.divmod(near, nodes.total)
        return (
            near + block.start * nodes.total,
            gains.take(near),
            extent[line, nodes.owner.take(place)],
        )

    def _keep_cuts(self, places: Indices, gains: Array, extent: Indices) -> None:
        level, lines = self.level, self.level.lines
        line, place = np.divmod(places, level.nodes.total)
        node, position = level.nodes.owner.take(place), level.nodes.position.take(place)
        missing_left = np.array(lines.kinds).take(line) == Kind.MISSING_FIRST
        turn = 2 * lines.ranks_of(line, level.order.take(places)).astype(np.intp) + missing_left
        column = lines.columns.take(lines.sources).take(line)
        self._kept.append((gains, node, column, turn, places - position, position + 1, extent))

    def keep(
        self,
        column: int,
        node: Indices,
        turn: Indices,
        gains: Array,
        rows: Indices,
        *sizes: Indices,
    ) -> None:
        """Add candidates as lists of `rows`; `sizes` are their counts and extents."""
        count, extent = sizes
        start = Segments(extent).starts + sum(map(len, self._pools))
        self._pools.append(rows)
        self._kept.append((gains, node, np.full(len(node), column), turn, start, count, extent))

    def is_near(self, node: Indices, gains: Array) -> Flags:
        near: Flags = gains >= (self.best - self.margin).take(node)
        return near

    def survivors(self) -> Cuts:
        """They include every candidate that is exactly the best of its node."""
        nothing = [(np.zeros(0, dtype=np.intp),) * 7]
        gains, *fields = map(np.concatenate, zip(*(self._kept or nothing), strict=True))
        pool = np.concatenate(self._pools) if len(self._pools) > 1 else self._pools[0]
        cuts = Cuts(pool, *fields)
        return cuts.take(self.is_near(cuts.node, gains).nonzero()[0])


def _gauges(targets: Targets, level: Level) -> list[gauges.Gauge]:
    name = targets.criteria[0].name
    if targets.has_classes:
        outputs = [y.take(level.rows) for y in targets.y]
    else:
        outputs = rounded_targets(targets, level, shift=name != "poisson")
    weights, even = rounded_weights(targets, level), targets.masses is None
    found = []
    for criterion, y in zip(targets.criteria, outputs, strict=True):
        two_classes = name == "gini" and len(criterion.classes) == 2
        kind = gauges.TwoClassGiniGauge if two_classes else GAUGES[name]
        found.append(kind(level, criterion, y, weights, even))
    return found


def _changes(ranks: Array) -> Flags:
    """Whether the next place holds another value."""
    changes = np.zeros(ranks.shape, dtype=bool)
    np.not_equal(ranks[:, 1:], ranks[:, :-1], out=changes[:, :-1])
    return changes


def _have_enough(nodes: Segments, amounts: Array, present: Flags | None, least: int) -> Flags:
    """Whether both sides of each cut have `least` of some amount, exactly."""
    left = nodes.running(amounts if present is None else amounts * present)
    enough: Flags = (left >= least) & (left <= nodes.spread(left[:, nodes.ends - 1] - least))
    return enough
