"""Judging a tree whose thresholds were drawn at random, as in extra trees [audit.random-splits]."""

from collections.abc import Iterator

from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.findings import Finding
from refcart.cart.growing.candidates import Candidate, admissible, group, unlimited_candidates
from refcart.data.table import is_missing

CAUSE = "random-split"
_CHOICES = ("split.optimal", "missing.best-side")


def leave_splits_open(tree: Followed) -> None:
    """Count each split as `unchecked`. One finding stands for them all."""
    if not (inner := tree.inner):
        return
    message = (
        "With splitter='random' the thresholds are drawn, so no split is meant to be the best. "
        "The values, counts and limits were checked."
    )
    tree.record("splits", 0, Finding("split.optimal", "unchecked", CAUSE, message))
    tree.case.report.checks["split.optimal", "unchecked"] += len(inner) - 1
    tree.undecided.update(inner)
    for index in inner:
        tree.mark(index, "unchecked")


def under_any_draw(tree: Followed, index: int, findings: list[Finding]) -> Iterator[Finding]:
    """Keep the findings on a decision that hold whichever thresholds were drawn."""
    for finding in findings:
        if tree.shape[index] and finding.rule not in _CHOICES:
            yield finding
        elif not tree.shape[index]:
            is_open = finding.verdict != "exact" and (
                tree.alpha is not None or _draws_may_fail(tree.options(index))
            )
            message = "The thresholds that were drawn here may all have failed, or been pruned."
            yield Finding("stop.justified", "unchecked", CAUSE, message) if is_open else finding


def _draws_may_fail(at: NodeOptions) -> bool:
    """Whether every column in some sample of columns may have drawn a split that is refused."""
    width, failing, constant = len(at.case.seen), 0, 0
    for column, cells in enumerate(at.case.seen):
        own = cells[at.node.rows]
        absent = is_missing(own)
        if absent.all() or (own == own[0]).all():
            constant += 1
        elif absent.any() or at.sample.candidate_set.kind(column) != "threshold":
            failing += 1
        else:
            cuts = unlimited_candidates(at.sample, group(at.sample, at.node.rows, column))
            failing += any(_may_fail(at, cut) for cut in cuts)
        # The sampling goes on until it meets a column that is not constant.
        if failing and failing + constant >= (at.case.max_features or width):
            return True
    return False


def _may_fail(at: NodeOptions, cut: Candidate) -> bool:
    sides = cut.left, cut.right
    if not all(admissible(at.sample, side) for side in sides) or at.hidden_by(cut):
        return True
    return bool(at.decrease_range(*sides).low <= at.min_decrease)
