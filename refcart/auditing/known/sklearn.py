"""The defects of older releases of scikit-learn."""

import math
from fractions import Fraction

import numpy as np

from refcart.auditing.choices import Choices
from refcart.auditing.following import Followed
from refcart.auditing.known.scene import Scene, follows_from, is_about_search, offered_cuts
from refcart.auditing.precision import as_cast
from refcart.auditing.report import Finding
from refcart.auditing.verdicts import is_within
from refcart.cart.candidates import Candidate
from refcart.cart.criteria import Tally
from refcart.cart.splits import LEFT
from refcart.cart.table import is_missing
from refcart.exact import Exact, log
from refcart.formats.reading import read_number

_SUMS = ("node.rows", "node.weight", "node.mean", "node.shares")


def missing_cut(scene: Scene, finding: Finding) -> bool:
    tree, place = scene.where(finding)

    def tried(candidate: Candidate) -> bool:
        if isinstance(candidate.yes, frozenset) or candidate.yes[1] != math.inf:
            return True
        cells = scene.case.seen[candidate.column][tree.rows(place)].astype(np.float32)
        return bool(np.nanmax(cells) > np.nanmin(cells) + np.float32(scene.case.dialect.min_gap))

    return is_about_search(finding) and follows_from(tree, place, tried)


def decision_path(scene: Scene, finding: Finding) -> bool:
    if finding.cause != "wrong-prediction":
        return False
    tree, way, query = scene.tree, [0], np.array([finding.item])
    cast = [as_cast(cells[query], "float32") for cells in scene.case.queries or ()]
    while children := tree.shape[way[-1]]:
        split = tree.split(way[-1])
        way.append(children[int(split.answers(cast[split.column])[0] != LEFT)])
    return finding.observed == str(way)


def _means(at: Choices, tally: Tally) -> list[Fraction]:
    return [criterion.value(own) for criterion, own in at.sample.outputs(tally)]


def poisson_score(scene: Scene, finding: Finding) -> bool:
    if scene.case.settings.criterion != "poisson" or not is_about_search(finding):
        return False
    tree, place = scene.where(finding)
    at = tree.choices(place)

    def score(*sides: Tally) -> Exact:
        means = (mean for side in sides for mean in _means(at, side) if mean)
        return sum((log(mean, "e") * mean for mean in means), Fraction(0))

    cuts = (cut for column in range(len(scene.case.seen)) for cut in offered_cuts(at, column))
    scores = [(score(cut.left, cut.right), cut) for cut in cuts]
    slack = 4 * at.frame.loss_error("poisson") / at.frame.lightest
    least = max((each for each, _ in scores), default=slack) - slack
    if tree.shape[place]:
        return score(*tree.scored_sides(place)) >= least
    limit = (at.settings.min_impurity_decrease or 0) + at.merit_slack
    return any(s >= least and at.sample.merit(cut.left, cut.right) <= limit for s, cut in scores)


def poisson_impurity(scene: Scene, finding: Finding) -> bool:
    """A stop follows from the node's own impurity, or from those of the children that it tried."""
    if scene.case.settings.criterion != "poisson" or finding.node is None:
        return False
    tree, place = scene.where(finding)
    if finding.cause == "early-stop" and any(
        cut.missing == "left" for cut in tree.choices(place).plausible()
    ):
        return True
    stops = finding.cause in ("early-stop", "late-stop")
    return (stops or finding.rule == "impurity.poisson") and _has_other_rows_loss(tree, place)


def _has_other_rows_loss(tree: Followed, place: int) -> bool:
    """Whether its impurity is about its own mean, but over the rows that it has if NaN go right."""
    parent, at = tree.parents[place], tree.choices(place)
    split, rows, sample = tree.split(parent) if place else None, tree.rows(parent), at.sample
    if split is None or tree.nodes[place].impurity is None:
        return False
    goes_left = split.answers(tree.case.seen[split.column][rows]) == LEFT
    rows = rows[goes_left == (tree.nodes[parent].left == place)]
    if len(rows) == at.node.n:
        return False
    loss: Exact = Fraction(0)
    for cells, mean in zip(sample.table.y, _means(at, at.node.tally), strict=True):
        for y, weight in zip(map(Fraction, cells[rows]), sample.weights[rows], strict=True):
            loss += log(y / mean, "e") * (y * weight) if y and mean else 0
    model = loss * Fraction(1, at.node.tally.weight * len(sample.table.y))
    slack = 2 * at.parent_frame.loss_error("poisson") / at.node.weight
    return is_within(read_number(tree.nodes[place].impurity), model, model, slack)


# The rest depend on the order of the rows in memory, so they go by their triggers [known.trigger].


def weighted_median(scene: Scene, finding: Finding) -> bool:
    if scene.case.settings.criterion != "absolute_error" or finding.node is None:
        return False
    tree, place = scene.where(finding)
    weights = scene.case.sample.weights[tree.rows(tree.parents[place])]
    uses_losses = finding.rule.startswith(("split.optimal", "stop.", "impurity."))
    return uses_losses and len(set(weights.tolist())) > 1


def _overlooked_columns(scene: Scene) -> list[int]:
    """The scan for NaN leaves a row as soon as it has found a column that is new."""
    gaps = np.stack([is_missing(cells) for cells in scene.case.seen], axis=1)
    waiting = np.array(gaps.any(axis=0))
    for row in gaps[gaps.any(axis=1)]:
        waiting[np.flatnonzero(row & waiting)[:1]] = False
    return np.flatnonzero(waiting).tolist()


def overlooked_nan(scene: Scene, finding: Finding) -> bool:
    """At a node that has such a NaN, and below a split on one."""
    tree, place = scene.where(finding)
    columns = scene.once(_overlooked_columns)
    if is_about_search(finding) and any(_lacks(tree, place, column) for column in columns):
        return True
    return any(tree.split(above).column in columns for above in _splits_on_nan(tree, finding))


def misplaced_row(scene: Scene, finding: Finding) -> bool:
    """At and below a split on NaN whose branch has sums that its rows do not give."""
    tree, place = scene.where(finding)
    if is_about_search(finding) and place and _may_swap_unseen(tree, tree.parents[place]):
        return True
    return not scene.once(_above_wrong_sums, tree.name).isdisjoint(_splits_on_nan(tree, finding))


def _may_swap_unseen(tree: Followed, place: int) -> bool:
    """Whether a present and a missing row can change sides, and leave every sum as it is."""
    sample = tree.case.sample
    left, right = (
        {(str(sample.y[row]), sample.weights[row]) for row in tree.rows(child)}
        for child in tree.shape[place] or ()
    )
    return tree.split(place).threshold == math.inf and not left.isdisjoint(right)


def _above_wrong_sums(scene: Scene, name: str) -> set[int]:
    wrong = (f for f in scene.wrong if f.tree == name and f.rule in _SUMS)
    return {place for f in wrong for place in _splits_on_nan(scene.where(f)[0], f)}


def _splits_on_nan(tree: Followed, finding: Finding) -> list[int]:
    """The splits down to the finding's node, its own included, whose rows lack their column."""
    way = () if finding.node is None else tree.way_to(finding.node)
    return [p for p in way if tree.shape[p] and _lacks(tree, p, tree.split(p).column)]


def _lacks(tree: Followed, place: int, column: int) -> bool:
    return bool(is_missing(tree.case.seen[column][tree.rows(place)]).any())


def stale_nan_count(scene: Scene, finding: Finding) -> bool:
    return any(scene.case.has_missing) and finding.cause != "wrong-prediction"
