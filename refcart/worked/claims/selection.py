"""Quantities and statements about choosing a tree [claim.selection]."""

from fractions import Fraction

from refcart.cart.losses import LossSums
from refcart.cart.selection import Estimate, Selection
from refcart.errors import InputError
from refcart.exact import SquareRoot
from refcart.worked.claims.pruning import on_scale, path_step
from refcart.worked.claims.scene import Scene
from refcart.worked.claims.steps import Step
from refcart.worked.printed import read_number
from refcart.worked.results import Result, ruled
from refcart.worked.sources import Uncheckable


def _counted(scene: Scene) -> tuple[Estimate, Fraction] | None:
    """The estimate from the claim's own `errors` among `rows`, and those rows."""
    claim = scene.claim
    if claim.rows is None and claim.errors is None:
        return None
    if claim.given().keys() & {"step", "leaves", "scale"}:
        raise InputError("rows and errors stand alone, without step, leaves or scale.")
    rows, errors = read_number(scene.need("rows")), read_number(scene.need("errors"))
    if not rows or not 0 <= errors <= rows:
        raise InputError("errors must be from 0 to rows, and rows above 0.")
    return Estimate.of(LossSums(errors, errors), rows), rows


def cv_risk(scene: Scene) -> Step:
    if counted := _counted(scene):
        return Step("cv_risk", counted[0].risk)
    tree, selection = scene.selection
    risk = selection.rows[path_step(scene, tree).index].risk
    return on_scale(scene, Step("cv_risk", risk), tree)


def standard_error(scene: Scene) -> Step:
    if counted := _counted(scene):
        estimate, rows = counted

        def binomial(risk: Fraction) -> SquareRoot:
            return SquareRoot(abs(risk * (1 - risk)) / rows)

        return Step("standard_error", estimate.se, [cv_risk(scene)], binomial)
    tree, selection = scene.selection
    factor = on_scale(scene, Step("risk", Fraction(1)), tree).value
    if not isinstance(factor, Fraction):
        raise Uncheckable("The root's risk is irrational, and the SE over it has no exact form.")
    estimate = selection.rows[path_step(scene, tree).index]
    return Step("standard_error", SquareRoot(estimate.se_squared * factor**2))


def chosen_subtree(scene: Scene) -> Result:
    """The leaves of the tree that the k-SE rule chooses."""
    if scene.claim.estimates is None:
        tree, selection = scene.selection
        sizes = [step.leaves for step in tree.path]
    else:
        table = sorted(scene.claim.estimates, key=lambda row: -row[0])
        if not table:
            raise InputError("estimates needs a row [leaves, risk, SE] for each tree.")
        rows = tuple(Estimate(read_number(risk), read_number(se) ** 2) for _, risk, se in table)
        selection, sizes = Selection(rows, scene.settings.se_rule, None), [row[0] for row in table]
    chosen = sizes[selection.chosen]
    note = f"The least risk is at {sizes[selection.best]} leaves; se_rule is {selection.se_rule}."
    return ruled(read_number(scene.claim.printed) == chosen, str(chosen), note)
