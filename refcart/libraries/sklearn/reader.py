"""A fitted scikit-learn model as an ensemble [readers.sklearn]."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from refcart.errors import InputError
from refcart.formats.ensemble import (
    TO_FLOAT32,
    Ensemble,
    Floats,
    FloatTree,
    InputStep,
    Levels,
    NotPlainTrees,
    bits_of,
)
from refcart.libraries.sklearn.adapter import categorical_columns, has_classes

_LINKS = {
    "IdentityLink": ("identity", 1.0),
    "LogLink": ("exp", 1.0),
    "LogitLink": ("logistic", 1.0),
    "HalfLogitLink": ("logistic", 2.0),
    "MultinomialLogit": ("softmax", 1.0),
}


def from_model(model: Any) -> Ensemble:
    """Read a fitted tree, or an ensemble of trees."""
    from sklearn.exceptions import NotFittedError
    from sklearn.utils import get_tags
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"This {type(model).__name__} is not fitted.") from None
    kinds = [kind.__name__ for kind in type(model).__mro__]
    read = next((_READERS[kind] for kind in kinds if kind in _READERS), None)
    if read is None:
        raise NotPlainTrees(f"refcart reads no trees in this {type(model).__name__}.")
    if has_classes(model) and getattr(model, "n_outputs_", 1) > 1:
        raise NotPlainTrees("This classifier has several outputs.")
    return replace(
        read(model),
        classes=tuple(model.classes_.tolist()) if has_classes(model) else None,
        takes_missing=get_tags(model).input_tags.allow_nan,
        names=fitted_names(model),
    )


@contextmanager
def ignoring_names() -> Iterator[None]:
    """Silence scikit-learn's warning that rows have names and the fit had none, or the reverse."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X (does not have valid|has) feature names")
        yield


def predicted_numbers(model: Any, rows: Any, **keywords: Any) -> Any:
    """A column for each output of a regressor, or for each class of each output."""
    if not has_classes(model):
        return model.predict(rows, **keywords).reshape(rows.shape[0], -1)
    shares = model.predict_proba(rows, **keywords)
    return np.hstack(shares) if isinstance(shares, list) else shares


def for_all_classes(tree: Any, numbers: Any, classes: list[int]) -> Any:
    """Widen a tree's shares to all the classes. One that saw only a sample may lack some."""
    if len(classes) != 1:
        return numbers
    widened = np.zeros((len(numbers), classes[0]), dtype=numbers.dtype)
    widened[:, tree.classes_.astype(int)] = numbers
    return widened


def fitted_names(model: Any) -> tuple[str, ...] | None:
    """The names of the columns, if the model was fitted on a data frame."""
    names = getattr(model, "feature_names_in_", None)
    return None if names is None else tuple(names)


def _ensemble(model: Any, trees: list[FloatTree], base: Any = None, **rest: Any) -> Ensemble:
    base = np.zeros(trees[0].value.shape[1]) if base is None else np.array(base, float).ravel()
    rest = {"steps": (TO_FLOAT32,)} | rest
    return Ensemble("scikit-learn", trees, model.n_features_in_, base, **rest)


def _tree(model: Any, scale: float = 1.0, output: int = 0) -> FloatTree:
    if not hasattr(model, "tree_"):
        raise NotPlainTrees(f"The members of this ensemble are {type(model).__name__}, not trees.")
    if categorical_columns(model):
        raise NotPlainTrees("This tree has categorical columns.")
    tree = model.tree_
    return FloatTree(
        tree.children_left.astype(np.intp),
        tree.children_right.astype(np.intp),
        tree.feature.astype(np.intp),
        tree.threshold.copy(),
        tree.missing_go_to_left.astype(bool),
        tree.value.reshape(tree.node_count, -1).copy(),
        output,
        scale,
        cover=tree.weighted_n_node_samples.copy(),
        count=tree.n_node_samples.astype(np.float64),
    )


def _forest(model: Any) -> Ensemble:
    return _ensemble(model, [_tree(each, 1 / len(model.estimators_)) for each in model.estimators_])


def _bagging(model: Any) -> Ensemble:
    trees, classes = [], [model.n_classes_] if has_classes(model) else []
    for member, columns in zip(model.estimators_, model.estimators_features_, strict=True):
        tree = _tree(member, 1 / len(model.estimators_))
        value = for_all_classes(member, tree.value, classes)
        trees.append(replace(tree, column=columns[np.maximum(tree.column, 0)], value=value))
    return _ensemble(model, trees)


def _link(model: Any) -> dict[str, Any]:
    if (name := type(model._loss.link).__name__) not in _LINKS:
        raise NotPlainTrees(f"refcart does not know the link {name}.")
    return {"link": _LINKS[name][0], "slope": _LINKS[name][1]}


def _gradient_boosting(model: Any) -> Ensemble:
    is_dummy = type(model.init_).__name__ in ("DummyRegressor", "DummyClassifier")
    if model.init_ != "zero" and not (
        is_dummy and model.init_.strategy not in ("stratified", "uniform")
    ):
        raise NotPlainTrees(f"This model starts from a {type(model.init_).__name__}.")
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
    trees = [
        _tree(member, float(model.learning_rate), output)
        for members in model.estimators_
        for output, member in enumerate(members)
    ]
    for tree in trees if has_classes(model) else ():
        # From release 1.10 these are all set to 0, and so report nothing [boost.inner-value].
        if not tree.value[inner := tree.left >= 0].any():
            tree.value[inner] = np.nan
    return _ensemble(model, trees, base, trees_per_round=base.size, **_link(model))


