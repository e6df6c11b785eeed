"""Judging an inner node: was it allowed to split, and was this split admissible and the best?"""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from refcart.auditing.following import Followed
from refcart.auditing.node.missing import judge_missing
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.stop_tolerances import may_overlook
from refcart.auditing.node.thresholds import judge_threshold
from refcart.auditing.results.departures import excused, share_of_risk
from refcart.auditing.results.findings import Finding, passed
from refcart.cart.criteria.base import Tally
from refcart.cart.splits import LEFT, RIGHT, Split
from refcart.cart.stops import BEFORE_SEARCH, in_force
from refcart.cart.tree import Stop
from refcart.exact import brief_text, simplify

_NOTHING = Fraction(0)


def judge_split(tree: Followed, index: int) -> Iterator[Finding]:
    at, split = tree.options(index), tree.split(index)
    sides = tree.scored_sides(index)
    yield from judge_decision(tree, index, *sides)
    if all(side.n for side in sides):
        if split.levels is None and tree.case.table.columns[split.column].kind == "numeric":
            yield from judge_threshold(at, split, "split.threshold")
        yield from judge_missing(tree, index)


def judge_decision(tree: Followed, index: int, left: Tally, right: Tally) -> Iterator[Finding]:
    """Judge the decision to divide the rows into these sides, whatever the exact threshold."""
    at, split = tree.options(index), tree.split(index)
    question = tree.question(index)
    yield from _stopping_rules(at, question)
    if (stranded := tree.stranded(index)) and not tree.may_strand(index):
        rule = "missing.majority" if at.settings.missing == "surrogate" else "predict.route"
        message = f"{stranded} of its {at.node.n} rows reach neither child."
        yield Finding(rule, "wrong", "stranded-rows", message, question, "every row in a leaf")
    if not (left.n and right.n):
        message = f"The split {question} sends no row {'right' if left.n else 'left'}."
        doubt, best = "overflow" if at.columns_overflow else None, at.best(split.column)
        said = message, question, "two children", best.merit if best and doubt else None
        yield excused(Finding("split.admissible", "wrong", "empty-child", *said), doubt=doubt)
        return
    limits = [*_form(at, split, question), *_child_limits(at, split, left, right, question)]
    yield from limits
    if all(finding.verdict != "wrong" for finding in limits):
        finding = _optimality(at, split, left, right, question)
        # The side of the missing rows is part of the split, so one check covers both.
        has_side = at.settings.missing == "best_side" and tree.lacks(index, split.column)
        yield passed("missing.best-side") if has_side and finding.verdict == "exact" else finding
    yield from _gain_limits(at, left, right, question)


def _forbidden(rule: str, why: str, question: str, cause: str | None, doubt: str | None) -> Finding:
    """A split of a node that should be a leaf. `cause` is how rounding may explain it."""
    message = f"The node is split by {question}, but {why}."
    said = message, question, "a leaf", _NOTHING if cause else None
    return excused(Finding(rule, "wrong", "late-stop", *said), cause, doubt)


def _stopping_rules(at: NodeOptions, question: str) -> Iterator[Finding]:
    """Check that no stopping rule held before the search."""
    holding, dialect = set(at.stops_before_search()), at.case.dialect
    if at.is_at_depth_cap:
        why = f"its depth is {at.depth} and the dialect's depth_cap is {dialect.depth_cap}"
        yield _forbidden("dialect.depth-cap", why, question, None, None)
        if at.settings.max_depth is not None and at.depth < at.settings.max_depth:
            holding.remove("max_depth")
    for stop, _ in in_force(at.sample, *BEFORE_SEARCH):
        if stop.reason not in holding:
            yield passed(stop.rule)
            continue
        if stop.reason == "pure" and dialect.splits_pure:
            continue
        cause = "weight-limit" if stop.quantity == "size" else "float-error"
        # Counts do not round, whatever else may overflow.
        by_rows = stop.quantity == "size" and at.settings.limits == "rows"
        doubt = None if by_rows or stop.quantity == "depth" else at.doubt
        tolerated = cause if may_overlook(at, stop.reason) else None
        yield _forbidden(stop.rule, _why(at, stop.reason), question, tolerated, doubt)


def _why(at: NodeOptions, stop: Stop) -> str:
    if stop == "pure":
        return "all its rows have the same target"
    sizes = {"max_depth": ("depth", at.depth), "min_samples_split": ("size", at.size)}
    what, value = sizes.get(stop, ("risk", at.node.risk))
    limit = getattr(at.settings, stop)
    return f"its {what} is {brief_text(value)} and {stop} is {brief_text(limit)}"


def _form(at: NodeOptions, split: Split, question: str) -> Iterator[Finding]:
    """A set of levels must be one that the column's kind allows."""
    kind = at.case.table.columns[split.column].kind
    if kind == "numeric" or (kind == "categorical" and at.settings.categorical == "subset"):
        return
    cells = at.case.seen[split.column][at.node.rows]
    sides = split.answers(np.unique(cells[cells == cells]))
    if kind == "ordered":
        rule, form = "split.ordered", "a cut of the declared order"
        allowed = int(np.count_nonzero(np.diff(sides))) <= 1
    else:
        rule, form = "split.one-vs-rest", "one level against the rest"
        allowed = min(int(np.count_nonzero(sides == side)) for side in (LEFT, RIGHT)) <= 1
    message = f"The split {question} is not {form}."
    yield (
        passed(rule)
        if allowed
        else Finding(rule, "wrong", "not-a-candidate", message, question, form)
    )


