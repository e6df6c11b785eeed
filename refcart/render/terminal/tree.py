"""A tree as an indented table, cut to a readable size."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from refcart.cart.pruning.path import Step
from refcart.cart.splits import Side, Split, condition_text
from refcart.cart.tree import Node, Tree
from refcart.data.table import Column
from refcart.exact import brief_text, decimal_text, exact_text, simplify
from refcart.exact.text import ending_decimal, short_form
from refcart.render.terminal.table import Cell, Lines, Row, TableWriter, joined, section
from refcart.render.text import EXACT_WIDTH, clipped, counted, depth_that_fits, safe

_BRANCHES: list[tuple[Side, str, str]] = [("left", "├", "│ "), ("right", "└", "  ")]
_MOST_INDENTS = 12
_CONDITION_WIDTH = 60
_VALUE_WIDTH = 30
_THRESHOLD_DIGITS = 14
_ROUNDED_DIGITS = 8
_SHORT_FRACTION = 7


class _OutlineRow(NamedTuple):
    node: int
    label: str
    rails: str
    """The vertical lines that stand before the labels of the node's children."""


class Outline:
    """T_max, or its subtree at a step of the path. Nodes are numbered as in T_max."""

    def __init__(
        self, tree: Tree, step: Step | None, depth: float | None, exact: bool = False
    ) -> None:
        """Show the nodes down to `depth`, or by default as many as fit about one screen."""
        self.tree, self._step, self._exact = tree, step, exact
        self.depth = depth_that_fits(self._children) if depth is None else depth
        walk = tree.walk(_OutlineRow(0, "root", ""), self._rows_below)
        self._labels = {index: row.label for index, row in walk}

    def splits(self) -> dict[int, Split]:
        """The splits of the nodes that are shown."""
        splits = ((index, self.tree.nodes[index].split) for index in self._labels)
        return {index: split for index, split in splits if split and self._children(index)}

    def lines(self, title: str, writer: TableWriter) -> Lines:
        leaves = self._step.leaves if self._step else self.tree.n_leaves
        yield from section(f"{title}: {counted(leaves, 'leaf')}")
        nodes = {index: self.tree.nodes[index] for index in self._labels}
        weighted = any(node.weight != node.n for node in nodes.values())
        rows = [self._cells(index, node, weighted) for index, node in nodes.items()]
        yield from writer.table(rows, optional=("weight", "its share", "R(t)"))
        if hidden := 2 * leaves - 1 - len(rows):
            yield writer.hint(f"{hidden:,} deeper nodes not shown", "--show-depth N or --all")

    def _children(self, index: int) -> tuple[int, ...]:
        children = self.tree.nodes[index].children
        return children if children and (not self._step or self._step.keeps_split(index)) else ()

    def _rows_below(self, node: Node, row: _OutlineRow) -> Iterator[_OutlineRow | None]:
        children, depth = self._children(row.node), node.depth + 1
        if not (node.split and children) or depth > self.depth:
            yield from (None, None)
            return
        indent = row.rails + (f"{depth} " if node.depth > _MOST_INDENTS else "")
        for child, (side, branch, rail) in zip(children, _BRANCHES, strict=True):
            more = " …" if depth == self.depth and self._children(child) else ""
            asked = condition(node.split, self.tree.columns, side, self._exact)
            label = f"{indent}{branch} {asked}{more}"
            yield _OutlineRow(child, label, (row.rails + rail)[: 2 * _MOST_INDENTS])

    def _cells(self, index: int, node: Node, weighted: bool) -> Row:
        last: Cell = f"leaf: {node.stop or 'pruned'}"
        if children := self._children(index):
            left, right = (self.tree.nodes[child].risk for child in children)
            last = simplify(node.risk - left - right)
        value, share = self._value(node)
        return {
            **self._first_cells(index, "", ">n"),
            "weight": node.weight if weighted else "",
            "value": value,
            "its share": share,
            "impurity": node.impurity,
            "R(t)": node.risk,
            "ΔR, or why a leaf": last,
        }

    def _first_cells(self, index: int, split: str, rows: str) -> Row:
        """The node's number, its condition and its rows, under these headings."""
        n = self.tree.nodes[index].n
        return {">node": str(index), split: self._labels[index], rows: f"{n:,}"}

    def _value(self, node: Node) -> list[Cell]:
        """The node's prediction, and the share of the predicted class if there is just one."""
        targets = self.tree.targets
        if len(targets) > 1:
            if self._exact and not targets[0].levels:
                return [", ".join(map(exact_text, node.value)), ""]
            values = node.value if targets[0].levels else (brief_text(v, 6) for v in node.value)
            return [joined(values, 2 * _VALUE_WIDTH), ""]
        if not targets[0].levels:
            return [node.value, ""]
        return [clipped(node.value, _VALUE_WIDTH), node.shares[targets[0].levels.index(node.value)]]


def condition(
    split: Split, columns: Sequence[Column], side: Side = "left", exact: bool = False
) -> str:
    column = columns[split.column]
    text = condition_text(split, columns, side, partial(_threshold, exact))
    if column.kind == "numeric":
        return safe(text)
    return clipped(text, _CONDITION_WIDTH + len(column.name))


def _threshold(exact: bool, value: Fraction) -> str:
    """Write a threshold as a decimal, which is rounded only if it is long."""
    if exact:
        return ending_decimal(value, 2 * EXACT_WIDTH) or exact_text(value)
    whole_digits = max(Decimal(decimal_text(value)).adjusted(), 0)
    rounded = decimal_text(value, min(_ROUNDED_DIGITS + whole_digits, _THRESHOLD_DIGITS))
    short = ending_decimal(value, _THRESHOLD_DIGITS) or short_form(value, _SHORT_FRACTION)
    return short or f"≈{rounded}"
