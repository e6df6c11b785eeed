"""The *benefit* of a branch: how much it lowers R_α, which pruning it loses [audit.harmful]."""

from collections.abc import Mapping, Sequence
from fractions import Fraction

from refcart.auditing.node.options import NodeOptions
from refcart.auditing.ties.lawful import Children
from refcart.cart.pruning.path import Shape, top_down
from refcart.exact import Exact, simplify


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
