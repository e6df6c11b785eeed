"""Holding the engine equal to the reference, through the attributes that they share."""

import msgspec
import pytest

from refcart.cart import engines
from refcart.cart.fitting import fit_table
from refcart.cart.settings import Settings
from refcart.conformance.translation import reference_problem
from refcart.formats.documents import Problem
from refcart.formats.reading import read_problem
from refcart.reference.interface.fitting import Fit
from refcart.reference.interface.inputs import read_folds


def members(thing, names):
    return {name: getattr(thing, name) for name in names.split()}


def split_facts(split):
    return split and members(split, "column op threshold levels right_levels missing") | {
        "surrogates": [(split_facts(s.split), s.agreement, s.adjusted) for s in split.surrogates]
    }


def tree_facts(tree, queries):
    numbers = "left right is_leaf stop depth n weight value shares impurity risk"
    return members(tree, "n_leaves depth classes criterion") | {
        "columns": [members(column, "kind levels") for column in tree.columns],
        "nodes": [members(n, numbers) | {"split": split_facts(n.split)} for n in tree.nodes],
        "leaves": tree.apply(queries),
        "predictions": tree.predict(queries),
        "shares": tree.root.shares and tree.predict_shares(queries),
    }


def facts(fit, queries):
    """All that a fit of either kind can be asked."""
    selection, middle = fit.selection, len(fit.path) // 2
    trees = fit.tree, fit.unpruned, fit.chosen_tree, fit.subtree(middle)
    inner = [index for index, node in enumerate(fit.unpruned.nodes) if node.split]
    return {
        "trees": [tree_facts(tree, queries) for tree in trees],
        "pruned": [fit.prune(step.alpha).n_leaves for step in fit.path[: middle + 1]],
        "ties": [list(map(split_facts, fit.optimal_splits(index))) for index in inner],
        "path": [members(step, "alpha leaves risk cp") for step in fit.path],
        "links": [[(link.node, link.strength) for link in step.links] for step in fit.path],
        "selection": selection and members(selection, "best chosen"),
        "estimates": selection and [members(row, "risk se_squared se") for row in selection.rows],
        "importances": [fit.importances(kind) for kind in ("share", "decrease", "surrogate")],
    }


def _read(problem):
    return read_problem(msgspec.convert(problem, Problem)), Settings.of(problem["settings"])


def fitted(problem, search="plain"):
    """The engine's fit of a problem in the protocol's form."""
    return fit_table(*_read(problem), folds=problem.get("folds"), search=search)


def assert_engine_agrees(problem, searches=("plain", "fast")):
    own, queries = reference_problem(*_read(problem)), problem.get("queries") or problem["X"]
    expected = facts(Fit(own, read_folds(own, len(problem["y"]), problem.get("folds"))), queries)
    with pytest.MonkeyPatch.context() as patch:
        # The fast search would hand tables this small to the plain one.
        patch.setattr(engines, "FEW_CELLS", 0)
        patch.setattr(engines, "FEW_ROWS", 0)
        for search in searches:
            assert facts(fitted(problem, search), queries) == expected, (search, problem)
