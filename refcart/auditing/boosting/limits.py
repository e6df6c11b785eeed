"""Whether each split keeps to the limits, and lies where the library puts its thresholds."""

import math
from collections.abc import Iterator

import numpy as np

from refcart.auditing.boosting import wording
from refcart.auditing.boosting.checks import Context, RoundCheck, Screened, screened
from refcart.auditing.boosting.cuts import has_rows
from refcart.auditing.results.findings import Finding, passed, worst_finding
from refcart.formats.ensemble import Flags, Indices

_SHAPE, _CHILDREN, _THRESHOLD, _UNSEEN = (
    "boost.shape",
    "boost.children",
    "boost.threshold",
    "boost.unseen",
)


def _screen_shape(at: Context) -> Screened:
    grown, recipe = at.grown, at.grown.recipe
    nodes = grown.inner if recipe.max_depth or recipe.max_leaves else grown.inner[:0]
    has_room = len(grown.leaves) <= (recipe.max_leaves or math.inf)
    is_high = grown.depth[nodes] < (recipe.max_depth or math.inf)
    return screened(nodes, is_high & (has_room | (nodes > 0)))


def _judge_shape(at: Context, node: int) -> Finding:
    grown, recipe = at.grown, at.grown.recipe
    if (depth := grown.depth[node]) >= (recipe.max_depth or math.inf):
        message = f"The node is split at depth {depth}, and the limit is {recipe.max_depth}."
    elif not node and len(grown.leaves) > (recipe.max_leaves or math.inf):
        message = f"The tree has {len(grown.leaves)} leaves, and the limit is {recipe.max_leaves}."
    else:
        return passed(_SHAPE)
    said = wording.question(grown, node), "a leaf"
    return at.finding(_SHAPE, node, "wrong", "late-stop", message, *said)


def _screen_children(at: Context) -> Screened:
    grown, nodes = at.grown, at.inner
    sides = np.array([grown.tree.left[nodes], grown.tree.right[nodes]])
    holds = grown.n[sides].min(axis=0) >= max(grown.recipe.min_rows, 1)
    holds &= grown.n[nodes] >= grown.recipe.min_rows_to_split
    if not grown.training.hides("gradients"):
        holds &= grown.for_splits.nodes.W[sides].min(axis=0) > float(grown.limits[1])
    return screened(nodes, holds)


def _judge_children(at: Context, node: int) -> Finding:
    return worst_finding([passed(_CHILDREN), *_broken_limits(at, node)])


def _broken_limits(at: Context, node: int) -> Iterator[Finding]:
    grown, recipe, own = at.grown, at.grown.recipe, wording.question(at.grown, node)
    children, said = grown.children(node), (own, "an admissible split")
    fewest = int(min(grown.n[child] for child in children))
    if not fewest:
        message = f"The split {own} leaves a child without rows."
        yield at.finding(_CHILDREN, node, "wrong", "empty-child", message, *said)
    elif fewest < recipe.min_rows and not _estimates_enough(at, node):
        message = f"The split {own} leaves {fewest} rows in a child, and needs {recipe.min_rows}."
        yield at.finding(_CHILDREN, node, "wrong", "small-child", message, *said)
    elif grown.n[node] < recipe.min_rows_to_split:
        message = f"A node needs {recipe.min_rows_to_split} rows to be split, and it has fewer."
        yield at.finding(_CHILDREN, node, "wrong", "late-stop", message, *said)
    if grown.training.hides("gradients"):
        return
    for child in children:
        part, least = grown.for_splits.part(grown.rows(child)), grown.limits[1]
        if least > part.W:
            message = (
                f"The split {own} leaves a child with {wording.sums(part)}, and the least H is "
                f"{wording.number(least)}."
            )
            if least - part.W <= part.W_error + at.search.hessian_error:
                yield at.finding(_CHILDREN, node, "rounding", "weight-limit", message, *said)
            else:
                yield at.finding(_CHILDREN, node, "wrong", "small-child", message, *said)


