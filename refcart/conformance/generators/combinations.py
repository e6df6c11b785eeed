"""The `triples` property: each three offered features and limits occur together in some case.

A feature or limit *binds* if the exact tree would differ without it, and is *idle* otherwise.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

from refcart.cart.fitting import Fit
from refcart.conformance.generators import tables
from refcart.conformance.generators.case_data import (
    PER_CLASS,
    CaseData,
    Feature,
    features_of,
    ranks,
)
from refcart.conformance.generators.random_source import RandomSource
from refcart.conformance.generators.settings import LIMITS, fittable, with_costs
from refcart.conformance.protocol.capabilities import Capabilities
from refcart.conformance.protocol.messages import INPUTS
from refcart.exact import nearest_double

Words = tuple[str, ...]

_MOST_WORDS = 5
_MOST_LIMITS = 3
_ATTEMPTS = 25
_LEAF_LIMITS = {"min_samples_leaf": 2, "min_weight_fraction_leaf": 0.07}
"""These change which split is taken. The other limits only cut a tree short."""
_EXCLUSIVE = [{"ccp_alpha", "cp"}, *({"outputs", name} for name in PER_CLASS)]
RIVALS = ({"max_leaf_nodes", "min_impurity_decrease"}, {"class_weight", "priors"})
"""Of each pair only one can bind. Best-first growth comes to a split that gains too little only
when no other is left, and priors undo class weights."""
_GUESSES = 60


def offered_words(capabilities: Capabilities) -> Words:
    costs = PER_CLASS if capabilities.criteria_for("classification") else ()
    return tuple(word for word in (*LIMITS, *INPUTS, *costs, "selection") if capabilities.has(word))


def _go_together(words: Words) -> bool:
    limits = sum(word in LIMITS for word in words)
    return limits <= _MOST_LIMITS and not any(pair <= set(words) for pair in _EXCLUSIVE)


def triples(words: Words) -> list[Words]:
    return list(filter(_go_together, combinations(words, min(3, len(words)))))


def _covered_by(words: Words) -> Iterator[Words]:
    """The triples that a case with these words tests. One of two rivals alone may be idle."""
    pairs = [pair for pair in RIVALS if pair <= set(words)]
    return (t for t in combinations(words, 3) if all(len(p & set(t)) != 1 for p in pairs))


@cache
def covering(words: Words) -> list[Words]:
    """Sets of up to five words, chosen greedily until every triple is within one of them."""
    left = dict.fromkeys(triples(words))

    def joined(chosen: Words, word: str) -> Words:
        return tuple(each for each in words if each == word or each in chosen)

    def new(chosen: Words) -> int:
        return sum(triple in left for triple in _covered_by(chosen))

    sets = []
    while left:
        chosen = next(iter(left))
        del left[chosen]
        while len(chosen) < _MOST_WORDS:
            larger = [joined(chosen, word) for word in words if word not in chosen]
            best = max(filter(_go_together, larger), key=new, default=chosen)
            if new(best) == new(chosen):
                break
            chosen = best
        for triple in _covered_by(chosen):
            left.pop(triple, None)
        sets.append(chosen)
    return sets if words else []


def combined(source: RandomSource) -> CaseData:
    """A case for the next set of words: of several attempts, the one in which most bind."""
    sets = covering(offered_words(source.capabilities))
    words = sets[source.number % len(sets)]
    if not source.classes and set(words) & set(PER_CLASS):
        source = source.under(source.capabilities.criteria_for("classification")[0])
    among_limits, among_others = (pair <= set(words) for pair in RIVALS)
    stops = [word for word in words if word in LIMITS and word not in _LEAF_LIMITS]
    attempts = []
    for _ in range(_ATTEMPTS):
        data = _attempt(source, words)
        fit = data.exact_fit(source.capabilities)
        limits, idle = joint_limits(source, fit, stops)
        data, missed = data.with_settings(**limits), len(words)
        if len(idle) <= among_limits:
            others = [word for word in words if word not in stops]
            missed = len(idle_words(data, others, source.capabilities))
        attempts.append((missed, data))
        if missed <= among_others:
            break
    return min(attempts, key=lambda pair: pair[0])[1]


def _attempt(source: RandomSource, words: Words) -> CaseData:
    n = source.between(18, 22)
    kinds: list[Any] = [kind for kind in ("categorical", "ordered") if kind in words]
    features = [Feature(ranks(source.integers(n, 0, 3)), kind, 4) for kind in kinds]
    if len(kinds) < 2:
        features += features_of([source.shuffled(range(n))])
    if "missing" in words:
        gone = source.shuffled(range(n))[:3]
        cells = [None if row in gone else x for row, x in enumerate(features[-1].cells)]
        features[-1] = replace(features[-1], cells=cells)
    top = 2 if source.classes else 9
    outputs = [source.integers(n, 0, top) for _ in range(1 + ("outputs" in words))]
    targets = [tables.as_target(source, output) for output in outputs]
    # Without weights, one of the two limits on a leaf would imply the other.
    weighted = "weights" in words or source.may("weights", 100 * (_LEAF_LIMITS.keys() <= {*words}))
    weights = [source.pick((0.25, 0.5, 1.0, 4.0)) for _ in range(n)] if weighted else None
    folds = [row % 3 for row in range(n)] if "selection" in words else None
    data = fittable(replace(source.table(features, *targets, weights=weights), folds=folds))
    if not data.can_be_fitted:
        return _attempt(source, words)
    data = with_costs(source, data, 100, {"priors", "loss"}.intersection(words))
    if "class_weight" in words:
        # Far from 1, so that a total that leaves them out is far off too.
        factors = source.shuffled(source.pick(((2.0, 3.0, 7.0), (0.125, 0.25, 0.5))))
        data = data.with_settings(class_weight=factors[: max(data.targets[0]) + 1])
    return data.with_settings(**{name: v for name, v in _LEAF_LIMITS.items() if name in words})


def idle_words(data: CaseData, words: Sequence[str], capabilities: Capabilities) -> list[str]:
    """Those of `words` without which the exact tree would be the same."""
    fit = data.exact_fit(capabilities)
    used = [data.features[node.split.column] for node in fit.tree.nodes if node.split]
    shown = {feature.kind for feature in used} | {"missing" for f in used if None in f.cells}
    shown |= {"selection"} if used else set()

    def is_idle(word: str) -> bool:
        if word in ("categorical", "ordered", "missing", "selection"):
            return word not in shown
        other = _without(data, word).exact_fit(capabilities)
        return list(_splits(other)) == list(_splits(fit))

    return list(filter(is_idle, words))


def _without(data: CaseData, word: str) -> CaseData:
    if word == "weights":
        return replace(data, weights=None)
    if word == "outputs":
        return replace(data, targets=data.targets[:1])
    return data.with_settings(**{word: None})


def _splits(fit: Fit) -> Iterator[tuple[int, int | None]]:
    return ((node.n, node.split.column if node.split else None) for node in fit.tree.nodes)


class _Grown:
    """A grown tree on which limits are tried in floats, to save growing one for each guess.

    No verdict depends on these numbers.
    """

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
    """Values for these stopping limits that each change the tree, and any names that do not."""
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
