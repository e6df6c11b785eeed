"""The defects of older releases of scikit-learn."""

import math
from fractions import Fraction

import numpy as np

from refcart.auditing.bounds.precision import as_cast
from refcart.auditing.defects.context import DefectContext, Tried, is_about_search
from refcart.auditing.defects.labelling import Defect
from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.departures import is_within
from refcart.auditing.results.findings import Finding
from refcart.cart.criteria.base import Tally
from refcart.cart.growing.candidates import Candidate
from refcart.cart.splits import LEFT
from refcart.data.table import is_missing
from refcart.exact import Exact, log
from refcart.formats.reading import read_number
from refcart.libraries.shared_defects import skipped_cuts

_SUMS = ("node.rows", "node.weight", "node.mean", "node.shares")


def _tried_with_missing(at: NodeOptions) -> Tried:
    """A column with one value and some NaN counts as constant, so the two are not separated."""

    def tried(candidate: Candidate) -> bool:
        if isinstance(candidate.yes, frozenset) or candidate.yes[1] != math.inf:
            return True
        cells = at.case.seen[candidate.column][at.node.rows].astype(np.float32)
        return bool(np.nanmax(cells) > np.nanmin(cells) + np.float32(at.case.dialect.min_gap))

    return tried


def decision_path(context: DefectContext, finding: Finding) -> bool:
    """`decision_path` sends every NaN right."""
    if finding.cause != "wrong-prediction":
        return False
    tree, way, query = context.tree, [0], np.array([finding.item])
    cast = [as_cast(cells[query], "float32") for cells in context.case.queries or ()]
    while children := tree.shape[way[-1]]:
        split = tree.split(way[-1])
        way.append(children[int(split.answers(cast[split.column])[0] != LEFT)])
    return finding.observed == str(way)


def _means(at: NodeOptions, tally: Tally) -> list[Fraction]:
    return [criterion.value(own) for criterion, own in at.sample.outputs(tally)]


def poisson_score(context: DefectContext, finding: Finding) -> bool:
    """A Poisson split is scored without its children's weights."""
    if context.case.settings.criterion != "poisson" or not is_about_search(finding):
        return False
    tree, index = context.where(finding)
    at = tree.options(index)

    def score(*sides: Tally) -> Exact:
        means = (mean for side in sides for mean in _means(at, side) if mean)
        return sum((log(mean, "e") * mean for mean in means), Fraction(0))

    cuts = (cut for column in range(len(context.case.seen)) for cut in at.surely_tried(column))
    scores = [(score(cut.left, cut.right), cut) for cut in cuts]
    slack = 4 * at.frame.loss_error(at.sample) / at.frame.lightest
    least = max((each for each, _ in scores), default=slack) - slack
    if tree.shape[index]:
        return score(*tree.scored_sides(index)) >= least
    limit = at.min_decrease + at.merit_slack
    return any(s >= least and at.sample.merit(cut.left, cut.right) <= limit for s, cut in scores)


def poisson_impurity(context: DefectContext, finding: Finding) -> bool:
    """Where NaN go left, Poisson impurities are summed as though they went right.

    That shows in a node's impurity, or in a stop that its own or a tried child's causes.
    """
    if context.case.settings.criterion != "poisson" or finding.node is None:
        return False
    tree, index = context.where(finding)
    if finding.cause == "early-stop" and any(
        cut.missing == "left" for cut in tree.options(index).plausible
    ):
        return True
    stops = finding.cause in ("early-stop", "late-stop")
    return (stops or finding.rule == "impurity.poisson") and _has_other_rows_loss(tree, index)


def _has_other_rows_loss(tree: Followed, index: int) -> bool:
    """Whether its impurity uses its own mean, but the rows that it would have if NaN went right."""
    parent, at = tree.parents[index], tree.options(index)
    split, rows, sample = tree.split(parent) if index else None, tree.rows(parent), at.sample
    if split is None or tree.nodes[index].impurity is None:
        return False
    goes_left = split.answers(tree.case.seen[split.column][rows]) == LEFT
    rows = rows[goes_left == (tree.nodes[parent].left == index)]
    if len(rows) == at.node.n:
        return False
    loss: Exact = Fraction(0)
    for cells, mean in zip(sample.table.y, _means(at, at.node.tally), strict=True):
        for y, weight in zip(map(Fraction, cells[rows]), sample.weights[rows], strict=True):
            loss += log(y / mean, "e") * (y * weight) if y and mean else 0
    model = loss * Fraction(1, at.node.tally.weight * len(sample.table.y))
    slack = 2 * at.parent_frame.loss_error(at.sample) / at.node.weight
    return is_within(read_number(tree.nodes[index].impurity), model, model, slack)


