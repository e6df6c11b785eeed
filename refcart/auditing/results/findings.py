"""The verdicts, the result of one check, and what a rule of the dialect cost [audit.verdicts]."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, TypeAlias

from refcart.errors import one_of
from refcart.exact import Exact, exact_text
from refcart.formats.documents import Document

Verdict: TypeAlias = Literal["exact", "tie", "rounding", "harmful", "wrong", "unchecked"]

RANKED: tuple[Verdict, ...] = ("exact", "tie", "rounding", "harmful", "wrong")
"""From best to worst. `unchecked` has no rank: it is neither a pass nor a failure."""

BEST_TO_WORST: tuple[Verdict, ...] = ("exact", "tie", "rounding", "unchecked", "harmful", "wrong")
"""The order for the worst of one node's checks. Here `unchecked` is worse than any pass."""

OTHER_ROWS = "other-rows"
"""The cause of the finding that the data may not be the training rows. It is listed first."""


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The worst verdict; `unchecked` only if nothing was checked."""
    return max(set(verdicts) - {"unchecked"}, key=RANKED.index, default="unchecked")


def reaches(verdict: Verdict, level: str) -> bool:
    """Whether `verdict` is `level` or worse."""
    return verdict in RANKED[RANKED.index(one_of("verdict", level, RANKED)) :]


@dataclass(frozen=True)
class Finding:
    """The result of one check."""

    rule: str
    verdict: Verdict
    cause: str
    """A stable name, listed in spec/audit.md. Findings are grouped by rule and cause."""
    message: str
    observed: str = ""
    exact: str = ""
    cost: Exact | None = None
    """The risk that a decision loses."""
    node: int | None = None
    path: tuple[str, ...] = ()
    """The conditions from the root to the node."""
    tree: str = "tree"
    """The tree that `node` is an index into: `tree`, `unpruned`, or a member of an ensemble."""
    item: int | None = None
    """The index of the path's step, the selection's row or the query that it is about."""
    known: str | None = None
    """The name of the known defect whose model reproduces this observation."""

    def about(self, item: int) -> "Finding":
        return self if self.verdict == "exact" else replace(self, item=item)

    def within(self, name: str | None) -> "Finding":
        """The same finding, placed in the part of a larger model that has this name."""
        if name is None:
            return self
        return replace(self, tree=name if self.tree == "tree" else f"{name}, {self.tree}")


def worst_finding(findings: Iterable[Finding]) -> Finding:
    return max(findings, key=lambda finding: BEST_TO_WORST.index(finding.verdict))


@cache
def passed(rule: str) -> Finding:
    """A check that came out `exact`. It is counted, and is not listed."""
    return Finding(rule, "exact", "", "")


def worst_first(findings: list[Finding]) -> list[Finding]:
    def key(f: Finding) -> tuple[object, ...]:
        return f.cause != OTHER_ROWS, -BEST_TO_WORST.index(f.verdict), f.node or 0, f.rule, f.tree

    return sorted(findings, key=key)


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
