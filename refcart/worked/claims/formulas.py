"""A node's and a split's numbers, with the steps by which a textbook works them out."""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul, truediv
from typing import Any

import numpy as np

from refcart.cart.criteria.base import ClassCriterion
from refcart.cart.sample import Sample
from refcart.cart.tree import Summary
from refcart.data.table import Rows
from refcart.exact import Exact, LogBase, SquareRoot, divide, log, simplify
from refcart.exact.roots import RootSum
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.results import Uncheckable


def summary(sample: Sample, rows: Rows) -> Summary:
    if not len(rows):
        raise Uncheckable("The node is empty.")
    return Summary(sample, rows)


def total(*terms: Any) -> Exact:
    return simplify(sum(terms))


def probability(sample: Sample, rows: Rows) -> Fraction:
    return sample.probability(sample.tally(rows))


def altered_shares(node: Summary) -> list[Fraction]:
    """The shares that impurities use [prior.altered]."""
    criterion = node.sample.criterion
    assert isinstance(criterion, ClassCriterion)
    masses = criterion.masses(node.tally)
    return [Fraction(mass, sum(masses)) for mass in masses]


def impurity(sample: Sample, rows: Rows) -> FormulaStep:
    node, form = summary(sample, rows), sample.criterion_class.form
    value = simplify(node.impurity)
    if form == "squares" and sample.table.task == "regression":
        return FormulaStep(
            "impurity", value, [sum_of_squares(sample, rows)], lambda s: s / node.weight
        )
    if form not in ("squares", "x_ln_x"):
        return FormulaStep("impurity", value)
    shares = [FormulaStep("share", share) for share in altered_shares(node) if share]
    if form == "x_ln_x":
        return FormulaStep(
            "impurity", value, _entropy_terms(shares, sample.settings.log_base), total
        )
    squares = [FormulaStep.of("term", mul, share, share) for share in shares]
    return FormulaStep("impurity", value, squares, lambda *terms: 1 - sum(terms))


def _entropy_terms(shares: Sequence[FormulaStep], base: LogBase) -> list[FormulaStep]:
    def surprise(share: Fraction) -> Exact:
        return -log(share, base) if share > 0 else Fraction(0)

    return [
        FormulaStep.of("term", mul, share, FormulaStep.of("log", surprise, share))
        for share in shares
    ]


def sum_of_squares(sample: Sample, rows: Rows) -> FormulaStep:
    """The sum of squares about the mean. About a rounded mean m, it gains W(t) (m - mean)²."""
    node = summary(sample, rows)
    least = node.impurity * node.weight
    mean = FormulaStep("mean", node.value)
    return FormulaStep.of(
        "sum_of_squares", lambda m: least + node.weight * (m - node.value) ** 2, mean
    )


def standard_deviation(sample: Sample, rows: Rows) -> FormulaStep:
    variance = impurity(sample.under("squared_error"), rows)
    return FormulaStep.of("standard_deviation", _root, variance)


def _root(value: Fraction) -> SquareRoot:
    if value < 0:
        raise ArithmeticError("A step was quoted as a negative number, which has no root.")
    return SquareRoot(value)


def deviance(sample: Sample, rows: Rows) -> FormulaStep:
    """As in R's `tree`: the sum of squares, or -2 Σ n_k ln p_k."""
    if sample.table.task == "regression":
        return sum_of_squares(sample.under("squared_error"), rows)
    tally = summary(sample, rows).tally
    shares = [FormulaStep("share", Fraction(count, tally.weight)) for count in tally.sums if count]
    weight = tally.weight * sample.weight_unit
    entropy = FormulaStep.of("impurity", total, *_entropy_terms(shares, "e"))
    return FormulaStep.of("deviance", lambda value: 2 * weight * value, entropy)


