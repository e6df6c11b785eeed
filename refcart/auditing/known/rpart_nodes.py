"""rpart's known defects at a single node."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from refcart.auditing.choices import Choices
from refcart.auditing.following import Followed
from refcart.auditing.known.scene import Scene, Tried, follows_from, is_about_search
from refcart.auditing.report import Finding
from refcart.auditing.sides import heavier_sides
from refcart.auditing.verdicts import is_within, shown
from refcart.cart.candidates import Candidate, group
from refcart.cart.splits import LEFT, RIGHT, UNKNOWN, Side, Split
from refcart.cart.surrogates import Imitation
from refcart.cart.table import Rows, is_missing
from refcart.formats.reading import read_number


def imitation_at(tree: Followed, place: int) -> Imitation:
    return Imitation(tree.case.sample, tree.rows(place), tree.split(place), tree.case.seen)


def _keeps_factor(at: Choices, imitation: Imitation, column: int) -> set[bool]:
    """Whether two rows agree and two do not; either, if a level's weights tie."""
    cells, weights = at.case.seen[column][at.node.rows], at.sample.weights[at.node.rows]
    totals = {(0, 0)}
    for level in np.unique(cells[cells == cells]):
        left, right = ((cells == level) & (imitation.sides == side) for side in (LEFT, RIGHT))
        counts = {"left": (left.sum(), right.sum()), "right": (right.sum(), left.sum())}
        ways = [
            counts[side] for side in heavier_sides(at, weights[left].sum(), weights[right].sum())
        ]
        totals = {(min(a + c, 2), min(b + d, 2)) for a, b in totals for c, d in ways}
    return {total == (2, 2) for total in totals}


def factor_surrogate(scene: Scene, finding: Finding) -> bool:
    if finding.cause not in ("dropped-surrogate", "needless-surrogate"):
        return False
    tree, place = scene.where(finding)
    columns, imitation = scene.case.table.columns, imitation_at(tree, place)
    is_listed = finding.cause == "needless-surrogate"
    surrogates = tree.split(place).surrogates if is_listed else imitation.ranked()
    return any(
        each.split.condition(columns) == (finding.observed if is_listed else finding.exact)
        and columns[each.split.column].kind == "categorical"
        and is_listed in _keeps_factor(tree.choices(place), imitation, each.split.column)
        for each in surrogates
    )


def sorted_cuts(at: Choices) -> Tried:
    """With three classes or more, rpart tries every subset."""
    table, keys = at.case.table, {}
    for column in range(len(table.columns)):
        if table.columns[column].kind == "categorical" and len(table.targets[0].levels) <= 2:
            groups = group(at.sample, at.node.rows, column)
            keys[column] = {
                int(level): at.sample.criterion.level_key(tally, groups.whole)
                for level, tally in zip(groups.values, groups.tallies, strict=True)
            }

    def tried(cut: Candidate) -> bool:
        if cut.column not in keys or not cut.no:
            return True
        yes, no = ([keys[cut.column][int(a)] for a in side or ()] for side in (cut.yes, cut.no))
        return bool(max(yes) < min(no) or max(no) < min(yes))

    return tried


def factor_minbucket(scene: Scene, finding: Finding) -> bool:
    tree, place = scene.where(finding)
    if not is_about_search(finding) or (scene.case.settings.min_samples_leaf or 1) <= 1:
        return False
    return follows_from(tree, place, sorted_cuts(tree.choices(place)))


def stranded_rows(scene: Scene, finding: Finding) -> bool:
    if finding.cause != "stranded-rows":
        return False
    tree, place = scene.where(finding)
    imitation = imitation_at(tree, place)
    tied = len(heavier_sides(tree.choices(place), imitation.left, imitation.right)) == 2
    return tied or scene.case.settings.max_surrogates == 0


def _kept(tree: Followed, place: int) -> Rows:
    """The node's rows, less those whose level a split above it has on neither side."""
    rows = tree.counted(place)
    while place:
        split = tree.split(place := tree.parents[place])
        cells = tree.case.seen[split.column][rows]
        rows = rows[is_missing(cells) | (split.answers(cells) != UNKNOWN)]
    return rows


def zero_weight_level(scene: Scene, finding: Finding) -> bool:
    tree, place = scene.where(finding)
    kept = len(_kept(tree, place))
    if finding.rule == "node.rows":
        return finding.observed == str(kept)
    return finding.cause == "early-stop" and kept < (scene.case.settings.min_samples_split or 0)


def ordered_midpoint(scene: Scene, finding: Finding) -> bool:
    if finding.rule != "node.rows":
        return False
    tree, place = scene.where(finding)
    seen, rows = scene.case.seen, tree.counted(0)
    for parent, child in pairwise(tree.way_to(place)):
        split = tree.split(parent)
        sides, cells = split.sides(seen, rows), seen[split.column]
        if scene.case.table.columns[split.column].kind == "ordered":
            levels = np.unique(cells[tree.rows(parent)])
            levels = levels[~is_missing(levels)]
            answers = split.answers(levels)
            above = (answers != answers[0]).argmax()
            sides[cells[rows] == (levels[above - 1] + levels[above]) / 2] = answers[above]
        rows = rows[sides == (LEFT if tree.nodes[parent].left == child else RIGHT)]
    return finding.observed == str(len(rows))


def _predicted_node(scene: Scene, query: int) -> int:
    """Where predict() ends."""
    tree, place = scene.tree, 0
    while children := tree.shape[place]:
        left, right = (len(_kept(tree, child)) for child in children)
        majority: Side | None = None if left == right else "left" if left > right else "right"
        split = replace(tree.split(place), missing=majority)
        if (side := split.sides(scene.case.queries or [], np.array([query]))[0]) == UNKNOWN:
            break
        place = children[side]
    return place


def predict_majority(scene: Scene, finding: Finding) -> bool:
    if finding.cause != "wrong-prediction":
        return False
    node = scene.tree.nodes[_predicted_node(scene, finding.item or 0)]
    return finding.observed == shown(node.shares if finding.rule == "predict.value" else node.value)


def light_class(scene: Scene, finding: Finding) -> bool:
    if finding.rule != "node.shares":
        return False
    tree, place = scene.where(finding)
    at, sample = tree.choices(place), scene.case.sample
    masses = [
        share * min(sample.weights[sample.y == k].sum() * sample.weight_unit, Fraction(1))
        for k, share in enumerate(at.node.shares)
    ]
    reported = [read_number(share) for share in tree.nodes[place].shares or ()]
    return len(reported) == len(masses) and all(
        is_within(share, mass / sum(masses), mass / sum(masses), 8 * at.arithmetic.root.g)
        for share, mass in zip(reported, masses, strict=True)
    )


def zero_weight_surrogate(scene: Scene, finding: Finding) -> bool:
    if (finding.rule, finding.cause) != ("missing.surrogate", "misplaced-threshold"):
        return False
    tree, place = scene.where(finding)

    def is_midpoint(split: Split) -> bool:
        cells = np.unique(scene.case.seen[split.column][tree.counted(place)])
        return split.threshold in ((cells[:-1] + cells[1:]) / 2).tolist()

    return all(is_midpoint(s.split) for s in tree.split(place).surrogates if not s.split.levels)
