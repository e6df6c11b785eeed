"""Auditing a fitted scikit-learn model, wherever its trees are (spec/models.md)."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from refcart.auditing.results.report import Report, note
from refcart.errors import InputError
from refcart.libraries.boosted import audit_booster, is_boosted
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.sklearn.adaboost import audit_adaboost
from refcart.libraries.sklearn.attributes import (
    absent_faults,
    parameter_faults,
    refused_parameters,
    shape_faults,
)
from refcart.libraries.sklearn.ensembles import (
    audit_ensemble,
    ensemble_out_of_scope,
    is_ensemble,
    structure_faults,
)
from refcart.libraries.sklearn.findings import report_of, unchecked
from refcart.libraries.sklearn.parameters import out_of_scope, out_of_scope_on
from refcart.libraries.sklearn.sampling import is_bagging
from refcart.libraries.sklearn.training import doubles, read_training
from refcart.libraries.sklearn.trees import Options, audit_tree, check_row_count, is_tree
from refcart.libraries.sklearn.wrapped import NoTreesError, audit_frozen, audit_wrapper
from refcart.libraries.sklearn.wrappers import is_wrapper
from refcart.parallel import Workers

_UNREPEATABLE = "gave the tree other rows than it gives again."


class Given(NamedTuple):
    """The arguments that a pipeline passes on unchanged."""

    y: Any
    weights: Any
    options: Options
    workers: Workers


def audit_model(model: Any, X: Any, given: Given) -> Report:
    """Audit a tree, a forest or bagged trees, alone or inside pipelines, searches and wrappers."""
    with warnings.catch_warnings():
        # Queries and refits are arrays, whatever the model was fitted on.
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        return _audit(model, X, None, given)


def _audit(model: Any, X: Any, names: list[str] | None, given: Given) -> Report:
    def audit_inner(inner: Any, X: Any, y: Any, weights: Any) -> Report:
        return _audit(inner, X, names, given._replace(y=y, weights=weights))

    # A frozen estimator shows the attributes of the one that it holds, so it comes first.
    if type(model).__name__ == "FrozenEstimator":
        return audit_frozen(model, X, given.y, given.weights, audit_inner)
    if is_wrapper(model):
        return audit_wrapper(model, X, given.y, given.weights, audit_inner)
    if is_boosted(model):
        inputs = Inputs(X, given.y, given.weights, {}, given.options.tolerance, names)
        return audit_booster(model, inputs, given.workers)
    if hasattr(model, "estimator_errors_"):
        return audit_adaboost(model, X, given.y, given.weights, names, given.options, given.workers)
    if is_tree(model) or is_ensemble(model):
        report = (_audit_tree if is_tree(model) else _audit_ensemble)(model, X, names, given)
        trees = filter(is_tree, getattr(model, "estimators_", [model]))
        report.nodes = report.nodes or sum(tree.tree_.node_count for tree in trees)
        return report
    if hasattr(model, "best_estimator_"):
        return _audit(model.best_estimator_, X, names, given)
    if hasattr(model, "steps"):
        return _audit_pipeline(model, X, names, given)
    if hasattr(model, "fit") and not any(name.endswith("_") for name in vars(model)):
        raise InputError(f"This {type(model).__name__} is not fitted.")
    raise NoTreesError(
        f"Cannot audit this {type(model).__name__}. Give a tree document, a boosted model, or a "
        "fitted scikit-learn decision tree, random forest or bagging of trees, which may be "
        "inside a pipeline, a refitted search or a wrapper such as a voting model."
    )


def _audit_tree(tree: Any, X: Any, names: list[str] | None, given: Given) -> Report:
    if why := out_of_scope(tree):
        return unchecked(why)
    if faults := list(shape_faults(tree)) or list(refused_parameters(tree)):
        return report_of(faults)
    training = read_training(tree, X, given.y, given.weights, names)
    if why := out_of_scope_on(tree, training):
        return unchecked(why)
    check_row_count(tree, training)
    note(report := audit_tree(tree, training, given.options), parameter_faults(tree))
    return report


def _audit_ensemble(model: Any, X: Any, names: list[str] | None, given: Given) -> Report:
    own = "estimators_features_" if is_bagging(model) else "n_outputs_"
    if faults := list(absent_faults(model, "estimator_", own)):
        return report_of(faults)
    if why := ensemble_out_of_scope(model):
        return unchecked(why)
    if faults := list(structure_faults(model)):
        return report_of(faults)
    training = read_training(model, X, given.y, given.weights, names)
    return audit_ensemble(model, training, given.options, given.workers)


def _audit_pipeline(pipeline: Any, X: Any, names: list[str] | None, given: Given) -> Report:
    """[model.pipeline]"""
    from sklearn.base import clone

    last = pipeline.steps[-1][1]
    if len(pipeline.steps) == 1:
        return _audit(last, X, names, given)
    before = pipeline[:-1]
    for part in before.get_params(deep=True).values():
        if type(part).__name__ == "TargetEncoder" or hasattr(part, "fit_resample"):
            return unchecked(f"The pipeline's {type(part).__name__} {_UNREPEATABLE}")
    try:
        transformed, names = before.transform(X), _names_out(before)
    except ValueError as error:
        raise InputError(f"The pipeline cannot transform X: {error}") from error
    report = _audit(last, transformed, names, given)
    if report.verdict != "wrong":
        return report
    refitted = clone(before).fit_transform(X, given.y)
    if _are_the_same(transformed, refitted):
        return report
    if np.shape(transformed) == np.shape(refitted):
        report = _audit(last, refitted, names, given)
    why = f"A step of the pipeline {_UNREPEATABLE} If it draws at random, set its random_state."
    return unchecked(why) if report.verdict == "wrong" else report


def _are_the_same(one: Any, other: Any) -> bool:
    """As a tree reads them: numbers in float32, and levels by their text."""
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
