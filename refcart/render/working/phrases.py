"""Splits, values and trees in words."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, get_args

from refcart.cart.splits import Side, Split
from refcart.cart.tree import Node, Tree
from refcart.data.table import Column
from refcart.exact import decimal_text, exact_text
from refcart.exact.text import ending_decimal
from refcart.render import document as doc
from refcart.render.document import Line, Math, Part, line, listed, verbatim
from refcart.render.working.notation import Notation

# The midpoint of two numbers that were printed from doubles is written in full.
_LONGEST_THRESHOLD = 20


def condition(
    split: Split, columns: Sequence[Column], side: Side = "left", most: int | None = 6
) -> Line:
    """What holds on one side of a split, naming `most` levels at most."""
    column, yes = columns[split.column], side == "left"
    if split.asks_if_present:
        return line(verbatim(column.name), " is present" if yes else " is missing")
    if column.kind == "numeric":
        threshold = _threshold(Fraction(split.threshold or 0))
        test = line(" ", Math(f"{split.sign(side)} {threshold}"))
    else:
        levels = [verbatim(level) for level in split.level_sides(column)[0 if yes else 1]]
        test = line(" in {", listed(levels, most=most), "}")
        test = line(" = ", levels[0]) if len(levels) == 1 else test
    return line(verbatim(column.name), test, " or missing" if split.takes_missing(side) else "")


def _threshold(threshold: Fraction) -> str:
    exact = ending_decimal(threshold, _LONGEST_THRESHOLD) or exact_text(threshold)
    return exact if len(exact) <= _LONGEST_THRESHOLD + 8 else f"≈{decimal_text(threshold, 12)}"


def by_output(value: Any, targets: Sequence[Column]) -> Sequence[Any]:
    """A node's value or shares for each output. With one output, a node holds it bare."""
    return value if len(targets) > 1 else [value]


def _prediction(node: Node, targets: Sequence[Column], notation: Notation) -> Line:
    return listed(
        verbatim(value) if target.levels else notation.both(value)
        for target, value in zip(targets, by_output(node.value, targets), strict=True)
    )


def row_numbers(rows: Iterable[int], most: int | None = None) -> Line:
    return listed((str(row + 1) for row in rows), most=most)


def nodes_named(names: Sequence[Part], count: int = 0) -> Line:
    """`node 3`, `nodes 1 and 4`. If `count` is more than were named, the rest are counted."""
    more = [f"{count - len(names):,} more"] * (count > len(names))
    return line("nodes " if names[1:] or more else "node ", listed([*names, *more], " and "))


def kept_nodes(grown: Tree, subtree: Tree, depth: float = math.inf) -> dict[int, Node]:
    """The nodes of a subtree down to `depth`, in preorder, by their indices in the grown tree."""

    def children(node: Node, index: int) -> Sequence[int | None]:
        return (grown.nodes[index].children or ()) if node.depth < depth else (None, None)

    return {index: subtree.nodes[own] for own, index in subtree.walk(0, children)}


def outline(grown: Tree, subtree: Tree, notation: Notation) -> doc.TableBlock:
    """The tree as an indented list."""
    nodes = kept_nodes(grown, subtree)
    conditions: dict[int, Part] = {0: "root"}
    for index, node in nodes.items():
        if node.split:
            for child, side in zip(grown.nodes[index].children or (), get_args(Side), strict=True):
                indent = doc.INDENT * (node.depth + 1)
                conditions[child] = line(indent, condition(node.split, grown.columns, side))
    return doc.table(
        {
            ">node": str(index),
            "condition": conditions[index],
            ">rows": f"{node.n:,}",
            "predicts": _prediction(node, grown.targets, notation),
            "leaf": verbatim(node.stop) if node.stop else "",
        }
        for index, node in nodes.items()
    )


def data_table(columns: Sequence[Column], *cells: Sequence[Part]) -> doc.TableBlock:
    """Number the rows of a table. Cells beyond those of the `columns` are the weights."""
    weights = len(cells) - len(columns)
    return doc.TableBlock.of(
        ["row", *(verbatim(column.name) for column in columns), *["$w$"] * weights],
        ">" + "".join("<" if column.levels else ">" for column in columns) + ">" * weights,
        ([str(number), *row] for number, row in enumerate(zip(*cells, strict=True), 1)),
    )
