"""The working of the pruning of a tree that a claims file gives under [tree] [claim.tree]."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from refcart.cart.pruning.path import Link
from refcart.cart.settings import Settings
from refcart.errors import InputError
from refcart.exact import Exact, brief_text, simplify
from refcart.worked.claims.context import ClaimContext, FileContext
from refcart.worked.claims_file import Claim, read_file, read_table_of
from refcart.worked.results import Uncheckable
from refcart.worked.risk_tree import RiskTree
from refcart.worked.sources import Source
from refcart.worked.working import checked_index
from refcart.worked.working.measures import Measure, measure
from refcart.worked.working.pruning import Pruning, steps_of
from refcart.worked.working.scope import Scope

# The tree and its settings are read as they would be for this claim.
_CLAIM = {"quantity": "alphas", "printed": ""}


@dataclass(frozen=True)
class GivenNode:
    node: int
    """Its index, by which the links name it."""
    name: str
    children: tuple[int, int] | None
    measure: Measure | None
    """Its numbers under the pruning criterion. None if its rows are not known, or it has none."""
    loss: Exact | None
    """R(t) · W(root): its errors, or its sum of squares. Given if W(root) is known."""
    risk: Exact


@dataclass(frozen=True)
class GivenStages:
    nodes: tuple[GivenNode, ...]
    pruning: Pruning | None
    """None if the tree's shape is not given."""
    links: tuple[Link, ...] | None
    """The links of the first step, if only the totals of branches are given."""


@dataclass(frozen=True)
class GivenWorking:
    title: str
    tree: RiskTree
    kind: str
    """The key that its nodes are given by: `counts`, `errors`, and so on."""
    settings: Settings
    scope: Scope
    stages: GivenStages


def work_out_given(keys: Mapping[str, Any], folder: Path, asked: Scope) -> GivenWorking:
    """Prune the [tree] among a claims file's `keys`. The file's own claims are not read."""
    shared = FileContext(Source(read_file({**keys, "claim": [_CLAIM]}), folder))
    if shared.tree is None:
        raise InputError("There is no [tree] to prune. To grow a tree, explain a table.")
    context = ClaimContext(shared, read_table_of(Claim, _CLAIM))
    try:
        tree, settings = context.tree, context.settings
    except Uncheckable as error:
        raise InputError(f"[tree]: {error}") from None
    _check_risks(tree)
    n_steps = 1 if tree.branch_totals else len(tree.path)
    scope = replace(asked, steps=tuple(checked_index("step", k, n_steps) for k in asked.steps))
    alpha = settings.ccp_alpha if settings.cp is None else tree.risks[0] * settings.cp
    stages = GivenStages(
        nodes=tuple(_node(tree, t, shared.tree.measure) for t in range(len(tree.names))),
        pruning=None if tree.branch_totals else steps_of(tree.path, alpha, scope),
        links=tuple(_link(tree, t) for t in tree.branch_totals) or None,
    )
    return GivenWorking(shared.file.title, tree, shared.tree.measure, settings, scope, stages)


def _check_risks(tree: RiskTree) -> None:
    branches = {t: risk for t, (risk, _) in tree.branch_totals.items()}
    for t, pair in enumerate(tree.shape):
        if pair:
            branches[t] = simplify(tree.risks[pair[0]] + tree.risks[pair[1]])
    for t, below in branches.items():
        if below > tree.risks[t]:
            raise InputError(
                f"Node {tree.names[t]} has the risk {brief_text(tree.risks[t])}, and the nodes "
                f"below it have {brief_text(below)}. No split can raise the risk."
            )


def _node(tree: RiskTree, t: int, kind: str) -> GivenNode:
    own = measure(tree.sample.pruning, tree.rows[t]) if tree.sample and len(tree.rows[t]) else None
    if own and kind == "counts":
        # The rows behind counts are made up, one for each leaf and class.
        own = replace(own, n=int(own.weight), rows=None, row_weights=None)
    loss = tree.risks[t] * tree.weight if tree.weight else None
    return GivenNode(t, tree.names[t], tree.shape[t], own, loss, tree.risks[t])


def _link(tree: RiskTree, t: int) -> Link:
    branch, leaves = tree.branch_totals[t]
    strength = simplify((tree.risks[t] - branch) / Fraction(leaves - 1))
    return Link(t, tree.risks[t], branch, leaves, strength)
