"""The ties in an audited tree, and whether another seed could change the tree [audit.seeds].

A seed decides ties. It also changes the order of sums, and with it any decision that rounding can
tip. A decision that no seed can change is called *stable* here.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import numpy as np

from refcart.auditing.bounds.intervals import Interval
from refcart.auditing.bulk.bounds import BulkBounds
from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.stop_tolerances import gain_floor, may_overlook
from refcart.auditing.results.departures import is_within
from refcart.auditing.results.findings import reaches
from refcart.auditing.ties.held_out import lawful_values
from refcart.cart.fast.rivals import CLEAR_LEAD
from refcart.cart.ties.summary import TieSummary, summary_of
from refcart.exact import Exact, nearest_double

_CLOSE = "rounding could decide {} at node {}"
_BETWEEN_NODES = ("grow.best-first", "prune.subtree")


def tie_summary(
    tree: Followed, grown: Followed, bulk: BulkBounds | None, caveat: str | None
) -> TieSummary | None:
    """Count the ties of `tree`. None if it was grown on other rows, or its splits are random.

    `grown` is the tree before pruning, if that was seen. `bulk` belongs to `tree`.
    """
    case = tree.case
    if case.random_splits or any(
        f.verdict == "wrong" and f.rule == "node.rows" for f in case.report.noted
    ):
        return None
    found = summary_of(
        tree.shape, tree.tied, bulk.survey.n.item if bulk else lambda k: len(tree.rows(k))
    )
    samples_columns = (case.max_features or len(case.seen)) < len(case.seen)
    is_complete = not any(tree.shape[index] for index in tree.undecided)
    if samples_columns:
        caveat = caveat or "each node draws its columns at random"
    elif not (caveat or found.tied):
        caveat = next(_caveats(tree, grown, bulk if grown is tree else None), None)
    return replace(found, caveat=caveat, is_complete=is_complete)


def _caveats(tree: Followed, grown: Followed, bulk: BulkBounds | None) -> Iterator[str]:
    """Reasons why a seed may matter. Only the first is read, so each assumes none before it."""
    case, settings = tree.case, tree.case.settings
    if tree.undecided or grown.undecided or reaches(case.report.verdict, "harmful"):
        yield "not every decision is known to be right"
    if any(f.rule in _BETWEEN_NODES and f.verdict != "tie" for f in case.report.noted):
        yield "rounding has decided which nodes are split"
    if any(case.sample.candidate_set.kind(j) == "subset" for j in range(len(case.seen))):
        yield "near ties between subsets of levels were not looked for"
    if settings.missing == "surrogate" and any(case.has_missing):
        yield "ties between surrogates were not looked for"
    if tree.alpha is not None:
        yield from _of_pruning(tree, grown, tree.alpha)
    yield from _of_growth(grown, bulk)
    if not case.arithmetic.root.weights_are_exact:
        unstable = (k for k in tree.leaves if not _value_is_stable(tree.options(k)))
        yield from (_CLOSE.format("the value", k) for k in unstable)


def _of_growth(tree: Followed, bulk: BulkBounds | None) -> Iterator[str]:
    root = tree.options(0)
    stable = np.zeros(len(tree.nodes), dtype=bool)
    if bulk and _search_is_stable(root):  # It is then so in every node.
        with np.errstate(all="ignore"):
            stable = bulk.stable_splits(nearest_double(_least_gain(root)))
    gains: list[Interval] = []
    for index in tree.order:
        at = tree.options(index)
        if tree.shape[index]:
            if not ((stable[index] and index in tree.clear) or _split_is_stable(tree, index)):
                yield _CLOSE.format("the split", index)
            if tree.is_full:
                gains.append(at.decrease_range(*tree.scored_sides(index)))
        elif not _stop_is_stable(at):
            if not (tree.is_full and at.best() and _search_is_stable(at)):
                yield _CLOSE.format("the stop", index)
            gains.append(Interval.around(at.least_decrease(), at.merit_slack + at.decrease_error()))
    if any(lesser.high >= greater.low for lesser, greater in pairwise(sorted(gains))):
        yield "two nodes have about the same ΔR, and max_leaf_nodes may take either first"


def _of_pruning(tree: Followed, grown: Followed, alpha: Exact) -> Iterator[str]:
    if grown is tree:
        yield "the branches that were pruned away are not seen"
    if grown.tied:
        yield "ties in the branches that were pruned away could change what is kept"
    steps = zip(grown.path[1:], grown.step_errors[1:], strict=True)
    if grown.doubt or any(e and is_within(step.alpha, alpha, alpha, 2 * e) for step, e in steps):
        yield "rounding could decide what is pruned"


def _search_is_stable(at: NodeOptions) -> bool:
    """Whether the bounds hold, and the same candidates are admissible in any order of sums."""
    weighs = at.sample.least_child[1] or at.settings.limits == "weight"
    blurred = (weighs and at.parent_frame.weight_error) or at.zero_sums_blur
    return not (blurred or at.doubt or at.frame.doubt)


def _least_gain(at: NodeOptions) -> Exact:
    """A split that seems to gain more than this passes every limit on ΔR and on R(t)."""
    dialect, settings = at.case.dialect, at.settings
    limits: list[Exact] = [
        at.min_decrease + Fraction(dialect.decrease_epsilon),
        gain_floor(at),
        Fraction(dialect.purity_epsilon) * at.sample.probability(at.node.tally),
        settings.min_risk or Fraction(0),
    ]
    return max(limits) * (1 + at.arithmetic.root.g)


def _split_is_stable(tree: Followed, index: int) -> bool:
    at, sides = tree.options(index), tree.scored_sides(index)
    if not _search_is_stable(at) or at.decrease_range(*sides).low <= _least_gain(at):
        return False
    merit = at.sample.merit(*sides)
    if index in tree.clear and merit * CLEAR_LEAD > at.merit_slack:
        return True
    best = at.best()
    is_best = best is not None and best.merit == merit and not at.hidden_by(best.candidates[0])
    return is_best and len(at.plausible) == 1


def _stop_is_stable(at: NodeOptions) -> bool:
    if reasons := list(at.stops_before_search()):
        # One row cannot be split, whatever its impurity seems to be.
        return at.node.n == 1 or not all(may_overlook(at, reason) for reason in reasons)
    if at.counted < 2 * at.sample.least_child[0]:
        return True
    if not _search_is_stable(at):
        return False
    if (best := at.best()) is None:
        return True
    slack = at.decrease_error() + Fraction(at.case.dialect.decrease_epsilon)
    limit = at.min_decrease * (1 - at.arithmetic.root.g)
    return at.sample.criterion_class.merit_is_decrease and best.merit + slack < limit


def _value_is_stable(at: NodeOptions) -> bool:
    """Whether it has one lawful value. Weights that round can tip a label or a median."""
    if at.parent_frame.weights_are_exact:
        return True
    return all(len(lawful_values(at, *each)) == 1 for each in at.sample.outputs(at.node.tally))