# The rest depend on the order of the rows in memory, so only triggers are tested [known.trigger].


def weighted_median(context: DefectContext, finding: Finding) -> bool:
    """With unequal weights, the running median goes astray."""
    if context.case.settings.criterion != "absolute_error" or finding.node is None:
        return False
    tree, index = context.where(finding)
    weights = context.case.sample.weights[tree.rows(tree.parents[index])]
    uses_losses = finding.rule.startswith(("split.optimal", "stop.", "impurity."))
    return uses_losses and len(set(weights.tolist())) > 1


def _overlooked_columns(context: DefectContext) -> list[int]:
    """The columns whose NaN the scan misses, as it notes at most one new column in each row."""
    gaps = np.stack([is_missing(cells) for cells in context.case.seen], axis=1)
    waiting = np.array(gaps.any(axis=0))
    for row in gaps[gaps.any(axis=1)]:
        waiting[np.flatnonzero(row & waiting)[:1]] = False
    return np.flatnonzero(waiting).tolist()


def overlooked_nan(context: DefectContext, finding: Finding) -> bool:
    """Whether the node has NaN in an overlooked column, or is below a split on such a column."""
    tree, index = context.where(finding)
    columns = context.once(_overlooked_columns)
    if is_about_search(finding) and any(tree.lacks(index, column) for column in columns):
        return True
    return any(tree.split(above).column in columns for above in _splits_on_nan(tree, finding))


def misplaced_row(context: DefectContext, finding: Finding) -> bool:
    """After a split on a column with NaN, one row can be on the wrong side.

    The sign is a node at or below that split whose sums its rows do not give.
    """
    tree, index = context.where(finding)
    if is_about_search(finding) and index and _may_swap_unseen(tree, tree.parents[index]):
        return True
    return not context.once(_above_wrong_sums, tree.name).isdisjoint(_splits_on_nan(tree, finding))


def _may_swap_unseen(tree: Followed, index: int) -> bool:
    """Whether a present and a missing row can change sides, and leave every sum as it is."""
    sample = tree.case.sample
    left, right = (
        {(str(sample.y[row]), sample.weights[row]) for row in tree.rows(child)}
        for child in tree.shape[index] or ()
    )
    return tree.split(index).threshold == math.inf and not left.isdisjoint(right)


def _above_wrong_sums(context: DefectContext, name: str) -> set[int]:
    noted = context.case.report.noted
    wrong = (f for f in noted if f.verdict == "wrong" and f.tree == name and f.rule in _SUMS)
    return {index for f in wrong for index in _splits_on_nan(context.where(f)[0], f)}


def _splits_on_nan(tree: Followed, finding: Finding) -> list[int]:
    """The splits from the root to the finding's node, inclusive, whose column has NaN there."""
    way = () if finding.node is None else tree.way_to(finding.node)
    return [p for p in way if tree.shape[p] and tree.lacks(p, tree.split(p).column)]


def stale_nan_count(context: DefectContext, finding: Finding) -> bool:
    """The criterion keeps one column's count of NaN while it scores another."""
    return any(context.case.has_missing) and finding.cause != "wrong-prediction"


DEFECTS = {
    "sklearn-missing-cut": Defect(skipped_cuts(_tried_with_missing), ("1.3", "1.8")),
    "sklearn-decision-path": Defect(decision_path, ("1.3", "1.8")),
    "sklearn-poisson-score": Defect(poisson_score, ("0.24", "1.1"), spreads=True),
    "sklearn-poisson-impurity": Defect(poisson_impurity, ("1.3", "1.9"), spreads=True),
    "sklearn-weighted-median": Defect(weighted_median, ("0.18", "1.8"), spreads=True),
    "sklearn-overlooked-nan": Defect(overlooked_nan, ("1.3", "1.9"), spreads=True),
    "sklearn-misplaced-row": Defect(misplaced_row, ("1.3", "1.8"), spreads=True),
    "sklearn-stale-nan": Defect(stale_nan_count, ("1.3", "1.4.1")),
}
