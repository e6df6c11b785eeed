"""Auditing a fitted model, which may be inside wrappers and pipelines [model.wrappers]."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from refcart.auditing.results.findings import OTHER_ROWS, Finding, passed
from refcart.auditing.results.report import Report, note
from refcart.errors import InputError
from refcart.formats.ensemble_rows import doubles, read_weights
from refcart.libraries.boosted import audit_booster, is_boosted
from refcart.libraries.boosted_inputs import Inputs
from refcart.libraries.reports import mismatch, report_of, unchecked_finding, unchecked_report
from refcart.libraries.sklearn.adaboost import audit_adaboost
from refcart.libraries.sklearn.attributes import absent_faults
from refcart.libraries.sklearn.ensembles import audit_ensemble, is_ensemble
from refcart.libraries.sklearn.inner_models import (
    CountError,
    InnerModel,
    Lister,
    lister_of,
    lost_rows,
)
from refcart.libraries.sklearn.parameters import is_same
from refcart.libraries.sklearn.reader import ignoring_names
from refcart.libraries.sklearn.trees import audit_lone_tree, is_tree

_RULE = "model.wrappers"
_UNREPEATABLE = "gave the tree other rows than it gives again."
_PLAIN_VALUES = (type(None), int, float, str)


class NoTreesError(InputError):
    """The model is of a kind that refcart does not audit."""


@ignoring_names()  # Queries and refits are arrays, whatever the model was fitted on.
def audit_fitted(model: Any, inputs: Inputs) -> Report:
    """Audit a model made of trees, alone or inside pipelines, searches and wrappers."""
    # A frozen estimator shows the attributes of the one that it holds, so it comes first.
    if type(model).__name__ == "FrozenEstimator":
        return _audit_frozen(model, inputs)
    if lister := lister_of(model):
        return _audit_wrapper(model, lister, inputs)
    if is_boosted(model):
        faults = list(absent_faults(model)) if hasattr(model, "train_score_") else []
        return report_of(faults) if faults else audit_booster(model, inputs)
    if hasattr(model, "estimator_errors_"):
        return audit_adaboost(model, inputs)
    if is_tree(model) or is_ensemble(model):
        report = (audit_lone_tree if is_tree(model) else audit_ensemble)(model, inputs)
        trees = filter(is_tree, getattr(model, "estimators_", [model]))
        report.nodes = report.nodes or sum(tree.tree_.node_count for tree in trees)
        return report
    if hasattr(model, "best_estimator_"):
        return audit_fitted(model.best_estimator_, inputs)
    if hasattr(model, "steps"):
        return _audit_pipeline(model, inputs)
    if hasattr(model, "fit") and not any(name.endswith("_") for name in vars(model)):
        raise InputError(f"This {type(model).__name__} is not fitted.")
    raise NoTreesError(
        f"Cannot audit this {type(model).__name__}. Give a tree document, a boosted model, or a "
        "fitted scikit-learn decision tree, random forest or bagging of trees, which may be "
        "inside a pipeline, a refitted search or a wrapper such as a voting model."
    )


def _audit_wrapper(model: Any, lister: Lister, inputs: Inputs) -> Report:
    """Audit each model inside a wrapper, on what the wrapper gave it."""
    from sklearn.utils import indexable

    kind = type(model).__name__
    weights = read_weights(inputs.weights, 0 if inputs.y is None else np.shape(inputs.y)[0])
    try:
        X, y, weights = indexable(inputs.X, inputs.y, weights)
    except (TypeError, ValueError) as error:
        raise InputError(f"X, y and the weights do not fit together: {error}") from None
    if why := lost_rows(model):
        return unchecked_report(f"This {kind} cannot be looked into. {why}", _RULE)
    try:
        inners = list(lister(model, X, y))
    except (ValueError, TypeError) as error:
        raise InputError(f"This {kind} cannot have been fitted on these data: {error}") from None
    except CountError as error:
        return report_of([mismatch(_RULE, str(error))])
    report, others = Report(), []
    for inner in inners:
        try:
            own = inputs._replace(X=X, y=inner.y, weights=weights)
            report.add(_audit_inner(inner, own), inner.name)
        except NoTreesError:
            others.append(f"{inner.name} is a {type(inner.model).__name__}, which is not audited.")
        note(report, _differences(inner))
    if len(others) == len(inners):
        raise NoTreesError(f"This {kind} holds no trees: {others[0]}")
    note(report, (unchecked_finding(_RULE, why) for why in others))
    note(report, _class_faults(model, y))
    if report.ties and (others or "cv" in vars(model)):
        caveat = report.ties.caveat or "its folds or its other models may draw at random"
        report.ties = replace(report.ties, caveat=caveat)
    why = f"What the {kind} makes of its models' answers is not audited."
    note(report, [unchecked_finding(_RULE, why)])
    return report


def _audit_frozen(model: Any, inputs: Inputs) -> Report:
    """Audit a `FrozenEstimator`, which as a rule was fitted on other rows than its wrapper."""
    why = "A frozen estimator was not fitted on these rows: audit it with its own."
    try:
        report = audit_fitted(model.estimator, inputs)
    except NoTreesError:
        raise
    except InputError as error:
        return unchecked_report(f"{why} {error}", _RULE)
    has_other_rows = any(finding.cause == OTHER_ROWS for finding in report.noted)
    return unchecked_report(why, _RULE) if has_other_rows else report


def _audit_inner(inner: InnerModel, inputs: Inputs) -> Report:
    from sklearn.utils import _safe_indexing

    if type(inner.model).__name__ == "_ConstantPredictor":
        message = "A constant stands in for a tree, though the class is not the same in every row."
        is_right = (inner.y == inner.model.y_[0]).all()
        return report_of([passed(_RULE) if is_right else mismatch(_RULE, message)])
    weights = inputs.weights
    if inner.rows is not None:
        weights = None if weights is None else weights[inner.rows]
        inputs = inputs._replace(X=_safe_indexing(inputs.X, inner.rows), weights=weights)
    report = audit_fitted(inner.model, inputs)
    if weights is not None and report.verdict == "wrong" and _may_lack_weights(inner.model):
        unweighted = audit_fitted(inner.model, inputs._replace(weights=None))
        report = report if unweighted.verdict == "wrong" else unweighted
    # The other models cannot make up for one that was left open.
    report.undecided_roots = report.undecided_roots or int(not report.is_decided)
    return report


def _may_lack_weights(model: Any) -> bool:
    """Whether the wrapper's weights may not have reached the model.

    A pipeline gets them only under a step's name, and with metadata routing a model gets them only
    on request.
    """
    takes = "sample_weight" in inspect.signature(model.fit).parameters
    return not takes or "_metadata_request" in vars(model)


def _differences(inner: InnerModel) -> Iterator[Finding]:
    """How a model differs from its template.

    Only scikit-learn's parameters are compared, since other libraries rewrite theirs as they fit.
    """
    own, due = inner.model, inner.template
    if due is None or type(own).__name__ == "_ConstantPredictor":
        return
    if type(own) is not type(due):
        kinds = type(own).__name__, type(due).__name__
        message = f"{inner.name} is a {kinds[0]}, and the wrapper asks for a {kinds[1]}."
        yield mismatch(_RULE, message, *kinds)
    elif type(own).__module__.startswith("sklearn"):
        held = own.get_params(deep=False)
        for name, value in due.get_params(deep=False).items():
            is_plain = all(isinstance(v, _PLAIN_VALUES) and v == v for v in (value, held[name]))
            if is_plain and not is_same(held[name], value):
                message = f"{inner.name} has {name} {held[name]!r}; the wrapper asks for {value!r}."
                yield mismatch(_RULE, message, held[name], value)


def _class_faults(model: Any, y: Any) -> Iterator[Finding]:
    """Check the classes into which a wrapper translates its models' answers."""
    is_one_output = np.ndim(y) == 1 or np.shape(y)[1] == 1
    for holder in (model, getattr(model, "le_", None), getattr(model, "label_binarizer_", None)):
        classes = getattr(holder, "classes_", None)
        if is_one_output and isinstance(classes, np.ndarray):
            held, due = classes.tolist(), np.unique(y).tolist()
            if held != due:
                yield mismatch(
                    _RULE, f"classes_ is {held}, and y has the classes {due}.", held, due
                )
                return


def _audit_pipeline(pipeline: Any, inputs: Inputs) -> Report:
    """Audit the last step on the rows that the earlier steps give it [model.pipeline]."""
    from sklearn.base import clone

    last = pipeline.steps[-1][1]
    if len(pipeline.steps) == 1:
        return audit_fitted(last, inputs)
    before = pipeline[:-1]
    for part in before.get_params(deep=True).values():
        if type(part).__name__ == "TargetEncoder" or hasattr(part, "fit_resample"):
            return unchecked_report(f"The pipeline's {type(part).__name__} {_UNREPEATABLE}")
    try:
        transformed = inputs._replace(X=before.transform(inputs.X), names=_names_out(before))
    except ValueError as error:
        raise InputError(f"The pipeline cannot transform X: {error}") from error
    report = audit_fitted(last, transformed)
    if report.verdict != "wrong":
        return report
    refitted = clone(before).fit_transform(inputs.X, inputs.y)
    if _are_the_same(transformed.X, refitted):
        return report
    if np.shape(transformed.X) == np.shape(refitted):
        report = audit_fitted(last, transformed._replace(X=refitted))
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
