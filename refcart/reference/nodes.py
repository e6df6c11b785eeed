"""The data, and the numbers of a node. A node t is given as the list of its rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from refcart.exact import Exact, log, simplify
from refcart.reference.settings import Settings

# Data


class Row(NamedTuple):
    """Numbers are Fractions [data.exact]. Levels and classes are indices. None is missing."""

    x: tuple[Any, ...]
    y: tuple[Any, ...]
    w: Fraction | int
    number: int
    """Which row of the table it is, from 0."""


class Column(NamedTuple):
    """Numeric, ordered or categorical [data.columns]. A target's levels are [data.classes]."""

    name: str
    kind: str
    levels: tuple[Any, ...]


class Output(NamedTuple):
    """Entry `position` of each row's y. For classes, q, a and L are as in "Priors and losses"."""

    position: int
    classes: tuple[Any, ...]
    settings: Settings
    q: list[Fraction]
    a: list[Fraction]
    L: list[list[Fraction]]


@dataclass(frozen=True)
class Problem:
    """All that a tree is grown from. `rows` are those of the root."""

    rows: list[Row]
    columns: tuple[Column, ...]
    outputs: list[Output]
    settings: Settings

    @cached_property
    def root_weight(self) -> Fraction:
        return weight(self.rows)


def weight(t: Iterable[Row]) -> Fraction:
    """W(t) [data.weights] [node.weight]"""
    return Fraction(sum(row.w for row in t))


def class_weights(t: list[Row], output: Output, factors: list[Fraction]) -> list[Fraction]:
    """c_k(t) for each class k, times its factor q_k or a_k [data.weights]"""
    return [
        factor * weight(row for row in t if row.y[output.position] == k)
        for k, factor in enumerate(factors)
    ]


def targets(t: list[Row], output: Output) -> list[tuple[Fraction, Fraction | int]]:
    """The pairs (y, w) of a numeric output."""
    return [(row.y[output.position], row.w) for row in t]


def balanced_factors(rows: list[Row]) -> dict[int, Fraction]:
    """N / (K·N_k) for each class k that has rows [data.class-weights]"""
    y = [row.y[0] for row in rows]
    return {k: Fraction(len(y), len(set(y)) * y.count(k)) for k in set(y)}


def weighted_rows(rows: list[Row], factors: dict[int, Fraction]) -> list[Row]:
    """Apply the class weights [data.class-weights], then drop weight 0 [data.zero-weight]."""
    rows = [row._replace(w=row.w * factors.get(row.y[0], 1)) for row in rows]
    # A whole weight is kept as an int, which adds many times faster.
    return [row if row.w % 1 else row._replace(w=int(row.w)) for row in rows if row.w > 0]


def impurity(problem: Problem, t: list[Row], criterion: str) -> Exact:
    """r(t): the mean of the outputs' impurities [data.outputs]"""
    formula = IMPURITIES[criterion]
    return total(formula(t, output) for output in problem.outputs) / len(problem.outputs)


def total(terms: Iterable[Exact]) -> Exact:
    """Σ, as a Fraction if it is rational."""
    return simplify(sum(terms))


# Impurity


def gini(t: list[Row], output: Output) -> Exact:
    """1 - Σ p(k|t)² [impurity.gini]"""
    return 1 - total(p * p for p in shares(t, output, output.a))


def entropy(t: list[Row], output: Output) -> Exact:
    """-Σ p(k|t) log p(k|t), with 0 log 0 = 0 [impurity.entropy]"""
    base = output.settings.log_base
    return -total(p * log(p, base) for p in shares(t, output, output.a) if p > 0)


def misclassification(t: list[Row], output: Output) -> Exact:
    """The best label's mean cost, by default 1 - max p(k|t) [impurity.misclassification]"""
    return min(label_costs(t, output)) / sum(class_weights(t, output, output.q))


def twoing(problem: Problem, left: list[Row], right: list[Row], output: Output) -> Fraction:
    """A split's merit: p(t) · (p_L p_R / 4) · (Σ |p(k|L) - p(k|R)|)² [impurity.twoing]"""
    W_L, W_R = (sum(class_weights(side, output, output.a)) for side in (left, right))
    p_t, p_L = (W_L + W_R) / problem.root_weight, Fraction(W_L, W_L + W_R)
    pairs = zip(shares(left, output, output.a), shares(right, output, output.a), strict=True)
    return p_t * (p_L * (1 - p_L) / 4) * sum(abs(in_L - in_R) for in_L, in_R in pairs) ** 2


def squared_error(t: list[Row], output: Output) -> Exact:
    """Σ w (y - m)² / W(t), for the mean m [impurity.squared-error]"""
    m = mean(t, output)
    return sum(w * (y - m) ** 2 for y, w in targets(t, output)) / weight(t)


def absolute_error(t: list[Row], output: Output) -> Exact:
    """Σ w |y - m| / W(t), for the median m [impurity.absolute-error]"""
    m = median(t, output)
    return sum(w * abs(y - m) for y, w in targets(t, output)) / weight(t)


