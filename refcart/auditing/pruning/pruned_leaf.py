"""Judging a leaf whose pruned branch cannot be seen [audit.pruned]."""

from dataclasses import replace
from fractions import Fraction

from refcart.auditing.following import Followed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.node.stop_tolerances import first_tolerance
from refcart.auditing.pruning.stopped import least_estimate, stopped_leaves
from refcart.auditing.pruning.subtree import benefits_in
from refcart.auditing.results.departures import excused, share_of_risk
from refcart.auditing.results.findings import Finding, passed
from refcart.auditing.ties.branches import LawfulBranches
from refcart.auditing.ties.lawful import LawfulTrees
from refcart.exact import Exact, brief_text, enclose, simplify

_RULE = "prune.subtree"


def judge_pruned_leaf(tree: Followed, index: int, alpha: Exact) -> Finding:
    """Pruning justifies a leaf if it would remove some lawful branch below it."""
    at, (low, high) = tree.options(index), enclose(alpha)
    slack = at.arithmetic.any_link_error(at.parent_frame, at.node.prune_risk) + high - low
    cost = _benefit_of_first_split(at, alpha)
    is_clear = cost > max(slack, at.node.prune_risk * at.case.tolerance)
    if not is_clear:
        exactly = LawfulBranches(at, alpha, lenient=False).outcomes(alpha, Fraction(0))
        if all(outcome.is_leaf for outcome in exactly):
            return passed(_RULE)
        if any(outcome.is_leaf for outcome in exactly):
            message = "Under some choices among tied splits, pruning removes the branch below it."
            return Finding(_RULE, "tie", "tied-splits", message, "a leaf", "a leaf or a split")
        cost = simplify(min(outcome.benefit.low for outcome in exactly))
    if at.settings.max_leaf_nodes and at.depth:
        return _under_leaf_limit(at, alpha, tree.once(_missed_benefits).get(index))
    message = _outlasting(at, alpha, cost)
    fault = Finding(_RULE, "wrong", "pruned-too-much", message, "a leaf", "a split", cost)
    if tree.case.estimates_cp and not (
        is_clear and least_estimate(tree, index, high) > high + slack
    ):
        stopped, is_complete = tree.once(stopped_leaves)
        if index in stopped:
            tree.stopped_early[index] = cost
            return passed(_RULE)
        if not is_complete:
            return _with_open_ties(fault)
    if tree.case.unknown_bins or at.doubt:
        return excused(fault, doubt="unknown-bins" if tree.case.unknown_bins else at.doubt)
    if tolerance := first_tolerance(at):
        return excused(replace(fault, rule=tolerance.rule), tolerance.cause)
    if is_clear and len(at.plausible) == len(LawfulTrees(at).tied(at)):
        return fault
    branches = LawfulBranches(at, low - slack, lenient=True)
    if any(outcome.is_leaf for outcome in branches.outcomes(low, slack)):
        return excused(fault, "float-error")
    return fault if branches.is_complete else _with_open_ties(fault)


def _with_open_ties(fault: Finding) -> Finding:
    message = f"{fault.message} Not all its ties could be tried: supply the unpruned tree."
    return replace(fault, verdict="unchecked", cause="open-ties", message=message)


def _benefit_of_first_split(at: NodeOptions, alpha: Exact) -> Exact:
    """The least by which a best split alone lowers R_α. Its branch can only add to that."""
    benefits: list[Exact] = []
    for move in LawfulTrees(at).moves(at):
        if move is None:
            return Fraction(0)
        benefits.append(simplify(move.prune_risk_removed - alpha))
        if benefits[-1] <= 0:
            break
    return min(benefits)


def _outlasting(at: NodeOptions, alpha: Exact, cost: Exact) -> str:
    return (
        f"A branch below this leaf would outlast pruning at α = {brief_text(alpha)}, and would "
        f"lower R_α by at least {share_of_risk(at.node.prune_risk, cost)}."
    )


def _missed_benefits(tree: Followed) -> dict[int, Exact]:
    """What each leaf gains in the lawful best-first tree that is closest to this pruned one.

    A leaf that the closest tree does not have is left out.
    """
    root, alpha = tree.options(0), tree.alpha or Fraction(0)
    lawful = LawfulTrees(root)
    leaves = {k: tree.options(k) for k in tree.leaves if len(tree.rows(k))}
    nodes = {
        index: lawful.child(at.parent, at.node.rows, at.weightless)
        for index, at in leaves.items()
        if at.parent
    }
    trees = lawful.in_any_order(root.settings.max_leaf_nodes or 1)
    found = (
        {index: max(own[at], Fraction(0)) for index, at in nodes.items() if at in own}
        for own in (benefits_in(inner, root, alpha) for inner in trees)
    )
    return min(found, key=lambda each: (-len(each), sum(each.values())), default={})


def _under_leaf_limit(at: NodeOptions, alpha: Exact, cost: Exact | None) -> Finding:
    """Judge a leaf that `max_leaf_nodes` may explain. `cost` is its missed benefit, if known."""
    if cost == 0:
        return passed("stop.max-leaf-nodes")
    message = "A pruned tree does not show when the leaves ran out: supply the unpruned one."
    if cost:
        message = f"{_outlasting(at, alpha, cost)} {message}"
    return Finding(_RULE, "unchecked", "open-ties", message, "a leaf", "", cost)
