"""Auditing another library's own model, fitted or in its file."""

from functools import partial
from typing import Any

from refcart.auditing.results.report import Report
from refcart.errors import InputError
from refcart.libraries.boosted import audit_booster, is_boosted
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.model_files import ModelFile
from refcart.libraries.readers import is_model_mapping
from refcart.libraries.sklearn.adaboost import audit_adaboost
from refcart.libraries.sklearn.ensembles import audit_ensemble, is_ensemble
from refcart.libraries.sklearn.inner_models import is_wrapper
from refcart.libraries.sklearn.reader import ignoring_names
from refcart.libraries.sklearn.trees import TreeAuditOptions, audit_lone_tree, is_tree
from refcart.libraries.sklearn.wrappers import (
    NoTreesError,
    audit_frozen,
    audit_pipeline,
    audit_wrapper,
)
from refcart.parallel import Workers


@ignoring_names()  # Queries and refits are arrays, whatever the model was fitted on.
def audit_library_model(
    model: Any,
    inputs: Inputs,
    options: TreeAuditOptions,
    workers: Workers,
    dialect: Any,
    has_document_arguments: bool,
) -> Report:
    """The last two arguments are only checked: such a model has its own dialect and columns."""
    if isinstance(model, ModelFile) or is_model_mapping(model) or is_boosted(model):
        if options.path or has_document_arguments:
            raise InputError(
                "A boosted model takes no path, columns, queries, folds or max_features."
            )
        if dialect not in (None, "xgboost", "lightgbm", "sklearn"):
            raise InputError("A boosted model has its library's dialect, and takes no other.")
        return audit_booster(model, inputs, workers)
    if inputs.settings or dialect is not None or has_document_arguments:
        raise InputError("A fitted model holds its own settings and dialect: give none.")
    return _audit_fitted(model, inputs, options, workers)


def _audit_fitted(
    model: Any, inputs: Inputs, options: TreeAuditOptions, workers: Workers
) -> Report:
    """Audit a model made of trees, alone or inside pipelines, searches and wrappers."""
    audit_inner = partial(_audit_fitted, options=options, workers=workers)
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
        return audit_pipeline(model, inputs, audit_inner)
    if hasattr(model, "fit") and not any(name.endswith("_") for name in vars(model)):
        raise InputError(f"This {type(model).__name__} is not fitted.")
    raise NoTreesError(
        f"Cannot audit this {type(model).__name__}. Give a tree document, a boosted model, or a "
        "fitted scikit-learn decision tree, random forest or bagging of trees, which may be "
        "inside a pipeline, a refitted search or a wrapper such as a voting model."
    )
