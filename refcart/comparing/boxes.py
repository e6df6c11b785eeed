"""Sets of rows as boxes, and the walk of two trees together [compare.walk].

The cuts of the trees divide each column into cells. A box gives some columns a set of cells, as the
bits of an integer. The highest bit of a column stands for NaN.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TypeAlias

import numpy as np

from refcart.comparing.cuts import LARGEST, MemberTree, above, float32_at_most, shortened
from refcart.comparing.domain import InputDomain
from refcart.formats.ensemble import Flags, Floats, as_float32

Box: TypeAlias = dict[int, int]

FLOAT32S, DOUBLES, MISSING = range(3)
"""The *need* of a box: it holds a row of float32s, or its rows need a double, or they need NaN."""


def _bits(flags: Flags) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


class ColumnCells:
    """The cells into which some cuts divide one column.

    `values` has an input from each cell, and then NaN. `float32s`, `numbers`, `missing` and `all`
    are sets of cells.
    """

    def __init__(self, column: int, cuts: Floats, domain: InputDomain) -> None:
        typical = domain.typical[column]
        if column in domain.levels:
            self.ends = values = domain.levels[column]
            is_float32 = np.ones(len(values), bool)
        else:
            self.ends = np.unique(np.append(cuts[cuts >= -LARGEST], LARGEST))
            starts = np.append(-LARGEST, above(self.ends[:-1]))
            least, most = -float32_at_most(-starts), float32_at_most(self.ends)
            is_float32 = least <= most
            # A wide cell's middle would be far from any real row.
            near = np.clip(typical, least, most)
            reach = np.minimum((most - least) / 2, np.maximum(abs(near) / 8, 0.5))
            inside = np.clip(typical, least + reach, most - reach)
            short = shortened(inside)
            inside = np.where((least < short) & (short < most), short, as_float32(inside))
            values = np.where(is_float32, np.clip(inside, least, most), self.ends)
        self.typical_cell = min(int(np.searchsorted(self.ends, typical)), len(values) - 1)
        self.values: list[float] = [*values.tolist(), np.nan]
        if column not in domain.levels:
            self.values[self.typical_cell] = float(typical)
        self.missing = 1 << len(values)
        self.float32s = _bits(is_float32)
        self.numbers = self.missing - 1 if domain.doubles else self.float32s
        self.all = self.numbers | self.missing * (
            domain.missing and column not in domain.never_missing
        )

    def need(self, cells: int) -> int:
        return FLOAT32S if cells & self.float32s else DOUBLES if cells & self.numbers else MISSING

    def pick(self, cells: int) -> float:
        """An input in these cells, near the typical one: a float32 if possible, and NaN last."""
        cells = cells & self.float32s or cells & self.numbers or cells
        if higher := cells >> self.typical_cell:
            return self.values[self.typical_cell + (higher & -higher).bit_length() - 1]
        return self.values[cells.bit_length() - 1]

    def inputs(self, cells: int) -> list[float]:
        """A number from each of these cells."""
        return [value for k, value in enumerate(self.values[:-1]) if cells >> k & 1]


class Grid:
    """The cells of every column, given the cuts of some trees."""

    def __init__(self, members: Sequence[MemberTree], domain: InputDomain) -> None:
        self.domain = domain
        columns = [each.tree.column[each.inner] for each in members]
        cuts = [each.cut[each.inner] for each in members]
        for each in members:
            for node, more in each.more_cuts.items():
                columns.append(np.full(len(more), each.tree.column[node]))
                cuts.append(more)
        column, cut = np.concatenate(columns), np.concatenate(cuts)
        self.cells = cache(lambda j: ColumnCells(j, cut[column == j], domain))

    def need(self, box: Box) -> int:
        return max((self.cells(j).need(cells) for j, cells in box.items()), default=FLOAT32S)

    def row(self, box: Box) -> Floats:
        """A row of the box, with the typical value wherever the box allows it."""
        row = self.domain.typical.copy()
        for j, cells in box.items():
            row[j] = self.cells(j).pick(cells)
        return row


class Router:
    """A tree that sends whole boxes down, in place of rows."""

    def __init__(self, member: MemberTree, grid: Grid) -> None:
        self.member, self.grid, tree = member, grid, member.tree
        self.left, self.right = tree.left.tolist(), tree.right.tolist()
        self.column: list[int] = tree.column.tolist()
        parents = np.zeros(len(tree.left), np.intp)
        parents[tree.left[member.inner]] = parents[tree.right[member.inner]] = member.inner
        self.parent: list[int] = parents.tolist()
        self.to_left = cache(self._to_left)

    def _to_left(self, node: int) -> int:
        """The cells of the node's column that go left."""
        member, cells = self.member, self.grid.cells(self.column[node])
        if node in member.more_cuts:
            return _bits(member.goes_left(node, np.array(cells.values)))
        count = int(cells.ends.searchsorted(member.cut[node], "right"))
        return (1 << count) - 1 | cells.missing * bool(member.missing_left[node])

    def box(self, node: int) -> Box:
        """The rows that reach a node. If there are none, some column has no cell."""
        box: Box = {}
        while node:
            child, node = node, self.parent[node]
            j, left = self.column[node], self.to_left(node)
            box[j] = box.get(j, self.grid.cells(j).all) & (
                left if self.left[node] == child else ~left
            )
        return box

    def descend(self, node: int, box: Box) -> tuple[int, int, int]:
        """The first node that divides the box or is a leaf, and the cells that go each way."""
        while self.left[node] >= 0:
            j = self.column[node]
            cells = box.get(j) or self.grid.cells(j).all
            left = cells & self.to_left(node)
            if left and left != cells:
                return node, left, cells ^ left
            node = self.left[node] if left else self.right[node]
        return node, 0, 0


def leaf_pairs(
    routers: tuple[Router, Router],
    nodes: tuple[int, int],
    box: Box,
    is_wanted: Callable[[int], bool] = lambda need: True,
) -> Iterator[tuple[int, int, Box, int]]:
    """Walk two trees together, from these nodes down.

    Yields each two leaves that some rows of the box both reach, the box of those rows, and its
    need.
    """
    (one, other), grid = routers, routers[0].grid
    waiting = [(*nodes, box, grid.need(box))]
    while waiting:
        a, b, box, need = waiting.pop()
        if not is_wanted(need):
            continue
        a, left, right = one.descend(a, box)
        b, *sides = other.descend(b, box)
        j = one.column[a]
        if not left:
            j, (left, right) = other.column[b], sides
        if not left:
            yield a, b, box, need
            continue
        parts = [
            (a, b, box | {j: part}, max(need, grid.cells(j).need(part))) for part in (right, left)
        ]
        waiting += parts if parts[0][3] >= parts[1][3] else parts[::-1]
