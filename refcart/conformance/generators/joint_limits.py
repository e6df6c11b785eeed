"""Values for several stopping limits at once, such that each one changes the tree.

Growing a tree for each guess would be slow, so guesses are tried on one grown tree, in floats.
No verdict depends on these numbers.
"""

from collections.abc import Sequence
from typing import Any

from refcart.cart.fitting import Fit
from refcart.conformance.generators.random_source import RandomSource
from refcart.exact import nearest_double

_GUESSES = 60


class _Grown:
    def __init__(self, fit: Fit) -> None:
        self.nodes = nodes = fit.unpruned.nodes
        self.children = {k: node.children for k, node in enumerate(nodes) if node.children}
        risks = [nearest_double(node.risk) for node in nodes]
        self.gains = {k: risks[k] - risks[a] - risks[b] for k, (a, b) in self.children.items()}
        self.prune_risks = [nearest_double(node.measured.prune_risk) for node in nodes]
        by_weight = fit.settings.limits == "weight"
        self.measures: dict[str, Any] = {
            "min_samples_split": [float(node.weight) if by_weight else node.n for node in nodes],
            "min_risk": risks,
            "min_impurity_decrease": self.gains,
        }

    def guess(self, source: RandomSource, name: str) -> float:
        """A value that stops some node."""
        index = source.pick(list(self.children))
        if name == "max_depth":
            return max(2, self.nodes[index].depth)
        if name == "max_leaf_nodes":
            return source.between(2, max(2, len(self.children)))
        if name == "min_samples_split":
            return int(self.measures[name][index]) + 1
        if name == "min_risk":
            return 1.01 * float(self.measures[name][index])
        return 1.01 * max(0, self.gains[index]) / (self.prune_risks[0] if name == "cp" else 1)

    def splits_left(self, limits: dict[str, float]) -> set[int]:
        def may_split(index: int) -> bool:
            return (
                index in self.children
                and self.nodes[index].depth < limits.get("max_depth", len(self.nodes))
                and all(of[index] >= limits.get(name, 0) for name, of in self.measures.items())
            )

        waiting, split = list(filter(may_split, [0])), list[int]()
        while waiting and len(split) + 1 < limits.get("max_leaf_nodes", len(self.nodes)):
            waiting.sort(key=self.gains.__getitem__)
            split.append(waiting.pop())
            waiting += filter(may_split, self.children[split[-1]])
        alpha = limits.get("ccp_alpha", 0) + limits.get("cp", 0) * self.prune_risks[0]
        return self._pruned(0, set(split), alpha)[1] if alpha else set(split)

    def _pruned(self, index: int, split: set[int], alpha: float) -> tuple[float, set[int]]:
        """The cost of the best subtree at a node, and its splits."""
        as_leaf = self.prune_risks[index] + alpha
        if index not in split:
            return as_leaf, set()
        left, right = (self._pruned(child, split, alpha) for child in self.children[index])
        cost = left[0] + right[0]
        return (cost, {index} | left[1] | right[1]) if cost < as_leaf else (as_leaf, set())


def joint_limits(
    source: RandomSource, fit: Fit, names: Sequence[str]
) -> tuple[dict[str, float], list[str]]:
    """The best values that were found for `names`, and those of them that still change nothing."""
    grown = _Grown(fit)
    if not grown.children or not grown.prune_risks[0]:
        return {}, list(names)
    guesses = []
    for _ in range(_GUESSES if names else 1):
        limits = {name: grown.guess(source, name) for name in names}
        left = grown.splits_left(limits)
        without = {name: {k: v for k, v in limits.items() if k != name} for name in names}
        idle = [name for name, rest in without.items() if grown.splits_left(rest) == left]
        guesses.append((len(idle), -len(left), limits, idle))
    return min(guesses, key=lambda guess: guess[:2])[2:]
