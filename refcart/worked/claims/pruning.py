"""Quantities and statements about pruning [claim.pruning]."""

import re
from dataclasses import replace
from fractions import Fraction
from operator import mul

from refcart.cart import pruning
from refcart.cart.pruning import Shape, top_down
from refcart.cart.sample import Sample
from refcart.cart.table import Rows
from refcart.errors import InputError, unknown_name
from refcart.exact import Exact, Number, brief_text, divide, simplify
from refcart.worked.claims import formulas, matching
from refcart.worked.claims.scene import Scene
from refcart.worked.claims.steps import Step
from refcart.worked.claims.trees import Exercise, leaves_below
from refcart.worked.claims_file import as_list
from refcart.worked.printed import plain_text, read_number
from refcart.worked.results import STATUSES, Result, Status, ruled, worst
from refcart.worked.sources import Absent, Uncheckable
from refcart.worked.subtrees import least_risks

SCALES = ("per_row", "total", "relative")

_RANGE = re.compile(r"(?:(.+?) ?([<>]=?) ?)?(?:alpha|α|cp)(?: ?([<>]=?) ?(.+))?", re.I)
_INFINITE = ("inf", "infinity", "∞", "+∞")


def scaled(scene: Scene, step: Step, weight: Fraction | None, root: Exact) -> Step:
    """A risk on the claim's scale [claim.scales]."""
    scale = scene.claim.scale or "per_row"
    if scale not in SCALES:
        raise unknown_name("scale", scale, SCALES)
    if scale == "per_row":
        return step
    if scale == "total":
        if weight is None:
            raise Uncheckable("The root's rows are not given, so there is no total.")
        return Step.of(f"total {step.kind}", lambda value: value * weight, step)
    if not root:
        raise Uncheckable("The root's risk is 0, so nothing is relative to it.")
    return Step.of(f"relative {step.kind}", divide, step, Step("risk", root))


def on_scale(scene: Scene, step: Step, tree: Exercise | None = None) -> Step:
    tree = tree or scene.tree
    return scaled(scene, step, tree.weight, tree.risks[0])


def path_step(scene: Scene, tree: Exercise) -> pruning.Step:
    """The T_k that `step` or `leaves` names."""
    claim, path = scene.claim, tree.path
    if (claim.step is None) == (claim.leaves is None):
        raise InputError(f"{claim.quantity} needs either step or leaves, to name a tree.")
    for step in path:
        if claim.step == step.index or claim.leaves == step.leaves:
            return step
    leaves = ", ".join(str(step.leaves) for step in path)
    raise Absent(f"The path has steps 0 to {len(path) - 1}, with {leaves} leaves.")


def _subtree(scene: Scene) -> Shape | None:
    """The tree that the claim is about; None for a whole tree that is given by totals."""
    claim, tree = scene.claim, scene.tree
    pruned = {tree.place_of(name) for name in claim.pruned or ()}
    if tree.summaries and not (pruned or claim.step or claim.leaves):
        return None
    if claim.step is not None or claim.leaves is not None:
        step = path_step(scene, tree)
        pruned |= {t for t in range(len(tree.shape)) if not step.keeps_split(t)}
    return tree.subtree(pruned)


def _risk_of(tree: Exercise, node: int) -> Step:
    sample = tree.sample
    if sample is None or not len(tree.rows[node]):
        return Step("risk", tree.risks[node])
    return _risk_of_rows(sample.pruning, tree.rows[node])


def _risk_of_rows(sample: Sample, rows: Rows) -> Step:
    weight = Step("weight", formulas.probability(sample, rows))
    return Step.of("risk", mul, weight, formulas.impurity(sample, rows))


def _branch(tree: Exercise, shape: Shape | None, node: int) -> tuple[Step, int]:
    if shape is None:
        risk, leaves = tree.summaries.get(node, (tree.risks[node], 1))
        return Step("branch_risk", risk), leaves
    below = leaves_below(shape, node)
    risks = (_risk_of(tree, leaf) for leaf in below)
    return Step.of("branch_risk", formulas.total, *risks), len(below)


def _own_branch(scene: Scene) -> tuple[Step, int]:
    shape = _subtree(scene)
    if shape and scene.node not in top_down(shape):
        raise Absent("The node has been pruned away by then.")
    return _branch(scene.tree, shape, scene.node)


def _strength(risk: Step, branch: Step, leaves: int) -> Step:
    return Step.of("link_strength", lambda r, b: simplify((r - b) / (leaves - 1)), risk, branch)


def _links(tree: Exercise, shape: Shape | None) -> dict[int, Step]:
    if shape is None and len(tree.summaries) != tree.summaries[0][1] - 1:
        raise Uncheckable("Some inner nodes are not given, and one of them may be the weakest.")
    inner = tree.summaries if shape is None else [t for t in top_down(shape) if shape[t]]
    # Without its rows, the tree gives each risk as one step, which is far quicker.
    tree = replace(tree, sample=None)
    return {t: _strength(_risk_of(tree, t), *_branch(tree, shape, t)) for t in inner}


def risk(scene: Scene) -> Step:
    if scene.in_tree:
        return on_scale(scene, _risk_of(scene.tree, scene.node))
    sample = scene.sample.pruning
    return _on_scale_of(scene, sample, _risk_of_rows(sample, scene.rows))


def risk_decrease(scene: Scene) -> Step:
    return _on_scale_of(scene, scene.sample, scene.division.risk_decrease())


def _on_scale_of(scene: Scene, sample: Sample, step: Step) -> Step:
    return scaled(scene, step, sample.total_weight * sample.weight_unit, sample.risk(sample.rows))


def branch_risk(scene: Scene) -> Step:
    return on_scale(scene, _own_branch(scene)[0])


