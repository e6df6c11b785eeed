"""Every quantity that a claim can name [claim.quantities]."""

from collections.abc import Callable
from typing import NamedTuple

from refcart.cart.sample import Sample
from refcart.cart.settings import criterion_named
from refcart.data.table import Rows, Task
from refcart.errors import InputError, unknown_name
from refcart.worked.claims import arithmetic, formulas, models, nodes, pruning, selection, splits
from refcart.worked.claims.context import ClaimContext, FileContext
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.claims.synonyms import SYNONYMS, in_our_words
from refcart.worked.claims_file import Claim
from refcart.worked.results import Result


class Quantity(NamedTuple):
    work: Callable[[ClaimContext], FormulaStep | Result]
    """Gives the exact number; or, for a statement or a list, judges it."""
    keys: tuple[str, ...]
    task: Task | None = None
    criterion: str | None = None


def _of_node(formula: Callable[[Sample, Rows], FormulaStep]) -> Callable[..., FormulaStep]:
    return lambda context: formula(context.sample, context.rows)


def _of_split(context: ClaimContext) -> FormulaStep:
    return context.division.measure(context.claim.quantity)


def _arithmetic(context: ClaimContext) -> FormulaStep:
    return FormulaStep("arithmetic", arithmetic.evaluate(context.need("expression")))


_WHICH_NODE = ("where", "node", "row", "at_depth")
_NODE = (*_WHICH_NODE, "counts", "sizes", "values")
_CLASS = (*_NODE, "class")
_SPLIT = (*_NODE, "split")
_CHOICE = (*_NODE, "among", "by")
_STEP = ("step", "leaves", "scale")
_BRANCH = (*_WHICH_NODE, *_STEP, "pruned")
_HELD_OUT = (*_STEP, "rows", "errors", "estimates")
_SUBTREE = ("step", "leaves", "pruned")
_LEAVES = (*_SPLIT, *_SUBTREE)
_SURROGATE = (*_WHICH_NODE, "split", "surrogate")
_CLASSES: Task = "classification"
_NUMBERS: Task = "regression"
_SQUARES = (_NUMBERS, "squared_error")

