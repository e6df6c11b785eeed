"""Quantities and statements about one node [claim.quantities]."""

from dataclasses import replace
from fractions import Fraction
from operator import mul

import numpy as np

from refcart.cart.criteria import ClassCriterion
from refcart.cart.sample import Sample
from refcart.cart.table import Rows
from refcart.cart.tree import Summary
from refcart.errors import InputError
from refcart.exact import SquareRoot
from refcart.worked.claims import formulas, matching
from refcart.worked.claims.scene import Scene
from refcart.worked.claims.steps import Step
from refcart.worked.claims_file import as_list
from refcart.worked.results import Result, Slip, ruled, worst
from refcart.worked.sources import place_of


def _node(scene: Scene) -> Summary:
    return formulas.summary(scene.sample, scene.rows)


def _class(scene: Scene, label: object = None) -> int:
    return place_of(scene.need("class") if label is None else label, scene.sample.table.targets[0])


def _plain(scene: Scene) -> Sample:
    """The sample under a criterion whose p(t) has the priors, and not the altered ones."""
    sample = scene.sample
    return sample.under("misclassification") if sample.table.task == "classification" else sample


def impurity(scene: Scene) -> Step:
    return formulas.impurity(scene.sample, scene.rows)


def rows(scene: Scene) -> Step:
    if not scene.has_table and scene.settings.task == "classification":
        return weight(scene)
    return Step("rows", Fraction(len(scene.rows)))


def weight(scene: Scene) -> Step:
    return Step("rows", Summary(scene.sample, scene.rows).weight)


def probability(scene: Scene) -> Step:
    return Step("weight", formulas.probability(_plain(scene), scene.rows))


def altered_probability(scene: Scene) -> Step:
    return Step("weight", formulas.probability(scene.sample.under("gini"), scene.rows))


def share(scene: Scene) -> Step:
    return Step("share", _node(scene).shares[_class(scene)])


def altered_share(scene: Scene) -> Step:
    return Step("share", formulas.altered_shares(_node(scene))[_class(scene)])


def joint_probability(scene: Scene) -> Step:
    return Step.of("joint_probability", mul, probability(scene), share(scene))


def expected_loss(scene: Scene) -> Step:
    sample = _plain(scene)
    assert isinstance(sample.criterion, ClassCriterion)
    tally = formulas.summary(sample, scene.rows).tally
    loss = sample.criterion.expected_losses(tally)[_class(scene)]
    return Step("expected_loss", Fraction(loss) / sample.criterion.mass(tally))


def mean(scene: Scene) -> Step:
    return Step("mean", formulas.summary(scene.sample.under("squared_error"), scene.rows).value)


def median(scene: Scene) -> Step:
    return Step("median", formulas.summary(scene.sample.under("absolute_error"), scene.rows).value)


def sum_of_squares(scene: Scene) -> Step:
    return formulas.sum_of_squares(scene.sample.under("squared_error"), scene.rows)


def standard_deviation(scene: Scene) -> Step:
    variance = formulas.impurity(scene.sample.under("squared_error"), scene.rows)
    return Step.of("standard_deviation", SquareRoot, variance)


def _class_counts(sample: Sample, rows: Rows) -> list[Fraction]:
    return [count * sample.weight_unit for count in sample.tally(rows).sums]


def counts(scene: Scene) -> Result:
    """Of the node; or of each child, where a split is named."""
    printed = as_list(scene.claim.printed)
    if scene.claim.split is None and not any(isinstance(each, list) for each in printed):
        return matching.numbers(scene, printed, _class_counts(scene.sample, scene.rows))
    if not all(isinstance(each, list) for each in printed):
        raise InputError("For a split, printed needs a list of counts for each child.")
    children = [_class_counts(scene.sample, rows) for rows in scene.children]

    def against(order: list[list[Fraction]]) -> Result:
        pairs = zip(printed, order, strict=False)
        status = worst(matching.numbers(scene, *pair).status for pair in pairs)
        exact = " and ".join(map(matching.listed, children))
        return Result(status=status if len(printed) == len(order) else "wrong", exact=exact)

    result = against(children)
    if not result.holds and against(children[::-1]).holds:
        return replace(result, slips=(Slip("sibling", "The children are the other way round."),))
    return result


def shares(scene: Scene) -> Result:
    return matching.numbers(scene, as_list(scene.claim.printed), _node(scene).shares)


def label(scene: Scene) -> Result:
    """Any class of least expected loss is right [node.label]."""
    node, levels = _node(scene), scene.sample.table.targets[0].levels
    assert isinstance(node.sample.criterion, ClassCriterion)
    losses = node.sample.criterion.expected_losses(node.tally)
    best = [k for k, loss in enumerate(losses) if loss == min(losses)]
    truth = " or ".join(str(levels[k]) for k in best)
    return ruled(_class(scene, str(scene.claim.printed)) in best, truth, _census(scene))


def rule(scene: Scene) -> Result:
    """That every row of the node has the printed class."""
    levels = scene.sample.table.targets[0].levels
    present = np.unique(scene.sample.y[_node(scene).rows]).tolist()
    truth = " and ".join(str(levels[k]) for k in present)
    return ruled(present == [_class(scene, str(scene.claim.printed))], truth, _census(scene))


def _census(scene: Scene) -> str:
    levels = scene.sample.table.targets[0].levels
    pairs = zip(levels, _class_counts(scene.sample, scene.rows), strict=True)
    return f"The node has {', '.join(f'{level}: {count}' for level, count in pairs)}."
