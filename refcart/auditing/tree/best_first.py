"""Judging the order of growth under `max_leaf_nodes` [audit.best-first]."""

from collections.abc import Iterator
from typing import TypeAlias

from refcart.auditing.following import Followed, unsound
from refcart.auditing.node.harm import weighed
from refcart.auditing.node.stop_tolerances import first_tolerance
from refcart.auditing.results.departures import excused, share_of_risk
from refcart.auditing.results.findings import Finding, passed
from refcart.cart.pruning.path import top_down
from refcart.exact import Exact, brief_text, simplify

_RULE = "grow.best-first"

_Gains: TypeAlias = dict[int, tuple[Exact, Exact]]
"""The least and the greatest ΔR that a node may have seemed to have."""


def judge_order(tree: Followed) -> Iterator[tuple[int, Finding]]:
    """Judge the number of leaves and the order of growth. Each finding comes with its node."""
    most = tree.case.settings.max_leaf_nodes
    if most is None:
        return
    if tree.n_leaves > most:
        message = f"The tree has {tree.n_leaves} leaves, and max_leaf_nodes is {most}."
        rule = "stop.max-leaf-nodes"
        yield 0, Finding(rule, "wrong", "late-stop", message, str(tree.n_leaves), str(most))
    elif tree.n_leaves == most and tree.is_sound:
        yield _judge_full_tree(tree)
    elif tree.n_leaves == most:
        yield 0, unsound(_RULE)
    elif tree.alpha is not None:
        message = "The order of growth cannot be seen in a pruned tree. Supply the unpruned one."
        yield 0, Finding(_RULE, "unchecked", "pruned-away", message)


def _judge_full_tree(tree: Followed) -> tuple[int, Finding]:
    exact = _gains(tree, lenient=False)
    overtaken = _overtaken(tree, exact)
    if overtaken is None:
        opened = [gain for index, (gain, _) in exact.items() if tree.shape[index]]
        least = min(opened, default=None)
        tied = [
            index for index, (gain, _) in exact.items() if not tree.shape[index] and gain == least
        ]
        if not tied:
            return 0, passed(_RULE)
        message = "This leaf has the same ΔR as a node that was split in its place."
        return tied[0], Finding(_RULE, "tie", "tied-nodes", message, "a leaf", "a leaf or a split")
    beyond_rounding = _overtaken(tree, _gains(tree, lenient=True))
    leaf, by = beyond_rounding or overtaken
    at, gain, other = tree.options(leaf), exact[leaf][0], exact[by][0]
    cost = simplify(gain - other)
    message = (
        f"This leaf has a split with ΔR = {brief_text(gain, 6)}, but node {by} was split before it "
        f"with {brief_text(other, 6)}. That loses {share_of_risk(at.node.risk, cost)}."
    )
    said = message, f"node {by} first", f"node {leaf} first", cost
    fault = Finding(_RULE, "wrong", "out-of-order", *said)
    if beyond_rounding:
        return leaf, fault
    hidden = at.hidden_by(best.candidates[0]) if (best := at.best()) else None
    cause = tolerance.cause if (tolerance := first_tolerance(at)) else hidden or "float-error"
    doubt = at.doubt or tree.options(by).doubt
    return leaf, weighed(at, excused(fault, None if doubt else cause, doubt))


def _gains(tree: Followed, lenient: bool) -> _Gains:
    """The gains of the inner nodes, and of the leaves that only `max_leaf_nodes` stopped."""
    gains: _Gains = {}
    for index in tree.order:
        at = tree.options(index)
        if tree.shape[index]:
            sides = tree.scored_sides(index)
            gains[index] = (
                at.decrease_range(*sides) if lenient else (at.sample.decrease(*sides),) * 2
            )
        elif next(at.stops(), None):
            continue
        elif not lenient:
            gains[index] = (at.least_decrease(),) * 2
        elif not first_tolerance(at):
            gains[index] = min(at.decrease_range(each.left, each.right) for each in at.plausible)
    return gains


def _overtaken(tree: Followed, gains: _Gains) -> tuple[int, int] | None:
    """A leaf, and an inner node before which it would have been split in every order of growth.

    When the weakest inner node was split, no waiting leaf was stronger. So the stronger leaves all
    lie below one weakest node, and the same holds again in the branch of that node.
    """
    region = tree.order
    while inner := [index for index in region if tree.shape[index]]:
        weakest = min(inner, key=lambda index: gains[index][1])
        level = gains[weakest][1]
        stronger = [p for p in region if not tree.shape[p] and p in gains and gains[p][0] > level]
        if not stronger:
            return None
        below = dict.fromkeys(stronger, 1)
        for index in reversed(inner):
            below[index] = sum(below.get(child, 0) for child in tree.shape[index] or ())
        covering = [p for p in inner if below[p] == len(stronger) and gains[p][0] <= level]
        if not covering:
            under = set(top_down(tree.shape, weakest))
            outside = [leaf for leaf in stronger if leaf not in under]
            return max(outside, key=lambda leaf: gains[leaf][0]), weakest
        region = top_down(tree.shape, covering[-1])[1:]
    return None
