"""Quantities and statements about choosing a tree [claim.selection]."""

from fractions import Fraction

from refcart.cart.pruning.selection import Estimate, Selection
from refcart.errors import InputError
from refcart.exact import SquareRoot
from refcart.exact.roots import RootSum
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.pruning import on_scale, path_step
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.printed import read_number
from refcart.worked.results import NotInTree, Result, Uncheckable, statement


def estimates(context: ClaimContext) -> tuple[list[int], Selection]:
    """The leaves of each tree, the largest first, and their risks: as given, or worked out."""
    if context.claim.estimates is None:
        tree, selection = context.selection
        return [step.leaves for step in tree.path], selection
    trees = []
    for leaves, risk, *se in ([*map(read_number, row)] for row in context.need("estimates")):
        if leaves.denominator != 1:
            raise InputError("Each row of estimates starts with a whole number of leaves.")
        estimate = Estimate(risk, se[0] ** 2) if se else _binomial(risk, _rows(context))
        trees.append((int(leaves), estimate))
    if not trees:
        raise InputError("estimates needs a row [leaves, risk, SE] for each tree.")
    sizes, rows = zip(*sorted(trees, key=lambda tree: -tree[0]), strict=True)
    return list(sizes), Selection(rows, context.settings.se_rule, None)


def _rows(context: ClaimContext) -> Fraction:
    if (rows := read_number(context.need("rows"))) <= 0:
        raise InputError("rows must be above 0.")
    return rows


def _binomial(risk: Fraction, rows: Fraction) -> Estimate:
    if not 0 <= risk <= 1:
        raise InputError("errors must be from 0 to rows, and so a risk from 0 to 1.")
    return Estimate(risk, risk * (1 - risk) / rows)


def _own_estimate(context: ClaimContext) -> Estimate | None:
    """From the claim's `errors` among `rows`; or from its `estimates`, by default the least."""
    claim = context.claim
    if claim.estimates is not None:
        if claim.given().keys() & {"step", "scale", "errors"}:
            raise InputError("estimates go with leaves and rows, not with step, scale or errors.")
        sizes, selection = estimates(context)
        if claim.leaves is not None and claim.leaves not in sizes:
            raise NotInTree(f"No tree of the estimates has {claim.leaves} leaves.")
        return selection.rows[selection.best if claim.leaves is None else sizes.index(claim.leaves)]
    if claim.rows is None and claim.errors is None:
        return None
    if claim.given().keys() & {"step", "leaves", "scale"}:
        raise InputError("rows and errors stand alone, without step, leaves or scale.")
    return _binomial(read_number(context.need("errors")) / _rows(context), _rows(context))


def cv_risk(context: ClaimContext) -> FormulaStep:
    if own := _own_estimate(context):
        return FormulaStep("cv_risk", own.risk)
    tree, selection = context.selection
    risk = selection.rows[path_step(context, tree).index].risk
    return on_scale(context, FormulaStep("cv_risk", risk), tree)


def standard_error(context: ClaimContext) -> FormulaStep:
    if own := _own_estimate(context):
        if context.claim.rows is None:
            return FormulaStep("standard_error", own.se)

        def binomial(risk: Fraction) -> SquareRoot:
            return SquareRoot(abs(risk * (1 - risk)) / _rows(context))

        return FormulaStep("standard_error", own.se, [cv_risk(context)], binomial)
    tree, selection = context.selection
    factor = on_scale(context, FormulaStep("risk", Fraction(1)), tree).value
    if not isinstance(factor, Fraction):
        raise Uncheckable("The root's risk is irrational, and the SE over it has no exact form.")
    estimate = selection.rows[path_step(context, tree).index]
    return FormulaStep("standard_error", SquareRoot(estimate.se_squared * factor**2))


def se_limit(context: ClaimContext) -> FormulaStep:
    """The greatest risk that the k-SE rule allows, measured from the best tree by default."""
    if not context.claim.given().keys() & {"step", "leaves", "errors", "estimates"}:
        step = context.selection[1].best
        context = context.with_keys(step=step)
    k, parts = context.settings.se_rule, (cv_risk(context), standard_error(context))
    return FormulaStep.of("se_limit", lambda risk, se: RootSum.of(se) * k + risk, *parts)


def chosen_subtree(context: ClaimContext) -> Result:
    """The leaves of the tree that the k-SE rule chooses."""
    sizes, selection = estimates(context)
    chosen = sizes[selection.chosen]
    note = f"The least risk is at {sizes[selection.best]} leaves; se_rule is {selection.se_rule}."
    return statement(read_number(context.claim.printed) == chosen, str(chosen), note)
