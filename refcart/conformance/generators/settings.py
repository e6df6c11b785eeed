"""Adding settings, weights, levels, missing values and folds to a bare table.

Each limit is put at or near a value that changes the exact tree.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import compress
from typing import Any

from refcart.cart.criteria import CRITERIA
from refcart.cart.fitting import Fit
from refcart.cart.settings import risks_for
from refcart.cart.tree import Node
from refcart.conformance.generators import tables
from refcart.conformance.generators.case_data import PER_CLASS, CaseData, swapped
from refcart.conformance.generators.random_source import RandomSource
from refcart.exact import Number, nearest_double

GROWTH_LIMITS = (
    *("max_depth", "min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf"),
    *("min_risk", "min_impurity_decrease", "max_leaf_nodes"),
)
PRUNING_LIMITS = ("ccp_alpha", "cp")
LIMITS = GROWTH_LIMITS + PRUNING_LIMITS
_PENALTIES = {
    "reg_lambda": (1.0, 1.0, 0.125, 0.3, 2.0, 10.0),
    "reg_alpha": (0.1, 0.5, 1.0, 3.0),
    "learning_rate": (0.1, 0.25, 0.3, 0.5),
    "base_score": (0.5, 0.5, -1.0, 2.0),
}


def with_choices(source: RandomSource, data: CaseData) -> CaseData:
    """Add random values for the offered settings that choose a variant of the algorithm."""
    has_levels = any(feature.kind == "categorical" for feature in data.features)
    has_missing = any(None in feature.cells for feature in data.features)
    offered = (CRITERIA[name] for name in source.capabilities.criteria)
    suited = risks_for(data.criterion_class.task)
    risks = [each.name for each in offered if each.name in suited and not each.domain]
    losses = ["squared", "absolute"]
    if data.has_classes:
        # Every program can count errors, and that is the commonest way to prune.
        risks = [name for name in risks if name != "misclassification"] + ["misclassification"] * 2
        losses = ["zero_one", "class_probability"]
    choices: dict[str, Sequence[Any]] = {
        "zero_gain": ("split", "stop"),
        "limits": ("rows", "weight") if data.weights else (),
        "log_base": (2, "e", 10) if data.criterion_class.uses_log_base else (),
        "categorical": ("subset", "one_vs_rest") if has_levels else (),
        "missing": ("best_side", "surrogate") if has_missing else (),
        "max_surrogates": (0, 1, 1, 2) if has_missing else (),
        "min_samples_surrogate": (1, 2, 3) if has_missing else (),
        "prune_risk": risks,
        "cv_loss": losses if data.folds else (),
        "se_rule": (0.0, 0.0, 0.25, 0.5, 2.0, 3.0) if data.folds else (),
    }
    if data.criterion_class.is_penalised and source.capabilities.dialect.missing != "surrogate":
        choices |= {**_PENALTIES, "missing": ()}
    odds = {"missing": 90, "categorical": 60, "se_rule": 60, "zero_gain": 35, "prune_risk": 35}
    odds |= {"reg_lambda": 80, "learning_rate": 60}
    return data.with_settings(
        **{
            name: source.pick(values)
            for name, values in choices.items()
            if values and name in source.capabilities.settings and source.chance(odds.get(name, 40))
        }
    )


def with_costs(
    source: RandomSource, data: CaseData, percent: int, names: Collection[str] = PER_CLASS
) -> CaseData:
    """Add class weights, priors and an asymmetric loss, each in `percent` of the cases."""
    if not data.has_classes or len(data.targets) > 1:
        return data
    data = CaseData.of(data.problem())
    classes = range(max(data.targets[0]) + 1)
    weighed = set(compress(data.targets[0], data.row_weights))
    if "class_weight" in names and source.may("class_weight", percent):
        factors = [source.pick((0.25, 0.3, 1.0, 1.0, 2.0, 3.0, 7.0)) for _ in classes]
        data = data.with_settings(class_weight="balanced" if source.chance(35) else factors)
    if len(weighed) < max(2, len(classes)):
        return data
    if "priors" in names and source.may("priors", percent):
        # Sixty-fourths are doubles, and so sum to exactly 1.
        cuts = [0, *sorted(source.shuffled(range(1, 64))[: len(classes) - 1]), 64]
        data = data.with_settings(priors=[(cuts[k + 1] - cuts[k]) / 64 for k in classes])
    if "loss" in names and source.may("loss", percent):
        costs = (0.5, 1.0, 1.0, 2.0, 3.0, 5.0)
        loss = [[0.0 if j == k else source.pick(costs) for j in classes] for k in classes]
        data = data.with_settings(loss=loss)
    return data


def with_limits(
    source: RandomSource, data: CaseData, names: Sequence[str], on_point: int = 20
) -> CaseData:
    """Add these limits. Each is chosen on the tree that the earlier ones leave, so all matter.

    `on_point` is the percentage of real-valued limits that equal the tree's own number exactly.
    """
    pruning = [name for name in names if name in PRUNING_LIMITS]
    order = [name for name in names if name not in pruning] + pruning[:1]
    for name in order:
        gentle = name != order[-1] and source.chance(80)
        chooser = _LimitChooser(source, data.exact_fit(source.capabilities), on_point, gentle)
        data = data.with_settings(**{name: getattr(chooser, name)()})
    return data


def with_idle_limits(source: RandomSource, data: CaseData) -> CaseData:
    """Limits that change nothing here. Merely setting one may send a library down another path."""
    idle = {
        "max_depth": data.n_rows,
        "max_leaf_nodes": data.n_rows + 1,
        "min_samples_split": 2,
        "min_samples_leaf": 1,
    }
    if source.capabilities.settings_for(data.settings).limits == "weight":
        del idle["min_samples_split"], idle["min_samples_leaf"]
    idle_reals = dict.fromkeys(("min_weight_fraction_leaf", "min_risk"), 0.0)
    chosen = {name: value for name, value in (idle | idle_reals).items() if source.may(name, 60)}
    return data.with_settings(**(chosen | data.settings))


class _LimitChooser:
    """Has a method for each limit, named after it, which returns a value for that limit.

    A `gentle` value leaves most of the tree for the next limit to act on.
    """

    def __init__(self, source: RandomSource, fit: Fit, on_point: int, gentle: bool) -> None:
        self.source = source
        self.fit = fit
        self.on_point = on_point
        self.gentle = gentle
        self.tree = fit.unpruned
        inner = [node for node in self.tree.nodes if node.split] or [self.tree.root]
        if gentle:
            inner = sorted(inner, key=lambda node: node.risk)[: len(inner) // 3 + 1]
        self.node = source.pick(inner)

    def children(self, node: Node) -> list[Node]:
        return [self.tree.nodes[index] for index in node.children or ()]

    def decrease(self, node: Node) -> float:
        below = [child.risk for child in self.children(node)] or [node.risk / 2]
        return nearest_double(node.risk - sum(below[1:], below[0]))

    def near(self, point: Number | float) -> float:
        """A value at the point, very slightly to one side of it, or well to one side."""
        source, at = (
            self.source,
            max(0.0, point if isinstance(point, float) else nearest_double(point)),
        )
        if source.chance(self.on_point):
            return at
        if not at:
            return abs(source.tiny_change()) * nearest_double(self.tree.root.risk)
        change = (
            source.tiny_change() if source.chance(50) else source.pick((-0.3, -0.05, 0.05, 0.4))
        )
        return at * (1 + change)

    def count(self, point: Fraction | int, least: int) -> int:
        """A whole number at the point or next to it; rarely, 1 less than most libraries allow."""
        if not self.gentle and self.source.chance(3):
            return least - 1
        return max(least, math.floor(point) + self.source.pick((0, 0, 1, 1, -1)))

    def size(self, node: Node) -> Fraction | int:
        return node.n if self.fit.settings.limits == "rows" else min(node.weight, Fraction(10**9))

    def max_depth(self) -> int:
        deepest = self.gentle or self.source.chance(30)
        depth = self.count(self.tree.depth - 1 if deepest else self.node.depth, 1)
        # Most limits should cut the tree.
        return min(depth, max(1, self.tree.depth - self.source.chance(75)))

    def max_leaf_nodes(self) -> int:
        if self.gentle:
            return self.count(self.tree.n_leaves - 1, 2)
        if (telling := self._telling_leaf_counts()) and self.source.chance(70):
            return self.source.pick(telling)
        return self.count(self.source.between(1, self.tree.n_leaves), 2)

    def _telling_leaf_counts(self) -> list[int]:
        """The leaf counts at which another plausible order of growth would pick another node."""
        rivals: list[Callable[[Node], Any]] = [
            lambda node: self.decrease(node) / node.weight,
            lambda node: self.decrease(node) * node.weight,
            lambda node: self.decrease(node) * node.n / node.weight,
            lambda node: node.risk,
            lambda node: node.n,
        ]
        rival = rivals[0] if self.source.chance(35) else self.source.pick(rivals)
        counts, waiting = [], [self.tree.root] if self.tree.root.split else []
        for leaves in range(2, self.tree.n_leaves + 1):
            waiting.sort(key=self.decrease)
            best = waiting.pop()
            if any(rival(other) > rival(best) for other in waiting):
                counts.append(leaves)
            waiting += [child for child in self.children(best) if child.split]
        return counts

    def min_samples_split(self) -> int:
        return max(2, self.count(self.size(self.node), 2))

    def min_samples_leaf(self) -> int:
        smaller = min(map(self.size, self.children(self.node) or [self.node]))
        return max(1, self.count(smaller, 2))

    def min_weight_fraction_leaf(self) -> float:
        lighter = min(child.weight for child in self.children(self.node) or [self.node])
        return min(0.5, self.near(lighter / self.tree.root.weight))

    def min_risk(self) -> float:
        return self.near(self.node.risk)

    def min_impurity_decrease(self) -> float:
        return self.near(self.decrease(self.node))

    def ccp_alpha(self) -> float:
        return self._on_path([step.alpha for step in self.fit.path])

    def cp(self) -> float:
        return self._on_path([step.cp for step in self.fit.path])

    def _on_path(self, breakpoints: list[Number]) -> float:
        last = len(breakpoints) - 1
        step = 0 if not last or self.source.chance(7) else self.source.between(1, last)
        if step and not self.source.chance(self.on_point) and self.source.chance(45):
            below, above = map(nearest_double, breakpoints[step - 1 : step + 1])
            return below + (above - below) * self.source.pick((0.1, 0.5, 0.9))
        return self.near(breakpoints[step])


def with_extras(source: RandomSource, data: CaseData, **percent: int) -> CaseData:
    """Add some of the other things that are offered. `percent` changes the chance of each."""
    if data.weights is None and source.may("weights", percent.get("weights", 35)):
        data = tables.with_weights(source, data)
    if levels := percent.get("levels", 50 * source.chance(15)):
        data = tables.with_levels(source, data, levels)
    if source.may("missing", percent.get("missing", 10)):
        data = tables.with_missing(source, data)
    data = fittable(data)
    if source.may("selection", percent.get("folds", 0)):
        folded = tables.with_folds(source, data)
        data = folded if folded.can_be_fitted else data
    return with_choices(source, with_costs(source, data, percent.get("costs", 10)))


def fittable(data: CaseData) -> CaseData:
    """The case, changed as little as needed for its targets and weights to be valid."""
    if domain := data.criterion_class.domain:
        allowed = [[next(filter(domain.holds, (v, -v, 1.0))) for v in y] for y in data.targets]
        data = replace(data, targets=allowed)
    weights = data.row_weights
    if not any(weights):
        weights = swapped(weights, 0, 1.0)
        data = replace(data, weights=weights)
    if not data.criterion_class.needs_positive_target:
        return data
    rows = [row for row, weight in enumerate(weights) if weight]
    targets = [y if any(y[r] for r in rows) else swapped(y, rows[0], 1.0) for y in data.targets]
    return replace(data, targets=targets)


def maybe_limited(
    source: RandomSource,
    data: CaseData,
    percent: int,
    among: Sequence[str] = LIMITS,
    on_point: int = 20,
) -> CaseData:
    """In `percent` of the cases, the table with one or two limits from `among`."""
    offered = source.offered(*among)
    if not offered or not source.chance(percent):
        return data
    count = 1 if on_point > 50 else source.weighted({1: 7, 2: 3})
    data = with_limits(source, data, source.shuffled(offered)[:count], on_point)
    return with_idle_limits(source, data) if source.chance(30) else data
