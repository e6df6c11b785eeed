"""Comparing one tree with its partner: where they may differ, and rows on which they do."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from refcart import limits
from refcart.comparing.boxes import DOUBLES, FLOAT32S, MISSING, Grid, Router, leaf_pairs
from refcart.comparing.cuts import MemberTree, float32_at_most
from refcart.comparing.domain import InputDomain
from refcart.comparing.results import KINDS, Kind
from refcart.formats.ensemble import UNIT_ROUNDOFF, Flags, Floats, Indices

BY_NEED: tuple[Kind, ...] = ("float32 input", "double input", "missing values")
"""The kind of difference that a box of each need shows, if the trees route it differently."""
_WITNESSES = 3
_FURTHER_STEPS = 1000
"""How long the walk looks for other kinds of difference after it has found one."""


class PairWitness(NamedTuple):
    """A row for which two trees give different values."""

    kind: Kind
    need: int
    row: Floats
    where: str


class Match(NamedTuple):
    """The result of laying two trees on each other, node by node."""

    partner: Indices
    """For each node of the first tree, that of the second; -1 from where their shapes differ."""
    unlike: Counter[Kind]
    """How many leaves or splits differ, by the kind of difference that they can cause."""
    suspected: frozenset[Kind]
    """The kinds that may occur. If there are none, the trees are the same function."""
    is_same_shape: bool
    is_rounded: bool
    """Whether the values of some partnered leaves are not exactly equal."""

    @property
    def sought(self) -> frozenset[Kind]:
        """The kinds that are still worth a walk once the models are known to differ."""
        return self.suspected if self.is_same_shape else frozenset(BY_NEED[:1])


@dataclass(frozen=True)
class Pair:
    one: MemberTree
    other: MemberTree
    domain: InputDomain

    @property
    def outputs(self) -> slice:
        """The scores that either tree adds to."""
        a, b = self.one.tree.outputs, self.other.tree.outputs
        return slice(min(a.start, b.start), max(a.stop, b.stop))

    @cached_property
    def values(self) -> tuple[Floats, Floats]:
        """For each tree, what each of its nodes adds to those scores."""

        def added(member: MemberTree) -> Floats:
            own, both = member.tree.outputs, self.outputs
            padding = (0, 0), (own.start - both.start, both.stop - own.stop)
            return np.pad(member.scale * member.tree.value, padding)

        return added(self.one), added(self.other)

    def gaps(self, a: Indices, b: Indices) -> Floats:
        """The values of the second tree's nodes `b`, less those of the first tree's nodes `a`."""
        return np.asarray(self.values[1][b] - self.values[0][a])

    def differ(self, a: Indices | int, b: Indices | int) -> Flags:
        """Whether these leaves differ by more than the casts explain [compare.rounding]."""
        one, other = self.one.ensemble, self.other.ensemble
        x, y = self.values[0][a], self.values[1][b]
        size, slack = np.maximum(abs(x), abs(y)), 0.0
        if self.one.scale != self.other.scale:
            slack = 3 * max(UNIT_ROUNDOFF[one.stored], UNIT_ROUNDOFF[other.stored])
        elif one.library != other.library:
            slack = 4 * UNIT_ROUNDOFF["float64"]
        allowed = slack * size
        if one.stored != other.stored:
            allowed += np.spacing((size / self.one.scale).astype(np.float32)) / 2 * self.one.scale
        is_alike = (x == y) | (abs(x - y) <= abs(allowed)) | (np.isnan(x) & np.isnan(y))
        return np.asarray(~is_alike.all(axis=-1))

    @np.errstate(all="ignore")
    def match(self) -> Match:
        """Compare the nodes that have the same position in both trees [compare.match]."""
        one, other = self.one, self.other
        partner, is_same_shape = _partners(one, other)
        paired = np.flatnonzero(partner >= 0)
        leaves, a = (paired[(one.tree.left[paired] < 0) == is_leaf] for is_leaf in (True, False))
        b = partner[a]
        is_cut = np.isin(a, list(one.more_cuts), invert=True)
        is_cut &= np.isin(b, list(other.more_cuts), invert=True)
        by_float32s = is_cut & (float32_at_most(one.cut[a]) != float32_at_most(other.cut[b]))
        by_doubles = is_cut & ~by_float32s & (one.cut[a] != other.cut[b])
        flags: dict[Kind, Flags] = {
            "leaf values": self.differ(leaves, partner[leaves]),
            "float32 input": by_float32s,
            "double input": by_doubles & self.domain.doubles,
            "missing values": (one.missing_left[a] != other.missing_left[b]) & self.domain.missing,
        }
        unlike = +Counter({kind: int(each.sum()) for kind, each in flags.items()})
        suspected = frozenset(unlike) if is_same_shape and is_cut.all() else frozenset(flags)
        is_rounded = bool((self.gaps(leaves, partner[leaves]) != 0).any())
        return Match(partner, unlike, suspected, is_same_shape, is_rounded)

    @np.errstate(all="ignore")
    def witnesses(self, match: Match) -> tuple[list[PairWitness], bool] | None:
        """A few rows of each kind on which the trees differ, and whether some leaves are rounded.

        None if the walk was too long and found nothing.
        """
        grid = Grid((self.one, self.other), self.domain)
        routers = Router(self.one, grid), Router(self.other, grid)
        partner, size = match.partner.tolist(), len(match.partner) + len(self.other.tree.left)
        values = [each.tolist() for each in self.values]
        is_suspect = self.differ(np.arange(len(partner)), match.partner).tolist()
        found: list[PairWitness] = []
        counts: Counter[tuple[Kind, int]] = Counter()
        enough: set[int] = set()
        is_rounded, most = False, limits.MEETINGS + 20 * size
        walk = leaf_pairs(routers, (0, 0), {}, lambda need: need == FLOAT32S or need not in enough)
        for step, (a, b, box, need) in enumerate(walk):
            if step > most:
                return (found, is_rounded) if found else None
            if values[0][a] == values[1][b]:
                continue
            if not (is_suspect[a] if partner[a] == b else self.differ(a, b)):
                is_rounded = True
                continue
            is_one_leaf = partner[a] == b or (not match.is_same_shape and _alike(routers, a, b))
            kind = "leaf values" if is_one_leaf else _routing_kind(need, match.suspected)
            counts[kind, need] += 1
            if counts[kind, need] <= _WITNESSES:
                found.append(
                    PairWitness(kind, need, grid.row(box), self._where(a, b, partner, routers))
                )
            if counts[kind, need] >= _WITNESSES and not is_one_leaf:
                enough.add(need)
            most = min(most, step + _FURTHER_STEPS + 2 * size * match.is_same_shape)
            if all(counts[kind, need_of(kind)] >= _WITNESSES for kind in match.suspected):
                break
        if not match.is_same_shape and any(each.need == FLOAT32S for each in found):
            found = [each for each in found if self._needs_its_cause(each, grid)]
        return found, is_rounded

    def _needs_its_cause(self, witness: PairWitness, grid: Grid) -> bool:
        """Whether the difference is gone once the row has no NaN, or no doubles."""
        row = witness.row
        if witness.need == FLOAT32S:
            return True
        rows = np.array([float32_at_most(row), -float32_at_most(-row)])
        if witness.need == MISSING:
            cells = grid.cells(column := int(np.isnan(row).argmax()))
            rows = np.tile(row, (len(cells.values) - 1, 1))
            rows[:, column] = cells.values[:-1]
        return not self.differ(self.one.leaves(rows), self.other.leaves(rows)).any()

    def _where(self, a: int, b: int, partner: list[int], routers: tuple[Router, Router]) -> str:
        """Name the leaf, or else the last node that the paths to both leaves share."""
        tree = f"tree {self.one.index}"
        if partner[a] == b:
            return f"{tree}, leaf {self.one.tree.id_of(a)}"
        above = {b}
        while b:
            above.add(b := routers[1].parent[b])
        while a and partner[a] not in above:
            a = routers[0].parent[a]
        return f"{tree}, node {self.one.tree.id_of(a)}"


def need_of(kind: Kind) -> int:
    return {"double input": DOUBLES, "missing values": MISSING}.get(kind, FLOAT32S)


def _routing_kind(need: int, suspected: frozenset[Kind]) -> Kind:
    """The kind of a difference in routing. A row may need NaN only to reach the faulty split."""
    return next(kind for kind in (*BY_NEED[need::-1], *KINDS) if kind in suspected)


def _alike(routers: tuple[Router, Router], a: int, b: int) -> bool:
    """Whether the same rows of float32s reach both leaves."""
    one, other, cells = routers[0].box(a), routers[1].box(b), routers[0].grid.cells
    return not any((one.get(j, -1) ^ other.get(j, -1)) & cells(j).float32s for j in one | other)


def _partners(one: MemberTree, other: MemberTree) -> tuple[Indices, bool]:
    """`Match.partner`, and whether the trees have the same shape and columns throughout."""
    first, second = one.tree, other.tree
    partner, is_same_shape = np.full(len(first.left), -1), True
    a = b = np.zeros(1, np.intp)
    while len(a):
        is_inner = first.left[a] >= 0
        is_alike = is_inner == (second.left[b] >= 0)
        is_alike &= ~is_inner | (first.column[a] == second.column[b])
        is_same_shape &= bool(is_alike.all())
        partner[a[is_alike]] = b[is_alike]
        a, b = a[is_alike & is_inner], b[is_alike & is_inner]
        a = np.concatenate([first.left[a], first.right[a]])
        b = np.concatenate([second.left[b], second.right[b]])
    return partner, is_same_shape
