"""Quantities and statements about pruning [claim.pruning]."""

import re
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from operator import mul
from typing import Any

from refcart.cart.pruning import path as pruning
from refcart.cart.pruning.path import Shape, top_down
from refcart.cart.sample import Sample
from refcart.data.table import Rows
from refcart.errors import InputError, one_of
from refcart.exact import Exact, Number, brief_text, divide, simplify
from refcart.worked import results
from refcart.worked.claims import formulas
from refcart.worked.claims.context import ClaimContext
from refcart.worked.claims.steps import FormulaStep
from refcart.worked.claims_file import as_list
from refcart.worked.printed import plain_text, read_number
from refcart.worked.results import NotInTree, Result, Status, Uncheckable
from refcart.worked.risk_tree import RiskTree, least_risks, leaves_below

SCALES = ("per_row", "total", "relative")

_RANGE = re.compile(r"(?:(.+?) ?([<>]=?) ?)?(?:alpha|α|cp)(?: ?([<>]=?) ?(.+))?", re.I)
_INFINITE = ("inf", "infinity", "∞", "+∞")


def scaled(
    step: FormulaStep, scale: str | None, weight: Fraction | None, root: Exact
) -> FormulaStep:
    """A risk per row, converted to `scale` by the root's weight or risk [claim.scales]."""
    if one_of("scale", scale or "per_row", SCALES) == "per_row":
        return step
    if scale == "total":
        if weight is None:
            raise Uncheckable("The root's rows are not given, so there is no total.")
        return FormulaStep.of(f"total {step.kind}", lambda value: value * weight, step)
    if not root:
        raise Uncheckable("The whole is 0, so nothing is relative to it.")
    return FormulaStep.of(f"relative {step.kind}", divide, step, FormulaStep("risk", root))


def on_scale(context: ClaimContext, step: FormulaStep, tree: RiskTree | None = None) -> FormulaStep:
    """A risk in the claim's tree, or in `tree`, on the claim's scale."""
    tree = tree or context.tree
    return scaled(step, context.claim.scale, tree.weight, tree.risks[0])


def path_step(context: ClaimContext, tree: RiskTree) -> pruning.Step:
    """The T_k that `step` or `leaves` names."""
    claim, path = context.claim, tree.path
    if (claim.step is None) == (claim.leaves is None):
        raise InputError(f"{claim.quantity} needs either step or leaves, to name a tree.")
    for step in path:
        if claim.step == step.index or claim.leaves == step.leaves:
            return step
    leaves = ", ".join(str(step.leaves) for step in path)
    raise NotInTree(f"The path has steps 0 to {len(path) - 1}, with {leaves} leaves.")


def subtree(context: ClaimContext) -> Shape | None:
    """The tree that the claim is about; None for a whole tree that is given by totals."""
    claim, tree = context.claim, context.tree
    pruned = {tree.index_of(name) for name in claim.pruned or ()}
    if tree.branch_totals and not (pruned or claim.step or claim.leaves):
        return None
    if claim.step is not None or claim.leaves is not None:
        step = path_step(context, tree)
        pruned |= {t for t in range(len(tree.shape)) if not step.keeps_split(t)}
    return tree.subtree(pruned)


def _risk_of(tree: RiskTree, node: int) -> FormulaStep:
    sample = tree.sample
    if sample is None or not len(tree.rows[node]):
        return FormulaStep("risk", tree.risks[node])
    return _risk_of_rows(sample.pruning, tree.rows[node])


def _risk_of_rows(sample: Sample, rows: Rows) -> FormulaStep:
    weight = FormulaStep("weight", formulas.probability(sample, rows))
    return FormulaStep.of("risk", mul, weight, formulas.impurity(sample, rows))


def _branch(tree: RiskTree, shape: Shape | None, node: int) -> tuple[FormulaStep, int]:
    """The risk of the branch at `node`, and its number of leaves."""
    if shape is None:
        risk, leaves = tree.branch_totals.get(node, (tree.risks[node], 1))
        return FormulaStep("branch_risk", risk), leaves
    below = leaves_below(shape, node)
    risks = (_risk_of(tree, leaf) for leaf in below)
    return FormulaStep.of("branch_risk", formulas.total, *risks), len(below)


