"""Auditing a fitted scikit-learn model, wherever its trees are (spec/models.md)."""

from functools import partial
from typing import Any

import numpy as np

from refcart.auditing.results.report import Report
from refcart.errors import InputError
from refcart.libraries.arrays import doubles
from refcart.libraries.boosted import audit_booster, is_boosted
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.reports import unchecked_report
from refcart.libraries.sklearn.adaboost import audit_adaboost
from refcart.libraries.sklearn.ensembles import audit_ensemble, is_ensemble
from refcart.libraries.sklearn.inner_models import is_wrapper
from refcart.libraries.sklearn.trees import TreeAuditOptions, audit_lone_tree, is_tree
from refcart.libraries.sklearn.wrappers import Audit, NoTreesError, audit_frozen, audit_wrapper
from refcart.parallel import Workers

_UNREPEATABLE = "gave the tree other rows than it gives again."


def audit_model(model: Any, inputs: Inputs, options: TreeAuditOptions, workers: Workers) -> Report:
    """Audit a model made of trees, alone or inside pipelines, searches and wrappers."""
    audit_inner = partial(audit_model, options=options, workers=workers)
    # A frozen estimator shows the attributes of the one that it holds, so it comes first.
    if type(model).__name__ == "FrozenEstimator":
        return audit_frozen(model, inputs, audit_inner)
    if is_wrapper(model):
        return audit_wrapper(model, inputs, audit_inner)
    if is_boosted(model):
        return audit_booster(model, inputs, workers)
    if hasattr(model, "estimator_errors_"):
        return audit_adaboost(model, inputs, options, workers)
    if is_tree(model) or is_ensemble(model):
        if is_tree(model):
            report = audit_lone_tree(model, inputs, options)
        else:
            report = audit_ensemble(model, inputs, options, workers)
        trees = filter(is_tree, getattr(model, "estimators_", [model]))
        report.nodes = report.nodes or sum(tree.tree_.node_count for tree in trees)
        return report
    if hasattr(model, "best_estimator_"):
        return audit_inner(model.best_estimator_, inputs)
    if hasattr(model, "steps"):
        return _audit_pipeline(model, inputs, audit_inner)
    if hasattr(model, "fit") and not any(name.endswith("_") for name in vars(model)):
        raise InputError(f"This {type(model).__name__} is not fitted.")
    raise NoTreesError(
        f"Cannot audit this {type(model).__name__}. Give a tree document, a boosted model, or a "
        "fitted scikit-learn decision tree, random forest or bagging of trees, which may be "
        "inside a pipeline, a refitted search or a wrapper such as a voting model."
    )


def _audit_pipeline(pipeline: Any, inputs: Inputs, audit: Audit) -> Report:
    """Audit the last step on the rows that the earlier steps give it [model.pipeline]."""
    from sklearn.base import clone

    last = pipeline.steps[-1][1]
    if len(pipeline.steps) == 1:
        return audit(last, inputs)
    before = pipeline[:-1]
    for part in before.get_params(deep=True).values():
        if type(part).__name__ == "TargetEncoder" or hasattr(part, "fit_resample"):
            return unchecked_report(f"The pipeline's {type(part).__name__} {_UNREPEATABLE}")
    try:
        transformed = inputs._replace(X=before.transform(inputs.X), names=_names_out(before))
    except ValueError as error:
        raise InputError(f"The pipeline cannot transform X: {error}") from error
    report = audit(last, transformed)
    if report.verdict != "wrong":
        return report
    refitted = clone(before).fit_transform(inputs.X, inputs.y)
    if _are_the_same(transformed.X, refitted):
        return report
    if np.shape(transformed.X) == np.shape(refitted):
        report = audit(last, transformed._replace(X=refitted))
    why = f"A step of the pipeline {_UNREPEATABLE} If it draws at random, set its random_state."
    return unchecked_report(why) if report.verdict == "wrong" else report


def _are_the_same(one: Any, other: Any) -> bool:
    """Whether two tables are equal as a tree reads them: numbers in float32, levels as text."""
    try:
        cells = [doubles(each, "X").astype(np.float32) for each in (one, other)]
    except InputError:
        return np.array_equal(np.asarray(one).astype(str), np.asarray(other).astype(str))
    return np.array_equal(cells[0], cells[1], equal_nan=True)


def _names_out(steps: Any) -> list[str] | None:
    try:
        names = steps.get_feature_names_out()
    except AttributeError:
        return None
    return None if names is None else [str(name) for name in names]
