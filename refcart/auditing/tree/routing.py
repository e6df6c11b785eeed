"""Sending new rows down a foreign tree [predict.route]."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from refcart.auditing.bulk.splits import Splits
from refcart.auditing.following import Followed
from refcart.auditing.node.sides import may_stay, unseen_sides
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Sides
from refcart.data.table import Cells, Rows


def ends_of(
    tree: Followed, X: Sequence[Cells], count: int, splits: Splits | None = None
) -> list[list[int]]:
    """The nodes at which each query may end; more than one where a side is open."""
    sure = splits.sure_leaves(X) if splits else np.full(count, -1)
    ends = [[leaf] if leaf >= 0 else [] for leaf in sure.tolist()]
    waiting = [(0, np.flatnonzero(sure < 0))] if (sure < 0).any() else []
    while waiting:
        index, rows = waiting.pop()
        children, staying = tree.shape[index], rows
        if children:
            sides, also = _sides(tree, index, X, rows)
            staying = rows[(sides == UNKNOWN) | _may_stay(tree, index, X, rows)]
            for child, side in zip(children, (LEFT, RIGHT), strict=True):
                if len(going := rows[(sides == side) | (also == side)]):
                    waiting.append((child, going))
        for row in staying.tolist():
            ends[row].append(index)
    return ends


def _may_stay(tree: Followed, index: int, X: Sequence[Cells], rows: Rows) -> Any:
    """Whether each row may stay at this node although it could also go to a child."""
    if tree.case.dialect.tied_majority != "stay":
        return False
    unplaced = tree.split(index).sides(X, rows) == UNKNOWN
    return unplaced & (unplaced.any() and may_stay(tree.options(index), *tree.child_tallies(index)))


def _sides(tree: Followed, index: int, X: Sequence[Cells], rows: Rows) -> tuple[Sides, Sides]:
    """Each row's side, and a second side if that is allowed too [predict.unseen]."""
    split = tree.split(index)
    sides = split.sides(X, rows)
    unlisted = np.zeros(len(rows), dtype=bool)
    if tree.case.table.columns[split.column].kind == "categorical" and split.right_levels is None:
        # The document does not say whether a level that the node never had counts as missing.
        had = tree.case.seen[split.column][tree.rows(index)]
        unlisted = ~np.isin(X[split.column][rows], had)
    also = np.where(unlisted & (sides != UNKNOWN), 1 - sides, sides).astype(np.int8)
    unknown = sides == UNKNOWN
    if unknown.any() and split.missing != "stay":
        open_sides = unseen_sides(tree.options(index), *tree.child_tallies(index))
        for each, side in ((sides, open_sides[0]), (also, open_sides[-1])):
            each[unknown] = LEFT if side == "left" else RIGHT
    return sides, also