def _own_branch(context: ClaimContext) -> tuple[FormulaStep, int]:
    shape = subtree(context)
    if shape and context.node not in top_down(shape):
        raise NotInTree("The node has been pruned away by then.")
    return _branch(context.tree, shape, context.node)


def _strength(risk: FormulaStep, branch: FormulaStep, leaves: int) -> FormulaStep:
    return FormulaStep.of(
        "link_strength", lambda r, b: simplify((r - b) / (leaves - 1)), risk, branch
    )


def links(tree: RiskTree, shape: Shape | None) -> dict[int, FormulaStep]:
    """g(t) of each inner node of the subtree `shape`; or of the given branch totals, if None."""
    if shape is None and len(tree.branch_totals) != tree.branch_totals[0][1] - 1:
        raise Uncheckable("Some inner nodes are not given, and one of them may be the weakest.")
    inner = tree.branch_totals if shape is None else [t for t in top_down(shape) if shape[t]]
    # Without its rows, the tree gives each risk as one step, which is far quicker.
    tree = replace(tree, sample=None)
    return {t: _strength(_risk_of(tree, t), *_branch(tree, shape, t)) for t in inner}


def least(numbers: Mapping[int, Any]) -> list[int]:
    """The keys of those that have the least `value`."""
    value = min((number.value for number in numbers.values()), default=None)
    return [key for key, number in numbers.items() if number.value == value]


def risk(context: ClaimContext) -> FormulaStep:
    if context.in_tree:
        return on_scale(context, _risk_of(context.tree, context.node))
    sample = context.sample.pruning
    step = _risk_of_rows(sample, context.rows)
    return scaled(step, context.claim.scale, sample.root_weight, sample.risk(sample.rows))


def risk_decrease(context: ClaimContext) -> FormulaStep:
    sample, step = context.sample, context.division.risk_decrease()
    return scaled(step, context.claim.scale, sample.root_weight, sample.risk(sample.rows))


def branch_risk(context: ClaimContext) -> FormulaStep:
    return on_scale(context, _own_branch(context)[0])


def leaves(context: ClaimContext) -> FormulaStep:
    return FormulaStep("leaves", Fraction(_own_branch(context)[1]))


def link_strength(context: ClaimContext) -> FormulaStep:
    branch, count = _own_branch(context)
    if count == 1:
        raise NotInTree("The node is a leaf by then, and so has no g(t).")
    return on_scale(context, _strength(_risk_of(context.tree, context.node), branch, count))


def given_alpha(context: ClaimContext) -> Exact:
    """The claim's `alpha`, converted from its scale to risk per row."""
    text, tree = str(context.need("alpha")), context.tree
    alpha, scale = read_number(text), context.claim.scale
    if alpha < 0:
        raise InputError("alpha must be 0 or more.")
    one = on_scale(context, FormulaStep("risk", Fraction(1))).value
    return tree.risks[0] * alpha if scale == "relative" else alpha / one


def cost(context: ClaimContext) -> FormulaStep:
    branch, count = _own_branch(context)
    penalty = given_alpha(context) * count
    return on_scale(context, FormulaStep.of("cost", lambda r: formulas.total(r, penalty), branch))


def _alpha(context: ClaimContext) -> FormulaStep:
    tree = context.tree
    if tree.branch_totals and context.claim.step == 1:
        weakest = min(links(tree, None).values(), key=lambda link: link.value)
        if weakest.value > 0:
            return weakest
    step = path_step(context, tree)
    if not step.index:
        return FormulaStep("link_strength", step.alpha)
    link = min(tree.path[step.index - 1].links, key=lambda link: link.strength)
    branch = FormulaStep("branch_risk", link.branch_risk)
    return _strength(_risk_of(tree, link.node), branch, link.leaves)


def alpha(context: ClaimContext) -> FormulaStep:
    return on_scale(context, _alpha(context))