QUANTITIES = {
    "impurity": Quantity(_of_node(formulas.impurity), _NODE),
    "rows": Quantity(nodes.rows, _NODE),
    "weight": Quantity(nodes.weight, _NODE),
    "probability": Quantity(nodes.probability, _NODE),
    "share": Quantity(nodes.share, _CLASS, _CLASSES),
    "joint_probability": Quantity(nodes.joint_probability, _CLASS, _CLASSES),
    "altered_probability": Quantity(nodes.altered_probability, _NODE, _CLASSES),
    "altered_share": Quantity(nodes.altered_share, _CLASS, _CLASSES),
    "expected_loss": Quantity(nodes.expected_loss, _CLASS, _CLASSES),
    "mean": Quantity(nodes.mean, _NODE, _NUMBERS),
    "median": Quantity(nodes.median, _NODE, _NUMBERS),
    "sum_of_squares": Quantity(nodes.sum_of_squares, _NODE, _NUMBERS),
    "standard_deviation": Quantity(_of_node(formulas.standard_deviation), _NODE, _NUMBERS),
    "coefficient_of_variation": Quantity(nodes.coefficient_of_variation, _NODE, _NUMBERS),
    "deviance": Quantity(_of_node(formulas.deviance), _NODE),
    "counts": Quantity(nodes.counts, _SPLIT, _CLASSES),
    "shares": Quantity(nodes.shares, _NODE, _CLASSES),
    "label": Quantity(nodes.label, _NODE, _CLASSES),
    "rule": Quantity(nodes.rule, _NODE, _CLASSES),
    "split_impurity": Quantity(_of_split, _SPLIT),
    "decrease": Quantity(_of_split, _SPLIT),
    "risk_decrease": Quantity(pruning.risk_decrease, (*_SPLIT, "scale")),
    "split_information": Quantity(lambda context: context.division.split_information(), _SPLIT),
    "gain_ratio": Quantity(_of_split, _SPLIT, _CLASSES, "entropy"),
    "twoing": Quantity(splits.twoing, _SPLIT, _CLASSES),
    "split_sum_of_squares": Quantity(_of_split, _SPLIT, *_SQUARES),
    "between_sum_of_squares": Quantity(_of_split, _SPLIT, *_SQUARES),
    "split_standard_deviation": Quantity(_of_split, _SPLIT, *_SQUARES),
    "standard_deviation_reduction": Quantity(_of_split, _SPLIT, *_SQUARES),
    "split_deviance": Quantity(_of_split, _SPLIT),
    "deviance_reduction": Quantity(_of_split, _SPLIT),
    "improve": Quantity(splits.improve, _SPLIT),
    "agreement": Quantity(models.agreement, _SURROGATE),
    "adjusted_agreement": Quantity(models.adjusted_agreement, _SURROGATE),
    "candidates": Quantity(splits.candidate_count, (*_WHICH_NODE, "column")),
    "threshold": Quantity(splits.threshold, (*_WHICH_NODE, "column")),
    "best_split": Quantity(splits.best_split, _CHOICE),
    "tied_splits": Quantity(splits.tied_splits, _CHOICE),
    "best_column": Quantity(splits.best_column, _CHOICE),
    "risk": Quantity(pruning.risk, (*_NODE, "scale")),
    "branch_risk": Quantity(pruning.branch_risk, _BRANCH),
    "leaves": Quantity(pruning.leaves, (*_WHICH_NODE, "step", "pruned")),
    "link_strength": Quantity(pruning.link_strength, _BRANCH),
    "cost": Quantity(pruning.cost, (*_BRANCH, "alpha")),
    "alpha": Quantity(pruning.alpha, _STEP),
    "cp": Quantity(pruning.cp, ("step", "leaves")),
    "alphas": Quantity(pruning.alphas, ("scale",)),
    "alpha_range": Quantity(pruning.alpha_range, _STEP),
    "weakest_link": Quantity(pruning.weakest_link, ("step", "leaves", "pruned")),
    "best_subtree": Quantity(pruning.best_subtree, ("alpha", "scale")),
    "depth": Quantity(models.depth, ("where", "node", *_SUBTREE)),
    "prediction": Quantity(models.prediction, ("row", "class", *_SUBTREE)),
    "accuracy": Quantity(models.accuracy, _LEAVES, _CLASSES),
    "error_rate": Quantity(models.error_rate, _LEAVES, _CLASSES),
    "residual_deviance": Quantity(models.residual_deviance, _LEAVES),
    "residual_mean_deviance": Quantity(models.residual_mean_deviance, _LEAVES),
    "importance": Quantity(models.importance, ("column", "by", "scale", *_SUBTREE)),
    "cv_risk": Quantity(selection.cv_risk, _HELD_OUT),
    "standard_error": Quantity(selection.standard_error, _HELD_OUT),
    "se_limit": Quantity(selection.se_limit, _HELD_OUT),
    "chosen_subtree": Quantity(selection.chosen_subtree, ("estimates", "rows")),
    "arithmetic": Quantity(_arithmetic, ("expression",)),
}


def context_of(shared: FileContext, claim: Claim) -> ClaimContext:
    """The claim's context. A key that its quantity would ignore is refused, as a mistake."""
    claim = in_our_words(claim)
    if (name := claim.quantity) not in QUANTITIES:
        raise unknown_name("quantity", name, [*QUANTITIES, *SYNONYMS])
    quantity = QUANTITIES[name]
    for key in sorted(claim.given().keys() - {"versus", *quantity.keys}):
        hint = " For the children's weighted impurity, use split_impurity."
        raise InputError(
            f"{name} does not take {key}; it takes {', '.join(quantity.keys)}."
            + (hint if (name, key) == ("impurity", "split") else "")
        )
    own = criterion_named(claim.settings.get("criterion", "squared_error"))
    if quantity.task == _NUMBERS and quantity.criterion not in (None, own):
        raise InputError(f"{name} is by {quantity.criterion}, and takes no other criterion.")
    return ClaimContext(shared, claim, quantity.task, quantity.criterion)


def work(context: ClaimContext) -> FormulaStep | Result:
    return QUANTITIES[context.claim.quantity].work(context)