def _child_limits(
    at: NodeOptions, split: Split, left: Tally, right: Tally, question: str
) -> Iterator[Finding]:
    sample, settings = at.sample, at.settings
    if sample.criterion.admits(left) and sample.criterion.admits(right):
        yield passed("split.admissible")
    else:
        why = "a child has no positive target"
        cause = None if at.frame.sums_are_exact() else "poisson-epsilon"
        yield _inadmissible(at, "split.admissible", why, question, cause)
    lighter = min(left.weight, right.weight) * sample.weight_unit
    by_weight = {}
    if (size := settings.min_samples_leaf) and settings.limits == "weight":
        by_weight["split.min-samples-leaf"] = size
    elif size and (too_few := _too_few_rows(at, split, left, right)):
        why = f"it leaves {too_few} rows in a child and min_samples_leaf is {size}"
        message = f"The split {question} is not admissible: {why}."
        yield Finding(
            "split.min-samples-leaf", "wrong", "small-child", message, question, str(size)
        )
    elif size:
        yield passed("split.min-samples-leaf")
    if share := settings.min_weight_fraction_leaf:
        by_weight["split.min-weight-fraction-leaf"] = share * at.arithmetic.root_weight
    for rule, least in by_weight.items():
        if lighter >= least:
            yield passed(rule)
            continue
        why = f"a child weighs {brief_text(lighter)} and the limit is {brief_text(least)}"
        close = lighter + at.limit_slack(least) >= least
        yield _inadmissible(at, rule, why, question, "weight-limit" if close else None)


def _too_few_rows(at: NodeOptions, split: Split, left: Tally, right: Tally) -> str | None:
    """The rows of the smaller child, in words, if they are too few as the dialect counts them."""
    fewest, search = min(left.n, right.n), at.search
    if not search.counts_otherwise:
        return str(fewest) if fewest < at.sample.least_child[0] else None
    sides = [(side.n, side.weight, side.sums) for side in (left, right)]
    cuts = search.every_cut(split.column)
    same = [cut for cut in cuts if (cut.left.n, cut.left.weight, cut.left.sums) in sides]
    has_rows = not same or any(search.has_rows(cut, surely=False) for cut in same)
    return None if has_rows else "by the dialect's count too few"


def _inadmissible(
    at: NodeOptions, rule: str, why: str, question: str, cause: str | None
) -> Finding:
    message = f"The split {question} is not admissible: {why}."
    said = message, question, "an admissible split", _NOTHING if cause else None
    return excused(Finding(rule, "wrong", "small-child", *said), cause, at.doubt)


def _optimality(at: NodeOptions, split: Split, left: Tally, right: Tally, question: str) -> Finding:
    rule, best, merit = "split.optimal", at.best(split.column), at.sample.merit(left, right)
    if best is None or merit > best.merit or (merit == best.merit and len(best.candidates) == 1):
        return passed(rule)
    better = at.condition(best.candidates[0].split)
    if merit == best.merit:
        message = f"{question} is one of {len(best.candidates)} splits that tie for the best."
        return Finding(rule, "tie", "tied-splits", message, question, better, _NOTHING)
    cost = simplify(best.merit - merit)
    measure = "ΔR" if at.sample.criterion_class.merit_is_decrease else "merit"
    message = (
        f"The split {question} has {measure} = {brief_text(merit, 6)}, but {better} has "
        f"{brief_text(best.merit, 6)}. That loses {share_of_risk(at.node.risk, cost)}."
    )
    if at.search.limits_afterwards and not at.search.admits(best.candidates[0]):
        message += " The dialect applies the leaf size after the search, so this is a leaf."
    fault = Finding(rule, "wrong", "not-optimal", message, question, better, cost)
    tried = at.best_surely_tried(split.column)
    if tried is None or merit >= tried.merit:
        return excused(fault, at.hidden_by(best.candidates[0]) or "input-cast")
    if doubt := at.doubt_about(left, right):
        return excused(fault, doubt=doubt)
    return excused(fault, "float-error") if at.may_beat(left, right, tried) else fault


def _gain_limits(at: NodeOptions, left: Tally, right: Tally, question: str) -> Iterator[Finding]:
    for stop, limit in in_force(at.sample, "decrease"):
        if stop.reason == "zero_gain" and at.case.dialect.splits_pure and at.node.is_pure:
            continue  # [dialect.pure-nodes]
        decrease = at.sample.decrease(left, right)
        if not stop.test(decrease, limit):
            yield passed(stop.rule)
            continue
        slack = at.decrease_slack(limit or _NOTHING, left, right)
        why, may_pass = "its ΔR is 0 and zero_gain is stop", bool(slack)
        if stop.reason == "min_impurity_decrease":
            why = f"its ΔR {brief_text(decrease)} is below {stop.reason} = {brief_text(limit)}"
            may_pass = decrease + slack + Fraction(at.case.dialect.decrease_epsilon) >= limit
        doubt = at.doubt or at.doubt_about(left, right)
        yield _forbidden(stop.rule, why, question, "float-error" if may_pass else None, doubt)