def poisson(t: list[Row], output: Output) -> Exact:
    """Σ w (y ln(y/m) - y + m) / W(t), for the mean m, with 0 ln 0 = 0 [impurity.poisson]"""
    m = mean(t, output)
    terms = (w * ((y * log(y / m, "e") if y else 0) - y + m) for y, w in targets(t, output))
    return total(terms) / weight(t)


def second_order(t: list[Row], output: Output) -> Exact:
    """(Σ w (y - b - s)² + λ s² + 2 α |s|) / W(t), for the step s [impurity.second-order]"""
    s, settings = step(t, output), output.settings
    squares = sum(w * (y - settings.base_score - s) ** 2 for y, w in targets(t, output))
    return (squares + settings.reg_lambda * s**2 + 2 * settings.reg_alpha * abs(s)) / weight(t)


FOR_CLASSES = {
    "gini": gini,
    "entropy": entropy,
    "misclassification": misclassification,
    "twoing": misclassification,  # Twoing itself only ranks splits.
}
FOR_NUMBERS = {
    "squared_error": squared_error,
    "absolute_error": absolute_error,
    "poisson": poisson,
    "second_order": second_order,
}
IMPURITIES = FOR_CLASSES | FOR_NUMBERS


# A node's numbers


def probability(problem: Problem, t: list[Row], criterion: str) -> Fraction:
    """p(t) = W(t) / W(root), with classes scaled by q_k [prior.loss] or a_k [prior.altered]"""
    output = problem.outputs[0]
    if not output.classes:
        return weight(t) / problem.root_weight
    factors = output.q if IMPURITIES[criterion] is misclassification else output.a
    return sum(class_weights(t, output, factors)) / problem.root_weight


def risk(problem: Problem, t: list[Row], criterion: str | None = None) -> Exact:
    """R(t) = p(t) r(t), by the growth criterion unless another is named [node.risk]"""
    criterion = criterion or problem.settings.criterion
    return probability(problem, t, criterion) * impurity(problem, t, criterion)


def mean(t: list[Row], output: Output) -> Fraction:
    """Σ w y / W(t) [node.mean]"""
    return sum(w * y for y, w in targets(t, output)) / weight(t)


def step(t: list[Row], output: Output) -> Fraction:
    """-T(G) / (H + λ), where G = Σ w (b - y), H = W(t), and T shrinks by α [node.step]"""
    settings = output.settings
    G = Fraction(sum(w * (settings.base_score - y) for y, w in targets(t, output)))
    shrunk = max(abs(G) - settings.reg_alpha, Fraction(0)) * (1 if G > 0 else -1)
    return -shrunk / (weight(t) + settings.reg_lambda)


def median(t: list[Row], output: Output) -> Fraction:
    """The middle of the interval of numbers m that minimise Σ w |y - m| [node.median]"""
    low, high = median_interval(t, output)
    return (low + high) / 2


def median_interval(t: list[Row], output: Output) -> tuple[Fraction, Fraction]:
    """It runs from the y at which the running weight reaches half, to where it passes half."""
    y, w = zip(*sorted(targets(t, output)), strict=True)
    running, half = list(accumulate(w)), weight(t) / 2
    return y[bisect_left(running, half)], y[bisect_right(running, half)]


def label(t: list[Row], output: Output) -> int:
    """The lowest class of least cost; by default, of greatest weight [node.label]"""
    costs = label_costs(t, output)
    return costs.index(min(costs))


def shares(t: list[Row], output: Output, factors: list[Fraction]) -> tuple[Fraction, ...]:
    """p(k|t) = c_k(t) / W(t), after each class is scaled by its factor [node.shares]"""
    c = class_weights(t, output, factors)
    return tuple(c_k / sum(c) for c_k in c)


def value(problem: Problem, t: list[Row], output: Output) -> Any:
    """What a node predicts for one output: a class, a step, a median or a mean."""
    if output.classes:
        return output.classes[label(t, output)]
    if problem.settings.criterion == "second_order":
        return problem.settings.learning_rate * step(t, output)
    return median(t, output) if problem.settings.criterion == "absolute_error" else mean(t, output)


# Priors and losses. Without them, every q_k and a_k is 1.


def prior_factors(priors: list[Fraction], root_shares: list[Fraction]) -> list[Fraction]:
    """q_k = π_k · W(root) / c_k(root), and 1 for a class without weight [prior.factors]"""
    return [pi / p if p else Fraction(1) for pi, p in zip(priors, root_shares, strict=True)]


def label_costs(t: list[Row], output: Output) -> list[Fraction]:
    """Σ_k q_k c_k(t) L[k][j] for each label j [prior.loss]"""
    c, classes = class_weights(t, output, output.q), range(len(output.classes))
    return [Fraction(sum(c[k] * output.L[k][j] for k in classes)) for j in classes]


def altered_factors(
    priors: list[Fraction], q: list[Fraction], L: list[list[Fraction]]
) -> list[Fraction]:
    """a_k = q_k L_k / Σ_i π_i L_i, where L_k is the sum of row k of L [prior.altered]"""
    scale = sum(pi * sum(L[i]) for i, pi in enumerate(priors))
    return [q_k * sum(L[k]) / scale for k, q_k in enumerate(q)]