def improve(sample: Sample, rows: Rows, children: Sequence[Rows]) -> FormulaStep:
    """rpart's number: ΔR · W(root); for regression, a share of the node's own sum of squares."""
    if sample.table.task == "classification":
        decrease = Division(sample, children).risk_decrease()
        return FormulaStep.of("improve", lambda gain: gain * sample.root_weight, decrease)
    sample = sample.under("squared_error")
    if not (own := sum_of_squares(sample, rows)).value:
        raise Uncheckable("The node's sum of squares is 0, so nothing is a share of it.")
    gained = Division(sample, children).measure("between_sum_of_squares")
    return FormulaStep.of("improve", truediv, gained, own)


_OF_CHILDREN = {
    "split_impurity": impurity,
    "split_sum_of_squares": sum_of_squares,
    "split_standard_deviation": standard_deviation,
    "split_deviance": deviance,
}
"""Each adds up a node's measure over the children."""
_WEIGHTED = ("split_impurity", "split_standard_deviation")
_REDUCTIONS = {
    "decrease": "split_impurity",
    "between_sum_of_squares": "split_sum_of_squares",
    "standard_deviation_reduction": "split_standard_deviation",
    "deviance_reduction": "split_deviance",
}
"""Each is the node's own measure minus this measure of the children."""
OF_A_SPLIT = dict.fromkeys(_OF_CHILDREN, -1) | dict.fromkeys([*_REDUCTIONS, "gain_ratio"], 1)
"""The quantities that rank splits: 1 if more is better, and -1 if less is."""


def _as_term(value: Any) -> Any:
    return RootSum.of(value) if isinstance(value, SquareRoot) else value


class Division:
    """The formulas of a split into any number of children. An empty child is left out."""

    def __init__(self, sample: Sample, children: Sequence[Rows]) -> None:
        self.sample = sample
        self.children = [rows for rows in children if len(rows)]
        if not self.children:
            raise Uncheckable("The node is empty, or none of its rows has the column.")
        self.rows: Rows = np.concatenate(self.children)
        """The rows that have the column [missing.present-only]."""
        whole = probability(sample, self.rows)
        self.weights = [
            FormulaStep("weight", probability(sample, rows) / whole) for rows in self.children
        ]

    def measure(self, kind: str) -> FormulaStep:
        """A quantity of `OF_A_SPLIT`."""
        if kind == "gain_ratio":
            return self._gain_ratio()
        if after := _REDUCTIONS.get(kind):
            parts = _OF_CHILDREN[after](self.sample, self.rows), self.measure(after)
            return FormulaStep.of(kind, lambda a, b: simplify(_as_term(a) - b), *parts)
        terms = [_OF_CHILDREN[kind](self.sample, rows) for rows in self.children]
        if kind in _WEIGHTED:
            pairs = zip(self.weights, terms, strict=True)
            terms = [FormulaStep.of("term", lambda w, r: w * _as_term(r), *pair) for pair in pairs]
        return FormulaStep.of(kind, total, *terms)

    def risk_decrease(self) -> FormulaStep:
        weight = FormulaStep("weight", probability(self.sample, self.rows))
        return FormulaStep.of("risk_decrease", mul, weight, self.measure("decrease"))

    def split_information(self) -> FormulaStep:
        terms = _entropy_terms(self.weights, self.sample.settings.log_base)
        return FormulaStep.of("split_information", total, *terms)

    def _gain_ratio(self) -> FormulaStep:
        if len(self.children) < 2:
            raise Uncheckable("The split information is 0, so there is no gain ratio.")
        return FormulaStep.of(
            "gain_ratio", divide, self.measure("decrease"), self.split_information()
        )

    def merit(self) -> Exact:
        """What the best split maximises: ΔR, or twoing's merit [split.optimal]."""
        sample = self.sample
        if len(self.children) == 2:
            return sample.merit(*map(sample.tally, self.children))
        if len(self.children) > 2 and not sample.criterion_class.merit_is_decrease:
            name = sample.criterion_class.name.capitalize()
            raise Uncheckable(f"{name} is defined for two children only.")
        return simplify(sample.risk(self.rows) - sum(map(sample.risk, self.children)))