def leaves(scene: Scene) -> Step:
    return Step("leaves", Fraction(_own_branch(scene)[1]))


def link_strength(scene: Scene) -> Step:
    branch, count = _own_branch(scene)
    if count == 1:
        raise Absent("The node is a leaf by then, and so has no g(t).")
    return on_scale(scene, _strength(_risk_of(scene.tree, scene.node), branch, count))


def _given_alpha(scene: Scene) -> Exact:
    """The claim's `alpha`, brought from its scale to risk per row."""
    text, tree = str(scene.need("alpha")), scene.tree
    alpha, scale = read_number(text), scene.claim.scale
    if alpha < 0:
        raise InputError("alpha must be 0 or more.")
    one = on_scale(scene, Step("risk", Fraction(1))).value
    return tree.risks[0] * alpha if scale == "relative" else alpha / one


def cost(scene: Scene) -> Step:
    branch, count = _own_branch(scene)
    penalty = _given_alpha(scene) * count
    return on_scale(scene, Step.of("cost", lambda r: formulas.total(r, penalty), branch))


def alpha(scene: Scene) -> Step:
    tree = scene.tree
    if tree.summaries and scene.claim.step == 1:
        weakest = min(_links(tree, None).values(), key=lambda link: link.value)
        if weakest.value > 0:
            return on_scale(scene, weakest)
    step = path_step(scene, tree)
    if not step.index:
        return on_scale(scene, Step("link_strength", step.alpha))
    link = min(tree.path[step.index - 1].links, key=lambda link: link.strength)
    parts = _risk_of(tree, link.node), Step("branch_risk", link.branch_risk)
    return on_scale(scene, _strength(*parts, link.leaves))


def cp(scene: Scene) -> Step:
    relative = scene.but(scale="relative")
    try:
        return alpha(relative)
    finally:
        scene.ties = relative.ties


def weakest_link(scene: Scene) -> Result:
    tree = scene.tree
    links = _links(tree, _subtree(scene))
    if not links:
        raise Absent("The tree is the root alone by then.")
    least = min(link.value for link in links.values())
    weakest = [t for t, link in links.items() if link.value == least]
    named = {tree.place_of(name) for name in as_list(scene.claim.printed)}
    notes = [f"The least g(t) is {brief_text(least)}."]
    if named < set(weakest):
        notes.append("Links that tie are pruned together.")
    truth = ", ".join(tree.names[t] for t in weakest)
    return ruled(bool(named) and named <= set(weakest), truth, *notes)


def _scaled_alphas(scene: Scene) -> list[Number]:
    return [on_scale(scene, Step("alpha", step.alpha)).value for step in scene.tree.path]


def alphas(scene: Scene) -> Result:
    """The path's α in order. 0 may be left out, and pruning ties one by one repeats an α."""
    tree, values = scene.tree, _scaled_alphas(scene)
    sizes = [len(leaves_below(tree.shape, 0)) + 1, *(step.leaves for step in tree.path)]
    # For each (step, times it has been printed): the best status of a way to get there.
    states: dict[tuple[int, int], Status] = {(0, 0): "exact"}
    for text in as_list(scene.claim.printed):
        scene.readings(text)
        before, states = states, {}
        for (k, times), so_far in before.items():
            for state in ((k, times + 1), (k + 1, 1)):
                j = state[0]
                if j < len(values) and state[1] <= sizes[j] - sizes[j + 1]:
                    status = worst([so_far, matching.number(scene, text, values[j]).status])
                    if STATUSES.index(status) < STATUSES.index(states.get(state, "wrong")):
                        states[state] = status
    ends = [status for (k, times), status in states.items() if k == len(values) - 1 and times]
    result = Result(status=min(ends, key=STATUSES.index, default="wrong"))
    if result.holds and len(as_list(scene.claim.printed)) > len(values):
        scene.notes.append("An α repeats because links that tie were pruned one at a time.")
    return replace(result, exact=matching.listed(values))


def alpha_range(scene: Scene) -> Result:
    """At either end two trees cost the same, so < and <= are both right."""
    k, values = path_step(scene, scene.tree).index, _scaled_alphas(scene)
    found = _RANGE.fullmatch(plain_text(str(scene.claim.printed)))
    if not found or not (found[1] or found[4]):
        raise InputError("printed must be a range, such as '1/8 <= alpha < 1/4' or 'alpha >= 1/4'.")
    ends = [(found[1], found[2][0] == "<")] if found[1] else []
    ends += [(found[4], found[3][0] == ">")] if found[4] else []
    lows = [text for text, is_low in ends if is_low]
    highs = [text for text, is_low in ends if not is_low and text.lower() not in _INFINITE]
    low, *high = values[k : k + 2]
    truth = f"{brief_text(low)} <= alpha" + "".join(f" < {brief_text(end)}" for end in high)
    checks = [
        matching.numbers(scene, lows or ["0"], [low]),
        matching.numbers(scene, highs, high),
    ]
    return Result(status=worst(check.status for check in checks), exact=truth)


def best_subtree(scene: Scene) -> Result:
    """The leaves of a subtree that minimises R_α. It need not be the smallest."""
    tree, price = scene.tree, _given_alpha(scene)
    smallest = tree.path.at(price)
    least = smallest.risk + price * smallest.leaves
    printed = read_number(scene.claim.printed)
    if printed == smallest.leaves:
        return ruled(True, str(smallest.leaves))
    risks = enumerate(least_risks(tree.shape, tree.risks), 1)
    tied = any(size == printed and risk + price * size == least for size, risk in risks)
    notes = ["It costs as little, but T(α) is the smallest such subtree."] if tied else []
    return ruled(tied, str(smallest.leaves), *notes)
