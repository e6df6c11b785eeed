"""What the rules of a dialect cost against plain CART, as a report gives it."""

from collections.abc import Iterable
from dataclasses import dataclass

from refcart.exact import Exact, exact_text
from refcart.formats.documents import Document


@dataclass(frozen=True)
class RuleCost:
    """A lawful decision that follows a rule of the dialect, and is not plain CART's."""

    key: str
    rule: str
    node: int
    cost: Exact
    """The risk that it loses against plain CART; for a large leaf, a lower bound."""
    share: float
    """That, over the root's risk."""
    message: str
    tree: str = "tree"
    is_nested: bool = False
    """Whether the same key has a cost at a node above, so that the two overlap."""


class RuleCostDocument(Document, kw_only=True):
    """All the decisions that one key explains, and the costliest of them."""

    key: str
    rule: str
    count: int
    share: float
    """The costs that do not overlap, over the root's risk; of several trees, the most."""
    node: int
    cost: str
    message: str
    tree: str = "tree"

    def __str__(self) -> str:
        nodes = "1 node" if self.count == 1 else f"{self.count:,} nodes"
        cost = f"{100 * self.share:.3g}% of the root's risk" if self.share else "nothing"
        where = f"{'At' if self.count == 1 else 'The most at'} node {self.node}"
        where += "" if self.tree == "tree" else f" of {self.tree}"
        return (
            f"The rule {self.key} [{self.rule}] decided {nodes}, and cost {cost} against plain "
            f"CART. {where}: {self.message}"
        )


def by_rule(costs: Iterable[RuleCost]) -> list[RuleCostDocument]:
    by_key: dict[str, list[RuleCost]] = {}
    for each in costs:
        by_key.setdefault(each.key, []).append(each)
    return list(map(_together, by_key.values()))


def _together(costs: list[RuleCost]) -> RuleCostDocument:
    most, shares = max(costs, key=lambda each: each.share), dict[str, float]()
    for each in costs:
        shares[each.tree] = shares.get(each.tree, 0.0) + each.share * (not each.is_nested)
    return RuleCostDocument(
        key=most.key,
        rule=most.rule,
        count=len(costs),
        share=max(shares.values()),
        node=most.node,
        cost=exact_text(most.cost),
        message=most.message,
        tree=most.tree,
    )
