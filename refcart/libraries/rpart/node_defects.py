"""rpart's known defects at a single node."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from refcart.auditing.defects.context import DefectContext
from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions, heavier_sides
from refcart.auditing.results.departures import is_within, shown
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.surrogates import SurrogateFinder
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Side, Split
from refcart.data.table import Rows, is_missing
from refcart.formats.reading import read_number


def _keeps_factor(at: NodeOptions, finder: SurrogateFinder, column: int) -> set[bool]:
    """Whether rpart keeps a factor surrogate. It wants two rows that agree and two that do not.

    Both answers are possible if a level has the same weight on each side.
    """
    cells, weights = at.case.seen[column][at.node.rows], at.sample.weights[at.node.rows]
    totals = {(0, 0)}
    for level in np.unique(cells[cells == cells]):
        left, right = ((cells == level) & (finder.sides == side) for side in (LEFT, RIGHT))
        counts = {"left": (left.sum(), right.sum()), "right": (right.sum(), left.sum())}
        ways = [
            counts[side] for side in heavier_sides(at, weights[left].sum(), weights[right].sum())
        ]
        totals = {(min(a + c, 2), min(b + d, 2)) for a, b in totals for c, d in ways}
    return {total == (2, 2) for total in totals}


def factor_surrogate(context: DefectContext, finding: Finding) -> bool:
    """A surrogate on a factor is kept or dropped by the wrong counts."""
    if finding.cause not in ("dropped-surrogate", "needless-surrogate"):
        return False
    tree, index = context.where(finding)
    columns, finder = context.case.table.columns, tree.surrogate_finder(index)
    is_listed = finding.cause == "needless-surrogate"
    surrogates = tree.split(index).surrogates if is_listed else finder.ranked
    return any(
        each.split.condition(columns) == (finding.observed if is_listed else finding.exact)
        and columns[each.split.column].kind == "categorical"
        and is_listed in _keeps_factor(tree.options(index), finder, each.split.column)
        for each in surrogates
    )


def stranded_rows(context: DefectContext, finding: Finding) -> bool:
    """With `maxsurrogate = 0`, rows with missing values reach no leaf."""
    return finding.cause == "stranded-rows" and context.case.settings.max_surrogates == 0


def _kept(tree: Followed, index: int) -> Rows:
    """The node's rows, without those whose level is on neither side of some split above it."""
    rows = tree.counted(index)
    while index:
        split = tree.split(index := tree.parents[index])
        cells = tree.case.seen[split.column][rows]
        rows = rows[is_missing(cells) | (split.answers(cells) != UNKNOWN)]
    return rows


def zero_weight_level(context: DefectContext, finding: Finding) -> bool:
    """A row of weight 0, whose level no other row has, reaches neither child."""
    tree, index = context.where(finding)
    kept = len(_kept(tree, index))
    if finding.rule == "node.rows":
        return finding.observed == str(kept)
    return finding.cause == "early-stop" and kept < (context.case.settings.min_samples_split or 0)


def ordered_midpoint(context: DefectContext, finding: Finding) -> bool:
    """A row of weight 0 on the middle level of an ordered split goes with the upper side."""
    if finding.rule != "node.rows":
        return False
    tree, index = context.where(finding)
    seen, rows = context.case.seen, tree.counted(0)
    for parent, child in pairwise(tree.way_to(index)):
        split = tree.split(parent)
        sides, cells = split.sides(seen, rows), seen[split.column]
        if context.case.table.columns[split.column].kind == "ordered":
            levels = np.unique(cells[tree.rows(parent)])
            levels = levels[~is_missing(levels)]
            answers = split.answers(levels)
            above = (answers != answers[0]).argmax()
            sides[cells[rows] == (levels[above - 1] + levels[above]) / 2] = answers[above]
        rows = rows[sides == (LEFT if tree.nodes[parent].left == child else RIGHT)]
    return finding.observed == str(len(rows))


def _predicted_node(context: DefectContext, query: int) -> int:
    """The node at which rpart's predict() stops."""
    tree, index = context.tree, 0
    while children := tree.shape[index]:
        left, right = (len(_kept(tree, child)) for child in children)
        majority: Side | None = None if left == right else "left" if left > right else "right"
        split = replace(tree.split(index), missing=majority)
        if (side := split.sides(context.case.queries or [], np.array([query]))[0]) == UNKNOWN:
            break
        index = children[side]
    return index


def predict_majority(context: DefectContext, finding: Finding) -> bool:
    """`predict` sends a missing value to the side with more rows, not that with more weight."""
    if finding.cause != "wrong-prediction":
        return False
    node = context.tree.nodes[_predicted_node(context, finding.item or 0)]
    return finding.observed == shown(node.shares if finding.rule == "predict.value" else node.value)


def light_class(context: DefectContext, finding: Finding) -> bool:
    """A class's share is scaled down if the class weighs less than 1 in all."""
    if finding.rule != "node.shares":
        return False
    tree, index = context.where(finding)
    at, sample = tree.options(index), context.case.sample
    masses = [
        share * min(sample.weights[sample.y == k].sum() * sample.weight_unit, Fraction(1))
        for k, share in enumerate(at.node.shares)
    ]
    reported = [read_number(share) for share in tree.nodes[index].shares or ()]
    return len(reported) == len(masses) and all(
        is_within(share, mass / sum(masses), mass / sum(masses), 8 * at.arithmetic.root.g)
        for share, mass in zip(reported, masses, strict=True)
    )


def zero_weight_surrogate(context: DefectContext, finding: Finding) -> bool:
    """Rows of weight 0 offer thresholds to the surrogates."""
    if (finding.rule, finding.cause) != ("missing.surrogate", "misplaced-threshold"):
        return False
    tree, index = context.where(finding)

    def is_midpoint(split: Split) -> bool:
        cells = np.unique(context.case.seen[split.column][tree.counted(index)])
        return split.threshold in ((cells[:-1] + cells[1:]) / 2).tolist()

    return all(is_midpoint(s.split) for s in tree.split(index).surrogates if not s.split.levels)
