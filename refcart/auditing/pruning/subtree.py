"""Judging whether a tree is T(α) [audit.pruned].

The *benefit* of a branch is how much it lowers R_α, and so what pruning it loses.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

from refcart.auditing.bounds.tree import step_errors
from refcart.auditing.following import Followed, unsound
from refcart.auditing.node.harm import weighed
from refcart.auditing.node.options import NodeOptions
from refcart.auditing.results.departures import excused, is_within
from refcart.auditing.results.findings import Finding, passed
from refcart.auditing.ties.lawful import Children
from refcart.cart.criteria.base import Tally
from refcart.cart.pruning.path import Shape, top_down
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


def judge_pruning(
    tree: Followed, grown: Followed, indices: dict[int, int], alpha: Exact
) -> Iterator[tuple[int, Finding]]:
    """A node of `tree` must be split if and only if pruning `grown` at α keeps its split."""
    if not grown.is_sound:
        yield 0, unsound(_RULE)
        return
    path = grown.path
    benefits = cache(lambda: pruning_benefits(grown.shape, path.risks, alpha))
    for index, twin in indices.items():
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
        cost = max(-benefits()[twin] if is_split else benefits()[twin], Fraction(0))
        cause = "pruned-too-little" if is_split else "pruned-too-much"
        fault = Finding(_RULE, "wrong", cause, message, observed, exact, cost)
        slack = grown.once(step_errors)[step]
        close = slack and is_within(lasts_until, alpha, alpha, slack)
        is_explained = close and not _link_is_exact(grown, twin, alpha)
        finding = excused(fault, "float-error" if is_explained else None, grown.doubt)
        yield index, weighed(grown.options(twin), finding, pruning=True)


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


def pruning_benefits(shape: Shape, risks: Sequence[Exact], alpha: Exact) -> list[Exact]:
    """By how much each node's R_α is less when it is split, and the rest pruned at α."""
    zero = Fraction(0)
    benefits: list[Exact] = [zero] * len(shape)
    for node in reversed(top_down(shape)):
        if children := shape[node]:
            below = (max(benefits[child], zero) - risks[child] for child in children)
            benefits[node] = simplify(sum(below, risks[node] - alpha))
    return benefits


def benefits_in(
    inner: Mapping[NodeOptions, Children], root: NodeOptions, alpha: Exact
) -> dict[NodeOptions, Exact]:
    """The benefit of each node of the tree that has these inner nodes; 0 where it is pruned."""
    nodes, shape = [root], list[tuple[int, int] | None]()
    for at in nodes:
        shape.append((len(nodes), len(nodes) + 1) if at in inner else None)
        nodes += inner.get(at, ())
    benefits = pruning_benefits(shape, [at.node.prune_risk for at in nodes], alpha)
    return {at: max(each, Fraction(0)) for at, each in zip(nodes, benefits, strict=True)}
