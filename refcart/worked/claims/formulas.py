"""The numbers of a node and of a split. Values come from refcart.cart; the steps are a book's."""

from collections.abc import Sequence
from fractions import Fraction
from operator import mul, sub
from typing import Any

import numpy as np

from refcart.cart.criteria import ClassCriterion
from refcart.cart.sample import Sample
from refcart.cart.table import Rows
from refcart.cart.tree import Summary
from refcart.exact import Exact, LogBase, divide, log, simplify
from refcart.worked.claims.steps import Step
from refcart.worked.sources import Uncheckable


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


def impurity(sample: Sample, rows: Rows) -> Step:
    node, name = summary(sample, rows), sample.criterion.name
    value = simplify(node.impurity)
    if name == "squared_error":
        return Step("impurity", value, [sum_of_squares(sample, rows)], lambda s: s / node.weight)
    if name not in ("gini", "entropy"):
        return Step("impurity", value)
    shares = [Step("share", share) for share in altered_shares(node) if share]
    if name == "entropy":
        return Step("impurity", value, _entropy_terms(shares, sample.settings.log_base), total)
    squares = [Step.of("term", mul, share, share) for share in shares]
    return Step("impurity", value, squares, lambda *terms: 1 - sum(terms))


def _entropy_terms(shares: Sequence[Step], base: LogBase) -> list[Step]:
    def surprise(share: Fraction) -> Exact:
        return -log(share, base) if share > 0 else Fraction(0)

    return [Step.of("term", mul, share, Step.of("log", surprise, share)) for share in shares]


def sum_of_squares(sample: Sample, rows: Rows) -> Step:
    """About a rounded mean m it is greater, by W(t) (m - mean)²."""
    node = summary(sample, rows)
    least = node.impurity * node.weight
    mean = Step("mean", node.value)
    return Step.of("sum_of_squares", lambda m: least + node.weight * (m - node.value) ** 2, mean)


class Division:
    """A node's children. One that is empty has weight 0, and so no part in any formula."""

    def __init__(self, sample: Sample, children: Sequence[Rows]) -> None:
        self.sample = sample
        self.children = [rows for rows in children if len(rows)]
        if not self.children:
            raise Uncheckable("The node is empty, or none of its rows has the column.")
        self.rows: Rows = np.concatenate(self.children)
        """The rows that have the column [missing.present-only]."""
        whole = probability(sample, self.rows)
        self.weights = [Step("weight", probability(sample, rows) / whole) for rows in self.children]

    def impurities(self) -> list[Step]:
        return [impurity(self.sample, rows) for rows in self.children]

    def split_impurity(self) -> Step:
        pairs = zip(self.weights, self.impurities(), strict=True)
        return Step.of("split_impurity", total, *(Step.of("term", mul, *pair) for pair in pairs))

    def decrease(self) -> Step:
        parent = impurity(self.sample, self.rows)
        return Step.of("decrease", lambda r, s: simplify(r - s), parent, self.split_impurity())

    def risk_decrease(self) -> Step:
        weight = Step("weight", probability(self.sample, self.rows))
        return Step.of("risk_decrease", mul, weight, self.decrease())

    def split_information(self) -> Step:
        terms = _entropy_terms(self.weights, self.sample.settings.log_base)
        return Step.of("split_information", total, *terms)

    def gain_ratio(self) -> Step:
        if len(self.children) < 2:
            raise Uncheckable("The split information is 0, so there is no gain ratio.")
        return Step.of("gain_ratio", divide, self.decrease(), self.split_information())

    def split_sum_of_squares(self) -> Step:
        parts = (sum_of_squares(self.sample, rows) for rows in self.children)
        return Step.of("split_sum_of_squares", total, *parts)

    def between_sum_of_squares(self) -> Step:
        whole = sum_of_squares(self.sample, self.rows)
        return Step.of("between_sum_of_squares", sub, whole, self.split_sum_of_squares())

    def merit(self) -> Exact:
        """What the best split maximises: ΔR, or twoing's merit [split.optimal]."""
        sample = self.sample
        if len(self.children) == 2:
            return sample.merit(*map(sample.tally, self.children))
        if len(self.children) > 2 and sample.criterion.name == "twoing":
            raise Uncheckable("Twoing is defined for two children only.")
        return simplify(sample.risk(self.rows) - sum(map(sample.risk, self.children)))
