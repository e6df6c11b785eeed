"""The parameters that refcart understands, and what they mean for a tree."""

import inspect
import math
from numbers import Integral
from typing import Any

import numpy as np

from refcart.data.table import Table
from refcart.errors import InputError
from refcart.libraries.sklearn.training import Encoding, TrainingRows, targets_of

TREE_PARAMETERS = (
    *("criterion", "splitter", "max_depth", "min_samples_split", "min_samples_leaf"),
    *("min_weight_fraction_leaf", "max_features", "max_leaf_nodes", "min_impurity_decrease"),
    *("class_weight", "ccp_alpha", "monotonic_cst", "categorical_features", "random_state"),
)
_SHARED = (
    "n_estimators",
    "bootstrap",
    "max_samples",
    "oob_score",
    "warm_start",
    "n_jobs",
    "verbose",
)
FOREST_PARAMETERS = (*_SHARED, *(name for name in TREE_PARAMETERS if name != "splitter"))
BAGGING_PARAMETERS = (*_SHARED, "estimator", "max_features", "bootstrap_features", "random_state")

_CRITERIA = {
    "gini": "gini",
    "entropy": "entropy",
    "log_loss": "entropy",
    "squared_error": "squared_error",
    "friedman_mse": "squared_error",
    "absolute_error": "absolute_error",
    "poisson": "poisson",
}
_WORDS = {
    "criterion": tuple(_CRITERIA),
    "splitter": ("best", "random"),
    "max_features": ("sqrt", "log2"),
    "class_weight": ("balanced", "balanced_subsample"),
    "categorical_features": ("from_dtype",),
}
"""The words that refcart knows as values of each parameter."""


def is_same(one: Any, other: Any) -> bool:
    """Whether two values of a parameter mean the same. 1 is a count, and 1.0 a share."""
    if one is not other and not np.array_equal(one, other):
        return False
    return isinstance(one, Integral) == isinstance(other, Integral) or one != 1


def unknown_parameters(model: Any, known: tuple[str, ...], any_words: bool = False) -> str | None:
    """A message naming each unknown parameter that is not at its default [model.unknown]."""
    declared = inspect.signature(type(model).__init__).parameters

    def is_understood(name: str, value: Any) -> bool:
        if name in known:
            return any_words or not isinstance(value, str) or value in _WORDS.get(name, ())
        return name in declared and is_same(value, declared[name].default)

    given = model.get_params(deep=False)
    unknown = [
        f"{name}={value!r}" for name, value in given.items() if not is_understood(name, value)
    ]
    if not unknown:
        return None
    return f"refcart does not know what {', '.join(unknown)} does to a {type(model).__name__}."


def out_of_scope(tree: Any) -> str | None:
    """Why a tree with these parameters is not judged, if it is not [model.scope]."""
    if not isinstance(tree.splitter, str):
        return "The splitter is an object of your own."
    if np.any(getattr(tree, "monotonic_cst", None)):
        return "Monotonic constraints forbid splits and clip values, and CART has no rule for that."
    if not isinstance(tree.criterion, str):
        return "The criterion is an object of your own."
    return unknown_parameters(tree, TREE_PARAMETERS)


def out_of_scope_on(tree: Any, training: TrainingRows) -> str | None:
    """Why the tree is not judged on these data, if it is not [model.scope]."""
    uses_gain = tree.min_impurity_decrease or tree.max_leaf_nodes or training.y.shape[1] > 1
    if tree.criterion == "friedman_mse" and uses_gain:
        return "With these settings, friedman_mse is not the squared error."
    if training.weights is not None and (training.weights < 0).any():
        return "Some weights are negative."
    return negative_class_weights(tree)


def negative_class_weights(model: Any) -> str | None:
    given = getattr(model, "class_weight", None)
    tables = [given] if isinstance(given, dict) else given if isinstance(given, list) else []
    is_negative = any(factor < 0 for table in tables for factor in table.values())
    return "Some class weights are negative." if is_negative else None


def columns_per_node(tree: Any) -> int:
    """How many columns each node draws, by `max_features`."""
    given, width = tree.max_features, tree.tree_.n_features
    if given is None or isinstance(given, Integral):
        return width if given is None else int(given)
    named = {"sqrt": math.sqrt(width), "log2": math.log2(width)}
    return max(1, int(named[given] if isinstance(given, str) else given * width))


def class_factors(class_weight: Any, y: Any, drawn: Any = None) -> Any:
    """Each row's class weight, by the installed release's way of matching labels to keys."""
    if class_weight is None:
        return 1.0
    from sklearn.utils import compute_sample_weight

    try:
        return compute_sample_weight(class_weight, y, indices=drawn)
    except ValueError as error:
        raise InputError(f"The model's class_weight does not fit y: {error}") from None


def row_limit(limit: float, n_rows: int) -> int:
    """`min_samples_split` or `min_samples_leaf` as a count. A float is a share of the rows."""
    return int(limit) if isinstance(limit, Integral) else math.ceil(limit * n_rows)


def problem_of(
    tree: Any, training: TrainingRows, encoding: Encoding
) -> tuple[Table, dict[str, Any]]:
    """The table and the settings of the CART problem that the tree was given [model.settings]."""

    settings = {
        "criterion": _CRITERIA[tree.criterion],
        "max_depth": tree.max_depth,
        "max_leaf_nodes": tree.max_leaf_nodes,
        "min_samples_split": row_limit(tree.min_samples_split, len(training.y)),
        "min_samples_leaf": row_limit(tree.min_samples_leaf, len(training.y)),
        "min_weight_fraction_leaf": tree.min_weight_fraction_leaf or None,
        "min_impurity_decrease": tree.min_impurity_decrease or None,
        "ccp_alpha": tree.ccp_alpha or None,
    }
    targets, y = targets_of(tree, training)
    weights = None if training.weights is None else training.weights.astype(float)
    factors = getattr(tree, "class_weight", None)
    if factors is not None and len(targets) > 1:
        weights = class_factors(factors, training.y) * (1 if weights is None else weights)
    elif isinstance(factors, dict):
        settings["class_weight"] = class_factors(factors, tree.classes_).tolist()
    else:
        settings["class_weight"] = factors
    X = list(encoding.numbers(training.X).T.copy())
    return Table(encoding.columns, X, targets, y, weights), settings
