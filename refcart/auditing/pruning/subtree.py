"""Judging whether a tree is T(α) [audit.pruned].

The *benefit* of a branch is how much it lowers R_α, and so what pruning it loses.
"""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache

from refcart.auditing.following import Followed, unsound
from refcart.auditing.node.harm import weighed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.departures import excused, is_within
from refcart.auditing.results.findings import Finding, passed
from refcart.auditing.ties.lawful import Inner
from refcart.cart.criteria.base import Tally
from refcart.exact import Exact, brief_text, simplify

_RULE = "prune.subtree"


def indices_in(tree: Followed, unpruned: Followed) -> dict[int, int] | None:
    """Where each node of `tree` is in `unpruned`; None if it is no subtree of that."""
    indices = {0: 0}
    for index in tree.order:
        if children := tree.shape[index]:
            twin = indices[index]
            twins = unpruned.shape[twin]
            if not twins or _question(tree, index) != _question(unpruned, twin):
                return None
            indices.update(zip(children, twins, strict=True))
    return indices


def _question(tree: Followed, index: int) -> object:
    """The split, without the numbers that its surrogates report."""
    split = tree.split(index)
    return replace(split, surrogates=()), [each.split for each in split.surrogates]


def judge_pruning(tree: Followed, grown: Followed) -> Iterator[tuple[int, Finding]]:
    """A node of `tree` must be split if and only if pruning `grown` at α keeps its split."""
    if not grown.is_sound:
        yield 0, unsound(_RULE)
        return
    path, alpha = grown.path, tree.alpha or Fraction(0)
    benefits = cache(lambda: benefits_in(inner_nodes(grown), grown.options(0), alpha))
    for index, twin in (indices_in(tree, grown) or {}).items():
        stated = tree.nodes[index].stop
        if not grown.shape[twin]:
            continue
        step = path.last_step_split(twin) + 1
        lasts_until = path[step].alpha
        is_split = tree.shape[index] is not None
        if not is_split and stated not in (None, "pruned"):
            message = f"The leaf gives {stated!r} as its reason, but it was split and then pruned."
            said = message, str(stated), "pruned"
            yield index, Finding("stop.justified", "wrong", "wrong-reason", *said)
        if is_split == (lasts_until > alpha):
            yield index, passed(_RULE)
            continue
        observed, exact = ("a split", "a leaf") if is_split else ("a leaf", "a split")
        message = (
            f"This node is {observed} at α = {brief_text(alpha)}, but pruning removes its split "
            f"at α = {brief_text(lasts_until)}."
        )
        at = grown.options(twin)
        cost = max(-benefits()[at] if is_split else benefits()[at], Fraction(0))
        cause = "pruned-too-little" if is_split else "pruned-too-much"
        fault = Finding(_RULE, "wrong", cause, message, observed, exact, cost)
        slack = grown.step_errors[step]
        close = slack and is_within(lasts_until, alpha, alpha, slack)
        is_explained = close and not _link_is_exact(grown, twin, alpha)
        finding = excused(fault, "float-error" if is_explained else None, grown.doubt)
        yield index, weighed(at, finding, pruning=True)


def _link_is_exact(grown: Followed, index: int, alpha: Exact) -> bool:
    at, children = grown.options(index), grown.shape[index] or ()
    if grown.alpha is not None or any(grown.shape[child] for child in children):
        return False
    return link_is_exact(at, grown.scored_sides(index), alpha)


def link_is_exact(at: NodeOptions, sides: tuple[Tally, Tally], alpha: Exact) -> bool:
    """Whether floats get g(t) = `alpha` exactly for a split into two leaves [bound.exact-cut]."""
    if at.settings.pruning_criterion != at.settings.criterion or at.settings.cp is not None:
        return False
    return (
        bool(alpha) and at.sample.decrease(*sides) == alpha and not at.decrease_slack(alpha, *sides)
    )


def inner_nodes(tree: Followed) -> Inner:
    pairs = ((index, pair) for index in tree.inner if (pair := tree.shape[index]))
    return {tree.options(k): (tree.options(a), tree.options(b)) for k, (a, b) in pairs}


def benefits_in(inner: Inner, root: NodeOptions, alpha: Exact) -> dict[NodeOptions, Exact]:
    """By how much each node's R_α is less when it is split, and the rest pruned at α."""
    nodes, zero = [root], Fraction(0)
    for at in nodes:
        nodes += inner.get(at, ())
    benefits: dict[NodeOptions, Exact] = dict.fromkeys(nodes, zero)
    for at in filter(inner.__contains__, reversed(nodes)):
        below = (max(benefits[child], zero) - child.node.prune_risk for child in inner[at])
        benefits[at] = simplify(sum(below, at.node.prune_risk - alpha))
    return benefits
