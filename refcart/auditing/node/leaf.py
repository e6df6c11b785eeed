"""Judging a leaf: did it have a reason to stop? [stop.justified]"""

from collections.abc import Iterator
from typing import get_args

from refcart.auditing.following import Followed
from refcart.auditing.node.harm import branch_gain
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.stop_tolerances import first_tolerance, gain_may_pass, stop_tolerances
from refcart.auditing.pruning.pruned_leaf import judge_pruned_leaf
from refcart.auditing.results.departures import excused, share_of_risk
from refcart.auditing.results.findings import Finding, passed
from refcart.cart.stops import STOPS
from refcart.cart.tree import Stop
from refcart.exact import brief_text

_RULE = "stop.justified"


def judge_leaf(tree: Followed, index: int) -> Iterator[Finding]:
    at, stated = tree.options(index), tree.nodes[index].stop
    # A tree that has all the leaves that it may have has lost none to pruning.
    if reason := next(at.stops(), "max_leaf_nodes" if tree.is_full else None):
        yield _tied_leaf(at, reason) or passed(STOPS[reason].rule)
        if stated is not None and stated != reason:
            yield _stated_reason(tree, at, stated)
    elif tree.alpha is None:
        yield _early_leaf(tree, at)
    else:
        yield judge_pruned_leaf(tree, index, tree.alpha)


def _tied_leaf(at: NodeOptions, reason: str) -> Finding | None:
    """A `tie` if one best cut leaves too small a child and another not [dialect.leaf-size]."""
    best = at.best() if reason == "no_split" else None
    if not (best and any(gain_may_pass(at, cut, lenient=False) for cut in best.candidates)):
        return None
    message = f"One of the best cuts of these {at.node.n} rows leaves a child that is too small."
    return Finding("stop.no-split", "tie", "tied-splits", message, "a leaf", "a leaf or a split")


def _stated_reason(tree: Followed, at: NodeOptions, stated: str) -> Finding:
    holding = [*at.stops()]
    if tree.is_full and (not holding or stated == "max_leaf_nodes"):
        holding.append("max_leaf_nodes")
    message = f"The leaf gives {stated!r} as its reason to stop"
    if stated not in get_args(Stop):
        return Finding(_RULE, "unchecked", "unknown-reason", f"{message}, which the spec lacks.")
    if stated in holding or (stated == "pruned" and tree.alpha is not None):
        return passed(_RULE)
    message += f", which does not hold; {holding[0]!r} does."
    rules = {stop.rule for stop in STOPS.values() if stop.reason == stated}
    if any(tolerance.rule in rules for tolerance in stop_tolerances(at)):
        return Finding(_RULE, "rounding", "float-error", message, stated, holding[0])
    return excused(
        Finding(_RULE, "wrong", "wrong-reason", message, stated, holding[0]), doubt=at.doubt
    )


def _early_leaf(tree: Followed, at: NodeOptions) -> Finding:
    best = at.best()
    assert best is not None
    first = best.candidates[0]
    question = at.condition(first.split)
    decrease = at.sample.decrease(first.left, first.right)
    cost = branch_gain(at, tree.spare_splits)
    message = (
        f"This leaf of {at.node.n} rows at depth {at.depth} has no exact reason to stop: "
        f"{question} has ΔR = {brief_text(decrease, 6)}, and growing on would remove at least "
        f"{share_of_risk(at.node.risk, cost)}."
    )
    rule, cause = first_tolerance(at) or (_RULE, None)
    if not cause or (at.doubt and cause in ("cancellation", "float-error")):
        rule, cause = _RULE, None
        if at.node.risk == at.settings.min_risk:
            rule = "stop.min-risk"
        elif decrease == at.min_decrease:
            rule = "stop.min-impurity-decrease" if decrease else "stop.zero-gain"
    fault = Finding(rule, "wrong", "early-stop", message, "a leaf", question, cost)
    return excused(fault, cause, at.doubt)
