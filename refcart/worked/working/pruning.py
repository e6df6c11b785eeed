"""The working of the pruning path, step by step."""

from dataclasses import dataclass, replace
from fractions import Fraction

from refcart.cart.fitting import Fit, pruning_alpha
from refcart.cart.pruning.path import Link, Path, Step
from refcart.exact import Exact, Number
from refcart.worked.working.scope import MOST_LISTED, Scope

_MOST_STEPS = 20
_STEPS_OF_A_LONG_PATH = 6


@dataclass(frozen=True)
class NodeRisk:
    """R(t) = p(t) r(t) by the pruning risk [prune.risk]."""

    node: int
    n: int
    probability: Fraction
    impurity: Exact
    risk: Exact


@dataclass(frozen=True)
class Cut:
    """One step of pruning, from one tree to the next."""

    index: int | None
    """The k of the tree that is cut; None for T_max."""
    leaves: int
    links: tuple[Link, ...]
    """All the tree's inner nodes, or the weakest of very many."""
    alpha: Exact
    """The least g, or 0 for T_max. Every link that has it is pruned."""
    weakest: int
    """How many links have it, listed or not."""
    leaves_after: int


@dataclass(frozen=True)
class Subtree:
    """T_k, which is T(α) for `alpha` <= α < `next_alpha` [prune.subtree]."""

    index: int
    leaves: int
    risk: Exact
    alpha: Exact
    next_alpha: Exact | None
    cp: Number


@dataclass(frozen=True)
class Pruning:
    risks: tuple[NodeRisk, ...]
    """The risk of every node. Empty if the tree is large."""
    cuts: tuple[Cut, ...]
    subtrees: tuple[Subtree, ...]
    """The whole path, or the small end of a long one."""
    length: int
    alpha: Exact | None
    """What `ccp_alpha` or `cp` asks for."""
    result: Subtree | None
    """T(α) at that α."""


def pruning_of(fit: Fit, scope: Scope) -> Pruning:
    n_nodes = len(fit.path.shape)
    small = scope.fits(n_nodes) and not scope.steps
    risks = tuple(_node_risk(fit, node) for node in range(n_nodes) if small)
    return replace(steps_of(fit.path, pruning_alpha(fit.sample), scope), risks=risks)


def steps_of(path: Path, alpha: Exact | None, scope: Scope) -> Pruning:
    """The working that needs only the path, and so also serves a tree without rows."""
    last, grown_leaves = len(path) - 1, (len(path.shape) + 1) // 2
    all_steps = scope.fits(last, _MOST_STEPS)
    steps = scope.steps or range(0 if all_steps else last - _STEPS_OF_A_LONG_PATH, last)
    cuts = [_cut(path[k], path[k + 1], scope) for k in steps if k < last]
    if grown_leaves > path[0].leaves and all_steps and not scope.steps:
        # Treat T_max as step -1, at which no split has been pruned yet.
        grown = replace(path[0], index=-1, leaves=grown_leaves)
        cuts.insert(0, _cut(grown, path[0], scope))
    around_steps = sorted({min(k + more, last) for k in scope.steps for more in (0, 1)})
    return Pruning(
        risks=(),
        cuts=tuple(cuts),
        subtrees=tuple(subtree(path, k) for k in around_steps or small_end(path, scope)),
        length=len(path),
        alpha=alpha,
        result=None if alpha is None else subtree(path, path.at(alpha).index),
    )


def small_end(path: Path, scope: Scope) -> range:
    """The trees that a table lists: all, or the smallest of a long path."""
    return range(0 if scope.fits(len(path)) else len(path) - MOST_LISTED // 2, len(path))


def subtree(path: Path, k: int) -> Subtree:
    step = path[k]
    following = path[k + 1].alpha if k + 1 < len(path) else None
    return Subtree(k, step.leaves, step.risk, step.alpha, following, step.cp)


def _node_risk(fit: Fit, node: int) -> NodeRisk:
    sample, rows = fit.sample.pruning, fit.unpruned.nodes[node].measured.rows
    probability, risk = sample.probability(sample.tally(rows)), fit.path.risks[node]
    return NodeRisk(node, len(rows), probability, risk / probability, risk)


def _cut(step: Step, following: Step, scope: Scope) -> Cut:
    links = step.links
    weakest = sum(link.strength == following.alpha for link in links)
    if not scope.fits(len(links)):
        links = sorted(links, key=lambda link: link.strength)[: MOST_LISTED // 2]
        links.sort(key=lambda link: link.node)
    index = None if step.index < 0 else step.index
    return Cut(index, step.leaves, tuple(links), following.alpha, weakest, following.leaves)
