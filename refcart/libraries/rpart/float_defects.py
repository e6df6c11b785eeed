"""rpart's known defects that rounding triggers, and that no error bound covers."""

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial

from refcart.auditing.defects.context import DefectContext, Tried, follows_from, is_about_search
from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.departures import is_within
from refcart.auditing.results.findings import Finding
from refcart.auditing.ties.choices import Choose, Outcomes
from refcart.auditing.tree.importances import surrogate_importance_bound
from refcart.cart.growing.candidates import Candidate
from refcart.cart.importance import surrogate_importance
from refcart.cart.splits import Split
from refcart.formats.reading import read_number

_MOST_READINGS = 32


def cuts_with_no_nan(at: NodeOptions) -> Tried:
    """The cuts whose entropy cannot be NaN: no class is within rounding of 0 on a side.

    Only the side found by subtraction counts. That is the upper one, or for levels either.
    """

    def tried(cut: Candidate) -> bool:
        sides = [cut.right, cut.left] if isinstance(cut.yes, frozenset) else [cut.right]
        whole = (cut.left + cut.right).sums
        classes = ((side.sums[k], total) for side in sides for k, total in enumerate(whole))
        empties = any(total and own <= at.frame.g * total for own, total in classes)
        return not empties

    return tried


def can_meet_nan(at: NodeOptions) -> bool:
    return at.settings.criterion == "entropy" and bool(at.frame.weight_error)


def negative_weight(context: DefectContext, finding: Finding) -> bool:
    """Subtraction leaves a class's weight below 0, so a cut's entropy is NaN and it is skipped."""
    if not is_about_search(finding):
        return False
    tree, index = context.where(finding)
    at = tree.options(index)
    return can_meet_nan(at) and follows_from(tree, index, cuts_with_no_nan(at))


def negative_variance(context: DefectContext, finding: Finding) -> bool:
    """Rounding takes the variance of equal losses below 0, so `xstd` is NaN."""
    if (finding.rule, finding.observed) != ("select.standard-error", "nan"):
        return False
    return read_number(finding.exact) <= context.case.arithmetic.estimate_slacks[1]


def _as_scored(tree: Followed, index: int, split: Split) -> Split:
    """The split that rpart scored, if its midpoint of two adjacent doubles was rounded down."""
    if not isinstance(split.threshold, Fraction):
        return split
    lower, cells = float(split.threshold), tree.case.seen[split.column][tree.counted(index)]
    upper = math.nextafter(lower, math.inf)
    if lower in cells and upper in cells and (lower + upper) / 2 == lower:
        return replace(split, threshold=Fraction(upper))
    return split


def adjacent_doubles(context: DefectContext, finding: Finding) -> bool:
    """A midpoint of neighbouring doubles rounds down, so the split made is not the one scored."""
    tree, index = context.where(finding)
    if finding.rule == "importance.surrogate":
        return context.once(_gives_importances)
    if finding.node is None or not tree.shape[index]:
        return finding.cause == "early-stop" and _gains_nothing_as_applied(tree.options(index))
    at, split = tree.options(index), tree.split(index)
    if finding.rule == "missing.surrogate":
        own = [each.split for each in split.surrogates]
        return any(_as_scored(tree, index, each) != each for each in [split, *own])
    scored = _as_scored(tree, index, split)
    if scored == split or not finding.rule.startswith(("split.", "stop.zero-gain")):
        return False
    parts = replace(scored, surrogates=(), missing=None).divide(context.case.seen, at.node.rows)
    best = at.best()
    merit = at.sample.merit(*map(at.sample.tally, parts))
    return best is not None and merit + at.merit_slack >= best.merit


def _gains_nothing_as_applied(at: NodeOptions) -> bool:
    """Whether a best cut rounds down to one that is useless, and so is pruned even at cp = 0."""
    for cut in at.plausible:
        if isinstance(cut.yes, tuple) and sum(cut.yes) / 2 == cut.yes[0]:
            cells, rows = at.case.seen[cut.column][at.node.rows], at.node.rows
            parts = rows[cells < cut.yes[0]], rows[cells >= cut.yes[0]]
            if not len(parts[0]) or at.sample.merit(*map(at.sample.tally, parts)) <= at.merit_slack:
                return True
    return False


def _gives_importances(context: DefectContext) -> bool:
    return any(Outcomes(partial(_importances_fit, context), _MOST_READINGS))


def _importances_fit(context: DefectContext, choose: Choose) -> bool:
    """Whether the reported importances are those of the splits as scored, and not as applied."""
    case, tree, splits = context.case, context.tree, []

    def as_scored(index: int, split: Split) -> Split:
        """Among three adjacent doubles, the threshold may also have been rounded up."""
        above = _as_scored(tree, index, split)
        return split if above == split or choose(2) else above

    for index in filter(tree.shape.__getitem__, tree.order):
        split, finder = tree.split(index), tree.surrogate_finder(index)
        if split.surrogates and not (finder.left and finder.right):
            return False
        others = (finder.measure(as_scored(index, s.split)) for s in split.surrogates)
        scored = replace(as_scored(index, split), surrogates=tuple(others))
        splits.append((tree.rows(index), scored))
    slack = surrogate_importance_bound(tree)[0]
    model = surrogate_importance(case.sample, case.seen, splits)
    reported = map(read_number, case.answer.importances or ())
    return all(is_within(a, b, b, slack) for a, b in zip(reported, model, strict=False))
