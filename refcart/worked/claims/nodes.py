"""Quantities and statements about one node [claim.quantities]."""

from dataclasses import replace
from fractions import Fraction
from operator import mul

from refcart.cart.criteria.base import ClassCriterion
from refcart.cart.sample import Sample
from refcart.cart.tree import Summary
from refcart.data.table import Rows
from refcart.errors import InputError
from refcart.exact.roots import RootSum
from refcart.worked.claims import formulas
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.claims_file import as_list
from refcart.worked.results import Result, Slip, Uncheckable, list_text, statement, worst


def _node(context: ClaimContext, criterion: str | None = None) -> Summary:
    sample = context.sample.under(criterion) if criterion else context.sample
    return formulas.summary(sample, context.rows)


def _class(context: ClaimContext) -> int:
    return context.sample.table.targets[0].known_index(context.need("class"))


def _with_priors(context: ClaimContext) -> Sample:
    """The sample under a criterion whose p(t) has the priors, and not the altered ones."""
    sample = context.sample
    return sample.under("misclassification") if sample.table.task == "classification" else sample


def rows(context: ClaimContext) -> FormulaStep:
    if not context.has_table and context.settings.task == "classification":
        return weight(context)
    return FormulaStep("rows", Fraction(len(context.rows)))


def weight(context: ClaimContext) -> FormulaStep:
    return FormulaStep("rows", Summary(context.sample, context.rows).weight)


def probability(context: ClaimContext) -> FormulaStep:
    return FormulaStep("weight", formulas.probability(_with_priors(context), context.rows))


def altered_probability(context: ClaimContext) -> FormulaStep:
    return FormulaStep("weight", formulas.probability(context.sample.under("gini"), context.rows))


def share(context: ClaimContext) -> FormulaStep:
    return FormulaStep("share", _node(context).shares[_class(context)])


def altered_share(context: ClaimContext) -> FormulaStep:
    return FormulaStep("share", formulas.altered_shares(_node(context))[_class(context)])


def joint_probability(context: ClaimContext) -> FormulaStep:
    return FormulaStep.of("joint_probability", mul, probability(context), share(context))


def expected_loss(context: ClaimContext) -> FormulaStep:
    sample = _with_priors(context)
    assert isinstance(sample.criterion, ClassCriterion)
    tally = formulas.summary(sample, context.rows).tally
    loss = sample.criterion.expected_losses(tally)[_class(context)]
    return FormulaStep("expected_loss", Fraction(loss) / sample.criterion.mass(tally))


def mean(context: ClaimContext) -> FormulaStep:
    return FormulaStep("mean", _node(context, "squared_error").value)


def median(context: ClaimContext) -> FormulaStep:
    return FormulaStep("median", _node(context, "absolute_error").value)


def sum_of_squares(context: ClaimContext) -> FormulaStep:
    return formulas.sum_of_squares(context.sample.under("squared_error"), context.rows)


def coefficient_of_variation(context: ClaimContext) -> FormulaStep:
    if not (centre := mean(context)).value:
        raise Uncheckable("The mean is 0, so there is no coefficient of variation.")
    spread = formulas.standard_deviation(context.sample, context.rows)
    return FormulaStep.of(
        "coefficient_of_variation", lambda s, m: RootSum.of(s) / m, spread, centre
    )


def class_counts(sample: Sample, rows: Rows) -> list[Fraction]:
    return sample.class_weights(sample.tally(rows))


def counts(context: ClaimContext) -> Result:
    """The class counts of the node; or of each child, if a split is named."""
    printed = as_list(context.claim.printed)
    if context.claim.split is None and not any(isinstance(each, list) for each in printed):
        return context.compare_list(printed, class_counts(context.sample, context.rows))
    if not all(isinstance(each, list) for each in printed):
        raise InputError("For a split, printed needs a list of counts for each child.")
    children = [class_counts(context.sample, rows) for rows in context.children]

    def against(order: list[list[Fraction]]) -> Result:
        pairs = zip(printed, order, strict=False)
        status = worst(context.compare_list(*pair).status for pair in pairs)
        exact = " and ".join(map(list_text, children))
        return Result(status=status if len(printed) == len(order) else "wrong", exact=exact)

    result = against(children)
    if not result.holds and against(children[::-1]).holds:
        return replace(result, slips=(Slip("sibling", "The children are the other way round."),))
    return result


def shares(context: ClaimContext) -> Result:
    return context.compare_list(as_list(context.claim.printed), _node(context).shares)


def label(context: ClaimContext) -> Result:
    """Any class of least expected loss is right [node.label]."""
    node, target = _node(context), context.sample.table.targets[0]
    assert isinstance(node.sample.criterion, ClassCriterion)
    losses = node.sample.criterion.expected_losses(node.tally)
    best = [k for k, loss in enumerate(losses) if loss == min(losses)]
    holds = target.known_index(str(context.claim.printed)) in best
    return statement(holds, " or ".join(str(target.levels[k]) for k in best), _counts_note(context))


def rule(context: ClaimContext) -> Result:
    """The statement that every row of the node has the printed class."""
    target = context.sample.table.targets[0]
    present = [k for k, weight in enumerate(_node(context).tally.sums) if weight]
    truth = " and ".join(str(target.levels[k]) for k in present)
    holds = present == [target.known_index(str(context.claim.printed))]
    return statement(holds, truth, _counts_note(context))


def _counts_note(context: ClaimContext) -> str:
    levels = context.sample.table.targets[0].levels
    pairs = zip(levels, class_counts(context.sample, context.rows), strict=True)
    return f"The node has {', '.join(f'{level}: {count}' for level, count in pairs)}."