def cp(context: ClaimContext) -> FormulaStep:
    return scaled(_alpha(context), "relative", None, context.tree.risks[0])


def weakest_link(context: ClaimContext) -> Result:
    tree = context.tree
    strengths = links(tree, subtree(context))
    if not strengths:
        raise NotInTree("The tree is the root alone by then.")
    weakest = least(strengths)
    named = {tree.index_of(name) for name in as_list(context.claim.printed)}
    notes = [f"The least g(t) is {brief_text(strengths[weakest[0]].value)}."]
    if named < set(weakest):
        notes.append("Links that tie are pruned together.")
    truth = ", ".join(tree.names[t] for t in weakest)
    return results.statement(bool(named) and named <= set(weakest), truth, *notes)


def _scaled_alphas(context: ClaimContext) -> list[Number]:
    return [on_scale(context, FormulaStep("alpha", step.alpha)).value for step in context.tree.path]


def alphas(context: ClaimContext) -> Result:
    """The path's α in order. 0 may be left out, and pruning ties one by one repeats an α."""
    tree, values = context.tree, _scaled_alphas(context)
    sizes = [len(leaves_below(tree.shape, 0)) + 1, *(step.leaves for step in tree.path)]
    # For each (step, times it has been printed): the best status of a way to get there.
    states: dict[tuple[int, int], Status] = {(0, 0): "exact"}
    for text in as_list(context.claim.printed):
        context.readings(text)  # Refuses a text that is no number, even after a mismatch.
        before, states = states, {}
        for (k, times), so_far in before.items():
            for state in ((k, times + 1), (k + 1, 1)):
                j = state[0]
                if j < len(values) and state[1] <= sizes[j] - sizes[j + 1]:
                    status = results.worst([so_far, context.compare(text, values[j]).status])
                    if results.STATUSES.index(status) < results.STATUSES.index(
                        states.get(state, "wrong")
                    ):
                        states[state] = status
    ends = [status for (k, times), status in states.items() if k == len(values) - 1 and times]
    status = min(ends, key=results.STATUSES.index, default="wrong")
    if ends and len(as_list(context.claim.printed)) > len(values):
        context.notes.append("An α repeats because links that tie were pruned one at a time.")
    return Result(status=status, exact=results.list_text(values))


def alpha_range(context: ClaimContext) -> Result:
    """At either end two trees cost the same, so < and <= are both right."""
    k, values = path_step(context, context.tree).index, _scaled_alphas(context)
    found = _RANGE.fullmatch(plain_text(str(context.claim.printed)))
    if not found or not (found[1] or found[4]):
        raise InputError("printed must be a range, such as '1/8 <= alpha < 1/4' or 'alpha >= 1/4'.")
    ends = [(found[1], found[2][0] == "<")] if found[1] else []
    ends += [(found[4], found[3][0] == ">")] if found[4] else []
    lows = [text for text, is_low in ends if is_low]
    highs = [text for text, is_low in ends if not is_low and text.lower() not in _INFINITE]
    low, *high = values[k : k + 2]
    truth = f"{brief_text(low)} <= alpha" + "".join(f" < {brief_text(end)}" for end in high)
    checks = [
        context.compare_list(lows or ["0"], [low]),
        context.compare_list(highs, high),
    ]
    return Result(status=results.worst(check.status for check in checks), exact=truth)


def best_subtree(context: ClaimContext) -> Result:
    """The leaves of a subtree that minimises R_α. It need not be the smallest."""
    tree, price = context.tree, given_alpha(context)
    smallest = tree.path.at(price)
    best = smallest.risk + price * smallest.leaves
    printed = read_number(context.claim.printed)
    if printed == smallest.leaves:
        return results.statement(True, str(smallest.leaves))
    risks = enumerate(least_risks(tree.shape, tree.risks), 1)
    tied = any(size == printed and risk + price * size == best for size, risk in risks)
    notes = ["It costs as little, but T(α) is the smallest such subtree."] if tied else []
    return results.statement(tied, str(smallest.leaves), *notes)