def _estimates_enough(at: Context, node: int) -> bool:
    """Whether LightGBM may have taken both children to have enough rows [boost.counts]."""
    grown = at.grown
    if not grown.habits.counts_from_hessians or grown.training.hides("gradients"):
        return grown.habits.counts_from_hessians
    column, least = int(grown.tree.column[node]), grown.recipe.min_rows
    of = at.search.histogram(grown.rows(node), column)
    low, high = (each[0] for each in of.estimated_rows(at.search.bins[column], "sure"))
    for child in grown.children(node):
        is_in = np.isin(of.codes, at.search.bins[column].codes[grown.rows(child)])
        if has_rows(high[is_in].sum(), low[is_in].sum(), grown.n[node], least):
            return True
    return False


def _is_on_an_edge(at: Context, nodes: Indices) -> Flags:
    tree, bins = at.grown.tree, at.grown.training.bins
    is_on = np.zeros(len(nodes), dtype=bool)
    for column in np.unique(tree.column[nodes]).tolist():
        own = tree.column[nodes] == column
        if bins[column].edges is not None:
            is_on[own] = bins[column].allows(tree.threshold[nodes[own]])
    return is_on


def _screen_threshold(at: Context) -> Screened:
    grown, bins = at.grown, at.grown.training.bins
    kinds = ("levels", "midpoints") if grown.training.hides("rows") else ("levels",)
    is_known = [b.kind not in kinds and (b.kind != "edges" or b.edges is not None) for b in bins]
    nodes = at.inner[np.array(is_known, dtype=bool)[grown.tree.column[at.inner]]]
    return screened(nodes, _is_on_an_edge(at, nodes))


def _judge_threshold(at: Context, node: int) -> Finding:
    grown, threshold = at.grown, at.grown.tree.threshold[node]
    column = grown.tree.column[node]
    if grown.training.bins[column].kind != "midpoints":
        if _is_on_an_edge(at, np.array([node]))[0]:
            return passed(_THRESHOLD)
        due = "an edge of one of the column's bins"
    else:
        below, above = (grown.training.X[grown.rows(c), column] for c in grown.children(node))
        if np.isnan(below).all() or np.isnan(above).all():
            return passed(_THRESHOLD)
        low, high = np.nanmax(below), np.nanmin(above)
        middle = np.dtype(grown.habits.arithmetic).type(low / 2 + high / 2)
        if threshold == (high if middle == low and grown.tree.strict is not None else middle):
            return passed(_THRESHOLD)
        due = f"{wording.stored(grown, middle)}, the midpoint of the values on either side"
    own = wording.question(grown, node)
    message = f"The threshold of {own} is not {due}."
    return at.finding(_THRESHOLD, node, "wrong", "misplaced-threshold", message, own, due)


def _screen_unseen(at: Context) -> Screened:
    grown, tree = at.grown, at.grown.tree
    is_whole = [grown.habits.unseen_to_more_rows and not b.has_missing for b in grown.training.bins]
    nodes = at.inner[np.array(is_whole, dtype=bool)[tree.column[at.inner]]]
    due = grown.n[tree.left[nodes]] > grown.n[tree.right[nodes]]
    return screened(nodes, tree.missing_left[nodes] == due)


def _judge_unseen(at: Context, node: int) -> Finding:
    left, right = (at.grown.n[child] for child in at.grown.children(node))
    said = [
        "left" if flag else "right" for flag in (at.grown.tree.missing_left[node], left > right)
    ]
    if said[0] == said[1]:
        return passed(_UNSEEN)
    message = (
        f"A missing value goes {said[0]}, and the children have {left:.0f} and {right:.0f} rows."
    )
    return at.finding(_UNSEEN, node, "wrong", "wrong-side", message, said[0], said[1])


SHAPE_CHECKS = (
    RoundCheck(_SHAPE, "limits", _screen_shape, _judge_shape),
    RoundCheck(_THRESHOLD, "limits", _screen_threshold, _judge_threshold),
)
ROW_CHECKS = (
    RoundCheck(_CHILDREN, "limits", _screen_children, _judge_children),
    RoundCheck(_UNSEEN, "limits", _screen_unseen, _judge_unseen),
)
