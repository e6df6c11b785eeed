"""Any library's model as an ensemble, however it is given (spec/compare.md)."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from refcart.cart.fitting import Fit, fit_of
from refcart.cart.tree import Tree
from refcart.errors import InputError
from refcart.formats.ensemble import Ensemble, NotPlainTrees
from refcart.libraries import tree_reader
from refcart.libraries.library import Runtime
from refcart.libraries.lightgbm import reader as lightgbm
from refcart.libraries.model_files import as_model_file, refusing_damage
from refcart.libraries.onnx import runtime as onnx_runtime
from refcart.libraries.sklearn import reader as sklearn
from refcart.libraries.xgboost import reader as xgboost

# Every library's estimators follow scikit-learn's conventions.
fitted_names, ignoring_names = sklearn.fitted_names, sklearn.ignoring_names
predicted_numbers = sklearn.predicted_numbers

_READERS = {
    "xgboost": xgboost.from_model,
    "lightgbm": lightgbm.from_model,
    "sklearn": sklearn.from_model,  # Last, since the others derive their classes from its own.
}
_MAPPINGS = {
    "learner": ("XGBoost", xgboost.from_document),
    "tree_info": ("LightGBM", lightgbm.from_document),
}
"""The key by which a library's parsed JSON is known."""
_RUNTIMES = {
    ("xgboost", "Booster"): xgboost.runtime_of,
    ("lightgbm", "Booster"): lightgbm.runtime_of,
    (None, "InferenceSession"): onnx_runtime.runtime_of,
}


def read_ensemble(model: Any) -> Ensemble:
    """Read a fitted model or its file. Raises `NotPlainTrees` if it is valid, but not trees."""
    if file := as_model_file(model):
        return file.ensemble
    *outer, innermost = _layers(model)
    with np.errstate(all="ignore"):
        ensemble = _read(fit_of(innermost))
        for each in reversed(outer):
            ensemble = sklearn.behind_pipeline(ensemble, each)
        return ensemble.checked(f"this {type(model).__name__}")


def _layers(model: Any) -> Iterator[Any]:
    """The model, and in turn each search's best estimator and each pipeline's last step."""
    yield model
    if hasattr(model, "best_estimator_"):
        yield from _layers(model.best_estimator_)
    elif hasattr(model, "steps"):
        yield from _layers(model.steps[-1][1])


def _read(model: Any) -> Ensemble:
    if isinstance(model, Fit | Tree):
        return tree_reader.from_tree(model.chosen_tree if isinstance(model, Fit) else model)
    for key, (title, read) in _MAPPINGS.items():
        if isinstance(model, Mapping) and key in model:
            with refusing_damage("This mapping", title):
                return read(model)
    if hasattr(model, "__sklearn_is_fitted__") and not model.__sklearn_is_fitted__():
        raise InputError(f"This {type(model).__name__} is not fitted.")
    if library := library_of(model):
        with refusing_damage(f"This {type(model).__name__}", library):
            return _READERS[library](model)
    raise NotPlainTrees(f"refcart reads no trees in this {type(model).__name__}.")


def is_model_mapping(model: Any) -> bool:
    """Whether it is the parsed JSON of another library's model, and so not a tree document."""
    return isinstance(model, Mapping) and any(key in model for key in _MAPPINGS)


def library_of(model: Any) -> str | None:
    """The package that defines the model's class or a base of it, if refcart reads its models."""
    packages = {kind.__module__.partition(".")[0] for kind in type(model).__mro__}
    return next((name for name in _READERS if name in packages), None)


def has_labels(model: Any) -> bool:
    """Whether a fitted classifier knows its labels. XGBoost's know only their indices."""
    return library_of(model) != "xgboost"


def overrides_predict(model: Any) -> bool:
    """Whether it predicts by a method of the user's, which may do more than its trees say."""
    names = ("predict", "predict_proba")
    methods = filter(None, (getattr(each, name, None) for each in _layers(model) for name in names))
    packages = {str(getattr(each, "__module__", "")).partition(".")[0] for each in methods}
    return not packages <= {*_READERS, "refcart"}


def runtime_of(model: Any) -> Runtime | None:
    """How to run a booster or an ONNX session. None for anything else."""
    make = _RUNTIMES.get((library_of(model), type(model).__name__))
    return make(model) if make else None