def _histogram_boosting(model: Any) -> Ensemble:
    order, codes = np.arange(model.n_features_in_), {}
    categories: dict[int, list[Any]] = {}
    if model.is_categorical_ is not None:
        # The model puts its categorical columns first, and numbers their levels.
        order = np.argsort(~model.is_categorical_, kind="stable")
        listed = model._preprocessor.named_transformers_["encoder"].categories_
        for column, each in zip(order.tolist(), listed, strict=False):
            codes[column] = levels = [level for level in each.tolist() if level == level]
            if each.dtype.kind not in "iuf":
                categories[column], codes[column] = levels, list(range(len(levels)))
    trees = [
        _predictor(member, output, order, codes)
        for members in model._predictors
        for output, member in enumerate(members)
    ]
    base = model._baseline_prediction
    rest = {"steps": (), "categories": categories, "trees_per_round": base.size}
    return _ensemble(model, trees, base, **rest, **_link(model))


def _predictor(predictor: Any, output: int, order: Any, codes: dict[int, list[Any]]) -> FloatTree:
    """One tree of a histogram booster. `order` maps its columns to those of the data."""
    nodes = predictor.nodes
    is_leaf, column = nodes["is_leaf"] > 0, order[nodes["feature_idx"]]
    missing_left, levels = nodes["missing_go_to_left"] > 0, {}
    for node in np.flatnonzero((nodes["is_categorical"] > 0) & ~is_leaf).tolist():
        bits = bits_of(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
        known = codes[column[node]]
        left = frozenset(float(level) for level, bit in zip(known, bits, strict=False) if bit)
        levels[node] = Levels(left, frozenset(map(float, known)) - left, bool(missing_left[node]))
    return FloatTree(
        np.where(is_leaf, -1, nodes["left"].astype(np.intp)),
        np.where(is_leaf, -1, nodes["right"].astype(np.intp)),
        column,
        nodes["num_threshold"].copy(),
        missing_left,
        nodes["value"][:, None].copy(),
        output,
        levels=levels,
        gain=nodes["gain"].copy(),
        count=nodes["count"].astype(np.float64),
    )


def _ada_boost(model: Any) -> Ensemble:
    weighted = list(zip(model.estimators_, model.estimator_weights_.tolist(), strict=False))
    if not has_classes(model):
        return _ensemble(model, [_tree(*each) for each in weighted], median=True)
    n_classes, total, trees = int(model.n_classes_), model.estimator_weights_.sum(), []
    if n_classes < 2 or getattr(model, "algorithm", "") == "SAMME.R":
        raise NotPlainTrees("This AdaBoost does not vote between classes.")
    for member, weight in weighted:
        tree = _tree(member, float(weight / total))
        chosen = member.classes_[tree.value.argmax(axis=1)][:, None] == model.classes_
        votes: Floats = np.where(chosen, 1.0, -1 / (n_classes - 1))
        trees.append(replace(tree, value=2 * votes[:, 1:] if n_classes == 2 else votes))
    link = "logistic" if n_classes == 2 else "softmax"
    return _ensemble(model, trees, link=link, slope=1 / (n_classes - 1))


def behind_pipeline(ensemble: Ensemble, outer: Any) -> Ensemble:
    """The ensemble as it predicts from inside a pipeline. A search changes nothing."""
    if hasattr(outer, "best_estimator_"):
        return ensemble
    steps = tuple(step for _, each in outer.steps[:-1] for step in _steps_of(each))
    return replace(
        ensemble,
        steps=steps + ensemble.steps,
        takes_missing=ensemble.takes_missing or any(step.kind == "fill" for step in steps),
        names=fitted_names(outer),
    )


def _steps_of(transformer: Any) -> Iterator[InputStep]:
    """What a step of a pipeline does to each cell, if that is all that it does."""
    if transformer in (None, "passthrough"):
        return
    kind, own = type(transformer).__name__, vars(transformer)
    if kind == "SimpleImputer" and _fills_only(transformer):
        yield InputStep("fill", transformer.statistics_.astype(np.float64))
    elif kind in _SCALERS and not own.get("clip"):
        for step, operand, switch in _SCALERS[kind]:
            if own.get(switch, True):
                yield InputStep(step, np.asarray(own[operand], dtype=np.float64))
    else:
        raise NotPlainTrees(f"The pipeline's {kind} does more than rescale or fill each column.")


def _fills_only(imputer: Any) -> bool:
    fillers = imputer.statistics_
    marks_nan = isinstance(imputer.missing_values, float) and np.isnan(imputer.missing_values)
    is_whole = fillers.dtype.kind in "iuf" and not np.isnan(fillers).any()
    return bool(marks_nan and is_whole and not imputer.add_indicator)


_SCALERS: dict[str, list[tuple[Any, str, str]]] = {
    "StandardScaler": [("subtract", "mean_", "with_mean"), ("divide", "scale_", "with_std")],
    "RobustScaler": [
        ("subtract", "center_", "with_centering"),
        ("divide", "scale_", "with_scaling"),
    ],
    "MinMaxScaler": [("multiply", "scale_", ""), ("add", "min_", "")],
    "MaxAbsScaler": [("divide", "scale_", "")],
}
_READERS: dict[str, Callable[[Any], Ensemble]] = {
    "BaseDecisionTree": lambda model: _ensemble(model, [_tree(model)]),
    "ForestClassifier": _forest,
    "ForestRegressor": _forest,
    "BaggingClassifier": _bagging,
    "BaggingRegressor": _bagging,
    "BaseGradientBoosting": _gradient_boosting,
    "BaseHistGradientBoosting": _histogram_boosting,
    "BaseWeightBoosting": _ada_boost,
}
